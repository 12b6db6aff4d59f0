"""One grid as another with some cells changed, in a notation that a judge reads and writes."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby, product
from typing import TypeAlias

from abduce.tasks.kind import Cells

Change: TypeAlias = tuple[int, int, int]
"""A row, a column and the cell's new colour."""

NOTATION = (
    "Rows and columns count from 0. r2c5=7 sets the cell in row 2, column 5 to 7; "
    "r2-3c5-7=4 sets rows 2 to 3, columns 5 to 7, to 4; r2c5-7=1,2,3 sets those three cells."
)

MAX_BLOCKS = 900

_SPAN = r"(\d{1,2})(?:[-\u2013][rc]?(\d{1,2}))?"
_BLOCK = re.compile(rf"\br{_SPAN} ?c{_SPAN} ?= ?(\d(?:, ?\d)*+)\b", re.IGNORECASE)


def size(grid: Cells) -> tuple[int, int]:
    return len(grid), len(grid[0])


def between(old: Cells, new: Cells) -> list[Change]:
    """For grids of one size, in reading order."""
    return [
        (row, column, colour)
        for row, (before, after) in enumerate(zip(old, new, strict=True))
        if before != after
        for column, colour in enumerate(after)
        if colour != before[column]
    ]


def written(changes: Iterable[Change]) -> str:
    """Neighbours in a row are joined, and then equal runs in neighbouring rows."""
    blocks: list[tuple[list[int], str]] = []
    latest: dict[str, list[int]] = {}
    # Along a run of neighbours, the column less the place in the list stays the same.
    for _, group in groupby(enumerate(changes), lambda item: (item[1][0], item[1][1] - item[0])):
        (row, *_), columns, colours = zip(*(change for _, change in group), strict=True)
        shown = colours if len(set(colours)) > 1 else colours[:1]
        run = f"c{_span(columns)}={','.join(map(str, shown))}"
        if run not in latest or latest[run][-1] != row - 1:
            latest[run] = []
            blocks.append((latest[run], run))
        latest[run].append(row)
    return " ".join(f"r{_span(rows)}{run}" for rows, run in blocks)


def _span(numbers: Sequence[int]) -> str:
    return f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else str(numbers[0])


def read(text: str) -> list[Change]:
    """A block with too few or too many colours for its columns is skipped."""
    cells: dict[tuple[int, int], int] = {}
    for top, bottom, left, right, listed in _BLOCK.findall(text)[:MAX_BLOCKS]:
        colours = [int(colour) for colour in listed.split(",")]
        columns = range(int(left), int(right) + 1 if right else int(left) + len(colours))
        colours *= len(columns) if len(colours) == 1 else 1
        if len(colours) == len(columns):
            for row in range(int(top), int(bottom or top) + 1):
                cells.update(zip(product([row], columns), colours, strict=True))
    return [(row, column, colour) for (row, column), colour in cells.items()]


def applied(grid: Cells, changes: Iterable[Change]) -> Cells:
    """A copy. Changes that lie outside the grid are skipped."""
    changed = [list(row) for row in grid]
    for row, column, colour in changes:
        if row < len(grid) and column < len(grid[row]):
            changed[row][column] = colour
    return changed
