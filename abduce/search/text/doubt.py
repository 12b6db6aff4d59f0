"""Which unlabelled inputs to try rules on, and which of them are like the examples."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, cycle

from abduce.search.text.learner import dearest, evidence
from abduce.search.text.primitives.strings import NO_NUMBER, outline
from abduce.search.text.term import BRANCH, Op, Term, Values

# What an outline may ignore: nothing, the length of a number, and that of a phrase as well.
EXACT, AMOUNTS = "", "(?<=9)(9+|,999|[.]9+)"
PHRASES = AMOUNTS + "|(?<=a)[-.'’ ]+a"
_COUNTS_CHARACTERS = ("head(", "{0}[{1}:]", "{0}[:-{1}]")


def varied(rows: list[list[str]], most: int) -> list[int]:
    """The indices of up to `most` rows, with as many different outlines as there are."""
    seen: dict[Values, Iterator[int]] = defaultdict(count)
    turns = [next(seen[tuple(outline(cell[:200], AMOUNTS) for cell in row)]) for row in rows]
    return sorted(range(len(rows)), key=turns.__getitem__)[:most]


def imagined(row: list[str]) -> list[list[str]]:
    """Rows like `row`, on which rules that agree on the given inputs may part."""

    def renumbered(cell: str, *numbers: str) -> str:
        supply = cycle(numbers)
        return re.sub(r"(?<!\d)\d{1,2}(?!\d)|\d(?!\d)", lambda _: next(supply), cell)

    numbers = (("01", "02", "03"), ("9", "8", "47"), ("10", "00", "00"), ("28",), ("-7",))
    edits = {r"\w\w+": r"\g<0>xY", r"\w\b": r"\g<0> Zed", r"\d+": "7654300", ".+": "01/02/47"}
    edited = [[re.sub(old, new, cell, count=1) for cell in row] for old, new in edits.items()]
    return edited + [[renumbered(cell, *some) for cell in row] for some in numbers]


def likeness(rule: Term, columns: list[Term], outputs: Values) -> str:
    """A condition that holds where an input and its `answer` are like the examples."""
    parts = list(rule.walk())
    tests = [part.operands[0] for part in parts if part.op is BRANCH]
    thin = any(test.cost > 1 and sum(test.values) in (1, len(test.values) - 1) for test in tests)
    if thin or len(set(outputs)) < 2 or dearest(rule) > 9 or rule.cost > 0.75 * evidence(outputs):
        return "False"
    checks = [_like("answer", outputs, AMOUNTS)]
    for check in ("{0} == {0}.upper()", "{0} == {0}.lower()", "not {0}[:1].islower()"):
        if all(Op(check, "", 0).run(outputs) or ()) and any(map(str.isalpha, "".join(outputs))):
            checks.append(check.format("answer"))
    strict = evidence(outputs) < 10 or any(p.op.code.startswith(_COUNTS_CHARACTERS) for p in parts)
    for code, values in ((column.op.code, column.values) for column in columns):
        uses = {p.op.code[:9] for p in parts if code in [other.op.code for other in p.operands]}
        units = {value.translate(NO_NUMBER) for value in values}
        if uses == {"read_numb"} and len(units) == 1:
            checks.append(f"{code}.translate(NO_NUMBER) == {units.pop()!r}")
        # The readers of dates and times know many spellings, and raise on others.
        if uses - {"read_date", "read_time"}:
            checks.append(_like(code, values, *[EXACT] * strict, AMOUNTS))
    return "(\n        " + "\n        and ".join(checks) + "\n    )"


def _like(code: str, values: Values, *levels: str) -> str:
    """A check for the finest outline that all `values` share or, with none, for their symbols."""
    for ignored in (*levels, PHRASES):
        if len(outlines := {outline(value, ignored) for value in values}) == 1:
            return f"outline({code}, {ignored!r}) == {outlines.pop()!r}"
    symbols = "".join(sorted({char for value in values for char in outline(value, AMOUNTS)}))
    filled = f"{code} != '' and " * all(values)
    return f"{filled}not outline({code}, {AMOUNTS!r}).strip({symbols!r})"
