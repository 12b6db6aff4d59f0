"""The scores of one task, and of many."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from abduce.eval.dataset import Problem
from abduce.eval.intervals import share_interval
from abduce.tasks import Value

if TYPE_CHECKING:
    from abduce.programs import Result


@dataclass(frozen=True, slots=True)
class TaskScore:
    """Counts of one task's test inputs. `TaskScore(id, inputs)` is a task that scored nothing."""

    id: str
    inputs: int
    first: int = 0
    """Right at the first attempt."""
    solved: int = 0
    """Right at either attempt."""
    oracle: int = 0
    """Answered rightly by any candidate or judge."""
    fit: bool = False
    """Whether some program reproduces every training example."""
    cost_usd: float = 0.0
    finished: bool = True
    has_answers: bool = True
    """False where the answers are withheld: such a task is in no accuracy."""

    @property
    def score(self) -> float:
        """The official one: the share of its inputs solved or, with no tests, its fit."""
        return self.solved / self.inputs if self.inputs else float(self.fit)

    @property
    def all_correct(self) -> bool:
        return self.first == self.inputs if self.inputs else self.fit


def score_task(
    problem: Problem, result: "Result | None", inputs: Sequence[int] | None = None
) -> TaskScore:
    """Over the test inputs with these indices, by default all.

    With no `result` the task is unfinished, and scores zero.
    """
    task, has_answers = problem.task, problem.answers is not None
    inputs = range(len(task.test)) if inputs is None else inputs
    if result is None:
        return TaskScore(task.id, len(inputs), finished=False, has_answers=has_answers)
    first = solved = oracle = 0
    for index in inputs:
        attempts = result.attempts[index]
        decision = result.decisions[index]
        offered = [rank.value for rank in decision.ranks]
        offered += [pick for ballot in decision.ballots for pick in ballot.picks]
        first += any_right(problem, index, attempts[:1])
        solved += any_right(problem, index, attempts[:2])
        oracle += any_right(problem, index, [*attempts, *offered])
    fit = any(candidate.verified for candidate in result.candidates)
    return TaskScore(
        task.id, len(inputs), first, solved, oracle, fit, result.cost_usd, has_answers=has_answers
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
