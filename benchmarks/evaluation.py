"""`abduce eval` and `abduce report`, as whole commands, on tasks of ARC's size."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import GROWTH, PUBLIC_DATA, Row
from tests.scripted import ScriptedModel

TASKS, SAMPLES, LATENCY, CONCURRENCY = 400, 8, 1.0, 64
SIDE = 15
TRACE = "Each shape keeps its colour and moves to the nearest wall. " * 60
# A child's peak memory starts from its parent's, so a small process launches the command.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
READ_RECORDING = (
    "import gzip, json, sys, dspy; dspy.Predict; [*map(json.loads, gzip.open(sys.argv[1]))]"
)


class Measured(NamedTuple):
    seconds: float
    megabytes: float


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = [_throughput(folder / "busy"), _memory(folder)]
        if chromium := shutil.which("chromium"):
            rows.append(_report(folder / "busy", chromium))
        return [*rows, _replay(folder)] if PUBLIC_DATA.is_dir() else rows


def _python(folder: Path, *arguments: object) -> Measured:
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    environment = os.environ | {"ABDUCE_CACHE_DIR": str(folder / "cache")}
    began = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Measured(time.perf_counter() - began, int(done.stdout) / unit)


def _evaluate(folder: Path, tasks: int, samples: int, latency: float) -> Measured:
    chance = random.Random(0)

    def grid() -> list[list[int]]:
        return [chance.choices(range(10), k=SIDE) for _ in range(SIDE)]

    def pairs(count: int) -> list[dict]:
        return [{"input": grid(), "output": grid()} for _ in range(count)]

    folder.mkdir()
    with (folder / "tasks.jsonl").open("w") as file:
        for number in range(tasks):
            print(json.dumps({"id": number, "train": pairs(3), "test": pairs(1)}), file=file)
    server = ScriptedModel(lambda request: f"{TRACE}\n```\n{grid()}\n```", latency)
    (folder / "abduce.toml").write_text(server.toml(concurrency=CONCURRENCY))
    plan = f'[[stage]]\nsources = [{{ channel = "text", samples = {samples} }}]'
    (folder / "plan.toml").write_text(plan)
    options = "--plan", "plan.toml", "--budget", 100, "--out", "run"
    try:
        measured = _python(folder, "-m", "abduce", "eval", "tasks.jsonl", *options)
    finally:
        server.close()
    assert len(server.requests) == tasks * samples
    return measured


def _throughput(folder: Path) -> Row:
    seconds = _evaluate(folder, TASKS, SAMPLES, LATENCY).seconds
    ideal = TASKS * SAMPLES * LATENCY / CONCURRENCY
    job = f"`eval`, {TASKS} tasks × {SAMPLES} calls of {LATENCY:g} s, {CONCURRENCY} at once"
    return Row(
        job, f"{seconds:.1f} s", f"{ideal:.0f} s, the waiting alone", f"{seconds / ideal:.2f}x"
    )


def _memory(folder: Path) -> Row:
    few, many = (_evaluate(folder / str(n), n, 1, 0).megabytes for n in (TASKS, 10 * TASKS))
    job = f"`eval`, peak memory at {10 * TASKS:,} tasks"
    return Row(
        job, f"{many:.0f} MB", f"{few:.0f} MB, at {TASKS} tasks", f"{many / few:.2f}x", GROWTH
    )


def _replay(folder: Path) -> Row:
    pool = PUBLIC_DATA / "recordings/land-dec13.jsonl.gz"
    command = "-m", "abduce", "eval", "arc-agi-2/evaluation", "--replay", pool
    ours = min(_python(folder, *command).seconds for _ in range(3))
    floor = min(_python(folder, "-c", READ_RECORDING, pool).seconds for _ in range(3))
    baseline = f"{floor:.2f} s, importing DSPy and parsing the file"
    return Row(
        "`eval --replay`, 1,559 candidates", f"{ours:.2f} s", baseline, f"{ours / floor:.2f}x"
    )


def _report(folder: Path, chromium: str) -> Row:
    from playwright.sync_api import sync_playwright

    _python(folder, "-m", "abduce", "report", "run", "--html", "report.html")
    (folder / "blank.html").write_text("<table id=matrix><tr><td><a href=#>task</a></table>")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def opening(name: str) -> float:
            page, began = browser.new_page(), time.perf_counter()
            page.goto((folder / name).as_uri())
            page.wait_for_selector("#matrix a")
            return time.perf_counter() - began

        blank, ours = (min(map(opening, [name] * 3)) for name in ("blank.html", "report.html"))
    size = (folder / "report.html").stat().st_size / 2**20
    job = f"Opening the report on {TASKS} tasks ({size:.0f} MB) in Chromium"
    return Row(job, f"{ours:.2f} s", f"{blank:.2f} s, a blank page", f"{ours / blank:.1f}x")
