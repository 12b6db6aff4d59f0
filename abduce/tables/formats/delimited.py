"""CSV and TSV. The csv module reads the cells, and answers are spliced into the original text."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice
from operator import itemgetter, not_
from pathlib import Path
from statistics import median_high
from typing import Any, NamedTuple

from abduce.errors import InputError
from abduce.tables.background import ahead
from abduce.tables.cells import FORMULA, UnfitError, composed
from abduce.tables.formats.row_splice import Splicer, appended
from abduce.tables.formats.text import MAX_ROW_CHARACTERS, TextFile, lines_of
from abduce.tables.formats.totals import total_rows
from abduce.tables.table import Batch, Changes, Header, Stenciller, Table, Target, find_header

SEPARATORS = ",;\t|"
CHUNK_ROWS = 256
"""Rows are parsed so many at a time, and dropped before the garbage collector has to visit them."""
MIN_ARRAY_BYTES = 2**22
"""A smaller file is done before NumPy and Arrow have been imported."""
BLOCKS_AT_ONCE = 4


class Shape(NamedTuple):
    cells: int
    used: int
    """How many are left without the empty ones at the end."""


@dataclass
class Records(Batch):
    raw: list[str]
    """Each row as the file has it, with its line end."""
    parse: Callable[[Iterable[str]], Iterator[list[str]]]
    width: int
    columns: dict[int, list[str]]
    """Those that were asked for, in full."""
    odd: dict[int, Shape] = field(default_factory=dict)
    """By position, the rows that have fewer or more cells than the header."""
    _picked: tuple[Sequence[int], list[list[str]]] = ((), [])

    def read(self) -> int:
        """Fills `columns`, and counts the rows: fewer than `raw` has if some span its items."""
        # One more empty line is an empty row, unless it falls inside quotes.
        reader, count = self.parse([*self.raw, "\n"]), 0
        rows = [*islice(reader, CHUNK_ROWS)]
        while rows:
            if not (following := [*islice(reader, CHUNK_ROWS)]):
                rows.pop()
            if set(map(len, rows)) - {self.width}:
                for at, row in enumerate(rows, count):
                    if len(row) != self.width:
                        self.odd[at] = Shape(len(row), len(_trimmed(row)))
                        row += [""] * (self.width - len(row))
            for place, column in self.columns.items():
                column += map(itemgetter(place), rows)
            count, rows = count + len(rows), following
        return count

    def values(self, column: int, at: Sequence[int] | None = None) -> list[str]:
        if at is None:
            return self.columns[column]
        if at is not self._picked[0]:
            self._picked = at, [*self.parse(self.raw[place] for place in at)]
        return [row[column] if column < len(row) else "" for row in self._picked[1]]

    def texts(self, column: int, at: Sequence[int] | None = None) -> list[str]:
        return composed(self.values(column, at))

    def faults(self, sources: Sequence[int], target: int) -> dict[int, str]:
        last = zip(reversed(range(len(self.raw))), self.parse(reversed(self.raw)), strict=False)
        return self._misshapen(target) | total_rows(last)

    def _misshapen(self, target: int) -> dict[int, str]:
        """A row of unusual width may have gained or lost a cell anywhere.

        Some files leave out the empty cells that end a row, and some end each with a separator.
        """
        blank = {at for at, shape in self.odd.items() if not shape.used}
        if len(blank) == len(self.odd):
            return {}
        widths = {at: self.width for at in range(len(self.raw)) if at not in blank}
        widths |= {at: shape.cells for at, shape in self.odd.items() if shape.used}
        answers = self.columns.get(target) or [""] * len(self.raw)
        unanswered = [width for at, width in widths.items() if not answers[at].strip()]
        least, counts = median_high(unanswered or widths.values()), Counter(widths.values())
        found = {}
        for at, (cells, used) in self.odd.items():
            if cells > self.width and used:
                if used > self.width or counts[cells] <= len(widths) / 2:
                    found[at] = "the row has more cells than the header"
            elif used and (cells < least or (counts[cells] == 1 and used < max(cells, target))):
                found[at] = "the row has fewer cells than the others"
        return found

    def size(self) -> int:
        first = map(str.strip, next(iter(self.columns.values())))
        suspects = self.parse(compress(self.raw, map(not_, first)))
        return len(self.raw) - sum(not "".join(row).strip() for row in suspects)


@dataclass
class _Reached:
    """How far a file has been read."""

    row: int
    line: int
    unread: str = ""
    """The start of that row, and of any after it."""

    def move(self, rows: int, lines: int, unread: str) -> None:
        self.row, self.line, self.unread = self.row + rows, self.line + lines, unread


class Delimited(Table):
    def __init__(
        self,
        path: Path,
        label: str,
        wanted: Sequence[str],
        encoding: str | None = None,
        prefers_tabs: bool = False,
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_CHARACTERS))
        self._file = TextFile(path, label, encoding)
        top = lines_of(next(self._file.blocks(), ""))
        if top and "\0" in top[0]:
            raise InputError(f"{label} is not {self._file.encoding} text: try --encoding utf-16")
        # With one column there is nothing to go by, so the likeliest comes first.
        hinted = re.findall(r"^sep=(.)[\r\n]", "".join(top[:1]), re.IGNORECASE)
        likely = hinted or ["\t"] * prefers_tabs
        headers = {
            (separator, padded): find_header(
                csv.reader(top, delimiter=separator, skipinitialspace=padded), wanted
            )
            for separator in [*likely, *SEPARATORS]
            for padded in (False, True)
        }
        (self._separator, padded), header = max(headers.items(), key=lambda item: _merit(item[1]))
        spaced = [name.startswith(" ") and not name.endswith(" ") for name in header.names[1:]]
        self._padded = padded or (bool(spaced) and all(spaced))
        super().__init__(label, header.names)
        self._top, _ = self._joined(top, 1, header.row + 1)
        if top and len(self._top) <= header.row:
            raise self._open_quote(len(self._top) + 1)
        self._special = re.compile(f'["\r\n{re.escape(self._separator)}]')

    def batches(self, columns: Sequence[int]) -> Iterator[Records]:
        reached = self._below_the_header()
        for block in self._file.blocks("".join(self._top)):
            yield from self._records(block, columns, reached)
        if reached.unread:
            raise self._open_quote(reached.line)

    def condensed(self, columns: Sequence[int], stencils: Stenciller) -> Iterator[Batch]:
        is_usual = self._separator in SEPARATORS and "".join(self._top).endswith("\n")
        if is_usual and not self._padded and self._file.size >= MIN_ARRAY_BYTES:
            return ahead(self._as_arrays(columns, stencils))
        return self.batches(columns)

    def written(self, answer: str, target: Target) -> str | None:
        is_fit = self.takes_as_they_are([answer], target)
        return self._in_rows([answer], target)[0] if is_fit else None

    def cell(self, answer: str, target: Target) -> str:
        if not self._file.holds(answer):
            raise UnfitError(f"the answer cannot be written in {self._file.encoding}")
        if target.type != "formula" and FORMULA.match(answer):
            raise UnfitError("a spreadsheet would run the answer as a formula", f"'{answer}")
        return answer

    def takes_as_they_are(self, answers: list[str], target: Target) -> bool:
        whole = "".join(answers)
        may_run = any(mark in whole for mark in "=(|!") and any(map(FORMULA.match, answers))
        return not may_run and self._file.holds(whole)

    def save(self, changes: Iterable[Changes], targets: Sequence[Target], path: Path) -> None:
        top, width = list(self._top), len(self.names)
        splicers = [Splicer(self._separator, self._padded, t.place, width) for t in targets]
        for target, splicer in zip(targets, splicers, strict=True):
            if target.place >= width:
                if not self._file.holds(target.name):
                    raise InputError(f"{target.name!r} cannot be written in {self._file.encoding}")
                top[-1] = splicer.one(top[-1], *self._quoted([target.name]))
        places = [target.place for target in targets]
        empty = sum(place < width for place in places)
        are_last = places == [*range(width - empty, width - empty + len(places))]
        are_last = are_last and empty < width and not self._padded
        with self._file.copy(path) as file:
            file.writelines(top)
            for batch, columns in changes:
                if not isinstance(batch, Records):
                    texts = map(self._in_rows, columns, targets)
                    self._file.write_utf8(
                        file, batch.spliced(dict(zip(places, texts, strict=True)))
                    )
                    continue
                quoted = [*map(self._quoted, columns)]
                for start in range(0, len(batch.raw), 4 * CHUNK_ROWS):
                    rows, *cells = (
                        own[start : start + 4 * CHUNK_ROWS] for own in (batch.raw, *quoted)
                    )
                    is_plain = are_last and not batch.odd
                    if not (text := is_plain and appended(rows, cells, self._separator, empty)):
                        for splicer, own in zip(splicers, cells, strict=True):
                            rows = [*map(splicer.one, rows, own)]
                        text = "".join(rows)
                    file.write(text)

    def _as_arrays(self, columns: Sequence[int], stencils: Stenciller) -> Iterator[Batch]:
        """Blocks that have an irregular row are read as in `batches`, and so are the last rows."""
        from abduce.tables.formats.row_arrays import Rows

        reached, blocks = self._below_the_header(), self._file.utf8_blocks("".join(self._top))
        while some := [*islice(blocks, BLOCKS_AT_ONCE)]:
            data = b"".join([reached.unread.encode(), *some])
            if rows := Rows.read(data, self._separator, len(self.names)):
                yield rows.condensed(reached.row, columns, stencils())
                reached.move(len(rows.ends), rows.lines, rows.rest)
            else:
                for block in some:
                    yield from self._records(self._file.decoded(block), columns, reached)
        yield from self._records("", columns, reached)
        if reached.unread:
            raise self._open_quote(reached.line)

    def _below_the_header(self) -> _Reached:
        return _Reached(len(self._top) + 1, len(lines_of("".join(self._top))) + 1)

    def _records(self, block: str, columns: Sequence[int], reached: _Reached) -> Iterator[Records]:
        """The rows that end in `block`, if any do."""
        lines, rest = lines_of(reached.unread + block), list[str]()
        batch = self._batch(reached.row, lines, columns)
        if batch.read() != len(lines):
            raw, rest = self._joined(lines, reached.line)
            (batch := self._batch(reached.row, raw, columns)).read()
        reached.move(len(batch.raw), len(lines) - len(rest), "".join(rest))
        if batch.raw:
            yield batch
        if len(reached.unread) > MAX_ROW_CHARACTERS:
            raise self._open_quote(reached.line)

    def _in_rows(self, cells: list[Any], target: Target) -> list[Any]:
        """Quoted, and those of a new column after a separator."""
        quoted = self._quoted(cells)
        if target.place < len(self.names):
            return quoted
        return [self._separator + (cell or "") for cell in quoted]

    def _quoted(self, cells: list[Any]) -> list[Any]:
        special = self._special.search
        if not self._padded and not special("".join(filter(None, cells))):
            return cells
        return [
            '"' + cell.replace('"', '""') + '"'
            if cell and (special(cell) or cell[0] == " ")
            else cell
            for cell in cells
        ]

    def _reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        return csv.reader(
            lines, delimiter=self._separator, skipinitialspace=self._padded, strict=strict
        )

    def _batch(self, number: int, raw: list[str], columns: Sequence[int]) -> Records:
        numbers, empty = range(number, number + len(raw)), {place: list[str]() for place in columns}
        return Records(numbers, raw, self._reader, len(self.names), empty)

    def _joined(
        self, lines: list[str], first_line: int, most: int | None = None
    ) -> tuple[list[str], list[str]]:
        """The text of each row, where cells may hold line breaks, and the lines left over."""
        reader, raw, start = self._reader([*lines, "\n"]), [], 0
        for _ in islice(reader, most):
            if reader.line_num > len(lines):
                break
            own = lines[start : reader.line_num]
            if len(own) > 1:  # Read leniently, a stray quote would swallow the rows below it.
                try:
                    next(self._reader(own, strict=True))
                except csv.Error:
                    raise self._open_quote(first_line + start) from None
            raw.append("".join(own))
            start = reader.line_num
        return raw, lines[start:]

    def _open_quote(self, line: int) -> InputError:
        return InputError(f'{self.label}: a quote (") on line {line:,} is not closed properly')


def _merit(header: Header) -> tuple[int, ...]:
    """With no name to go by, a later row may only seem wider for the commas in its numbers."""
    return header.merit if header.matches else (0, header.width > 1, -header.row, header.width)


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((at for at, cell in enumerate(row, 1) if cell.strip()), default=0)]


read = Delimited
