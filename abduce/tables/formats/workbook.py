"""xlsx: which sheet and rows hold the table, and what its cells can take."""

import re
import warnings
import weakref
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import count, islice, repeat
from pathlib import Path
from typing import Any, Self

from openpyxl.cell.cell import ERROR_CODES
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.functions import fromstring

from abduce.errors import InputError
from abduce.tables.cells import UnfitError, parsed, text_of
from abduce.tables.formats import book_reader, book_writer, sheet_xml
from abduce.tables.formats.book_writer import STYLES
from abduce.tables.formats.sheet_xml import Cell
from abduce.tables.formats.totals import total_rows
from abduce.tables.table import BATCH_ROWS, Batch, Changes, Table, Target, find_header

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_CELL_CHARACTERS = 32_767
MAX_FORMULAS_READ = 2000
MAX_EXACT_NUMBER = 10**15
UNSIGNED = "The workbook's digital signature does not hold for the copy."
RECALCULATE = "Excel updates the formulas on opening. In LibreOffice, press Ctrl+Shift+F9."
_UNWRITABLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|[\ud800-\udfff]|_x[0-9A-Fa-f]{4}_"
)
_PADDING = re.compile(rb'formatCode="00+"')


class Padded(int):
    """A number that its format shows with leading zeros, as a postcode or an id."""

    width: int

    def __new__(cls, value: int, width: int) -> Self:
        (padded := super().__new__(cls, value)).width = width
        return padded

    def __str__(self) -> str:
        return f"{int(self):0{self.width}}"


@dataclass
class Rows(Batch):
    rows: list[Sequence[Any]]
    formulas: list[dict[int, bool]]
    """For each row, the columns that hold a formula, and whether its result is saved."""
    covered: dict[int, set[int]] = field(default_factory=dict)
    """By position, the columns that a merged cell hides."""

    def values(self, column: int, at: Sequence[int] | None = None) -> list[Any]:
        rows = self.rows if at is None else (self.rows[i] for i in at)
        return [_as_shown(row[column]) if column < len(row) else None for row in rows]

    def faults(self, sources: Sequence[int], target: int) -> dict[int, str]:
        found = total_rows(reversed([*enumerate(self.rows)]))
        answered = [None] * len(self.rows) if target in sources else self.values(target)
        for at, saved in enumerate(self.formulas):
            if not saved or text_of(answered[at]).strip():
                continue
            if not all(saved.get(column, True) for column in sources):
                found[at] = "a formula has no saved result: open and save the workbook"
            elif target in saved:
                found[at] = "the cell holds a formula"
        for column in sources:
            for at, value in enumerate(self.values(column)):
                if value in ERROR_CODES and answered[at] is None:
                    found[at] = "an input is an error"
        for at, columns in self.covered.items():
            if target in columns and any(value is not None for value in self.rows[at]):
                found[at] = "the cell is merged into another"
        return found

    def size(self) -> int:
        return sum(any(cell not in (None, "") for cell in row) for row in self.rows)


class Workbook(Table):
    def __init__(
        self, path: Path, label: str, wanted: Sequence[str], sheet: str | None = None
    ) -> None:
        self._path, self._file_label = path, label
        weakref.finalize(self, (held := ExitStack()).close)
        with self._reporting():
            with zipfile.ZipFile(path) as archive:
                if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise InputError(f"{label} unpacks to more than the limit of 4 GB")
            self._readable = held.enter_context(book_reader.readable(path))
        with self._opened() as book:
            sheets = {item.title: item for item in book.worksheets}
            chosen = [name for name in sheets if not sheet or name.lower() == sheet.lower()]
            if not chosen:
                raise InputError(f"{label} has no sheet {sheet!r}: it has {', '.join(sheets)}")
            tops = {name: ([*map(_as_shown, r)] for r in _rows(sheets[name])) for name in chosen}
            with warnings.catch_warnings(action="ignore"):  # of dates that are out of range
                headers = {name: find_header(rows, wanted) for name, rows in tops.items()}
            self._title, header = max(headers.items(), key=lambda item: item[1].merit)
            alike = [name for name, other in headers.items() if other.matches == header.matches]
            if header.matches and len(alike) > 1:
                raise InputError(
                    f"several sheets of {label} have the column {wanted[0]!r}: "
                    f"choose with --sheet from {', '.join(alike)}"
                )
            used = [name for name in chosen if headers[name].width]
            if not header.matches and len(used) > 1:
                lacking = f", and none has a column {wanted[0]!r}" if wanted else ""
                raise InputError(
                    f"{label} has several sheets{lacking}: "
                    f"choose with --sheet from {', '.join(used)}"
                )
            self._part, self._epoch = sheets[self._title]._worksheet_path, book.epoch
            self._parts = [item._worksheet_path for item in sheets.values()]
        self._header = header.row + 1
        self._padded: set[int] = set()
        """The columns seen to show numbers with leading zeros."""
        names = header.names
        while names and not names[-1].strip():  # cells that only have a format
            names.pop()
        super().__init__(f"sheet {self._title!r} of {label}", names)

    def batches(self, columns: Sequence[int]) -> Iterator[Rows]:
        with self._opened() as book, zipfile.ZipFile(self._path) as archive:
            rows = islice(self._rows(book[self._title], archive), self._header, None)
            formulas: Iterator[dict[int, bool]] = repeat({})
            if self._part in self._with_formulas:
                formulas = islice(sheet_xml.formulas(archive.open(self._part)), self._header, None)
            totals, shown = _totals_rows(archive, self._part), dict[str, Any]()
            for start in count(self._header + 1, BATCH_ROWS):
                with warnings.catch_warnings(action="ignore"):
                    part = [*islice(rows, BATCH_ROWS)]
                if not part:
                    return
                batch = Rows(range(start, start + len(part)), part, [*islice(formulas, len(part))])
                self._unmerge(batch, shown)
                for at in (row - start for row in totals if row in batch.numbers):
                    batch.rows[at], batch.formulas[at] = (), {}
                yield batch

    def computed_from(self, column: int) -> set[int]:
        reads = defaultdict[int, set[int]](set)
        if self._part in self._with_formulas:
            with zipfile.ZipFile(self._path) as archive:
                below = (
                    f
                    for f in sheet_xml.formula_texts(archive.open(self._part))
                    if f[0] > self._header
                )
                for row, own, text in islice(below, MAX_FORMULAS_READ):
                    reads[own] |= self._columns_read(text, row)
        found = {column}
        while more := {own for own, read in reads.items() if read & found} - found:
            found |= more
        return found - {column}

    def _columns_read(self, formula: str, row: int) -> set[int]:
        """Those that it names in its own row: by a reference, or as a table's columns."""
        letters = re.findall(rf"(?<![\w!$])\$?([A-Z]{{1,3}}){row}(?![\w(])", formula)
        named = {at for at, name in enumerate(self.names) if f"[{name}]" in formula}
        return named | {column_index_from_string(letter) - 1 for letter in letters}

    def cell(self, answer: str, target: Target) -> Cell:
        if target.type == "number" and answer.isdigit() and target.place in self._padded:
            answer = answer.lstrip("0") or "0"
        match value := parsed(answer, target.type):
            case bool():
                return Cell("b", str(int(value)))
            case int() | float() if abs(value) < MAX_EXACT_NUMBER:
                return Cell("n", answer)
            case datetime() | time() if not value.tzinfo and getattr(value, "year", 1904) >= 1904:
                return Cell("n", repr(to_excel(value, self._epoch)))
            case timedelta():
                return Cell("n", repr(value / timedelta(days=1)))
            case str() if len(answer) <= MAX_CELL_CHARACTERS and not _UNWRITABLE.search(answer):
                return Cell("inlineStr", answer)
        raise UnfitError("a workbook's cell cannot hold the answer")

    def takes_as_they_are(self, answers: list[str], target: Target) -> bool:
        return False

    def save(self, changes: Iterable[Changes], targets: Sequence[Target], path: Path) -> None:
        columns: dict[Target, dict[int, Cell]] = {target: {} for target in targets}
        new = [target for target in targets if target.place >= len(self.names)]
        for target in new:
            columns[target][self._header] = self.cell(target.name, target._replace(type="text"))
        for batch, made in changes:
            for cells, own in zip(columns.values(), made, strict=True):
                pairs = zip(batch.numbers, own, strict=True)
                cells.update((row, cell or sheet_xml.EMPTY) for row, cell in pairs if cell != "")
            for target in new:
                if any(value is not None for value in batch.values(target.place)):
                    raise InputError(
                        f"{self.label} has values right of its last column, where "
                        f"{target.name!r} would go: add a column with that name"
                    )
        stale = {place for target in targets for place in self.computed_from(target.place)}
        is_signed = book_writer.copy(self._path, path, self._part, self._header, columns, stale)
        is_stale = bool(any(columns.values()) and self._with_formulas)
        self.notes[:] = [UNSIGNED] * is_signed + [RECALCULATE] * is_stale

    def _rows(self, sheet: Any, archive: zipfile.ZipFile) -> Iterator[Sequence[Any]]:
        """Asking each cell for its format is slow, so it is done only where some format pads."""
        if STYLES in archive.namelist() and _PADDING.search(archive.read(STYLES)):
            return ([*map(self._shown, row)] for row in _rows(sheet, values_only=False))
        return _rows(sheet)

    def _shown(self, cell: Any) -> Any:
        if type(cell.value) is int and cell.value >= 0 and re.fullmatch("00+", cell.number_format):
            self._padded.add(cell.column - 1)
            return Padded(cell.value, len(cell.number_format))
        return cell.value

    def _unmerge(self, batch: Rows, shown: dict[str, Any]) -> None:
        """Gives each row the value of a cell merged over it. `shown` keeps those that go on."""
        first, last = batch.numbers[0], batch.numbers[-1]
        for area in self._layout.merged:
            column = area.min_col - 1
            for row in range(max(area.min_row, first), min(area.max_row, last) + 1):
                at, is_top = row - first, row == area.min_row
                batch.covered.setdefault(at, set()).update(range(column + is_top, area.max_col))
                if is_top:
                    [shown[area.coord]] = batch.values(column, [at])
                else:
                    cells = [*batch.rows[at], *[None] * (column + 1 - len(batch.rows[at]))]
                    cells[column] = shown.get(area.coord)
                    batch.rows[at] = cells

    @cached_property
    def _with_formulas(self) -> set[str]:
        with zipfile.ZipFile(self._path) as archive:
            return {part for part in self._parts if sheet_xml.has_formulas(archive.open(part))}

    @cached_property
    def _layout(self) -> sheet_xml.Layout:
        with zipfile.ZipFile(self._path) as archive:
            return sheet_xml.layout(archive.open(self._part))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        with self._reporting(), self._readable.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):  # of parts that it would not save
                book = book_reader.load(file)
            yield book

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # openpyxl has no error of its own for a damaged file
            raise InputError(
                f"cannot read {self._file_label} as a workbook (is it damaged, or does it have a "
                f"password?): {error}"
            ) from None


def _as_shown(value: Any) -> Any:
    if type(value) is str and "_x" in value:
        return book_reader.unescaped(value)
    if type(value) is float and (shown := float(f"{value:.15g}")) == float(f"{value:.12g}"):
        return shown  # what a formula saved as 0.30000000000000004, its user knows as 0.3
    return value


def _totals_rows(archive: zipfile.ZipFile, sheet: str) -> list[int]:
    """The rows that sum up the sheet's tables."""
    if (links := get_rels_path(sheet)) not in archive.namelist():
        return []
    parts = (link.target for link in get_dependents(archive, links) if link.Type.endswith("/table"))
    tables = (fromstring(archive.read(part)) for part in parts)
    return [CellRange(t.get("ref")).max_row for t in tables if int(t.get("totalsRowCount", 0))]


def _rows(sheet: Any, values_only: bool = True) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # Some programs record a size that leaves rows out.
    yield from sheet.iter_rows(values_only=values_only)


read = Workbook
