"""Primitives that cut a grid into shapes, measure them and choose among them."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy  # Loads ndimage at its first use, which easy tasks never reach.

from abduce.search.grid.geometry import Grid, bounds, colour_count, main_colour, rarest


class Shape(NamedTuple):
    box: tuple[slice, slice]
    mask: Grid  # Which cells of the box belong to it.
    cells: Grid  # Their colours.


Shapes = list[Shape]
Measure = Callable[[Shape], Any]


def cut(grid: Grid, where: Grid, diagonal: bool = False) -> Shapes:
    """The connected parts of `where`."""
    labels, _ = scipy.ndimage.label(where, np.ones((3, 3)) if diagonal else None)
    boxes = scipy.ndimage.find_objects(labels)
    masks = [labels[box] == label for label, box in enumerate(boxes, 1)]
    return [Shape(box, mask, grid[box] * mask) for box, mask in zip(boxes, masks, strict=True)]


def objects(grid: Grid, joined: str) -> Shapes:
    """The objects (joined by `joined`)."""
    return cut(grid, grid > 0, joined != "sides")


def patches(grid: Grid, joined: str) -> Shapes:
    """The one-colour patches (joined by `joined`)."""
    colours = np.unique(grid[grid > 0])
    return [shape for colour in colours for shape in cut(grid, grid == colour, joined != "sides")]


def gaps(grid: Grid) -> Shapes:
    """The regions of background."""
    return cut(grid, grid == 0)


def content(grid: Grid) -> Shapes:
    """The coloured cells taken together."""
    box = bounds(grid)
    return [Shape(box, grid[box] > 0, grid[box])]


def colour_groups(grid: Grid) -> Shapes:
    """The groups of all cells of one colour."""
    boxes = {colour: bounds(grid == colour) for colour in np.unique(grid[grid > 0])}
    return [Shape(box, grid[box] == c, c * (grid[box] == c)) for c, box in boxes.items()]


def panels(grid: Grid) -> Shapes:
    """The panels between the dividing lines."""
    ruled = [(grid == c).all(0) | (grid == c).all(1)[:, None] for c in np.unique(grid)[::-1]]
    found = next((cut(grid, ~lines) for lines in ruled if lines.any()), [])
    if len(found) < 2:
        raise ValueError("no line divides the grid")
    return found


def parts(grid: Grid, down: int, across: int) -> Shapes:
    """The `down` by `across` equal parts."""
    spans = []
    for length, count in zip(grid.shape, (down, across), strict=True):
        gap = int(length % count > 0)
        if (length + gap) % count or length < count * (1 + gap) - gap:
            raise ValueError("the parts are not equal")
        step = (length + gap) // count
        spans.append([slice(start, start + step - gap) for start in range(0, length, step)])
    return [Shape((r, c), grid[r, c] >= 0, grid[r, c]) for r in spans[0] for c in spans[1]]


def blocks(grid: Grid, height: int, width: int) -> Shapes:
    """The blocks of `height` by `width`."""
    return parts(grid, max(len(grid) // height, 1), max(grid.shape[1] // width, 1))


def lines(grid: Grid, name: str) -> Shapes:
    """The `name`."""
    return parts(grid, len(grid), 1) if name == "rows" else parts(grid, 1, grid.shape[1])


# The measures of a shape, by name, so that a rule's source holds only those that it uses.
def size(shape: Shape) -> int:
    return int(np.count_nonzero(shape.mask))


def ink(shape: Shape) -> int:
    """Number of coloured cells."""
    return int(np.count_nonzero(shape.cells))


def area(shape: Shape) -> int:
    return shape.mask.size


def height(shape: Shape) -> int:
    return len(shape.mask)


def width(shape: Shape) -> int:
    return len(shape.mask[0])


def top(shape: Shape) -> int:
    """Top row."""
    return int(shape.box[0].start)


def left(shape: Shape) -> int:
    """Left column."""
    return int(shape.box[1].start)


def stance(shape: Shape) -> int:
    """Stance (0 wide, 1 square, 2 tall)."""
    return (height(shape) >= width(shape)) + (height(shape) > width(shape))


def dents(shape: Shape) -> int:
    """Number of cells short of a rectangle."""
    return area(shape) - int(np.count_nonzero(shape.mask))


def holes(shape: Shape) -> int:
    """Number of holes."""
    if min(shape.mask.shape) < 3:
        return 0
    return int(scipy.ndimage.label(np.pad(shape.cells, 1) == 0)[1]) - 1


def symmetry(shape: Shape) -> int:
    """Number of mirror symmetries."""
    images = shape.cells[::-1], shape.cells[:, ::-1], shape.cells.T
    return sum(image.tolist() == shape.cells.tolist() for image in images)


def colour(shape: Shape) -> int:
    """Main colour."""
    return main_colour(shape.cells)


def accent(shape: Shape) -> int:
    """Rarest colour."""
    return rarest(shape.cells)


def variety(shape: Shape) -> int:
    """Number of colours."""
    return colour_count(shape.cells)


def specks(shape: Shape) -> int:
    """Number of cells not in the main colour."""
    return int(np.count_nonzero(shape.cells[shape.cells != colour(shape)]))


def form(shape: Shape) -> str:
    return "/".join("".join(".#"[cell > 0] for cell in row) for row in shape.cells.tolist())


def look(shape: Shape) -> str:
    """Form and colouring."""
    return str(shape.cells.tolist())


def places(shapes: Shapes, measure: Measure, end: str) -> list[int]:
    values = [measure(shape) for shape in shapes]
    if "common" in end:
        values = list(map(Counter(values).get, values))
    order = sorted(set(values), reverse=end in ("greatest", "most common"))
    return [order.index(value) + 1 for value in values]


def extreme(shapes: Shapes, measure: Measure, end: str) -> Shapes:
    """Those of `shapes` with the `end` `measure`."""
    return [s for s, place in zip(shapes, places(shapes, measure, end), strict=True) if place == 1]


def having(shapes: Shapes, measure: Measure, value: Any) -> Shapes:
    """Those of `shapes` whose `measure` is `value`."""
    return [shape for shape in shapes if measure(shape) == value]


def others(shapes: Shapes, chosen: Shapes) -> Shapes:
    """All but `chosen`."""
    left_out = {(top(shape), left(shape), look(shape)) for shape in chosen}
    return [shape for shape in shapes if (top(shape), left(shape), look(shape)) not in left_out]


def count(shapes: Shapes) -> int:
    """The number of `shapes`."""
    return len(shapes)


def spread(grid: Grid, shapes: Shapes, values: list[Any], elsewhere: int = 0) -> Grid:
    """A grid with each value on its shape's cells."""
    out = np.full(grid.shape, elsewhere)
    for shape, value in zip(shapes, values, strict=True):
        np.copyto(out[shape.box], value, where=shape.mask)
    return out


def measured(grid: Grid, shapes: Shapes, measure: Measure) -> Grid:
    """The `measure` of its shape among `shapes`."""
    return spread(grid, shapes, [measure(shape) for shape in shapes], -1)


def boxed(grid: Grid, shapes: Shapes, measure: Measure) -> Grid:
    """The `measure` of the one of `shapes` whose box holds it."""
    out = np.zeros_like(grid)
    for shape in sorted(shapes, key=area, reverse=True):
        out[shape.box] = measure(shape)
    return out


def ranked(grid: Grid, shapes: Shapes, measure: Measure, end: str) -> Grid:
    """Its shape's place by `measure` among `shapes`, `end` first."""
    return spread(grid, shapes, places(shapes, measure, end))


def twin_colour(grid: Grid, shapes: Shapes, measure: Measure) -> Grid:
    """The colour of another of `shapes` with the same `measure`."""
    keys = [(measure(shape), colour(shape)) for shape in shapes]
    known = sorted(set(keys))
    twins = [next((c for k, c in known if k == key and c != own), own) for key, own in keys]
    return spread(grid, shapes, twins)


def bordering(grid: Grid, shapes: Shapes) -> Grid:
    """The main colour that touches its shape among `shapes`."""
    values = []
    for shape in shapes:
        inside = spread(grid, [shape], [1]) > 0
        values.append(main_colour(grid[scipy.ndimage.maximum_filter(inside, 3) & ~inside]))
    return spread(grid, shapes, values)


def inset(grid: Grid, shapes: Shapes, edge: str) -> Grid:
    """Its distance from the `edge` of its shape among `shapes`."""
    return spread(grid, shapes, [position(shape.mask, edge) for shape in shapes], -1)


def position(grid: Grid, edge: str) -> Grid:
    """Its distance from the `edge`."""
    above, before = np.indices(grid.shape)
    below, after = above[::-1], before[:, ::-1]
    if edge == "border":
        sides = [np.minimum(*pair) for pair in ((above, below), (before, after)) if pair[0].any()]
        return np.asarray(np.min(sides or [above], 0))
    start, end = {
        "top": (above, 0),
        "bottom": (below, 0),
        "left": (before, 0),
        "right": (after, 0),
        "middle row": (above, below),
        "middle column": (before, after),
        "main diagonal": (above, before),
        "other diagonal": (above, after),
    }[edge]
    return np.asarray(abs(start - end) // (1 + ("middle" in edge)))
