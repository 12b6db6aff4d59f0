"""Primitives that cut a grid into shapes, measure them and choose among them."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # Loads ndimage at its first use, which easy tasks never reach.

from abduce.search.grid.geometry import Grid, bounds, main_colour, position


class Shape:
    def __init__(self, grid: Grid, box: tuple[slice, slice], mask: Grid) -> None:
        self.box, self.mask, self.cells = box, mask, grid[box] * mask
        self.top, self.left = int(box[0].start), int(box[1].start)
        self.height, self.width = mask.shape
        self.size, self.area = int(np.count_nonzero(self.cells)), mask.size
        self.centre = np.array([side.start + side.stop - 1 for side in box]) / 2


Shapes = list[Shape]
Measure = str | Callable[[Grid], Any]


def cut(grid: Grid, where: Grid, joined: str = "sides") -> Shapes:
    labels, _ = scipy.ndimage.label(where, None if joined == "sides" else np.ones((3, 3)))
    boxes = enumerate(scipy.ndimage.find_objects(labels), 1)
    return [Shape(grid, box, labels[box] == label) for label, box in boxes]


def objects(grid: Grid, joined: str) -> Shapes:
    """The objects (joined by `joined`)."""
    return cut(grid, grid > 0, joined)


def patches(grid: Grid, joined: str) -> Shapes:
    """The one-colour patches (joined by `joined`)."""
    return [s for colour in np.unique(grid[grid > 0]) for s in cut(grid, grid == colour, joined)]


def gaps(grid: Grid) -> Shapes:
    """The regions of background."""
    return cut(grid + 1, grid == 0)


def groups(grid: Grid, by: str) -> Shapes:
    """The groups of cells of `by`."""
    masks = [grid == c for c in np.unique(grid[grid > 0])] if by == "one colour" else [grid > 0]
    return [Shape(grid, bounds(mask), mask[bounds(mask)]) for mask in masks]


def panels(grid: Grid) -> Shapes:
    """The panels between the dividing lines."""
    ruled = [(grid == c).all(0) | (grid == c).all(1)[:, None] for c in np.unique(grid)]
    ruled.sort(key=lambda lines: (not grid[lines].any(), lines.sum()))
    return next((cut(grid, ~lines) for lines in ruled if lines.any()), [])


def parts(grid: Grid, down: int, across: int) -> Shapes:
    """The `down` by `across` equal parts."""
    spans = []
    for length, count in zip(grid.shape, (down, across), strict=True):
        gap = int(length % count > 0)
        step, rest = divmod(length + gap, count)
        if rest or step <= gap:
            raise ValueError("the parts are not equal")
        spans.append([slice(start, start + step - gap) for start in range(0, length, step)])
    return [Shape(grid, (r, c), grid[r, c] >= 0) for r in spans[0] for c in spans[1]]


def blocks(grid: Grid, height: int, width: int) -> Shapes:
    """The blocks of `height` by `width`."""
    return parts(grid, max(len(grid) // height, 1), max(grid.shape[1] // width, 1))


def lines(grid: Grid, name: str) -> Shapes:
    """The `name`."""
    return parts(grid, len(grid), 1) if name == "rows" else parts(grid, 1, grid.shape[1])


def stance(cells: Grid) -> int:
    """Stance (0 wide, 1 square, 2 tall)."""
    return int(np.sign(len(cells) - len(cells[0]))) + 1


def dents(cells: Grid) -> int:
    """Number of cells short of a rectangle."""
    return cells.size - int(np.count_nonzero(cells))


def holes(cells: Grid) -> int:
    """Number of holes."""
    return 0 if min(cells.shape) < 3 else int(scipy.ndimage.label(np.pad(cells, 1) == 0)[1]) - 1


def symmetry(cells: Grid) -> int:
    """Number of mirror symmetries."""
    return [cells[::-1].tolist(), cells[:, ::-1].tolist(), cells.T.tolist()].count(cells.tolist())


def form(cells: Grid) -> object:
    return cells.shape, (cells > 0).tobytes()


def appearance(cells: Grid) -> object:
    return cells.shape, cells.tobytes()


def amount(colour: int) -> Measure:
    """Amount of `colour`."""
    return lambda cells: int(np.count_nonzero(cells == colour))


def measured(shapes: Shapes, measure: Measure) -> dict[Shape, Any]:
    """`measure` (of `shapes`)."""
    return {s: measure(s.cells) if callable(measure) else getattr(s, measure) for s in shapes}


def ranks(shapes: Shapes, measure: Measure, end: str) -> dict[Shape, int]:
    """Rank by `end` `measure` among `shapes`."""
    values = list(measured(shapes, measure).values())
    if "common" in end:
        values = list(map(Counter(values).get, values))
    order = sorted(set(values), reverse=end in ("greatest", "most common"))
    return {shape: order.index(value) + 1 for shape, value in zip(shapes, values, strict=True)}


def extreme(shapes: Shapes, measure: Measure, end: str) -> Shapes:
    """Those of `shapes` with the `end` `measure`."""
    return [shape for shape, rank in ranks(shapes, measure, end).items() if rank == 1]


def holding(shapes: Shapes, colour: int) -> Shapes:
    """Those of `shapes` that hold `colour`."""
    return [shape for shape in shapes if colour in shape.cells]


def others(shapes: Shapes, chosen: Shapes) -> Shapes:
    """All but `chosen`."""
    left_out = {(shape.top, shape.left, shape.size) for shape in chosen}
    return [shape for shape in shapes if (shape.top, shape.left, shape.size) not in left_out]


def spread(grid: Grid, values: dict[Shape, Any], elsewhere: int = 0) -> Grid:
    """Its shape's `values`."""
    out = np.full(grid.shape, elsewhere)
    for shape, value in values.items():
        np.copyto(out[shape.box], value, where=shape.mask)
    return out


def boxed(grid: Grid, shapes: Shapes, measure: Measure) -> Grid:
    """`measure` of the one of `shapes` whose box holds it."""
    out = np.zeros_like(grid)
    for shape, value in measured(sorted(shapes, key=lambda s: -s.area), measure).items():
        out[shape.box] = value
    return out


def pooled(shapes: Shapes, colours: Grid) -> dict[Shape, int]:
    """Usual value (for `shapes`) of `colours`."""
    return {shape: main_colour(colours[shape.box][shape.mask]) for shape in shapes}


def insets(shapes: Shapes, edge: str) -> dict[Shape, Grid]:
    """Distance from its `edge` to the cell (for `shapes`)."""
    return {shape: position(shape.mask, edge) for shape in shapes}
