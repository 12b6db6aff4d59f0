"""Primitives that tell each cell something about its surroundings.

A view is eight grids: what each cell finds in each direction of the compass.
"""

import numpy as np
import scipy

from abduce.search.grid.geometry import COMPASS, Grid, bounds, shift

ALONG = {"along its row": [3, 4], "along its column": [1, 6]}
ALL_ROUND = {"straight": [1, 3, 4, 6], "diagonally": [0, 2, 5, 7], "any way": [*range(8)]}
FANS = {way: [index] for index, way in enumerate(COMPASS)} | ALONG | ALL_ROUND


def adjacent(grid: Grid) -> Grid:
    """Of `grid` next to it."""
    return np.stack([shift(grid, -down, -right) for down, right in COMPASS.values()])


def in_sight(view: Grid) -> Grid:
    """`view` or else further off."""
    out = view.copy()
    for seen, (down, right) in zip(out, COMPASS.values(), strict=True):
        for reach in (2**power for power in range(max(seen.shape).bit_length())):
            np.copyto(seen, shift(seen, -down * reach, -right * reach), where=seen == 0)
    return out


def line_ends(grid: Grid) -> Grid:
    """Of a line of `grid` that points at it, next to it."""
    behind = np.stack([shift(grid, -2 * down, -2 * right) for down, right in COMPASS.values()])
    return np.asarray(behind * (behind == adjacent(grid)))


def unlike(view: Grid, grid: Grid) -> Grid:
    """`view`, other than its own."""
    return np.asarray(view * (view != grid))


def matched(view: Grid) -> Grid:
    """`view`, on both sides."""
    return np.asarray(view * (view == view[::-1]))


def facing(view: Grid, opposite: Grid) -> Grid:
    """`view`, opposite one `opposite`."""
    return np.asarray(view * (opposite[::-1] > 0))


def found(view: Grid, fan: str) -> Grid:
    """The colour `view` (looking `fan`)."""
    colours = view[FANS[fan]]
    if len(colours) <= 2:
        return np.asarray(colours.max(0))
    votes = (colours == colours[:, None]).sum(0, dtype=np.int16) * (colours > 0)
    return np.asarray((votes * 11 + colours).max(0) % 11)


def how_many(view: Grid, fan: str) -> Grid:
    """The number `view` (looking `fan`)."""
    return np.asarray(np.count_nonzero(view[FANS[fan]], axis=0))


def alike(grid: Grid, fan: str) -> Grid:
    """The number of its neighbours of its own colour (looking `fan`)."""
    return how_many(adjacent(grid + 1) == grid + 1, fan)


def in_block(grid: Grid, height: int, width: int) -> Grid:
    """It lies in a one-colour block of `height` by `width`."""
    block = np.ones((min(height, len(grid)), width))
    solid = [scipy.ndimage.binary_opening(grid == colour, block) for colour in np.unique(grid)]
    return np.asarray(np.any(solid, axis=0))


def enclosed(grid: Grid) -> Grid:
    """It is a hole in `grid`."""
    return np.asarray(scipy.ndimage.binary_fill_holes(grid) & (grid == 0))


def distance(grid: Grid, metric: str) -> Grid:
    """Its `metric` distance from `grid`."""
    return np.asarray(scipy.ndimage.distance_transform_cdt(grid == 0, metric))


def nearest(grid: Grid) -> Grid:
    """The colour of the nearest cell of `grid`."""
    _, where = scipy.ndimage.distance_transform_edt(grid == 0, return_indices=True)
    return np.asarray(grid[tuple(where)])


def beyond(grid: Grid, way: str) -> Grid:
    """Its distance `way` from all of `grid`."""
    axis = int(way in ("left", "right"))
    index, span = np.indices(grid.shape)[axis], bounds(grid)[axis]
    return np.asarray(span.start - index if way in ("up", "left") else index - span.stop + 1)


def far_end(grid: Grid, way: str) -> Grid:
    """The colour that lies furthest `way` from it."""
    if way == "inwards":
        return np.full(grid.shape, grid[len(grid) // 2, grid.shape[1] // 2])
    rows, columns = ({-1: slice(1), 0: slice(None), 1: slice(-1, None)}[d] for d in COMPASS[way])
    return np.broadcast_to(grid[rows, columns], grid.shape)
