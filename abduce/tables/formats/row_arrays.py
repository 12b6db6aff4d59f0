"""Splits and splices thousands of delimited rows at once, where all of them are regular.

Regular rows have the header's number of cells, quotes only around whole cells, and something in
them. Any other text is left to the csv module, which reads these rows in the same way.
"""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from abduce.tables.buffers import BYTES, cut, packed, taken, uncut
from abduce.tables.cells import composed
from abduce.tables.condensing import Condensed, condensed
from abduce.tables.stencils import Stencils
from abduce.tables.table import CLEAR, Batch

ROWS_LEFT = 40
"""The last rows are left unread, since at a file's end they may hold its totals."""
_QUOTE, _CR, _LF = b'"\r\n'
_MAY_BE_BLANK = [*range(ord("!")), *b'",;|\x7f\xc2\xe1\xe2\xe3']
"""The first bytes of white space in UTF-8, the quote and the separators."""


@dataclass
class Cells(Batch):
    columns: dict[int, list[str]]

    def values(self, column: int, at: Sequence[int] | None = None) -> list[str]:
        cells = self.columns[column]
        return cells if at is None else [cells[place] for place in at]

    def texts(self, column: int, at: Sequence[int] | None = None) -> list[str]:
        return composed(self.values(column, at))


@dataclass
class Rows:
    data: Any
    """The UTF-8 bytes of the rows."""
    ends: Any
    """By row and column, where the separator or line feed after the cell is."""
    lines: int
    rest: str
    """The text after these rows."""

    @classmethod
    def read(cls, raw: bytes, separator: str, width: int) -> Self | None:
        """The whole rows that `raw` begins with, but for the last few. None unless regular."""
        data = np.frombuffer(raw, np.uint8)
        is_line_feed = data == _LF
        ends: Any = np.flatnonzero(is_line_feed | (data == ord(separator)))
        quotes = np.flatnonzero(data == _QUOTE) if b'"' in raw else ends[:0]
        if len(quotes):
            ends = ends[np.searchsorted(quotes, ends) % 2 == 0]
        if (count := len(ends) // width - ROWS_LEFT) < 1:
            return None
        ends = ends[: count * width].reshape(count, width)
        ends_line, size = is_line_feed[ends], ends[-1, -1] + 1
        returns = np.flatnonzero(data[:size] == _CR) if b"\r" in raw else quotes[:0]
        if not (
            ends_line[:, -1].all()
            and np.count_nonzero(ends_line) == count
            and _is_utf8(raw)
            and is_line_feed[returns + 1].all()
            and _enclose_cells(data, quotes[quotes < size], ord(separator))
        ):
            return None
        lines = int(np.count_nonzero(is_line_feed[:size]))
        rows = cls(data[:size], ends, lines, raw[size:].decode())
        return None if rows._has_a_blank(separator) else rows

    def condensed(
        self, number: int, columns: Sequence[int], stencils: Sequence[Stencils]
    ) -> "CondensedRows":
        """`number` is that of the first row."""
        arrays = {place: self._cells(place).view(pa.large_string()) for place in columns}

        def picked(rows: Any) -> Cells:
            own = {place: taken(array, rows).to_pylist() for place, array in arrays.items()}
            return Cells((number + rows).tolist(), own)

        batch = condensed(range(number, number + len(self.ends)), arrays, picked, stencils)
        return CondensedRows(**vars(batch), rows=self)

    def spliced(self, columns: Mapping[int, tuple[Any, Any]]) -> Any:
        """The bytes with new cells. By place, each column gives their text, and which are kept.

        The text of a column past the last begins with its separator.
        """
        count, width = self.ends.shape
        edges = np.empty((count, len(columns), 2), np.int64)
        arrays = []
        for at, place in enumerate(sorted(columns)):
            cells, is_kept = columns[place]
            starts, ends = self._span(min(place, width - 1))
            if place >= width:
                starts = ends
            else:  # In a cell that was "", text with no quotes of its own goes between those.
                data, own = uncut(cells)
                is_bare = (np.diff(own) > 0) & (np.append(data, np.uint8(0))[own[:-1]] != _QUOTE)
                is_inside = is_bare & (ends - starts == 2) & (self.data[starts] == _QUOTE)
                starts, ends = starts + is_inside, np.where(is_kept, starts, ends - is_inside)
            edges[:, at, 0], edges[:, at, 1] = starts, ends
            arrays.append(cells)
        # Every second piece of the old text is dropped, and a new cell takes its place.
        pieces = cut(self.data, np.concatenate([[0], edges.ravel(), [len(self.data)]]))
        picks = np.arange(len(pieces))
        picks[1::2] = len(pieces) + np.arange(count * len(arrays)).reshape(-1, count).T.ravel()
        return uncut(taken(pa.concat_arrays([pieces, *arrays]), picks))[0]

    def _starts(self, place: int) -> Any:
        before = self.ends[:, place - 1] if place else np.concatenate([[-1], self.ends[:-1, -1]])
        return before + 1

    def _span(self, place: int) -> tuple[Any, Any]:
        """Where each cell of a column starts and ends, with its quotes."""
        ends = self.ends[:, place]
        is_last = place == self.ends.shape[1] - 1
        return self._starts(place), ends - (self.data[ends - 1] == _CR) if is_last else ends

    def _cells(self, place: int) -> Any:
        starts, ends = self._span(place)
        is_quoted = self.data[starts] == _QUOTE
        edges = np.column_stack([starts + is_quoted, ends - is_quoted]).ravel()
        cells = taken(cut(self.data, edges), np.arange(0, len(edges), 2))
        has_quotes = is_quoted.any() and _QUOTE in uncut(cells)[0]
        return pc.replace_substring(cells, '""', '"') if has_quotes else cells

    def _has_a_blank(self, separator: str) -> bool:
        starts = self._starts(0)
        first = self.data[starts + (self.data[starts] == _QUOTE)]
        suspects = np.flatnonzero(np.isin(first, [*_MAY_BE_BLANK, ord(separator)], kind="table"))
        rows = taken(cut(self.data, np.append(starts, len(self.data))), suspects)
        texts = rows.view(pa.large_string()).to_pylist()
        return not all(map(str.strip, map("".join, csv.reader(texts, delimiter=separator))))


@dataclass
class CondensedRows(Condensed):
    rows: Rows

    def spliced(self, columns: Mapping[int, list[str | None]]) -> Any:
        """The rows' bytes. By place, `columns` has the text for each position, as in the file."""
        cleared = '""' * (self.rows.ends.shape[1] == 1)  # or the row would be a blank line
        spread = {}
        for at, (place, cells) in enumerate(columns.items()):
            made = packed([(cleared if cell is CLEAR else cell).encode() for cell in cells])
            is_kept = np.array([*(cell == "" for cell in cells), False])
            spread[place] = (
                self.spread(made.view(pa.large_string()), at).view(BYTES),
                is_kept[self.codes],
            )
        return self.rows.spliced(spread)


def _is_utf8(raw: bytes) -> bool:
    try:
        cut(raw, [0, len(raw)]).cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True


def _enclose_cells(data: Any, quotes: Any, separator: int) -> bool:
    """Whether every pair of quotes opens and closes a cell, or adjoins another pair."""
    opening, closing = quotes[::2], quotes[1::2]
    before, after = data[opening[opening > 0] - 1], data[closing + 1]
    return bool(
        np.isin(before, [separator, _LF, _QUOTE], kind="table").all()
        and np.isin(after, [separator, _LF, _CR, _QUOTE], kind="table").all()
    )
