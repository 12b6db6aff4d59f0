"""Primitives that continue, repair or repeat a pattern."""

import numpy as np
import scipy

from abduce.search.grid.arrange import paste
from abduce.search.grid.geometry import POSES, Grid, orient, overlay, shift
from abduce.search.grid.shapes import Shapes

MOTIONS = {
    **{"shifted": POSES[:1], "flipped sideways": POSES[1:2], "upside down": POSES[2:3]},
    **{"mirrored": POSES[1:4], "turned": POSES[3:6], "in any pose": POSES},
}


def stamp(grid: Grid, anchors: Grid, marks: list[tuple[int, int, int]]) -> Grid:
    """Around each of `anchors`, mark (down, right, colour or -1 for its own): `marks`."""
    for down, right, colour in marks:
        moved = shift(anchors, down, right)
        grid = np.where(moved, moved if colour < 0 else colour, grid)
    return grid


def kaleidoscope(grid: Grid, pivot: Shapes, motion: str) -> Grid:
    """Add copies of the grid `motion` about the centre of `pivot`."""
    (shape,), out, marker = pivot, grid.copy(), np.zeros_like(grid)
    marker[shape.box] = 1
    for how in MOTIONS[motion]:
        paste(out, orient(grid, how), *(shape.centre - np.argwhere(orient(marker, how)).mean(0)))
    return overlay(grid, out)


def matches(known: Grid, image: Grid) -> Grid:
    """For each offset of `image` on `known`: the cells that agree, or 0 if any disagree.

    Zeros are unknown, and match anything. Negative offsets wrap round.
    """
    size = np.add(known.shape, image.shape).tolist()
    a, b = (np.fft.rfft2([x > 0, x, x * x], size, (1, 2)) for x in (known, image))
    b = b.conj()
    shared, clash = np.fft.irfft2([a[0] * b[0], a[2] * b[0] - 2 * a[1] * b[1] + a[0] * b[2]], size)
    return np.asarray(np.where(clash < 0.5, shared.round(), 0)).ravel()


def placed(grid: Grid, image: Grid, offset: int) -> Grid:
    """`image` in a frame like `grid`, at an offset that indexes the result of `matches`."""
    frame = np.zeros(np.add(grid.shape, image.shape), int)
    frame[: len(image), : image.shape[1]] = image
    return np.roll(frame, divmod(offset, len(frame.T)), (0, 1))[: len(grid), : grid.shape[1]]


def repair(grid: Grid, damaged: Grid, motion: str, most: int) -> Grid:
    """Redraw the cells where `damaged` from the pattern's `most` best self-matches, `motion`."""
    known, found = np.where(damaged, 0, grid + 1), []
    for how in MOTIONS[motion]:
        scores = matches(known, orient(known, how))
        scores[0] *= how != POSES[0]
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


def complete(grid: Grid, models: Shapes, motion: str) -> Grid:
    """Complete each partial copy, `motion`, of `models`."""
    labels, _ = scipy.ndimage.label(grid, np.ones((3, 3)))
    largest = sorted(models, key=lambda shape: -shape.size)[:3]
    images = [orient(shape.cells, how) for shape in largest for how in MOTIONS[motion]]
    found = []
    for which, image in enumerate(images):
        # The model's background must lie on background too, and a whole copy needs nothing.
        scores = matches(grid, np.where(image, image, 11))
        scores[scores == np.count_nonzero(image)] = 0
        best = np.argsort(-scores, kind="stable")[:30]
        found += [(-scores[at], which, at) for at in best if scores[at]]
    out, free = grid, grid > 0
    for _, which, at in sorted(found)[:60]:
        copy = placed(grid, images[which], at)
        touched = np.isin(labels, labels[(copy > 0) & (grid > 0)])
        if (free & (copy > 0))[touched].all():
            out, free = overlay(out, copy), free & ~touched
    return out
