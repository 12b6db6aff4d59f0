"""Steps whose parameters are read off the examples, not enumerated."""

from collections.abc import Iterator

import numpy as np

from abduce.search.grid import cells, geometry
from abduce.search.grid.catalogue import POSES
from abduce.search.grid.geometry import Grid
from abduce.search.grid.term import GRID, Colour, Scene, Term, call

STAMP_REACH = 4


def colour_map(pairs: Grid) -> Iterator[Term]:
    """The recolouring, if one explains `pairs`: how often each colour lies on each target's."""
    before, after = np.nonzero(pairs)
    if len(set(before)) == len(before):
        changes = {Colour(a): Colour(b) for a, b in zip(before, after, strict=True) if a != b}
        if changes and pairs[list(changes)].sum() >= 2 * len(changes):
            yield call(2 + 3 * len(changes), geometry.recolour, GRID, changes)


def mosaic(grids: list[Grid], targets: list[Grid]) -> Iterator[Term]:
    """The layout of copies that best matches targets which are a fixed multiple of the grids."""
    ratios = {tuple(np.divide(b.shape, a.shape)) for a, b in zip(grids, targets, strict=True)}
    down, across = map(int, min(ratios))
    if ratios != {(down, across)} or not 1 < down * across <= 36:
        return

    def agreement(how: str, row: int, column: int) -> int:
        total = 0
        for grid, target in zip(grids, targets, strict=True):
            copy, (height, width) = geometry.mosaic(grid, [[how]]), grid.shape
            part = target[row * height :, column * width :][:height, :width]
            total += int((copy == part).sum()) if copy.shape == part.shape else -target.size
        return total

    yield call(5, geometry.mosaic, GRID, [[POSES[0]] * across] * down)
    for hows in ([*POSES, "blank"], [POSES[0], *POSES[:0:-1], "blank"]):
        layout = [
            [max(hows, key=lambda how: agreement(how, row, column)) for column in range(across)]
            for row in range(down)
        ]
        yield call(
            5 + (down * across) ** 0.5 + (hows[1] != POSES[1]), geometry.mosaic, GRID, layout
        )


def stamps(scenes: list[Scene], targets: list[Grid], anchors: list[Term]) -> Iterator[Term]:
    """For each kind of anchor cell, the marks that appear around every one of them."""
    side = 2 * STAMP_REACH + 1

    def windows(grids: list[Grid], where: list[Grid]) -> Grid:
        padded = (np.pad(grid, STAMP_REACH, constant_values=-1) for grid in grids)
        views = (np.lib.stride_tricks.sliding_window_view(grid, (side, side)) for grid in padded)
        return np.concatenate([view[at > 0] for view, at in zip(views, where, strict=True)])

    for anchor in anchors:
        where = [scene.value(anchor) for scene in scenes]
        before, after = windows([scene.grid for scene in scenes], where), windows(targets, where)
        scenes[0].meter.spent += 60 + len(before) / 5
        marks = {}
        for colour in range(10, -2, -1):
            ink = colour if colour >= 0 else before[:, STAMP_REACH, STAMP_REACH, None, None]
            always = ((after == ink) | (after < 0)).all(0) & ((after != before).sum(0) > 1)
            marks |= {(row, column): colour for row, column in np.argwhere(always).tolist()}
        if marks:
            listed = [(r - STAMP_REACH, c - STAMP_REACH, k) for (r, c), k in sorted(marks.items())]
            yield call(7 + 3 * len(marks) ** 0.5, cells.stamp, GRID, anchor, listed)
