"""A table with extra columns that are not in its file: ones to fill, and ones looked up."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from abduce.tables.cells import composed, text_of
from abduce.tables.table import Batch, Changes, Stenciller, Table, Target

CLOCKS_COMPARED = 12
_OFFSET = re.compile(r"\d:\d\d(?:\.\d+)?\s?(?:Z|[-+]\d\d)")


@dataclass
class Extra:
    """An extra column. As it stands it is empty, and what is filled in goes to `saved_as`."""

    name: str
    reads: int | None = None
    """The table's own column that it is made from."""
    saved_as: Target | None = None

    def values(self, batch: Batch, at: Sequence[int] | None) -> list[Any]:
        return [""] * len(batch.numbers if at is None else at)

    def texts(self, batch: Batch, at: Sequence[int] | None) -> list[str]:
        return self.values(batch, at)

    def faults(self, batch: Batch) -> dict[int, str]:
        return {}


class _Clock(Extra):
    """A zoned column as its clocks show it, so that no rule learns one season's offset."""

    def values(self, batch: Batch, at: Sequence[int] | None) -> list[Any]:
        assert self.reads is not None
        return [v.replace(tzinfo=None) if _is_zoned(v) else v for v in batch.values(self.reads, at)]

    def texts(self, batch: Batch, at: Sequence[int] | None) -> list[str]:
        return composed([*map(text_of, self.values(batch, at))])


@dataclass
class WideBatch(Batch):
    """It keeps what every column that is being filled would otherwise work out again."""

    own: Batch
    extras: dict[int, Extra]
    _texts: dict[int, list[str]] = field(default_factory=dict)

    def values(self, column: int, at: Sequence[int] | None = None) -> list[Any]:
        extra = self.extras.get(column)
        return extra.values(self.own, at) if extra else self.own.values(column, at)

    def texts(self, column: int, at: Sequence[int] | None = None) -> list[str]:
        if at is None and column in self._texts:
            return self._texts[column]
        extra = self.extras.get(column)
        texts = extra.texts(self.own, at) if extra else self.own.texts(column, at)
        return self._texts.setdefault(column, texts) if at is None else texts

    def faults(self, sources: Sequence[int], target: int) -> dict[int, str]:
        found: dict[int, str] = {}
        for extra in filter(None, map(self.extras.get, sources)):
            found |= extra.faults(self.own)
        if found:  # What could not be looked up may have been typed.
            typed = self.texts(target)
            found = {at: fault for at, fault in found.items() if not typed[at].strip()}
        own = [self.extras[at].reads if at in self.extras else at for at in sources]
        if (stand_in := self.extras.get(target)) and stand_in.saved_as:
            target = stand_in.saved_as.place
        return found | self.own.faults([at for at in own if at is not None], target)

    def size(self) -> int:
        return self._size

    def rows_at(self, positions: Collection[int]) -> Iterator[tuple[Any, int]]:
        return self.own.rows_at(positions)

    def count(self, positions: Collection[int]) -> int:
        return self.own.count(positions)

    def count_filled(self, cells: list[Any]) -> int:
        return self.own.count_filled(cells)

    @cached_property
    def _size(self) -> int:
        return self.own.size()


class Widened(Table):
    def __init__(self, own: Table) -> None:
        super().__init__(own.label, own.names)
        self.own, self.notes = own, own.notes
        self.extras: dict[int, Extra] = {}
        self._new_columns = 0

    def add(self, extra: Extra) -> int:
        """Returns its place."""
        if not self.has(extra.name):
            self.extras[len(self.names)] = extra
            self.names.append(extra.name)
        return self.find(extra.name)

    def target(self, name: str, *, cleans: bool = False) -> Target:
        """Where the answers for a column go. It may be new, or full of values to clean."""
        if not self.own.has(name):
            saved_as = Target(name, len(self.own.names) + self._new_columns, "text")
            self._new_columns += 1
            return Target(name, self.add(Extra(name, None, saved_as)), "text")
        own = Target(name, self.own.find(name), "text")
        if cleans:
            return Target(name, self.add(Extra(f"{name} (cleaned)", None, own)), "text", cleans)
        if self.own.has_zone(own.place) and _goes_by_clock(self.own, own.place):
            return own._replace(place=self.add(_Clock(f"{name} (local time)", own.place, own)))
        return own

    def batches(self, columns: Sequence[int]) -> Iterator[WideBatch]:
        batches = self.own.batches(self._needed(columns))
        return (WideBatch(batch.numbers, batch, self.extras) for batch in batches)

    def condensed(self, columns: Sequence[int], stencils: Stenciller) -> Iterator[WideBatch]:
        batches = self.own.condensed(self._needed(columns), stencils)
        return (WideBatch(batch.numbers, batch, self.extras) for batch in batches)

    def save(self, changes: Iterable[Changes], targets: Sequence[Target], path: Path) -> None:
        own = ((batch.own, cells) for batch, cells in changes)
        self.own.save(own, [*map(self._saved_as, targets)], path)

    def cell(self, answer: str, target: Target) -> Any:
        return self.own.cell(answer, self._saved_as(target))

    def takes_as_they_are(self, answers: list[str], target: Target) -> bool:
        return self.own.takes_as_they_are(answers, self._saved_as(target))

    def written(self, answer: str, target: Target) -> str | None:
        return self.own.written(answer, self._saved_as(target))

    def is_own(self, place: int) -> bool:
        return place not in self.extras

    def listing(self) -> str:
        return self.own.listing()

    def _needed(self, columns: Sequence[int]) -> list[int]:
        own = {*columns, *(extra.reads for extra in self.extras.values())} - {*self.extras}
        return sorted(at for at in own if at is not None)

    def _saved_as(self, target: Target) -> Target:
        extra = self.extras.get(target.place)
        return target._replace(place=extra.saved_as.place) if extra and extra.saved_as else target


def _goes_by_clock(table: Table, place: int) -> bool:
    """Whether each example's time of day is written in its row, with no offset beside it.

    If not, the examples are instants that were converted to the zone, and their offsets matter.
    """
    for batch in table.batches([place]):
        times = {at: value for at, value in enumerate(batch.values(place)) if _is_zoned(value)}
        if at := [*times][:CLOCKS_COMPARED]:
            columns = (batch.texts(column, at) for column in range(len(table.names)))
            return all(map(_shows_clock, zip(*columns, strict=True), times.values()))
    return False


def _shows_clock(row: Sequence[str], time: datetime) -> bool:
    clock = re.compile(rf"(?<![\d:])0?(?:{time.hour}|{time.hour % 12 or 12}):{time.minute:02}")
    is_midnight = not (time.hour or time.minute)
    return is_midnight or any(clock.search(cell) and not _OFFSET.search(cell) for cell in row)


def _is_zoned(value: Any) -> bool:
    return isinstance(value, datetime) and value.tzinfo is not None
