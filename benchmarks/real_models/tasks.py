"""The public string tasks, split once by content. Each has one test input."""

import hashlib
import json
from typing import Any, NamedTuple

from benchmarks.common import PUBLIC_DATA, ROOT

OWN_TASKS = ROOT / "examples" / "strings.jsonl"
SETS = "playgol", "tde", "sygus-heldout"
MAX_CHARACTERS = 250
"""Of all a task's pairs together. A CPU reads some fifty tokens a second."""
HELD_OUT, FIT = 150, 120

RawTask = dict[str, Any]


class Parts(NamedTuple):
    held_out: list[RawTask]
    """Only ever scored."""
    fit: list[RawTask]
    """Given to compile, tune and DSPy's optimizer."""
    development: list[RawTask]
    """The default prompts were designed on these."""


def public_tasks() -> Parts:
    """No two tasks share a pair, so none is a copy of one in another part."""
    tasks = []
    for name in SETS:
        for line in (PUBLIC_DATA / "strings" / f"{name}.jsonl").read_text("utf-8").splitlines():
            task = json.loads(line)
            tasks.append(task | {"id": f"{name}/{task['id']}", "test": task["test"][:1]})
    kept, taken = [], set()
    for task in sorted(tasks, key=_place):
        pairs = [json.dumps([p["input"], p["output"]]) for p in task["train"] + task["test"]]
        is_new = len(set(pairs) - taken) == len(pairs)
        if is_new and sum(map(len, pairs)) <= MAX_CHARACTERS:
            kept.append(task)
            taken.update(pairs)
    return Parts(kept[:HELD_OUT], kept[HELD_OUT : HELD_OUT + FIT], kept[HELD_OUT + FIT :])


def own_tasks() -> Parts:
    lines = OWN_TASKS.read_text("utf-8").splitlines()
    tasks = sorted(map(json.loads, lines), key=_place)
    return Parts(tasks[::2], tasks[1::2], [])


def _place(task: RawTask) -> str:
    return hashlib.sha256(json.dumps(task, sort_keys=True).encode()).hexdigest()
