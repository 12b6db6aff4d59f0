"""Cells in Arrow arrays, which is how Parquet files and most data frames are read and written."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from abduce.tables.cells import UNREADABLE, CellType, UnfitError, composed, parsed
from abduce.tables.table import Batch, Table, Target

_NEW_TYPES = {
    "number": pa.float64(),
    "date": pa.timestamp("us"),
    "time": pa.time64("us"),
    "duration": pa.duration("us"),
    "boolean": pa.bool_(),
}


@dataclass
class Arrays(Batch):
    @abstractmethod
    def array(self, column: int) -> Any: ...

    def values(self, column: int, at: Sequence[int] | None = None) -> list[Any]:
        array = self.array(column)
        if array.type == pa.float32():  # through text, or 0.1 becomes 0.10000000149
            array = array.cast(pa.string()).cast(pa.float64())
        if at is not None:
            return [_value(array[position]) for position in at]
        try:
            return list(array.to_pylist())
        except (ValueError, OverflowError, KeyError):
            return [*map(_value, array)]

    def texts(self, column: int, at: Sequence[int] | None = None) -> list[str]:
        if at is None and is_text((array := self.array(column)).type):
            whole = array.cast(pa.large_string()).fill_null("")
            try:
                return composed(whole.to_numpy(zero_copy_only=False).tolist())
            except (ValueError, pa.ArrowException):
                pass  # It is not all UTF-8, so each cell is read by itself.
        return super().texts(column, at)


class ArrowTable(Table):
    """A column keeps its type, unless it is new or wholly empty: then any type is an accident."""

    def __init__(self, label: str, names: Sequence[str]) -> None:
        super().__init__(label, names)
        self._types: dict[Target, Any] = {}

    @abstractmethod
    def own_type(self, place: int) -> Any: ...

    @abstractmethod
    def has_values(self, place: int) -> bool: ...

    def has_zone(self, column: int) -> bool:
        return bool(getattr(self.own_type(column), "tz", None))

    def type(self, target: Target) -> Any:
        if target not in self._types:
            own = self.own_type(target.place) if target.place < len(self.names) else None
            if own is None or not (
                (is_text(own) and target.type == "text")
                or (self.has_zone(target.place) and target.type == "date")
                or self.has_values(target.place)
            ):
                own = _NEW_TYPES.get(target.type, pa.string())
            elif pa.types.is_dictionary(own):  # pandas leaves room for only 128 categories
                own = pa.dictionary(pa.int32(), own.value_type, own.ordered)
            self._types[target] = own
        return self._types[target]

    def cell(self, answer: str, target: Target) -> Any:
        kind = _plain(self.type(target))
        try:
            return answer.encode().decode() if is_text(kind) else _typed(answer, kind)
        except (ValueError, OverflowError, pa.ArrowException):
            raise UnfitError(f"the answer does not fit the column's type, {kind}") from None

    def takes_as_they_are(self, answers: list[str], target: Target) -> bool:
        try:
            "".join(answers).encode()
        except UnicodeError:  # half of a surrogate pair
            return False
        return is_text(self.type(target))

    def merged(self, batch: Arrays, cells: list[Any], target: Target) -> Any:
        """The batch's new column. Cells that are left as they are never pass through Python."""
        kind = self.type(target)
        plain = pa.large_string() if is_text(kind) else _plain(kind)
        old = batch.array(target.place) if target.place < len(self.names) else pa.nulls(len(cells))
        old = pa.nulls(len(cells), plain) if old.null_count == len(old) else old.cast(plain)
        if is_text(kind):
            new = pa.array(cells, plain)
            is_kept = pc.equal(new, "").fill_null(False)
        else:
            is_kept = pa.array([isinstance(cell, str) for cell in cells], pa.bool_())
            new = pa.array([None if isinstance(cell, str) else cell for cell in cells], plain)
        both = pc.if_else(is_kept, old, new).cast(_plain(kind))
        return both.dictionary_encode().cast(kind) if pa.types.is_dictionary(kind) else both


def is_text(kind: Any) -> bool:
    return _plain(kind) in (pa.string(), pa.large_string(), pa.string_view())


def _plain(kind: Any) -> Any:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _typed(answer: str, kind: Any) -> Any:
    """A scalar of this type. Raises unless it holds all of the answer."""
    if pa.types.is_time(kind) or pa.types.is_duration(kind):
        own: CellType = "time" if pa.types.is_time(kind) else "duration"
        return pa.scalar(parsed(answer, own)).cast(kind)
    if getattr(kind, "tz", None) and not parsed(answer, "date").tzinfo:
        # It raises for a time that the clocks skip or show twice.
        return pc.assume_timezone(pa.scalar(answer).cast(pa.timestamp(kind.unit)), kind.tz)
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    number = parsed(answer, "number") if is_number else None
    scalar = pa.scalar(answer).cast(kind)
    if isinstance(number, int) and scalar.as_py() != number:
        raise ValueError(answer)
    return scalar


def _value(scalar: Any) -> Any:
    try:
        return scalar.as_py()
    except (ValueError, OverflowError, KeyError):
        return UNREADABLE  # a date of "infinity", an unknown time zone, text that is not UTF-8
