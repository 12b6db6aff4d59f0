"""One `abduce eval`: each task is stored as soon as it ends, so that the run can be resumed."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import dspy

from abduce.cache import Balance
from abduce.errors import BudgetError, ProviderError, StoppedError
from abduce.eval.dataset import Dataset, Problem
from abduce.eval.folder import RunFolder
from abduce.eval.harness import Harness, Lost, Scored
from abduce.eval.manifest import Manifest
from abduce.eval.metrics import Grader
from abduce.eval.outcome import NO_CHANNEL, NOT_REACHED, Outcome
from abduce.eval.pacing import ran_out
from abduce.eval.scores import TaskScore
from abduce.eval.tally import Tally
from abduce.programs import Candidate
from abduce.programs.recording import lines

_NOTHING = Candidate(channel=NO_CHANNEL, model="", sample=0, error="no candidate was found")


@dataclass(frozen=True)
class Evaluation:
    summary: dict[str, Any]
    """What `abduce eval --json` prints."""
    scores: list[TaskScore]
    """In the data set's order."""
    halt: StoppedError | None
    """Why some tasks are unfinished, if any are."""

    def __repr__(self) -> str:
        keys = "tasks", "unfinished", "score", "interval", "cost_usd"
        return f"Evaluation({', '.join(f'{key}={self.summary[key]!r}' for key in keys)})"


class Runner:
    """Made by `prepare`. Call `run` once; its progress may be read from any thread."""

    def __init__(
        self,
        dataset: Dataset,
        program: dspy.Module,
        harness: Harness,
        manifest: Manifest,
        folder: RunFolder | None,
        *,
        is_priced: bool,
    ) -> None:
        self.tasks = dataset.shard(*manifest.shard)
        self.program = program
        self.budget = harness.budget
        self.manifest = manifest
        self.tally = Tally()
        self._harness = harness
        self._dataset = dataset
        self._folder = folder
        self._is_priced = is_priced
        self._halt: StoppedError | None = None
        self._began = time.monotonic()
        self._resumed = 0
        self._spent_before = 0.0

    def run(self, on_task: Callable[[], None] = lambda: None) -> None:
        """Running out of budget or losing the provider is no exception: see `evaluation`."""

        def keep(ended: Scored | Lost) -> None:
            self._keep(ended)
            on_task()

        folder = self._folder
        with folder.writing(self.manifest, self._dataset) if folder else nullcontext():
            if folder:
                self.tally = Tally(item for item in folder.outcomes() if item.score.finished)
            self._began, self._resumed = time.monotonic(), len(self.tally.scores)
            self._spent_before = self._balance().spent
            left = self.tasks.select(id for id in self.tasks.ids if id not in self.tally.scores)
            with self._harness as harness:
                harness.stream(self.program, left, keep, until=lambda: self._halt is not None)

    def spent_usd(self) -> float:
        """Over every restart."""
        return self._spent_before + self.budget.spent_usd

    def seconds_left(self) -> float | None:
        done = len(self.tally.scores)
        if done == self._resumed:
            return None
        return (time.monotonic() - self._began) / (done - self._resumed) * (len(self.tasks) - done)

    def evaluation(self) -> Evaluation:
        """Of the run as it stands, in which a task that has not ended scores zero."""
        for id in self.tasks.ids:
            if id not in self.tally.scores:
                problem = self.tasks[id]
                self.tally.add(self._missing(problem, NOT_REACHED))
        spent, unconfirmed, abandoned = self._balance()
        balance = Balance(spent, unconfirmed + abandoned, 0)
        summary = self.tally.summary(self.manifest, [balance], self.budget.spent_usd)
        halt = self.budget.halted or self._halt
        if not summary["unfinished"]:
            halt = None
        elif not halt:
            cause = next(iter(summary["unfinished_because"]))
            halt = ProviderError(f"not every task finished: {cause}")
        halt = ran_out(halt, self.budget, self._rest_usd(summary, balance))
        summary["stopped"] = halt and str(halt)
        return Evaluation(summary, [self.tally.scores[id] for id in self.tasks.ids], halt)

    def _rest_usd(self, summary: dict[str, Any], balance: Balance) -> float:
        """What the unfinished tasks need, if they cost and drop calls as the others did."""
        done = summary["tasks"] - summary["unfinished"]
        if not (done and balance.spent):
            return 0
        per_task: float = summary["cost_usd"] / done * sum(balance) / balance.spent
        return per_task * int(summary["unfinished"]) + self._harness.dearest_call

    def _keep(self, ended: Scored | Lost) -> None:
        task, inputs = ended.problem.task, self._harness.inputs(ended.problem)
        candidates: list[dict[str, Any]] = []
        halt: StoppedError | None
        if isinstance(ended, Lost):
            outcome, halt = self._missing(ended.problem, str(ended.cause)), ended.cause
        else:
            outcome, halt = Outcome.of(ended, inputs), ended.result.halt
            if self._folder and outcome.score.finished:
                recorded = lines(task, ended.result.candidates or [_NOTHING])
                candidates = [line for line in recorded if line["test_index"] in (None, *inputs)]
        if self._folder:
            self._folder.append(outcome, candidates)
        self.tally.add(outcome)
        if isinstance(halt, BudgetError):
            self._halt = self._halt or halt  # the tasks under way may still fit

    def _missing(self, problem: Problem, reason: str) -> Outcome:
        harness = self._harness
        return Outcome.missing(Grader(problem, harness.metric), reason, harness.inputs(problem))

    def _balance(self) -> Balance:
        """A free run opens no ledger, so it needs nowhere to write."""
        return self.budget.balance() if self._is_priced else Balance(0.0, 0.0, 0.0)
