"""Parquet. Other columns pass through as Arrow arrays, and are never converted."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from abduce.errors import InputError
from abduce.tables.cells import UnfitError, parsed
from abduce.tables.table import BATCH_ROWS, Batch, Change, Table, Target

ROW_GROUP_BYTES = 2**25
_NEW_TYPES = {
    "number": pa.float64(),
    "date": pa.timestamp("us"),
    "time": pa.time64("us"),
    "boolean": pa.bool_(),
}


@dataclass
class Columns(Batch):
    data: Any

    def values(self, column: int, at: Sequence[int] | None = None) -> list[Any]:
        array = self.data.column(column)
        if array.type == pa.float32():  # through text, or 0.1 becomes 0.10000000149
            array = array.cast(pa.string()).cast(pa.float64())
        try:
            return list(array.to_pylist()) if at is None else [array[i].as_py() for i in at]
        except OverflowError:
            return [_value(array[i]) for i in (range(len(array)) if at is None else at)]


class Parquet(Table):
    def __init__(self, path: Path, wanted: Sequence[str]) -> None:
        self._path = path
        self._held: dict[int, bool] = {}
        with self._opened() as file:
            self._schema, metadata = file.schema_arrow, file.metadata
        super().__init__(str(path), self._schema.names)
        codec = metadata.row_group(0).column(0).compression if metadata.num_row_groups else "SNAPPY"
        self._codec = codec if codec in ("SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4") else "NONE"

    def batches(self, columns: Sequence[int]) -> Iterator[Columns]:
        start = 1
        with self._opened() as file:
            for data in file.iter_batches(BATCH_ROWS):
                yield Columns(range(start, start := start + len(data)), data)

    def cell(self, answer: str, target: Target) -> Any:
        if _is_text(kind := self._type(target)):
            return answer
        try:
            if pa.types.is_time(kind):
                return parsed(answer, "time")
            is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
            number = parsed(answer, "number") if is_number or pa.types.is_decimal(kind) else None
            value = pa.scalar(answer).cast(kind).as_py()
            if isinstance(number, int) and value != number:
                raise ValueError(answer)
        except (ValueError, pa.ArrowException):
            raise UnfitError(f"the answer does not fit the column's type, {kind}") from None
        return value

    def takes_as_they_are(self, answers: list[str], target: Target) -> bool:
        return _is_text(self._type(target))

    def write(self, changes: Iterable[Change], target: Target, path: Path) -> None:
        schema, kind = self._schema_with(target), self._type(target)
        is_kept = self._has_values(target)
        group: list[Any] = []
        with (
            path.open("wb") as file,
            pq.ParquetWriter(file, schema, compression=self._codec) as out,
        ):
            for batch, cells in changes:
                arrays = batch.data.columns
                old = arrays[target.place].to_pylist() if is_kept else [None] * len(cells)
                merged = [was if new == "" else new for was, new in zip(old, cells, strict=True)]
                arrays[target.place : target.place + 1] = [pa.array(merged, kind)]
                group.append(pa.record_batch(arrays, schema=schema))
                if sum(item.nbytes for item in group) > ROW_GROUP_BYTES:
                    out.write_table(pa.Table.from_batches(group))
                    group.clear()
            if group:
                out.write_table(pa.Table.from_batches(group))

    def _type(self, target: Target) -> Any:
        """The column's own, unless it is new or wholly empty: then any type is an accident."""
        own = self._schema.field(target.place).type if target.place < len(self.names) else pa.null()
        if not ((_is_text(own) and target.type == "text") or self._has_values(target)):
            return _NEW_TYPES.get(target.type, pa.string())
        if pa.types.is_dictionary(own):  # pandas leaves room for only 128 categories
            return pa.dictionary(pa.int32(), own.value_type, own.ordered)
        return own

    def _has_values(self, target: Target) -> bool:
        if (place := target.place) not in self._held:
            arrays = (batch.data.column(place) for batch in self.batches([place]))
            self._held[place] = place < len(self.names) and any(
                array.null_count < len(array) for array in arrays
            )
        return self._held[place]

    def _schema_with(self, target: Target) -> Any:
        schema, kind = self._schema, self._type(target)
        if target.place == len(self.names):
            return schema.append(pa.field(target.name, kind))
        old = schema.field(target.place)
        if old.type == kind:
            return schema
        if described := schema.pandas_metadata:  # or pandas would read it as its old type
            described["columns"] = [c for c in described["columns"] if c["name"] != old.name]
            schema = schema.with_metadata(schema.metadata | {b"pandas": json.dumps(described)})
        return schema.set(target.place, old.with_type(kind))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with pq.ParquetFile(self._path, pre_buffer=False, buffer_size=2**20) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"cannot read {self._path} as Parquet: {error}") from None


def _value(scalar: Any) -> Any:
    try:
        return scalar.as_py()
    except OverflowError:  # as databases store a date of "infinity"
        return "out of range"


def _is_text(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


read = Parquet
