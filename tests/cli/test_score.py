import json
from pathlib import Path

import numpy as np
import pytest

from abduce.eval import score_submission
from tests.eval.support import replayed

WRONG = [[9]]


def grid(number):
    return [[number, 0], [0, number]]


def entry(first, second=WRONG):
    return {"attempt_1": first, "attempt_2": second}


@pytest.fixture
def score(cli):
    """Against Kaggle's pair of files, where a, b and c have three, two and one test input."""
    sizes, train = {"a": 3, "b": 2, "c": 1}, [{"input": WRONG, "output": WRONG}]
    tasks = {id: {"train": train, "test": [{"input": WRONG}] * n} for id, n in sizes.items()}
    Path("x_challenges.json").write_text(json.dumps(tasks))
    solutions = {id: [*map(grid, range(n))] for id, n in sizes.items()}
    Path("x_solutions.json").write_text(json.dumps(solutions))

    def run(submission, *options):
        Path("submission.json").write_text(json.dumps(submission))
        return cli("score", "submission.json", "x_challenges.json", *options)

    return run


def test_the_official_score_of_a_worked_example_with_a_missing_task(score):
    submission = {
        "c": [entry(grid(0))],
        "a": [entry(grid(0)), entry(WRONG, grid(1)), entry(grid(0), grid(1))],
        "z": [entry(WRONG)],
    }
    summary = score(submission, "--json").json
    assert summary["score"] == pytest.approx((2 / 3 + 0 + 1) / 3)
    assert [summary[key] * 6 for key in ("pass_at_1", "pass_at_2", "all_correct")] == [2, 3, 2]
    assert (summary["missing"], summary["unknown"]) == (["b"], ["z"])
    assert summary == score_submission("submission.json", "x_challenges.json")
    said = score(submission).stdout
    assert "55.6%" in said and "scored zero: 1 (first: b)" in said
    chosen = score(submission, "--ids", "c", "--json").json
    assert (chosen["score"], chosen["missing"], chosen["unknown"]) == (1, [], ["z"])


def test_blank_and_invalid_attempts_are_wrong_and_whole_floats_are_integers(score):
    tries = [entry(None, []), entry([[1, 0], [0]], [[]]), entry([[2.0, 0.0], [0.0, 2.0]])]
    summary = score({"a": tries}, "--json").json
    assert summary["task_scores"] == {"a": 1 / 3, "b": 0, "c": 0}
    [invalid] = summary["invalid"]
    assert invalid.startswith("task 'a', test 2, attempt_1 is ragged")


def test_python_takes_arrays(score):
    submission = {"c": [entry(np.array(grid(0)))]}
    assert score_submission(submission, "x_challenges.json", ids=["c"])["score"] == 1


@pytest.mark.parametrize(
    ("submission", "message"),
    [
        ([entry(WRONG)], "must be a JSON object of tasks"),
        ({}, "must be a JSON object of tasks"),
        ({"c": entry(WRONG)}, "task 'c' must be a list"),
        ({"c": [grid(0)]}, "task 'c', test 1 must be an object"),
        ({"c": [{"attempt_1": WRONG}]}, 'test 1 has no "attempt_2"'),
        ({"c": [entry(WRONG) | {"attempt_3": grid(0)}]}, 'has "attempt_3"'),
        ({"b": [entry(WRONG)]}, "it has 1, and x_challenges.json has 2"),
        ({"c.json": [entry(WRONG)]}, "its first is 'c.json', and the data set's is 'a'"),
        ({"c": [entry("[[0]]", "[[0]]")]}, "attempt_1 is not a grid"),
    ],
)
def test_a_malformed_submission_is_refused_with_the_place(score, submission, message):
    done = score(submission)
    assert done.returncode == 2 and message in done.stderr and not done.stdout


def test_a_data_set_without_answers_is_refused(score):
    Path("x_solutions.json").unlink()
    assert "NAME_solutions.json" in score({"c": [entry(WRONG)]}).stderr


def test_a_runs_submission_scores_what_the_run_did(cli):
    run = cli("report", replayed(cli, "run", {1, 4}), "--submission", "out.json", "--json").json
    scored = cli("score", "out.json", "tasks.jsonl", "--json").json
    assert all(scored[key] == run[key] for key in ("score", "interval", "dataset_sha256"))
