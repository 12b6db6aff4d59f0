"""CSV and TSV. The csv module reads the cells, and answers are spliced into the original text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.tables.cells import FORMULA, UnfitError, composed
from abduce.tables.formats.text import MAX_ROW_CHARACTERS, TextFile, lines_of
from abduce.tables.table import Batch, Change, Table, Target, find_header

SEPARATORS = ",;\t|"


@dataclass
class Records(Batch):
    rows: list[list[str]]
    raw: list[str]
    """Each row as the file has it, with its line end."""
    regular: bool = True
    """Whether every row had as many cells as the header."""
    overlong: list[int] = field(default_factory=list)

    def values(self, column: int, at: Sequence[int] | None = None) -> list[str]:
        rows = self.rows if at is None else map(self.rows.__getitem__, at)
        return [*map(itemgetter(column), rows)]

    def texts(self, column: int, at: Sequence[int] | None = None) -> list[str]:
        return composed(self.values(column, at))

    def faults(self, sources: Sequence[int], target: int) -> dict[int, str]:
        return dict.fromkeys(self.overlong, "the row has more cells than the header")

    def size(self) -> int:
        if all(map(str.strip, self.values(0))):
            return len(self.rows)
        return sum(map(bool, map(str.strip, map("".join, self.rows))))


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
        self._header = header.row
        super().__init__(str(path), header.names)
        self._special = re.compile(f'["\r\n{re.escape(self._separator)}]')

    def batches(self) -> Iterator[Records]:
        width, number = len(self.names), self._header + 2
        skip = self._header + 1
        for rows, raw in self._records():
            rows, raw, skip = rows[skip:], raw[skip:], max(skip - len(rows), 0)
            batch = Records(range(number, number + len(rows)), rows, raw)
            number += len(rows)
            if set(map(len, rows)) != {width}:
                batch.regular = False
                for at in compress(range(len(rows)), map(width.__ne__, map(len, rows))):
                    batch.overlong += [at] * bool("".join(rows[at][width:]).strip())
                    rows[at] += [""] * (width - len(rows[at]))
            if rows:
                yield batch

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
        top = [*islice(chain.from_iterable(raw for _, raw in self._records()), self._header + 1)]
        if is_new:
            top[-1] = splice.one(top[-1], *self._quoted([target.name]))
        with self._file.copy(path) as file:
            file.writelines(top)
            for batch, cells in changes:
                is_last = batch.regular and target.place >= len(self.names) - 1
                file.write(splice.all(batch.raw, self._quoted(cells), is_last))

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

    def _records(self) -> Iterator[tuple[list[list[str]], list[str]]]:
        """Block by block, the rows and the text of each."""
        unfinished, line = "", 1
        for block in self._file.blocks():
            lines = lines_of(unfinished + block)
            # One more empty line is an empty row, unless it falls inside quotes.
            *rows, last = self._reader([*lines, "\n"])
            raw = lines if len(rows) == len(lines) else self._joined(lines, len(rows), line)
            unfinished = "".join(lines)[sum(map(len, raw)) :] if last else ""
            line += len(lines) - len(lines_of(unfinished))
            yield rows, raw
            if len(unfinished) > MAX_ROW_CHARACTERS:
                break
        if unfinished:
            raise self._open_quote(line)

    def _joined(self, lines: list[str], count: int, first_line: int) -> list[str]:
        """The text of the first `count` rows, where some cells hold line breaks."""
        reader, raw, start = self._reader(lines), [], 0
        for _ in islice(reader, count):
            own = lines[start : reader.line_num]
            if len(own) > 1:  # Read leniently, a stray quote would swallow the rows below it.
                try:
                    next(self._reader(own, strict=True))
                except csv.Error:
                    raise self._open_quote(first_line + start) from None
            raw.append("".join(own))
            start = reader.line_num
        return raw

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

    def all(self, raw: list[str], cells: list[str], is_last: bool) -> str:
        """`is_last`: in every row, the cell is the last or comes just after it."""
        end = raw[0][len(raw[0].rstrip("\r\n")) :]
        tail = end if self._is_new else self._separator + end
        if is_last and end and all(map(str.endswith, raw, repeat(tail))):
            *bodies, _ = (text := "".join(raw)).split(tail)
            if len(bodies) == len(raw) and (end != "\n" or "\r" not in text):
                return end.join(map(self._separator.join, zip(bodies, cells, strict=True))) + end
        return "".join(map(self.one, raw, cells))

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
