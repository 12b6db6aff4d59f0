"""Which unlabelled inputs to try rules on, and which of them are like the examples."""

import re
from collections.abc import Sequence
from itertools import cycle

from abduce.search.text.primitives.likeness import outline

Row = Sequence[str]


def varied(rows: Sequence[Row], count: int) -> list[int]:
    """The indices of up to `count` rows, with as many different outlines as there are."""
    seen: dict[tuple[str, ...], int] = {}
    turns = []
    for row in rows:
        key = tuple(outline(cell[:200]) for cell in row)
        seen[key] = seen.get(key, 0) + 1
        turns.append(seen[key])
    return sorted(range(len(rows)), key=turns.__getitem__)[:count]


def imagined(row: Row) -> list[Row]:
    """Rows like `row`, on which rules that agree on the given inputs may part."""

    def renumbered(cell: str, *digits: str) -> str:
        supply = cycle(digits)
        return re.sub(r"(?<!\d)\d{1,2}(?!\d)|\d(?!\d)", lambda _: next(supply), cell)

    return [
        [renumbered(cell, "01", "02", "03") for cell in row],
        [renumbered(cell, "9", "8", "7", "55") for cell in row],
        [re.sub(r"[^\W\d_]{2,}", r"\g<0>xY", cell) for cell in row],
        [re.sub(r"(?<=[^\W\d_])(?![^\W\d_])", " Zed", cell, count=1) for cell in row],
        [re.sub(r"\d+", lambda match: "7" * len(match[0]), cell) for cell in row],
    ]


def likeness(columns: dict[str, Sequence[str]]) -> str:
    """A condition that holds when each named value has the outline of one of its examples."""
    return " and ".join(
        f"outline({code}) in {{{', '.join(map(repr, sorted(set(map(outline, values)))))}}}"
        for code, values in columns.items()
    )
