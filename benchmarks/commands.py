"""Every command and its Python form, at a usual size and at ten times that, cold and cached.

The model is scripted and answers at once, so these are abduce's own overheads. The Python form is
timed after its imports. The ratio is of the cold times: under 10 is better than linear.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import abduce
from benchmarks.common import GROWTH, Row
from tests.scripted import ScriptedModel, answer, program

PLAN = '[[stage]]\nsources = [{{ channel = "code", samples = {} }}, {{ channel = "text" }}]'


class Job(NamedTuple):
    unit: str
    usual: int
    prepare: Callable[[int], object]
    command: str
    python: Callable[[], object] | None


def _word(chance: random.Random) -> str:
    return "".join(chance.choices("abcdeghilmnoprstu", k=chance.randint(3, 9))).title()


def _task(number: int) -> dict:
    chance = random.Random(number)
    pairs = [{"input": word, "output": word[::-1]} for word in (_word(chance) for _ in range(4))]
    return {"id": str(number), "train": pairs[:3], "test": pairs[3:]}


def _one_task(samples: int) -> None:
    Path("task.json").write_text(json.dumps(_task(0)))
    Path("plan.toml").write_text(PLAN.format(samples))


def _tasks(count: int) -> None:
    Path("tasks.jsonl").write_text("".join(json.dumps(_task(n)) + "\n" for n in range(count)))
    Path("plan.toml").write_text(PLAN.format(1))


def _run(count: int) -> None:
    _tasks(count)
    abduce.evaluate("tasks.jsonl", plan="plan.toml", budget=99, out="run")


def _table(rows: int) -> None:
    chance = random.Random(0)
    names = [(_word(chance), _word(chance)) for _ in range(rows)]
    lines = [f"{a} {b},{f'{a[0]}.{b[0]}.' * (n < 4)}" for n, (a, b) in enumerate(names)]
    Path("table.csv").write_text("\n".join(["name,initials", *lines, ""]))


def _rule(rows: int) -> None:
    _table(rows)
    _command("fill table.csv --column initials --out first.csv --export rule.py")


def _solve() -> object:
    task = _task(0)
    return abduce.solve(task["train"], [task["test"][0]["input"]], plan="plan.toml")


FITTING = "tasks.jsonl --plan plan.toml --budget 99"
OPTIONS = {"plan": "plan.toml", "budget": 99}
JOBS = {
    "solve": Job("programs", 16, _one_task, "task.json --plan plan.toml", _solve),
    "eval": Job("tasks", 100, _tasks, FITTING, lambda: abduce.evaluate("tasks.jsonl", **OPTIONS)),
    "report": Job("tasks", 100, _run, "run --html page.html", None),
    "compile": Job(
        "tasks",
        40,
        _tasks,
        f"{FITTING} --out p.json --trials 3",
        lambda: abduce.compile("tasks.jsonl", trials=3, **OPTIONS),
    ),
    "tune": Job(
        "tasks",
        40,
        _tasks,
        f"{FITTING} --out p.json --trials 5 --cost-per-task 0.01",
        lambda: abduce.tune("tasks.jsonl", cost_per_task=0.01, trials=5, **OPTIONS),
    ),
    "fill": Job(
        "rows",
        10_000,
        _table,
        "table.csv --column initials --out done.csv",
        lambda: abduce.fill("table.csv", "initials", out="done.csv"),
    ),
    "apply": Job(
        "rows",
        10_000,
        _rule,
        "rule.py table.csv --column initials --out done.csv",
        lambda: abduce.apply("rule.py", "table.csv", "initials", out="done.csv"),
    ),
}


def _reply(request) -> str:
    """Right two times in three, so that the optimizers have something to look for."""
    if request.step == "answer":
        return answer("?")
    return program("text[::-1]" if request.number % 3 else "text")


def _command(line: str) -> None:
    subprocess.run([sys.executable, "-m", "abduce", *line.split()], check=True, capture_output=True)


def _cold_and_cached(job: Job, size: int, work: Callable[[], object], config: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["ABDUCE_CACHE_DIR"] = str(Path(folder, "cache"))
        Path("abduce.toml").write_text(config)
        job.prepare(size)
        seconds = []
        for _ in range(2):
            Path("done.csv").unlink(missing_ok=True)
            began = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - began)
    return seconds


def run() -> list[Row]:
    server, rows = ScriptedModel(_reply), []
    for name, job in JOBS.items():
        forms = {f"`abduce {name}`": lambda name=name, job=job: _command(f"{name} {job.command}")}
        if job.python:
            _cold_and_cached(job, job.usual // 2, job.python, server.toml())  # imports
            forms[f"{name} from Python"] = job.python
        for form, work in forms.items():
            usual, large = (
                _cold_and_cached(job, size, work, server.toml())
                for size in (job.usual, 10 * job.usual)
            )
            rows.append(
                Row(
                    f"{form}, {10 * job.usual:,} {job.unit}",
                    "{:.2f} s cold, {:.2f} s again".format(*large),
                    "{:.2f} s and {:.2f} s, at a tenth".format(*usual),
                    f"{large[0] / usual[0]:.1f}x",
                    GROWTH,
                )
            )
        server.requests.clear()
    server.close()
    return rows
