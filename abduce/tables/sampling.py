"""Gathers a table's examples, and a sample of the rows to fill."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Generic, TypeVar

from abduce.tables.cells import CellType, type_of
from abduce.tables.report import Example, as_answer
from abduce.tables.table import Batch, Table

T = TypeVar("T")
MAX_EXAMPLES = 4000
MAX_SAMPLE = 2048


@dataclass
class _Spread(Generic[T]):
    """Keeps items evenly spaced over a stream of unknown length: all, or at least half `most`."""

    most: int
    items: list[T] = field(default_factory=list)
    seen: int = 0
    _step: int = 1

    def wanted(self, positions: Sequence[int]) -> Sequence[int]:
        """Which of the stream's next `positions` to add to `items`."""
        while (self.seen + len(positions)) > self.most * self._step:
            self._step *= 2
            del self.items[1::2]
        chosen = positions[-self.seen % self._step :: self._step]
        self.seen += len(positions)
        return chosen


@dataclass
class Sampling:
    """Give it every batch. Cells are those of the `sources`, in order."""

    table: Table
    target: int
    sources: list[int]
    given: Sequence[Example] = ()
    """Examples that are in no row of the table."""
    given_type: CellType = "text"
    rows_read: int = 0
    fault: str = ""
    """Why some rows cannot be read, if any cannot."""
    _typed: _Spread[tuple[Example, Any]] = field(default_factory=lambda: _Spread(MAX_EXAMPLES))
    _empty: _Spread[Example] = field(default_factory=lambda: _Spread(MAX_SAMPLE))

    @property
    def columns(self) -> list[int]:
        """Those that it needs in full."""
        return [self.target]

    @property
    def examples(self) -> list[Example]:
        return _tidied([*(example for example, _ in self._usable()), *self.given])

    @property
    def unfilled(self) -> list[Example]:
        """Rows from all over the table that have no answer yet."""
        return [item for item in self._empty.items if self._has_input(item)]

    @property
    def type(self) -> CellType:
        values = [value for example, value in self._usable() if example.output]
        return type_of(values) if values else self.given_type

    def add(self, batch: Batch) -> None:
        outputs, faults = batch.texts(self.target), batch.faults(self.sources, self.target)
        everything = range(len(outputs))
        filled = [at for at in compress(everything, outputs) if outputs[at].strip()]
        left_out = {*filled, *faults}
        empty = [at for at in everything if at not in left_out] if left_out else everything
        unreadable = batch.faults([], self.target) if filled else {}
        chosen = self._typed.wanted([at for at in filled if at not in unreadable])
        values = batch.values(self.target, chosen)
        self._typed.items += zip(self.rows(batch, chosen), values, strict=True)
        chosen = self._empty.wanted(empty)
        self._empty.items += self.rows(batch, chosen)
        self.fault = self.fault or next(iter(faults.values()), "")
        self.rows_read += len(outputs)

    def rows(self, batch: Batch, at: Sequence[int]) -> Iterator[Example]:
        numbers = (batch.numbers[place] for place in at)
        cells = zip(*(batch.texts(column, at) for column in self.sources), strict=True)
        return map(Example, numbers, cells, map(as_answer, batch.texts(self.target, at)))

    def _usable(self) -> list[tuple[Example, Any]]:
        return [pair for pair in self._typed.items if self._has_input(pair[0])]

    def _has_input(self, item: Example) -> bool:
        """In a table's only other column, an empty cell is an input too."""
        return len(self.sources) == 1 or bool("".join(item.cells).strip())


def _tidied(examples: list[Example]) -> list[Example]:
    """Without the unseen spaces around a few answers, unless they are padding or were copied."""

    def is_stray(item: Example) -> bool:
        return item.output != item.output.strip() and all(c == c.strip() for c in item.cells)

    is_padding = len({len(item.output) for item in examples if item.output}) == 1
    if is_padding or sum(map(is_stray, examples)) > len(examples) / 2:
        return examples
    return [e._replace(output=e.output.strip()) if is_stray(e) else e for e in examples]
