"""Primitives that move, copy and combine shapes."""

from typing import Any

import numpy as np

from abduce.search.grid.geometry import COMPASS, Grid, commonest, main_colour, orient, shift
from abduce.search.grid.shapes import Measure, Shape, Shapes, left, spread, top


def drawn(grid: Grid, shapes: Shapes) -> Grid:
    """`shapes`."""
    return spread(grid, shapes, [shape.cells for shape in shapes])


def remove(grid: Grid, shapes: Shapes) -> Grid:
    """Remove `shapes`."""
    return np.where(drawn(grid, shapes), 0, grid)


def paste(grid: Grid, cells: Grid, row: int, column: int) -> None:
    part = cells[max(-row, 0) : max(len(grid) - row, 0), max(-column, 0) :]
    part = part[:, : max(grid.shape[1] - max(column, 0), 0)]
    window = grid[max(row, 0) :, max(column, 0) :][: part.shape[0], : part.shape[1]]
    np.copyto(window, part, where=part > 0)


def centre(shape: Shape) -> Grid:
    return np.array([side.start + side.stop - 1 for side in shape.box]) / 2


def move(grid: Grid, shapes: Shapes, down: int, right: int) -> Grid:
    """Move `shapes` `down` down and `right` right."""
    moved = shift(drawn(grid, shapes), down, right)
    return np.where(moved, moved, remove(grid, shapes))


def hop(grid: Grid, shapes: Shapes, way: str) -> Grid:
    """Move each of `shapes` `way` by its own length."""
    out = remove(grid, shapes)
    for shape in shapes:
        down, right = np.multiply(COMPASS[way], shape.mask.shape)
        paste(out, shape.cells, top(shape) + down, left(shape) + right)
    return out


def push(grid: Grid, shape: Shape, way: Any) -> None:
    """Draw `shape` as far in direction `way` as it can go."""
    cells = np.argwhere(shape.cells) + np.array([top(shape), left(shape)])
    path = cells + np.arange(1, max(grid.shape) + 1)[:, None, None] * np.array(way)
    inside = np.clip(path, 0, np.array(grid.shape) - 1)
    blocked = (inside != path).any((1, 2)) | grid[inside[..., 0], inside[..., 1]].any(1)
    steps = int(blocked.argmax())
    paste(grid, shape.cells, top(shape) + steps * way[0], left(shape) + steps * way[1])


def slide(grid: Grid, shapes: Shapes, way: str) -> Grid:
    """Slide `shapes` `way` as far as they go."""
    out = remove(grid, shapes)
    for shape in sorted(shapes, key=lambda shape: -centre(shape) @ COMPASS[way]):
        push(out, shape, COMPASS[way])
    return out


def approach(grid: Grid, shapes: Shapes, how: str) -> Grid:
    """Move each of `shapes` `how` the nearest other thing."""
    out = remove(grid, shapes)
    fixed = np.argwhere(out)
    for shape in sorted(shapes, key=lambda shape: abs(fixed - centre(shape)).sum(1).min()):
        row, column = fixed[abs(fixed - centre(shape)).sum(1).argmin()]
        rows, columns = shape.box
        down = int(row >= rows.stop) - int(row < rows.start)
        right = int(column >= columns.stop) - int(column < columns.start)
        if how == "to mirror it in":
            row = 2 * row - rows.stop + 1 if down else rows.start
            column = 2 * column - columns.stop + 1 if right else columns.start
            paste(out, shape.cells[:: -1 if down else 1, :: -1 if right else 1], row, column)
        elif how == "one step towards":
            paste(out, shape.cells, rows.start + down, columns.start + right)
        else:
            push(out, shape, (down, right) if how == "up to" else (-down, -right))
    return out


def reorient(grid: Grid, shapes: Shapes, how: str) -> Grid:
    """Redraw each of `shapes` `how`."""
    out = remove(grid, shapes)
    for shape in shapes:
        paste(out, orient(shape.cells, how), top(shape), left(shape))
    return out


def copy_onto(grid: Grid, model: Shapes, shapes: Shapes, anchor: str) -> Grid:
    """Copy `model` onto each of `shapes`, lined up by `anchor`."""
    out, (pattern,) = grid.copy(), model
    for shape in shapes:
        own, cells = main_colour(shape.cells), pattern.cells
        if anchor == "their shared colour":
            here, there = np.argwhere(shape.cells == own), np.argwhere(cells == own)
            row, column = here.min(0) - there.min(0) + (top(shape), left(shape))
        else:
            row, column = (centre(shape) - (np.array(cells.shape) - 1) / 2) // 1
        paste(out, own * (cells > 0) if "own" in anchor else cells, int(row), int(column))
    return out


def combine(shapes: Shapes, how: str) -> Grid:
    """Stack `shapes` and keep `how`."""
    layers = np.stack([shape.cells for shape in shapes])
    if how == "the commonest colour":
        return np.asarray((layers[..., None] == np.arange(11)).sum(0).argmax(-1))
    filled = np.count_nonzero(layers, axis=0)
    return np.asarray(
        {"what all have": filled == len(layers), "what just one has": filled == 1}[how]
        * layers.max(0)
    )


def layer(shapes: Shapes, order: tuple[int, ...]) -> Grid:
    """Stack `shapes`, from the top in the order `order`."""
    layers = np.stack([shape.cells for shape in shapes])
    if order and len(order) != len(layers):
        raise ValueError("the order is for another number of shapes")
    layers = layers[list(order) or slice(None)]
    return np.take_along_axis(layers, (layers > 0).argmax(0)[None], 0)[0]


def to_each(grid: Grid, shapes: Shapes, cells: Grid) -> Grid:
    """Give each of `shapes` this content: `cells`."""
    out = spread(grid, shapes, [cells] * len(shapes), -1)
    return np.where(out < 0, grid, out)


def summary(shapes: Shapes, by: str) -> Grid:
    """Draw each of `shapes` as one cell of its `by` colour, in their layout."""
    rows, columns = (sorted({edge(shape) for shape in shapes}) for edge in (top, left))
    out = np.zeros((len(rows), len(columns)), int)
    pick = main_colour if by == "main" else commonest
    for shape in shapes:
        out[rows.index(top(shape)), columns.index(left(shape))] = pick(shape.cells[shape.mask])
    return out


def line_up(shapes: Shapes, measure: Measure, way: str, draw: str) -> Grid:
    """Line up `shapes` as `draw`, by `measure` falling `way`."""
    ordered = sorted(shapes, key=measure, reverse=way in ("down", "right"))
    pieces = [shape.cells for shape in ordered]
    if draw != "they are":
        pieces = [np.full((1, 1), main_colour(cells)) for cells in pieces]
    return np.concatenate(pieces, axis=int(way in ("left", "right")))


def extract(shapes: Shapes) -> Grid:
    """Cut out `shapes`."""
    (cells,) = {shape.cells.tobytes(): shape.cells for shape in shapes}.values()
    return cells
