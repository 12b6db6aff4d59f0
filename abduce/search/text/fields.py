"""Parts of a row that one operation finds, once the outputs have said where to look."""

import re
from collections.abc import Iterator
from itertools import combinations, permutations, product
from os.path import commonprefix

from abduce.search.guard import is_missing
from abduce.search.text.cuts import punctuation
from abduce.search.text.term import Move, Op, Slice, Term, Values, applied, indices

BETWEEN = 2.5
MAX_FIXED_WIDTH = 32


def found_in(columns: list[Term], outputs: Values) -> Iterator[Term]:
    yield from _across(columns, outputs)
    for column in columns:
        yield from applied([*_named(column.values), *_prefixed(outputs)], column)
        if max(map(len, column.values)) < 2000:
            yield from _delimited(column, outputs)
            yield from _loosely_delimited(column, outputs)
            yield from _fixed_width(column, outputs)
            yield from _digit_groups(column, outputs)


def _delimited(column: Term, parts: Values) -> Iterator[Term]:
    """`parts`, as what stands between the marks that surround them in every cell."""
    pairs = {
        (left[::-1], right)
        for before, after in _contexts(column.values, parts)
        for left, right in product(_marks(before), _marks(after))
    }
    for left, right in sorted(pairs):
        if (left + right).strip():
            words = any(map(str.isalpha, left + right))
            cost = BETWEEN + 0.9 * words + 0.6 * (left.isspace() or right.isspace())
            kind = Op if words else Move
            op = kind(
                "between({0}, {1}, {2})", "what is between {1} and {2} in {0}", cost, left, right
            )
            yield from (term for term in applied([op], column) if term.values == parts)


def _loosely_delimited(column: Term, parts: Values) -> Iterator[Term]:
    """Where a comma stands before the closing mark, as in ", #", some rows may lack the comma."""
    for before, after in _contexts(column.values, parts):
        if right := re.match(r"[,;:] ?([^\w\s])", after):
            code, words = (
                "between({0}, {1}, {2}).strip(' ,;:')",
                "what is between {1} and {2} in {0}, trimmed",
            )
            ops = (
                Move(code, words, BETWEEN + 0.3, left[::-1], right[1])
                for left in _marks(before)[:1]
            )
            yield from applied(ops, column)


def surroundings(cells: Values, parts: Values) -> list[tuple[str, str]]:
    """The marks that stand before and after each of the `parts` in its cell, unless mere spaces."""
    for before, after in _contexts(cells, parts):
        left, right = (re.split(r"[^\W_]", side)[0][:3] for side in (before, after))
        if (left + right).strip():
            return [(left[::-1] * bool(left.strip()), right * bool(right.strip()))]
    return []


def _contexts(cells: Values, parts: Values) -> Iterator[tuple[str, str]]:
    """What all the cells have before their part, read backwards, and after it."""
    if all(part and part in cell for cell, part in zip(cells, parts, strict=True)):
        for find in (str.partition, str.rpartition):
            sides = [find(cell, part) for cell, part in zip(cells, parts, strict=True)]
            before = commonprefix([left[::-1] for left, _, _ in sides])  # noqa: RUF071
            yield before, commonprefix([right for _, _, right in sides])  # noqa: RUF071


def _marks(context: str) -> list[str]:
    """The delimiters that `context` may begin with: up to its first mark, all marks, or a word."""
    forms = (r"\s*[^\w\s]|_", r"[\W_]{1,3}", r"[\W_]{1,3}[^\W\d_]{2,}[\W_]")
    return sorted({found[0] for form in forms if (found := re.match(form, context))}, key=len)


def _named(values: Values) -> Iterator[Op]:
    """Values that have a label, stand in quotes, or are a part of a URL."""
    labels = [set(re.findall(r"""([A-Za-z][\w-]*)["']?(?:=|:(?!//))""", v[:2000])) for v in values]
    for label in sorted(set.intersection(*labels))[:30]:
        yield Op("labelled({0}, {1})", "the value of {1} in {0}", 2.0, label)
    for at, nth, cost in indices(
        min(value.count("'") + value.count('"') for value in values) // 2, 4
    ):
        yield Op("quoted({0})[{1}]", f"the {nth} quoted part of {{0}}", 1.9 + cost, at)
    if any("://" in value for value in values):
        yield Op("host({0})", "the host of {0}", 1.6)
        yield Op("host({0}).removeprefix('www.')", 'the host of {0}, without "www."', 2.2)
        yield Op("urlsplit({0}).path", "the path of {0}", 2.0)


def _prefixed(outputs: Values) -> Iterator[Op]:
    """Codes that begin as all the outputs do, such as INV-2041."""
    prefix = re.split(r"\d", commonprefix(outputs))[0]  # noqa: RUF071
    is_whole = not any(output[len(prefix) - 1 : len(prefix) + 1].isalpha() for output in outputs)
    if len(prefix) > 1 and is_whole and len(set(outputs)) > 1:
        form = rf"(?<!\w){re.escape(prefix)}[\w.-]*\w"
        for at, nth, cost in indices(1, 1):
            words = f"the {nth} code in {{0}} that begins with {{1}}"
            yield Op("re.findall({2}, {0})[{3}]", words, 2.6 + cost, prefix, form, at)


def _fixed_width(column: Term, outputs: Values) -> Iterator[Term]:
    """Stretches of a code whose parts have no delimiter, and the code in groups of one size."""
    if not all(value.isalnum() and value.isascii() for value in column.values):
        return
    for joint, size in product(punctuation(outputs)[:3], range(1, 6)):
        words = "{0} in groups of {2}, joined by {1}"
        yield from applied([Move("{1}.join(groups({0}, {2}))", words, 3, joint, size)], column)
    [length, *others] = set(map(len, column.values))
    for start, stop in (
        combinations(range(1, length), 2) if not others and length <= MAX_FIXED_WIDTH else ()
    ):
        parts = (value[start:stop].casefold() for value in column.values)
        if stop - start > 1 and all(map(str.__contains__, map(str.casefold, outputs), parts)):
            words = f"characters {start + 1} to {stop} of {{0}}"
            yield from applied([Slice("{0}[{1}:{2}]", words, 3.6, start, stop)], column)


def _across(columns: list[Term], outputs: Values) -> Iterator[Term]:
    """Terms that draw on several columns at once."""
    for pair in permutations(columns[:8], 2):
        if any(
            part and part in whole for whole, part in zip(*(c.values for c in pair), strict=True)
        ):
            yield from applied([Op("{0}.replace({1}, '')", "{0} without {1}", 3)], *pair)
    yield from _first_filled(columns, outputs)
    shown = [c for c in columns if any(c.values) and all(map(str.__contains__, outputs, c.values))]
    cells, slot = ", ".join(f"{{{index}}}" for index in range(len(shown))), f"{{{len(shown)}}}"
    code, words = f"{slot}.join(filter(None, [{cells}]))", f"{cells}, if filled, joined by {slot}"
    for joint in [", ", *punctuation(outputs)] if any("" in c.values for c in shown) else []:
        yield from applied([Op(code, words, 3, joint)], *shown)


def _first_filled(columns: list[Term], outputs: Values) -> Iterator[Term]:
    """The first of some columns that has a value, where each of them is needed by some example."""

    def is_used(value: str, output: str) -> bool:
        return not is_missing(value) and value[:2].lower() in output.lower()

    used = [column for column in columns if any(map(is_used, column.values, outputs))][:6]
    for chosen in (some for size in (2, 3, 4) for some in permutations(used, size)):
        rows = zip(*(column.values for column in chosen), strict=True)
        firsts = [next((at for at, v in enumerate(row) if not is_missing(v)), -1) for row in rows]
        if set(firsts) >= set(range(len(chosen))):
            slots = ", ".join(f"{{{at}}}" for at in range(len(chosen)))
            cost = 0.4 * len(chosen) + 0.3 * (sorted(chosen, key=lambda c: c.places) != [*chosen])
            op = Op(f"first_filled({slots})", f"the first of {slots} that has a value", cost)
            yield from applied([op], *chosen)


def _digit_groups(column: Term, outputs: Values) -> Iterator[Term]:
    """Stretches of a long number's digits, however it is punctuated, that the outputs hold."""
    op = Op(r"re.sub(r'\D', '', {0})", "the digits of {0}", 2.4, name="digits")
    (digits,) = applied([op], column)
    size = min(map(len, digits.values))
    if not 7 <= size <= 20 or digits.values == column.values:
        return
    for start, stop in combinations(range(size + 1), 2):
        for first, last, cost in ((start - size, stop - size or None, 2.0), (start, stop, 2.1)):
            values = tuple(value[first:last] for value in digits.values)
            if stop - start > 1 and all(map(str.__contains__, outputs, values)):
                place = f"{-first} from the end" if first < 0 else first + 1
                code, words = "head({0}[{1}:{2}], {3})", f"{{3}} of {{0}}, from place {place}"
                yield Op(code, words, cost, first, last, stop - start).giving(values, digits)
