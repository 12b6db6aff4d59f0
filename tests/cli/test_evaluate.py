import gzip
import json
import random
import resource
import signal
import threading
from collections import Counter, defaultdict
from pathlib import Path

import pytest

import abduce
from abduce.eval import load_dataset
from abduce.programs import Artifact, Solver
from abduce.sandbox import Sandbox
from tests.data import PUBLIC_DATA, ROOT, needs_public_data
from tests.eval.support import (
    knows_even_tasks,
    number_of,
    read_jsonl,
    recorded,
    result_of,
    set_up,
    task,
    wait_for,
    write_jsonl,
)
from tests.scripted import Reply, answer, program

RUN = "--out", "run", "--budget", "1"


@pytest.fixture
def unbroken(cli, monkeypatch, tmp_path):
    """The result of the same command, run in one go on a cache of its own."""

    def run(command):
        with monkeypatch.context() as patch:
            patch.setenv("ABDUCE_CACHE_DIR", str(tmp_path / "other-cache"))
            return result_of(cli(*command, "--budget", 1).json)

    return run


class Gate:
    """A script that answers `free` requests, then holds the rest until it is opened."""

    def __init__(self, free):
        self.free, self.opened = free, threading.Event()

    def __call__(self, request):
        if request.number >= self.free:
            self.opened.wait(60)
        return knows_even_tasks(request)


def test_a_run_scores_prices_and_records_every_candidate(cli, serve):
    server = serve(knows_even_tasks)
    done = cli(*set_up(server), *RUN)
    summary = done.json
    assert (done.returncode, summary["tasks"], summary["inputs"]) == (0, 6, 6)
    assert summary["score"] == summary["pass_at_1"] == summary["oracle"] == 0.5
    assert summary["interval"][0] < 0.5 < summary["interval"][1]
    lines = read_jsonl("run/candidates.jsonl")
    assert len(lines) == len(server.requests) == summary["usage"]["step"]["answer"]["calls"] == 12
    paid = pytest.approx(sum(line["cost_usd"] for line in lines))
    assert summary["cost_usd"] == paid and summary["spent_usd"] == paid
    assert server.url not in Path("run/run.json").read_text()


def test_a_finished_run_is_not_run_again(cli, serve, monkeypatch, tmp_path):
    server = serve(knows_even_tasks)
    command = *set_up(server), *RUN
    first = cli(*command).json
    monkeypatch.setenv("ABDUCE_CACHE_DIR", str(tmp_path / "empty"))
    again = cli(*command).json
    assert result_of(again) == result_of(first)
    assert (again["spent_usd"], len(server.requests)) == (0, 12)
    assert again["run_spent_usd"] == pytest.approx(first["spent_usd"])


def test_a_priced_model_needs_a_budget_but_a_dry_run_or_a_free_model_does_not(cli, serve):
    server = serve(knows_even_tasks)
    command = set_up(server)
    refused = cli(*command, "--out", "run")
    assert refused.returncode == 2 and "--budget" in refused.stderr
    assert cli(*command, "--dry-run", "--out", "run").json["max_calls"] == 12
    assert not server.requests and not Path("run").exists()
    assert cli(*set_up(server, price={"input": 0, "output": 0})).json["score"] == 0.5


def test_a_small_budget_finishes_tasks_and_a_larger_one_resumes(cli, serve, unbroken):
    def dear(request):
        usage = {"prompt_tokens": 100, "completion_tokens": 1000}
        return Reply(knows_even_tasks(request), usage=usage)

    server = serve(dear)
    command = set_up(server, 10, '{ channel = "text", samples = 4 }')
    stopped = cli(*command, "--out", "run", "--budget", 0.06)  # a task costs $0.0164
    assert stopped.returncode == 3 and "budget" in stopped.stderr
    assert stopped.json["unfinished"] == 7 and stopped.json["spent_usd"] <= 0.06
    assert len({number_of(request) for request in server.requests}) <= 4
    assert cli(*command, "--out", "run", "--budget", 0.06).json["spent_usd"] == 0
    resumed = cli(*command, *RUN)
    assert (resumed.returncode, len(server.requests)) == (0, 40)
    assert result_of(resumed.json) == unbroken(command)


def test_a_run_that_dropped_calls_stopped_names_them_and_a_budget_that_finishes_it(cli, serve):
    server = serve(lambda r: Reply(drop=True) if r.number == 2 else knows_even_tasks(r))
    command = set_up(server, tasks=8, sources='{ channel = "text" }', concurrency=1)
    stopped = cli(*command, "--budget", 0.009).json
    assert stopped["unfinished_because"]["the budget ran out"] and stopped["unconfirmed_usd"]
    assert "unconfirmed: a dropped call" in stopped["stopped"]
    assert cli(*command, "--budget", stopped["stopped"].rpartition("$")[2]).returncode == 0


def test_without_a_folder_the_budget_still_covers_restarts(cli, serve):
    usage = {"prompt_tokens": 100, "completion_tokens": 1000}
    command = *set_up(serve(Reply(answer("x"), usage=usage))), "--budget", 0.02
    assert 0 < cli(*command).json["spent_usd"] <= 0.02
    assert cli(*command).json["spent_usd"] == 0


def test_a_killed_run_resumes_and_buys_only_what_was_in_flight(cli, serve, spawn, unbroken):
    server = serve(gate := Gate(free=7))
    command = set_up(server, concurrency=2)
    process = spawn(*command, *RUN)
    wait_for(lambda: len(server.requests) == 9)
    second = cli(*command, *RUN)
    assert second.returncode == 2 and "another abduce eval is running" in second.stderr
    process.kill()
    process.wait()
    gate.opened.set()
    resumed = cli(*command, *RUN).json
    assert len(server.requests) == 12 + 2
    assert resumed["unconfirmed_usd"] > 2 * 1000 * 4 / 1e6
    assert result_of(resumed) == unbroken(command)


@pytest.mark.parametrize("presses", [1, 2])
def test_one_ctrl_c_waits_for_calls_and_two_abandon_them(cli, serve, spawn, unbroken, presses):
    server = serve(gate := Gate(free=5))
    command = set_up(server, concurrency=2)
    process = spawn(*command, *RUN)
    wait_for(lambda: len(server.requests) == 7)
    process.send_signal(signal.SIGINT)
    assert "Waiting for 2 calls" in "".join(process.stderr.readline() for _ in range(3))
    if presses == 2:
        process.send_signal(signal.SIGINT)
    else:
        gate.opened.set()
    stdout, stderr = process.communicate(timeout=60)
    gate.opened.set()
    assert process.returncode == 3 and "resume" in stderr and "Traceback" not in stderr
    assert (json.loads(stdout)["unconfirmed_usd"] > 0) == (presses == 2)
    assert len(server.requests) == 7
    resumed = cli(*command, *RUN).json
    assert len(server.requests) == {1: 12, 2: 14}[presses]
    assert (resumed["unconfirmed_usd"] > 0) == (presses == 2)
    assert result_of(resumed) == unbroken(command)


def test_half_of_all_requests_failing_changes_no_score(cli, serve, unbroken):
    faults = [Reply("busy", status=429), Reply("oops", status=500), Reply(drop=True)]
    server = serve(lambda request: knows_even_tasks(request))
    command = set_up(server)
    expected = unbroken(command)
    failing = random.Random(0).sample(range(12, 30), 9)
    server.script = lambda r: faults[r.number % 3] if r.number in failing else knows_even_tasks(r)
    done = cli(*command, *RUN)
    assert done.returncode == 0 and result_of(done.json) == expected
    assert len(server.requests) >= 12 + 12 + 6


def test_a_task_that_a_flaky_provider_failed_gets_another_pass(cli, serve):
    server = serve(lambda r: Reply("oops", status=500) if r.number < 3 else knows_even_tasks(r))
    done = cli(*set_up(server, retries=0), *RUN)
    assert (done.returncode, done.json["score"], len(server.requests)) == (0, 0.5, 15)


@pytest.mark.parametrize("status", [400, 500])
def test_a_task_that_always_fails_stops_no_other_and_is_retried_on_resume(cli, serve, status):
    server = serve(
        lambda r: Reply("no", status=status) if not number_of(r) else knows_even_tasks(r)
    )
    command = *set_up(server, retries=0), *RUN
    stopped = cli(*command)
    assert (stopped.returncode, stopped.json["unfinished"], stopped.json["score"]) == (3, 1, 2 / 6)
    server.script, before = knows_even_tasks, len(server.requests)
    resumed = cli(*command)
    assert (resumed.returncode, resumed.json["score"]) == (0, 0.5)
    assert len(server.requests) == before + 2
    assert len(read_jsonl("run/candidates.jsonl")) == 12
    assert cli("report", "run", "--json").json["score"] == 0.5


def test_a_bad_key_stops_the_whole_run_at_once(cli, serve):
    server = serve(Reply("bad key", status=401))
    done = cli(*set_up(server, 40, concurrency=1), *RUN)
    assert (done.returncode, done.json["unfinished"], len(server.requests)) == (3, 40, 1)


def test_a_key_that_a_server_echoes_reaches_no_file_of_the_run(cli, serve, monkeypatch):
    def echo(request):
        failure = Reply(f"bad request from {request.headers['authorization']}", status=400)
        return failure if request.number % 2 else knows_even_tasks(request)

    monkeypatch.setenv("MY_KEY", "sk-canary-0123456789")
    done = cli(*set_up(serve(echo), 2, api_key_env="MY_KEY"), *RUN, "--config", "abduce.toml")
    assert "bad request" in done.stdout and "canary" not in done.stdout + done.stderr
    cli("report", "run", "--html", "run/report.html")
    assert not [p for p in Path("run").rglob("*") if p.is_file() and b"canary" in p.read_bytes()]


def test_half_a_surrogate_pair_survives_a_run_a_replay_and_a_report(cli, serve):
    odd = "odd \ud83d"
    script = {
        "answer": lambda r: f"Rule: {odd}\n```\n{odd}{r.number}\n```",
        "judge": f"{odd}\nFIRST: A",
    }
    command = set_up(serve(script), 1, select='[select]\nby = "judge"')
    write_jsonl("tasks.jsonl", [task(0) | {"id": odd}])
    for arguments in [
        (*command, *RUN),
        (*command, *RUN),
        (*command, "--replay", "run"),
        ("report", "run", "--html", "out.html", "--submission", "out.json", "--json"),
    ]:
        done = cli(*arguments)
        assert (done.returncode, done.json["unfinished"]) == (0, 0), done.stderr


def test_offline_scores_what_is_cached_and_sends_nothing(cli, serve):
    server = serve(knows_even_tasks)
    command = set_up(server)
    cli(*command, "--budget", 1, "--ids", "t4,t5")
    done = cli(*command, "--offline")
    assert (done.returncode, done.json["unfinished"], len(server.requests)) == (3, 4, 4)
    assert "offline" in done.stderr


@pytest.mark.parametrize(
    ("named", "change"),
    [
        ("data set", lambda: write_jsonl("tasks.jsonl", [task(0), task(7)])),
        ("plan", lambda: Path("plan.toml").write_text('[[stage]]\nsources = [{channel = "code"}]')),
        (
            "model",
            lambda: Path("abduce.toml").write_text(
                Path("abduce.toml").read_text() + "temperature = 0.1"
            ),
        ),
    ],
)
def test_a_changed_run_is_refused_and_the_folder_is_untouched(cli, serve, named, change):
    command = *set_up(serve(knows_even_tasks), 2), *RUN
    cli(*command)
    before = {path: path.read_bytes() for path in Path("run").glob("*.json*")}
    change()
    refused = cli(*command)
    assert refused.returncode == 2 and f"different {named}" in refused.stderr
    assert {path: path.read_bytes() for path in before} == before


def test_a_folder_of_other_files_is_never_written_to(cli, serve):
    command = set_up(serve(knows_even_tasks))
    before = Path("tasks.jsonl").read_bytes()
    assert "not a run folder" in cli(*command, "--out", ".", "--budget", 1).stderr
    assert "part of the data set" in cli("eval", ".", "--out", "run", "--plan", "search").stderr
    assert Path("tasks.jsonl").read_bytes() == before


@pytest.mark.parametrize("name", ["results.jsonl", "candidates.jsonl", "tasks.jsonl"])
def test_a_cut_off_line_is_made_good_from_the_cache(cli, serve, name):
    server = serve(knows_even_tasks)
    command = *set_up(server), *RUN
    first = cli(*command).json
    Path("run", name).write_bytes(Path("run", name).read_bytes()[:-40])
    assert result_of(cli(*command).json) == result_of(first)
    assert len(server.requests) == len(read_jsonl("run/candidates.jsonl")) == 12
    assert cli("report", "run", "--json").json["unfinished"] == 0


def test_a_full_disk_gives_one_error_and_loses_no_reply(cli, serve, spawn):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21))

    server = serve(lambda request: "thinking " * 30_000 + knows_even_tasks(request))
    command = *set_up(server, context=200_000, max_tokens=70_000), "--out", "run", "--budget", 9
    process = spawn(*command, preexec_fn=limit_file_size)
    _, stderr = process.communicate(timeout=60)
    assert process.returncode == 2 and stderr.count("\n") == 2 and "cannot write to run" in stderr
    assert (cli(*command).json["score"], len(server.requests)) == (0.5, 12)


def test_test_outputs_reach_no_request_and_no_sandbox(cli, serve, monkeypatch, tmp_path):
    def script(request):
        if request.step == "judge":
            return "FIRST: A\nSECOND: B"
        return program("text.upper()") if request.step == "write" else answer("other")

    server, real, sandboxed = serve(script), Sandbox.run, []

    def watched(self, source, inputs, **options):
        sandboxed.append(repr((source, inputs)))
        return real(self, source, inputs, **options)

    monkeypatch.setattr(Sandbox, "run", watched)
    sources = '{ channel = "search" }, { channel = "code" }, { channel = "text" }'
    command = set_up(server, 1, sources, '[select]\nby = "judge"\njudges = 1')
    seen = []
    for output in ("CEDAR0", "canary"):
        write_jsonl("tasks.jsonl", [task(0) | {"test": [{"input": "cedar0", "output": output}]}])
        monkeypatch.setenv("ABDUCE_CACHE_DIR", str(tmp_path / output))
        score = cli(*command, "--budget", 1).json["score"]
        assert score == (output == "CEDAR0") and "judge" in server.steps and sandboxed
        seen.append(
            sorted([*(json.dumps(request.body) for request in server.requests), *sandboxed])
        )
        server.requests.clear()
        sandboxed.clear()
    assert seen[0] == seen[1] and "canary" not in str(seen)


def test_the_judges_are_compared_with_the_vote(cli, serve):
    def script(request):
        if request.step == "judge":
            return (
                f'FIRST:\n```\n"CEDAR{number_of(request)}"\n```'
                if number_of(request)
                else "FIRST: A"
            )
        return (
            program("text.upper()[:6] * ('ced' not in text)")
            if request.step == "write"
            else answer("x")
        )

    command = set_up(
        serve(script), 3, '{channel = "code"}, {channel = "text"}', '[select]\nby = "judge"'
    )
    summary = cli(*command, *RUN).json
    judge = summary["judge"]
    assert (judge["inputs"], judge["vote_solved"], judge["judge_solved"]) == (3, 0, 2)
    assert (judge["own_answers"], judge["ballots"], judge["picked_first"]) == (2, 3, 1)
    assert (judge["mean_position"], judge["picked_first_by_chance"]) == (0, 0.5)
    assert summary["verified_programs"] == {"model": {"answers": 3, "wrong": 3}}
    assert summary["usage"]["step"]["judge"]["calls"] == 9
    assert "The judges solved 2" in cli("report", "run").stdout


def test_tasks_that_a_program_was_fitted_to_are_left_out_by_content(cli):
    write_jsonl("tasks.jsonl", [task(0) | {"id": "renamed"}, task(1), task(2)])
    solver = Solver("search")
    solver.seen = frozenset(
        p.task.fingerprint for p in load_dataset("tasks.jsonl").select(["renamed"])
    )
    Artifact.of(solver).write(Path("program.json"))
    command = "eval", "tasks.jsonl", "--plan", "program.json", "--json"
    summary = cli(*command).json
    assert (summary["tasks"], summary["left_out"]) == (2, {"seen": 1})
    assert "none is left" in cli(*command, "--ids", "renamed").stderr


def test_descriptions_are_implemented(cli, serve):
    server = serve(knows_even_tasks)
    set_up(server, 2)
    write_jsonl("rules.jsonl", [{"task": "t0", "descriptions": ["Shout it."]}])
    command = "eval", "tasks.jsonl", "--budget", 1, "--json"
    summary = cli(*command, "--descriptions", "rules.jsonl").json
    assert (summary["score"], summary["undescribed"]) == (0.5, 1)
    assert all("Shout it." in request.text for request in server.requests)
    assert "--descriptions" in cli(*command, "--plan", "human-written").stderr


def test_a_task_waits_for_its_picks(cli, serve):
    server = serve({"propose": "Shout it.", "implement": program("text.upper()")})
    source = '{ channel = "hypothesis", hypotheses = 1, filter = "human", programs = 1 }'
    command = *set_up(server, 1, source), *RUN
    assert "--picks" in cli(*command).stderr
    assert cli(*command, "--picks", "picks.json").json["unfinished"] == 1
    Path("picks.json").write_text('{"t0": [1]}')
    assert cli(*command, "--picks", "picks.json").json["score"] == 1


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1/9", "half"])
def test_a_shard_that_does_not_exist_is_refused(cli, shard):
    write_jsonl("tasks.jsonl", map(task, range(3)))
    done = cli("eval", "tasks.jsonl", "--shard", shard)
    assert done.returncode == 2 and "shard" in done.stderr


def test_the_python_form_gives_the_commands_figures(cli):
    options = "--plan", "search", "--limit", 5, "--seed", 3, "--json"
    evaluation = abduce.evaluate(ROOT / "examples/tasks.jsonl", plan="search", limit=5, seed=3)
    assert evaluation.summary == cli("eval", ROOT / "examples/tasks.jsonl", *options).json
    assert len(evaluation.scores) == 5 and evaluation.halt is None


def test_a_replay_counts_only_what_was_recorded_and_says_what_it_left(cli):
    write_jsonl("tasks.jsonl", [task(0, tests=3), task(1), task(2)])
    lines = recorded(0, ["no", "DELTA0", "DELTA0"], test_index=1) + recorded(
        1, ["a", "b", "CEDAR1"]
    )
    write_jsonl("recording.jsonl", lines + recorded(9, ["x"]) + recorded(1, ["x"], test_index=4))
    command = "eval", "tasks.jsonl", "--replay", "recording.jsonl"
    summary = cli(*command, "--json").json
    assert [summary[key] for key in ("tasks", "inputs", "score", "oracle")] == [2, 2, 0.5, 1]
    assert (summary["cost_usd"], summary["spent_usd"]) == (pytest.approx(0.6), 0)
    assert summary["left_out"] == {"not_recorded": 1, "stray_tasks": 1, "stray_inputs": 1}
    assert "the data set lacks them: 1" in cli(*command).stdout
    Path("plan.toml").write_text('[[stage]]\nsources = [{ channel = "text", samples = 5 }]')
    assert cli(*command, "--plan", "plan.toml", "--json").json["shortfall"] == 4


def test_a_run_replayed_with_its_own_plan_gives_its_own_result(cli, serve):
    server = serve(knows_even_tasks)
    command = set_up(server)
    unsolvable = {"id": "none", "train": [{"input": "amber7", "output": c} for c in "xy"]}
    write_jsonl("tasks.jsonl", [task(0, 2), task(1, 3), task(2, 0), unsolvable])
    Path("plan.toml").write_text(
        '[[stage]]\nsources = [{ channel = "text", samples = 2 }]\nstop = { agree = 3 }\n'
        '[[stage]]\nsources = [{ channel = "code", repairs = 1 }]\nstop = { verified = true }\n'
        '[[stage]]\nsources = [{ channel = "search" }, { channel = "text" }]'
    )
    live, sent = cli(*command, *RUN).json, len(server.requests)
    keys = "tasks", "inputs", "score", "pass_at_1", "oracle", "fit", "interval", "dataset_sha256"
    for recording in ("run", "run/candidates.jsonl"):
        again = cli(*command, "--replay", recording).json
        assert [again[key] for key in keys] == [live[key] for key in keys]
        assert again["cost_usd"] == pytest.approx(live["cost_usd"])
    assert len(server.requests) == sent
    write_jsonl("tasks.jsonl", [task(5) | {"id": "t0"}])
    assert "other examples" in cli(*command, "--replay", "run").stderr


def test_a_task_with_no_candidate_still_counts_in_a_replay(cli):
    unsolvable = {"id": "none", "train": [{"input": "a", "output": c} for c in "xy"]}
    write_jsonl("tasks.jsonl", [task(0), unsolvable])
    assert cli("eval", "tasks.jsonl", "--out", "run", "--json").json["score"] == 0.5
    assert cli("eval", "tasks.jsonl", "--replay", "run", "--json").json["score"] == 0.5


@needs_public_data
@pytest.mark.parametrize(
    ("pool", "inputs", "oracle", "cost"),
    [("dec11", 43, 76.7, 28.50), ("dec12", 43, 74.4, 8.45), ("dec13", 54, 48.1, 16.87)],
)
def test_lands_pools_replay_to_their_known_figures(cli, pool, inputs, oracle, cost):
    path = PUBLIC_DATA / "recordings" / f"land-{pool}.jsonl.gz"
    summary = cli("eval", "arc-agi-2/evaluation", "--replay", path, "--json").json
    assert (summary["inputs"], round(100 * summary["oracle"], 1)) == (inputs, oracle)
    assert round(summary["cost_usd"] / inputs, 2) == cost
    votes, dataset = defaultdict(Counter), load_dataset("arc-agi-2/evaluation")
    for line in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        votes[line["task"], line["test_index"]][str(line["answer"])] += line["answer"] is not None
    least = most = 0
    for (id, index), counts in votes.items():
        right = counts.pop(str(dataset[id].answers[index]), 0)
        least += right > 0 and sum(count >= right for count in counts.values()) < 2
        most += right > 0 and sum(count > right for count in counts.values()) < 2
    assert least <= round(summary["pass_at_2"] * inputs) <= most
