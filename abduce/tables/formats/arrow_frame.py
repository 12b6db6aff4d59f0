"""A data frame of Polars, Arrow, DuckDB or another library that narwhals knows.

It is never changed. The copy shares the other columns, which are not converted.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import narwhals as nw
import pyarrow as pa

from abduce.errors import InputError
from abduce.tables.background import ahead
from abduce.tables.cells import UnfitError, text_of
from abduce.tables.condensing import Condensed, condensed, is_codable
from abduce.tables.formats.arrow import Arrays, ArrowTable
from abduce.tables.table import FRAME_BATCH_ROWS, Batch, Changes, Stenciller, Target

CONDENSED_ROWS = 2**18
_NOT_IN_ARROW = re.compile(r"\b(?:TIME WITH TIME ZONE|BIT|BIGNUM|VARINT)\b")


@dataclass
class Slice(Arrays):
    frame: Any

    def array(self, column: int) -> Any:
        return _array(self.frame[:, column])


class Frame(ArrowTable):
    def __init__(self, native: Any) -> None:
        try:
            given = nw.from_native(native)
        except TypeError:
            kind = type(native).__name__
            raise InputError(f"a table is a data frame or a path, not a {kind}") from None
        except nw.exceptions.DuplicateError:
            raise InputError("the data frame has two columns of one name: rename one") from None
        self._native, self._library = native, given.implementation
        self._is_lazy = isinstance(given, nw.LazyFrame)
        if self._library.is_duckdb():
            given = nw.from_native(_for_arrow(native))
        self._frame: Any = given.collect() if self._is_lazy else given
        super().__init__("the data frame", self._frame.columns)
        self.copy: Any = None
        """What `save` made."""

    def batches(self, columns: Sequence[int]) -> Iterator[Slice]:
        for start in range(0, len(self._frame), FRAME_BATCH_ROWS):
            part = self._frame[start : start + FRAME_BATCH_ROWS]
            yield Slice(range(start, start + len(part)), part)

    def condensed(self, columns: Sequence[int], stencils: Stenciller) -> Iterator[Batch]:
        if all(is_codable(self.own_type(place)) for place in columns):
            return ahead(self._condensed(columns, stencils))
        return self.batches(columns)

    def _condensed(self, columns: Sequence[int], stencils: Stenciller) -> Iterator[Batch]:
        start, size = 0, FRAME_BATCH_ROWS
        while len(part := self._frame[start : start + size]):
            whole, arrays = (
                range(start, start + len(part)),
                {p: _array(part[:, p]) for p in columns},
            )
            yield (batch := condensed(whole, arrays, partial(_picked, part, start), stencils()))
            # Rows that are run one by one go in smaller batches, for every core to have one.
            start, is_few = whole.stop, len(batch.numbers) <= len(whole) / 2
            size = CONDENSED_ROWS if is_few else FRAME_BATCH_ROWS

    def own_type(self, place: int) -> Any:
        return _array(self._frame[:1, place]).type

    def has_values(self, place: int) -> bool:
        return bool(self._frame[:, place].null_count() < len(self._frame))

    def cell(self, answer: str, target: Target) -> Any:
        if (own := self._enum(target)) and answer not in own.categories:
            raise UnfitError("the answer is not one of the column's categories")
        return super().cell(answer, target)

    def takes_as_they_are(self, answers: list[str], target: Target) -> bool:
        return not self._enum(target) and super().takes_as_they_are(answers, target)

    def save(self, changes: Iterable[Changes], targets: Sequence[Target], path: Path) -> None:
        parts: list[list[Any]] = [[] for _ in targets]
        for batch, columns in changes:
            for at, (cells, target) in enumerate(zip(columns, targets, strict=True)):
                parts[at].append(self._column(batch, cells, target, at))
        copy = self._frame
        for own, target in zip(parts, targets, strict=True):
            name = self.names[target.place] if target.place < len(self.names) else target.name
            made = pa.table({name: pa.chunked_array(own, self.type(target))})
            column = nw.from_arrow(made, backend=copy.implementation)[name]
            copy = copy.with_columns(column.cast(enum) if (enum := self._enum(target)) else column)
        if self._library.is_duckdb():
            self.copy = _relation(self._native, copy.to_native(), {t.place for t in targets})
        else:
            self.copy = (copy.lazy(self._library) if self._is_lazy else copy).to_native()

    def _column(self, batch: Any, cells: list[Any], target: Target, at: int) -> Any:
        """The new cells of all the batch's rows, for the target that comes `at` some place."""
        if not isinstance(batch, Condensed):
            return self.merged(batch, cells, target)
        assert isinstance(batch.own, Slice)
        return batch.spread(self.merged(batch.own, cells, target), at)

    def _enum(self, target: Target) -> Any:
        """The column's type, if it has a fixed list of categories."""
        own = self._frame[:0, target.place].dtype if target.place < len(self.names) else None
        return own if isinstance(own, nw.Enum) else None


def _array(series: Any) -> Any:
    if series.dtype not in (nw.Object, nw.Int128, nw.UInt128):
        try:
            array = series.to_arrow()
            return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        except pa.ArrowException:
            pass
    return pa.array([text_of(value) or None for value in series.to_list()], pa.string())


def _picked(part: Any, start: int, rows: Any) -> Slice:
    return Slice((start + rows).tolist(), part[rows])


def _for_arrow(relation: Any) -> Any:
    """With the types that Arrow would mangle as text. `_relation` turns them back."""
    return relation.project(
        ", ".join(
            f"#{at}{'::VARCHAR' * bool(_NOT_IN_ARROW.search(str(kind)))} AS {_quoted(name)}"
            for at, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1)
        )
    )


def _relation(original: Any, filled_rows: Any, filled: set[int]) -> Any:
    """A relation on the connection of `original`, so that the two can be joined."""
    casts = {at: f"::{kind}" for at, kind in enumerate(original.types) if at not in filled}
    columns = (
        f"#{at + 1}{casts.get(at, '')} AS {_quoted(name)}"
        for at, name in enumerate(filled_rows.column_names)
    )
    # DuckDB finds `filled_rows` among this function's variables.
    return original.query("abduce_input", f"SELECT {', '.join(columns)} FROM filled_rows")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
