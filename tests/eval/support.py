"""Small data sets, and a scripted model that gets a known part of them right."""

import json
import re
import time
from pathlib import Path

from tests.scripted import answer, program

WORDS = ["amber", "birch", "cedar", "delta", "ember"]


def task(number, tests=1):
    """The rule is upper case. Every value holds the task's number, so a request tells its task."""
    pairs = [{"input": f"{word}{number}", "output": f"{word.upper()}{number}"} for word in WORDS]
    return {"id": f"t{number}", "train": pairs[:2], "test": pairs[2 : 2 + tests]}


def write_jsonl(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Path(path)


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def number_of(request):
    return int(re.search(r"amber(\d+)", request.text)[1])


def knows_even_tasks(request):
    knows = number_of(request) % 2 == 0
    if request.step != "answer":
        return program("text.upper()" if knows else "text")
    asked = request.test_input
    return answer(asked.upper() if knows else asked)


def set_up(server, tasks=6, sources='{ channel = "text", samples = 2 }', select="", **settings):
    """tasks.jsonl, plan.toml and abduce.toml in the working folder; returns the command."""
    write_jsonl("tasks.jsonl", map(task, range(tasks)))
    Path("plan.toml").write_text(f"[[stage]]\nsources = [{sources}]\n{select}")
    Path("abduce.toml").write_text(server.toml(**settings))
    return "eval", "tasks.jsonl", "--plan", "plan.toml", "--json"


def result_of(summary):
    """The figures that must not depend on how a run got to its end."""
    paid = "spent_usd", "run_spent_usd", "unconfirmed_usd"
    return {key: value for key, value in summary.items() if key not in paid}


def recorded(number, answers, *, test_index=0, **fields):
    """A recording's lines for one test input, at ten cents each."""
    fixed = {"task": f"t{number}", "test_index": test_index, "channel": "text", "model": "m"}
    return [
        fixed | {"sample": sample, "answer": value, "cost_usd": 0.1} | fields
        for sample, value in enumerate(answers)
    ]


def replayed(cli, out, solves, tasks=None, *options):
    """A run folder in which exactly the tasks numbered in `solves` are solved."""
    numbers = range(12) if tasks is None else tasks
    write_jsonl("tasks.jsonl", map(task, numbers))
    lines = [recorded(n, [f"CEDAR{n}" if n in solves else "wrong"])[0] for n in numbers]
    write_jsonl("recording.jsonl", lines)
    done = cli("eval", "tasks.jsonl", "--replay", "recording.jsonl", "--out", out, *options)
    assert done.returncode == 0, done.stderr
    return out


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
