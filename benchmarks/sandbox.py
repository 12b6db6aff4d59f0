"""The sandbox against bare `exec`, a fresh interpreter per example, and a plain loop.

Recorded programs never run unconfined: the bare `exec` loop is itself one sandboxed script, and the
fresh interpreters only import what the programs do.
"""

import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from abduce.sandbox import Limits, Sandbox, entry_point
from abduce.sandbox.libraries import modules_for
from benchmarks.common import PUBLIC_DATA, SPEED_UP, Row
from tests.sandbox.recorded import recorded_programs

ROUNDS = 5
ROWS = 50_000
RULE = "def transform(text):\n    first, last = text.split()\n    return f'{last}, {first[0]}.'"
BARE_EXEC = """
import time
spent = []
for source, name, grids in cases * 2:  # The first pass pays for imports.
    began = time.perf_counter()
    code = compile(source, "program", "exec")
    for grid in grids:
        try:
            namespace = {"np": np}
            exec(code, namespace)
            namespace[name](np.array(grid)).tolist()
        except Exception:
            pass
    spent.append(time.perf_counter() - began)
print("", sum(spent[len(cases):]))
"""


def run() -> list[Row]:
    rows = [_start_up(), _table()]
    return rows + _recorded() if PUBLIC_DATA.is_dir() else rows


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _median(work: Callable[[], object]) -> float:
    return statistics.median(_seconds(work) for _ in range(ROUNDS))


def _fresh(cases: list) -> float:
    """A floor: one interpreter is timed for each set of imports, and counted once per example."""
    examples: Counter[str] = Counter()
    for source, _, grids in cases:
        modules = [name for name in modules_for(source, True) if name.startswith("scipy")]
        examples[f"import {', '.join(['numpy', *modules])}"] += len(grids)
    start = partial(subprocess.run, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, check=True)
    return sum(
        count * _seconds(partial(start, [sys.executable, "-c", imports]))
        for imports, count in examples.items()
    )


def _start_up() -> Row:
    def first_answer() -> None:
        sandbox = Sandbox()
        sandbox.run(RULE, ["Ada Lovelace"])
        sandbox.close()

    ours = _median(first_answer)
    bare = _median(lambda: subprocess.run([sys.executable, "-c", "import json"], check=True))
    job = "Sandbox: first text answer, from cold"
    return Row(job, f"{ours * 1e3:.0f} ms", f"{bare * 1e3:.0f} ms (Python)", f"{ours / bare:.1f}x")


def _table() -> Row:
    names = [f"Ada{number} Lovelace{number}" for number in range(ROWS)]
    namespace: dict = {}
    exec(RULE, namespace)
    sandbox = Sandbox()
    ours = _median(lambda: sandbox.map(RULE, names)) / ROWS * 1e6
    sandbox.close()
    bare = _median(lambda: list(map(namespace["transform"], names))) / ROWS * 1e6
    job = f"Sandbox: a row, in calls of {ROWS:,}"
    return Row(job, f"{ours:.2f} µs", f"{bare:.2f} µs (plain loop)", f"{ours / bare:.1f}x")


def _recorded() -> list[Row]:
    sandbox = Sandbox(Limits(cpu_seconds=5, wall_seconds=60))
    cases = []
    for record, train, test in recorded_programs():
        source, grids = record["program"], [grid for grid, _ in train + test]
        outcomes = sandbox.run(source, grids, as_array=True)
        # One that runs into a limit would measure the limit.
        if not any((o.error or "").startswith(("Timeout", "MemoryError")) for o in outcomes):
            cases.append((source, entry_point(source), grids))

    def all_programs() -> None:
        for source, _, grids in cases:
            sandbox.run(source, grids, as_array=True)

    ours, bare, fresh = [], [], []
    for _ in range(ROUNDS):
        ours.append(_seconds(all_programs) / len(cases))
        bare.append(float(sandbox.script(BARE_EXEC, {"cases": cases}).split()[-1]) / len(cases))
        fresh.append(_fresh(cases) / len(cases))
    sandbox.close()
    a, b, f = (statistics.median(times) * 1e3 for times in (ours, bare, fresh))
    job = f"Sandbox: a recorded program ({len(cases)} of them)"
    return [
        Row(job, f"{a:.1f} ms", f"{b:.1f} ms (bare exec)", f"{a - b:.1f} ms more"),
        Row(
            job,
            f"{a:.1f} ms",
            f"{f:.0f} ms (an interpreter per example)",
            f"{f / a:.0f}x faster",
            SPEED_UP,
        ),
    ]
