"""The search on JSON: its accuracy, doubt, CPU time and the length of its functions.

    python -m benchmarks.json_search [SET…] [--half H] [--seeds N…]

The sets are lists, harder, sampled, records and public.
`--show` prints each task that is missed, or is wrong though sure. Leave the held-out half unshown
while working on the search.
"""

import argparse
import statistics
import time
from typing import NamedTuple

from abduce.search import synthesize
from abduce.tasks import make_task
from benchmarks.json_tasks import (
    Case,
    harder_cases,
    list_cases,
    public_cases,
    record_cases,
    sampled_cases,
)
from benchmarks.slips import is_right

DRAWN = {
    "lists": list_cases,
    "harder": harder_cases,
    "sampled": sampled_cases,
    "records": record_cases,
}


class Attempt(NamedTuple):
    name: str
    seconds: float
    is_right: bool = False
    is_sure: bool = False
    program: str = ""


def attempted(case: Case) -> Attempt:
    task = make_task(case.train, [given for given, _ in case.test], kind="value")
    began = time.process_time()
    rules = synthesize(task)
    seconds = time.process_time() - began
    if not rules:
        return Attempt(case.name, seconds)
    best, answers = rules[0], [answer for _, answer in case.test]
    is_sure = bool(best.sure) and all(best.sure)
    return Attempt(case.name, seconds, is_right(task, best, answers), is_sure, best.program)


def summary(attempts: list[Attempt]) -> str:
    right, sure = [a for a in attempts if a.is_right], [a for a in attempts if a.is_sure]
    seconds = [attempt.seconds for attempt in attempts]
    lines = statistics.median(len(attempt.program.splitlines()) for attempt in right)
    return (
        f"{len(right)} of {len(attempts)} right ({len(right) / len(attempts):.0%}) | "
        f"sure of {len(sure)}, and {sum(a.is_right for a in sure)} of those right | "
        f"median {statistics.median(seconds):.2f} s, longest {max(seconds):.1f} s | {lines:g} lines"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*DRAWN, "public"])
    parser.add_argument("--half", nargs="+", default=["development", "held-out"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    groups = {"public": list(public_cases())} if "public" in options.sets else {}
    for name, draw in DRAWN.items():
        cases = [case for seed in options.seeds if name in options.sets for case in draw(seed)]
        for half in options.half:
            groups[f"{name}, {half}"] = [c for c in cases if c.is_held_out == (half == "held-out")]
    for name, cases in groups.items():
        attempts = [*map(attempted, cases)]
        for attempt in attempts if options.show else ():
            if not attempt.is_right:
                note = "sure but wrong" if attempt.is_sure else "missed"
                print(f"{attempt.name}: {note}, {attempt.seconds:.1f} s\n{attempt.program}")
        if attempts:
            print(name, summary(attempts), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
