import statistics
from pathlib import Path

import pytest

from tests.eval.support import number_of, recorded, set_up, task, write_jsonl
from tests.scripted import Reply, answer

ONE_SAMPLE = '{ channel = "text" }'


def improving(request):
    """Of four tasks, one more is right in each pass over them. A call costs $0.0041."""
    number = number_of(request)
    said = answer(f"CEDAR{number}" if number <= request.number // 4 else "no")
    return Reply(said, usage={"prompt_tokens": 100, "completion_tokens": 1000})


def test_repeats_buy_independent_samples_and_give_a_mean_and_a_spread(cli, serve):
    server = serve(improving)
    command = *set_up(server, 4, ONE_SAMPLE), "--out", "run", "--budget", 1
    assert cli(*command).json["score"] == 0.25
    summary = cli(*command, "--repeats", 3).json
    assert len(server.requests) == 12 and summary["repeats"]["scores"] == [0.25, 0.5, 0.75]
    assert (summary["tasks"], summary["score"], summary["repeats"]["mean"]) == (4, 0.5, 0.5)
    assert summary["repeats"]["sd"] == statistics.stdev([0.25, 0.5, 0.75])
    assert summary["cost_usd"] == pytest.approx(summary["run_spent_usd"]) == 12 * 0.0041
    assert summary["cost_per_task_usd"] == pytest.approx(0.0041)
    reported = cli("report", "run", "--html", "run.html", "--json").json
    assert all(reported[key] == summary[key] for key in ("repeats", "interval", "cost_usd"))
    assert "standard deviation 25.0 points" in cli("report", "run").stdout
    assert cli("report", "run/repeat-3", "--json").json["score"] == 0.75


def test_one_budget_covers_all_repeats_and_an_unfinished_one_is_in_no_spread(cli, serve):
    server = serve(improving)
    command = *set_up(server, 4, ONE_SAMPLE), "--out", "run", "--repeats", 3
    assert cli(*command, "--dry-run").json["max_calls"] == 12
    stopped = cli(*command, "--budget", 0.028)
    assert stopped.returncode == 3 and stopped.json["spent_usd"] <= 0.028
    assert stopped.json["repeats"]["scores"] == [0.25, None, None]
    assert (cli(*command, "--budget", 1).returncode, len(server.requests)) == (0, 12)


def test_a_report_says_when_two_runs_share_replies(cli, serve, monkeypatch, tmp_path):
    command = *set_up(serve(answer("always")), 4, ONE_SAMPLE), "--budget", 1
    cli(*command, "--out", "a")
    cli(*command, "--out", "seeded", "--seed", 1)
    monkeypatch.setenv("ABDUCE_CACHE_DIR", str(tmp_path / "other"))
    cli(*command, "--out", "afresh", "--repeats", 2)
    comparisons = cli("report", "a", "seeded", "afresh", "--json").json["comparisons"]
    assert [item["shared_replies"] for item in comparisons] == [4, 0]
    assert "share replies" in " ".join(cli("report", "a", "seeded").stdout.split())
    assert "share replies" not in " ".join(cli("report", "a", "afresh").stdout.split())


def test_a_live_judge_reads_replayed_traces_under_the_budget(cli, serve):
    server = serve(lambda request: f'FIRST:\n```\n"CEDAR{number_of(request)}"\n```')
    set_up(server, 2, context=100_000)
    trace = "A recorded thought. " * 500
    lines = [*recorded(0, ["a", "a", "b"], trace=trace), *recorded(1, ["a", "b"], trace=trace)]
    write_jsonl("recording.jsonl", lines)
    replay = "eval", "tasks.jsonl", "--replay", "recording.jsonl", "--json"
    assert cli(*replay).json["score"] == 0
    assert "--budget" in cli(*replay, "--live-judge").stderr
    assert cli(*replay, "--live-judge", "--budget", 0.001).returncode == 3
    planned = cli(*replay, "--live-judge", "--dry-run").json
    assert not server.requests
    summary = cli(*replay, "--live-judge", "--budget", 0.4, "--out", "run").json
    assert (summary["score"], summary["judge"]["gained"]) == (1, 2)
    assert server.steps == ["judge"] * 6 == ["judge"] * planned["max_calls"]
    assert all("A recorded thought." in request.text for request in server.requests)
    assert summary["cost_usd"] == pytest.approx(0.5 + summary["spent_usd"])
    assert planned["max_cost_usd"] > 5 * 3 * len(trace) / 1e6
    assert "different" in cli(*replay, "--out", "run").stderr


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--live-judge", "--replay"),
        ("--replay recording.jsonl --live-judge", "needs a model"),
        ("--replay recording.jsonl --live-judge --plan direct", "a plan with a judge"),
        ("--replay recording.jsonl --repeats 2", "same result"),
        ("--repeats 101 --out run", "from 1 to 100"),
    ],
)
def test_options_that_would_do_nothing_are_refused(cli, options, said):
    write_jsonl("tasks.jsonl", [task(0)])
    write_jsonl("recording.jsonl", recorded(0, ["a"]))
    done = cli("eval", "tasks.jsonl", *options.split())
    assert done.returncode == 2 and said in done.stderr and not Path("run").exists()
