"""The `Solver`'s vote, stop rules and judge on arrays: every input and order at once.

A row is one input in one order. A property test holds this to the `Solver`.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from abduce.optimize.tuning.pool import NO_ANSWER, Floats, Pool
from abduce.programs.plan import Select
from abduce.programs.source import Source
from abduce.programs.stop import Stop

UNITS = 10_000
"""Of a vote. Whole numbers tie where the `Solver`'s rounded weights do."""
RADIX = 4096

Indices: TypeAlias = NDArray[np.intp]


class Tally:
    """Each answer has a cell for each order, which holds what that answer has gathered."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._inputs, self._order = np.divmod(
            np.arange(pool.sizes.sum() * pool.orders), pool.orders
        )
        self._grades = np.repeat(pool.grades, pool.orders)
        cells = np.zeros((7, len(self._grades)), np.int64)
        self._weight, self._votes, self._proofs, self._backers = cells[:4]
        self._passed, self._arrival, self._standing = cells[4:]
        # For each row: the cells of its two leading answers, and its sums over all answers.
        self._first, self._second, self._total, self._shown = np.zeros((4, len(self._order)), int)
        self._added = 0

    def add(self, rows: Indices, entries: NDArray[np.void], source: Source) -> None:
        """One candidate with an answer for each of these rows."""
        cells = entries["answer"] * self._pool.orders + self._order[rows]
        weight = source.weight * (
            entries["plausibility"] if getattr(source, "checked", False) else 1
        )
        units = np.rint(entries["vote"] * weight * UNITS).astype(np.int64)
        self._added += 1
        self._arrival[cells] = np.where(self._backers[cells], self._arrival[cells], self._added)
        self._passed[cells] = np.maximum(self._passed[cells], entries["passed"])
        self._backers[cells] += 1
        self._weight[cells] += units
        self._votes[cells] += units > 0
        self._proofs[cells] += entries["proves"]
        self._total[rows] += units
        self._shown[rows] += 1
        # One number that sorts as the vote does: by weight, then failing programs, then arrival.
        failing = self._passed[cells] * RADIX + self._backers[cells]
        merit = np.where(self._weight[cells], self._weight[cells] * RADIX**2, failing)
        self._standing[cells] = standing = merit * RADIX - self._arrival[cells]
        first, second = self._first[rows], self._second[rows]
        overtakes = standing > self._standing[first]
        follows = (cells != first) & (standing > self._standing[second])
        self._first[rows] = np.where(overtakes, cells, first)
        self._second[rows] = np.where(overtakes, first, np.where(follows, cells, second))

    def reached(self, stop: Stop) -> NDArray[np.bool_]:
        first, second = self._weight[self._first] / UNITS, self._weight[self._second] / UNITS
        agrees = self._votes[self._first] >= (stop.agree or np.inf)
        proven = stop.verified & (self._proofs[self._first] > 0)
        return np.asarray(stop.by_weight(first, second) | agrees | proven)

    def decide(self, select: Select) -> tuple[Floats, Floats]:
        """Each row's grade, and what its judges cost."""
        attempts, usd = np.array([self._first, self._second]), np.zeros(len(self._first))
        if select.by == "judge":
            attempts, usd = self._judged(select, attempts)
        return self._grades[attempts[: self._pool.attempts]].max(axis=0), usd

    def _judged(self, select: Select, voted: Indices) -> tuple[Indices, Floats]:
        """An estimate: the judges pick what they picked for the pool, if this plan has it too."""
        verdicts, at = self._pool.verdicts[str(select.model)], self._inputs
        is_clear = self._weight[self._first] >= select.threshold * np.maximum(self._total, 1)
        in_doubt = ~is_clear & (self._second != NO_ANSWER)
        answers = verdicts.picks[at, : select.judges].reshape(len(at), -1).T
        picks = answers * self._pool.orders + self._order
        on_offer = (self._backers[picks] > 0) | np.isin(answers, verdicts.invented)
        worth = np.tile([2, 1], select.judges)[:, None] * (on_offer & in_doubt & (answers > 0))
        cells = np.concatenate([voted, np.where(worth, picks, NO_ANSWER)])
        points = ((cells[:, None] == picks) * worth).sum(axis=1)
        attempts, rows = [], np.arange(len(at))
        for _ in range(2):
            best = np.lexsort((self._standing[cells], points), axis=0)[-1]
            attempts.append(cells[best, rows])
            points[cells == attempts[-1]] = -1
        reading = np.maximum(1, self._shown / verdicts.shown[at])
        return np.array(attempts), in_doubt * select.judges * verdicts.usd[at] * reading
