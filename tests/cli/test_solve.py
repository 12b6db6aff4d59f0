import json
import os
import pty
import runpy
import signal
import socket
import threading
import time
from pathlib import Path

import pytest

from tests.data import ROOT
from tests.programs.common import RIGHT, WRONG
from tests.scripted import Reply, answer

EXAMPLES = ROOT / "examples"


@pytest.fixture
def task():
    train = [{"input": "abc", "output": "cba"}, {"input": "xy", "output": "yx"}]
    Path("task.json").write_text(json.dumps({"train": train, "test": [{"input": "hello"}]}))
    return "task.json"


def configure(server, **more):
    Path("abduce.toml").write_text(server.toml(**more))
    return server


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("names", "Hopper, G."),
        ("dates", "2027-01-09"),
        ("running-total", [5, 5, 12, 14]),
        (
            "mirror",
            [[0, 0, 0, 0, 0, 3], [0, 0, 2, 2, 3, 3], [0, 7, 7, 0, 0, 3], [1, 0, 0, 0, 0, 0]],
        ),
    ],
)
def test_the_examples_are_solved_with_no_model(cli, name, first):
    result = cli("solve", EXAMPLES / f"{name}.json", "--json").json
    assert (result["status"], result["attempts"][0][0], result["cost_usd"]) == (
        "verified",
        first,
        0,
    )


def test_people_see_the_rule_the_program_the_answers_their_support_and_the_cost(cli):
    shown = cli("solve", EXAMPLES / "names.json", "--export", "rule.py").stdout
    for part in (
        "Rule",
        "def transform",
        '"Hopper, G."',
        "1 of 1 agree",
        "Verified",
        "$0.00",
        "--model",
    ):
        assert part in shown
    assert runpy.run_path("rule.py")["transform"]("Kurt Gödel") == "Gödel, K."


def test_no_rule_exits_1_and_exports_nothing(cli):
    done = cli("solve", EXAMPLES / "roman.json", "--export", "rule.py", "--json")
    assert (done.returncode, done.json["status"], Path("rule.py").exists()) == (
        1,
        "unsolved",
        False,
    )


def test_a_program_that_fails_an_example_is_not_exported(cli, serve, task):
    configure(serve(WRONG))
    done = cli("solve", task, "--plan", "program-only", "--export", "rule.py")
    assert (done.returncode, Path("rule.py").exists()) == (1, False)


def test_an_empty_budget_exits_3_with_the_best_so_far_and_what_would_fit(cli, serve, task):
    configure(serve(Reply(WRONG, usage={"prompt_tokens": 9, "completion_tokens": 1000})))
    done = cli("solve", task, "--plan", "program-only", "--budget", 0.01, "--json")
    assert (done.returncode, done.json["attempts"]) == (3, [["hello"]])
    assert "would fit" in done.stderr


def test_a_dry_run_and_offline_send_nothing(cli, serve, task):
    server = configure(serve(answer("olleh")))
    assert "At most 2 calls and $0.0" in cli("solve", task, "--plan", "direct", "--dry-run").stdout
    assert cli("solve", task, "--plan", "direct", "--offline").returncode == 3
    assert not server.requests
    cli("solve", task, "--plan", "direct")
    assert cli("solve", task, "--plan", "direct", "--offline", "--json").json["attempts"] == [
        ["olleh"]
    ]


def test_a_models_words_cannot_command_the_terminal(cli, serve, task):
    configure(
        serve(
            lambda r: (
                "[bold]why\x1b[2J\n\nSo:\nFIRST: A"
                if r.step == "judge"
                else f"Rule: \x1b]0;x\x07[/red]\n```\n{r.number}\n```"
            )
        )
    )
    Path("p.toml").write_text(
        '[[stage]]\nsources = [{ channel = "text", samples = 2 }]\n[select]\nby = "judge"'
    )
    shown = cli("solve", task, "--plan", "p.toml", "--kind", "value").stdout  # so it states a rule
    assert "\x1b" not in shown
    assert "[/red]" in shown and "Judge 1: [bold]why" in shown


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        ({"task.json": "{"}, [], "task.json is not valid JSON"),
        ({"task.json": '{"train": []}'}, [], "no training examples"),
        ({}, ["--plan", "quick"], "unknown plan 'quick'"),
        (
            {"abduce.toml": '[models.a]\nmodel = "x/y"\nmax_token = 1'},
            [],
            "unknown key models.a.max_token",
        ),
        ({}, ["--model", "openai/not-in-any-table"], "price = {"),
        ({}, ["--config", "absent.toml"], "cannot read absent.toml"),
        ({}, ["--export", "task.json"], "must end in .py"),
    ],
)
def test_bad_input_exits_2_with_one_message(cli, task, files, arguments, cause):
    for name, text in files.items():
        Path(name).write_text(text)
    done = cli("solve", task, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("abduce: ") and cause in done.stderr


def test_an_unreachable_server_is_named(cli, task):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistening.getsockname()[1]}/v1"
        Path("abduce.toml").write_text(f'[models.a]\nmodel = "hosted_vllm/x"\napi_base = "{url}"')
        done = cli("solve", task, "--plan", "direct")
    assert done.returncode == 3
    assert f"cannot reach a at {url}" in done.stderr


def test_hypotheses_are_picked_at_a_terminal(cli, spawn, serve, task):
    server = configure(serve({"propose": lambda r: f"Rule: idea {r.number}.", "implement": RIGHT}))
    assert "--picks" in cli("solve", task, "--plan", "human-selected").stderr
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"99\n2, 5\n")
    process = spawn("solve", task, "--plan", "human-selected", "--json", stdin=terminal)
    output, prompts = process.communicate(timeout=90)
    os.close(keyboard)
    os.close(terminal)
    assert "Give numbers from 1 to 64" in prompts
    assert (json.loads(output)["status"], server.steps.count("implement")) == ("verified", 16)


@pytest.mark.parametrize("presses", [1, 2])
def test_one_ctrl_c_keeps_the_replies_in_flight_and_two_abandon_them(
    cli, spawn, serve, task, presses
):
    released = threading.Event()
    server = configure(serve(lambda request: released.wait(90) and RIGHT), concurrency=2)
    process = spawn("solve", task, "--plan", "program-only", "--json")
    wait_until(lambda: len(server.requests) == 2)
    process.send_signal(signal.SIGINT)
    assert "Waiting for 2 calls" in "".join(process.stderr.readline() for _ in range(3))
    if presses == 2:
        process.send_signal(signal.SIGINT)
        process.wait(60)
    released.set()
    output, errors = process.communicate(timeout=60)

    assert len(server.requests) == 2 and "Traceback" not in errors
    if presses == 1:
        assert (process.returncode, json.loads(output)["calls"]) == (3, 2)
    else:
        assert process.returncode == 130 and "Abandoned 2 calls" in errors
