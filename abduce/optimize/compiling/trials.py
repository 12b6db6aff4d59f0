"""Runs candidate prompts on tasks, and knows which have done best on the validation tasks."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import dspy

from abduce.cache import digest
from abduce.errors import StoppedError
from abduce.eval import Gain, Problem
from abduce.eval.harness import Harness, Scored
from abduce.programs.prompts import PromptState, restored, state_of

CLEARLY_CHEAPER = 0.75
"""The share of the cost at which prompts that are only as accurate are worth having."""
POINTS_PER_DOUBLING = 0.03
"""What twice the cost must buy in accuracy, when trials are ranked."""
FIRST_HEAT = 12
"""A trial that is clearly behind after this many tasks goes no further."""

State: TypeAlias = dict[str, PromptState]
"""Prompts as JSON values, as they will be reloaded, by the name of their predictor."""


class Stop(BaseException):
    """Ends an optimizer, which would score an `Exception` as a wrong answer and go on."""

    def __init__(self, reason: StoppedError | None) -> None:
        self.reason = reason
        """None when there is nothing left to gain."""


def run_whole(harness: Harness, program: Any, problems: Sequence[Problem]) -> list[Scored]:
    """Raises `Stop` if any task is cut short, so that it is never counted as wrong."""
    try:
        return harness.run(program, problems)
    except StoppedError as stopped:
        raise Stop(stopped) from None


def worth(item: Scored) -> float:
    """With two attempts the first counts too, since a better judge may change only their order."""
    return (item.score.first / item.score.inputs + item.score.score) / 2


@dataclass(frozen=True)
class Trial:
    """Prompts, and how they did on some tasks."""

    state: State
    scored: Sequence[Scored]

    @property
    def worth(self) -> float:
        return statistics.fmean(map(worth, self.scored))

    @property
    def score(self) -> float:
        return statistics.fmean(item.score.score for item in self.scored)

    @property
    def cost_per_task(self) -> float:
        return statistics.fmean(item.score.cost_usd for item in self.scored)

    def relative_cost(self, other: "Trial") -> float:
        """In dollars or, where the models are free, in tokens."""
        if self.cost_per_task and other.cost_per_task:
            return self.cost_per_task / other.cost_per_task
        return self._tokens() / other._tokens()

    def lead_over(self, other: "Trial") -> float:
        return self.worth - other.worth - POINTS_PER_DOUBLING * math.log2(self.relative_cost(other))

    def _tokens(self) -> int:
        calls = (call for item in self.scored for call in item.result.receipts)
        return 1 + sum(call.input_tokens + call.output_tokens for call in calls)


class Trials:
    """Every run that a search asks for, each on a copy of the program."""

    def __init__(
        self,
        program: dspy.Module,
        harness: Harness,
        validation: Sequence[Problem],
        on_best: Callable[[Trial], None],
    ) -> None:
        self.program, self.harness, self.validation = program, harness, validation
        self.start: State = {name: state_of(item) for name, item in program.named_predictors()}
        self.kept = self.start
        """The start, or the last prompts whose gain was confirmed."""
        self.best: Trial | None = None
        """The leader on the validation tasks, which may only have been lucky."""
        self.validated: dict[str, Trial] = {}
        self._on_best = on_best
        self._copies: dict[str, dspy.Module] = {}
        self._scored: dict[tuple[str, str], Scored] = {}

    @property
    def best_state(self) -> State:
        return self.best.state if self.best else self.kept

    def with_prompts(self, state: State) -> Any:
        if (name := _name(state)) not in self._copies:
            self._copies[name] = self.program.deepcopy()
            for key, predictor in self._copies[name].named_predictors():
                if state[key] != self.start[key]:
                    restored(predictor, state[key])
        return self._copies[name]

    def run(self, state: State, problems: Sequence[Problem]) -> Trial:
        name = _name(state)
        new = [problem for problem in problems if (name, problem.task.id) not in self._scored]
        for item in run_whole(self.harness, self.with_prompts(state), new):
            self._scored[name, item.problem.task.id] = item
        return Trial(state, [self._scored[name, problem.task.id] for problem in problems])

    def validate(self, state: State) -> Trial:
        """How `state` does on the validation tasks, or on the first few if it is far behind."""
        if self.best and self._is_far_behind(state, self.best):
            return self.validated.setdefault(_name(state), self._first_heat(state))
        trial = self.validated[_name(state)] = self.run(state, self.validation)
        if not self.best and all(item.result.halt for item in trial.scored):
            raise Stop(trial.scored[0].result.halt)  # the provider refuses every request
        if not self.best or self._is_better(trial, self.best):
            self.best = trial
            self._on_best(trial)
        return trial

    def stop_if_perfect(self) -> None:
        if self.best and self.best.worth == 1:
            raise Stop(None)

    def keep(self, state: State) -> None:
        """The next search starts from `state`, and has to beat it."""
        self.kept, self.best = state, self.run(state, self.validation)

    def _is_better(self, trial: Trial, best: Trial) -> bool:
        kept = self.run(self.kept, self.validation)
        could_be_kept = trial.worth > kept.worth or trial.relative_cost(kept) < CLEARLY_CHEAPER
        # The kept prompts are not in the race: confirming decides between them and its winner.
        is_first = best.state == self.kept and trial.worth > kept.worth
        return could_be_kept and (is_first or trial.lead_over(best) > 0)

    def _first_heat(self, state: State) -> Trial:
        return self.run(state, self.validation[:FIRST_HEAT])

    def _is_far_behind(self, state: State, best: Trial) -> bool:
        if len(self.validation) < 2 * FIRST_HEAT:
            return False
        ours, theirs = self._first_heat(state).scored, best.scored[:FIRST_HEAT]
        return Gain(map(worth, theirs), map(worth, ours)).is_clear(risk=0.1)


def _name(state: State) -> str:
    return digest({name: prompt.model_dump(mode="json") for name, prompt in state.items()})
