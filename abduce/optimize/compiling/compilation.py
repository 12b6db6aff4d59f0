"""One compile from start to end: split, search within the budget, measure, save."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dspy

from abduce.cache import digest, dollars
from abduce.errors import BudgetError, InputError, StoppedError
from abduce.eval import Dataset, read_descriptions, summarize
from abduce.eval.pacing import ran_out
from abduce.models import Budget, Models, Profile
from abduce.optimize.compiling.checkpoint import Checkpoint
from abduce.optimize.compiling.optimizers import OPTIMIZERS, Search
from abduce.optimize.compiling.parts import described, divide, in_demos, searched_ahead
from abduce.optimize.compiling.trials import State, Stop, Trial, Trials
from abduce.optimize.fitting import caveats, check_models, check_plan, program_at
from abduce.optimize.splits import fingerprints, split
from abduce.programs import Artifact, Runtime, Solver
from abduce.programs.api import PlanLike, build_solver
from abduce.programs.backends import HOW_TO_ADD_A_MODEL
from abduce.programs.plan import DEFAULT_PLAN

RESERVE_MARGIN = 1.5
MAX_RESERVED_SHARE = 0.5


@dataclass(frozen=True)
class Compiled:
    solver: Solver
    """With the best prompts found, or the starting ones if nothing beat them."""
    improved: bool
    held_out: dict[str, Any] | None
    """The figures of `abduce eval` on tasks that the search never saw; None if cut short."""
    baseline: dict[str, Any] | None
    """Those of the starting program, on the same tasks."""
    search: dict[str, Any]
    """The optimizer, the sizes of the splits, and the validation figures."""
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
        plan: PlanLike | None,
        models: Models,
        *,
        optimizer: str,
        demos: Path | str | None,
        trials: int,
        out: Path | None,
        budget: float | None,
        seed: int,
        limit: int | None,
    ) -> None:
        if optimizer not in OPTIMIZERS:
            raise InputError(
                f"unknown optimizer {optimizer!r}: choose from {', '.join(OPTIMIZERS)}"
            )
        if trials < 1:
            raise InputError(f"compile needs at least one trial, not {trials}")
        if limit is not None:
            dataset = dataset.sample(limit, seed)
        saved = program_at(out, plan) if out else None
        start = build_solver(plan or DEFAULT_PLAN, Runtime(models, seed=seed))
        profiles = _usable_models(start, models, budget, reflects=OPTIMIZERS[optimizer].reflects)
        rules = read_descriptions(demos) if demos else None
        program = Artifact.of(start).model_dump(mode="json")
        identities = [profile.identity for profile in profiles]
        self._job = digest("compile", dataset.sha256, program, identities, optimizer, rules, seed)
        self._checkpoint = Checkpoint(out, self._job, saved) if out else None
        self._models, self._dataset, self._seed = models, dataset, seed

        self.budget = models.budget = Budget(budget or 0, self._job)
        self._cap = self.budget.usd

        tasks = split(dataset, seed=seed, seen=start.seen)
        start.runtime = searched_ahead(start, dataset)
        self.parts = divide(tasks, start, models, seed)
        self.trials = Trials(start, self.parts.train, self.parts.validation, self._on_best)
        self._described = None if rules is None else described(self.parts, rules)
        self.search = Search(self.trials, models, optimizer, self._described, trials, seed)
        self.stage = "searching"

    def run(self) -> Compiled:
        trials = self.trials
        self._save({})
        with dspy.context(trace=None, disable_history=True):
            halt = self._search()
            figures: dict[str, Any] = {"held_out": None, "baseline": None}
            self.stage = "measuring on held-out tasks"
            try:
                figures["held_out"] = self._measured(trials.best_state)
                figures["baseline"] = self._measured(trials.start.prompts.state())
            except Stop as stop:
                halt = halt or ran_out(stop.reason, self.budget)
        saved = self._save(figures, finished=not halt)
        return Compiled(
            solver=self._solver(),
            improved=trials.best is not trials.first,
            search=self._progress(),
            spent_usd=self.budget.spent_usd,
            halt=halt,
            saved=saved,
            notes=self.notes(),
            **figures,
        )

    def notes(self) -> list[str]:
        trials = self.trials
        return self.search.notes + caveats(
            self.parts.held_out, trials.start.seen, trials.refused, self.budget
        )

    def _search(self) -> StoppedError | None:
        try:
            if self.trials.validation:
                self.search.run()
        except Stop as stop:
            if isinstance(stop.reason, BudgetError) and self.budget.usd < self._cap:
                kept = dollars(self._cap - self.budget.usd)
                return BudgetError(
                    f"the budget of {dollars(self._cap)} ended the search early ({kept} of it was "
                    "kept for the held-out tasks). Run it again with a larger --budget to go on"
                )
            return ran_out(stop.reason, self.budget)
        finally:
            self.budget.usd = self._cap
        return None

    def _on_best(self, best: Trial) -> None:
        """Saves it, and lowers the cap by what measuring it and the start is likely to cost."""
        self._save({})
        start = self.trials.first or best
        calls = [call for outcome in best.outcomes for call in outcome.result.receipts]
        # The last call is sent only if its worst case fits, at a token for each byte of its prompt.
        worst = [self._models.profile(call.model).most(4 * call.input_tokens) for call in calls]
        expected = len(self.parts.held_out) * (start.cost_per_task + best.cost_per_task)
        reserve = RESERVE_MARGIN * expected + max(worst, default=0)
        self.budget.usd = self._cap - min(reserve, MAX_RESERVED_SHARE * self._cap)

    def _measured(self, state: State) -> dict[str, Any]:
        before = self.budget.spent_usd
        outcomes = self.trials.run(state, self.parts.held_out)
        return summarize(
            [outcome.marks for outcome in outcomes],
            dataset_sha256=self._dataset.select(item.marks.id for item in outcomes).sha256,
            spent_usd=self.budget.spent_usd - before,
            seed=self._seed,
        )

    def _solver(self) -> Solver:
        trials, parts = self.trials, self.parts
        solver = trials.solver(trials.best_state)
        # The unused tasks too: they are the easy ones, and would flatter a later eval.
        fitted = [*parts.train, *parts.validation, *parts.unused] if parts.train else []
        shown = in_demos(solver, self._described or ())
        solver.seen = trials.start.seen | fingerprints(fitted) | shown
        return solver

    def _progress(self) -> dict[str, Any]:
        trials = self.trials
        return {
            "optimizer": self.search.optimizer,
            "improved": trials.best is not trials.first,
            "trials": max(0, len(trials.validated) - 1),
            "split": {name: len(part) for name, part in self.parts._asdict().items()},
            "validation": {
                name: trial and {"score": trial.score, "cost_per_task_usd": trial.cost_per_task}
                for name, trial in {"best": trials.best, "start": trials.first}.items()
            },
        }

    def _save(self, figures: dict[str, Any], *, finished: bool = False) -> bool:
        progress = self._progress() | {"job": self._job, "finished": finished}
        # What this run paid says nothing about the program, and differs when it is resumed.
        kept = {
            name: {key: value for key, value in summary.items() if key != "spent_usd"}
            for name, summary in figures.items()
            if summary
        }
        artifact = Artifact.of(self._solver(), **kept, compile=progress)
        return bool(self._checkpoint and self._checkpoint.save(artifact, finished=finished))


def _usable_models(
    start: Solver, models: Models, budget: float | None, *, reflects: bool
) -> list[Profile]:
    """Every model that may be called. Raises `InputError` if the job could not run to its end."""
    if not start.plan.most_calls():
        raise InputError("this plan calls no model, so it has no prompts to compile")
    check_plan(start.plan, "compile")
    if not models.names:
        raise InputError(f"compile needs a model: {HOW_TO_ADD_A_MODEL}")
    names = start.model_names() + [models.name_for("reflect")] * reflects
    profiles = [models.profile(name) for name in dict.fromkeys(names)]
    if not models.offline:
        check_models(profiles, "compile", has_budget=budget is not None)
    return profiles
