"""Which tasks teach the prompts, which choose between them, and which are reported."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from abduce.eval import Problem, load_dataset
from abduce.eval.harness import Harness
from abduce.optimize.compiling.trials import State
from abduce.optimize.splits import Split, families, fingerprints, split
from abduce.programs import Solver, run
from abduce.programs.parallel import each
from abduce.programs.prompts import state_of
from abduce.signatures import wording

MAX_VALIDATION_TASKS = 60
"""Every trial runs on all of them."""
LARC_TASKS = "arc-agi-1/training"


class Parts(NamedTuple):
    train: list[Problem]
    validation: list[Problem]
    held_out: list[Problem]
    unused: list[Problem]
    """The free search settles them, so no prompt is ever sent for them."""


def divide(tasks: Split, start: Any, harness: Harness) -> Parts:
    """With too few tasks that reach a model, there are none to train or validate on."""
    (fit, held_out), runtime = tasks, harness.runtime
    # Offline, a task halts at its first request, so this costs nothing.
    offline = replace(runtime, models=runtime.models and runtime.models.cached_only())
    has_search = isinstance(start, Solver) and not all(s.needs() for s in start.plan.sources)

    def asks(problem: Problem) -> bool:
        result = run(start, problem.task, offline)
        return bool(result.calls or result.halt)

    reaches = each(asks, fit) if has_search else [True] * len(fit)
    asking = [problem for problem, does in zip(fit, reaches, strict=True) if does]
    unused = [problem for problem, does in zip(fit, reaches, strict=True) if not does]
    if len(families(asking)) < 2:
        return Parts([], [], held_out, fit)
    share = min(0.5, MAX_VALIDATION_TASKS / len(asking))
    shown = in_demos({name: state_of(item) for name, item in start.named_predictors()}, asking)
    train, validation = split(asking, seed=runtime.seed, seen=shown, share=share)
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


def in_demos(state: State, problems: Sequence[Problem]) -> frozenset[str]:
    """The fingerprints of the tasks that the prompts show."""
    shown = {demo.get("puzzle") for prompt in state.values() for demo in prompt.demos}
    return fingerprints(
        problem
        for problem in problems
        if shown and shown & {wording.puzzle(problem.task, objects=view) for view in (False, True)}
    )
