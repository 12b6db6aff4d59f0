"""Worked examples for the prompts: labelled by people, or bootstrapped from right answers."""

import io
import json
import random
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, TypeAlias

import dspy

from abduce.eval import Problem
from abduce.optimize.compiling.lessons import Lesson, lessons
from abduce.optimize.compiling.trials import State, Trials
from abduce.programs import Prompts, Solver
from abduce.programs.prompts import plain_demo
from abduce.programs.steps.base import STEPS
from abduce.signatures import Answer, Hypothesis, wording

MAX_DEMOS = 3
MAX_DEMO_BYTES = 8000
BATCH = 8
"""Training tasks solved at once. Bootstrapping ends when as many have given demos."""
LABELLED_STEPS = ("propose", "answer")

Pools: TypeAlias = dict[str, list[dict[str, Any]]]
"""By step, the demos to choose from."""


def labelled(trials: Trials, problems: Sequence[Problem]) -> Pools:
    """From the tasks' answers, and from their hypotheses where they have any."""
    pools: Pools = {step: [] for step in LABELLED_STEPS}
    for problem in problems:
        task, rule = problem.task, next(iter(problem.task.hypotheses), "")
        puzzle = {"puzzle": wording.puzzle(task)}
        if rule:
            pools["propose"].append(puzzle | {"hypothesis": Hypothesis(text=rule)})
        if problem.answers:
            answer = Answer(value=problem.answers[0], rule=rule)
            test = task.kind.show(task.test[0])
            pools["answer"].append(puzzle | {"test": test, "answer": answer})
    plain = {
        step: [plain_demo(demo, STEPS[step].signature) for demo in pool]
        for step, pool in pools.items()
        if step in trials.steps
    }
    return {
        step: kept
        for step, pool in plain.items()
        if (kept := [demo for demo in pool if _fits(trials.start, demo)])
    }


def bootstrapped(trials: Trials) -> Pools:
    """From the calls with which the best prompts so far got training tasks right."""
    state = trials.best_state

    def taught(problem: Problem) -> list[Lesson]:
        [outcome] = trials.run(state, [problem])
        return [
            lesson
            for lesson in lessons(outcome, trials.steps)
            if lesson.right and _fits(trials.start, lesson.inputs | lesson.outputs)
        ]

    # DSPy solves one task after another, so they are solved ahead of it, side by side.
    solved: list[Problem] = []
    for at in range(0, len(trials.train), BATCH):
        batch = trials.run(state, trials.train[at : at + BATCH])
        solved += [outcome.problem for outcome in batch if taught(outcome.problem)]
        if len(solved) >= BATCH:
            break
    if not solved:
        return {}
    optimizer = dspy.BootstrapFewShot(max_bootstrapped_demos=len(solved), max_labeled_demos=0)
    examples = [dspy.Example(problem=problem).with_inputs("problem") for problem in solved]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # it has no quiet mode
        student = optimizer.compile(_Student(trials.steps, taught), trainset=examples)
    return {step: list(prompt.demos) for step, prompt in student.state().items() if prompt.demos}


class _Student(Prompts):
    """Leaves only the right calls in DSPy's trace, which is where demos are taken from."""

    def __init__(self, steps: Sequence[str], taught: Callable[[Problem], list[Lesson]]) -> None:
        super().__init__()
        for step in steps:
            setattr(self, step, dspy.Predict(STEPS[step].signature))
        self.taught = taught

    def forward(self, problem: Problem) -> None:
        for lesson in self.taught(problem):
            dspy.settings.trace.append((getattr(self, lesson.step), lesson.inputs, lesson.outputs))


def drawn(state: State, pools: Pools, seed: int, number: int) -> State:
    """`state` with set `number` of demos, which differs from others in size.

    The first sets fill every step that has a pool, and later ones about half of those steps.
    """
    chance = random.Random(f"{seed} {number}")
    few_shot = dspy.LabeledFewShot(k=1 + number % MAX_DEMOS)
    state = dict(state)
    steps = list(pools)
    if number >= MAX_DEMOS:
        steps = chance.sample(steps, (len(steps) + 1) // 2)
    for step in steps:
        shuffled = chance.sample(pools[step], len(pools[step]))
        predictor = few_shot.compile(dspy.Predict(STEPS[step].signature), trainset=shuffled)
        state[step] = state[step].model_copy(update={"demos": tuple(predictor.demos)})
    return state


def merged(*several: Pools) -> Pools:
    steps = dict.fromkeys(step for pools in several for step in pools)
    return {step: [demo for pools in several for demo in pools.get(step, ())] for step in steps}


def _fits(solver: Solver, demo: dict[str, Any]) -> bool:
    """Whether a full set of such demos leaves half of the context for the real puzzle."""
    room = min(model.profile.prompt_room for model in solver.models())
    size = len(json.dumps(demo, separators=(",", ":")))
    return size <= min(MAX_DEMO_BYTES, room // (2 * MAX_DEMOS))
