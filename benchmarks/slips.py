"""How often the search names the one example that was spoilt, and its CPU time on those tasks.

    python -m benchmarks.slips [text] [grid] [value]

It takes a seeded sample of public tasks that have four examples or more and are solved when clean,
every test right. A string or JSON task with three examples gets its first two tests as well.
"""

import copy
import random
import string
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from abduce.eval import load_dataset
from abduce.search import Rule, synthesize
from abduce.search.guard import loaded
from abduce.search.slips import answer_key
from abduce.tasks import Task, make_task
from benchmarks.common import PUBLIC_DATA
from benchmarks.json_tasks import public_cases

SAMPLE = {"text": 90, "grid": 40, "value": 28}
SOURCES: dict[str, list[Any]] = {
    "grid": ["arc-agi-1/training"],
    "text": [
        PUBLIC_DATA / own for own in ("sygus89", "strings/playgol.jsonl", "strings/tde.jsonl")
    ],
}


def problems(kind: str) -> Iterator[tuple[Task, Sequence[Any]]]:
    """Each task with the answers to its tests."""
    if kind == "value":
        for case in public_cases():
            inputs, answers = zip(*case.test, strict=True)
            yield lengthened(make_task(case.train, inputs, kind=kind, id=case.name), answers)
    for source in SOURCES.get(kind, ()):
        for problem in load_dataset(source, kind=kind):
            task, known = problem.task, problem.answers or ()
            yield lengthened(task, known) if kind == "text" else (task, known)


def lengthened(task: Task, answers: Sequence[Any]) -> tuple[Task, Sequence[Any]]:
    if len(task.train) > 3:
        return task, answers
    train = [*task.train, *zip(task.test[:2], answers, strict=False)]
    return make_task(train, task.test[2:], kind=task.kind.name, id=task.id), answers[2:]


def is_right(task: Task, rule: Rule, answers: Sequence[Any]) -> bool:
    function = loaded(rule.program, "transform")
    pairs = zip(task.test, answers, strict=False)
    return all(answer_key(task, function, x) == task.kind.key(y) for x, y in pairs)


def spoilt(value: Any, rng: random.Random) -> Any:
    """`value` with one slip: a changed cell or digit, or a letter swapped, dropped or changed."""
    if value and isinstance(value, list | dict):
        value = copy.copy(value)
        place = rng.choice([*value] if isinstance(value, dict) else range(len(value)))
        value[place] = spoilt(value[place], rng)
        return value
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value - value % 10 + rng.randrange(10)
    if not isinstance(value, str):
        return value
    at = rng.randrange(len(value) or 1)
    first, second = value[at : at + 1], value[at + 1 : at + 2]
    other = rng.choice(string.digits if first.isdigit() else string.ascii_lowercase)
    return value[:at] + rng.choice([second + first, second, other + second]) + value[at + 2 :]


def with_a_slip(task: Task, rng: random.Random) -> tuple[Task, int]:
    while True:
        at = rng.randrange(len(task.train))
        given, output = example = task.train[at]
        if (typed := spoilt(output, rng)) != output:
            train = (*task.train[:at], type(example)(given, typed), *task.train[at + 1 :])
            return replace(task, train=train), at


def main() -> None:
    for kind in sys.argv[1:] or SAMPLE:
        pool = [(task, answers) for task, answers in problems(kind) if len(task.train) >= 4]
        random.Random(0).shuffle(pool)
        named, seconds, blamed = [], [], 0
        for task, answers in pool:
            began = time.process_time()
            clean = synthesize(task)
            seconds.append(time.process_time() - began)
            blamed += bool(clean) and clean[0].odd is not None
            if clean and clean[0].odd is None and is_right(task, clean[0], answers):
                faulty, at = with_a_slip(task, random.Random(task.id))
                began = time.process_time()
                named.append([rule.odd for rule in synthesize(faulty)] == [at])
                seconds.append(time.process_time() - began)
            if len(named) == SAMPLE[kind]:
                break
        print(
            f"{kind} | named in {sum(named)} of {len(named)} | longest {max(seconds):.1f} s |",
            f"an example blamed in {blamed} of {len(seconds) - len(named)} clean tasks",
            flush=True,
        )


if __name__ == "__main__":
    main()
