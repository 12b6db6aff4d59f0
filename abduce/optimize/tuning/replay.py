"""The search on a recording: Optuna turns a ladder's knobs, and the price sets its length."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from optuna import Trial
from optuna.trial import FrozenTrial

from abduce.optimize.tuning.estimates import Floats, gain_in_errors, merit, safe_price
from abduce.optimize.tuning.ladder import RANGES, Knobs, Ladder, Record
from abduce.optimize.tuning.pool import Pool
from abduce.optimize.tuning.simulate import climb
from abduce.programs import Plan
from abduce.programs.plan import Stage

BEST_SHARE = 0.25
"""The trials' answer is the mean knobs of this share of them: the very best one was lucky."""
CLEAR_GAIN = 2
"""In standard errors."""


class _Climbed(NamedTuple):
    ladder: Ladder
    length: int
    scores: Floats
    costs: Floats
    """By task, averaged over orders."""

    def undercuts(self, other: "_Climbed") -> bool:
        """Whether it loses on no task, at half the cost or less.

        A smaller saving is not worth the risk: late samples decide few tasks, so a few dozen
        tasks may not show what they are good for.
        """
        loses = (self.scores < other.scores - 1e-9).any()
        saving = other.costs.sum() - self.costs.sum()
        return not loses and bool(saving > 0 and saving >= self.costs.sum())


class ReplaySearch:
    trials_between_saves = 50

    def __init__(self, pool: Pool, price: float) -> None:
        self._pool = pool
        self._price = price
        self._record = Record.of(pool)
        self._entry_prices = [self._entry_price(at) for at in range(len(pool.shelves))]

    def first_trials(self) -> list[dict[str, Any]]:
        return [Knobs()._asdict()]

    def propose(self, earlier: Sequence[FrozenTrial]) -> None:
        """Every trial is free, so every one is the sampler's."""

    def run(self, trial: Trial, earlier: Sequence[FrozenTrial]) -> float:
        knobs = Knobs(*(trial.suggest_float(name, *RANGES[name]) for name in Knobs._fields))
        tried = self._climbed(knobs, self._price)
        return merit(tried.scores, tried.costs, self._price)

    def finish(self, trials: Sequence[FrozenTrial]) -> None:
        """A replay calls no judge, so there are no finalists to try one on."""

    def choose(self, trials: Sequence[FrozenTrial], price: float) -> Plan | None:
        """The default knobs' plan, unless the trials found a clearly better or cheaper one."""
        if self.cheapest(trials) > price:
            return None
        ranked = sorted(trials, key=lambda trial: -(trial.value or 0))
        best = ranked[: 1 + int(BEST_SHARE * len(ranked))]
        settings = [Knobs(**trial.params) for trial in best] or [Knobs()]
        found = self._climbed(Knobs(*np.mean(settings, axis=0).tolist()), price)
        default = self._climbed(Knobs(), price)
        is_better = gain_in_errors(found.scores, default.scores) > CLEAR_GAIN
        chosen = found if is_better or found.undercuts(default) else default
        return chosen.ladder.plan(self._pool, chosen.length)

    def cheapest(self, trials: Sequence[FrozenTrial]) -> float:
        return min(self._entry_prices)

    def bare(self) -> Plan:
        """Two answers of the most accurate model, direct ones if the recording has any."""
        record, shelves = self._record, self._pool.shelves

        def fitness(at: int) -> tuple[bool, bool, float]:
            channel = shelves[at].origin.channel
            return channel == "text", channel != "search", record.skill[at] * record.answer_rate[at]

        source = shelves[max(range(len(shelves)), key=fitness)].source(2, 1.0)
        return Plan(stage=(Stage(sources=(source,)),))

    def _climbed(self, knobs: Knobs, price: float) -> _Climbed:
        """As far up the knobs' ladder as the price allows."""
        shelves = [at for at, entry in enumerate(self._entry_prices) if entry <= price]
        ladder = Ladder.build(self._record, knobs, shelves)
        rungs = (
            _Climbed(ladder, length, outcome.scores.mean(axis=1), outcome.costs.mean(axis=1))
            for length, outcome in enumerate(climb(self._pool, ladder), 1)
        )
        affordable = [*takewhile(lambda rung: safe_price(rung.costs) <= price, rungs)]
        top = affordable[-1]
        plateau = takewhile(lambda rung: np.allclose(rung.scores, top.scores), reversed(affordable))
        *_, lowest = plateau  # a peak further down is noise
        return lowest if lowest.undercuts(top) else top

    def _entry_price(self, shelf: int) -> float:
        first = next(climb(self._pool, Ladder.build(self._record, Knobs(), [shelf])))
        return float(safe_price(first.costs.mean(axis=1)))
