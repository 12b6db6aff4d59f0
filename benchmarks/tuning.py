"""Tuning: replayed trials a second, and the calls that a live study saves.

`python -m benchmarks.tuning` prints the accuracy table of docs/tune.md, and draws its figure.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

import abduce
from abduce.eval import TaskScore, summarize
from abduce.optimize.tuning import Point, Tuned
from abduce.optimize.tuning.plot import save_plot
from abduce.optimize.tuning.pool import ORDERS
from abduce.programs import Recording, Runtime
from benchmarks.common import PUBLIC_DATA, ROOT, SPEED_UP, Row
from tests.optimize.tuning.world import Multiplier, write_tasks
from tests.scripted import ScriptedModel

DATASET = "arc-agi-2/evaluation"
POOLS = [PUBLIC_DATA / "recordings" / f"land-dec{day}.jsonl.gz" for day in (11, 12, 13)]
SEEDS = range(5)
SHARES = {"any cost": 100, "half": 1 / 2, "a third": 1 / 3, "a quarter": 1 / 4}
FLAT_USD = 8.93
TRIALS = 500
LIVE_TRIALS = 50


def run() -> list[Row]:
    with _scratch() as folder:
        return [*([_replayed(folder)] if POOLS[0].exists() else []), _live(folder)]


def _replayed(folder: Path) -> Row:
    """The whole command on the largest pool, against the `Solver` replaying one order a trial."""
    options = f"--cost-per-task 22 --trials {TRIALS} --replay".split()
    started = time.perf_counter()
    _tune(DATASET, folder / "replayed.json", *options, POOLS[0])
    seconds = time.perf_counter() - started
    recording = Recording.read(POOLS[0])
    solver = abduce.load(folder / "replayed.json")
    solver.runtime = Runtime(recording=recording)
    tasks = [problem.task for problem in abduce.load_dataset(DATASET).select(recording.tasks)]
    fitted = [task for task in tasks if task.fingerprint in solver.seen]
    started = time.perf_counter()
    for task in fitted:
        solver(task=task)
    plain = TRIALS * (time.perf_counter() - started)
    return Row(
        f"tune: {TRIALS} replayed trials",
        f"{seconds:.1f} s, {ORDERS[1]} orders a trial, start-up included",
        f"{plain:.0f} s for the Solver on one order",
        f"{plain / seconds:.1f}x faster",
        SPEED_UP,
    )


def _live(folder: Path) -> Row:
    server = ScriptedModel(Multiplier())
    config = folder / "abduce.toml"
    config.write_text(server.toml())
    options = f"--cost-per-task 0.005 --budget 50 --trials {LIVE_TRIALS} --config".split()
    try:
        tuned = _tune(write_tasks(folder, 20), folder / "live.json", *options, config)
    finally:
        server.close()
    sent, used = len(server.requests), tuned["calls_used"]
    return Row(
        f"tune: {LIVE_TRIALS} live trials on a scripted model",
        f"{sent:,} calls sent, held-out tasks included",
        f"{used:,} samples replayed by the trials, in all orders",
        f"{used / sent:.1f}x fewer",
        SPEED_UP,
    )


def _tune(dataset: object, out: Path, *options: object) -> Any:
    command = [sys.executable, "-m", "abduce", "tune", dataset, "--out", out, "--json", *options]
    return json.loads(subprocess.run([*map(str, command)], capture_output=True, check=True).stdout)


@contextmanager
def _scratch() -> Iterator[Path]:
    """With a cache of its own, so that no study resumes."""
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, ABDUCE_CACHE_DIR=name):
        yield Path(name)


def accuracy() -> None:
    """Each pool tuned on its own, five-fold by task; the pools added up, the seeds averaged."""
    recordings = [Recording.read(path) for path in POOLS]
    dataset = abduce.load_dataset(DATASET)

    def tuned(prices: list[float], seed: int, **options: int) -> list[Tuned]:
        options = {"folds": 5, "seed": seed} | options
        return [
            abduce.tune(dataset, cost_per_task=price, replay=recording, **options)
            for recording, price in zip(recordings, prices, strict=True)
        ]

    whole = [item.points[1] for item in tuned([100] * len(POOLS), 0, trials=1)]
    prices = {name: [share * at.cost_per_task for at in whole] for name, share in SHARES.items()}
    inputs = [at.figures["inputs"] / at.figures["tasks"] for at in whole]
    prices[f"${FLAT_USD} an input"] = [FLAT_USD * count for count in inputs]
    points = []
    print("| Price | Cost an input | pass@2 | 95% interval | Range over seeds | pass@1 |")
    for name, row in prices.items():
        seeds = [tuned(row, seed) for seed in SEEDS]
        point = _row(name, seeds, "tuned")
        if name in SHARES:
            points.append(point._replace(name="tuned" if name == "half" else "frontier"))
    points += [_row(name, seeds, name) for name in ("baseline", "bare model")]
    save_plot(points, ROOT / "docs" / "frontier.svg", "pass_at_2", "input")


def _row(label: str, seeds: list[list[Tuned]], name: str) -> Point:
    """Prints the row. A task is one unit of the interval, whichever pools and seeds hold it."""
    by_seed = [[at for item in pools for at in item.points if at.name == name] for pools in seeds]
    tasks: dict[str, TaskScore] = {}
    for score in (score for points in by_seed for at in points for score in at.scores):
        so_far = tasks.get(score.id, TaskScore(score.id, 0))
        keys = "inputs", "first", "solved", "cost_usd"
        sums = {key: getattr(so_far, key) + getattr(score, key) for key in keys}
        tasks[score.id] = replace(so_far, **sums)
    figures = summarize(tasks.values(), dataset_sha256="", spent_usd=0)
    solved = [sum(s.solved for at in points for s in at.scores) for points in by_seed]
    shares = [figures["pass_at_2"] * count / mean(solved) for count in solved]
    low, high = figures["intervals"]["pass_at_2"]
    print(
        f"| {label} | ${figures['cost_usd'] / figures['inputs']:.2f} "
        f"| {100 * figures['pass_at_2']:.1f} | {100 * low:.0f} to {100 * high:.0f} "
        f"| {100 * min(shares):.1f} to {100 * max(shares):.1f} "
        f"| {100 * figures['pass_at_1']:.1f} |",
        flush=True,
    )
    return by_seed[0][0]._replace(figures=figures, scores=[*tasks.values()])


if __name__ == "__main__":
    with _scratch():
        accuracy()
