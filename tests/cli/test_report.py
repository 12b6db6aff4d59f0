import json
import shutil
from pathlib import Path

import pytest

from tests.data import ROOT
from tests.eval.support import read_jsonl, recorded, replayed, task, write_jsonl

STORED_RUN = ROOT / "tests/eval/samples/run-1"


def test_shards_merge_into_the_whole_run(cli):
    solves = {0, 1, 5, 7, 8}
    whole = cli("report", replayed(cli, "whole", solves), "--json").json
    parts = [replayed(cli, f"part{n}", solves, None, "--shard", f"{n}/3") for n in (1, 2, 3)]
    assert [len(read_jsonl(f"{part}/results.jsonl")) for part in parts] == [4, 4, 4]
    merged = cli("report", *reversed(parts), "--json").json
    assert merged["runs"][0] | {"name": "whole"} == whole["runs"][0]
    assert merged["score"] == 5 / 12
    assert "both shard 1/3" in cli("report", parts[0], parts[0]).stderr


def test_the_official_score_of_a_worked_example_with_a_missing_task(cli):
    """t0 has 2 of 3 inputs solved, one at the second attempt; t1 is missing; t2 has 1 of 1."""
    write_jsonl("tasks.jsonl", [task(0, tests=3), task(1, tests=2), task(2)])
    lines = recorded(0, ["CEDAR0"]) + recorded(0, ["x", "x", "DELTA0"], test_index=1)
    lines += recorded(0, ["x", "x", "y", "y", "EMBER0"], test_index=2) + recorded(2, ["CEDAR2"])
    lines += recorded(1, ["CEDAR1"]) + recorded(1, ["DELTA1"], test_index=1)
    write_jsonl("recording.jsonl", lines)
    cli("eval", "tasks.jsonl", "--replay", "recording.jsonl", "--shard", "1/2", "--out", "run")
    summary = cli("report", "run", "--json").json
    assert summary["score"] == pytest.approx((2 / 3 + 0 + 1) / 3)
    assert [summary[key] * 6 for key in ("pass_at_1", "pass_at_2", "oracle")] == [2, 3, 4]
    assert (summary["all_correct"], summary["unfinished"]) == (1 / 3, 1)
    assert "shard 2/2 is not in this report" in cli("report", "run").stdout


def test_a_large_gain_is_real_and_a_small_one_is_noise(cli):
    runs = [replayed(cli, name, range(n)) for name, n in (("base", 1), ("close", 5), ("far", 10))]
    close, far = cli("report", *runs, "--json").json["comparisons"]
    assert (close["difference"], close["noise"]) == (pytest.approx(4 / 12), True)
    assert (far["difference"], far["noise"]) == (0.75, False) and far["interval"][0] > 0
    said = cli("report", *runs).stdout
    assert "too few tasks differ" in said and "far is better beyond chance" in said


def test_runs_on_different_data_sets_are_paired_only_where_they_overlap(cli):
    first, second = replayed(cli, "a", {0, 1}, range(4)), replayed(cli, "b", {2, 5}, range(2, 6))
    [comparison] = cli("report", first, second, "--json").json["comparisons"]
    assert [comparison[key] for key in ("same_dataset", "tasks", "difference")] == [False, 2, 0.5]
    said = cli("report", first, replayed(cli, "c", {9}, [9])).stdout
    assert "differ" in said and "no scored task in common" in said


def test_a_submission_has_every_task_and_both_attempts_in_test_order(cli):
    train = [{"input": [[1, 2]], "output": [[2, 1]]}]
    tests = [{"input": [[3, 4]]}, {"input": [[5, 6]]}]
    challenges = {id: {"train": train, "test": tests} for id in ("t0", "t1")}
    Path("test_challenges.json").write_text(json.dumps(challenges))
    lines = recorded(0, [[[6, 5]]], test_index=1) + recorded(0, [[[4, 3]], [[3, 3]]])
    write_jsonl("recording.jsonl", lines + recorded(1, [None]))
    done = cli(
        "eval", "test_challenges.json", "--replay", "recording.jsonl", "--out", "run", "--json"
    )
    assert (done.returncode, done.json["score"], done.json["unscored"]) == (0, None, 2)
    assert cli("report", "run", "--submission", "out.json", "--html", "out.html").returncode == 0
    blank = {"attempt_1": [[0]], "attempt_2": [[0]]}
    assert json.loads(Path("out.json").read_text()) == {
        "t0": [
            {"attempt_1": [[4, 3]], "attempt_2": [[3, 3]]},
            {"attempt_1": [[6, 5]], "attempt_2": [[6, 5]]},
        ],
        "t1": [blank, blank],
    }


def test_exclusive_solves_and_diversity(cli):
    write_jsonl("tasks.jsonl", map(task, range(2)))
    lines = recorded(0, ["CEDAR0", "x"]) + recorded(0, ["CEDAR0"], channel="image")
    lines += recorded(1, ["x", "y"]) + recorded(1, ["CEDAR1"], channel="image")
    write_jsonl("recording.jsonl", lines)
    summary = cli("eval", "tasks.jsonl", "--replay", "recording.jsonl", "--json").json
    assert summary["channels"] == {
        "image": {"solved": 2, "exclusive": 1},
        "text": {"solved": 1, "exclusive": 0},
    }
    assert summary["diversity"] == {"answers_per_input": 3, "distinct_per_input": 2.5}
    assert [source["sample_score"] for source in summary["sources"]] == [1, 0.25]


def test_names_cannot_command_the_terminal(cli):
    write_jsonl("tasks.jsonl", [task(0)])
    write_jsonl("recording.jsonl", recorded(0, ["x"], model="[red]\x1b[2J"))
    cli("eval", "tasks.jsonl", "--replay", "recording.jsonl", "--out", "run")
    said = cli("report", "run").stdout
    assert "[red]\\x1b[2J" in said and "\x1b" not in said


def test_a_report_never_overwrites_its_run(cli):
    run = replayed(cli, "run", {0}, [0])
    assert "part of a run" in cli("report", run, "--submission", "run/run.json").stderr
    assert "not a run folder" in cli("report", "elsewhere").stderr
    assert cli("report", run, "--html", "run/report.html").returncode == 0


def test_a_damaged_line_is_named_and_deleting_it_loses_only_its_task(cli):
    results = Path(replayed(cli, "run", {0, 1, 2}, range(3)), "results.jsonl")
    lines = results.read_text().splitlines(keepends=True)
    results.write_text("".join([lines[0], "{oops\n", lines[2]]))
    assert "results.jsonl, line 2" in cli("report", "run").stderr
    results.write_text(lines[0] + lines[2])
    assert cli("report", "run", "--json").json["score"] == 2 / 3
    assert cli("report", replayed(cli, "run", {0, 1, 2}, range(3)), "--json").json["score"] == 1


def test_a_stored_run_of_format_1_opens_and_a_newer_one_is_refused(cli):
    shutil.copytree(STORED_RUN, "run")
    summary = cli("report", "run", "--json", "--html", "out.html").json
    assert (summary["tasks"], summary["score"], summary["judge"]["inputs"]) == (2, 1, 1)
    write_jsonl("tasks.jsonl", map(task, range(2)))
    assert cli("eval", "tasks.jsonl", "--replay", "run", "--json").json["oracle"] == 1
    manifest = json.loads(Path("run/run.json").read_text())
    Path("run/run.json").write_text(json.dumps(manifest | {"version": 3}))
    assert "upgrade abduce" in cli("report", "run").stderr


def test_a_stored_run_of_format_2_opens_with_its_metric_context_and_repeats(cli):
    shutil.copytree(STORED_RUN.with_name("run-2"), "run")
    summary = cli("report", "run", "--json", "--html", "out.html").json
    assert (summary["repeats"]["scores"], summary["attempts"]) == ([0.75, 0.75], 1)
    [comparison] = cli("report", "run", "run", "--json").json["comparisons"]
    assert comparison["shared_replies"] == 4
