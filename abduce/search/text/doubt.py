"""Which unlabelled inputs to try rules on, and which of them are like the examples."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, cycle

from abduce.search.text.cuts import CASES
from abduce.search.text.dating import CARRY
from abduce.search.text.learner import dearest, evidence
from abduce.search.text.primitives.dates import DATES
from abduce.search.text.primitives.strings import NO_NUMBER, outline
from abduce.search.text.term import BRANCH, Op, Term, Values

# What an outline may ignore: nothing, the length of a number, and that of a phrase as well.
EXACT, AMOUNTS = "", "(?<=9)(9+|,999|[.]9+)"
PHRASES = AMOUNTS + "|(?<=a)[-.'’ ]+a"
_SHORT = 7  # the cost up to which a rule is trusted on outlines that no example has
_COUNTS_CHARACTERS = ("head({0}, {1})", "tail({0}, {1})", "cut(")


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
    if not _is_supported(rule, outputs):
        return "False"
    checks = [_like("answer", outputs, AMOUNTS)]
    for check in ("{0} == {0}.upper()", "{0} == {0}.lower()", "not {0}[:1].islower()"):
        if all(Op(check, "", 0).run(outputs) or ()) and any(map(str.isalpha, "".join(outputs))):
            checks.append(check.format("answer"))
    strict = evidence(outputs) < 10 or any(map(_counts_characters, parts))
    times = [part.operands[0] for part in parts if part.op.code.startswith("show_time")]
    is_dated = all(re.search(DATES[0], output, re.I) for output in outputs)
    if times and is_dated and not any(part.op in (CARRY, BRANCH) for part in parts):
        # No example says what becomes of the date when the time passes midnight.
        checks.append(f"0 <= {times[0].key} < 86400")
    for code, values in ((column.op.code, column.values) for column in columns):
        uses = _uses(rule, code)
        units = {value.translate(NO_NUMBER) for value in values}
        if uses == {"number"} and len(units) == 1:
            checks.append(f"{code}.translate(NO_NUMBER) == {units.pop()!r}")
        # The readers of dates and times know many spellings, and raise on others.
        if uses - {"date", "time"}:
            checks.append(_like(code, values, *[EXACT] * strict, AMOUNTS))
    return "(\n        " + "\n        and ".join(checks) + "\n    )"


def is_precedented(rule: Term, columns: list[Term], row: list[str]) -> bool:
    """Whether an example has each number's unit and, for a long rule, each cell's outline."""
    for column, cell in zip(columns, row, strict=True):
        if (uses := _uses(rule, column.op.code)) == {"number"}:
            *known, new = (text.translate(NO_NUMBER) for text in (*column.values, cell))
        elif uses - {"date", "time"} and rule.cost > _SHORT:
            *known, new = (outline(text, AMOUNTS) for text in (*column.values, cell))
        else:
            continue
        if new not in known:
            return False
    return True


def _is_supported(rule: Term, outputs: Values) -> bool:
    """Whether the examples are unlikely to fit `rule` by chance."""
    tests = [part.operands[0] for part in rule.walk() if part.op is BRANCH]
    if any(test.cost > 0.5 and sum(test.values) in (1, len(test.values) - 1) for test in tests):
        return False
    if len(set(outputs)) < 2 or dearest(rule) > 9 or rule.cost > 0.75 * evidence(outputs):
        return False
    pieces = [piece for piece in _pieces(rule) if not piece.is_constant]
    # Where lengths vary, one count may be meant. Several, or a count under a cut, are patchwork.
    counts = [
        part is piece or piece.op in CASES
        for piece in pieces
        for part in piece.walk()
        if _counts_characters(part) and len(set(map(len, part.operands[0].values))) > 1
    ]
    strain = sum(max(piece.own_cost - 4.5, 0) for piece in pieces)
    return counts in ([], [True]) and strain < 5 and all(map(_pays_its_way, pieces))


def _pays_its_way(piece: Term) -> bool:
    """Whether `piece` costs clearly less than listing the different things that it writes."""
    written = tuple(set(piece.values) - {""})
    if len(written) < 2 and "" in piece.values:
        return False
    readings = (part.cost for part in piece.walk() if part.op.name not in ("", "bound"))
    return piece.cost - min(max(readings, default=0), 2) <= max(0.75 * evidence(written), 4)


def _pieces(rule: Term) -> list[Term]:
    if rule.op is BRANCH:
        return [piece for branch in rule.operands[1:] for piece in _pieces(branch)]
    return list(rule.operands)


def _counts_characters(term: Term) -> bool:
    return term.op.code.startswith(_COUNTS_CHARACTERS)


def _uses(rule: Term, code: str) -> set[str]:
    """What `rule` reads a column as: "date", "time", "number", or anything else for text."""
    return {p.op.name for p in rule.walk() if code in [other.op.code for other in p.operands]}


def _like(code: str, values: Values, *levels: str) -> str:
    """A check for the finest outline that all `values` share or, with none, for their symbols."""
    for ignored in (*levels, PHRASES):
        if len(outlines := {outline(value, ignored) for value in values}) == 1:
            return f"outline({code}, {ignored!r}) == {outlines.pop()!r}"
    symbols = "".join(sorted({char for value in values for char in outline(value, AMOUNTS)}))
    filled = f"{code} != '' and " * all(values)
    return f"{filled}not outline({code}, {AMOUNTS!r}).strip({symbols!r})"
