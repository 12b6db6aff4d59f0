"""Parquet. Arrow reads the cells and encodes the filled columns; the others are only copied."""

import base64
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from abduce.errors import InputError
from abduce.tables.formats.arrow import Arrays, ArrowTable
from abduce.tables.formats.parquet_splice import splice
from abduce.tables.table import BATCH_ROWS, Changes, Target
from abduce.tasks.writing import scratch_file


@dataclass
class Columns(Arrays):
    data: Any
    ends_group: bool

    def array(self, column: int) -> Any:
        return self.data.column(column)


class Parquet(ArrowTable):
    def __init__(self, path: Path, label: str, wanted: Sequence[str]) -> None:
        self._path, self.label = path, label
        with self._opened() as file:
            self._schema, metadata = file.schema_arrow, file.metadata
            self._int96 = {leaf.path for leaf in file.schema if leaf.physical_type == "INT96"}
        super().__init__(label, self._schema.names)
        self._sizes = [metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)]
        codec = metadata.row_group(0).column(0).compression if self._sizes else "SNAPPY"
        self._codec = codec if codec in ("SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4") else "NONE"

    def batches(self, columns: Sequence[int]) -> Iterator[Columns]:
        start = 1
        with self._opened() as file:
            for group, size in enumerate(self._sizes):
                end = start + size
                for data in file.iter_batches(BATCH_ROWS, row_groups=[group]):
                    yield Columns(range(start, start := start + len(data)), data, start == end)

    def own_type(self, place: int) -> Any:
        return self._schema.field(place).type

    def has_values(self, place: int) -> bool:
        with self._opened() as file:
            batches = file.iter_batches(BATCH_ROWS, columns=[self.names[place]])
            return any(data.column(0).null_count < len(data) for data in batches)

    def save(self, changes: Iterable[Changes], targets: Sequence[Target], path: Path) -> None:
        fields = {target.place: self._field(target) for target in targets}
        with ExitStack() as stack:
            files = {place: stack.enter_context(scratch_file()) for place in fields}
            with ExitStack() as writing:
                writers = [
                    writing.enter_context(self._writer(files[place], field))
                    for place, field in fields.items()
                ]
                groups: list[list[Any]] = [[] for _ in targets]
                for batch, columns in changes:
                    for target, cells, group, writer in zip(
                        targets, columns, groups, writers, strict=True
                    ):
                        group.append(self.merged(batch, cells, target))
                        if batch.ends_group:
                            whole = pa.table([pa.chunked_array(group)], schema=writer.schema)
                            writer.write_table(whole, row_group_size=len(whole))
                            group.clear()
            changed = {
                place: field
                for place, field in fields.items()
                if place >= len(self.names) or field != self._schema.field(place)
            }
            try:
                splice(self._path, files, partial(_amended, changed), path)
            except (ValueError, LookupError) as error:
                raise InputError(f"cannot copy {self.label} as Parquet: {error}") from None

    def _field(self, target: Target) -> Any:
        if target.place >= len(self.names):
            return pa.field(target.name, self.type(target))
        return self._schema.field(target.place).with_type(self.type(target)).with_nullable(True)

    @contextmanager
    def _writer(self, path: Path, field: Any) -> Iterator[Any]:
        options = {"use_deprecated_int96_timestamps": field.name in self._int96}
        with (
            path.open("wb") as file,
            pq.ParquetWriter(file, pa.schema([field]), compression=self._codec, **options) as out,
        ):
            yield out

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with pq.ParquetFile(
                self._path,
                pre_buffer=False,
                buffer_size=2**20,
                coerce_int96_timestamp_unit="us",  # nanoseconds reach only from 1677 to 2262
            ) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"cannot read {self.label} as Parquet: {error}") from None


def _amended(fields: dict[int, Any], key: bytes, value: bytes) -> bytes:
    """An entry of the metadata. Some repeat the columns' types, and readers go by them."""
    if not fields:
        return value
    if key == b"ARROW:schema":
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(value)))
        own = {name: _amended(fields, name, text) for name, text in (schema.metadata or {}).items()}
        return base64.b64encode(
            pa.schema((dict(enumerate(schema)) | fields).values(), own).serialize()
        )
    if key == b"pandas":
        described, names = json.loads(value), [field.name for field in fields.values()]
        described["columns"] = [c for c in described["columns"] if c["name"] not in names]
        return json.dumps(described).encode()
    return value


read = Parquet
