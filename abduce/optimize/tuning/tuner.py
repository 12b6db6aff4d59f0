"""One tune from end to end: split the tasks, search, choose, measure on the rest, save."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from optuna.storages import BaseStorage
from optuna.trial import TrialState

from abduce.cache import cache_dir, digest, dollars
from abduce.errors import BudgetError, InputError, StoppedError
from abduce.eval import Dataset, Problem, summarize
from abduce.eval.pacing import ran_out
from abduce.eval.searchers import Searchers
from abduce.models import Budget
from abduce.optimize import splits
from abduce.optimize.fitting import caveats, check_models
from abduce.optimize.tuning.live import LiveSearch
from abduce.optimize.tuning.measure import Bench
from abduce.optimize.tuning.outcome import Point, Tuned
from abduce.optimize.tuning.pool import Pool
from abduce.optimize.tuning.replay import ReplaySearch
from abduce.optimize.tuning.study import Search, Study, opened
from abduce.programs import Artifact, Plan, Solver
from abduce.programs.steps.base import STEPS

LIVE_FRONTIER = 1 / 4, 1 / 2
"""Shares of the price asked for. Dearer plans are pruned, so nothing is known of them."""
REPLAY_FRONTIER = 1 / 8, 1 / 4, 1 / 3, 1 / 2, 1
"""Shares of what the whole recording cost."""
HELD_OUT_RESERVE = 2
"""The search leaves this many times what the held-out tasks are expected to cost."""
FEW_TASKS = 40


@dataclass(frozen=True)
class Options:
    price: float
    trials: int
    folds: int | None
    seed: int
    out: Path | None
    storage: Path | str | None
    has_budget: bool
    unrecorded: int
    """How many tasks of the data set a replay leaves out."""


@dataclass(frozen=True)
class _Fit:
    search: Search
    study: Study

    def choose(self, price: float) -> Plan | None:
        return self.search.choose(self.study.finished(), price)


class _ReserveReached(BudgetError):
    pass


class Tuner:
    def __init__(self, dataset: Dataset, start: Solver, options: Options) -> None:
        self.start = start
        self.problems = list(dataset)
        self.progress = "starting"
        self._options = options
        self._tuned = Tuned()
        seed, seen = options.seed, start.seen
        if options.folds is None:
            self._splits = [splits.split(self.problems, seed=seed, seen=seen)]
            self._fitted_to = self._splits[0].fit
        else:
            self._splits = splits.folds(self.problems, options.folds, seed=seed, seen=seen)
            families = splits.families(self.problems, seed)
            self._fitted_to = [problem for family in families for problem in family]
        self._held_out = [problem for split in self._splits for problem in split.held_out]
        models = start.runtime.models
        names = dict.fromkeys([*models.names, *start.model_names()]) if models else {}
        self._profiles = [models.profile(name) for name in names] if models else []
        self._setting = digest(
            Artifact.of(start).model_dump(mode="json"),
            [(item.name, item.identity, repr(item.tiers)) for item in self._profiles],
            [models.name_for(step.role) for step in STEPS.values()] if models else None,
            float(options.price),
            seed,
        )
        self._job = digest("tune", dataset.sha256, self._setting, options.folds)
        if models:
            models.open_account(self._job)
        self.budget = models.budget if models else Budget(0)
        self._searchers = Searchers(self.budget.check)
        self._bench = Bench(start, self._searchers)

    def run(self) -> Tuned:
        tuned, models = self._tuned, self.start.runtime.models
        if models and not models.offline:
            check_models(self._profiles, "tune", has_budget=self._options.has_budget)
        default = cache_dir() / "studies" / f"{self._job[:32]}.log"
        try:
            with self._searchers, opened(self._options.storage or default) as storage:
                self._measure(self._search(storage))
        except StoppedError as stopped:
            tuned.halt = ran_out(stopped, self.budget)
        finally:
            self.budget.halt(StoppedError("interrupted"))  # in case threads are still waiting
        tuned.new_calls, tuned.spent_usd = self.budget.calls, self.budget.spent_usd
        if tuned.solver and tuned.baseline and self._options.out:
            asked = {"cost_per_task": self._options.price, "folds": self._options.folds}
            Artifact.of(tuned.solver, **tuned.figures(), tune=asked).write(self._options.out)
            tuned.saved = True
        return tuned

    def _search(self, storage: BaseStorage) -> list[_Fit]:
        """One fit for each split. The saved plan's comes first, in case the budget runs out."""
        final = self._fit(storage, self._fitted_to, "", self._keep)
        fits = [final]
        if self._options.folds:
            fits = [
                self._fit(storage, split.fit, f"fold {number}, ", lambda fit: None)
                for number, split in enumerate(self._splits, 1)
            ]
        unpriced = [fit for fit in [final, *fits] if not fit.choose(self._options.price)]
        if unpriced and self._tuned.halt:
            raise self._tuned.halt
        if unpriced:
            lowest = max(fit.search.cheapest(fit.study.finished()) for fit in unpriced)
            raise InputError(
                f"no plan was found for {dollars(self._options.price)} a task. "
                f"The cheapest needs --cost-per-task {_rounded_up(lowest)}"
            )
        return fits

    def _fit(
        self,
        storage: BaseStorage,
        problems: Sequence[Problem],
        label: str,
        keep: Callable[[_Fit], None],
    ) -> _Fit:
        price, wanted = self._options.price, self._options.trials
        replays = self.start.runtime.recording is not None
        pool = self._pool.of(problems) if replays else None
        tasks = Dataset("", problems).sha256
        study = Study(storage, digest(self._setting, tasks, pool and pool.identity()))
        self.progress = f"{label}the starting plan"
        search: Search
        if pool:
            search = ReplaySearch(pool, price)
            wanted *= search.cheapest([]) <= price
        else:
            search = LiveSearch(self._bench, problems, price, self._hold_reserve)
        fit = _Fit(search, study)

        def after_trial(count: int) -> None:
            self.progress = f"{label}{count} of {wanted} trials"
            if (count - 1) % search.trials_between_saves == 0:
                keep(fit)
            self.budget.check()

        try:
            study.optimize(search, wanted, self._options.seed, after_trial)
            self.progress = f"{label}the finalists"
            search.finish(study.finished())
        except _ReserveReached as reached:
            self._tuned.halt = reached
        except StoppedError:
            keep(fit)
            raise
        keep(fit)
        return fit

    @cached_property
    def _pool(self) -> Pool:
        return Pool.gather(self.problems, self.start, self._options.seed)

    def _hold_reserve(self, usd_per_task: float) -> None:
        self.budget.check()
        # Folds have no tasks to spare, and a rerun that buys nothing takes nothing away.
        if self._options.folds or not self.budget.spent_usd:
            return
        reserve = HELD_OUT_RESERVE * usd_per_task * len(self._held_out)
        balance = self.budget.balance()
        if balance.spent + balance.unconfirmed + reserve > self.budget.usd:
            raise _ReserveReached(
                f"the search stopped early, to leave enough of the {dollars(self.budget.usd)} "
                "budget for the held-out tasks. Run it again with a larger --budget to go on"
            )

    def _keep(self, fit: _Fit) -> None:
        """Make the best plan so far the result, and save it."""
        tuned, out = self._tuned, self._options.out
        trials = fit.study.finished()
        tuned.trials = len(trials)
        tuned.pruned = sum(trial.state == TrialState.PRUNED for trial in trials)
        tuned.calls_used = self._bench.calls_used
        if not (plan := fit.choose(self._options.price)):
            return
        if plan != self.start.plan:
            description = f"Tuned for {dollars(self._options.price)} a task."
            plan = plan.model_copy(update={"description": description})
        tuned.solver = self._bench.solver(plan)
        tuned.solver.seen = self.start.seen | splits.fingerprints(self._fitted_to)
        tuned.saved = bool(out and self._save(Artifact.of(tuned.solver), out))

    def _save(self, artifact: Artifact, out: Path) -> bool:
        """Whether `out` now holds it. Until the end, the start replaces no finished program."""
        with suppress(InputError):
            there = Artifact.read(out)
            if there.model_copy(update={"figures": {}}) == artifact:
                return True  # writing it again would lose its held-out figures
            if there.figures and artifact.plan == self.start.plan:
                return False
        artifact.write(out)
        return True

    def _measure(self, fits: Sequence[_Fit]) -> None:
        """Each split's plans on its held-out tasks, the figures that matter most first."""
        self.progress = "the held-out tasks"
        tuned, price = self._tuned, self._options.price
        tuned.calls_used = self._bench.calls_used
        chosen = [fit.choose(price) for fit in fits]
        held_out = self._point("tuned", price, chosen)
        baseline = self._point("baseline", None, [self.start.plan] * len(fits))
        tuned.points += [held_out, baseline]
        tuned.notes += self._notes(held_out, baseline)
        uncompiled = Bench(Solver(self.start.plan, self.start.runtime), self._searchers)
        bare = [fit.search.bare() for fit in fits]
        tuned.points.append(self._point("bare model", None, bare, uncompiled))
        limits = [share * price for share in LIVE_FRONTIER]
        if self.start.runtime.recording:
            limits = [share * baseline.cost_per_task for share in REPLAY_FRONTIER]
        shown = [chosen]
        for limit in limits:
            plans = [fit.choose(limit) for fit in fits]
            if all(plans) and plans not in shown:
                shown.append(plans)
                tuned.points.append(self._point("frontier", limit, plans))

    def _point(
        self,
        name: Any,
        limit: float | None,
        plans: Sequence[Plan | None],
        bench: Bench | None = None,
    ) -> Point:
        before = self.budget.spent_usd
        runs = [
            run
            for plan, split in zip(plans, self._splits, strict=True)
            if plan
            for run in (bench or self._bench).measure(plan, split.held_out)
        ]
        scores = [run.score for run in runs]
        held_out = Dataset("", self._held_out)
        spent = self.budget.spent_usd - before
        figures = summarize(
            scores, dataset_sha256=held_out.sha256, spent_usd=spent, seed=self._options.seed
        )
        return Point(name, limit, figures | {"shortfall": sum(r.shortfall for r in runs)}, scores)

    def _notes(self, held_out: Point, baseline: Point) -> list[str]:
        price, figures, solver = self._options.price, held_out.figures, self._tuned.solver
        unrecorded = self._options.unrecorded
        is_free = self._profiles and all(profile.is_free for profile in self._profiles)
        notes = {
            "No plan beat the starting plan, so it is kept.": (
                solver and solver.plan == self.start.plan
            ),
            f"The held-out tasks cost {dollars(held_out.cost_per_task)} each, over the "
            f"{dollars(price)} that the plan kept to in the search.": held_out.cost_per_task
            > price,
            "The baseline keeps to the price too, and scored higher on the held-out tasks.": (
                baseline.cost_per_task <= price and baseline.figures["score"] > figures["score"]
            ),
            f"The recording lacks {figures['shortfall']:,} of the samples that the plan asked "
            "for. They are not in its held-out score or cost.": figures["shortfall"],
            f"Tasks left out because they are not in the recording: {unrecorded:,}.": unrecorded,
            "No model has a price, so --cost-per-task limits nothing. To weigh accuracy against "
            "tokens, give each a price in the config.": is_free,
            f"With under {FEW_TASKS} tasks, most differences between plans are noise.": (
                len(self.problems) < FEW_TASKS
            ),
        }
        own = [note for note, applies in notes.items() if applies]
        return own + caveats(self._held_out, self.start.seen, self._bench.refused, self.budget)


def _rounded_up(usd: float) -> str:
    places = max(2, 2 - math.floor(math.log10(usd)))
    return f"{math.ceil(usd * 10**places) / 10**places:.{places}f}"
