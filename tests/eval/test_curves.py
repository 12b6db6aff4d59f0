import itertools
import random
from collections import Counter
from statistics import fmean

import pytest

from abduce.eval.curves import Pool
from tests.eval.support import recorded, set_up, task, write_jsonl
from tests.scripted import program

RIGHT = {"right", "Right"}


def votes(answers):
    return Counter(answer for answer in answers if answer is not None)


def pool_of(answers):
    right = tuple(count for answer, count in votes(answers).items() if answer in RIGHT)
    wrong = tuple(count for answer, count in votes(answers).items() if answer not in RIGHT)
    return Pool(len(answers), sum(right), right, wrong)


def any_right(answers):
    return not RIGHT.isdisjoint(answers)


def curves_of(cli, tasks, lines):
    write_jsonl("tasks.jsonl", tasks)
    write_jsonl("recording.jsonl", lines)
    cli("eval", "tasks.jsonl", "--replay", "recording.jsonl", "--out", "run")
    return cli("report", "run", "--json").json["by_samples"]


@pytest.mark.parametrize("seed", range(12))
def test_a_pool_agrees_with_trying_every_draw_in_every_order(seed):
    answers = random.Random(seed).choices([*sorted(RIGHT), None, "x", "y", "z"], k=6)
    pool, attempts = pool_of(answers), 1 + seed % 2
    for drawn in range(1, 7):
        draws = list(itertools.combinations(answers, drawn))
        assert pool.any_right(drawn) == pytest.approx(fmean(map(any_right, draws)))
        ties_by_lot = [
            any_right(dict(votes(sorted(draw, key=order.index)).most_common(attempts)))
            for draw in draws
            for order in itertools.permutations(votes(answers).keys() | {None})
        ]
        assert pool.vote(drawn, attempts) == pytest.approx(fmean(ties_by_lot), abs=0.03)


def test_the_estimate_is_unbiased():
    """Over every set of six samples, each right three times in ten."""
    chances = {
        answers: 0.3 ** answers.count("right") * 0.7 ** answers.count("x")
        for answers in itertools.product(["right", "x"], repeat=6)
    }
    mean = sum(chance * pool_of(answers).any_right(4) for answers, chance in chances.items())
    assert mean == pytest.approx(1 - 0.7**4)


def test_every_point_is_over_the_same_tasks_and_counts_the_short_ones(cli):
    lines = recorded(0, ["CEDAR0", "x", "x", None]) + recorded(0, ["x"] * 4, test_index=1)
    lines += recorded(1, ["x"] * 9) + recorded(2, ["x"]) + recorded(2, ["CEDAR2"], model="once")
    [curve] = curves_of(cli, [task(0, tests=2), task(1), task(2)], lines)
    assert (curve["model"], curve["tasks"]) == ("m", 3)
    names = "samples", "any_right", "any_right_at_most", "short", "cost_usd"
    assert [[point[name] for name in names] for point in curve["points"]] == [
        pytest.approx([1, 1 / 24, 1 / 24, 0, 0.4 / 3]),
        pytest.approx([2, 1 / 12, 5 / 12, 1, 0.7 / 3]),
        pytest.approx([4, 1 / 6, 1 / 2, 1, 1.3 / 3]),
    ]
    assert "16.7% to 50.0%" in cli("report", "run").stdout


def test_a_right_answer_that_is_outvoted_counts_only_as_found(cli):
    [curve] = curves_of(cli, [task(0)], recorded(0, ["CEDAR0", "x", "x", "y", "y"]))
    assert [curve["points"][-1][name] for name in ("samples", "vote", "any_right")] == [5, 0, 1]


@pytest.mark.parametrize("tests", [0, 1])
def test_a_program_and_its_repair_are_one_sample(cli, serve, tests):
    script = {"write": program("text"), "repair": program("text.upper()")}
    command = set_up(serve(script), 1, '{ channel = "code", samples = 2, repairs = 1 }')
    write_jsonl("tasks.jsonl", [task(0, tests)])
    cost = cli(*command, "--budget", 1, "--out", "run").json["cost_usd"]
    last = cli("report", "run", "--json").json["by_samples"][0]["points"][-1]
    assert [last[name] for name in ("samples", "vote", "cost_usd")] == pytest.approx([2, 1, cost])
