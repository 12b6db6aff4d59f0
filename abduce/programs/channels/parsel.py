"""Parsel: mix the functions of several implementations of one outline, with no further call."""

import ast
import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from abduce.programs.candidate import Candidate, Cost
from abduce.programs.channels.repair import Draft
from abduce.programs.job import Job, each
from abduce.signatures import wording
from abduce.signatures.reading import parse_python

BATCH = 8
"""Programs run at once. Fixed, so that the first to pass is the same on every machine."""


def recombined(job: Job, drafts: Sequence[Draft], sample: int, most: int) -> list[Draft]:
    """The best of up to `most` recombinations, if it beats every implementation."""
    written = [draft for draft in drafts if draft.candidate.program]
    if not written or any(draft.candidate.verified for draft in written):
        return []
    model = max(written, key=lambda draft: _passed(draft.candidate))
    blank = replace(model.candidate, sample=sample, cost=Cost(), chain=model.candidate.chain[:-1])
    programs = _mixtures([draft.candidate.program or "" for draft in written], most)
    best = model.candidate
    while not best.verified and (batch := list(itertools.islice(programs, BATCH))):
        best = max([best, *each(lambda program: job.checked(blank, program), batch)], key=_passed)
    if best is model.candidate:
        return []
    trace = f"Rule: {best.rule}\n\n{wording.code(best.program or '')}"
    return [Draft(replace(best, trace=trace), replace(model.asked, id=f"{model.asked.id}+"))]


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
