"""xlsx. openpyxl reads the cells; the copy keeps every other part of the archive as it is.

Saving through openpyxl would drop charts, shapes and the saved results of formulas.
"""

import re
import shutil
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from itertools import count, islice, repeat
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.datetime import to_excel

from abduce.errors import InputError
from abduce.tables.cells import UnfitError, parsed, text_of
from abduce.tables.formats import sheet_xml
from abduce.tables.formats.sheet_xml import Cell
from abduce.tables.table import BATCH_ROWS, Batch, Change, Table, Target, find_header

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_CELL_CHARACTERS = 32_767
MAX_EXACT_NUMBER = 10**15
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_")
_STYLES, _BOOK = "xl/styles.xml", "xl/workbook.xml"


@dataclass
class Rows(Batch):
    rows: list[Sequence[Any]]
    formulas: list[dict[int, bool]]
    """For each row, the columns that hold a formula, and whether its result is saved."""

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
        self._header = header.row + 1
        names = header.names
        while names and not names[-1].strip():  # cells that only have a format
            names.pop()
        super().__init__(f"sheet {self._title!r} of {path}", names)

    def batches(self, columns: Sequence[int]) -> Iterator[Rows]:
        with self._opened() as book, zipfile.ZipFile(self._path) as archive:
            rows = islice(_rows(book[self._title]), self._header, None)
            formulas: Iterator[dict[int, bool]] = repeat({})
            if self._has_formulas:
                formulas = islice(sheet_xml.formulas(archive.open(self._part)), self._header, None)
            for start in count(self._header + 1, BATCH_ROWS):
                with warnings.catch_warnings(action="ignore"):
                    part = [*islice(rows, BATCH_ROWS)]
                if not part:
                    return
                yield Rows(range(start, start + len(part)), part, [*islice(formulas, len(part))])

    def cell(self, answer: str, target: Target) -> Cell:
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
            for item in source.infolist():
                entry = zipfile.ZipInfo(item.filename, item.date_time)
                entry.compress_type = zipfile.ZIP_DEFLATED
                with (
                    source.open(item) as old,
                    copy.open(entry, "w", force_zip64=item.file_size > 2**30) as new,
                ):
                    if item.filename == self._part:
                        new.writelines(sheet_xml.edited(old, target.place, cells, style))
                    elif item.filename in edited:
                        new.write(edited[item.filename])
                    else:
                        shutil.copyfileobj(old, new)
            if any(name.startswith("_xmlsignatures/") for name in source.namelist()):
                self.notes = ["The workbook's digital signature does not hold for the copy."]

    @cached_property
    def _has_formulas(self) -> bool:
        with zipfile.ZipFile(self._path) as archive:
            return sheet_xml.has_formulas(archive.open(self._part))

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


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # Some programs record a size that leaves rows out.
    yield from sheet.iter_rows(values_only=True)


read = Workbook
