"""Primitives that rearrange or recolour a whole grid. In every primitive, 0 is the background.

A primitive's first docstring line is its part of the rule's sentence, with each `parameter`
replaced by its argument. One that does not apply to a grid raises ValueError.
"""

from typing import Any

import numpy as np

Grid = np.ndarray
# Read backwards, it lists the opposite directions.
COMPASS = {
    **{"up-left": (-1, -1), "up": (-1, 0), "up-right": (-1, 1), "left": (0, -1)},
    **{"right": (0, 1), "down-left": (1, -1), "down": (1, 0), "down-right": (1, 1)},
}
MIRRORS = ("as it is", "mirrored left to right", "mirrored top to bottom", "turned half a turn")
POSES = (*MIRRORS, "turned clockwise", "turned anticlockwise", "transposed", "anti-transposed")
AXES = ("middle row", "middle column", "main diagonal", "other diagonal")
EDGES = ("top", "bottom", "left edge", "right edge", "border", *AXES)


def clear_ground(grid: Grid, ground: int) -> Grid:
    """Write the background as 0, and any black on it as 10."""
    return np.where(grid == ground, 0, np.where(grid == 0, 10, grid))


def restore_ground(grid: Grid, ground: int) -> Grid:
    return np.where(grid == 0, ground, grid % 10)


def commonest(grid: Grid) -> int:
    """The commonest colour."""
    return int(np.bincount(grid.ravel()).argmax())


def main_colour(grid: Grid) -> int:
    """The main colour."""
    return commonest(grid[grid > 0]) if grid.any() else 0


def rarest(grid: Grid) -> int:
    """The rarest colour."""
    counts = np.bincount(grid[grid > 0], minlength=1)
    return int(np.where(counts, counts, grid.size + 1).argmin())


def colour_count(grid: Grid) -> int:
    """The number of colours."""
    return len(set(grid[grid > 0].tolist()))


def cell_count(grid: Grid) -> int:
    """The number of `grid`."""
    return int(np.count_nonzero(grid))


def only(grid: Grid, colour: int) -> Grid:
    """The cells in `colour`."""
    return np.where(grid == colour, grid, 0)


def erase(grid: Grid, colour: int) -> Grid:
    """Erase `colour`."""
    return np.where(grid == colour, 0, grid)


def recolour(grid: Grid, changes: dict[Any, Any]) -> Grid:
    """Change `changes`."""
    return np.take([changes.get(colour, colour) for colour in range(11)], grid)


def invert(grid: Grid) -> Grid:
    """Swap the two commonest colours."""
    first, second = np.argsort(-np.bincount(grid.ravel()), kind="stable")[:2]
    return recolour(grid, {first: second, second: first})


def orient(grid: Grid, how: str) -> Grid:
    """Take the grid `how`."""
    match how:
        case "mirrored left to right":
            return np.fliplr(grid)
        case "mirrored top to bottom":
            return np.flipud(grid)
        case "turned half a turn":
            return grid[::-1, ::-1]
        case "turned clockwise":
            return grid.T[:, ::-1]
        case "turned anticlockwise":
            return grid.T[::-1]
        case "transposed":
            return grid.T
        case "anti-transposed":
            return grid.T[::-1, ::-1]
    return grid


def overlay(grid: Grid, layer: Grid) -> Grid:
    """Fill the background from `layer`."""
    return np.where(grid, grid, layer.reshape(grid.shape))


def bounds(mask: Grid) -> tuple[slice, slice]:
    rows, columns = np.nonzero(mask)
    return slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)


def crop(grid: Grid, part: Grid, margin: int) -> Grid:
    """Crop to `part`, with a margin of `margin`."""
    rows, columns = (slice(max(s.start - margin, 0), s.stop + margin) for s in bounds(part))
    return grid[rows, columns]


def window(grid: Grid, rows: tuple[Any, Any], columns: tuple[Any, Any]) -> Grid:
    """Keep the slices `rows` of the rows and `columns` of the columns."""
    return grid[slice(*rows), slice(*columns)]


def pad(grid: Grid, mode: Any) -> Grid:
    """Add a border (`mode`)."""
    return np.asarray(np.pad(grid, 1, mode))


def enlarge(grid: Grid, down: int, across: int) -> Grid:
    """Enlarge each cell to a block of `down` by `across`."""
    if not 0 < down * across <= max(100_000 / grid.size, 36):
        raise ValueError("the grid would be empty or huge")
    return grid.repeat(down, 0).repeat(across, 1)


def self_product(grid: Grid, where: Grid) -> Grid:
    """Put a copy of the grid in place of each of `where`."""
    return np.where(enlarge(where, *grid.shape), np.tile(grid, where.shape), 0)


def mosaic(grid: Grid, layout: list[list[str]]) -> Grid:
    """Join copies of the grid, row by row: `layout`."""
    return np.block([[0 * grid if h == "blank" else orient(grid, h) for h in r] for r in layout])


def tally(height: int, width: int, colour: int, count: int) -> Grid:
    """Draw a grid of `height` by `width`, with as many cells as `count` in `colour`."""
    grid = enlarge(np.array([[colour]]), height, width)
    grid.flat[count:] = 0
    return grid


def compress(grid: Grid) -> Grid:
    """Merge neighbouring rows, and columns, that are equal."""
    rows, columns = (np.diff(grid, axis=a, prepend=-1).any(1 - a) for a in (0, 1))
    return grid[np.ix_(rows, columns)]


def shift(grid: Grid, down: int, right: int) -> Grid:
    """The colour `down` rows above and `right` columns left of the cell."""
    height, width = grid.shape
    out = np.zeros(grid.shape, int)
    if abs(down) < height and abs(right) < width:
        kept = grid[max(-down, 0) : height - max(down, 0), max(-right, 0) : width - max(right, 0)]
        out[max(down, 0) : height + min(down, 0), max(right, 0) : width + min(right, 0)] = kept
    return out


def roll(grid: Grid, way: str, steps: int) -> Grid:
    """Move everything `way` by `steps`, wrapping round."""
    return np.roll(grid, np.multiply(COMPASS[way], steps), (0, 1))


def fall(grid: Grid, way: str) -> Grid:
    """Let every cell fall `way`."""
    axis = int(way in ("left", "right"))
    last = grid > 0 if way in ("down", "right") else grid == 0
    return np.take_along_axis(grid, np.argsort(last, axis, kind="stable"), axis)


def position(grid: Grid, edge: str) -> Grid:
    """Its distance from the grid's `edge`."""
    above, before = np.mgrid[: len(grid), : grid.shape[1]]
    below, after = above[::-1], before[:, ::-1]
    # A single row or column has a border only at its ends.
    border = np.min([side for side in (above, below, before, after) if side.any()] or [above], 0)
    middles = [abs(above - below) // 2, abs(before - after) // 2]
    found = [above, below, before, after, border, *middles, abs(above - before), abs(above - after)]
    return np.asarray(found[EDGES.index(edge)])


def paint(grid: Grid, cases: list[Any]) -> Grid:
    """Recolour cells `cases`."""
    for where, colour in reversed(cases):
        grid = np.where(where, colour, grid)
    return grid


def case(where: Grid, colour: Grid | int) -> tuple[Grid, Grid | int]:
    """To `colour` where `where`."""
    return where, colour
