"""Parsel: outline a hypothesis as functions, then mix the implementations of that outline."""

import ast
import itertools
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import dspy

from abduce.programs.candidate import Candidate, Cost
from abduce.programs.checking import Checker
from abduce.programs.parallel import each
from abduce.programs.steps.base import Step
from abduce.programs.steps.hypotheses import Proposal, distinct
from abduce.signatures import steps, wording
from abduce.signatures.reading import parse_python
from abduce.tasks import Task

BATCH = 8
"""Programs run at once. Fixed, so that the first to pass is the same on every machine."""


class Decompose(Step):
    """Asks for each hypothesis as an outline of a few functions, for `Implement` to follow.

    Args:
        n: Outlines for each hypothesis.

    Example:
        outlined = abduce.Decompose(n=4)(task=task, hypotheses=["Reverse it."]).hypotheses
    """

    name, signature, role = "decompose", steps.DecomposeSignature, "implement"

    def __init__(self, n: int = 1, **options: Any) -> None:
        super().__init__(**options)
        self.n = n

    def forward(self, task: Task, hypotheses: Iterable[Any]) -> dspy.Prediction:
        inputs = self.inputs(task)

        def outlined(order: tuple[Proposal, int]) -> Proposal | None:
            item, sample = order
            exchange = self.ask(task, sample, item.origin, **inputs, hypothesis=item.text)
            if exchange.output is None:
                return None
            return Proposal(item.text, exchange, wording.code(exchange.output.source))

        orders = [(item, sample) for item in distinct(hypotheses) for sample in range(self.n)]
        return dspy.Prediction(hypotheses=[item for item in each(outlined, orders) if item])


def recombined(
    checker: Checker, candidates: Sequence[Candidate], sample: int, most: int
) -> list[Candidate]:
    """The best of up to `most` mixtures, if it beats every implementation."""
    written = [candidate for candidate in candidates if candidate.program]
    if not written or any(candidate.verified for candidate in written):
        return []
    best = closest = max(written, key=_passed)
    origin = replace(closest.origin, id=f"{closest.origin.id}+", chain=closest.origin.earlier)
    blank = replace(closest, sample=sample, cost=Cost(), origin=origin)
    programs = _mixtures([candidate.program or "" for candidate in written], most)
    while not best.verified and (batch := list(itertools.islice(programs, BATCH))):
        best = max([best, *each(lambda text: checker.checked(blank, text), batch)], key=_passed)
    if best is closest:
        return []
    return [replace(best, trace=f"Rule: {best.rule}\n\n{wording.code(best.program or '')}")]


def _passed(candidate: Candidate) -> int:
    return candidate.fit.passed if candidate.fit else 0


def _mixtures(programs: Sequence[str], most: int) -> Iterator[str]:
    """Programs that take each top-level name from any implementation that defines it."""
    imports: dict[str, None] = {}
    versions: dict[str, dict[str, None]] = {}
    for tree in filter(None, map(parse_python, programs)):
        for node in tree.body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                imports[ast.unparse(node)] = None
            elif name := _defined(node):
                versions.setdefault(name, {})[ast.unparse(node)] = None
    choices = [list(texts) for texts in versions.values()]
    for parts in _combinations(choices, most):
        yield "\n\n\n".join(filter(None, ["\n".join(imports), *parts])) + "\n"


def _combinations(choices: list[list[str]], most: int) -> Iterator[tuple[str, ...]]:
    """All of them if they fit under the cap; else a seeded sample, which favours no function."""
    if math.prod(map(len, choices)) <= most:
        return itertools.product(*choices)
    chance = random.Random(0)
    draws = (tuple(chance.choice(options) for options in choices) for _ in range(4 * most))
    return itertools.islice(dict.fromkeys(draws), most)


def _defined(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return ast.unparse(target)
    return None
