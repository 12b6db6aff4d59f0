"""One compile from start to end: split, search, confirm, measure, save."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dspy

from abduce.cache import digest
from abduce.errors import InputError, StoppedError
from abduce.eval import Dataset, Metric, Problem, read_descriptions
from abduce.eval.harness import Harness
from abduce.eval.pacing import ran_out
from abduce.eval.program import build_program, models_of
from abduce.eval.reserve import Reserve, ReserveReached
from abduce.models import Budget, Models, Profile
from abduce.optimize.compiling.confirming import confirm
from abduce.optimize.compiling.forms import FormSearch
from abduce.optimize.compiling.optimizers import OPTIMIZERS, REFLECTING, Search
from abduce.optimize.compiling.parts import described, divide, in_demos
from abduce.optimize.compiling.saving import Saver
from abduce.optimize.compiling.trials import State, Stop, Trial, Trials
from abduce.optimize.fitting import caveats, check_models, check_plan
from abduce.optimize.splits import fingerprints, split
from abduce.programs import Runtime, Solver
from abduce.programs.backends import HOW_TO_ADD_A_MODEL
from abduce.programs.identity import identity
from abduce.programs.plan import DEFAULT_PLAN
from abduce.programs.swaps import Use

ENOUGH_TO_CONFIRM = 60
"""With this many training tasks to spare, the held-out tasks take no part in confirming."""


@dataclass(frozen=True)
class Compiled:
    solver: Any
    """A copy of the program with the confirmed prompts, or with its own if none were confirmed."""
    improved: bool
    """Whether new prompts were confirmed to be more accurate."""
    cheaper: bool
    """Whether new prompts were confirmed to be as accurate, and clearly cheaper."""
    held_out: dict[str, Any] | None
    """The figures of `abduce eval` on tasks that the search never saw; None if cut short."""
    baseline: dict[str, Any] | None
    """Those of the starting program, on the same tasks."""
    search: dict[str, Any]
    """The optimizer, the sizes of the splits, and the figures of validating and confirming."""
    spent_usd: float
    halt: StoppedError | None
    """Why it was cut short. The same call resumes it."""
    saved: bool
    notes: list[str]
    """What a reader has to know before trusting the figures."""

    def summary(self) -> dict[str, Any]:
        """What `abduce compile --json` prints."""
        figures = {"held_out": self.held_out, "baseline": self.baseline}
        ending = {"spent_usd": self.spent_usd, "stopped": self.halt and str(self.halt)}
        return figures | self.search | {"notes": self.notes} | ending


class Compilation:
    """Making one checks the input and splits the tasks; only `run` calls a model."""

    def __init__(
        self,
        dataset: Dataset,
        plan: Any,
        models: Models,
        *,
        metric: Metric,
        optimizer: str,
        demos: Path | str | None,
        trials: int,
        out: Path | None,
        budget: float | None,
        seed: int,
        limit: int | None,
        use: Use = None,
    ) -> None:
        if optimizer not in OPTIMIZERS:
            raise InputError(
                f"unknown optimizer {optimizer!r}: choose from {', '.join(OPTIMIZERS)}"
            )
        if trials < 1:
            raise InputError(f"compile needs at least one trial, not {trials}")
        reads = {"the data set": dataset.name, "--plan": plan}
        dataset = dataset if limit is None else dataset.sample(limit, seed)
        runtime = Runtime(models, seed=seed)
        start = build_program(DEFAULT_PLAN if plan is None else plan, runtime, use)
        self._saver = Saver(out, start, reads) if out else None
        self.profiles = _usable_models(start, runtime, models, budget, optimizer)
        metric.check(dataset)
        rules = read_descriptions(demos) if demos else None
        identities = [profile.identity for profile in self.profiles]
        terms = [dataset.sha256, identity(start), identities, optimizer, rules, seed]
        terms += [metric.name, metric.attempts] if metric != Metric() else []
        self._job = digest("compile", *terms)
        self.budget = models.budget = Budget(budget or 0, self._job)

        self._seen: frozenset[str] = getattr(start, "seen", frozenset())
        with Harness(runtime, metric) as harness:
            self.parts = divide(split(dataset, seed=seed, seen=self._seen), start, harness)
        self._harness = harness = Harness(runtime, metric)
        self.trials = Trials(start, harness, self.parts.validation, self._on_best)
        self._described = None if rules is None else described(self.parts, rules)
        room = min(profile.prompt_room for profile in self.profiles)
        options = {"count": trials, "seed": seed, "room": room}
        self.search = Search(
            self.trials, self.parts, models, optimizer, described=self._described, **options
        )
        self.forms = FormSearch(self.trials, models_of(start, runtime))
        self._reserve = Reserve(harness, 0)
        self._confirmations: list[dict[str, Any]] = []
        self._improved = self._cheaper = False
        self.stage = "searching"

    def run(self) -> Compiled:
        trials, halt = self.trials, None
        figures: dict[str, Any] = {"held_out": None, "baseline": None}
        self._save({})
        with self._harness, dspy.context(trace=None, disable_history=True):
            if trials.validation:
                halt = self._improve("form", self.forms.run)
                halt = halt or self._improve("prompts", self.search.run)
            self.stage = "measuring on held-out tasks"
            try:
                figures["held_out"] = self._measured(trials.kept)
                figures["baseline"] = self._measured(trials.start)
            except Stop as stop:
                halt = halt or ran_out(stop.reason, self.budget)
        return Compiled(
            saved=self._save(figures, finished=not halt),
            solver=self._program(),
            improved=self._improved,
            cheaper=self._cheaper,
            search=self._progress(),
            spent_usd=self.budget.spent_usd,
            halt=halt,
            notes=self.notes(),
            **figures,
        )

    def notes(self) -> list[str]:
        found = caveats(self.parts.held_out, self._seen, self._harness)
        return self.search.notes + found

    def _improve(self, what: str, search: Callable[[], None]) -> StoppedError | None:
        """Search, and keep the winner if it is confirmed. Returns why it was cut short."""
        trials = self.trials
        self.stage = f"trying {what}"
        to_confirm = min(len(self.parts.train), ENOUGH_TO_CONFIRM)
        halt = self._reserving(len(self.parts.held_out) + to_confirm, search)
        if trials.best_state != trials.kept:
            self.stage = f"confirming the best {what}"
            halt = self._reserving(len(self.parts.held_out), lambda: self._confirm(what)) or halt
        return halt

    def _reserving(self, tasks: int, work: Callable[[], None]) -> StoppedError | None:
        """Do `work` under a cap that leaves enough to run two programs on so many `tasks`."""
        self._reserve = Reserve(self._harness, tasks)
        try:
            with self._reserve:
                try:
                    self._on_best(self.trials.best or self.trials.validate(self.trials.kept))
                    work()
                except Stop as stop:
                    if stop.reason:
                        raise stop.reason from None
        except StoppedError as halt:
            return halt if isinstance(halt, ReserveReached) else ran_out(halt, self.budget)
        return None

    def _on_best(self, best: Trial) -> None:
        first = next(iter(self.trials.validated.values()))
        self._reserve.keep(first.cost_per_task + best.cost_per_task)

    def _confirm(self, what: str) -> None:
        trials, parts, challenger = self.trials, self.parts, self.trials.best_state
        taught = fingerprints(self.search.taught_by()) | in_demos(trials.kept, parts.train)
        spare = [problem for problem in parts.train if problem.task.fingerprint not in taught]
        held_out: list[Problem] = parts.held_out if len(spare) < ENOUGH_TO_CONFIRM else []
        found = confirm(trials, challenger, spare[:ENOUGH_TO_CONFIRM], held_out)
        self._confirmations.append({"of": what, "used_held_out": bool(held_out)} | found.figures)
        self._improved |= found.is_better
        self._cheaper |= found.is_cheaper
        trials.keep(challenger if found.figures["kept"] else trials.kept)
        self._save({})

    def _measured(self, state: State) -> dict[str, Any]:
        return self._harness.figures(self.trials.run(state, self.parts.held_out).scored)

    def _program(self) -> Any:
        trials, parts = self.trials, self.parts
        program = trials.with_prompts(trials.kept)
        # The unused tasks too: they are the easy ones, and would flatter a later eval.
        fitted = [*parts.train, *parts.validation, *parts.unused] if parts.train else []
        shown = in_demos(trials.kept, self._described or ())
        program.seen = self._seen | fingerprints(fitted) | shown
        return program

    def _progress(self) -> dict[str, Any]:
        trials = self.trials
        start = next(iter(trials.validated.values()), None)
        kept = start and trials.run(trials.kept, trials.validation)
        return {
            "optimizer": self.search.optimizer,
            "improved": self._improved,
            "cheaper": self._cheaper,
            "trials": max(0, len(trials.validated) - 1),
            "split": {name: len(part) for name, part in self.parts._asdict().items()},
            "validation": {
                name: trial and {"score": trial.score, "cost_per_task_usd": trial.cost_per_task}
                for name, trial in {"best": kept, "start": start}.items()
            },
            "confirmations": self._confirmations,
        }

    def _save(self, figures: dict[str, Any], *, finished: bool = False) -> bool:
        # What this run paid says nothing about the program, and differs when it is resumed.
        lasting = {
            name: {key: value for key, value in summary.items() if key != "spent_usd"}
            for name, summary in figures.items()
            if summary
        }
        progress = self._progress()
        ending = {"trials": progress["trials"], "improved": self._improved, "finished": finished}
        lasting["compile"] = progress
        return bool(
            self._saver and self._saver.save(self._program(), lasting, job=self._job, **ending)
        )


def _usable_models(
    start: Any, runtime: Runtime, models: Models, budget: float | None, optimizer: str
) -> list[Profile]:
    """Every model that may be called. Raises `InputError` if the job could not run to its end."""
    if not start.predictors():
        raise InputError("this program calls no model, so it has no prompts to compile")
    if isinstance(start, Solver):
        check_plan(start.plan, "compile")
    profiles = {model.name: model.profile for model in models_of(start, runtime)}
    if not profiles or (optimizer in REFLECTING and not models.names):
        raise InputError(f"compile needs a model: {HOW_TO_ADD_A_MODEL}")
    if optimizer in REFLECTING:
        profiles.setdefault(name := models.name_for("reflect"), models.profile(name))
    if not models.offline:
        check_models(profiles.values(), "compile", has_budget=budget is not None)
    return list(profiles.values())
