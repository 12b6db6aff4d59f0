"""The operations on text that are worth trying on given values, with their costs."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from abduce.search.text.primitives.strings import CLASSES, spans
from abduce.search.text.term import Op, Values, indices, ordinal

Shape = tuple[str, str, float]
SHAPES: list[Shape] = [
    ("9+", "run of digits", 2.0),
    ("[Aa]+", "run of letters", 2.2),
    ("9+(?:[.,]9+)*", "number", 2.1),
    ("-?9+(?:[.,]9+)*", "signed number", 2.4),
    ("[Aa9]+", "run of letters and digits", 2.5),
    ("[Aa][Aa.'’&-]*(?: [Aa&][Aa.'’&-]*)*", "run of words", 2.6),
    ("A+", "run of capitals", 2.8),
    ("Aa+", "capitalised word", 2.8),
    (r"\bAA+\b", "word in capitals", 2.8),
    ("a+", "run of small letters", 3.2),
    (r"(?<!\S)[^\s9]*9\S*", "word with a digit", 3.0),
]
CASES = [
    Op("{0}.upper()", "{0} in capitals", 0.8),
    Op("{0}.lower()", "{0} in small letters", 0.8),
    Op("{0}.title()", "{0} in title case", 0.9),
    Op("{0}.capitalize()", "{0} with only its first letter a capital", 1.3),
    Op("' '.join(map(str.capitalize, {0}.split(' ')))", "{0} with each word capitalised", 1.5),
]
STRIP = Op("{0}.strip()", "{0}, trimmed", 0.2)
_ATOM = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)
_CHARACTERS = [
    ("9", "digits"),
    ("Aa", "letters"),
    ("Aa9", "letters and digits"),
    ("Aa9 ", "letters, digits and spaces"),
    ("A", "capitals"),
    ("a", "small letters"),
    ("9.", "digits and points"),
]


def literal_cost(text: str) -> float:
    return sum(1.0 if char.isdigit() else 0.6 if char.isalpha() else 0.2 for char in text)


def shapes_of(outputs: Sequence[str]) -> list[Shape]:
    """The usual shapes of a token, and those that all the `outputs` have."""
    classes = [output.translate(CLASSES) for output in outputs if output]
    found = list(SHAPES)
    if classes and len(classes[0]) <= 40 and len(outputs) > 1:
        loose = {re.sub(r"([Aa9])\1*", r"\1+", re.escape(item)) for item in classes}
        if len(loose) == 1 and len(set(classes[0])) > 1:
            found.append((loose.pop(), "part shaped like the examples", 2.9))
    runs = [set(re.findall("9{2,}", item[:200])) for item in classes]
    for run in sorted(set.intersection(*runs))[:3] if runs else []:
        found.append((f"(?<!9)9{{{len(run)}}}(?!9)", f"{len(run)}-digit number", 2.6))
    return found


@lru_cache(maxsize=1024)
def marks(values: Values) -> list[tuple[str, int, float]]:
    """The delimiters and labels that all `values` hold, with their least count and their cost."""
    atoms = _ATOM.findall(min(values, key=len)[:400])
    grams = {"".join(atoms[at : at + size]) for at in range(len(atoms)) for size in (1, 2, 3)}
    found = []
    for mark in grams:
        if count := min(value.count(mark) for value in values):
            wordy = any(map(str.isalnum, mark))
            cost = 0.1 * len(mark) if not wordy else 1.2 + 2 / len(mark) + 2 / len(values) ** 2
            cost += 2 * any(map(str.isdigit, mark))
            found.append((mark, 1 if wordy else count, cost))
    return sorted(found, key=lambda item: (item[2], item[0]))[:40]


def starts(values: Values, shapes: list[Shape]) -> Iterator[Op]:
    """Operations that pick a part of the text, or drop its beginning."""
    for nth, cost in indices(min(len(value.split()) for value in values), 12):
        yield Op("{0}.split()[{1}]", f"the {ordinal(nth)} word of {{0}}", 1.8 + cost, (nth,))
    for mark, count, price in marks(values):
        for nth, cost in indices(count + 1, 20) if mark != " " else []:
            words = f"the {ordinal(nth)} part of {{0}} split at {{1}}"
            yield Op("{0}.split({1})[{2}]", words, 1.8 + price + cost, (mark, nth))
        for nth, cost in indices(count, 5):
            words = f"what follows the {ordinal(nth)} {{1}} in {{0}}"
            yield Op("after({0}, {1}, {2})", words, 2.1 + price + cost, (mark, nth))
        if len(mark) == 1 and not mark.isalnum() and mark != " ":
            shape = rf"(?<!\S)\S*{re.escape(mark)}\S*"
            yield Op("tokens({0}, {2})[0]", "the word with {1} in {0}", 3.2, (mark, shape))
    for mark in _punctuation(values):
        words = "{0} from after its last {1}, if any"
        yield Op("{0}.split({1})[-1]", words, 2.6, (mark,))
    for shape, nth, which, cost in _matches(values, shapes, 5):
        yield Op("tokens({0}, {1})[{2}]", f"{which} in {{0}}", cost, (shape, nth))
        for side, words in enumerate((f"{{0}} from {which} on", f"what follows {which} in {{0}}")):
            yield Op(f"{{0}}[spans({{0}}, {{1}})[{{2}}][{side}]:]", words, cost + 0.8, (shape, nth))
    for size in range(1, min(max(map(len, values)), 25)):
        cost = _count_cost(size)
        yield Op("{0}[{1}:]", "{0} without its first {1} character(s)", cost, (size,))
        yield Op("tail({0}, {1})", "the last {1} character(s) of {0}", cost + 0.1, (size,))


def ends(values: Values, shapes: list[Shape]) -> Iterator[Op]:
    """Operations that drop the end of the text."""
    yield Op("{0}[0]", "the first character of {0}", 1.2)
    for mark, count, price in marks(values):
        for nth, cost in indices(count, 4):
            words = f"what precedes the {ordinal(nth)} {{1}} in {{0}}"
            yield Op("before({0}, {1}, {2})", words, 2.0 + price + cost, (mark, nth))
    for mark in _punctuation(values):
        yield Op("{0}.split({1})[0]", "{0} up to its first {1}, if any", 2.4, (mark,))
    for shape, nth, which, cost in _matches(values, shapes, 2):
        for side, words in enumerate((f"what precedes {which} in {{0}}", f"{{0}} up to {which}")):
            yield Op(f"{{0}}[:spans({{0}}, {{1}})[{{2}}][{side}]]", words, cost + 0.6, (shape, nth))
    for size in range(1, min(max(map(len, values)), 25)):
        cost = _count_cost(size)
        code = "head({0}, {1})" if size <= min(map(len, values)) else "{0}[:{1}]"
        yield Op(code, "the first {1} characters of {0}", cost - 0.3, (size,))
        yield Op("{0}[:-{1}]", "{0} without its last {1} character(s)", cost + 0.3, (size,))


def rewrites(values: Values, outputs: Sequence[str]) -> Iterator[Op]:
    """Operations that change the text throughout."""
    yield Op("' '.join({0}.split())", "{0} with single spaces", 1.8)
    yield Op("unaccented({0})", "{0} without accents", 2)
    yield Op("{0}[::-1]", "{0} backwards", 3)
    yield Op("{0}.lstrip('0')", "{0} without leading zeros", 2.5)
    yield Op("''.join(dict.fromkeys({0}))", "{0} without repeated characters", 4.5)
    yield Op("re.sub('<[^<>]*>', '', {0})", "{0} without tags", 3)
    yield Op(r"re.sub(r' ?\([^()]*\)', '', {0})", "{0} without what is in parentheses", 3.5)
    yield Op("str(len({0}))", "the length of {0}", 4.5)
    yield Op("str(len({0}.split()))", "the number of words in {0}", 4.5)
    for rank, (kept, what) in enumerate(_CHARACTERS):
        for shape, words in (
            (f"[{kept}]+", "the {} of {{0}}"),
            (f"[^{kept}]+", "{{0}} without {}"),
        ):
            yield Op("''.join(tokens({0}, {1}))", words.format(what), 2.9 + rank / 10, (shape,))
    joints = ["", *_punctuation(outputs)[:4], *([", "] if ", " in "".join(outputs) else [])]
    lists = [("{0}.split()", "word", 2.0, "")]
    lists += [("tokens({0}, {2})", what, cost + 0.3, shape) for shape, what, cost in SHAPES]
    for joint in joints:
        for code, what, cost, shape in lists:
            words = f"every {what} in {{0}}" + ", joined by {1}" * bool(joint)
            yield Op(f"{{1}}.join({code})", words, cost + 1.5, (joint, shape))
            code = f"{{1}}.join(part[0] for part in {code})"
            yield Op(code, f"the initial of {words}", cost + 1.8, (joint, shape))
        for order, how in (("reversed", "in reverse order"), ("sorted", "sorted")):
            code, words = f"{{1}}.join({order}({{0}}.split({{1}})))", "{0} with its {1} parts "
            yield Op(code, words + how, 6, (joint,))
    for mark in _punctuation(values):
        yield Op("{0}.strip({1})", "{0} without {1} at its ends", 2.8, (mark,))
        yield Op("{0}.rstrip({1})", "{0} without {1} at its end", 2.9, (mark,))
        yield Op("str({0}.count({1}))", "the number of {1} in {0}", 5, (mark,))
        for joint in joints:
            yield _replace(mark, joint)
    if len(widths := set(map(len, outputs))) == 1:
        width = widths.pop()
        for fill in sorted({output[side] for output in outputs if output for side in (0, -1)}):
            for pad, side in (("rjust", "left"), ("ljust", "right")):
                words = f"{{0}} padded on the {side} with {{2}} to {{1}} characters"
                yield Op(f"{{0}}.{pad}({{1}}, {{2}})", words, 3.5, (width, fill))
    yield from _edits(values, outputs)


def _edits(values: Values, outputs: Sequence[str]) -> Iterator[Op]:
    """Replacements that recur between the values and the outputs."""
    seen: dict[tuple[str, str], int] = {}
    for value, output in zip(values, outputs, strict=True):
        old, new = _ATOM.findall(value[:200]), _ATOM.findall(output[:200])
        for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
            if tag in ("replace", "delete"):
                edit = "".join(old[a:b]), "".join(new[c:d])
                if edit[1] and edit[1] in edit[0]:
                    edit = edit[0].replace(edit[1], "", 1), ""
                seen[edit] = seen.get(edit, 0) + 1
    yield from (_replace(*edit) for edit, count in seen.items() if count > 1)


def _replace(old: str, new: str) -> Op:
    words = "{0} with every {1} replaced by {2}" if new else "{0} without any {1}"
    return Op("{0}.replace({1}, {2})", words, 2.4 + literal_cost(old + new), (old, new))


def _punctuation(values: Sequence[str]) -> list[str]:
    return [
        char for char in dict.fromkeys("".join(values)) if char.translate(CLASSES) not in "Aa9"
    ][:12]


def _matches(
    values: Values, shapes: list[Shape], most: int
) -> Iterator[tuple[str, int, str, float]]:
    for shape, what, price in shapes:
        for nth, cost in indices(min(len(spans(value, shape)) for value in values), most):
            yield shape, nth, f"the {ordinal(nth)} {what}", price + cost


def _count_cost(size: int) -> float:
    return 2.9 + 0.4 * float(size**0.5)
