"""The scores of one task, and of many."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from abduce.eval.dataset import Problem
from abduce.eval.intervals import share_interval
from abduce.eval.metrics import Grader
from abduce.tasks import Value

if TYPE_CHECKING:
    from abduce.programs import Result


@dataclass(frozen=True, slots=True)
class TaskScore:
    """Grades summed over one task's test inputs, so counts under a metric that gives a bool.

    `TaskScore(id, inputs)` is a task that scored nothing.
    """

    id: str
    inputs: int
    first: int | float = 0
    """Right at the first attempt."""
    solved: int | float = 0
    """Right at either attempt."""
    oracle: int | float = 0
    """Answered rightly by any candidate or judge."""
    fit: bool = False
    """Whether some program reproduces every training example."""
    cost_usd: float = 0.0
    finished: bool = True
    has_answers: bool = True
    """False where the answers are withheld: such a task is in no accuracy."""
    attempts: int = 2
    """How many count towards `score`."""

    @property
    def score(self) -> float:
        """The objective: the share of its inputs solved or, with no tests, its fit."""
        right = self.first if self.attempts == 1 else self.solved
        return right / self.inputs if self.inputs else float(self.fit)

    @property
    def all_correct(self) -> bool:
        return self.first == self.inputs if self.inputs else self.fit


def score_task(
    problem: Problem, result: "Result | None", inputs: Sequence[int] | None = None
) -> TaskScore:
    """By exact match, over the test inputs with these indices, by default all.

    With no `result` the task is unfinished, and scores zero.
    """
    return graded(Grader(problem), result, inputs)


def graded(grader: Grader, result: "Result | None", inputs: Sequence[int] | None) -> TaskScore:
    """Likewise, by the grader's metric."""
    task = grader.problem.task
    inputs = range(len(task.test)) if inputs is None else inputs
    has_answers, counted = grader.problem.answers is not None, grader.metric.attempts
    nothing = TaskScore(task.id, len(inputs), has_answers=has_answers, attempts=counted)
    if result is None:
        return replace(nothing, finished=False)
    first: float = 0
    solved = oracle = first
    for index in inputs:
        attempts = result.attempts[index]
        decision = result.decisions[index]
        offered = [rank.value for rank in decision.ranks]
        offered += [pick for ballot in decision.ballots for pick in ballot.picks]
        first += grader.best(index, attempts[:1])
        solved += grader.best(index, attempts[:2])
        oracle += grader.best(index, [*attempts, *offered])
    fit = any(candidate.verified for candidate in result.candidates)
    return replace(
        nothing, first=first, solved=solved, oracle=oracle, fit=fit, cost_usd=result.cost_usd
    )


def any_right(problem: Problem, index: int, values: Iterable[Value]) -> bool:
    key = problem.task.kind.key
    return problem.answers is not None and key(problem.answers[index]) in map(key, values)


def summarize(
    scores: Iterable[TaskScore], *, dataset_sha256: str, spent_usd: float, seed: int = 0
) -> dict[str, Any]:
    """The figures that `abduce eval --json` prints. A share of nothing is None.

    `interval` is the score's 95% interval, and `intervals` has one for every share.
    """
    scores = list(scores)
    marked = [score for score in scores if score.has_answers]
    tested = [score for score in marked if score.inputs]
    parts: dict[str, list[tuple[float, float]]] = {
        "score": [(score.score, 1) for score in marked],
        "pass_at_1": [(score.first, score.inputs) for score in tested],
        "pass_at_2": [(score.solved, score.inputs) for score in tested],
        "oracle": [(score.oracle, score.inputs) for score in tested],
        "all_correct": [(score.all_correct, 1) for score in marked],
        "fit": [(score.fit, 1) for score in scores],
    }
    shares = {
        name: math.fsum(part for part, _ in pairs) / sum(whole for _, whole in pairs)
        for name, pairs in parts.items()
        if pairs
    }
    intervals = {name: share_interval(parts[name], seed) for name in shares}
    return {
        "tasks": len(scores),
        "inputs": sum(score.inputs for score in scores),
        **{name: shares.get(name) for name in parts},
        "interval": intervals.get("score"),
        "intervals": intervals,
        "unfinished": sum(not score.finished for score in scores),
        "unscored": len(scores) - len(marked),
        "cost_usd": math.fsum(score.cost_usd for score in scores),
        "spent_usd": spent_usd,
        "dataset_sha256": dataset_sha256,
    }
