"""Start-up, and how far a plan's time is from the waiting that it cannot avoid."""

import itertools
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import abduce
from abduce.tasks import read_task
from benchmarks.common import ROOT, Row
from tests.scripted import ScriptedModel, program

LATENCY = 1.0
IMPORTS = "import dspy; dspy.Predict, dspy.Signature, dspy.LM"


def run() -> list[Row]:
    python, dspy = _process("-c", "pass"), _process("-c", IMPORTS)
    rows = [_row("`abduce --help`", _process("-m", "abduce", "--help"), python, "starting Python")]
    for name in ("names", "mirror"):
        seconds = _process("-m", "abduce", "solve", str(ROOT / f"examples/{name}.json"))
        rows.append(_row(f"`abduce solve {name}.json`", seconds, dspy, "importing DSPy"))
    return [*rows, _modality_search()]


def _row(job: str, seconds: float, baseline: float, of: str) -> Row:
    return Row(job, f"{seconds:.2f} s", f"{baseline:.2f} s, {of}", f"{seconds / baseline:.2f}x")


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _process(*arguments: str) -> float:
    command = [sys.executable, *arguments]
    return statistics.median(
        _seconds(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(5)
    )


def _modality_search() -> Row:
    """The candidates disagree, so both stages and the judges run: three waves of calls."""
    guesses = itertools.count()
    script = {
        "answer": lambda request: f"{next(guesses) % 10},1\n1,1",
        "explore": lambda request: program(f"grid[:, ::-1]  # {request.number}", "grid"),
        "judge": "FIRST: A\nSECOND: B",
    }
    task = read_task(ROOT / "examples/mirror.json")

    def solve(latency: float) -> float:
        server = ScriptedModel(script, latency)
        config = server.config(vision=True)
        seconds = _seconds(
            lambda: abduce.solve(task.train, task.test, plan="modality-search", config=config)
        )
        server.close()
        assert len(server.requests) == 8 + 21 + 3
        return seconds

    solve(0)  # start-up: imports and sandbox servers
    return _row("`modality-search`, 1 s a call", solve(LATENCY), 3 * LATENCY, "its critical path")
