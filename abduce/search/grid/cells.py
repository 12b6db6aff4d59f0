"""Primitives that tell each cell something about its surroundings, or draw from them."""

import numpy as np
import scipy

from abduce.search.grid.geometry import COMPASS, SLANTS, WAYS, Grid, orient, overlay, shift

FANS = {
    "in its row": ["left", "right"],
    "in its column": ["up", "down"],
    "straight": list(WAYS),
    "diagonally": list(SLANTS),
    "any way": list(COMPASS),
}


def seen(grid: Grid, way: str) -> Grid:
    """The first colour of `grid` seen looking `way`."""
    if way in FANS:
        return np.asarray(np.max([seen(grid, one) for one in FANS[way]], 0))
    down, right = COMPASS[way]
    out = shift(grid, -down, -right)
    for reach in (2**power for power in range(max(grid.shape).bit_length())):
        out = np.where(out, out, shift(out, -down * reach, -right * reach))
    return out


def between(grid: Grid, fan: str) -> Grid:
    """The colour of `grid` seen on both sides `fan`."""
    views = {COMPASS[way]: seen(grid, way) for way in FANS[fan]}
    return np.asarray(np.max([view * (view == views[-d, -r]) for (d, r), view in views.items()], 0))


def walls(grid: Grid) -> Grid:
    """The number of straight ways in which it sees `grid`."""
    return np.asarray(np.count_nonzero([seen(grid, way) for way in WAYS], axis=0))


def around(grid: Grid, fan: str) -> Grid:
    return np.stack([shift(grid, *COMPASS[way]) for way in FANS[fan]])


def neighbours(grid: Grid, fan: str) -> Grid:
    """The number of its neighbours (`fan`) that are coloured in `grid`."""
    return np.asarray(np.count_nonzero(around(grid, fan), axis=0))


def alike(grid: Grid, fan: str) -> Grid:
    """The number of its neighbours (`fan`) of its own colour."""
    return np.asarray((around(grid + 1, fan) == grid + 1).sum(0))


def beside(grid: Grid, fan: str, which: str) -> Grid:
    """The commonest `which` among its neighbours (`fan`)."""
    near = around(grid, fan)
    near = near * (near != grid) if which == "other colour" else near
    votes = (near == np.arange(11)[:, None, None, None]).sum(1)
    votes[0] = 0
    return np.asarray(votes.argmax(0))


def block(grid: Grid, side: int) -> Grid:
    """The number of one-colour squares of side `side` that hold it."""
    height = min(side, len(grid))
    windows = np.lib.stride_tricks.sliding_window_view(grid, (height, side))
    corners = np.pad(np.ptp(windows, axis=(2, 3)) == 0, ((0, height - 1), (0, side - 1)))
    return np.asarray(np.sum([shift(corners, *at) for at in np.ndindex(height, side)], 0))


def distance(grid: Grid, metric: str) -> Grid:
    """Its `metric` distance from `grid`."""
    return np.asarray(scipy.ndimage.distance_transform_cdt(grid == 0, metric))


def nearest(grid: Grid) -> Grid:
    """The colour of the nearest cell of `grid`."""
    _, where = scipy.ndimage.distance_transform_edt(grid == 0, return_indices=True)
    return np.asarray(grid[tuple(where)])


def enclosed(grid: Grid) -> Grid:
    """The number of times that `grid` walls it in."""
    return np.asarray(scipy.ndimage.binary_fill_holes(grid) & (grid == 0), int)


def far_end(grid: Grid, way: str) -> Grid:
    """The colour at the edge of the grid, looking `way`."""
    rows, columns = ({-1: slice(1), 0: slice(None), 1: slice(-1, None)}[d] for d in COMPASS[way])
    return np.broadcast_to(grid[rows, columns], grid.shape)


def remainder(numbers: Grid, divisor: int) -> Grid:
    """The remainder by `divisor` of `numbers`."""
    return np.where(numbers < 0, -1, numbers % divisor)


def stamp(grid: Grid, anchors: Grid, marks: list[tuple[int, int, int]]) -> Grid:
    """Around `anchors`, draw (down, right, colour or -1 for its own) `marks`."""
    for down, right, colour in marks:
        moved = shift(anchors, down, right)
        grid = np.where(moved, moved if colour < 0 else colour, grid)
    return grid


def matches(known: Grid, image: Grid) -> Grid:
    """For each offset of `image` on `known`: the cells that agree, or 0 if any disagree.

    Zeros are unknown, and match anything. Negative offsets wrap round.
    """
    size = np.add(known.shape, image.shape).tolist()
    a, b = (np.fft.rfft2([x > 0, x, x * x], size) for x in (known, image))
    b = b.conj()
    shared, clash = np.fft.irfft2([a[0] * b[0], a[2] * b[0] - 2 * a[1] * b[1] + a[0] * b[2]], size)
    return np.asarray(np.where(clash < 0.5, shared.round(), 0))


def placed(grid: Grid, image: Grid, offset: int) -> Grid:
    """`image` in a frame like `grid`, at a flat offset into the result of `matches`."""
    frame = np.pad(image, [(0, length) for length in grid.shape])
    return np.roll(frame, divmod(offset, frame.shape[1]), (0, 1))[: len(grid), : grid.shape[1]]


def repair(grid: Grid, hole: int, hows: tuple[str, ...], most: int) -> Grid:
    """Redraw `hole` from up to `most` of the pattern's best matches with itself `hows`."""
    known = np.where(grid == hole, 0, grid + 1)
    found = []
    for how in hows:
        scores = matches(known, orient(known, how)).ravel()
        scores[0] *= how != "as it is"
        best = np.argsort(-scores, kind="stable")[:most]
        found += [(-scores[at], how, at) for at in best if scores[at] > 1]
    for _ in range(max(grid.shape)):
        before = known
        for _, how, at in sorted(found)[:most]:
            known = overlay(known, placed(known, orient(known, how), at))
        if known.all() or (known == before).all():
            break
    return np.where(known, known - 1, grid)


def extend(grid: Grid, height: int, width: int) -> Grid:
    """Continue the pattern to `height` by `width`."""
    for length in (height, width):
        period = next(p for p in range(1, len(grid) + 1) if (grid[p:] == grid[:-p]).all())
        grid = grid[np.arange(length) % period].T
    return grid


def complete(grid: Grid, model: Grid, hows: tuple[str, ...]) -> Grid:
    """Complete each partial copy of this, `hows`: `model`."""
    labels, count = scipy.ndimage.label(grid, np.ones((3, 3)))
    images = [orient(model, how) for how in hows]
    # The model's background must lie on background too.
    scores = np.array([matches(grid, np.where(image, image, 11)).ravel() for image in images])
    out, free = grid.copy(), grid > 0
    for best in np.argsort(-scores, axis=None, kind="stable")[: 8 * min(count, 20)]:
        which, at = divmod(int(best), scores.shape[1])
        copy = placed(grid, images[which], at)
        touched = np.isin(labels, labels[(copy > 0) & (grid > 0)])
        if scores[which, at] and (free & (copy > 0))[touched].all():
            out, free = overlay(out, copy), free & ~touched
    return out
