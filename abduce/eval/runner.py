"""Runs a solver over a data set: several tasks at once, each stored as soon as it ends."""

import contextvars
import queue
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import dspy

from abduce.cache import Balance
from abduce.errors import BudgetError, ProviderError, StoppedError
from abduce.eval.dataset import Dataset, Problem
from abduce.eval.folder import RunFolder
from abduce.eval.manifest import Manifest
from abduce.eval.outcome import NO_CHANNEL, NOT_REACHED, Outcome
from abduce.eval.pacing import Pace, ran_out
from abduce.eval.scores import TaskScore
from abduce.eval.searchers import Searchers
from abduce.eval.tally import Tally
from abduce.models import Budget
from abduce.programs import Candidate, Result, Solver
from abduce.programs.recording import lines

PASSES = 3
"""How often one invocation tries a task that a flaky provider left unfinished."""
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


class _Ended(NamedTuple):
    outcome: Outcome
    candidates: Sequence[dict[str, Any]] = ()
    halt: StoppedError | None = None
    may_pass: bool = False
    """Whether what left it unfinished may not happen again."""


class Runner:
    """Made by `prepare`. Call `run` once; its progress may be read from any thread."""

    def __init__(
        self,
        dataset: Dataset,
        solver: Solver,
        budget: Budget,
        manifest: Manifest,
        folder: RunFolder | None,
        *,
        is_priced: bool,
    ) -> None:
        self.tasks = dataset.shard(*manifest.shard)
        self.solver = solver
        self.budget = budget
        self.manifest = manifest
        self.tally = Tally()
        self._dataset = dataset
        self._folder = folder
        self._is_priced = is_priced
        self._halt: StoppedError | None = None
        self._began = time.monotonic()
        self._resumed = 0
        self._spent_before = self._worst_call = 0.0

    def run(self, on_task: Callable[[], None] = lambda: None) -> None:
        """Running out of budget or losing the provider is no exception: see `evaluation`."""
        folder = self._folder
        with (
            folder.writing(self.manifest, self._dataset) if folder else nullcontext(),
            Searchers(self.budget.check) as searchers,
            dspy.context(disable_history=True, trace=None),
        ):
            self.solver.runtime = replace(self.solver.runtime, search=searchers)
            if folder:
                self.tally = Tally(item for item in folder.outcomes() if item.score.finished)
            self._began, self._resumed = time.monotonic(), len(self.tally.scores)
            self._spent_before = self._balance().spent
            try:
                self._run([id for id in self.tasks.ids if id not in self.tally.scores], on_task)
            except BaseException:
                self.budget.halt(StoppedError("interrupted"))  # for the threads left behind
                raise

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
                self.tally.add(Outcome.missing(problem, NOT_REACHED, self._inputs(problem)))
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
        return per_task * int(summary["unfinished"]) + self._worst_call

    def _run(self, ids: list[str], on_task: Callable[[], None]) -> None:
        if not ids:
            return
        largest = max(ids, key=lambda id: len(self.tasks.entries[id].packed))
        pace = Pace(self.solver, self.tasks[largest].task, self.budget)
        self._worst_call = pace.worst_call
        pending, passes = deque(ids), Counter[str]()
        ended: queue.SimpleQueue[_Ended | Exception] = queue.SimpleQueue()
        under_way = 0
        fault: Exception | None = None
        while True:
            while pending and not (self.budget.halted or self._halt) and pace.admits(under_way):
                self._start(self.tasks[pending.popleft()], ended)
                under_way += 1
            if not under_way:
                break
            end = ended.get()
            under_way -= 1
            if fault:
                continue
            try:
                if isinstance(end, Exception):
                    raise end
                id = end.outcome.score.id
                if end.may_pass and passes[id] + 1 < PASSES:
                    passes[id] += 1
                    pending.append(id)
                    continue
                self._keep(end)
                pace.saw(end.outcome.score.cost_usd)
                on_task()
            except Exception as error:
                # Calls in flight are paid for, so they reach the cache before this is raised.
                fault = error
                self.budget.halt(StoppedError(str(error)))
        if fault:
            raise fault

    def _start(self, problem: Problem, ended: queue.SimpleQueue[_Ended | Exception]) -> None:
        def work() -> None:
            try:
                ended.put(self._solve(problem))
            except Exception as error:
                ended.put(error)

        threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()

    def _solve(self, problem: Problem) -> _Ended:
        inputs = self._inputs(problem)
        try:
            result = self.solver(task=problem.task)
        except StoppedError as error:  # the search's or the sandbox's process was lost
            return _Ended(Outcome.missing(problem, str(error), inputs), may_pass=True)
        outcome = Outcome.of(problem, result, inputs)
        if not outcome.score.finished:
            return _Ended(outcome, (), result.halt, result.incomplete and self._is_flaky(result))
        recorded = lines(problem.task, result.candidates or [_NOTHING]) if self._folder else ()
        return _Ended(outcome, [line for line in recorded if line["test_index"] in (None, *inputs)])

    def _is_flaky(self, result: Result) -> bool:
        provider_failed = result.halt is None or isinstance(result.halt, ProviderError)
        return bool(result.failures and provider_failed and not self.budget.halted)

    def _keep(self, end: _Ended) -> None:
        if self._folder:
            self._folder.append(end.outcome, end.candidates)
        self.tally.add(end.outcome)
        if isinstance(end.halt, BudgetError):
            self._halt = self._halt or end.halt  # the tasks under way may still fit

    def _balance(self) -> Balance:
        """A free run opens no ledger, so it needs nowhere to write."""
        return self.budget.balance() if self._is_priced else Balance(0.0, 0.0, 0.0)

    def _inputs(self, problem: Problem) -> list[int]:
        recording = self.solver.runtime.recording
        return recording.inputs(problem.task) if recording else [*range(len(problem.task.test))]
