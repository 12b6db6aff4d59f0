"""Runs plans through the real `Solver`. Every figure that tune reports comes from here."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from abduce.errors import StoppedError
from abduce.eval import Problem, TaskScore, score_task
from abduce.eval.scores import any_right
from abduce.optimize.fitting import finished
from abduce.programs import Plan, Prompts, Result, Runtime, Solver
from abduce.programs.parallel import each
from abduce.search import Rule
from abduce.tasks import Task

TASKS_AT_ONCE = 32


class Vote(NamedTuple):
    input: int
    channel: str
    model: str
    right: bool


class Run(NamedTuple):
    """What is kept of one plan's result on one task."""

    score: TaskScore
    calls: int
    shortfall: int
    votes: tuple[Vote, ...]


class Bench:
    """Runs any plan with the prompts and runtime of `start`, once for each task."""

    def __init__(self, start: Solver, search: Callable[[Task], Sequence[Rule]]) -> None:
        self.start = start
        self.calls_used = 0
        """Replies that the measurements used, counted again at each use."""
        self.refused: dict[str, StoppedError] = {}
        self._runtime = replace(start.runtime, search=_remembering(search))
        models = start.runtime.models
        self._offline = replace(self._runtime, models=models.cached_only() if models else None)
        self._runs: dict[tuple[Plan, str], Run] = {}
        self._slots = threading.Semaphore(TASKS_AT_ONCE)

    @property
    def calls_bought(self) -> int:
        return self._runtime.models.budget.calls if self._runtime.models else 0

    def solver(self, plan: Plan, runtime: Runtime | None = None) -> Solver:
        return Solver(plan, runtime or self.start.runtime, Prompts(self.start.prompts.state()))

    def measure(self, plan: Plan, problems: Sequence[Problem]) -> list[Run]:
        """Raises a `StoppedError` rather than score a task that was cut short."""
        run = partial(self._run, self.solver(plan, self._runtime))
        runs = [*map(run, problems)] if self._runtime.recording else each(run, problems)
        self.calls_used += sum(item.calls for item in runs)
        return runs

    def is_paid_for(self, plan: Plan, problems: Sequence[Problem]) -> bool:
        """Whether measuring this would buy nothing."""
        solver = self.solver(plan, self._offline)
        try:
            for problem in problems:
                if problem.task.id not in self.refused:  # a refusal is free, and never cached
                    self._run(solver, problem)
        except StoppedError:
            return False
        return True

    def _run(self, solver: Solver, problem: Problem) -> Run:
        key, recording = (solver.plan, problem.task.id), solver.runtime.recording
        if key not in self._runs:
            with self._slots:
                result = finished(solver, problem.task)
            if result.halt:
                self.refused[problem.task.id] = result.halt
            inputs = recording.inputs(problem.task) if recording else None
            score = score_task(problem, result, inputs)
            self._runs[key] = Run(score, result.calls, result.shortfall, _votes(problem, result))
        return self._runs[key]


def _votes(problem: Problem, result: Result) -> tuple[Vote, ...]:
    votes: list[Vote] = []
    for index, decision in enumerate(result.decisions):
        for rank in decision.ranks:
            right = any_right(problem, index, [rank.value])
            counted = (item for item in rank.backers if not item.fails_training)
            votes += (Vote(index, item.channel, item.model, right) for item in counted)
    return tuple(votes)


def _remembering(search: Callable[[Task], Sequence[Rule]]) -> Callable[[Task], Sequence[Rule]]:
    """The built-in search can take seconds, and every trial would repeat it."""
    found: dict[str, Sequence[Rule]] = {}

    def remembered(task: Task) -> Sequence[Rule]:
        if task.id not in found:
            found[task.id] = search(task)
        return found[task.id]

    return remembered
