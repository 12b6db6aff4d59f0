"""Draws a task for a model that can see."""

import base64
import io
import random
from typing import TYPE_CHECKING

from abduce.signatures.outputs import Picture
from abduce.tasks import Task, Value
from abduce.tasks.grid import PALETTE
from abduce.tasks.kind import Cells

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw

LONGEST_SIDE = 1568
"""Anthropic scales down anything larger, and the others do so at about this size."""
PANEL = 360
MARGIN = 36
MAX_PAIRS = 6


def draw(task: Task, test: Value, *, exact: bool) -> Picture:
    """Each pair on a row, then the test input.

    By default the cells are drawn loosely, with no grid lines: in the modality-search paper an
    imprecise picture drew attention to shapes, and an exact one did worse.
    """
    from PIL import Image, ImageDraw, ImageFont

    rows = [
        [(f"Input {number}", pair.input), (f"Output {number}", pair.output)]
        for number, pair in enumerate(task.train[:MAX_PAIRS], 1)
    ] + [[("Test input", test)]]
    panel = min(PANEL, LONGEST_SIDE // len(rows) - MARGIN - MARGIN // 4)
    size = 2 * panel + 3 * MARGIN, len(rows) * (panel + MARGIN) + MARGIN // 4
    image = Image.new("RGB", size, "white")
    canvas, font = ImageDraw.Draw(image), ImageFont.load_default(18)
    canvas.fontmode = "1"  # no in-between colours, so the picture has a small palette
    wobble = None if exact else random.Random(0)  # seeded: the picture is part of a cache key
    for row_number, row in enumerate(rows):
        grids = [task.kind.cells(value) or [[0]] for _, value in row]
        cell = panel / max(max(len(grid), len(grid[0])) for grid in grids)
        for column, ((title, _), grid) in enumerate(zip(row, grids, strict=True)):
            left, top = MARGIN + column * (panel + MARGIN), MARGIN + row_number * (panel + MARGIN)
            canvas.text((left, top - 24), title, fill="black", font=font)
            _draw_cells(canvas, grid, left, top, cell, wobble)
    png = io.BytesIO()
    image.quantize(16, dither=Image.Dither.NONE).save(png, "PNG")
    return Picture(png_base64=base64.b64encode(png.getvalue()).decode())


def _draw_cells(
    canvas: "ImageDraw", grid: Cells, left: int, top: int, cell: float, wobble: random.Random | None
) -> None:
    def corner(row: int, column: int) -> tuple[float, float]:
        x, y = left + column * cell, top + row * cell
        reach = min(cell / 8, 4)
        if wobble:
            return x + wobble.uniform(-reach, reach), y + wobble.uniform(-reach, reach)
        return x, y

    corners = [[corner(r, c) for c in range(len(grid[0]) + 1)] for r in range(len(grid) + 1)]
    colours = list(PALETTE.values())
    for r, row in enumerate(grid):
        for c, digit in enumerate(row):
            square = [corners[r][c], corners[r][c + 1], corners[r + 1][c + 1], corners[r + 1][c]]
            canvas.polygon(square, fill=colours[digit], outline=None if wobble else "#505050")
