"""Which tasks teach the prompts, which choose between them, and which are reported."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from abduce.eval import Dataset, Problem
from abduce.models import Models
from abduce.optimize.splits import families, fingerprints, split
from abduce.programs import Solver
from abduce.signatures import wording

MAX_VALIDATION_TASKS = 60
"""Every trial runs on all of them."""


class Parts(NamedTuple):
    train: list[Problem]
    validation: list[Problem]
    held_out: list[Problem]
    unused: list[Problem]
    """The free search settles them, so no prompt is ever sent for them."""


def divide(dataset: Dataset, start: Solver, models: Models, seed: int) -> Parts:
    """With too few tasks that reach a model, there are none to train or validate on."""
    fit, held_out = split(dataset, seed=seed, seen=start.seen)
    # Offline, a task halts at its first request, so this costs nothing.
    offline = Models(models.names[0], config=models.config, offline=True)
    probe = Solver(start.plan, replace(start.runtime, models=offline))
    asking, unused = list[Problem](), list[Problem]()
    for problem in fit:
        result = probe(task=problem.task)
        (asking if result.calls or result.halt else unused).append(problem)
    if len(families(asking)) < 2:
        return Parts([], [], held_out, fit)
    share = min(0.5, MAX_VALIDATION_TASKS / len(asking))
    train, validation = split(asking, seed=seed, seen=_in_demos(start, asking), share=share)
    return Parts(train, validation, held_out, unused)


def _in_demos(start: Solver, problems: Sequence[Problem]) -> frozenset[str]:
    shown = {demo["puzzle"] for prompt in start.prompts.state().values() for demo in prompt.demos}
    return fingerprints(
        problem
        for problem in problems
        if shown and shown & {wording.puzzle(problem.task, objects=view) for view in (False, True)}
    )
