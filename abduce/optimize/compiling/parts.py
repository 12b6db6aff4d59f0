"""Which tasks teach the prompts, which choose between them, and which are reported."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from abduce.cache import digest
from abduce.eval import Dataset, Problem, load_dataset
from abduce.eval.searchers import Searchers
from abduce.models import Models
from abduce.optimize.splits import Split, families, fingerprints, split
from abduce.programs import Runtime, Solver
from abduce.programs.parallel import each
from abduce.search import Rule
from abduce.signatures import wording
from abduce.tasks import Task

MAX_VALIDATION_TASKS = 60
"""Every trial runs on all of them."""
LARC_TASKS = "arc-agi-1/training"


class Parts(NamedTuple):
    train: list[Problem]
    validation: list[Problem]
    held_out: list[Problem]
    unused: list[Problem]
    """The free search settles them, so no prompt is ever sent for them."""


def searched_ahead(start: Solver, dataset: Dataset) -> Runtime:
    """A runtime that knows the free search's results, which no prompt can change."""

    def name(task: Task) -> str:
        return digest(task.kind.name, task.train, task.test, task.columns)

    runtime = start.runtime
    if all(source.needs() for source in start.plan.sources):
        return runtime
    with Searchers() as searchers:
        found = dict(each(lambda item: (name(item.task), searchers(item.task)), dataset))

    def search(task: Task) -> Sequence[Rule]:
        return found[key] if (key := name(task)) in found else runtime.search(task)

    return replace(runtime, search=search)


def divide(tasks: Split, start: Solver, models: Models, seed: int) -> Parts:
    """With too few tasks that reach a model, there are none to train or validate on."""
    fit, held_out = tasks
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
    train, validation = split(asking, seed=seed, seen=in_demos(start, asking), share=share)
    return Parts(train, validation, held_out, unused)


def described(parts: Parts, rules: Mapping[str, Sequence[str]]) -> list[Problem]:
    """The training tasks that have a rule, with it as their hypothesis.

    LARC's file names its tasks without holding them. So if it describes none of the training
    tasks, its own are used, less those of another kind or related to one that is scored.
    """
    chosen = [problem for problem in parts.train if problem.task.id in rules]
    if parts.train and not chosen:
        kinds = {problem.task.kind for problem in parts.train}
        larc = load_dataset(LARC_TASKS)
        borrowed = [p for p in larc.select(rules.keys() & larc.ids) if p.task.kind in kinds]
        scored = [*parts.validation, *parts.held_out]
        taken = fingerprints(scored)
        related = families([*borrowed, *scored])
        chosen = [p for family in related if taken.isdisjoint(fingerprints(family)) for p in family]
    return [
        replace(problem, task=replace(problem.task, hypotheses=tuple(rules[problem.task.id])))
        for problem in chosen
    ]


def in_demos(solver: Solver, problems: Sequence[Problem]) -> frozenset[str]:
    """The fingerprints of the tasks that the solver's prompts show."""
    shown = {demo["puzzle"] for prompt in solver.prompts.state().values() for demo in prompt.demos}
    return fingerprints(
        problem
        for problem in problems
        if shown and shown & {wording.puzzle(problem.task, objects=view) for view in (False, True)}
    )
