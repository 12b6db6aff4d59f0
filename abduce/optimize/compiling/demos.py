"""Worked examples for the prompts: labelled by people, or bootstrapped from right answers."""

import json
import random
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from abduce.eval import Problem
from abduce.optimize.compiling.lessons import lessons
from abduce.optimize.compiling.trials import State, Trials
from abduce.programs.prompts import plain_demo
from abduce.programs.steps import Step
from abduce.signatures import Answer, Hypothesis, wording

MAX_DEMOS = 3
MAX_DEMO_BYTES = 8000
BATCH = 8
"""Training tasks solved at once. Bootstrapping ends when as many have given demos."""
LABELLED_STEPS = ("propose", "answer")


class Demo(NamedTuple):
    fields: dict[str, Any]
    problem: Problem


Pools: TypeAlias = dict[str, list[Demo]]
"""By predictor, the demos to choose from."""


def steps_of(program: Any) -> dict[str, Step]:
    """By the name of each predictor that belongs to a step, that step."""
    steps = {
        id(predictor): step
        for _, step in program.named_sub_modules(Step)
        for predictor in step.predictors()
    }
    return {name: steps[id(item)] for name, item in program.named_predictors() if id(item) in steps}


def labelled(trials: Trials, problems: Sequence[Problem], room: int) -> Pools:
    """From the tasks' answers, and from their hypotheses where they have any."""
    signatures = {name: item.signature for name, item in trials.program.named_predictors()}
    steps, pools = steps_of(trials.program), Pools()
    for problem in problems:
        task, rule = problem.task, next(iter(problem.task.hypotheses), "")
        known: dict[str, dict[str, Any]] = {}
        if rule:
            known["propose"] = {"hypothesis": Hypothesis(text=rule)}
        if problem.answers:
            answer = Answer(value=problem.answers[0], rule=rule)
            known["answer"] = {"test": task.kind.show(task.test[0]), "answer": answer}
        for name, step in steps.items():
            if step.name in known:
                fields = known[step.name] | {"puzzle": wording.puzzle(task)}
                _add(pools, name, Demo(plain_demo(fields, signatures[name]), problem), room)
    return pools


def bootstrapped(trials: Trials, problems: Sequence[Problem], room: int) -> Pools:
    """From the calls with which the best prompts so far got training tasks right."""
    state, pools = trials.best_state, Pools()
    for at in range(0, len(problems), BATCH):
        for item in trials.run(state, problems[at : at + BATCH]).scored:
            for lesson in lessons(item, trials.with_prompts(state)):
                if lesson.right:
                    demo = Demo(lesson.inputs | lesson.outputs, item.problem)
                    _add(pools, lesson.predictor, demo, room)
        if len({demo.problem.task.id for pool in pools.values() for demo in pool}) >= BATCH:
            break
    return pools


def drawn(state: State, pools: Pools, seed: int, number: int) -> State:
    """`state` with set `number` of demos, which differs from others in size.

    The first sets fill every predictor that has a pool, and later ones about half of them.
    """
    chance, names, state = random.Random(f"{seed} {number}"), list(pools), dict(state)
    if number >= MAX_DEMOS:
        names = chance.sample(names, (len(names) + 1) // 2)
    for name in names:
        chosen = chance.sample(pools[name], min(1 + number % MAX_DEMOS, len(pools[name])))
        state[name] = state[name].model_copy(update={"demos": tuple(d.fields for d in chosen)})
    return state


def merged(*several: Pools) -> Pools:
    names = dict.fromkeys(name for pools in several for name in pools)
    return {name: [demo for pools in several for demo in pools.get(name, ())] for name in names}


def _add(pools: Pools, name: str, demo: Demo, room: int) -> None:
    """Only if a full set of such demos leaves half of the context for the real puzzle."""
    size = len(json.dumps(demo.fields, separators=(",", ":")))
    if size <= min(MAX_DEMO_BYTES, room // (2 * MAX_DEMOS)):
        pools.setdefault(name, []).append(demo)
