"""Runs a program on labelled tasks and scores it: the one way that eval, compile and tune do."""

import contextvars
import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import dspy

from abduce.errors import BudgetError, ProviderError, StoppedError
from abduce.eval.dataset import Dataset, Problem
from abduce.eval.metrics import EXACT, Grader, Metric
from abduce.eval.pacing import Pace
from abduce.eval.program import ProgramError, attempt
from abduce.eval.scores import TaskScore, score_task, summarize
from abduce.eval.searchers import Searchers
from abduce.models import Budget
from abduce.programs import Result, Runtime, Solver
from abduce.programs.candidate import Call
from abduce.search import synthesize

PASSES = 3
"""How often a task is tried while a flaky provider or a lost process leaves it unfinished."""
MAX_PROGRAM_ERRORS = 10
"""A user's module that raises so often, and on most tasks, has a bug: the exception is raised."""
BYTES_PER_TOKEN = 4


class Scored(NamedTuple):
    """What one program did on one task."""

    problem: Problem
    result: Result
    score: TaskScore
    """`score.score` is the objective, and `score.cost_usd` the price of the replies used."""
    grader: Grader
    """`grader.best(index, [answer])` grades any other answer by the same metric."""

    @property
    def live_usd(self) -> float:
        """The cost without the recorded prices of a replay, which no budget pays."""
        return sum(call.cost_usd for call in self.result.receipts if call.step != "replay")


class Lost(NamedTuple):
    """A task with no result, because the search's or the sandbox's process was lost."""

    problem: Problem
    cause: StoppedError


class Harness:
    """A context manager, inside which any thread may run programs.

    Args:
        runtime: The models, with their account already open, or the recording. The built-in
            search is moved to every core, and cached.
        metric: What counts as right.

    Example:
        >>> with Harness(Runtime(Models("ollama_chat/qwen3"))) as harness:  # doctest: +SKIP
        ...     scores = [item.score.score for item in harness.run(Solver("direct"), tasks)]
    """

    def __init__(self, runtime: Runtime, metric: Metric = EXACT) -> None:
        self.metric = metric
        self.budget = runtime.models.budget if runtime.models else Budget(0)
        self.refused: dict[str, StoppedError] = {}
        """By task id, why its every call was refused or the program raised. `run` scores it 0."""
        self.metric_errors: set[str] = set()
        self.dearest_call = 0.0
        """The most that the budget has had to set aside for one call."""
        self._searchers = Searchers(self.budget.check)
        is_built_in = runtime.search is synthesize
        self.runtime = replace(runtime, search=self._searchers) if is_built_in else runtime
        self._paces: dict[Any, Pace] = {}
        self._ended = self._raised = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error:
            self.budget.halt(StoppedError("interrupted"))  # threads may still be waiting to send
        self._searchers.close()

    def run(self, program: dspy.Module, problems: Dataset | Sequence[Problem]) -> list[Scored]:
        """In the order given. Nothing is remembered, but running it again buys nothing.

        Raises a `StoppedError` if a task is cut short, so that it is never counted as wrong.
        """
        scored: dict[str, Scored] = {}
        halts: list[StoppedError] = []

        def keep(ended: Scored | Lost) -> None:
            id = ended.problem.task.id
            if isinstance(ended, Lost):
                halts.append(ended.cause)
            elif ended.result.incomplete:
                causes = "; ".join(ended.result.failures or ended.result.notes)
                failing = f"task {id} keeps failing ({causes}); run the same command to resume"
                halts.append(ended.result.halt or ProviderError(failing))
            else:
                scored[id] = ended._replace(score=replace(ended.score, finished=True))
                if ended.result.halt:
                    self.refused[id] = ended.result.halt

        self.stream(program, problems, keep, until=lambda: bool(halts))
        if halts:
            raise halts[0]
        if len(scored) < len(problems):
            self.budget.check()
        return [scored[problem.task.id] for problem in problems]

    def stream(
        self,
        program: dspy.Module,
        problems: Dataset | Sequence[Problem],
        on_end: Callable[[Scored | Lost], None],
        until: Callable[[], bool] = lambda: False,
    ) -> None:
        """Calls `on_end`, on this thread, as each task ends, whether it finished or not.

        No further task starts once `until()` holds, or the budget has been halted.
        """
        if not problems:
            return
        pace = self._pace(program, problems)
        fresh, again = iter(problems), deque[tuple[Problem, int]]()
        ends: queue.SimpleQueue[tuple[Scored | Lost | BaseException, int]] = queue.SimpleQueue()
        under_way = 0
        fault: BaseException | None = None

        def work(problem: Problem, passes: int) -> None:
            try:
                ends.put((self._solve(program, problem), passes + 1))
            except BaseException as error:
                ends.put((error, passes + 1))

        while True:
            while not (self.budget.halted or until()) and pace.admits(under_way):
                # Second tries come last, when the provider has had time to recover.
                if (problem := next(fresh, None)) is None and not again:
                    break
                arguments = work, *((problem, 0) if problem else again.popleft())
                context = contextvars.copy_context()
                threading.Thread(target=context.run, args=arguments, daemon=True).start()
                under_way += 1
            if not under_way:
                break
            ended, passes = ends.get()
            under_way -= 1
            if isinstance(ended, BaseException):
                fault = fault or ended
            elif not fault and passes < PASSES and self._may_pass(ended):
                again.append((ended.problem, passes))
            elif not fault:
                fault = self._report(ended, on_end, pace)
            if fault:
                # Calls in flight are paid for, so they reach the cache before this is raised.
                self.budget.halt(StoppedError(str(fault)))
        if fault:
            raise fault

    def inputs(self, problem: Problem) -> list[int]:
        """The test inputs that count: in a replay, the recorded ones."""
        return self.runtime.backend.open_inputs(problem.task)

    def figures(self, scored: Sequence[Scored]) -> dict[str, Any]:
        """The keys of `abduce eval --json`, for what `run` returned."""
        return summarize(
            [item.score for item in scored],
            dataset_sha256=Dataset("", (item.problem for item in scored)).sha256,
            spent_usd=sum(item.result.spent_usd for item in scored),
            seed=self.runtime.seed,
        ) | {"metric": self.metric.name, "attempts": self.metric.attempts}

    def _solve(self, program: dspy.Module, problem: Problem) -> Scored | Lost:
        try:
            with dspy.context(disable_history=True, trace=None):
                result = attempt(program, problem.task, self.runtime)
        except StoppedError as error:
            return Lost(problem, error)
        grader = Grader(problem, self.metric)
        is_final = not (result.halt or result.incomplete)
        score = score_task(grader, result if is_final else None, self.inputs(problem))
        return Scored(problem, result, replace(score, cost_usd=result.cost_usd), grader)

    def _may_pass(self, ended: Scored | Lost) -> bool:
        """Whether what left it unfinished may not happen again."""
        if self.budget.halted:
            return False
        if isinstance(ended, Lost):
            return not isinstance(ended.cause, BudgetError)
        return ended.result.incomplete and isinstance(ended.result.halt, ProviderError | None)

    def _report(
        self, ended: Scored | Lost, on_end: Callable[[Scored | Lost], None], pace: Pace
    ) -> BaseException | None:
        if isinstance(ended, Scored):
            kind, calls = ended.problem.task.kind.name, ended.result.receipts
            dearest = max((self._set_aside_for(call, kind) for call in calls), default=0)
            self.dearest_call = max(self.dearest_call, dearest)
            pace.saw(ended.live_usd, dearest)
            self.metric_errors |= ended.grader.errors
            self._ended += 1
            if isinstance(ended.result.halt, ProgramError):
                self._raised += 1
                if self._raised >= max(MAX_PROGRAM_ERRORS, self._ended / 2):
                    return ended.result.halt.__cause__
        try:
            on_end(ended)
        except Exception as error:
            return error
        return None

    def _set_aside_for(self, call: Call, kind: str) -> float:
        models = self.runtime.models
        if not (models and call.cost_usd and call.step != "replay" and call.model in models.names):
            return 0
        # The budget counts a token for each byte of the prompt.
        return models.profile(call.model, kind).most(BYTES_PER_TOKEN * call.input_tokens)

    def _pace(self, program: dspy.Module, problems: Dataset | Sequence[Problem]) -> Pace:
        """One for each plan, so that what its tasks cost is learnt once."""
        key = program.plan if self.runtime.models and isinstance(program, Solver) else None
        if key not in self._paces:
            if isinstance(problems, Dataset):
                problems = [problems.largest()]
            largest = max((problem.task for problem in problems), key=lambda task: len(str(task)))
            self._paces[key] = Pace(program, largest, self.runtime)
        return self._paces[key]
