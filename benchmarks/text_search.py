"""The text synthesizer: its speed beside cvc5, and its accuracy and doubt on the string sets.

Times are CPU seconds of search on one core, without start-up or imports.
"""

import re
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from abduce.eval import Problem, load_dataset
from abduce.search.text import synthesize
from abduce.tasks import Value
from benchmarks.common import PUBLIC_DATA, Row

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


class Outcome(NamedTuple):
    seconds: float
    fits: bool
    right: list[bool]
    sure: Sequence[bool]

    @property
    def solved(self) -> bool:
        return self.fits and all(self.right)


def run(cvc5_seconds: float = 1) -> list[Row]:
    rows = _beside_cvc5(PUBLIC_DATA / "sygus89", cvc5_seconds)
    everything = []
    for name in ("sygus-heldout", "playgol", "tde"):
        problems = load_dataset(PUBLIC_DATA / "strings" / f"{name}.jsonl", kind="text")
        outcomes = [_outcome(problem) for problem in problems]
        rows += _scores(name, outcomes)
        if name != "sygus-heldout":
            rows += _scores(f"{name}, odd lines", outcomes[::2])
            everything += outcomes
    return rows + _scores("playgol and tde", everything)


def _beside_cvc5(folder: Path, limit: float) -> list[Row]:
    ours = {problem.task.id: _outcome(problem) for problem in load_dataset(folder, kind="text")}
    theirs = {name: _cvc5(folder / f"{name}.sl", limit) for name in ours}
    both = [(ours[name].seconds, t) for name, t in theirs.items() if t and ours[name].fits]
    our_total, their_total = map(sum, zip(*both, strict=True))
    fits = sum(outcome.fits for outcome in ours.values())
    their_fits = sum(seconds is not None for seconds in theirs.values())
    return [
        Row(
            "sygus89: fit",
            str(fits),
            f"cvc5 in {limit} s: {their_fits}",
            f"{fits / their_fits:.1f}x",
        ),
        Row(
            f"sygus89: time on the {len(both)} tasks that both fit",
            f"{our_total:.2f} s",
            f"cvc5: {their_total:.2f} s",
            f"{their_total / our_total:.1f}x faster",
        ),
    ]


def _cvc5(path: Path, limit: float) -> float | None:
    """cvc5's time on a task in SyGuS version 1, which it reads only as version 2."""
    text = re.sub(r"(?m)^\s*(;|\(declare-var).*", "", path.read_text())
    text = text.replace("int.to.str", "str.from_int").replace("str.to.int", "str.to_int")
    head, mark, examples = text.partition("(constraint")
    sorts = "".join(f"({rule})" for rule in re.findall(r"\(\s*((?:Start|nt\w+) \w+)\s+\(", head))
    head = re.sub(r"(?=\(\s*\(Start )", f"({sorts})", re.sub(r"(?<=\s)-1\b", "(- 1)", head))
    command = [sys.executable, "-c", CVC5, str(limit)]
    done = subprocess.run(command, input=head + mark + examples, capture_output=True, text=True)
    if done.returncode not in (0, -signal.SIGPROF):
        raise RuntimeError(f"cvc5 failed on {path.name}: {done.stderr}")
    return float(done.stdout) if done.stdout else None


def _outcome(problem: Problem) -> Outcome:
    began = time.process_time()
    rules = synthesize(problem.task)
    seconds = time.process_time() - began
    if not rules:
        return Outcome(seconds, False, [], [])
    namespace: dict[str, Any] = {}
    exec(rules[0].program, namespace)

    def is_right(value: Value, answer: Value) -> bool:
        try:
            return bool(namespace["transform"](value) == answer)
        except (ValueError, IndexError, ArithmeticError):
            return False

    right = list(map(is_right, problem.task.test, problem.answers or ()))
    return Outcome(seconds, True, right, rules[0].sure)


def _scores(name: str, outcomes: list[Outcome]) -> list[Row]:
    fitting = [outcome for outcome in outcomes if outcome.fits]
    sure_tasks = [outcome for outcome in fitting if all(outcome.sure)]
    cells = [cell for outcome in fitting for cell in zip(outcome.sure, outcome.right, strict=True)]
    median = statistics.median(outcome.seconds for outcome in outcomes if outcome.solved)
    slowest = max(outcome.seconds for outcome in outcomes)
    figures = {
        "all correct": (_share([outcome.solved for outcome in outcomes]), ""),
        "tasks wholly sure": (_share([outcome in sure_tasks for outcome in outcomes]), ""),
        "of those, all correct": (
            _share([outcome.solved for outcome in sure_tasks]),
            "with no doubt: " + _share([outcome.solved for outcome in fitting]),
        ),
        "cells sure, where a rule fits": (_share([sure for sure, _ in cells]), ""),
        "of those, right": (
            _share([right for sure, right in cells if sure]),
            "with no doubt: " + _share([right for _, right in cells]),
        ),
        "median solved, slowest": (f"{1000 * median:.0f} ms, {slowest:.1f} s", ""),
    }
    return [Row(f"{name}: {what}", *values, "") for what, values in figures.items()]


def _share(truths: list[bool]) -> str:
    return f"{sum(truths)} of {len(truths)} ({sum(truths) / len(truths):.1%})"
