"""Model-written tasks for the search on JSON, each in one of two halves by the hash of its name."""

import gzip
import hashlib
import json
import random
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from benchmarks.common import PUBLIC_DATA
from benchmarks.json_tasks import harder, lists, records, sampled

Pairs = list[tuple[Any, Any]]


class Case(NamedTuple):
    name: str
    train: Pairs
    test: Pairs

    @property
    def is_held_out(self) -> bool:
        return hashlib.sha256(self.name.encode()).digest()[0] % 2 == 1


def harder_cases(seed: int) -> Iterator[Case]:
    return list_cases(seed, harder.FUNCTIONS)


def list_cases(seed: int, functions: dict[str, lists.Function] = lists.FUNCTIONS) -> Iterator[Case]:
    for name, function in functions.items():
        rng = random.Random(f"{name} {seed}")
        pairs = lists.examples(function, rng, 16)
        yield Case(name, pairs[:8], pairs[8:])


def sampled_cases(seed: int) -> Iterator[Case]:
    """120 random programs, 20 each of two to seven steps."""
    rng, count = random.Random(seed), 0
    while count < 120:
        code = sampled.expression(rng, 2 + count % 6)
        with suppress(ValueError):
            pairs = lists.examples(sampled.function(code), rng, 16)
            if len({str(output) for given, output in pairs[:8] if output != given}) >= 4:
                count += 1
                yield Case(code, pairs[:8], pairs[8:])


def record_cases(seed: int) -> Iterator[Case]:
    """Those on real records are left out where the public data is absent."""
    for generate, jobs in records.GENERATED.items():
        for name, job in jobs.items():
            rng = random.Random(f"{name} {seed}")
            pairs = records.examples(job, [generate(rng) for _ in range(11)])
            yield Case(name, pairs[:3], pairs[3:])
    real: dict[str, dict[str, Any]] = {}
    for job in _public_jobs():
        inputs = [pair["input"] for pair in job["train"] + job["test"]]
        real.setdefault(job["group"], {}).update({json.dumps(given): given for given in inputs})
    for group, inputs_by_text in real.items():
        for name, job in records.REAL.get(group, {}).items():
            chosen = random.Random(f"{name} {seed}").sample(list(inputs_by_text.values()), 11)
            pairs = records.examples(job, chosen)
            yield Case(name, pairs[:3], pairs[3:])


def public_cases() -> Iterator[Case]:
    for job in _public_jobs():
        train, test = ([(p["input"], p["output"]) for p in job[part]] for part in ("train", "test"))
        yield Case(job["id"], train, test)


def _public_jobs() -> list[Any]:
    path = PUBLIC_DATA / "json" / "jobs.jsonl.gz"
    lines = gzip.decompress(path.read_bytes()).splitlines() if path.exists() else []
    return [json.loads(line) for line in lines]
