"""Seeded splits of a data set that keep copies of a task on one side.

A task's place depends only on its content and the seed, never on its id or its position, so
`compile` and `tune` hold out the same tasks.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from abduce.cache import digest
from abduce.errors import InputError
from abduce.eval import Problem

HELD_OUT_SHARE = 0.3

Family = list[Problem]
"""Tasks that overlap, directly or through others."""


class Split(NamedTuple):
    fit: list[Problem]
    held_out: list[Problem]


def split(
    problems: Iterable[Problem],
    *,
    seed: int = 0,
    seen: Collection[str] = (),
    share: float = HELD_OUT_SHARE,
) -> Split:
    """About `share` of the tasks held out, none of them related to a fingerprint in `seen`.

    If every task is, `seen` is ignored. Both parts come in a seeded order. Raises `InputError` if
    either would be empty.
    """
    everything = families(problems, seed)
    fresh = _fresh(everything, seen, least=1)
    wanted = share * sum(map(len, everything))
    chosen: list[Family] = []
    size = 0
    for family in fresh[: len(everything) - 1]:
        if size + len(family) / 2 <= wanted:
            chosen.append(family)
            size += len(family)
    return _holding_out(chosen or [min(fresh, key=len)], everything)


def folds(
    problems: Iterable[Problem], count: int, *, seed: int = 0, seen: Collection[str] = ()
) -> list[Split]:
    """`count` splits that between them hold out every task once, except those `seen`."""
    if count < 2:
        raise InputError(f"cross-validation needs 2 folds or more, not {count}")
    everything = families(problems, seed)
    fresh = _fresh(everything, seen, least=count)
    parts: list[list[Family]] = [[] for _ in range(count)]
    sizes = [0] * count
    for family in sorted(fresh, key=len, reverse=True):
        smallest = sizes.index(min(sizes))
        parts[smallest].append(family)
        sizes[smallest] += len(family)
    return [_holding_out(part, everything) for part in parts]


def fingerprints(problems: Iterable[Problem]) -> frozenset[str]:
    """What to add to `Solver.seen` after fitting to `problems`."""
    return frozenset(problem.task.fingerprint for problem in problems)


def families(problems: Iterable[Problem], seed: int = 0) -> list[Family]:
    """The tasks, grouped where they share all training examples or any one telling pair."""

    def place(problem: Problem) -> str:
        return digest(seed, problem.task.fingerprint, problem.task.test)

    ordered = sorted(map(_answered, problems), key=place)
    parent = list(range(len(ordered)))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    first_with: dict[str, int] = {}
    for index, problem in enumerate(ordered):
        for mark in _marks(problem):
            roots = root(index), root(first_with.setdefault(mark, index))
            parent[max(roots)] = min(roots)
    grouped: dict[int, Family] = {}
    for index, problem in enumerate(ordered):
        grouped.setdefault(root(index), []).append(problem)
    return list(grouped.values())


def _marks(problem: Problem) -> Iterator[str]:
    task = problem.task
    yield task.fingerprint
    for given, output in [*task.train, *zip(task.test, problem.answers or (), strict=True)]:
        # Unrelated rules often leave the same input, such as [], as it is.
        if given != output:
            yield json.dumps([given, output], sort_keys=True)


def _answered(problem: Problem) -> Problem:
    if not problem.answers:
        raise InputError(
            f"task {problem.task.id} has no test answers: to fit a program, every task needs a "
            'test input with its "output"'
        )
    return problem


def _fresh(everything: Sequence[Family], seen: Collection[str], least: int) -> list[Family]:
    if len(everything) < max(2, least):
        raise InputError(
            f"too few tasks: this needs at least {max(2, least)} that share no example, and there "
            f"are {len(everything)}. Forty or more give figures that mean something"
        )
    fresh = [family for family in everything if fingerprints(family).isdisjoint(seen)]
    if not fresh:
        return list(everything)
    if len(fresh) < least:
        raise InputError(
            f"the starting program was fitted to all but {len(fresh)} of these tasks, which is "
            f"too few for {least} folds: ask for fewer, or add tasks that it has not seen"
        )
    return fresh


def _holding_out(chosen: Sequence[Family], everything: Sequence[Family]) -> Split:
    held = set(map(id, chosen))
    return Split(
        fit=[problem for family in everything if id(family) not in held for problem in family],
        held_out=[problem for family in everything if id(family) in held for problem in family],
    )
