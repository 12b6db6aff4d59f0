"""Primitives that rearrange a whole grid. In every primitive, 0 is the background.

A primitive's first docstring line is its part of the rule's sentence, with each `parameter`
replaced by its argument. One that does not apply to a grid raises ValueError.
"""

import numpy as np

Grid = np.ndarray


def turn(grid: Grid, degrees: int) -> Grid:
    """Turn the grid `degrees` degrees clockwise."""
    return np.rot90(grid, -degrees // 90)


def mirror(grid: Grid, axis: str) -> Grid:
    """Mirror the grid `axis`."""
    if "diagonal" in axis:
        return grid.T if "main" in axis else grid[::-1, ::-1].T
    return grid[::-1] if axis == "top to bottom" else grid[:, ::-1]


def bounds(mask: Grid) -> tuple[slice, slice]:
    rows, columns = np.nonzero(mask)
    return slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)


def trim(grid: Grid) -> Grid:
    """Crop the grid to its content."""
    return grid[bounds(grid)]


def enlarge(grid: Grid, down: int, across: int) -> Grid:
    """Enlarge each cell to a block of `down` by `across`."""
    return grid.repeat(down, 0).repeat(across, 1)


def tile(grid: Grid, down: int, across: int) -> Grid:
    """Tile the grid `down` by `across`."""
    return np.tile(grid, (down, across))
