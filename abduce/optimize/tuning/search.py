"""The Optuna study that searches the space. Its trials replay the pool, and so are free."""

from collections.abc import Callable, Iterable, Iterator

import optuna
from optuna.samplers import BaseSampler
from optuna.storages import BaseStorage
from optuna.trial import FixedTrial, FrozenTrial, TrialState

from abduce.cache import digest
from abduce.optimize.tuning.cascade import Cascade, fill, standard_error
from abduce.optimize.tuning.pool import Pool
from abduce.optimize.tuning.sources import repeated
from abduce.optimize.tuning.space import Params, Space
from abduce.programs.plan import Plan, Stage

FORMAT = 2
"""It is part of a study's name, so studies of other formats in the same storage are left alone."""
SHORTLIST = 4
"""So many of the best trials are tried at another price, beside the rules of thumb."""


class Search:
    """Trials have two objectives, score and cost, and each fills the price as far as it can."""

    def __init__(self, pool: Pool, price: float) -> None:
        self._pool, self._price, self._space = pool, price, Space(pool)
        self.trials: list[FrozenTrial] = []
        """The finished ones, whoever ran them."""
        self.calls_used = 0
        self._plans: dict[int, Cascade | None] = {}

    def optimize(
        self, storage: BaseStorage, name: str, trials: int, sampler: Callable[[int], BaseSampler]
    ) -> Iterator[int]:
        """Until the study has so many trials. Gives their number after each."""
        study = optuna.create_study(
            storage=storage,
            study_name=f"abduce-{digest(FORMAT, name, self._pool.identity())[:32]}",
            directions=["maximize", "minimize"],
            load_if_exists=True,
        )
        study.set_user_attr("format", FORMAT)
        first = self._space.first_trials()
        self.trials = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        while (done := len(self.trials)) < trials:
            if done < len(first):
                study.enqueue_trial(first[done])
            trial = study.ask()
            study.sampler = sampler(trial.number)
            cascade = fill(self._pool, self._space.suggest(trial), self._price)
            trial.set_constraint("no plan keeps to the price", cascade is None)
            study.tell(
                trial,
                (cascade.scores.mean(), cascade.costs.mean()) if cascade else (0, self._price),
            )
            self._plans[trial.number] = cascade
            self.calls_used += cascade.samples if cascade else 0
            self.trials = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
            yield len(self.trials)

    def best(self, price: float, **changes: object) -> Plan | None:
        """The plan for any price. Before there are trials, the rules of thumb stand in.

        The best of many trials was partly lucky. So each is held against a plain plan, and the
        winner is the one whose gain is largest after its standard error is taken off. Ties go to
        the plainer.
        """
        for trial in self.trials:
            if trial.number not in self._plans:  # another worker's, or an earlier run's
                self._plans[trial.number] = self._fill(trial.params, self._price)
        tried = [(t.params, plan) for t in self.trials if (plan := self._plans[t.number])]
        plans, first = [plan for _, plan in tried], self._space.first_trials()
        if changes or price != self._price or not plans:
            top = sorted(tried, key=lambda pair: -pair[1].scores.mean())[:SHORTLIST]
            shortlist = first[: len(self.trials) or None] + [params for params, _ in top]
            plans = self._filled([params | changes for params in shortlist], price)
        single = sorted(self._filled(self._least(), price), key=lambda plan: plan.price)
        if not (plain := single + plans[:1]):
            return None
        reference = max(plain, key=lambda plan: plan.scores.mean())

        def sure_gain(plan: Cascade) -> float:
            gains = plan.scores - reference.scores
            return round(float(gains.mean()) - standard_error(gains), 9)

        return max([*plain, *plans], key=sure_gain).plan()

    def finalists(self) -> list[Plan]:
        """The best, and two to fall back on: one with no judge, and one that costs less."""
        best = self.best(self._price)
        voting = self.best(self._price, judge=None) if self._pool.verdicts else None
        return [
            plan for plan in dict.fromkeys([best, voting, self.best(0.8 * self._price)]) if plan
        ]

    def widest(self) -> Plan | None:
        """A plan that keeps every sample that the price allows, for a judge to choose among."""
        choices = self._space.suggest(FixedTrial(self._space.usual() | {"level": 3}))
        cascade = fill(self._pool, choices, self._price, trim=False)
        return cascade.plan() if cascade else None

    def bare(self) -> Plan:
        """Two answers of the most accurate model, direct ones if the pool has any."""
        ranked = [self._pool.samples[at].source for at in self._space.by_skill]
        source = min(ranked, key=lambda item: (item.channel != "text", item.channel == "search"))
        return Plan(stage=(Stage(sources=tuple(repeated(source, 2 if source.needs() else 1))),))

    def lowest_price(self) -> float:
        return min(cascade.price for cascade in self._filled(self._least(), float("inf")))

    def _least(self) -> list[Params]:
        return [self._space.alone(at, 1) for at in range(len(self._pool.samples))]

    def _fill(self, params: Params, price: float) -> Cascade | None:
        return fill(self._pool, self._space.suggest(FixedTrial(params)), price)

    def _filled(self, trials: Iterable[Params], price: float) -> list[Cascade]:
        return [cascade for params in trials if (cascade := self._fill(params, price))]
