"""The Optuna study that searches the space. Its trials replay the pool, and so are free."""

from collections.abc import Callable, Iterator

import optuna
from optuna.samplers import BaseSampler
from optuna.storages import BaseStorage
from optuna.trial import FixedTrial, FrozenTrial, TrialState

from abduce.cache import digest
from abduce.optimize.tuning.cascade import Cascade, fill
from abduce.optimize.tuning.pool import Pool
from abduce.optimize.tuning.sources import repeated
from abduce.optimize.tuning.space import Params, Space
from abduce.programs.plan import Plan, Stage

FORMAT = 2
"""It is part of a study's name, so studies of other formats in the same storage are left alone."""
SHORTLIST = 10
"""How many of the best trials are tried again at another price."""


class Search:
    """Trials have two objectives, score and cost, and each fills the price as far as it can."""

    def __init__(self, pool: Pool, price: float) -> None:
        self._pool, self._price, self._space = pool, price, Space(pool)
        self.trials: list[FrozenTrial] = []
        """The finished ones, whoever ran them."""
        self.calls_used = 0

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
        first = list(self._space.first_trials())
        self.trials = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        while (done := len(self.trials)) < trials:
            if done < len(first):
                study.enqueue_trial(first[done])
            trial = study.ask()
            study.sampler = sampler(trial.number)
            cascade = fill(self._pool, self._space.suggest(trial), self._price)
            trial.set_constraint("no plan keeps to the price", cascade is None)
            study.tell(trial, _values(cascade) if cascade else (0, self._price))
            self.calls_used += cascade.samples if cascade else 0
            self.trials = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
            yield len(self.trials)

    def best(self, price: float, **changes: object) -> Plan | None:
        """The most accurate for any price; of equals, the cheapest and then the shortest.

        Before there are trials, it is the best that the rules of thumb suggest.
        """
        ranked = sorted(self.trials, key=lambda trial: (-trial.values[0], trial.values[1]))
        shortlist = [trial.params for trial in ranked[:SHORTLIST]] or self._space.first_trials()
        plans = self._filled([params | changes for params in shortlist], price)
        plans = plans or self._filled(self._least(), price)
        return min(plans, key=_standing).plan() if plans else None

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

    def _filled(self, trials: list[Params], price: float) -> list[Cascade]:
        choices = (self._space.suggest(FixedTrial(params)) for params in trials)
        return [cascade for item in choices if (cascade := fill(self._pool, item, price))]


def _values(cascade: Cascade) -> tuple[float, float]:
    return round(float(cascade.scores.mean()), 9), round(float(cascade.costs.mean()), 12)


def _standing(cascade: Cascade) -> tuple[float, float, int]:
    score, cost = _values(cascade)
    return -score, cost, len(cascade.taken)
