"""Scores a Kaggle submission.json, whichever tool wrote it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.eval.dataset import Dataset, Problem
from abduce.eval.metrics import Grader
from abduce.eval.readers import DatasetLike, load_dataset, read_ids
from abduce.eval.scores import TaskScore, summarize
from abduce.tasks import Value, read_json
from abduce.tasks.files import folded_keys
from abduce.tasks.task import plain

ATTEMPTS = ("attempt_1", "attempt_2")
SHARES = ("score", "pass_at_1", "pass_at_2", "all_correct")
"""Those of a run's that its attempts alone decide."""
_BLANKS: tuple[Value, ...] = (None, [], [[]])
"""What tools write where they have no attempt."""
_ENTRY = '{"attempt_1": …, "attempt_2": …}'

Attempts = dict[str, list[list[Value]]]
"""By task, the two for each test input."""


def score_submission(
    submission: Path | str | Mapping[str, Any],
    dataset: DatasetLike,
    *,
    ids: Iterable[str] | Path | str | None = None,
    kind: str | None = None,
) -> dict[str, Any]:
    """ARC's official score of a submission, with the other figures of `abduce score --json`.

    Args:
        submission: A submission.json, or what it holds.
        dataset: The tasks with their test answers, as `load_dataset` takes them.
        ids: Score only these tasks. By default all count, and one that is missing scores zero.
        kind: The tasks' kind, if it is not to be inferred.

    Raises:
        InputError: If the submission is malformed, or was made for another data set.

    Example:
        >>> pair = {"input": "a", "output": "A"}
        >>> tasks = {"t": {"train": [pair], "test": [pair]}}
        >>> score_submission({"t": [{"attempt_1": "a", "attempt_2": "A"}]}, tasks)["score"]
        1.0
    """
    if isinstance(submission, str | os.PathLike):
        name, data = str(submission), read_json(Path(submission))
    else:
        name, data = "the submission", submission
    attempts = _attempts(data, name)
    whole = load_dataset(dataset, kind=kind)
    ids = read_ids(str(ids)) if isinstance(ids, Path | str) else ids
    chosen = whole if ids is None else whole.select(map(str, ids))
    problems = [problem for problem in chosen if problem.answers]
    _check_match(attempts, name, problems, chosen)
    invalid = _invalid(attempts, name, problems)
    scores = [_score(problem, attempts.get(problem.task.id)) for problem in problems]
    figures = summarize(scores, dataset_sha256=chosen.sha256, spent_usd=0)
    return {
        "dataset": chosen.name,
        **{key: figures[key] for key in ("dataset_sha256", "tasks", "inputs", *SHARES, "interval")},
        "intervals": {key: figures["intervals"][key] for key in SHARES},
        "unscored": len(chosen) - len(problems),
        "missing": [score.id for score in scores if score.id not in attempts],
        "unknown": [id for id in attempts if id not in whole],
        "invalid": invalid,
        "task_scores": {score.id: score.score for score in scores},
    }


def _attempts(data: Any, name: str) -> Attempts:
    if not isinstance(data, Mapping) or not data:
        raise InputError(f'{name} must be a JSON object of tasks, as in {{"ID": [{_ENTRY}]}}')
    attempts = {}
    for id, entries in data.items():
        where = f"{name}, task {id!r}"
        if not isinstance(entries, list | tuple):
            raise InputError(f"{where} must be a list with {_ENTRY} for each test input")
        attempts[str(id)] = [
            _pair(folded_keys(plain(entry)), f"{where}, test {number}")
            for number, entry in enumerate(entries, 1)
        ]
    return attempts


def _pair(entry: Any, where: str) -> list[Value]:
    if not isinstance(entry, dict):
        raise InputError(f"{where} must be an object: {_ENTRY}")
    for key in ATTEMPTS:
        if key not in entry:
            raise InputError(f'{where} has no "{key}". Both are needed, and they may be the same')
    for key in entry:
        if key.startswith("attempt_") and key not in ATTEMPTS:
            raise InputError(f'{where} has "{key}", but only attempt_1 and attempt_2 may count')
    return [entry[key] for key in ATTEMPTS]


def _check_match(attempts: Attempts, name: str, problems: list[Problem], dataset: Dataset) -> None:
    if not problems:
        raise InputError(
            f"no task chosen from {dataset.name} has test answers to score against. Those of "
            "NAME_challenges.json are read from NAME_solutions.json, beside it"
        )
    submitted = [problem.task for problem in problems if problem.task.id in attempts]
    if not submitted:
        raise InputError(
            f"{name} has no task of {dataset.name}: its first is {next(iter(attempts))!r}, and "
            f"the data set's is {problems[0].task.id!r}"
        )
    for task in submitted:
        if len(attempts[task.id]) != len(task.test):
            raise InputError(
                f"{name}, task {task.id!r} must have an entry for each test input: it has "
                f"{len(attempts[task.id])}, and {dataset.name} has {len(task.test)}. Copies of a "
                "data set can differ, so give the one that it was made for"
            )


def _invalid(attempts: Attempts, name: str, problems: list[Problem]) -> list[str]:
    """Attempts that are no answer of their task's kind. If all are, the file is at fault."""
    invalid, has_valid = [], False
    for task in (problem.task for problem in problems):
        for number, pair in enumerate(attempts.get(task.id, []), 1):
            for key, value in zip(ATTEMPTS, pair, strict=True):
                if value in _BLANKS:
                    continue
                if fault := task.kind.output_fault(task.kind.coerce(value)):
                    invalid.append(f"task {task.id!r}, test {number}, {key} {fault}")
                else:
                    has_valid = True
    if invalid and not has_valid:
        raise InputError(f"no attempt in {name} can be scored: {invalid[0]}")
    return invalid


def _score(problem: Problem, attempts: list[list[Value]] | None) -> TaskScore:
    kind, grader = problem.task.kind, Grader(problem)
    first = solved = 0.0
    for index, pair in enumerate(attempts or []):
        values = [*map(kind.coerce, pair)]
        first += grader.best(index, values[:1])
        solved += grader.best(index, values)
    return TaskScore(problem.task.id, len(problem.task.test), first, solved)
