"""Runs candidate prompts on tasks, and knows which has done best on the validation tasks."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from abduce.cache import digest
from abduce.errors import ProviderError, StoppedError
from abduce.eval import Problem, TaskScore, score_task
from abduce.models import CallFailed, MeteredLM
from abduce.optimize.fitting import finished
from abduce.programs import Prompts, Result, Solver
from abduce.programs.parallel import each
from abduce.programs.prompts import PromptState

CLEARLY_CHEAPER = 0.75
"""The share of the start's cost at which prompts that are only as accurate replace it."""

State: TypeAlias = dict[str, PromptState]


class Stop(BaseException):
    """Ends an optimizer, which would score an `Exception` as a wrong answer and go on."""

    def __init__(self, reason: StoppedError | None) -> None:
        self.reason = reason
        """None when there is nothing left to gain."""


class Outcome(NamedTuple):
    problem: Problem
    result: Result
    marks: TaskScore

    @property
    def worth(self) -> float:
        """The mean of pass@1 and pass@2, since a better judge may change only the first."""
        return (self.marks.first + self.marks.solved) / (2 * self.marks.inputs)


@dataclass(frozen=True)
class Trial:
    """Prompts, and how they did on the validation tasks."""

    state: State
    outcomes: Sequence[Outcome]

    @property
    def worth(self) -> float:
        return statistics.fmean(outcome.worth for outcome in self.outcomes)

    @property
    def score(self) -> float:
        return statistics.fmean(outcome.marks.score for outcome in self.outcomes)

    @property
    def cost_per_task(self) -> float:
        return statistics.fmean(outcome.marks.cost_usd for outcome in self.outcomes)

    @property
    def merit(self) -> tuple[float, float]:
        return self.worth, -self.cost_per_task

    def beats(self, start: "Trial") -> bool:
        """By more than a standard error, since the best of many is often only lucky."""
        gains = [a.worth - b.worth for a, b in zip(self.outcomes, start.outcomes, strict=True)]
        noise = statistics.stdev(gains) / math.sqrt(len(gains)) if gains[1:] else 0
        gain = statistics.fmean(gains)
        cheaper = self.cost_per_task < CLEARLY_CHEAPER * start.cost_per_task
        return self.score >= start.score and (gain > noise + 1e-9 or (gain >= 0 and cheaper))


class Trials:
    """Every run that an optimizer asks for. Prompts go in as JSON, as they will be reloaded."""

    def __init__(
        self,
        start: Solver,
        train: Sequence[Problem],
        validation: Sequence[Problem],
        on_best: Callable[[Trial], None],
    ) -> None:
        self.start = start
        self.train = train
        self.validation = validation
        self.steps = [name for name, _ in start.prompts.named_predictors()]
        self.validated: dict[str, Trial] = {}
        """The starting prompts come first."""
        self.best: Trial | None = None
        self.refused: dict[str, StoppedError] = {}
        self._on_best = on_best
        self._outcomes: dict[tuple[str, str], Outcome] = {}

    @property
    def best_state(self) -> State:
        return self.best.state if self.best else self.start.prompts.state()

    @property
    def first(self) -> Trial | None:
        return next(iter(self.validated.values()), None)

    def solver(self, state: State) -> Solver:
        return Solver(self.start.plan, self.start.runtime, Prompts(state))

    def run(self, state: State, problems: Sequence[Problem]) -> list[Outcome]:
        """Raises `Stop` if any task is cut short, so that it is never counted as wrong."""
        solver, name = self.solver(state), _name(state)

        def outcome(problem: Problem) -> Outcome:
            key = name, problem.task.id
            if key not in self._outcomes:
                try:
                    result = finished(solver, problem.task)
                except StoppedError as stopped:
                    raise Stop(stopped) from None
                if result.halt:
                    self.refused[problem.task.id] = result.halt
                self._outcomes[key] = Outcome(problem, result, score_task(problem, result))
            return self._outcomes[key]

        return each(outcome, problems)

    def validate(self, state: State) -> Trial:
        """Raises `Stop` once the best prompts get every validation task right."""
        trial = Trial(state, self.run(state, self.validation))
        start = self.first
        if not start and all(outcome.result.halt for outcome in trial.outcomes):
            raise Stop(trial.outcomes[0].result.halt)  # the provider refuses every request
        self.validated.setdefault(_name(state), trial)
        if not (start and self.best) or (trial.beats(start) and trial.merit > self.best.merit):
            self.best = trial
            self._on_best(trial)
        if self.best.worth == 1:
            raise Stop(None)
        return trial


class Reflector(MeteredLM):
    """The model that rewrites instructions. A call that may work later stops the optimizer."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().__call__(*arguments, **options)
        except StoppedError as stopped:
            raise Stop(stopped) from None
        except CallFailed as failure:
            if failure.transient:
                raise Stop(ProviderError(str(failure))) from None
            raise


def _name(state: State) -> str:
    return digest({step: prompt.model_dump() for step, prompt in state.items()})
