"""Seeded makers of grid puzzles, each with its rule written without the synthesizer's help."""

import numpy as np

from abduce.tasks import make_task


def noise(rng, density=0.7):
    shape = rng.integers(4, 7, 2)
    return rng.integers(1, 10, shape) * (rng.random(shape) < density)


def boxes(rng, colours, smallest=2):
    """A grid with one rectangle of each colour, apart and of different areas, and their slices."""
    while True:
        grid, slices = np.zeros(rng.integers(12, 16, 2), int), []
        for colour in colours:
            height, width = rng.integers(smallest, 6, 2)
            top, left = rng.integers(1, np.subtract(grid.shape, (height, width)))
            if grid[top - 1 : top + height + 1, left - 1 : left + width + 1].any():
                break
            slices.append(np.s_[top : top + height, left : left + width])
            grid[slices[-1]] = colour
        if len({grid[box].size for box in slices}) == len(colours):
            return grid, sorted(slices, key=lambda box: grid[box].size)


def mirrored(rng):
    grid = noise(rng)
    return grid, grid[:, ::-1]


def mirror_tiled(rng):
    grid = noise(rng)
    return grid, np.block([[grid, grid[:, ::-1]], [grid[::-1], grid[::-1, ::-1]]])


def largest_cut_out(rng):
    grid, slices = boxes(rng, rng.integers(1, 10, 3))
    return grid, grid[slices[-1]]


def holes_filled(rng):
    grid, slices = boxes(rng, [3, 3], smallest=3)
    filled = grid.copy()
    for box in slices:
        grid[box][1:-1, 1:-1], filled[box][1:-1, 1:-1] = 0, 4
    return grid, filled


def smallest_recoloured_on_any_ground(rng):
    grid, slices = boxes(rng, [1, 1, 1])
    grid[grid == 0] = rng.integers(3, 10)
    recoloured = grid.copy()
    recoloured[slices[0]] = 2
    return grid, recoloured


def panels_compared(rng):
    first, second = rng.integers(0, 2, (2, 5, 4))
    return np.hstack([first, np.full((5, 1), 5), 2 * second]), 3 * (first != second)


def pattern_repaired(rng):
    whole = np.tile(rng.integers(1, 10, rng.integers(2, 5, 2)), (7, 7))[:13, :13]
    top, left = rng.integers(0, 9, 2)
    grid = whole.copy()
    grid[top : top + 3, left : left + 4] = 0
    return grid, whole


def bar_slid_to_a_wall(rng):
    start, length, gap = rng.integers(1, 5, 3) + 1
    bar, end = [rng.integers(1, 5)] * length, [9] + [0] * rng.integers(3, 6)
    grid, slid = [0] * start + bar + [0] * gap + end, [0] * (start + gap) + bar + end
    return np.array([grid]), np.array([slid])


def marks_stamped(rng):
    grid = np.zeros((12, 12), int)
    grid[rng.integers(2, 4), rng.integers(2, 10)] = grid[
        rng.integers(8, 10), rng.integers(2, 10)
    ] = 5
    return grid, grid + sum(
        np.roll(grid // 5 * c, by, (0, 1)) for c, by in ((1, (-1, 2)), (7, (2, 1)))
    )


PUZZLES = [
    mirrored,
    mirror_tiled,
    largest_cut_out,
    holes_filled,
    smallest_recoloured_on_any_ground,
    panels_compared,
    pattern_repaired,
    bar_slid_to_a_wall,
    marks_stamped,
]


def posed(puzzle, examples=4):
    """A task of `puzzle` with two test inputs, and their answers."""
    rng = np.random.default_rng(0)
    pairs = [puzzle(rng) for _ in range(examples + 2)]
    tests, answers = zip(*pairs[examples:], strict=True)
    return make_task(pairs[:examples], tests), [answer.tolist() for answer in answers]


def run(program, grid):
    scope = {}
    exec(program, scope)
    return scope["transform"](np.array(grid)).tolist()
