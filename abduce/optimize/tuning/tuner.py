"""One tune from end to end: fill a pool, search it, race the finalists, measure, and save."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

from optuna.storages import BaseStorage

from abduce.cache import cache_dir, digest, dollars
from abduce.errors import BudgetError, InputError, StoppedError
from abduce.eval import Dataset, Metric, Problem
from abduce.eval.harness import Harness
from abduce.eval.out import ProgramFile
from abduce.eval.pacing import ran_out
from abduce.eval.reserve import Reserve, ReserveReached
from abduce.optimize import splits
from abduce.optimize.fitting import caveats, check_models
from abduce.optimize.tuning import sources
from abduce.optimize.tuning.buying import PRICING_TASKS, Buyer
from abduce.optimize.tuning.finalists import Race
from abduce.optimize.tuning.options import Options
from abduce.optimize.tuning.outcome import Point, Tuned
from abduce.optimize.tuning.pool import Pool
from abduce.optimize.tuning.search import Search
from abduce.optimize.tuning.storage import opened
from abduce.programs import Artifact, Candidate, Plan, Solver, load_plan
from abduce.programs.identity import identity
from abduce.programs.steps.base import STEPS
from abduce.programs.swaps import fitted_models

LIVE_FRONTIER = 1 / 4, 1 / 2
"""Shares of the price asked for. The pool is not deep enough for dearer plans."""
REPLAY_FRONTIER = 1 / 8, 1 / 4, 1 / 3, 1 / 2, 1
"""Shares of what the whole recording cost."""
POOL_SHARE = 0.85
"""Of the money that the held-out tasks leave. The rest is for the finalists."""
FEW_TASKS = 40


class _Fit(NamedTuple):
    search: Search
    plan: Plan | None


class Tuner:
    """Making one reads and checks everything, and spends nothing."""

    def __init__(self, options: Options) -> None:
        self._options, self._price, self._tuned = options, options.cost_per_task, Tuned()
        reads = {"the data set": options.dataset, "--plan": options.plan}
        self._out = None if options.out is None else ProgramFile(options.out, "tune", reads)
        metric = Metric.of(options.metric, options.attempts)
        self.start, dataset, self._unrecorded = options.start()
        self.problems, self.progress = list(dataset), "starting"
        self._ran_short = False
        metric.check(self.problems)
        seed, seen = options.seed, self.start.seen
        if options.folds is None:
            self._splits = [splits.split(self.problems, seed=seed, seen=seen)]
            self._fitted_to = self._splits[0].fit
        else:
            self._splits = splits.folds(self.problems, options.folds, seed=seed, seen=seen)
            self._fitted_to = [item for family in splits.families(dataset, seed) for item in family]
        self._held_out = [problem for split in self._splits for problem in split.held_out]
        self._models = models = self.start.runtime.models
        names = dict.fromkeys([*models.names, *self.start.model_names()]) if models else {}
        self._profiles = [models.profile(name) for name in names] if models else []
        setting = digest(
            identity(self.start),
            [(item.name, item.identity, repr(item.tiers)) for item in self._profiles],
            [models.name_for(step.role) for step in STEPS.values()] if models else None,
            float(self._price),
            seed,
        )
        self._job = digest("tune", dataset.sha256, setting, options.folds)
        if models:
            models.open_account(self._job)
        self._harness = Harness(self.start.runtime, metric)
        self.budget = self._harness.budget

    def run(self) -> Tuned:
        tuned, options = self._tuned, self._options
        if self._models and not options.offline:
            check_models(self._profiles, "tune", has_budget=options.budget is not None)
        default = cache_dir() / "studies" / f"{self._job[:32]}.log"
        try:
            with self._harness, opened(options.storage or default) as storage:
                self._measure(self._fits(storage))
        except StoppedError as stopped:
            tuned.halt = ran_out(stopped, self.budget)
        tuned.new_calls, tuned.spent_usd = self.budget.calls, self.budget.spent_usd
        if tuned.baseline:
            self._save(finished=not tuned.halt)
        return tuned

    def _fits(self, storage: BaseStorage) -> list[_Fit]:
        """One for each split. The saved plan's comes first, in case the budget runs out."""
        fits = every = [self._fit(storage, self._fitted_to, "")]
        if self._options.folds:
            numbered = enumerate(self._splits, 1)
            fits = [self._fit(storage, split.fit, f"fold {at}, ") for at, split in numbered]
        if unpriced := [fit for fit in [*every, *fits] if not fit.plan]:
            lowest = max(fit.search.lowest_price() for fit in unpriced)
            places = max(2, 2 - math.floor(math.log10(lowest)))
            raise self._tuned.halt or InputError(
                f"no plan was found for {dollars(self._price)} a task. The cheapest needs "
                f"--cost-per-task {math.ceil(lowest * 10**places) / 10**places:.{places}f}"
            )
        return fits

    def _fit(self, storage: BaseStorage, problems: Sequence[Problem], label: str) -> _Fit:
        options, tuned = self._options, self._tuned
        self.progress = f"{label}filling the pool"
        pool = self._bought(problems) if self._models else self._replayed(problems)
        if not pool.samples:
            raise tuned.halt or InputError(
                "there is nothing that a plan can ask for on the tasks to tune on: it needs "
                "candidates of a channel such as search, code, hypothesis, text or image"
            )
        search = Search(pool, self._price)
        sampler = options.sampler if isinstance(options.sampler, str) else type(options.sampler)
        name = digest(self._job, Dataset("", problems).sha256, str(sampler))
        for count in search.optimize(storage, name, options.trials, options.sampler_for):
            self.progress = f"{label}{count} of {options.trials} trials"
            self.budget.check()
        tuned.calls_used += search.calls_used
        plan = search.best(self._price)
        self._keep(problems, plan, len(search.trials))
        self.progress = f"{label}the finalists"
        race = Race(self._harness, self.start, self._price, options.new_pruner())
        with suppress(ReserveReached), self._reserving():
            plan = race.winner(self._finalists(search, plan), problems) or plan
        tuned.pruned += race.pruned
        self._keep(problems, plan, len(search.trials))
        return _Fit(search, plan)

    def _bought(self, problems: Sequence[Problem]) -> Pool:
        buyer = None
        try:
            with self._reserving():
                money = POOL_SHARE * self.budget.usd - self._harness.dearest_call
                if self._options.offline and self._options.budget is None:
                    money = math.inf
                share = len(problems) / len(self._fitted_to)  # folds buy much the same again
                buyer = Buyer(self._harness, self.start, problems, self._price, money * share)
                for _ in buyer.rounds(sources.on_offer(self.start, self._options.channels)):
                    self._keep(problems, Search(buyer.pool(), self._price).best(self._price), 0)
        except ReserveReached as reached:
            self._tuned.halt = reached
        assert buyer
        pool = buyer.pool()
        if len(pool.sizes) < len(problems):
            self._tuned.halt = BudgetError(
                f"the budget of {dollars(self.budget.usd)} ended the search early: it paid for "
                f"{len(pool.sizes)} of the {len(problems)} tasks to tune on, beside the held-out "
                "ones. Run it again with a larger --budget to go on"
            )
        self._ran_short = buyer.ran_short
        return pool

    def _replayed(self, problems: Sequence[Problem]) -> Pool:
        made = {problem.task.id: self._recorded[problem.task.id] for problem in problems}
        drawn, wanted = sources.recorded(made), self._options.channels
        chosen = {item: drawn[item] for item in drawn if not wanted or item.channel in wanted}
        return Pool(self._harness, problems, chosen, {})

    @cached_property
    def _recorded(self) -> dict[str, list[Candidate]]:
        runs = self._harness.run(self.start, self._fitted_to)
        return {run.problem.task.id: run.result.candidates for run in runs}

    @contextmanager
    def _reserving(self) -> Iterator[None]:
        """For the tuned plan, the bare model and the start on the held-out tasks."""
        usd = 2 * self._price + self._start_usd
        with Reserve(self._harness, len(self._held_out)) as reserve:
            reserve.keep(usd)
            yield

    @cached_property
    def _start_usd(self) -> float:
        runs = self._harness.run(self.start, self._fitted_to[:PRICING_TASKS])
        return fmean(run.score.cost_usd for run in runs)

    def _finalists(self, search: Search, best: Plan | None) -> list[Plan]:
        """The search's; then, live, the best with the start's selector, and the start."""
        plans = search.finalists()
        select = self.start.plan.select
        if self._models and best and select.by != "vote":
            plans.append(best.model_copy(update={"select": select}))
        if self._models and self.start.plan.most_calls():
            plans.append(self.start.plan)
        return list(dict.fromkeys(plans))

    def _keep(self, problems: Sequence[Problem], plan: Plan | None, trials: int) -> None:
        """Make it the result and save it, unless it is only a fold's."""
        if plan and problems is self._fitted_to:
            if plan != self.start.plan:
                description = f"Tuned for {dollars(self._price)} a task."
                plan = plan.model_copy(update={"description": description})
            self._tuned.solver, self._tuned.trials = self.start.with_plan(plan), trials
            self._tuned.solver.seen = self.start.seen | splits.fingerprints(problems)
            self._tuned.solver.fitted_with = {}
            self._save(finished=False)

    def _save(self, *, finished: bool) -> None:
        tuned = self._tuned
        if self._out and tuned.solver:
            asked = {"cost_per_task": self._price, "folds": self._options.folds}
            artifact = Artifact.of(tuned.solver, **tuned.figures(), tune=asked)
            improved = bool(tuned.trials) and tuned.solver.plan != self.start.plan
            tuned.saved |= self._out.save(
                artifact, job=self._job, trials=tuned.trials, improved=improved, finished=finished
            )

    def _measure(self, fits: Sequence[_Fit]) -> None:
        """Each split's plans on its held-out tasks, the figures that matter most first."""
        self.progress = "the held-out tasks"
        points, chosen = self._tuned.points, [fit.plan for fit in fits]
        held_out = self._point("tuned", self._price, chosen)
        baseline = self._point("baseline", None, [self.start.plan] * len(fits))
        points += [held_out, baseline]
        self._tuned.notes += self._notes(held_out, baseline)
        bare = [load_plan("direct") if self._models else fit.search.bare() for fit in fits]
        points.append(self._point("bare model", None, bare))
        limits = [share * self._price for share in LIVE_FRONTIER]
        if not self._models:
            limits = [share * baseline.cost_per_task for share in REPLAY_FRONTIER]
        shown = [chosen]
        for limit in limits:
            plans = [fit.search.best(limit) for fit in fits]
            if all(plans) and plans not in shown:
                shown.append(plans)
                points.append(self._point("frontier", limit, plans))

    def _point(self, name: Any, limit: float | None, plans: Sequence[Plan | None]) -> Point:
        start = Solver(self.start.plan, self.start.runtime) if name == "bare model" else self.start
        runs = [
            run
            for plan, split in zip(plans, self._splits, strict=True)
            if plan
            for run in self._harness.run(start.with_plan(plan), split.held_out)
        ]
        if name == "tuned" and (solver := self._tuned.solver):
            solver.fitted_with = fitted_models(solver, [run.result for run in runs])
        shortfall = {"shortfall": sum(run.result.shortfall for run in runs)}
        figures = self._harness.figures(runs) | shortfall
        return Point(name, limit, figures, [run.score for run in runs], plans[0])

    def _notes(self, held_out: Point, baseline: Point) -> list[str]:
        price, figures, solver = self._price, held_out.figures, self._tuned.solver
        recording, cost = self.start.runtime.recording, held_out.cost_per_task
        notes = {
            "No plan beat the starting plan, so it is kept.": (
                solver and solver.plan == self.start.plan
            ),
            f"The held-out tasks cost {dollars(cost)} each, over the {dollars(price)} that the "
            "plan kept to in the search.": cost > price and dollars(cost) != dollars(price),
            "The baseline keeps to the price too, and scored higher on the held-out tasks.": (
                baseline.cost_per_task <= price and baseline.figures["score"] > figures["score"]
            ),
            "A larger --budget would buy more samples to tune on, and may find a better plan.": (
                self._ran_short and not self._tuned.halt
            ),
            f"The recording lacks {figures['shortfall']:,} of the samples that the plan asked "
            "for. They are not in its held-out score or cost.": figures["shortfall"],
            "The recording does not say which options, such as tool or think_longer, its sources "
            "had. The plan has the defaults, and may score otherwise on live models.": (
                recording and not all(recording.has_options(p.task.id) for p in self.problems)
            ),
            f"Tasks left out because they are not in the recording: {self._unrecorded:,}.": (
                self._unrecorded
            ),
            "No model has a price, so --cost-per-task limits nothing. To weigh accuracy against "
            "tokens, give each a price in the config.": (
                self._profiles and all(profile.is_free for profile in self._profiles)
            ),
            f"With under {FEW_TASKS} tasks, most differences between plans are noise.": (
                len(self.problems) < FEW_TASKS
            ),
        }
        own = [note for note, applies in notes.items() if applies]
        return own + caveats(self._held_out, self.start.seen, self._harness)
