"""The predictors of one program: all that an optimizer may change."""

from collections.abc import Iterable
from typing import Any

import dspy
from dspy.predict.predict import serialize_object

from abduce.errors import InputError
from abduce.signatures import SIGNATURES
from abduce.tasks.settings import Settings

# Which of the config's roles plays each step.
STEP_ROLES = {
    "propose": "propose",
    "summarize": "summarize",
    "write": "implement",
    "explore": "implement",
    "decompose": "implement",
    "implement": "implement",
    "repair": "repair",
    "answer": "default",
    "judge": "judge",
}


class PromptState(Settings):
    instructions: str
    demos: tuple[dict[str, Any], ...] = ()


class Prompts(dspy.Module):
    """One `dspy.Predict` per step, as an attribute named after it, shared by every channel.

    Only the steps that a plan uses become predictors, so optimizers spend nothing on the others.
    Saved prompts for other steps are kept aside, for a plan that needs them later.
    """

    def __init__(self, saved: dict[str, PromptState] | None = None) -> None:
        super().__init__()
        self._saved = dict(saved or {})
        if unknown := self._saved.keys() - SIGNATURES.keys():
            raise InputError(f"there is no step called {min(unknown)}: upgrade abduce")

    def need(self, steps: Iterable[str]) -> None:
        for step in steps:
            if hasattr(self, step):
                continue
            predictor = dspy.Predict(SIGNATURES[step])
            if saved := self._saved.get(step):
                predictor.signature = predictor.signature.with_instructions(saved.instructions)
                predictor.demos = list(saved.demos)
            setattr(self, step, predictor)

    def state(self) -> dict[str, PromptState]:
        """Instructions and demos as JSON values. No model, endpoint or key is among them."""
        current = {
            step: PromptState(
                instructions=predictor.signature.instructions,
                demos=tuple(_plain(demo, predictor.signature) for demo in predictor.demos),
            )
            for step in SIGNATURES
            if (predictor := getattr(self, step, None))
        }
        return self._saved | current


def _plain(demo: Any, signature: Any) -> dict[str, Any]:
    """Only the signature's fields, so a labelled example never carries its test answers along."""
    names = [name for name in signature.fields if name != "picture" and demo.get(name) is not None]
    return {name: serialize_object(demo[name]) for name in names}
