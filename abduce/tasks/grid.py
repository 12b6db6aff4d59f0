"""The grid kind: rectangles of the digits 0 to 9, as in ARC."""

import re
from collections.abc import Iterator, Sequence

from abduce.tasks.fences import fences
from abduce.tasks.kind import Cells, Kind, Value

PALETTE = {
    "black": "#000000",
    "blue": "#1e78ff",
    "red": "#f53c32",
    "green": "#3cc83c",
    "yellow": "#ffdc00",
    "grey": "#a0a0a0",
    "magenta": "#e63cb4",
    "orange": "#ff8c1e",
    "azure": "#87d7f5",
    "maroon": "#8c1428",
}
MAX_OBJECTS_SHOWN = 40

_ROW = re.compile(r"\d(?:(?:\s*+[,|&]\s*+|\s++)\d)*+|\d++")
_ROW_LABEL = re.compile(
    r"[-*`# ]*+(?:(?:row|r) ?(\d{1,3})\b(?: ?\([^)]{0,60}\))?|(\d{1,3})[.:)](?!\d))[:=* ]*+",
    re.IGNORECASE,
)
_REMARK = re.compile(r"#|//|<-|←|✓")
_NESTED_LIST = re.compile(r"\[(?:\s*+\[[\d\s,]*+\]\s*+,?)++\s*+\]")


class GridKind(Kind):
    name = "grid"
    introduction = (
        "Inputs and outputs are grids, written one row per line. Each digit is a colour: "
        + ", ".join(f"{digit} {colour}" for digit, colour in enumerate(PALETTE))
        + "."
    )
    answer_format = "the whole grid in a fenced block, one comma-separated row per line"
    takes_array = True
    placeholder = ((0,),)

    def claims(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> bool:
        values = [*inputs, *outputs]
        if not all(_is_digit_rows(value) for value in values):
            return False
        # A ragged one among rectangles is a slip, to be reported; mostly ragged is other data.
        return 2 * sum(self.output_fault(value) is None for value in values) >= len(values)

    def output_fault(self, value: Value) -> str | None:
        if not _is_digit_rows(value):
            return "is not a grid: a list of rows of the integers 0 to 9"
        if not value or not value[0]:
            return "is an empty grid"
        for number, row in enumerate(value, 1):
            if len(row) != len(value[0]):
                return f"is ragged: row {number} has {len(row)} cells but row 1 has {len(value[0])}"
        return None

    def signature(self, example_input: Value) -> str:
        return "def transform(grid: np.ndarray) -> np.ndarray"

    def takes(self, inputs: Sequence[Value]) -> str:
        return "a grid"

    def read(self, reply: str) -> Value:
        found = sorted([*_row_blocks(reply), *_nested_lists(reply)])
        # After a real grid, a lone line of digits is a remark, unless it has a fence of its own.
        last = [(block.start, block.end) for block in fences(reply)][-1:]
        grids = [
            grid
            for at, grid in found
            if len(grid) > 1 or any(start < at <= end + 1 for start, end in last)
        ] or [grid for _, grid in found]
        if not grids:
            raise ValueError("the reply holds no grid")
        if fault := self.output_fault(grids[-1]):
            raise ValueError(f"the reply's last grid {fault}")
        return grids[-1]

    def coerce(self, returned: Value) -> Value:
        if not isinstance(returned, list) or not all(isinstance(row, list) for row in returned):
            return returned
        if _is_digit_rows(returned):
            return returned
        return [[int(cell) if cell in range(10) else cell for cell in row] for row in returned]

    def show(self, value: Value) -> str:
        return "\n".join(",".join(map(str, row)) for row in value)

    def show_numbered(self, value: Value) -> str:
        width, rows = len(value[0]), self.show(value).split("\n")
        size = f"Size: {len(rows)} rows by {width} columns"
        columns = f"Columns: {','.join(map(str, range(width)))}"
        return "\n".join([size, columns, *(f"Row {at}: {row}" for at, row in enumerate(rows))])

    def cells(self, value: Value) -> Cells:
        return list(value)

    def objects(self, value: Value) -> str:
        import numpy as np
        from scipy import ndimage

        grid = np.array(value)
        background = int(np.bincount(grid.ravel()).argmax())
        names = list(PALETTE)
        shapes = []
        for colour in sorted(set(grid.ravel().tolist()) - {background}):
            labels, _ = ndimage.label(grid == colour, np.ones((3, 3)))
            for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
                mask = labels[rows, columns] == label
                height, width = mask.shape
                form = "rectangle" if mask.all() else f"shape of {mask.sum()} cells"
                if enclosed := ndimage.binary_fill_holes(mask).sum() - mask.sum():
                    form += f" enclosing {enclosed}"
                what = "cell" if mask.size == 1 else f"{height}x{width} {form}"
                shapes.append(f"{names[colour]} {what} at ({rows.start}, {columns.start})")
        if (hidden := len(shapes) - MAX_OBJECTS_SHOWN) > 0:
            shapes[MAX_OBJECTS_SHOWN:] = [f"{hidden} more"]
        listed = "; ".join(shapes) or "none"
        legend = "height x width, at top left row and column from 0"
        return f"Shapes on {names[background]} ({legend}): {listed}."


def _is_digit_rows(value: Value) -> bool:
    return isinstance(value, list) and all(
        isinstance(row, list) and set(map(type, row)) <= {int} and set(row) <= _DIGITS
        for row in value
    )


_DIGITS = frozenset(range(10))


def _digits(text: str) -> list[int]:
    return [int(character) for character in text if character in "0123456789"]


def _row_blocks(reply: str) -> Iterator[tuple[int, Cells]]:
    """Each run of lines that hold only digits, with where it ends.

    Where rows are numbered, as in "Row 7:", the numbers say which belong together.
    """
    rows: Cells = []
    end = position = 0
    number: int | None = None
    expected: int | None = None
    is_broken = False
    for line in reply.split("\n"):
        position += len(line) + 1
        bare = line.strip()
        if label := _ROW_LABEL.match(bare):
            number, bare = int(label[1] or label[2]), bare[label.end() :]
        bare = _REMARK.split(bare, maxsplit=1)[0].strip(" \t`*[](),|\\")
        if not _ROW.fullmatch(bare):
            is_broken = True
            number = None if bare and not label else number
            continue
        continues = not is_broken if None in (number, expected) else number == expected
        if rows and not continues:
            yield end, rows
            rows = []
        rows.append(_digits(bare))
        end, is_broken = position, False
        number, expected = None, None if number is None else number + 1
    if rows:
        yield end, rows


def _nested_lists(reply: str) -> Iterator[tuple[int, Cells]]:
    for match in _NESTED_LIST.finditer(reply):
        if not re.search(r"\d\d", match[0]):
            yield match.end(), [_digits(row) for row in match[0].split("[")[2:]]
