"""Sets cells in a worksheet's XML, as a stream, and leaves every other byte alone."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import IO, NamedTuple
from xml.sax.saxutils import escape, unescape

from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from abduce.errors import InputError

_ATTRIBUTES = rb"""(?:\s+[\w:]+\s*=\s*(?:"[^"]*+"|'[^']*+'))*+"""


def _element(name: bytes) -> re.Pattern[bytes]:
    """Groups: the namespace's prefix, the attributes, the content. For elements that never nest."""
    return re.compile(
        rb"<(\w+:|)%b(%b)\s*(?:/>|>(.*?)</\1%b\s*>)" % (name, _ATTRIBUTES, name), re.DOTALL
    )


_ROW, _CELL, _VALUE, _FORMATS, _FORMAT = map(_element, (b"row", b"c", b"v", b"cellXfs", b"xf"))
_ROW_END = re.compile(rb".*</(?:\w+:)?row\s*>", re.DOTALL)
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")
_LAYOUT = re.compile(rb"<(?:\w+:)?(mergeCell|col)(\s[^>]*)")
_FORMULA_TEXT = _element(b"f")
_CALCULATION = rb"<(?:\w+:)?calcPr\b"
_BEFORE_CALCULATION = re.compile(
    rb"(?s).*<(?:/|(?=[\w:]+\s*/>))(\w+:|)"
    rb"(?:sheets|functionGroups|externalReferences|definedNames)\s*/?>"
)
_DIMENSION = re.compile(rb'(<(?:\w+:)?dimension ref=")([A-Z]+\d+)(?::([A-Z]+)(\d+))?')
_DATE, _TIME, _DATE_AND_TIME, _DURATION = 14, 21, 22, 46  # built-in number formats


class Cell(NamedTuple):
    type: str
    """As SpreadsheetML names it. An inlineStr is text, whatever it starts with."""
    value: str


EMPTY = Cell("n", "")


class Layout(NamedTuple):
    merged: list[CellRange]
    column_styles: list[tuple[range, bytes]]
    """What a cell that the file leaves out looks like, by its column."""


def layout(sheet: IO[bytes]) -> Layout:
    merged, styles = [], []
    for chunk in _chunks(sheet):
        for name, attributes in _LAYOUT.findall(chunk):
            first, last, style, cells = (
                _attribute(attributes, key) for key in (b"min", b"max", b"style", b"ref")
            )
            if name == b"mergeCell" and cells:
                merged.append(CellRange(cells.decode()))
            elif first and last and style:
                styles.append((range(int(first) - 1, int(last)), style))
    return Layout(merged, styles)


def has_formulas(sheet: IO[bytes]) -> bool:
    return any(map(_FORMULA.search, _chunks(sheet)))


def formulas(sheet: IO[bytes]) -> Iterator[dict[int, bool]]:
    """For every row from the first: the columns with a formula, and whether its result is saved."""
    previous = 0
    for number, row in _rows(sheet):
        if not isinstance(row, bytes):
            yield from [{}] * (number - previous - 1)
            previous = number
            cells = _cells(row) if _FORMULA.search(row[0]) else ()
            yield {column: _has_value(cell) for column, cell in cells if _FORMULA.search(cell[0])}


def formula_texts(sheet: IO[bytes]) -> Iterator[tuple[int, int, str]]:
    """Row, column and text. Of the cells that share a formula, only the first has its text."""
    for number, row in _rows(sheet):
        if not isinstance(row, bytes) and _FORMULA.search(row[0]):
            for column, cell in _cells(row):
                if (found := _FORMULA_TEXT.search(cell[0])) and found[3]:
                    yield number, column, unescape(found[3].decode(), {"&quot;": '"'})


def first_style(sheet: IO[bytes], column: int, header: int) -> bytes | None:
    """The style of the column's first value, if it has one."""
    for number, row in _rows(sheet):
        if number > header and not isinstance(row, bytes):
            for place, cell in _cells(row):
                if place == column and _has_value(cell):
                    return _attribute(cell[2], b"s")
    return None


class Column(NamedTuple):
    place: int
    cells: Mapping[int, Cell]
    """By row number."""
    typed_style: bytes | None
    """For numbers and dates, in the place of the cell's own."""
    missing_style: bytes | None
    """For a cell that the file leaves out."""


def edited(sheet: IO[bytes], columns: Sequence[Column], stale: set[int]) -> Iterator[bytes]:
    """The sheet with the cells of `columns` set.

    In their rows, the formulas of the `stale` columns lose their saved results.
    """
    numbers = {number for column in columns for number in column.cells}

    def widened(size: re.Match[bytes]) -> bytes:
        last = column_index_from_string((size[3] or b"A").decode())
        last = max(last, *(column.place + 1 for column in columns))
        bottom = size[4] or b"%d" % max(numbers, default=1)
        return b"%b%b:%b%b" % (size[1], size[2], get_column_letter(last).encode(), bottom)

    placed = 0
    for number, row in _rows(sheet):
        if isinstance(row, bytes):
            yield row if number else _DIMENSION.sub(widened, row)
        elif number in numbers:
            placed += 1
            text = _unsaved(row, stale) if stale else row[0]
            for column in columns:
                if number in column.cells:
                    text = _with_cell(_ROW.match(text) or row, number, column)
            yield text
        else:
            yield row[0]
    if placed != len(numbers):
        raise InputError("the workbook's rows are stored in an unusual way: save it again")


def recalculated(book: bytes) -> bytes:
    """The workbook part, asking that formulas which read the new cells be worked out again."""
    book = re.sub(rb'\sfullCalcOnLoad="\w+"', b"", book)
    if not re.search(_CALCULATION, book):
        book = _BEFORE_CALCULATION.sub(rb"\g<0><\1calcPr/>", book, count=1)
    return re.sub(_CALCULATION, rb'\g<0> fullCalcOnLoad="1"', book)


def with_format(styles: bytes, kind: str, cells: Iterable[Cell]) -> tuple[bytes, bytes | None]:
    """The styles part with one more, which shows these cells as dates or times, and its index."""
    if not (found := _FORMATS.search(styles)):
        return styles, None
    serials = [float(cell.value) for cell in cells if cell.type == "n"]
    shown = _DATE if all(map(float.is_integer, serials)) else _DATE_AND_TIME
    shown = _TIME if all(serial < 1 for serial in serials) else shown
    shown = _DURATION if kind == "duration" else shown
    prefix, old = found[1], found[3] or b""
    index = len(_FORMAT.findall(old))
    added = b'<%bxf numFmtId="%d" fontId="0" fillId="0" borderId="0" applyNumberFormat="1"/>'
    whole = _tag(prefix, b"cellXfs", b' count="%d"' % (index + 1), old + added % (prefix, shown))
    return styles[: found.start()] + whole + styles[found.end() :], b"%d" % index


def _unsaved(row: re.Match[bytes], columns: set[int]) -> bytes:
    text, start = row[0], row.start(3) - row.start()
    for place, cell in reversed([*_cells(row)]):
        if place in columns and _FORMULA.search(cell[0]):
            bare = re.sub(rb'\st="\w+"', b"", cell[2]), _VALUE.sub(b"", cell[3])
            made = _tag(cell[1], b"c", *bare)
            text = text[: start + cell.start()] + made + text[start + cell.end() :]
    return text


def _with_cell(row: re.Match[bytes], number: int, own_column: Column) -> bytes:
    column, cell = own_column.place, own_column.cells[number]
    prefix, content = row[1], row[3] or b""
    start = end = 0
    is_styled_row = _attribute(row[2], b"customFormat") in (b"1", b"true")
    style = _attribute(row[2], b"s") if is_styled_row else own_column.missing_style
    for place, old in _cells(row):
        if place > column:
            break
        start, end = old.span() if place == column else (old.end(), old.end())
        if place == column:
            style = _attribute(old[2], b"s")
    if cell.type != "inlineStr":
        style = own_column.typed_style or style
    text = escape(cell.value, {"\r": "&#13;"}).encode()
    if cell.type == "inlineStr":
        value = _tag(prefix, b"is", b"", _tag(prefix, b"t", b' xml:space="preserve"', text))
    else:
        value = _tag(prefix, b"v", b"", text) if text else b""
    own = f' r="{get_column_letter(column + 1)}{number}" t="{cell.type}"'.encode()
    made = _tag(prefix, b"c", own + (b' s="%b"' % style if style else b""), value)
    attributes = re.sub(rb'\sspans="[^"]*"', b"", row[2])  # an optional hint, now out of date
    return _tag(prefix, b"row", attributes, content[:start] + made + content[end:])


def _chunks(sheet: IO[bytes]) -> Iterator[bytes]:
    """Pieces that end where a row does."""
    rest = b""
    for more in iter(partial(sheet.read, 2**20), b""):
        end = found.end() if (found := _ROW_END.match(more)) else 0
        if end:
            yield rest + more[:end]
        rest = (b"" if end else rest) + more[end:]
    yield rest


def _rows(sheet: IO[bytes]) -> Iterator[tuple[int, re.Match[bytes] | bytes]]:
    """Each row with its number, and the bytes between rows with the number of the last."""
    number = 0
    for chunk in _chunks(sheet):
        done = 0
        for row in _ROW.finditer(chunk):
            if row.start() > done:
                yield number, chunk[done : row.start()]
            number = int(_attribute(row[2], b"r") or number + 1)
            yield number, row
            done = row.end()
        yield number, chunk[done:]


def _cells(row: re.Match[bytes]) -> Iterator[tuple[int, re.Match[bytes]]]:
    column = -1
    for cell in _CELL.finditer(row[3] or b""):
        letters = (_attribute(cell[2], b"r") or b"").rstrip(b"0123456789")
        column = column_index_from_string(letters.decode()) - 1 if letters else column + 1
        yield column, cell


def _has_value(cell: re.Match[bytes]) -> bool:
    value = _VALUE.search(cell[0])
    return bool(value and (value[3] or _attribute(cell[2], b"t") == b"str"))


def _attribute(attributes: bytes, name: bytes) -> bytes | None:
    found = re.search(rb"""\s%b\s*=\s*["']([^"']*)""" % name, attributes)
    return found[1] if found else None


def _tag(prefix: bytes, name: bytes, attributes: bytes, content: bytes) -> bytes:
    return b"<%b%b%b>%b</%b%b>" % (prefix, name, attributes, content, prefix, name)
