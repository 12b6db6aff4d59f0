"""Runs the best few plans for real, since a replay only estimates judges and missing samples."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
import optuna
from optuna.pruners import BasePruner, WilcoxonPruner
from optuna.trial import TrialState

from abduce.eval import Gain, Problem
from abduce.eval.harness import Harness
from abduce.optimize.tuning.cascade import safe_price, standard_error
from abduce.programs import Plan, Solver

FIRST_LAP = 8
"""Tasks. Each further lap doubles the number run."""
RISK = 0.05


class Race:
    """A second Optuna study, whose pruner drops the finalists that fall behind.

    It is not stored: the cache holds all that it buys.
    """

    def __init__(self, harness: Harness, start: Solver, price: float, pruner: BasePruner) -> None:
        self._harness, self._start, self._price = harness, start, price
        self._study = optuna.create_study(direction="maximize", pruner=pruner)
        self.pruned = 0

    def winner(self, plans: Sequence[Plan], problems: Sequence[Problem]) -> Plan | None:
        """The first that keeps to the price, unless a later one is clearly better.

        The starting plan need only be as good and as cheap.
        """
        winner, best_scores, best_costs = None, list[float](), list[float]()
        for plan in plans:
            if not (ran := self._run(plan, problems)):
                self.pruned += 1
                continue
            scores, costs = ran
            gain = Gain(scores, best_scores or scores)
            is_as_good = gain.mean >= 0 and round(sum(costs) - sum(best_costs), 9) <= 0
            if not winner or gain.is_clear(RISK) or (plan == self._start.plan and is_as_good):
                winner, best_scores, best_costs = plan, scores, costs
        return winner

    def _run(
        self, plan: Plan, problems: Sequence[Problem]
    ) -> tuple[list[float], list[float]] | None:
        """Its scores and costs by task; None if it is pruned or too dear."""
        trial, solver = self._study.ask(), self._start.with_plan(plan)
        by_task = isinstance(self._study.pruner, WilcoxonPruner)  # the others want a running mean
        scores, costs = list[float](), list[float]()
        while (done := len(scores)) < len(problems):
            for run in self._harness.run(solver, problems[done : max(FIRST_LAP, 2 * done)]):
                scores.append(run.score.score)
                costs.append(run.score.cost_usd)
                trial.report(scores[-1] if by_task else fmean(scores), len(scores))
            if len(scores) < len(problems):
                least = fmean(costs) - 2 * standard_error(np.array(costs))
                is_out = round(least, 12) > self._price or trial.should_prune()
            elif plan.select.by == "vote" and plan != self._start.plan:
                # The replay has priced it over many orders, and this is only one.
                is_out = round(fmean(costs) - standard_error(np.array(costs)), 12) > self._price
            else:
                is_out = safe_price(np.array(costs)) > self._price
            if is_out:
                self._study.tell(trial, state=TrialState.PRUNED)
                return None
        self._study.tell(trial, fmean(scores))
        return scores, costs
