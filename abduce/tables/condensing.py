"""Reduces many rows to the few that need work of their own, without making a Python object of each.

Rows that a stencil answers are set aside. Of the others, one stands for all that are equal to it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from abduce.tables.buffers import BYTES, coded, cut, firsts, from_numpy, packed, taken, uncut
from abduce.tables.report import SAMPLE_ROWS
from abduce.tables.stencils import Stencils
from abduce.tables.table import Batch

MIN_STENCIL_ROWS = 2**11
"""Stencils are made only where this many of the first `GLANCED_ROWS` differ."""
GLANCED_ROWS = 2**14


@dataclass
class Condensed(Batch):
    """Its positions are those of `own`, and each stands for one or more rows of `whole`."""

    own: Batch
    whole: range
    """The numbers of all the rows."""
    codes: Any
    """For each row, the position that stands for it, or one past the last if it is set aside."""
    ready: list[Any]
    """For each target, the stencils' answers by row. Empty if no row is set aside."""

    def values(self, column: int, at: Sequence[int] | None = None) -> list[Any]:
        return self.own.values(column, at)

    def texts(self, column: int, at: Sequence[int] | None = None) -> list[str]:
        return self.own.texts(column, at)

    def size(self) -> int:
        return len(self.whole)

    def rows_at(self, positions: Collection[int]) -> Iterator[tuple[Any, int]]:
        if positions:
            is_wanted = np.zeros(len(self._counts), bool)
            is_wanted[[*positions]] = True
            for row in np.flatnonzero(is_wanted[self.codes]):
                yield self.whole[row], int(self.codes[row])

    def count(self, positions: Collection[int]) -> int:
        return int(self._counts[[*positions]].sum())

    def count_filled(self, cells: list[Any]) -> int:
        empty = [at for at, cell in enumerate(cells) if cell == ""] if "" in cells else []
        return self.size() - self.count(empty)

    def spread(self, made: Any, target: int) -> Any:
        """A cell for each row, given the array of those `made` for the positions."""
        if not self.ready:
            return taken(_takable(made), self.codes).cast(made.type)
        is_ready = self.codes == len(made)
        picks = np.where(is_ready, np.arange(len(made), len(made) + self.size()), self.codes)
        both = [made.cast(pa.large_string()), self.ready[target].view(pa.large_string())]
        cells = taken(pa.concat_arrays(both), picks)
        return cells.cast(made.type)

    @cached_property
    def _counts(self) -> Any:
        return np.bincount(self.codes, minlength=len(self.numbers) + 1)


def condensed(
    whole: range,
    arrays: Mapping[int, Any],
    picked: Callable[[Any], Batch],
    stencils: Sequence[Stencils],
) -> Condensed:
    """`arrays` are the columns that matter, by place. `picked` gives the rows at some positions."""
    ready, left = _stencilled(arrays, stencils)
    if ready:
        own = _codes([taken(_takable(array), left) for array in arrays.values()])
        rows = left[firsts(own)]
        codes = np.full(len(whole), len(rows), own.dtype)
        codes[left] = own
    else:
        rows = firsts(codes := _codes([*arrays.values()]))
    batch = picked(rows)
    return Condensed(batch.numbers, batch, whole, codes, ready)


def is_codable(kind: Any) -> bool:
    """Whether Arrow can tell which values of this type are equal. Not of lists, for one."""
    try:
        _codes([pa.nulls(1, kind)])
    except pa.ArrowNotImplementedError:
        return False
    return True


def _stencilled(arrays: Mapping[int, Any], stencils: Sequence[Stencils]) -> tuple[list[Any], Any]:
    """Each target's answers, and the positions of the rows that lack one or have a value."""
    if not stencils:
        return [], None
    if _codes([array[:GLANCED_ROWS] for array in arrays.values()]).max() < MIN_STENCIL_ROWS:
        return [], None
    texts = {place: _as_bytes(array) for place, array in arrays.items()}
    if any(text is None for text in texts.values()):
        return [], None
    ready, is_ready = [], np.ones(len(next(iter(texts.values()))), bool)
    for own in stencils:
        answers, has_one = own.answers([texts[place] for place in own.sources])
        ready.append(answers)
        is_ready &= has_one
        if own.target is not None:
            is_ready &= np.diff(uncut(texts[own.target])[1]) == 0
    is_ready[np.flatnonzero(is_ready)[:SAMPLE_ROWS]] = False  # The report shows these.
    return ready if is_ready.any() else [], np.flatnonzero(~is_ready)


def _as_bytes(array: Any) -> Any:
    """The text of each cell, where Arrow writes it as `text_of` does. None for other types."""
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    if array.null_count == len(array):
        return cut(b"", np.zeros(len(array) + 1))
    if kind in (pa.string(), pa.large_string(), pa.string_view()) or pa.types.is_integer(kind):
        return array.cast(pa.large_string()).view(BYTES).fill_null(packed([b""])[0])
    return None


def _takable(array: Any) -> Any:
    return array.cast(pa.large_string()) if array.type == pa.string_view() else array


def _codes(arrays: Sequence[Any]) -> Any:
    """A number from 0 for each row, which equal rows share."""
    codes = None
    for array in arrays:
        plain = array.indices if pa.types.is_dictionary(array.type) else array
        own, _ = coded(plain.cast(pa.int8()) if plain.type == pa.null() else plain)
        codes = own if codes is None else coded(from_numpy(codes.astype("i8") * len(own) + own))[0]
    return codes
