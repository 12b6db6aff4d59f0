"""The `Solver`'s vote and stop rules on arrays: all inputs, orders and lengths in one pass.

It serves the search alone. A property test holds it to the `Solver`.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from abduce.optimize.tuning.estimates import Floats
from abduce.optimize.tuning.ladder import Ladder
from abduce.optimize.tuning.pool import NO_ANSWER, RIGHT, Pool
from abduce.programs.stop import Stop

UNITS = 10_000
"""Of a vote. Whole numbers tie where the `Solver`'s rounded weights do."""
RADIX = 4096

Indices = NDArray[np.intp]


class Outcome(NamedTuple):
    """By task and order."""

    scores: Floats
    costs: Floats


def climb(pool: Pool, ladder: Ladder) -> Iterator[Outcome]:
    """What the ladder's plan of one rung gives, then that of two, and so on."""
    _, _, inputs, orders = pool.shelves[0].entries.shape
    starts = np.flatnonzero([True, *(pool.task_of[1:] != pool.task_of[:-1])])
    sizes = np.diff([*starts, inputs])
    answers = max(int(shelf.entries["answer"].max()) for shelf in pool.shelves)
    tally = _Tally(inputs * orders, max(answers, RIGHT + 1) + 1)
    is_open = np.ones(inputs * orders, bool)
    usd = np.zeros(inputs * orders)
    drawn: Counter[int] = Counter()

    def by_task(values: Floats | NDArray[np.bool_]) -> Floats:
        return np.add.reduceat(values.reshape(inputs, orders), starts, dtype=float)

    stage, task_is_open = 0, is_open.copy()
    for rung in ladder.rungs:
        if rung.stage != stage:
            stage, rows = rung.stage, np.flatnonzero(is_open)
            is_open[rows] = ~tally.reached(rows, ladder.stop)
            task_is_open = np.repeat(by_task(is_open) > 0, sizes, axis=0).ravel()
        for layer in pool.shelves[rung.shelf].entries[drawn[rung.shelf]]:
            entries = layer.ravel()
            # A program bought for one input of a task also votes on those that have stopped.
            bought = np.where(entries["shared"], task_is_open, is_open)
            usd += entries["usd"] * bought
            weight, answered = ladder.weights[rung.shelf], entries["answer"] != NO_ANSWER
            tally.assumed += entries["heft"] * weight * (bought & ~answered)
            rows = np.flatnonzero(bought & answered)
            tally.add(rows, entries[rows], weight)
        drawn[rung.shelf] += 1
        yield Outcome(by_task(tally.solved) / sizes[:, None], by_task(usd))


class _Tally:
    """`programs.vote.tally` for many rows at once, by row and answer."""

    def __init__(self, rows: int, answers: int) -> None:
        self.solved = np.zeros(rows, bool)
        """Whether the right answer is among the first two."""
        self.assumed = np.zeros(rows)
        """The weight of stand-ins, which the stop rules credit to the leading answer."""
        shape = 5, rows, answers
        self._weight, self._passed, self._backers, self._arrival, self._standing = np.zeros(
            shape, np.int64
        )
        self._added = 0

    def add(self, rows: Indices, entries: NDArray[np.void], weight: float) -> None:
        at = rows, entries["answer"]
        self._added += 1
        self._arrival[at] = np.where(self._backers[at], self._arrival[at], self._added)
        self._backers[at] += 1
        self._weight[at] += np.rint(entries["heft"] * weight * UNITS).astype(np.int64)
        self._passed[at] = np.maximum(self._passed[at], entries["passed"])
        # One number that sorts as the vote does: by weight, then failing programs, then arrival.
        votes = self._weight[at]
        merit = np.where(votes, votes * RADIX**2, self._passed[at] * RADIX + self._backers[at])
        self._standing[at] = merit * RADIX - self._arrival[at]
        standing = self._standing[rows]
        right = standing[:, RIGHT]
        self.solved[rows] = (right > 0) & (np.count_nonzero(standing > right[:, None], axis=1) < 2)

    def reached(self, rows: Indices, stop: Stop) -> NDArray[np.bool_]:
        second, first = np.partition(self._weight[rows], -2, axis=1)[:, -2:].T
        return np.asarray(stop.by_weight(first / UNITS + self.assumed[rows], second / UNITS))
