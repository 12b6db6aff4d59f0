"""Primitives that move, copy and combine shapes."""

from typing import Any

import numpy as np

from abduce.search.grid.geometry import COMPASS, Grid, main_colour, orient, shift
from abduce.search.grid.shapes import Measure, Shape, Shapes, appearance, measured, spread


def drawn(grid: Grid, shapes: Shapes) -> Grid:
    """`shapes`."""
    return spread(grid, {shape: shape.cells for shape in shapes})


def remove(grid: Grid, shapes: Shapes) -> Grid:
    """Remove `shapes`."""
    return np.where(drawn(grid, shapes), 0, grid)


def extract(shapes: Shapes) -> Grid:
    """Cut out `shapes`."""
    (cells,) = {appearance(shape.cells): shape.cells for shape in shapes}.values()
    return np.asarray(cells)


def paste(grid: Grid, cells: Grid, top: float, left: float) -> None:
    top, left = int(top // 1), int(left // 1)
    part, window = cells[max(-top, 0) :, max(-left, 0) :], grid[max(top, 0) :, max(left, 0) :]
    part = part[: window.shape[0], : window.shape[1]]
    np.copyto(window[: part.shape[0], : part.shape[1]], part, where=part > 0)


def move(grid: Grid, part: Grid, way: str, steps: int) -> Grid:
    """Move `part` `way` by `steps`."""
    moved = shift(part, *np.multiply(COMPASS[way], steps))
    return np.where(moved, moved, grid - part)


def push(grid: Grid, shape: Shape, way: Any) -> None:
    """Draw `shape` as far in direction `way` as it can go."""
    cells = np.argwhere(shape.cells) + np.array([shape.top, shape.left])
    path = cells + np.arange(1, max(grid.shape) + 1)[:, None, None] * np.array(way)
    inside = np.clip(path, 0, np.array(grid.shape) - 1)
    blocked = (inside != path).any((1, 2)) | grid[inside[..., 0], inside[..., 1]].any(1)
    steps = int(blocked.argmax())
    paste(grid, shape.cells, shape.top + steps * way[0], shape.left + steps * way[1])


def send(grid: Grid, shapes: Shapes, way: str, how_far: str) -> Grid:
    """Move each of `shapes` `way` `how_far`."""
    out, (down, right) = remove(grid, shapes), COMPASS[way]
    for s in sorted(shapes, key=lambda shape: -shape.centre @ (down, right)):
        if how_far == "by its own length":
            paste(out, s.cells, s.top + down * s.height, s.left + right * s.width)
        else:
            push(out, s, (down, right))
    return out


def approach(grid: Grid, shapes: Shapes, how: str) -> Grid:
    """Move each of `shapes` `how` the nearest other thing."""
    out = remove(grid, shapes)
    rest = np.argwhere(out)
    for shape in sorted(shapes, key=lambda shape: abs(rest - shape.centre).sum(1).min()):
        fixed = rest[out[tuple(rest.T)] == main_colour(shape.cells)] if "colour" in how else rest
        if not len(fixed):
            continue
        row, column = fixed[abs(fixed - shape.centre).sum(1).argmin()]
        rows, columns = shape.box
        down = int(row >= rows.stop) - int(row < rows.start)
        right = int(column >= columns.stop) - int(column < columns.start)
        if how == "across":
            row = 2 * row - rows.stop + 1 if down else rows.start
            column = 2 * column - columns.stop + 1 if right else columns.start
            paste(out, shape.cells[:: -1 if down else 1, :: -1 if right else 1], row, column)
        elif how == "one step towards":
            paste(out, shape.cells, rows.start + down, columns.start + right)
        elif how == "onto":
            paste(out, shape.cells, row - shape.height // 2, column - shape.width // 2)
        else:
            push(out, shape, (-down, -right) if how == "away from" else (down, right))
    return out


def reorient(grid: Grid, shapes: Shapes, how: str) -> Grid:
    """Redraw each of `shapes` `how`."""
    out = remove(grid, shapes)
    for shape in shapes:
        cells = orient(shape.cells, how)
        paste(out, cells, *(shape.centre - (np.array(cells.shape) - 1) / 2))
    return out


def copy_onto(grid: Grid, model: Grid, shapes: Shapes, anchor: str) -> Grid:
    """Copy `model` onto each of `shapes`, lined up by `anchor`."""
    out = grid.copy()
    for shape in shapes:
        own, corner = main_colour(shape.cells), shape.centre - (np.array(model.shape) - 1) / 2
        if anchor == "their shared colour":
            here, there = (np.argwhere(cells == own).min(0) for cells in (shape.cells, model))
            corner = here - there + (shape.top, shape.left)
        paste(out, own * (model > 0) if "own" in anchor else model, *corner)
    return out


def stack(shapes: Shapes, keep: str | tuple[int, ...]) -> Grid:
    """Stack `shapes` and keep `keep`."""
    layers = np.stack([shape.cells for shape in shapes])
    if keep == "the commonest colour":
        return np.asarray((layers[..., None] == np.arange(11)).sum(0).argmax(-1))
    if isinstance(keep, tuple):
        layers = layers[[index for index, _ in zip(keep, layers, strict=True)]]
    needed = {"what all have": len(layers), "what just one has": 1}.get(str(keep))
    first = np.take_along_axis(layers, (layers > 0).argmax(0)[None], 0)[0]
    return np.asarray(first * (np.count_nonzero(layers, axis=0) == needed) if needed else first)


def summary(shapes: Shapes, measure: Measure) -> Grid:
    """Draw each of `shapes` as one cell in `measure` of it, in their layout."""
    rows, columns = (sorted({getattr(s, edge) for s in shapes}) for edge in ("top", "left"))
    out = np.zeros((len(rows), len(columns)), int)
    for shape, colour in measured(shapes, measure).items():
        out[rows.index(shape.top), columns.index(shape.left)] = colour
    return out


def line_up(shapes: Shapes, measure: str, way: str, draw: str) -> Grid:
    """Line up `shapes` as `draw`, with the greatest `measure` furthest `way`."""
    ordered = sorted(shapes, key=lambda s: getattr(s, measure), reverse=way in ("up", "left"))
    pieces = [s.cells if way in ("up", "down") else s.cells.T for s in ordered]
    if draw != "they are":
        lengths = [s.size if draw == "bars" else 1 for s in ordered]
        pieces = [np.full((1, n), main_colour(p)) for n, p in zip(lengths, pieces, strict=True)]
    width = max(piece.shape[1] for piece in pieces)
    out = np.vstack([np.hstack([p, np.zeros((len(p), width - len(p.T)), int)]) for p in pieces])
    return out if way in ("up", "down") else out.T
