"""xlsx. openpyxl reads the cells; the copy keeps every other part of the archive as it is.

Saving through openpyxl would drop charts, shapes and the saved results of formulas.
"""

import re
import shutil
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import cached_property
from itertools import count, islice, repeat
from pathlib import Path
from typing import Any, Self

import openpyxl
from openpyxl.cell.cell import ERROR_CODES
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.functions import fromstring

from abduce.errors import InputError
from abduce.tables.cells import UnfitError, parsed, text_of
from abduce.tables.formats import sheet_xml
from abduce.tables.formats.sheet_xml import Cell
from abduce.tables.table import BATCH_ROWS, Batch, Change, Table, Target, find_header

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_CELL_CHARACTERS = 32_767
MAX_FORMULAS_READ = 2000
MAX_EXACT_NUMBER = 10**15
UNSIGNED = "The workbook's digital signature does not hold for the copy."
RECALCULATE = "Excel updates the formulas on opening. In LibreOffice, press Ctrl+Shift+F9."
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_")
_PADDING = re.compile(rb'formatCode="00+"')
_STYLES, _BOOK = "xl/styles.xml", "xl/workbook.xml"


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
        return [row[column] if column < len(row) else None for row in rows]

    def faults(self, sources: Sequence[int], target: int) -> dict[int, str]:
        found = {}
        for at, saved in enumerate(self.formulas):
            if not saved or text_of(self.values(target, [at])[0]).strip():
                continue
            if not all(saved.get(column, True) for column in sources):
                found[at] = "a formula has no saved result: open and save the workbook"
            elif target in saved:
                found[at] = "the cell holds a formula"
        answered = self.values(target)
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
    def __init__(self, path: Path, wanted: Sequence[str], sheet: str | None = None) -> None:
        self._path = path
        with self._opened() as book:
            sheets = {item.title: item for item in book.worksheets}
            chosen = [name for name in sheets if not sheet or name.lower() == sheet.lower()]
            if not chosen:
                raise InputError(f"{path} has no sheet {sheet!r}: it has {', '.join(sheets)}")
            headers = {name: find_header(_rows(sheets[name]), wanted) for name in chosen}
            self._title, header = max(headers.items(), key=lambda item: item[1].merit)
            alike = [name for name, other in headers.items() if other.matches == header.matches]
            if header.matches and len(alike) > 1:
                raise InputError(
                    f"several sheets of {path} have the column {wanted[0]!r}: "
                    f"choose with --sheet from {', '.join(alike)}"
                )
            self._part, self._epoch = sheets[self._title]._worksheet_path, book.epoch
            self._parts = [item._worksheet_path for item in sheets.values()]
        self._header = header.row + 1
        self._padded: set[int] = set()
        """The columns seen to show numbers with leading zeros."""
        names = header.names
        while names and not names[-1].strip():  # cells that only have a format
            names.pop()
        super().__init__(f"sheet {self._title!r} of {path}", names)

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
            case str() if len(answer) <= MAX_CELL_CHARACTERS and not _UNWRITABLE.search(answer):
                return Cell("inlineStr", answer)
        raise UnfitError("a workbook's cell cannot hold the answer")

    def takes_as_they_are(self, answers: list[str], target: Target) -> bool:
        return False

    def write(self, changes: Iterable[Change], target: Target, path: Path) -> None:
        cells: dict[int, Cell] = {}
        if is_new := target.place == len(self.names):
            cells[self._header] = self.cell(target.name, target._replace(type="text"))
        for batch, made in changes:
            cells.update((row, cell) for row, cell in zip(batch.numbers, made, strict=True) if cell)
            if is_new and any(value is not None for value in batch.values(target.place)):
                raise InputError(
                    f"{self.label} has values right of its last column, where {target.name!r} "
                    "would go: add a column with that name"
                )
        with (
            zipfile.ZipFile(self._path) as source,
            path.open("wb") as file,
            zipfile.ZipFile(file, "w") as copy,
        ):
            edited = {}
            if _BOOK in source.namelist():
                edited[_BOOK] = sheet_xml.recalculated(source.read(_BOOK))
            style = None
            if target.type not in ("text", "formula"):
                style = sheet_xml.first_style(source.open(self._part), target.place, self._header)
            if style is None and target.type in ("date", "time") and _STYLES in source.namelist():
                edited[_STYLES], style = sheet_xml.with_format(source.read(_STYLES), cells.values())
            own = (s for columns, s in self._layout.column_styles if target.place in columns)
            styles = sheet_xml.Styles(style, next(own, None))
            stale = self.computed_from(target.place)
            for item in source.infolist():
                entry = zipfile.ZipInfo(item.filename, item.date_time)
                entry.compress_type = zipfile.ZIP_DEFLATED
                with (
                    source.open(item) as old,
                    copy.open(entry, "w", force_zip64=item.file_size > 2**30) as new,
                ):
                    if item.filename == self._part:
                        new.writelines(sheet_xml.edited(old, target.place, cells, styles, stale))
                    elif item.filename in edited:
                        new.write(edited[item.filename])
                    else:
                        shutil.copyfileobj(old, new)
            is_signed = any(name.startswith("_xmlsignatures/") for name in source.namelist())
        self.notes = [UNSIGNED] * is_signed + [RECALCULATE] * bool(cells and self._with_formulas)

    def _rows(self, sheet: Any, archive: zipfile.ZipFile) -> Iterator[Sequence[Any]]:
        """Asking each cell for its format is slow, so it is done only where some format pads."""
        if _STYLES in archive.namelist() and _PADDING.search(archive.read(_STYLES)):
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
        try:
            with zipfile.ZipFile(self._path) as archive:
                if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise InputError(f"{self._path} unpacks to more than the limit of 4 GB")
            with self._path.open("rb") as file:
                with warnings.catch_warnings(action="ignore"):  # of parts that it would not save
                    book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                yield book
        except InputError:
            raise
        except Exception as error:  # openpyxl has no error of its own for a damaged file
            raise InputError(
                f"cannot read {self._path} as a workbook (is it damaged, or does it have a "
                f"password?): {error}"
            ) from None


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
