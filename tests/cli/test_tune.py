import json
import os
import signal
import threading
from pathlib import Path

import pytest

from abduce.programs import Artifact
from tests.data import PUBLIC_DATA, needs_public_data
from tests.optimize.tuning.world import Multiplier, write_recording, write_tasks

SOURCES = {"cheap [red]": (0.3, 0.01, 6), "good": (0.6, 0.1, 6)}
LIVE = "tune tasks.jsonl --out tuned.json --cost-per-task 0.01 --plan direct --json".split()  # noqa: SIM905


@pytest.fixture
def replayed(tmp_path):
    tasks, recording = write_tasks(tmp_path, 20), write_recording(tmp_path, 20, SOURCES)
    options = "--out", "tuned.json", "--cost-per-task", 0.2, "--trials", 3
    return "tune", tasks, "--replay", recording, *options


@pytest.fixture
def model(serve, tmp_path):
    def start(script, **settings):
        write_tasks(tmp_path, 8)
        server = serve(script)
        Path("abduce.toml").write_text(server.toml(**settings))
        return server

    return start


def test_the_plan_and_the_frontier_are_shown_and_plotted(cli, replayed):
    done = cli(*replayed)
    assert done.returncode == 0
    for text in ("model=cheap [red]", "tuned for $0.20", "plan for $", "baseline", "bare model"):
        assert text in done.stdout
    assert "bare model" in Path("tuned.frontier.svg").read_text()


def test_a_long_plan_is_cut_short_and_unrecorded_tasks_are_counted(cli, replayed, tmp_path):
    write_recording(tmp_path, 15, {"a": (0.1, 0.001, 30), "b": (0.1, 0.001, 30)})
    shown = cli(*replayed).stdout
    assert "more: abduce plans" in shown and "not in the recording: 5." in shown


def test_eval_reproduces_the_held_out_figures(cli, replayed):
    tuned = cli(*replayed, "--json").json
    measured = cli("eval", *replayed[1:4], "--plan", "tuned.json", "--json").json
    for key in ("tasks", "inputs", "score", "interval", "pass_at_1", "oracle", "cost_usd"):
        assert measured[key] == pytest.approx(tuned["held_out"][key])
    assert Artifact.read(Path("tuned.json")).figures["held_out"] == tuned["held_out"]
    assert tuned["spent_usd"] == 0


def test_a_run_folder_is_tuned_with_no_new_call(cli, model):
    server = model(Multiplier())
    assert cli("eval", "tasks.jsonl", "--out", "run", "--budget", 1).returncode == 0
    sent = len(server.requests)
    tuned = cli(*LIVE, "--replay", "run", "--trials", 2).json
    assert tuned["held_out"]["tasks"] == 2
    assert len(server.requests) == sent


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "tuned.toml"], "must end in .json"),
        (["--out", "mine.json"], "would overwrite"),
        (["--plan", "mine.json", "--out", "mine.json"], "must differ from --plan"),
        (["--cost-per-task", "nan"], "0 or more"),
        (["--cost-per-task", "0"], "cheapest needs --cost-per-task 0.01"),
        (["--folds", "1"], "2 folds or more"),
        (["--trials", "0"], "at least one trial"),
        (["--sampler", "best"], "choose from tpe"),
        (["--plot", "plot.txt"], "must end in .svg"),
        (["--storage", "mine.json"], "not an Optuna journal"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, replayed, options, cause):
    Path("mine.json").write_text("[]")
    done = cli(*replayed, *options)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert Path("mine.json").read_text() == "[]"
    assert not Path("tuned.json").exists()


def test_a_dry_run_needs_no_budget_and_sends_nothing(cli, model):
    server = model(Multiplier())
    assert cli(*LIVE, "--dry-run").json["max_calls"] == 16
    assert not server.requests


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_tune_keeps_its_best_so_far_and_resumes(cli, spawn, model, how):
    reached, killed = threading.Event(), threading.Event()

    def script(request):
        if request.step == "write":
            reached.set()
            killed.wait(30)
        return works(request)

    works = Multiplier(lambda request, number: request.step != "answer")
    server = model(script, concurrency=1)
    command = *LIVE, "--budget", 1, "--trials", 3, "--channels", "text,code"
    process = spawn(*command)
    assert reached.wait(30)
    process.send_signal(how)
    if how == signal.SIGINT:
        assert "Waiting" in "".join(process.stderr.readline() for _ in range(3))
        killed.set()
    assert process.wait() == (3 if how == signal.SIGINT else -how)
    killed.set()
    assert Artifact.read(Path("tuned.json")).plan.sources[0].channel == "text"
    sent = len(server.requests)
    resumed = cli(*command).json
    assert (resumed["trials"], resumed["held_out"]["score"]) == (3, 1)
    lost = how == signal.SIGKILL  # the one call in flight
    assert len(server.requests) == resumed["new_calls"] + sent
    assert server.steps.count("write") <= 6 * 4 + 2 + lost
    assert cli(*command, "--offline").json["held_out"]["score"] == 1


def two_workers(spawn, *options):
    workers = [spawn(*LIVE, *options) for _ in range(2)]
    printed = [worker.communicate() for worker in workers]
    assert all(out for out, _ in printed), printed
    return [worker.returncode for worker in workers], [json.loads(out) for out, _ in printed]


def test_two_workers_share_one_cap(spawn, model):
    server = model(Multiplier(), max_tokens=50)
    statuses, results = two_workers(spawn, "--budget", 0.002, "--trials", 2)
    assert statuses == [3, 3]
    assert 0 < sum(result["spent_usd"] for result in results) <= 0.002
    assert sum(result["new_calls"] for result in results) == len(server.requests)


@pytest.mark.postgres
@pytest.mark.skipif(
    "ABDUCE_TEST_POSTGRES_URL" not in os.environ, reason="ABDUCE_TEST_POSTGRES_URL is not set"
)
def test_two_workers_share_a_study_on_postgresql(cli, spawn, model):
    server = model(Multiplier())
    options = "--budget", 1, "--storage", os.environ["ABDUCE_TEST_POSTGRES_URL"]
    statuses, results = two_workers(spawn, *options, "--trials", 12)
    assert statuses == [0, 0]
    assert sum(result["new_calls"] for result in results) == len(server.requests)
    # The second worker may have had a trial under way when the first finished the twelfth.
    assert cli(*LIVE, *options, "--trials", 1).json["trials"] in (12, 13)
    assert "postgresql" not in Path("tuned.json").read_text()


@needs_public_data
def test_half_the_price_matches_the_vote_on_a_public_pool(cli):
    pool = PUBLIC_DATA / "recordings" / "land-dec12.jsonl.gz"
    options = "--out", "tuned.json", "--cost-per-task", 6.49, "--folds", 5, "--trials", 2, "--json"
    tuned = cli("tune", "arc-agi-2/evaluation", "--replay", pool, *options).json
    assert tuned["held_out"]["inputs"] == 43
    assert tuned["held_out"]["pass_at_2"] >= tuned["baseline"]["pass_at_2"]
    assert tuned["held_out"]["cost_usd"] <= tuned["baseline"]["cost_usd"] / 2
