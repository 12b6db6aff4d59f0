"""The operations on text that are worth trying on given values, with their costs."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import product
from os.path import commonprefix

from abduce.search.text.primitives.strings import CLASSES, spans
from abduce.search.text.term import Move, Op, Slice, Values, indices

Shape = tuple[str, str, float]
WORD = (r"\S+", "word", 1.8)
SHAPES: list[Shape] = [
    ("9+", "run of digits", 2.0),
    ("9+(?:[.,]9+)*", "number", 2.1),
    ("-?9+(?:[.,]9+)*", "signed number", 2.4),
    (r"(?<=[(\[{<>])[^][(){}<>]+(?=[])}<>])", "bracketed part", 2.3),
    ("[Aa]+", "run of letters", 2.4),
    ("[Aa9]+", "run of letters and digits", 2.6),
    ("[Aa][Aa.'’&-]*(?: [Aa&][Aa.'’&-]*)*", "run of words", 2.6),
    ("A+", "run of capitals", 2.9),
    ("A?a+|A+(?!a)", "word, split at capitals,", 3.0),
    ("Aa+", "capitalised word", 2.9),
    (r"\bAA+\b", "word in capitals", 2.9),
    (r"(?<!\S)[^\s9]*9\S*", "word with a digit", 3.0),
]
CASES = [
    Move("{0}.upper()", "{0} in capitals", 0.8),
    Move("{0}.lower()", "{0} in small letters", 0.8, role="lower"),
    Move("title({0})", "{0} in title case", 0.9),
    Move("{0}.capitalize()", "{0} with only its first letter a capital", 1.3),
    Move("' '.join(map(str.capitalize, {0}.split(' ')))", "{0} with each word capitalised", 1.5),
    Op("headline({0})", "{0} in title case, but for small words", 1.6),
]
ATOM = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)
_CHARACTERS = {"9": "digits", "Aa": "letters", "Aa9": "letters and digits", "A": "capitals"}
_CHARACTERS |= {"a": "small letters", "Aa9 ": "words and spaces", "9.": "digits and points"}
_SIZES = [(size, 2.9 + 0.4 * size**0.5) for size in range(1, 21)]
_MASKED = [("9", "digit", 2.4), (".", "character", 2.5), ("[Aa9]", "letter or digit", 2.6)]
_JOINS = [
    ("{1}.join(tokens({0}, {2}))", "every", 1.8),
    ("{1}.join(head(part, 1) for part in tokens({0}, {2}))", "the initial of every", 2.1),
    ("{1}.join(map(title, tokens({0}, {2})))", "in title case every", 2.6),
]
UNACCENTED = Op(
    r"re.sub('[\u0300-\u036f]', '', unicodedata.normalize('NFD', {0}))", "{0} unaccented", 2
)
UNTITLED = Op("TITLES.sub('', {0})", "{0} without titles such as Dr. and Jr.", 1.6)
DECODINGS = [
    Op("without_entities({0})", "{0} with HTML entities decoded", 1.2),
    Op("without_percents({0})", "{0} with URL escapes decoded", 1.2),
    Op("unescaped({0})", "{0} with backslash escapes decoded", 1.2),
]
_REWRITES = [
    Move("' '.join({0}.split())", "{0} with single spaces", 1.8),
    UNACCENTED,
    Op("unicodedata.normalize('NFC', {0})", "{0} with composed accents", 1),
    UNTITLED,
    *DECODINGS,
    Op("{0}.lstrip('0')", "{0} without leading zeros", 2.5),
    Op("''.join(characters({0})[::-1])", "{0} backwards", 4),
    Op("re.sub('<[^<>]*>', '', {0})", "{0} without tags", 3),
    Op(r"re.sub(r' ?\([^()]*\)', '', {0})", "{0} without what is in parentheses", 3.5),
    Op("weekday_name({0})", "the weekday named in {0}", 2),
    Op("str(len(characters({0})))", "the length of {0}", 3.5, role="count"),
    Op("str(len({0}.split()))", "the number of words in {0}", 3, role="count"),
]


def literal_cost(text: str) -> float:
    return sum(1.0 if char.isdigit() else 0.6 if char.isalpha() else 0.2 for char in text)


def padding_cost(text: str, padded_by_default: bool) -> float:
    """What a leading zero costs over none: a format tends to pad all its numbers or none."""
    padded, bare = (bool(re.search(rf"(?<![\d:']){form}(?!\d)", text)) for form in (r"0\d", r"\d"))
    return 1.1 * (bare - padded) or (-0.2 if padded_by_default else 0.2)


def shapes_of(outputs: Values) -> list[Shape]:
    """The usual shapes of a token, and those that all the `outputs` have."""
    classes = [output[:200].translate(CLASSES) for output in outputs if output] or [""]
    loose = {re.sub(r"([Aa9])\1*", r"\1+", re.escape(item)) for item in classes}
    alike = len(loose) == 1 < len(classes) and len(set(classes[0])) > 1
    found = SHAPES + [(loose.pop(), "part shaped like the examples", 3.0)] * alike
    runs = set.intersection(*(set(re.findall("99+", item)) for item in classes))
    return found + [(f"(?<!9){run}(?!9)", f"{len(run)}-digit number", 2.6) for run in sorted(runs)]


def starts(values: Values, shapes: list[Shape]) -> Iterator[Op]:
    """Operations that pick a part of the text, or drop its beginning."""
    for at, nth, cost in indices(min(len(value.split()) for value in values), 12):
        yield Move("{0}.split()[{1}]", f"the {nth} word of {{0}}", 1.8 + cost, at)
    for mark, count, price in _marks(values):
        for at, nth, cost in indices(count + 1, 20) if mark != " " else []:
            words = f"the {nth} part of {{0}} split at {{1}}"
            yield _seeking(mark)(
                "{0}.split({1})[{2}]", words, 1.7 + price + cost, mark, at, role="cut"
            )
        for at, nth, cost in indices(count, 5):
            words = f"what follows the {nth} {{1}} in {{0}}"
            yield _seeking(mark)(
                "after({0}, {1}, {2})", words, 2.0 + price + cost, mark, at, role="cut"
            )
    for mark in punctuation(values):
        yield Move(
            "{0}.split({1})[-1]", "{0} from after its last {1}, if any", 2.6, mark, role="cut"
        )
        yield Move("{0}.strip({1})", "{0} without {1} at its ends", 2.8, mark)
        shape = rf"(?<!\S)\S*{re.escape(mark)}\S*"
        yield Move("tokens({0}, {2})[0]", "the first word with {1} in {0}", 3.2, mark, shape)
    for shape, at, which, cost in _found(values, shapes, 4):
        yield Move("tokens({0}, {1})[{2}]", f"{which} in {{0}}", cost, shape, at)
        for side, words in enumerate((f"{{0}} from {which} on", f"{{0}} after {which}")):
            yield Move("{0}[spans({0}, {1})[{2}][{3}]:]", words, cost + 0.8, shape, at, side)
    for mark in _separators(values):
        yield Move(
            "{0}.split({1})[-1]", "{0} from after its last {1}, if any", 2.7, mark, role="cut"
        )
    yield Move("tail({0}, 1)", "the last character of {0}", 2.3)
    for size, cost in _SIZES[: max(map(len, values)) - 1]:
        yield Slice("cut({0}, {1})", "{0} without its first {1} character(s)", cost, size)
        yield Slice("tail({0}, {1})", "the last {1} characters of {0}", cost, size)


def ends(values: Values, shapes: list[Shape]) -> Iterator[Op]:
    """Operations that drop the end of the text."""
    yield Move("head({0}, 1)", "the first character of {0}", 1.2 if values[0][0].isalpha() else 3)
    for mark, count, price in _marks(values):
        for at, nth, cost in indices(count, 4):
            words = f"what precedes the {nth} {{1}} in {{0}}"
            yield _seeking(mark)(
                "before({0}, {1}, {2})", words, 2.0 + price + cost, mark, at, role="cut"
            )
    for mark in punctuation(values):
        yield Move("{0}.split({1})[0]", "{0} up to its first {1}, if any", 2.4, mark, role="cut")
    for mark in _separators(values):
        yield Move("{0}.split({1})[0]", "{0} up to its first {1}, if any", 2.5, mark, role="cut")
        yield Move("{0}.rsplit({1}, 1)[0]", "{0} up to its last {1}, if any", 2.9, mark, role="cut")
    for shape, at, which, cost in _found(values, shapes, 2):
        for side, words in enumerate((f"{{0}} before {which}", f"{{0}} to the end of {which}")):
            yield Move("{0}[:spans({0}, {1})[{2}][{3}]]", words, cost + 0.7, shape, at, side)
    for size, cost in _SIZES[: max(map(len, values)) - 1]:
        code = "head({0}, {1})" if size <= min(map(len, values)) else "cut({0}, 0, {1})"
        yield Slice(code, "the first {1} characters of {0}", cost - 0.3, size)
        yield Slice("cut({0}, 0, -{1})", "{0} without its last {1} character(s)", cost + 0.3, size)


def rewrites(values: Values, outputs: Values) -> Iterator[Op]:
    """Operations that change the text throughout."""
    yield from _REWRITES
    if all(output.isdigit() for output in outputs):
        for mark in (mark for mark in punctuation(values) if mark in ",;|/+&\n"):
            words = "the number of items in {0}, parted by {1}"
            yield Op("str(len(items({0}, {1})))", words, 2.2, mark, role="count")
        for mark in punctuation(values):
            yield Op("str({0}.count({1}))", "how often {0} has {1}", 3.2, mark, role="count")
    prefixes = {found[0] for value in values if (found := re.match(r"[^\W\d]+\W+", value))}
    for prefix in sorted(prefixes)[:3] if len(values) > 1 else ():
        if not any(prefix in output for output in outputs):
            cost = 2.4 + literal_cost(prefix) / 2
            yield Op("{0}.removeprefix({1})", "{0} without {1} at its start", cost, prefix)
    if suffix := commonprefix([output[::-1] for output in outputs])[::-1]:  # noqa: RUF071
        yield Op("{0}.removesuffix({1})", "{0} without a final {1}", 2.6, suffix)
    for rank, (kept, what) in enumerate(_CHARACTERS.items()):
        for sign, words in (("", f"the {what} of {{0}}"), ("^", f"{{0}} without its {what}")):
            yield Move("''.join(tokens({0}, {1}))", words, 2.9 + rank / 10, f"[{sign}{kept}]+")
    for joint in ["", *punctuation(outputs)[:4], *[", "] * (", " in "".join(outputs))]:
        for (shape, what, cost), (code, how, price) in product([WORD, *SHAPES], _JOINS):
            words = f"{how} {what} in {{0}}" + ", joined by {1}" * bool(joint)
            yield Move(code, words, cost + price, joint, shape)
        yield Op("{1}.join({0}.split({1})[::-1])", "{0} in reverse order of {1} parts", 6, joint)
        yield from (_replace(mark, joint) for mark in punctuation(values))
    for side, pad in enumerate(("rjust", "ljust") if len(set(map(len, outputs))) == 1 else ()):
        for fill in sorted({output[-side] for output in outputs if output} & set("0 *_.-#xX")):
            words = f"{{0}} padded {('in front', 'behind')[side]} with {{2}} to {{1}} characters"
            yield Op(f"{{0}}.{pad}({{1}}, {{2}})", words, 3.5, len(outputs[0]), fill)
    yield from _masks(values, outputs)
    edits = Counter(edit for pair in zip(values, outputs, strict=True) for edit in _edits(*pair))
    yield from (_replace(*edit) for edit, count in edits.items() if count > 1)


def _masks(values: Values, outputs: Values) -> Iterator[Op]:
    fills = [c for c in "*#Xx•_" if c * 2 not in values[0] and all(c * 2 in o for o in outputs)]
    for fill, (shape, what, cost), first, last in product(fills, _MASKED, range(7), range(5)):
        words = f"{{0}} with {{2}} for every {what}"
        words += " but the first {3} and last {4}" * bool(first + last)
        cost += 0.4 * (bool(first) + bool(last))
        op = Op("masked({0}, {1}, {2}, {3}, {4})", words, cost, shape, fill, first, last)
        yield from [op] * all(map(str.__contains__, outputs, op.run(values) or ()))


def _edits(value: str, output: str) -> Iterator[tuple[str, str]]:
    old, new = ATOM.findall(value[:120]), ATOM.findall(output[:120])
    for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        if tag in ("replace", "delete"):
            gone, come = "".join(old[a:b]), "".join(new[c:d])
            yield (gone.replace(come, "", 1), "") if come in gone else (gone, come)
            yield from [(old[a - 1] + gone, old[a - 1] + come)] if a else []


def _seeking(mark: str) -> type[Op]:
    return Op if any(map(str.isalnum, mark)) else Move


def _replace(old: str, new: str) -> Op:
    words = "{0} with every {1} replaced by {2}" if new else "{0} without any {1}"
    return _seeking(old + new)(
        "{0}.replace({1}, {2})", words, 2.4 + literal_cost(old + new), old, new
    )


@lru_cache(maxsize=256)
def _marks(values: Values) -> list[tuple[str, int, float]]:
    """The delimiters and labels that all `values` hold, with their least count and their cost."""
    atoms = ATOM.findall(min(values, key=len)[:400])
    found = []
    for mark in {"".join(atoms[at : at + size]) for at in range(len(atoms)) for size in (1, 2, 3)}:
        if count := min(value.count(mark) for value in values):
            label = 1.2 + 2 / len(mark) + 2 / len(values) ** 2 + 2 * any(map(str.isdigit, mark))
            is_label = any(map(str.isalnum, mark))
            found.append((mark, 1, label) if is_label else (mark, count, 0.1 * len(mark)))
    return sorted(found, key=lambda item: (item[2], item[0]))[:30]


def punctuation(values: Values) -> list[str]:
    return [c for c in dict.fromkeys("".join(values)) if CLASSES[ord(c)] not in "Aa9"][:12]


def _separators(values: Values) -> list[str]:
    """Marks with a space beside them, such as " (" and " - ", that only some `values` hold."""
    found = (mark for value in values for mark in re.findall(r" [^\w\s] ?|[^\w\s] ", value[:400]))
    return [mark for mark in dict.fromkeys(found) if not all(mark in v for v in values)][:6]


def _found(texts: Values, shapes: list[Shape], most: int) -> Iterator[tuple[str, int, str, float]]:
    for shape, what, price in shapes:
        for at, nth, cost in indices(min(len(spans(text, shape)) for text in texts), most):
            yield shape, at, f"the {nth} {what}", price + cost
