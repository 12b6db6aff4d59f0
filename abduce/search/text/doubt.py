"""Which unlabelled inputs to try rules on, and which of them are like the examples."""

import re
from collections import Counter
from itertools import cycle

from abduce.search.text.learner import dearest, evidence
from abduce.search.text.primitives.strings import outline
from abduce.search.text.term import BRANCH, Term, Values

# What an outline may ignore: the length of a number, and more.
DIGITS = "(?<=9)(9+|,999)"
AMOUNTS = "(?<=9)(9+|,999|[.]9+)"
WORDS = AMOUNTS + "|(?<=a)[-.'’ ]+a"


def varied(rows: list[list[str]], count: int) -> list[int]:
    """The indices of up to `count` rows, with as many different outlines as there are."""
    seen: Counter[Values] = Counter()
    turns = []
    for key in (tuple(outline(cell[:200], DIGITS) for cell in row) for row in rows):
        seen[key] += 1
        turns.append(seen[key])
    return sorted(range(len(rows)), key=turns.__getitem__)[:count]


def imagined(row: list[str]) -> list[list[str]]:
    """Rows like `row`, on which rules that agree on the given inputs may part."""

    def renumbered(cell: str, *numbers: str) -> str:
        supply = cycle(numbers)
        return re.sub(r"(?<!\d)\d{1,2}(?!\d)|\d(?!\d)", lambda _: next(supply), cell)

    numbers = (("01", "02", "03"), ("9", "8", "47"), ("10", "00", "00"), ("28",))
    edits = ((r"[^\W\d_]{2,}", r"\g<0>xY"), (r"\w\b", r"\g<0> Zed"), (r"\d", r"-7"), (r"\d+", "7654300"))
    return [[renumbered(cell, *some) for cell in row] for some in numbers] + [
        [re.sub(old, new, cell, count=1) for cell in row] for old, new in edits
    ]


def likeness(rule: Term, columns: list[Term], outputs: Values) -> str:
    """A condition that holds where an input and its `answer` are like the examples."""
    thin = any(min(map(p.operands[0].values.count, (True, False))) < 2 for p in rule.walk() if p.op is BRANCH)
    if thin or len(set(outputs)) < 2 or dearest(rule) > 9 or rule.cost > evidence(outputs):
        return "False"
    checks = [("answer", outputs, WORDS)]
    for column in columns:
        code = column.op.code
        uses = [p.op.code for p in rule.walk() if code in [o.op.code for o in p.operands]]
        if any(not use.startswith(("read_date", "read_time")) for use in uses):
            checks.append((code, column.values, AMOUNTS))
    return " and ".join(
        f"outline({code}, {ignored!r}) in {{{repr(sorted({outline(v, ignored) for v in values}))[1:-1]}}}"
        for code, values, ignored in checks
    )
