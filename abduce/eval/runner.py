"""One `abduce eval`: each task is stored as soon as it ends, so that the run can be resumed."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import dspy

from abduce.cache import Balance
from abduce.errors import BudgetError, ProviderError, StoppedError
from abduce.eval.dataset import Dataset, Problem
from abduce.eval.folder import RunFolder
from abduce.eval.forecast import CostHistory
from abduce.eval.harness import Harness, Lost, Scored
from abduce.eval.manifest import Manifest
from abduce.eval.metrics import Grader
from abduce.eval.outcome import NO_CHANNEL, NOT_REACHED, TaskOutcome
from abduce.eval.pacing import ran_out
from abduce.eval.program import ProgramError
from abduce.eval.scores import TaskScore
from abduce.eval.tally import Tally
from abduce.programs import Candidate
from abduce.programs.recording import lines

_NOTHING = Candidate(channel=NO_CHANNEL, model="", sample=0, error="no candidate was found")


@dataclass(frozen=True)
class Evaluation:
    """What `abduce.evaluate` returns."""

    summary: dict[str, Any]
    """What `abduce eval --json` prints."""
    scores: list[TaskScore]
    """In the data set's order. With repeats, each task's mean."""
    halt: StoppedError | None
    """Why some tasks are unfinished, if any are."""

    def __repr__(self) -> str:
        keys = "tasks", "unfinished", "score", "interval", "cost_usd"
        return f"Evaluation({', '.join(f'{key}={self.summary[key]!r}' for key in keys)})"


@dataclass
class Runner:
    """Made by `prepare`. Call `run` once; its progress may be read from any thread."""

    dataset: Dataset
    """The tasks of all shards."""
    program: dspy.Module
    harness: Harness
    manifest: Manifest
    folder: RunFolder | None
    repeats: int
    history: CostHistory | None
    """None if no model has a price."""

    def __post_init__(self) -> None:
        self.tasks = self.dataset.shard(*self.manifest.shard)
        self.total = len(self.tasks) * self.repeats
        self.budget = self.harness.budget
        self.tally = Tally(self.repeats)
        self._halt: StoppedError | None = None
        self._program_error: ProgramError | None = None
        self._notes: list[str] = []
        self._began = time.monotonic()
        self._resumed = 0
        self._spent_before = 0.0

    def run(self, on_task: Callable[[], None] = lambda: None) -> None:
        """Running out of budget or losing the provider is no exception: see `evaluation`."""
        with ExitStack() as stack:
            for repeat in range(self.repeats) if self.folder else ():
                self._resume(repeat, stack)
            self._began, self._resumed = time.monotonic(), len(self.tally)
            self._spent_before = self._balance().spent
            stack.enter_context(self.harness)
            if self.history:
                stack.callback(self.history.save)
            # One repeat after another, so that a budget that runs out leaves whole ones.
            for repeat in range(self.repeats):
                self._run(repeat, on_task)

    def spent_usd(self) -> float:
        """Over every restart."""
        return self._spent_before + self.budget.spent_usd

    def seconds_left(self) -> float | None:
        done = len(self.tally)
        if done == self._resumed:
            return None
        return (time.monotonic() - self._began) / (done - self._resumed) * (self.total - done)

    def evaluation(self) -> Evaluation:
        """Of the run as it stands, in which a task that has not ended scores zero."""
        for repeat in range(self.repeats):
            for problem in self._left(repeat):
                self.tally.add(self._missing(problem, NOT_REACHED), repeat)
        spent, unconfirmed, abandoned = self._balance()
        # An open batch is not abandoned: a rerun collects it.
        batched = sum(self.budget.ledger.batches().values()) if abandoned else 0
        balance = Balance(spent, round(unconfirmed + abandoned - batched, 9), batched)
        summary = self.tally.summary(self.manifest, [balance], self.budget.spent_usd)
        halt = self.budget.halted or self._halt or self._program_error
        if not summary["unfinished"]:
            halt = None
        elif not halt:
            cause = next(iter(summary["unfinished_because"]))
            halt = ProviderError(f"not every task finished: {cause}")
        recorded_usd = summary["usage"]["step"].get("replay", {}).get("cost_usd", 0)
        rest_usd = self._rest_usd(summary["cost_usd"] - recorded_usd, balance)
        halt = ran_out(halt, self.budget, rest_usd)
        summary["stopped"] = halt and str(halt)
        return Evaluation(summary, [*map(self.tally.mean_score, self.tasks.ids)], halt)

    def _resume(self, repeat: int, stack: ExitStack) -> None:
        assert self.folder
        folder = self.folder.repeat(repeat)
        manifest = self.manifest.model_copy(update={"repeat": repeat})
        stack.enter_context(folder.writing(manifest, self.dataset))
        if (begun := folder.manifest()).release != manifest.release:
            self._notes = [
                f"Another release of abduce ({begun.release[0]}) began this run. Its plan and "
                "instructions were kept, but the search and the wording of requests may differ."
            ]
        for outcome in folder.outcomes():
            if outcome.score.finished:
                self.tally.add(outcome, repeat)

    def _left(self, repeat: int) -> Dataset:
        return self.tasks.select(self.tasks.entries.keys() - self.tally.repeats[repeat].keys())

    def _run(self, repeat: int, on_task: Callable[[], None]) -> None:
        def keep(ended: Scored | Lost) -> None:
            self._keep(ended, repeat)
            on_task()

        self.harness.runtime = replace(self.harness.runtime, repeat=repeat)
        self.harness.stream(self.program, self._left(repeat), keep, until=lambda: bool(self._halt))

    def _keep(self, ended: Scored | Lost, repeat: int) -> None:
        task, inputs = ended.problem.task, self.harness.inputs(ended.problem)
        candidates: list[dict[str, Any]] = []
        halt: StoppedError | None
        if isinstance(ended, Lost):
            outcome, halt = self._missing(ended.problem, str(ended.cause)), ended.cause
        else:
            outcome, halt = TaskOutcome.of(ended, inputs), ended.result.halt
            if self.folder and outcome.score.finished:
                recorded = lines(task, ended.result.candidates or [_NOTHING])
                candidates = [line for line in recorded if line["test_index"] in (None, *inputs)]
        outcome.notes += self._notes
        if self.folder:
            self.folder.repeat(repeat).append(outcome, candidates)
        self.tally.add(outcome, repeat)
        if self.history and isinstance(ended, Scored) and outcome.score.finished:
            self.history.add(task, self.tasks.entries[task.id], repeat, ended.live_usd)
        if isinstance(halt, BudgetError):
            self._halt = self._halt or halt  # the tasks under way may still fit
        elif isinstance(halt, ProgramError):
            self._program_error = self._program_error or halt

    def _missing(self, problem: Problem, reason: str) -> TaskOutcome:
        grader = Grader(problem, self.harness.metric)
        return TaskOutcome.missing(grader, reason, self.harness.inputs(problem))

    def _rest_usd(self, cost_usd: float, balance: Balance) -> float:
        """What the unfinished tasks need, if they cost and drop calls as the others did."""
        done = sum(score.finished for scores in self.tally.repeats for score in scores.values())
        if not (done and balance.spent):
            return 0
        per_task = cost_usd / done * sum(balance) / balance.spent
        return per_task * (self.total - done) + self.harness.dearest_call

    def _balance(self) -> Balance:
        """A free run opens no ledger, so it needs nowhere to write."""
        return self.budget.balance() if self.history else Balance(0.0, 0.0, 0.0)
