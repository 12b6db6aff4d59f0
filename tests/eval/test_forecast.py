import random

import pytest

from abduce.eval.forecast import Paid, _extrapolated
from tests.eval.support import knows_even_tasks, number_of, set_up, task, write_jsonl
from tests.scripted import Reply


def uneven(request):
    tokens = random.Random(number_of(request)).lognormvariate(4, 0.5)
    usage = {"prompt_tokens": 100, "completion_tokens": int(tokens)}
    return Reply(knows_even_tasks(request), usage=usage)


def test_a_pilot_gives_an_expected_cost_and_a_cached_run_an_exact_one(cli, serve):
    server = serve(uneven)
    command = set_up(server, 40, '{ channel = "text" }')
    blind = cli(*command, "--dry-run").json
    assert blind["expected_usd"] is None and "no evidence" in blind["expected_note"]
    pilot = cli(*command, "--limit", 10, "--budget", 1).json
    planned = cli(*command, "--dry-run").json
    assert (planned["evidence_tasks"], len(server.requests)) == (10, 10)
    assert planned["cached_usd"] == pytest.approx(pilot["cost_usd"])
    real = cli(*command, "--budget", 1).json["cost_usd"]
    low, high = planned["expected_range_usd"]
    assert real / 1.5 < planned["expected_usd"] < real * 1.5
    assert low < real < high < planned["max_cost_usd"] / 5
    assert cli(*command, "--dry-run").json["expected_range_usd"] == pytest.approx([real, real])


def test_evidence_carries_to_other_tasks_but_not_to_another_plan_or_price(cli, serve):
    server = serve(uneven)
    cli(*set_up(server, 3), "--budget", 1)
    for change, is_known in [
        ({}, True),
        ({"sources": '{ channel = "code" }'}, False),
        ({"price": {"input": 9, "output": 9}}, False),
    ]:
        command = set_up(server, **change)
        write_jsonl("tasks.jsonl", map(task, range(10, 15)))
        assert bool(cli(*command, "--dry-run").json["expected_usd"]) == is_known


def test_tasks_that_the_search_settles_are_expected_to_cost_nothing(cli, serve):
    command = set_up(serve(uneven), sources='{ channel = "search" }')
    with open("plan.toml", "a") as plan:  # noqa: PTH123
        plan.write('stop = { verified = true }\n[[stage]]\nsources = [{ channel = "text" }]')
    hard = {"id": "hard", "train": [{"input": "amber7", "output": c} for c in "xy"]}
    write_jsonl("tasks.jsonl", [task(7) | hard, task(0), task(1)])
    paid = cli(*command, "--ids", "hard", "--budget", 1).json["cost_usd"]
    assert cli(*command, "--dry-run").json["expected_usd"] == pytest.approx(paid) and paid


@pytest.mark.parametrize("power", [0, 1])
def test_the_range_holds_the_total_whether_or_not_cost_follows_size(power):
    chance, held = random.Random(0), 0
    for _ in range(100):
        sizes = [int(chance.lognormvariate(7, 0.8)) for _ in range(100)]
        tasks = [Paid("grid", n, 1, n**power * chance.lognormvariate(0, 0.6)) for n in sizes]
        usd, error = _extrapolated(tasks[:10], tasks[10:])
        held += 1 / 7.39**error < usd / sum(item.usd for item in tasks[10:]) < 7.39**error
    assert held >= 88
