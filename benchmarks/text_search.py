"""The text synthesizer: its speed beside cvc5, and its accuracy and doubt on the string sets.

Times are CPU seconds of search on one core, without start-up or imports. Run this module itself for
the figures on doubt.
"""

import re
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from abduce.eval import Problem, load_dataset
from abduce.search.text import synthesize
from abduce.search.text.term import attempt
from benchmarks.common import PUBLIC_DATA, SPEED_UP, Row

CVC5_SECONDS = 5
# cvc5 cannot be interrupted from Python, so a CPU timer ends its process.
CVC5 = """
import signal, sys, time
import cvc5
solver = cvc5.Solver(cvc5.TermManager())
solver.setOption("sygus", "true")
solver.setOption("incremental", "false")
parser = cvc5.InputParser(solver)
parser.setStringInput(cvc5.InputLanguage.SYGUS_2_1, sys.stdin.read(), "task")
began = time.process_time()
signal.setitimer(signal.ITIMER_PROF, float(sys.argv[1]))
while not (command := parser.nextCommand()).isNull():
    said = command.invoke(solver, parser.getSymbolManager())
if "define-fun" in said:
    print(time.process_time() - began)
"""


class Attempt(NamedTuple):
    seconds: float
    fits: bool
    right: list[bool]
    sure: Sequence[bool]
    """Where `auto` would ask no model, and `fill` would write the cell."""

    @property
    def solved(self) -> bool:
        return self.fits and all(self.right)


def run() -> list[Row]:
    if not PUBLIC_DATA.is_dir():
        return []
    sygus = list(load_dataset(PUBLIC_DATA / "sygus89", kind="text"))
    paths = [PUBLIC_DATA / "sygus89" / f"{problem.task.id}.sl" for problem in sygus]
    ours = [_attempted(problem) for problem in sygus]
    with ThreadPoolExecutor(2) as pool:
        return _beside_cvc5(ours, list(pool.map(_cvc5, paths)))


def doubt() -> None:
    sets = {}
    for name in ("sygus-heldout", "playgol", "tde"):
        problems = load_dataset(PUBLIC_DATA / "strings" / f"{name}.jsonl", kind="text")
        sets[name] = [_attempted(problem) for problem in problems]
    sets["all three"] = [item for attempts in sets.values() for item in attempts]
    for name, attempts in sets.items():
        for row in _scores(name, attempts):
            print(*filter(None, row), sep=" | ")


def _beside_cvc5(ours: list[Attempt], theirs: list[float | None]) -> list[Row]:
    both = [(our.seconds, t) for our, t in zip(ours, theirs, strict=True) if t and our.fits]
    our_total, their_total = map(sum, zip(*both, strict=True))
    fits = sum(item.fits for item in ours)
    their_fits = sum(seconds is not None for seconds in theirs)
    return [
        Row(
            "sygus89: fit",
            str(fits),
            f"cvc5 in {CVC5_SECONDS} s: {their_fits}",
            f"{fits / their_fits:.1f}x",
            SPEED_UP,
        ),
        Row(
            f"sygus89: time on the {len(both)} tasks that both fit",
            f"{our_total:.2f} s",
            f"cvc5: {their_total:.2f} s",
            f"{their_total / our_total:.1f}x faster",
            SPEED_UP,
        ),
    ]


def _cvc5(path: Path) -> float | None:
    """cvc5's time on a task in SyGuS version 1, which it reads only as version 2."""
    text = re.sub(r"(?m)^\s*(;|\(declare-var).*", "", path.read_text())
    text = text.replace("int.to.str", "str.from_int").replace("str.to.int", "str.to_int")
    head, mark, examples = text.partition("(constraint")
    sorts = "".join(f"({rule})" for rule in re.findall(r"\(\s*((?:Start|nt\w+) \w+)\s+\(", head))
    head = re.sub(r"(?=\(\s*\(Start )", f"({sorts})", re.sub(r"(?<=\s)-1\b", "(- 1)", head))
    command = [sys.executable, "-c", CVC5, str(CVC5_SECONDS)]
    done = subprocess.run(command, input=head + mark + examples, capture_output=True, text=True)
    if done.returncode not in (0, -signal.SIGPROF):
        raise RuntimeError(f"cvc5 failed on {path.name}: {done.stderr}")
    return float(done.stdout) if done.stdout else None


def _attempted(problem: Problem) -> Attempt:
    began = time.process_time()
    rules = synthesize(problem.task)
    seconds = time.process_time() - began
    if not rules:
        return Attempt(seconds, False, [], [])
    namespace: dict[str, Any] = {}
    exec(rules[0].program, namespace)
    pairs = zip(problem.task.test, problem.answers or (), strict=False)
    right = [attempt(namespace["transform"], value) == wanted for value, wanted in pairs]
    return Attempt(seconds, True, right, rules[0].sure)


def _scores(name: str, attempts: list[Attempt]) -> list[Row]:
    fitting = [item for item in attempts if item.fits]
    sure_tasks = [item for item in fitting if all(item.sure)]
    cells = [cell for o in fitting for cell in zip(o.sure, o.right, strict=True)]
    median = statistics.median(item.seconds for item in attempts if item.solved)
    slowest = max(item.seconds for item in attempts)
    figures = {
        "all correct": (_share([item.solved for item in attempts]), ""),
        "tasks wholly sure": (_share([item in sure_tasks for item in attempts]), ""),
        "of those, all correct": (
            _share([item.solved for item in sure_tasks]),
            "with no doubt: " + _share([item.solved for item in fitting]),
        ),
        "sure inputs, where a rule fits": (_share([sure for sure, _ in cells]), ""),
        "of those, right": (
            _share([right for sure, right in cells if sure]),
            "with no doubt: " + _share([right for _, right in cells]),
        ),
        "median solved, slowest": (f"{1000 * median:.0f} ms, {slowest:.1f} s", ""),
    }
    return [Row(f"{name}: {what}", *values, "") for what, values in figures.items()]


def _share(truths: list[bool]) -> str:
    return f"{sum(truths)} of {len(truths)} ({sum(truths) / len(truths):.1%})"


if __name__ == "__main__":
    doubt()
