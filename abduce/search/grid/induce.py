"""Steps whose parameters are read off the examples, not enumerated."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from abduce.search.grid import geometry, patterns
from abduce.search.grid.geometry import POSES, Grid
from abduce.search.grid.term import GRID, Colour, Meter, Scene, Term, call

STAMP_REACH = 4


def colour_map(pairs: Grid) -> Iterator[Term]:
    """The recolouring, if one explains `pairs`: how often each colour lies on each target's."""
    before, after = np.nonzero(pairs)
    if len(set(before)) == len(before):
        changes = {Colour(a): Colour(b) for a, b in zip(before, after, strict=True) if a != b}
        if changes and pairs[list(changes)].sum() >= 2 * len(changes):
            yield call(2 + 3 * len(changes), geometry.recolour, GRID, changes)


def growths(grids: list[Grid], targets: list[Grid]) -> Iterator[Term]:
    """Ways to grow grids whose targets are a fixed multiple of them, the best mosaic among them."""
    ratios = {tuple(np.divide(b.shape, a.shape)) for a, b in zip(grids, targets, strict=True)}
    down, across = map(int, min(ratios))
    if ratios != {(down, across)} or not 1 < down * across <= 36:
        return

    def agreement(row: int, column: int, how: str) -> int:
        total = 0
        for grid, target in zip(grids, targets, strict=True):
            copy, (height, width) = geometry.mosaic(grid, [[how]]), grid.shape
            part = target[row * height :, column * width :][:height, :width]
            total += int((copy == part).sum()) if copy.shape == part.shape else -target.size
        return total

    yield call(5, geometry.enlarge, GRID, down, across)
    yield call(5, geometry.mosaic, GRID, [[POSES[0]] * across] * down)
    # Symmetric examples leave the poses open, so both orders of preference are offered.
    for bits, hows in ((5, [*POSES, "blank"]), (6, [POSES[0], *POSES[:0:-1], "blank"])):
        best = [max(hows, key=partial(agreement, *at)) for at in np.ndindex(down, across)]
        layout = np.reshape(best, (down, across)).tolist()
        yield call(bits + len(best) ** 0.5, geometry.mosaic, GRID, layout)


def stamps(scenes: list[Scene], targets: list[Grid], anchors: list[Term]) -> Iterator[Term]:
    """For each kind of anchor cell, the marks that appear around every one of them."""
    side = 2 * STAMP_REACH + 1

    def windows(grids: list[Grid], where: list[Grid]) -> Grid:
        padded = (np.pad(grid, STAMP_REACH, constant_values=-1) for grid in grids)
        views = (np.lib.stride_tricks.sliding_window_view(grid, (side, side)) for grid in padded)
        return np.concatenate([view[at > 0] for view, at in zip(views, where, strict=True)])

    for anchor in anchors:
        # A fresh scene has no limit of work, so this cannot fail.
        where = [Scene(scene.grid, Meter()).value(anchor) for scene in scenes]
        before, after = windows([scene.grid for scene in scenes], where), windows(targets, where)
        scenes[0].meter.spent += 60 + len(before) / 5
        marks: dict[tuple[int, ...], int] = {}
        often = (after != before).sum(0) > max(1, len(before) / 4)
        for colour in range(10, -2, -1):
            ink = colour if colour >= 0 else before[:, STAMP_REACH, STAMP_REACH, None, None]
            always = ((after == ink) | (after < 0)).all(0) & often
            marks |= dict.fromkeys(map(tuple, np.argwhere(always).tolist()), colour)
        if marks:
            listed = [(r - STAMP_REACH, c - STAMP_REACH, k) for (r, c), k in sorted(marks.items())]
            yield call(7 + 3 * len(marks) ** 0.5, patterns.stamp, GRID, anchor, listed)
