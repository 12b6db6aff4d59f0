"""The scores of one task, and of many."""

import math
import statistics
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from abduce.eval.intervals import share_interval
from abduce.eval.metrics import Grader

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
    fit: bool | float = False
    """Whether some program reproduces every training example; over repeats, how often."""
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
        return self.first == self.inputs if self.inputs else self.fit == 1


def score_task(grader: Grader, result: "Result | None", inputs: Sequence[int] | None) -> TaskScore:
    """Over the test inputs with these indices, or with None all of them.

    With no `result` the task is unfinished, and scores zero.
    """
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


def summarize(
    scores: Iterable[TaskScore], *, dataset_sha256: str, spent_usd: float, seed: int = 0
) -> dict[str, Any]:
    """The figures that `abduce eval --json` prints. A share of nothing is None.

    `interval` is the score's 95% interval, and `intervals` has one for every share.
    """
    tasks = [[score] for score in scores]
    return summarize_repeats(tasks, dataset_sha256=dataset_sha256, spent_usd=spent_usd, seed=seed)


def summarize_repeats(
    tasks: Sequence[Sequence[TaskScore]], *, dataset_sha256: str, spent_usd: float, seed: int
) -> dict[str, Any]:
    """Likewise, from each task's score in every repeat. The shares are means over the repeats."""
    marked = [task for task in tasks if task[0].has_answers]
    tested = [task for task in marked if task[0].inputs]

    def by_task(name: str, among: Iterable[Sequence[TaskScore]]) -> list[tuple[float, float]]:
        return [(_mean(task, name), 1) for task in among]

    def by_input(name: str) -> list[tuple[float, float]]:
        return [(_mean(task, name), task[0].inputs) for task in tested]

    parts = {
        "score": by_task("score", marked),
        "pass_at_1": by_input("first"),
        "pass_at_2": by_input("solved"),
        "oracle": by_input("oracle"),
        "all_correct": by_task("all_correct", marked),
        "fit": by_task("fit", tasks),
    }
    shares = {
        name: math.fsum(part for part, _ in pairs) / sum(whole for _, whole in pairs)
        for name, pairs in parts.items()
        if pairs
    }
    intervals = {name: share_interval(parts[name], seed) for name in shares}
    costs = [score.cost_usd for task in tasks for score in task]
    return {
        "tasks": len(tasks),
        "inputs": sum(task[0].inputs for task in tasks),
        **{name: shares.get(name) for name in parts},
        "interval": intervals.get("score"),
        "intervals": intervals,
        "unfinished": sum(not all(score.finished for score in task) for task in tasks),
        "unscored": len(tasks) - len(marked),
        "cost_usd": math.fsum(costs),
        "cost_per_task_usd": math.fsum(costs) / max(1, len(costs)),
        "spent_usd": spent_usd,
        "dataset_sha256": dataset_sha256,
    }


def mean_score(repeats: Sequence[TaskScore]) -> TaskScore:
    """One task's, over its repeats."""
    if len(repeats) == 1:
        return repeats[0]
    means: dict[str, Any] = {
        name: _mean(repeats, name) for name in ("first", "solved", "oracle", "fit", "cost_usd")
    }
    return replace(repeats[0], **means, finished=all(score.finished for score in repeats))


def spread(repeats: Sequence[Collection[TaskScore]]) -> dict[str, Any]:
    """How the score varies between repeats. One with an unfinished task has none yet."""
    scores: list[float | None] = []
    for tasks in repeats:
        marked = [task for task in tasks if task.has_answers]
        is_whole = marked and all(task.finished for task in tasks)
        scores.append(_mean(marked, "score") if is_whole else None)
    known = [score for score in scores if score is not None]
    return {
        "count": len(repeats),
        "scores": scores,
        "mean": statistics.fmean(known) if known else None,
        "sd": statistics.stdev(known) if known[1:] else None,
        "costs_usd": [math.fsum(task.cost_usd for task in tasks) for tasks in repeats],
    }


def _mean(scores: Sequence[TaskScore], name: str) -> float:
    return math.fsum(getattr(score, name) for score in scores) / len(scores)
