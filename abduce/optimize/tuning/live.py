"""The search on live models: plans race over the same tasks, and buy only what they reach."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from optuna import Trial, TrialPruned
from optuna.trial import FixedTrial, FrozenTrial, TrialState

from abduce.eval import Problem
from abduce.optimize.tuning.estimates import (
    as_weight,
    gain_in_errors,
    merit,
    safe_price,
    skills,
    standard_error,
)
from abduce.optimize.tuning.measure import Bench, Run
from abduce.optimize.tuning.space import Space
from abduce.programs import Plan, load_plan
from abduce.programs.plan import Select
from abduce.programs.source import EVERY_MODEL, Source

FIRST_LAP = 4
"""Tasks. Each further lap doubles the number run."""
PRUNE_ERRORS = 1.5
"""A plan is dropped when it is so many standard errors too dear, or behind the best."""
REUSE = 18
"""The sampler, which may buy, gets a turn once each reply has served so many times on average."""
NEIGHBOURS = 40
LEAST_CALL_LIMIT = 32
JUDGES = 1, 3
JUDGE_THRESHOLD = 0.66


class Entrant(NamedTuple):
    """A plan with its score and cost on each task that it has run."""

    plan: Plan
    scores: list[float]
    costs: list[float]

    def after(self, runs: Sequence[Run]) -> "Entrant":
        scores = [*self.scores, *(run.score.score for run in runs)]
        return Entrant(self.plan, scores, [*self.costs, *(run.score.cost_usd for run in runs)])

    @property
    def price(self) -> float:
        return float(safe_price(self.costs))

    def is_behind(self, other: "Entrant", errors: float) -> bool:
        return round(gain_in_errors(other.scores[: len(self.scores)], self.scores), 6) > errors


class LiveSearch:
    trials_between_saves = 1

    def __init__(
        self,
        bench: Bench,
        problems: Sequence[Problem],
        price: float,
        before_lap: Callable[[float], None],
    ) -> None:
        """`before_lap` may raise to end the search. It is told what the starting plan and the
        best so far cost together, a task.
        """
        self._bench = bench
        self._problems = problems
        self._price = price
        self._before_lap = before_lap
        self._space = Space(bench.start)
        self._others: list[Entrant] = []
        """Entrants that are no trials: the starting plan, then the finalists' variants."""
        self._others.append(self._race(bench.start.plan, []))
        if all(problem.task.id in bench.refused for problem in problems):
            raise bench.refused[problems[0].task.id]

    def first_trials(self) -> list[dict[str, Any]]:
        return self._space.first_trials()

    def propose(self, earlier: Sequence[FrozenTrial]) -> dict[str, Any] | None:
        """While replies are not yet well reused, a new plan near a good one that is paid for."""
        parents = [trial for trial in earlier if trial.state == TrialState.COMPLETE] or earlier
        if not parents or self._bench.calls_used >= REUSE * self._bench.calls_bought:
            return None
        chance = Random(len(earlier))
        tried = {item.plan for item in self._entrants(earlier)}
        for _ in range(NEIGHBOURS):
            parent = max(chance.choices(parents, k=2), key=lambda trial: trial.value or 0)
            params = self._space.neighbour(parent.params, chance)
            plan = self._space.suggest(FixedTrial(params))
            if plan not in tried and self._bench.is_paid_for(plan, self._problems):
                return params
        return None

    def run(self, trial: Trial, earlier: Sequence[FrozenTrial]) -> float:
        plan = self._space.suggest(trial)
        excess = plan.most_calls() - max(2 * self._bench.start.plan.most_calls(), LEAST_CALL_LIMIT)
        if excess > 0:  # even its first lap could cost more than the rest of the search
            trial.set_constraint("calls", excess)
            raise TrialPruned
        entrant = self._race(plan, earlier)
        stored = entrant._asdict() | {"plan": plan.model_dump(mode="json")}
        trial.set_user_attr("entrant", stored)
        trial.set_constraint("usd", entrant.price - self._price)
        value = merit(entrant.scores, entrant.costs, self._price)
        if len(entrant.scores) < len(self._problems):
            trial.report(value, len(entrant.scores))
            raise TrialPruned
        return value

    def finish(self, trials: Sequence[FrozenTrial]) -> None:
        """Fits vote weights to the finalists, and tries judges on them."""
        select = self._bench.start.plan.select
        if select.by != "judge":
            select = Select(by="judge", model=select.model, threshold=JUDGE_THRESHOLD)
        # The plan for half the price leaves room for judges.
        chosen = (self.choose(trials, price) for price in (self._price, self._price / 2))
        for plan in dict.fromkeys(filter(None, chosen)):
            voting = plan.model_copy(update={"select": Select()})
            variants = [_weighted(voting, self._bench.measure(voting, self._problems))]
            for judges in JUDGES:
                panel = select.model_copy(update={"judges": judges})
                variants.append(plan.model_copy(update={"select": panel}))
            for variant in variants:
                self._others.append(self._race(variant, trials))

    def choose(self, trials: Sequence[FrozenTrial], price: float) -> Plan | None:
        """The cheapest plan within one standard error of the best; of equals, the simplest."""
        field = self._field(trials, price)
        best = _best(field)
        close = [item for item in field if best and not item.is_behind(best, errors=1)]

        def burden(item: Entrant) -> tuple[float, float, int]:
            return round(sum(item.costs), 9), -sum(item.scores), item.plan.most_calls()

        return min(close, key=burden).plan if close else None

    def cheapest(self, trials: Sequence[FrozenTrial]) -> float:
        """A pruned plan's price is a guess, so the cheapest one runs on every task first."""
        lowest = min(self._entrants(trials), key=lambda item: item.price)
        runs = self._bench.measure(lowest.plan, self._problems)
        self._others.append(Entrant(lowest.plan, [], []).after(runs))
        return min(item.price for item in self._field(trials, np.inf))

    def bare(self) -> Plan:
        return load_plan("direct")

    def _race(self, plan: Plan, trials: Sequence[FrozenTrial]) -> Entrant:
        """`plan` on more and more tasks, until it has run them all or is out of the race."""
        best = _best(self._field(trials, self._price))
        entrant = Entrant(plan, [], [])
        while (done := len(entrant.scores)) < len(self._problems):
            lap = self._problems[done : max(FIRST_LAP, 2 * done)]
            if done and self._is_beaten(entrant, best):
                # It gets no more money, but what is paid for still tells the sampler something.
                if not self._bench.is_paid_for(plan, lap):
                    break
            elif self._others:
                self._before_lap(self._others[0].price + (best.price if best else self._price))
            entrant = entrant.after(self._bench.measure(plan, lap))
        return entrant

    def _is_beaten(self, entrant: Entrant, best: Entrant | None) -> bool:
        least = np.mean(entrant.costs) - PRUNE_ERRORS * standard_error(entrant.costs)
        return bool(least > self._price or (best and entrant.is_behind(best, PRUNE_ERRORS)))

    def _entrants(self, trials: Sequence[FrozenTrial]) -> list[Entrant]:
        return [*self._others, *stored_entrants(trials)]

    def _field(self, trials: Sequence[FrozenTrial], price: float) -> list[Entrant]:
        """Those that ran every task and kept to the price."""
        whole = (item for item in self._entrants(trials) if len(item.scores) == len(self._problems))
        return [item for item in whole if item.price <= price]


def stored_entrants(trials: Sequence[FrozenTrial]) -> list[Entrant]:
    stored = filter(None, (trial.user_attrs.get("entrant") for trial in trials))
    return [Entrant(load_plan(item["plan"]), item["scores"], item["costs"]) for item in stored]


def _best(field: Sequence[Entrant]) -> Entrant | None:
    return max(field, key=lambda item: (sum(item.scores), -sum(item.costs)), default=None)


def _weighted(plan: Plan, runs: Sequence[Run]) -> Plan:
    """`plan` with each source weighted by how often its votes in `runs` were right."""
    cast = [((run.score.id, vote.input), vote) for run in runs for vote in run.votes]
    if not cast:
        return plan
    origins = sorted({(vote.channel, vote.model) for _, vote in cast})
    columns = {key: at for at, key in enumerate(dict.fromkeys(key for key, _ in cast))}
    right, votes = np.zeros((2, len(origins), len(columns)))
    for key, vote in cast:
        at = origins.index((vote.channel, vote.model)), columns[key]
        votes[at] += 1
        right[at] += vote.right
    fitted = skills(right, votes, [model for _, model in origins])

    def weighted(source: Source) -> Source:
        own = [
            skill
            for (channel, model), skill in zip(origins, fitted, strict=True)
            if channel == source.channel and source.model in (None, EVERY_MODEL, model)
        ]
        return source.model_copy(update={"weight": as_weight(np.mean(own))}) if own else source

    stages = [s.model_copy(update={"sources": tuple(map(weighted, s.sources))}) for s in plan.stage]
    return plan.model_copy(update={"stage": tuple(stages)})
