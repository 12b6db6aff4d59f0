"""A pandas DataFrame, which is copied and never changed.

It does not go through narwhals, to keep its index, its dtypes and cells of any Python type.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import time
from decimal import Context, Decimal, localcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from abduce.tables.cells import CellType, UnfitError, parsed, type_of
from abduce.tables.table import CLEAR, FRAME_BATCH_ROWS, Batch, Changes, Table, Target


@contextmanager
def _quiet_nans() -> Iterator[None]:
    """pandas finds a NaN by comparing it, at which a signalling Decimal would raise."""
    with localcontext(Context(traps=[])):
        yield


@dataclass
class Slice(Batch):
    frame: Any

    @_quiet_nans()
    def values(self, column: int, at: Sequence[int] | None = None) -> list[Any]:
        series = self.frame.iloc[slice(None) if at is None else list(at), column]
        if str(series.dtype).lower() == "float32":  # through text, or 0.1 becomes 0.10000000149
            series = series.astype("string").astype("Float64")
        return list(series.astype(object).where(series.notna(), None).tolist())


class _Existing(NamedTuple):
    series: Any
    type: CellType
    held: str
    """What pandas calls its values, if they are of the rule's type."""


class Frame(Table):
    def __init__(self, frame: Any) -> None:
        super().__init__("the data frame", [*map(str, frame.columns)])
        self._frame = frame
        self._columns: dict[Target, _Existing] = {}
        self.copy: Any = None
        """What `save` made."""

    def batches(self, columns: Sequence[int]) -> Iterator[Slice]:
        for start in range(0, len(self._frame), FRAME_BATCH_ROWS):
            part = self._frame.iloc[start : start + FRAME_BATCH_ROWS]
            yield Slice(part.index.tolist(), part)

    def cell(self, answer: str, target: Target) -> Any:
        own, cell_type, held = self._existing(target)
        value = parsed(answer, cell_type)
        if held == "decimal":
            return Decimal(answer)
        if held == "date" and value.time() == time():  # a day cannot be compared with a datetime
            return value.date()
        if (zone := getattr(own.dtype, "tz", None)) and not value.tzinfo:
            value = pd.Timestamp(value).tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        if value is pd.NaT or not _holds(own.dtype, value):
            raise UnfitError(f"the answer does not fit the column's type, {own.dtype}")
        return value

    def has_zone(self, column: int) -> bool:
        return isinstance(self._frame.dtypes.iloc[column], pd.DatetimeTZDtype)

    def takes_as_they_are(self, answers: list[str], target: Target) -> bool:
        return self._existing(target).type == "text"

    def save(self, changes: Iterable[Changes], targets: Sequence[Target], path: Path) -> None:
        columns: list[list[Any]] = [[] for _ in targets]
        for _, made in changes:
            for column, cells in zip(columns, made, strict=True):
                column += cells
        self.copy = self._frame.copy()
        for target, cells in zip(targets, columns, strict=True):
            if target.place < len(self.names):
                self.copy.isetitem(target.place, self._merged(cells, target))
            else:
                self.copy[target.name] = self._merged(cells, target)

    @_quiet_nans()
    def _merged(self, cells: list[Any], target: Target) -> Any:
        own = self._existing(target).series
        merged = [was if new == "" else new for was, new in zip(own.tolist(), cells, strict=True)]
        column = pd.Series(merged, index=own.index, dtype=object)
        if own.isna().all():
            column = column.infer_objects() if target.type == "text" else column.convert_dtypes()
        elif isinstance(own.dtype, pd.CategoricalDtype):
            known = own.cat.categories
            categories = [*known, *(item for item in column.dropna().unique() if item not in known)]
            column = column.astype(pd.CategoricalDtype(categories, own.cat.ordered))
        elif CLEAR in cells and own.dtype.kind in "iub":  # NumPy's have no missing value
            column = column.astype(own.convert_dtypes().dtype)
        else:
            column = column.astype(own.dtype)
        return column

    @_quiet_nans()
    def _existing(self, target: Target) -> _Existing:
        """An empty column's dtype is an accident, so it takes the rule's type instead."""
        if target not in self._columns:
            own = pd.Series([None] * len(self._frame), index=self._frame.index, dtype=object)
            cell_type = target.type
            if target.place < len(self.names) and self._frame.iloc[:, target.place].notna().any():
                own = self._frame.iloc[:, target.place]
                if not pd.api.types.is_object_dtype(own.dtype):
                    cell_type = type_of(own.dropna().iloc[:1].tolist())
            values = own.dropna()
            is_alike = type_of(values.iloc[:1].tolist()) == cell_type
            held = pd.api.types.infer_dtype(values) if is_alike else ""
            self._columns[target] = _Existing(own, cell_type, held)
        return self._columns[target]


def _holds(dtype: Any, value: Any) -> bool:
    """Whether a column of numbers has room for every digit of a whole number, or for a fraction."""
    plain = getattr(dtype, "numpy_dtype", dtype)
    if plain.kind in "iu":
        return bool(np.iinfo(plain).min <= value <= np.iinfo(plain).max and value == int(value))
    return plain.kind != "f" or isinstance(value, float) or float(plain.type(value)) == value
