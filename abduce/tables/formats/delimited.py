"""CSV and TSV. The csv module reads the cells, and answers are spliced into the original text."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice, repeat
from operator import itemgetter, not_
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.tables.cells import FORMULA, UnfitError, composed
from abduce.tables.formats.text import MAX_ROW_CHARACTERS, TextFile, lines_of
from abduce.tables.table import Batch, Change, Table, Target, find_header

SEPARATORS = ",;\t|"
CHUNK_ROWS = 256
"""Rows are parsed so many at a time, and dropped before the garbage collector has to visit them."""


@dataclass
class Records(Batch):
    raw: list[str]
    """Each row as the file has it, with its line end."""
    parse: Callable[[Iterable[str]], Iterator[list[str]]]
    width: int
    columns: dict[int, list[str]]
    """Those that were asked for, in full."""
    regular: bool = True
    """Whether every row has as many cells as the header."""
    overlong: list[int] = field(default_factory=list)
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
                self.regular = False
                for at, row in enumerate(rows, count):
                    self.overlong += [at] * bool("".join(row[self.width :]).strip())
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
        return dict.fromkeys(self.overlong, "the row has more cells than the header")

    def size(self) -> int:
        first = map(str.strip, next(iter(self.columns.values())))
        suspects = self.parse(compress(self.raw, map(not_, first)))
        return len(self.raw) - sum(not "".join(row).strip() for row in suspects)


class Delimited(Table):
    def __init__(self, path: Path, wanted: Sequence[str], encoding: str | None = None) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_CHARACTERS))
        self._file = TextFile(path, encoding)
        top = lines_of(next(self._file.blocks(), ""))
        if top and "\0" in top[0]:
            raise InputError(f"{path} is not {self._file.encoding} text: try --encoding utf-16")
        # With one column there is nothing to go by, so the likeliest comes first.
        hinted = re.findall(r"^sep=(.)[\r\n]", "".join(top[:1]), re.IGNORECASE)
        likely = hinted or ["\t"] * (path.suffix.lower() in (".tsv", ".tab"))
        headers = {
            (separator, padded): find_header(
                csv.reader(top, delimiter=separator, skipinitialspace=padded), wanted
            )
            for separator in [*likely, *SEPARATORS]
            for padded in (False, True)
        }
        (self._separator, padded), header = max(headers.items(), key=lambda item: item[1].merit)
        spaced = [name.startswith(" ") and not name.endswith(" ") for name in header.names[1:]]
        self._padded = padded or (bool(spaced) and all(spaced))
        super().__init__(str(path), header.names)
        self._top, _ = self._joined(top, 1, header.row + 1)
        if top and len(self._top) <= header.row:
            raise self._open_quote(len(self._top) + 1)
        self._special = re.compile(f'["\r\n{re.escape(self._separator)}]')

    def batches(self, columns: Sequence[int]) -> Iterator[Records]:
        number, line, unfinished = len(self._top) + 1, len(lines_of("".join(self._top))) + 1, ""
        skip = sum(map(len, self._top))
        for block in self._file.blocks():
            lines, rest, skip = lines_of(unfinished + block[skip:]), list[str](), 0
            batch = self._batch(number, lines, columns)
            if batch.read() != len(lines):
                raw, rest = self._joined(lines, line)
                (batch := self._batch(number, raw, columns)).read()
            number, line = number + len(batch.raw), line + len(lines) - len(rest)
            if batch.raw:
                yield batch
            if len(unfinished := "".join(rest)) > MAX_ROW_CHARACTERS:
                break
        if unfinished:
            raise self._open_quote(line)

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

    def write(self, changes: Iterable[Change], target: Target, path: Path) -> None:
        is_new = target.place == len(self.names)
        if is_new and not self._file.holds(target.name):
            raise InputError(f"{target.name!r} cannot be written in {self._file.encoding}")
        splice = _Splicer(self._separator, self._padded, target.place, is_new)
        top = list(self._top)
        if is_new:
            top[-1] = splice.one(top[-1], *self._quoted([target.name]))
        with self._file.copy(path) as file:
            file.writelines(top)
            for batch, cells in changes:
                is_last = batch.regular and target.place >= len(self.names) - 1
                file.writelines(splice.all(batch.raw, self._quoted(cells), is_last))

    def _quoted(self, cells: list[str]) -> list[str]:
        special = self._special.search
        if not self._padded and not special("".join(cells)):
            return cells
        return [
            '"' + cell.replace('"', '""') + '"' if special(cell) or cell[:1] == " " else cell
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


class _Splicer:
    """Puts a cell into the text of a row, and changes no other character."""

    def __init__(self, separator: str, padded: bool, place: int, is_new: bool) -> None:
        mark, spaces = re.escape(separator), " *+" * padded
        # The csv module's grammar: a quote opens a cell only as its first character.
        cell = f'(?:"(?:[^"]++|"")*+")?+[^{mark}\r\n]*+'
        self._found = re.compile(f"(?:{spaces}{cell}{mark}){{{place}}}{spaces}({cell})").match
        self._cells = re.compile(f"(?:^|{mark}){spaces}{cell}").findall
        self._separator, self._place, self._is_new = separator + " " * padded, place, is_new

    def all(self, raw: list[str], cells: list[str], is_last: bool) -> Iterator[str]:
        """`is_last`: in every row, the cell is the last or comes just after it."""
        for start in range(0, len(raw), 4 * CHUNK_ROWS):
            rows, own = (items[start : start + 4 * CHUNK_ROWS] for items in (raw, cells))
            yield (is_last and self._appended(rows, own)) or "".join(map(self.one, rows, own))

    def _appended(self, rows: list[str], cells: list[str]) -> str | None:
        """All at once, if the rows end alike, just where their cells go."""
        end = rows[0][len(rows[0].rstrip("\r\n")) :]
        tail = end if self._is_new else self._separator + end
        if end and all(map(str.endswith, rows, repeat(tail))):
            *bodies, _ = (text := "".join(rows)).split(tail)
            if len(bodies) == len(rows) and (end != "\n" or "\r" not in text):
                return end.join(map(self._separator.join, zip(bodies, cells, strict=True))) + end
        return None

    def one(self, row: str, cell: str) -> str:
        if not cell and not (self._is_new and row.strip()):
            return row
        if found := self._found(row):
            if not cell:
                return row
            if found[1] == '""' and cell[0] != '"':
                cell = f'"{cell}"'
            return f"{row[: found.start(1)]}{cell}{row[found.end(1) :]}"
        body = row.rstrip("\r\n")
        missing = self._place + 1 - len(self._cells(body))
        return f"{body}{self._separator * missing}{cell}{row[len(body) :]}"


read = Delimited
