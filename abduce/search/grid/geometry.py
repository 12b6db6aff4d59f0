"""Primitives that rearrange or recolour a whole grid. In every primitive, 0 is the background.

A primitive's first docstring line is its part of the rule's sentence, with each `parameter`
replaced by its argument. One that does not apply to a grid raises ValueError.
"""

from typing import Any

import numpy as np

Grid = np.ndarray
WAYS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
SLANTS = {"up-left": (-1, -1), "up-right": (-1, 1), "down-left": (1, -1), "down-right": (1, 1)}
COMPASS = WAYS | SLANTS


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
    """The number of coloured cells in `grid`."""
    return int(np.count_nonzero(grid))


def only(grid: Grid, colour: int) -> Grid:
    """The cells in `colour`."""
    return grid * (grid == colour)


def erase(grid: Grid, colour: int) -> Grid:
    """Erase `colour`."""
    return grid * (grid != colour)


def recolour(grid: Grid, changes: dict[Any, Any]) -> Grid:
    """Change `changes`."""
    return np.array([changes.get(colour, colour) for colour in range(11)])[grid]


def invert(grid: Grid) -> Grid:
    """Swap the two commonest colours."""
    first, second = np.argsort(-np.bincount(grid.ravel()), kind="stable")[:2]
    return recolour(grid, {first: second, second: first})


def orient(grid: Grid, how: str) -> Grid:
    """Take `grid` `how`."""
    return {
        "as it is": grid,
        "mirrored left to right": grid[:, ::-1],
        "mirrored top to bottom": grid[::-1],
        "turned half a turn": grid[::-1, ::-1],
        "mirrored in its main diagonal": grid.T,
        "turned clockwise": grid.T[:, ::-1],
        "turned anticlockwise": grid.T[::-1],
        "mirrored in its other diagonal": grid.T[::-1, ::-1],
    }[how]


def overlay(grid: Grid, layer: Grid) -> Grid:
    """Fill the background from this: `layer`."""
    return np.where(grid, grid, layer.reshape(grid.shape))


def bounds(mask: Grid) -> tuple[slice, slice]:
    rows, columns = np.nonzero(mask)
    return slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)


def crop(grid: Grid, part: Grid, margin: int = 0) -> Grid:
    """Crop `grid` to `part` with a margin of `margin`."""
    rows, columns = (slice(max(s.start - margin, 0), s.stop + margin) for s in bounds(part))
    return grid[rows, columns]


def corner(grid: Grid, way: str, height: int, width: int) -> Grid:
    """Keep the `height` by `width` cells furthest `way`."""
    rows = slice(height) if "up" in way else slice(-height, None)
    return grid[rows, :width] if "left" in way else grid[rows, -width:]


def pad(grid: Grid, mode: Any) -> Grid:
    """Add a border (`mode`)."""
    return np.asarray(np.pad(grid, 1, mode))


def enlarge(grid: Grid, down: int, across: int) -> Grid:
    """Enlarge each cell to a block of `down` by `across`."""
    if not 0 < grid.size * down * across <= 100_000:
        raise ValueError("the grid would be empty or huge")
    return grid.repeat(down, 0).repeat(across, 1)


def self_product(grid: Grid, where: Grid) -> Grid:
    """Put a copy of `grid` in place of each of `where`."""
    return enlarge(where > 0, *grid.shape) * np.tile(grid, where.shape)


def mosaic(grid: Grid, layout: list[list[str]]) -> Grid:
    """Join copies of the grid, row by row: `layout`."""
    return np.block([[0 * grid if h == "blank" else orient(grid, h) for h in r] for r in layout])


def canvas(height: int, width: int, colour: int, count: int | None = None) -> Grid:
    """Draw a grid of `height` by `width` in `colour`; cells to colour: `count`."""
    grid = enlarge(np.array([[colour]]), height, width)
    grid.flat[grid.size if count is None else count :] = 0
    return grid


def compress(grid: Grid) -> Grid:
    """Merge neighbouring rows, and columns, that are equal."""
    rows, columns = (np.diff(grid, axis=a, prepend=-1).any(1 - a) for a in (0, 1))
    return grid[np.ix_(rows, columns)]


def squeeze(grid: Grid) -> Grid:
    """Drop the empty rows and columns."""
    return grid[np.ix_(grid.any(1), grid.any(0))]


def shift(grid: Grid, down: int, right: int, fill: int = 0) -> Grid:
    """The colour `down` rows above and `right` columns left of the cell."""
    height, width = grid.shape
    out = np.full(grid.shape, fill)
    if abs(down) < height and abs(right) < width:
        kept = grid[max(-down, 0) : height - max(down, 0), max(-right, 0) : width - max(right, 0)]
        out[max(down, 0) : height + min(down, 0), max(right, 0) : width + min(right, 0)] = kept
    return out


def roll(grid: Grid, down: int, right: int) -> Grid:
    """Move everything `down` down and `right` right, wrapping round."""
    return np.roll(grid, (down, right), (0, 1))


def fall(grid: Grid, way: str) -> Grid:
    """Let every cell fall `way`."""
    axis = int(way in ("left", "right"))
    last = grid > 0 if way in ("down", "right") else grid == 0
    return np.take_along_axis(grid, np.argsort(last, axis, kind="stable"), axis)


def paint(grid: Grid, cases: list[Any]) -> Grid:
    """Colour each cell by the first case that holds, or else leave it: `cases`."""
    for where, colour in reversed(cases):
        grid = np.where(where, colour, grid)
    return grid


def case(where: Grid, colour: Grid | int) -> tuple[Grid, Grid | int]:
    """Where `where`, use `colour`."""
    return where, colour
