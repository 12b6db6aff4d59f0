"""The first search: for each model, the form of the prompts. These choices are few and large."""

import statistics
from collections.abc import Sequence

from abduce.optimize.compiling.demos import steps_of
from abduce.optimize.compiling.trials import State, Trials
from abduce.programs.backends import Model
from abduce.programs.module import Predictor
from abduce.signatures.forms import CHOICES, alternatives


class FormSearch:
    """Tries each choice the other way, in every step at once, on top of the best so far."""

    def __init__(self, trials: Trials, models: Sequence[Model]) -> None:
        self._trials, self._models = trials, models

    @property
    def most_trials(self) -> int:
        return len(CHOICES) * len(self._models)

    def run(self) -> None:
        for model in self._models:
            for choice in CHOICES:
                if changes := self._changes(model, choice):
                    self._trials.validate(self._trials.best_state | changes)

    def _changes(self, model: Model, choice: str) -> State:
        trials, state = self._trials, self._trials.best_state
        kind = statistics.mode(problem.task.kind for problem in trials.validation)
        changes = {}
        for name, step in steps_of(trials.with_prompts(state)).items():
            other = alternatives(step.name, kind, step.form(kind, model)).get(choice)
            if other and isinstance(step.predictor, Predictor):
                forms = state[name].forms | {model.profile.config.model: other}
                changes[name] = state[name].model_copy(update={"forms": forms})
        return changes
