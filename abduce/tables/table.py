"""What every format offers: named columns, rows in batches, and a copy with cells changed."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from abduce.errors import InputError
from abduce.tables.cells import CellType, composed, parsed, text_of

if TYPE_CHECKING:
    from abduce.tables.stencils import Stencils

BATCH_ROWS = 8192
FRAME_BATCH_ROWS = 2**16
"""A data frame is in memory already, and more inputs repeat within a larger batch."""
HEADER_ROWS = 100
"""How far down a header is looked for."""
MAX_NAMES_LISTED = 40
CLEAR = None
"""In the place of a new cell: the cell is to be emptied."""


class Target(NamedTuple):
    """The column to fill. New ones have the indexes after the last, in order."""

    name: str
    place: int
    type: CellType
    cleans: bool = False
    """Whether its answers replace the values that they are made from."""


@dataclass
class Batch(ABC):
    """Consecutive rows."""

    numbers: Sequence[Any]
    """What the user's own tool calls each row."""

    @abstractmethod
    def values(self, column: int, at: Sequence[int] | None = None) -> list[Any]:
        """The cells of a column, or of the rows `at` some positions in it."""

    def texts(self, column: int, at: Sequence[int] | None = None) -> list[str]:
        return composed([*map(text_of, self.values(column, at))])

    def faults(self, sources: Sequence[int], target: int) -> dict[int, str]:
        """By position, the rows whose sources cannot be read or target changed, and why.

        If the target is among the sources, its values are to be replaced.
        """
        return {}

    def size(self) -> int:
        """How many of the rows are not blank."""
        return len(self.numbers)

    def rows_at(self, positions: Collection[int]) -> Iterator[tuple[Any, int]]:
        """The number and position of each row there, in order. See `Table.condensed`."""
        return ((self.numbers[at], at) for at in sorted(positions))

    def count(self, positions: Collection[int]) -> int:
        """How many rows are there."""
        return len(positions)

    def count_filled(self, cells: list[Any]) -> int:
        """How many rows get one of `cells` that is not empty."""
        return len(cells) - cells.count("")


Changes: TypeAlias = tuple[Any, list[list[Any]]]
"""A table's own batch, and for each target its cells. "" leaves a cell, and `CLEAR` empties it."""

Stenciller: TypeAlias = Callable[[], Sequence["Stencils"]]
"""Gives stencils for every target, or for none. They need NumPy, which a small file does not."""


class Table(ABC):
    def __init__(self, label: str, names: Sequence[str]) -> None:
        self.label = label
        self.names = list(names)
        self.notes: list[str] = []
        """What the copy could not carry over."""

    @abstractmethod
    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        """Reads the rows afresh. Only these `columns` may be asked for in full."""

    def condensed(self, columns: Sequence[int], stencils: Stenciller) -> Iterator[Batch]:
        """Like `batches`, but a position may stand for all rows that are alike in `columns`.

        Rows that `stencils` answer may have no position, and `save` then fills them itself.
        """
        return self.batches(columns)

    def written(self, answer: str, target: Target) -> str | None:
        """The text that a stencil is to give for an answer. None if its rows need `cell`."""
        return answer if self.takes_as_they_are([answer], target) else None

    @abstractmethod
    def save(self, changes: Iterable[Changes], targets: Sequence[Target], path: Path) -> None:
        """Writes the table to `path`. `changes` holds every batch, in order."""

    def cell(self, answer: str, target: Target) -> Any:
        """What `write` takes for an answer. Raises `UnfitError` if the file cannot hold it."""
        return parsed(answer, target.type)

    def takes_as_they_are(self, answers: list[str], target: Target) -> bool:
        """A quick test that `cell` would return every one of `answers` unchanged."""
        return target.type == "text"

    def is_own(self, place: int) -> bool:
        """Whether the file holds this column's cells, or they are made up as it is read."""
        return place < len(self.names)

    def has_zone(self, column: int) -> bool:
        """Whether its times are of a time zone. An answer with no offset is taken to be too."""
        return False

    def computed_from(self, column: int) -> set[int]:
        """The columns that are worked out from this one, and so cannot be what it is made from."""
        return set()

    def find(self, name: str) -> int:
        """The index of a column, whatever its case and spacing."""
        places = [at for at, own in enumerate(self.names) if folded(own) == folded(name)]
        if len(places) > 1:
            raise InputError(
                f"{self.label} has {len(places)} columns named {name!r}: rename all but one. "
                + self.listing()
            )
        if not places:
            raise InputError(f"{self.label} has no column {name!r}. {self.listing()}")
        return places[0]

    def has(self, name: str) -> bool:
        return folded(name) in map(folded, self.names)

    def listing(self) -> str:
        names = [name for name in self.names if name.strip()]
        return f"Its columns are {listed(names)}." if names else "It is empty."


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_NAMES_LISTED} more" * (len(names) > MAX_NAMES_LISTED)
    return ", ".join(repr(name.strip()[:60]) for name in names[:MAX_NAMES_LISTED]) + more


def folded(name: str) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


class Header(NamedTuple):
    matches: int
    """How many of the wanted names it holds."""
    width: int
    """How many of its cells have a name."""
    row: int
    names: list[str]

    @property
    def merit(self) -> tuple[int, int]:
        return self.matches, self.width


def find_header(rows: Iterable[Sequence[Any]], wanted: Sequence[str]) -> Header:
    """The first of the widest rows among those that hold the most wanted names.

    A title is narrower than the header, even if it repeats a column's name.
    """
    keys = set(map(folded, wanted))
    headers = []
    for row, cells in zip(range(HEADER_ROWS), rows, strict=False):
        names = [*map(text_of, cells)]
        held = [folded(name) for name in names if name.strip()]
        headers.append(Header(len(keys.intersection(held)), len(held), row, names))
    best = max(headers, key=lambda header: header.merit, default=Header(0, 0, 0, []))
    if not best.matches:  # It is only listed in an error, so it should not be a row of data.
        return next((header for header in headers if header.width > best.width / 2), best)
    return best
