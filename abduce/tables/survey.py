"""A first pass over a table, for its examples and a sample of the rows to fill."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, count
from typing import Any, Generic, TypeVar

from abduce.tables.cells import CellType, type_of
from abduce.tables.report import Example
from abduce.tables.table import Batch, Table

T = TypeVar("T")
MAX_EXAMPLES = 4000
MAX_SAMPLE = 1000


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
class Survey:
    """Cells are those of the `sources`, in order."""

    table: Table
    target: int
    sources: list[int]
    examples: list[Example] = field(default_factory=list)
    sample: list[tuple[str, ...]] = field(default_factory=list)
    type: CellType = "text"
    rows_read: int = 0
    fault: str = ""
    """Why some rows cannot be read, if any cannot."""

    def read(self) -> None:
        examples = _Spread[tuple[Example, Any]](MAX_EXAMPLES)
        sample = _Spread[tuple[str, ...]](MAX_SAMPLE)
        for batch in self.table.batches([self.target]):
            outputs, faults = batch.texts(self.target), batch.faults([], self.target)
            everything = range(len(outputs))
            filled = [at for at in compress(everything, outputs) if outputs[at].strip()]
            left_out = {*filled, *faults}
            empty = [at for at in everything if at not in left_out] if left_out else everything
            chosen = examples.wanted([at for at in filled if at not in faults])
            values = batch.values(self.target, chosen)
            examples.items += zip(self._examples(batch, chosen), values, strict=True)
            sample.items += self._cells(batch, sample.wanted(empty))
            self.fault = self.fault or next(
                iter(batch.faults(self.sources, self.target).values()), ""
            )
            self.rows_read += len(outputs)
        usable = [pair for pair in examples.items if "".join(pair[0].cells).strip()]
        self.examples, self.sample = _tidied([example for example, _ in usable]), sample.items
        self.type = type_of(value for _, value in usable)

    def fetch(self, rows: Collection[Any]) -> Iterator[Example]:
        """These rows in full, with what the column holds."""
        for batch in self.table.batches([self.target]):
            at = [*compress(count(), map(rows.__contains__, batch.numbers))]
            yield from self._examples(batch, at)

    def _examples(self, batch: Batch, at: Sequence[int]) -> Iterator[Example]:
        rows = (batch.numbers[place] for place in at)
        return map(Example, rows, self._cells(batch, at), batch.texts(self.target, at))

    def _cells(self, batch: Batch, at: Sequence[int]) -> list[tuple[str, ...]]:
        return [*zip(*(batch.texts(column, at) for column in self.sources), strict=True)]


def _tidied(examples: list[Example]) -> list[Example]:
    """Without the unseen spaces around a few answers, unless they are padding or were copied."""

    def is_stray(item: Example) -> bool:
        return item.output != item.output.strip() and all(c == c.strip() for c in item.cells)

    is_padding = len({len(item.output) for item in examples}) == 1
    if is_padding or sum(map(is_stray, examples)) > len(examples) / 2:
        return examples
    return [e._replace(output=e.output.strip()) if is_stray(e) else e for e in examples]
