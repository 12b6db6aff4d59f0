"""The best of many trials is often only lucky, so it must win again on tasks that did not pick it.

The two programs run on those tasks in up to four draws. Each draw has fresh samples, and the
examples in another order, so that even a model with no randomness gives new evidence. A gain must
pass two tests: over all runs, that it is not the luck of sampling; and over tasks, with their
draws averaged, that it is not the luck of these tasks.
"""

import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from abduce.eval import Gain, Problem
from abduce.eval.harness import Harness, Scored
from abduce.optimize.compiling.trials import CLEARLY_CHEAPER, State, Trial, Trials, run_whole, worth


class Look(NamedTuple):
    draws: int
    accept_at: float
    """The one-sided risk of the test over tasks."""
    go_on_at: float
    """A gain that is not clear even at this risk gets no more draws."""


LOOKS = (Look(1, 0.005, 0.5), Look(2, 0.005, 0.4), Look(4, 0.07, 0))
SAMPLING_RISK = 0.01
LOSS_RULED_OUT = 0.1
LOSS_ALLOWED = 0.02
"""Cheaper prompts must clearly lose less than the first, and at most the second on average."""


class Confirmation(NamedTuple):
    is_better: bool
    is_cheaper: bool
    """Clearly cheaper, and as accurate."""
    figures: dict[str, Any]


def confirm(
    trials: Trials, challenger: State, unseen: Sequence[Problem], held_out: Sequence[Problem]
) -> Confirmation:
    """The challenger against the kept prompts. Raises `Stop` if the budget ends it undecided."""
    draws: tuple[list[list[Scored]], ...] = [], []
    for look in LOOKS:
        for number in range(len(draws[0]), look.draws):
            for made, state in zip(draws, (challenger, trials.kept), strict=True):
                # The first draw of the other tasks may have decided which became demos.
                again = _drawn(trials, state, unseen, number + 1)
                made.append([*again, *_drawn(trials, state, held_out, number)])
        ours, theirs = (
            [statistics.fmean(map(worth, task)) for task in zip(*made, strict=True)]
            for made in draws
        )
        new, old = (Trial({}, [item for draw in made for item in draw]) for made in draws)
        gain, cost = Gain(ours, theirs), new.relative_cost(old)
        margin = Gain((score + LOSS_RULED_OUT for score in ours), theirs)
        may_be_cheaper = cost < CLEARLY_CHEAPER and gain.mean >= -LOSS_ALLOWED
        repeats = Gain(map(worth, new.scored), map(worth, old.scored)).is_clear(SAMPLING_RISK)
        is_better = repeats and gain.is_clear(look.accept_at) and new.score >= old.score
        is_cheaper = may_be_cheaper and margin.is_clear(look.accept_at)
        if is_better or not (gain.is_clear(look.go_on_at) or (may_be_cheaper and not is_cheaper)):
            break
    figures = {"tasks": len(ours), "draws": look.draws, "relative_cost": cost} | gain.figures()
    return Confirmation(is_better, is_cheaper, figures | {"kept": is_better or is_cheaper})


def _drawn(
    trials: Trials, state: State, problems: Sequence[Problem], number: int
) -> Sequence[Scored]:
    if not (number and problems):
        return trials.run(state, problems).scored

    def reordered(problem: Problem) -> Problem:
        """Each rotation in turn, and then each of them backwards."""
        laps, turn = divmod(number, len(examples := problem.task.train))
        examples = (examples[turn:] + examples[:turn])[:: -1 if laps % 2 else 1]
        return replace(problem, task=replace(problem.task, train=examples))

    harness = Harness(replace(trials.harness.runtime, repeat=number), trials.harness.metric)
    return run_whole(harness, trials.with_prompts(state), [*map(reordered, problems)])
