"""A data frame of Polars, Arrow, DuckDB or another library that narwhals knows.

It is never changed. The copy shares the other columns, which are not converted.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from abduce.errors import InputError
from abduce.tables.cells import UnfitError, text_of
from abduce.tables.formats.arrow import Arrays, ArrowTable
from abduce.tables.table import FRAME_BATCH_ROWS, Changes, Target

CONDENSED_ROWS = 2**20
_NOT_IN_ARROW = re.compile(r"\b(?:TIME WITH TIME ZONE|BIT|BIGNUM|VARINT)\b")


@dataclass
class Slice(Arrays):
    frame: Any

    def array(self, column: int) -> Any:
        return _array(self.frame[:, column])


@dataclass
class Distinct(Slice):
    """One row for each combination of values in some consecutive rows."""

    start: int
    codes: Any
    """For each of those rows, the position of the one that stands for it."""

    def size(self) -> int:
        return len(self.codes)

    def rows_at(self, positions: Collection[int]) -> Iterator[tuple[Any, int]]:
        rows = np.flatnonzero(np.isin(self.codes, [*positions])) if positions else np.arange(0)
        return zip((self.start + rows).tolist(), self.codes[rows].tolist(), strict=True)

    def count(self, positions: Collection[int]) -> int:
        if len(positions) == len(self.numbers):
            return self.size()
        return int(np.bincount(self.codes)[[*positions]].sum())

    def count_filled(self, cells: list[Any]) -> int:
        return self.count([at for at, cell in enumerate(cells) if cell != ""])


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

    def condensed(self, columns: Sequence[int]) -> Iterator[Slice]:
        try:
            top = self._distinct(0, FRAME_BATCH_ROWS, columns) if len(self._frame) else None
        except pa.ArrowNotImplementedError:  # lists, structs and the like
            top = None
        if not top or len(top.numbers) > top.size() / 2:
            return self.batches(columns)
        starts = range(0, len(self._frame), CONDENSED_ROWS)
        return (self._distinct(start, CONDENSED_ROWS, columns) for start in starts)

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
            for own, cells, target in zip(parts, columns, targets, strict=True):
                made = self.merged(batch, cells, target)
                own.append(_spread(made, batch.codes) if isinstance(batch, Distinct) else made)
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

    def _distinct(self, start: int, size: int, columns: Sequence[int]) -> Distinct:
        part, codes = self._frame[start : start + size], None
        for place in columns:
            coded = _coded(_array(part[:, place]))
            codes = coded if codes is None else _coded(pa.array(codes.astype("i8") * size + coded))
        assert codes is not None
        # Codes are numbered as they first appear, so each is first where their maximum reaches it.
        highest = np.maximum.accumulate(codes)
        firsts = np.searchsorted(highest, np.arange(highest[-1] + 1, dtype=codes.dtype))
        return Distinct((start + firsts).tolist(), part[firsts], start, codes)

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


def _spread(array: Any, codes: Any) -> Any:
    is_view = array.type == pa.string_view()  # which Arrow cannot take from
    return (array.cast(pa.large_string()) if is_view else array).take(codes).cast(array.type)


def _coded(array: Any) -> Any:
    """A number from 0 for each value, which equal values share."""
    plain = array.indices if pa.types.is_dictionary(array.type) else array
    plain = plain.cast(pa.int8()) if plain.type == pa.null() else plain
    return plain.dictionary_encode(null_encoding="encode").indices.to_numpy()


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
