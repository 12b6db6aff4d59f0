"""The predictors of one program: all that an optimizer may change."""

from collections.abc import Iterable
from typing import Any

import dspy
from dspy.predict.predict import serialize_object
from pydantic import TypeAdapter, ValidationError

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
            step: _state_of(predictor)
            for step in SIGNATURES
            if (predictor := getattr(self, step, None))
        }
        return self._saved | current


def checked(saved: dict[str, PromptState]) -> dict[str, PromptState]:
    """Raises `InputError` for prompts that would fail, or be ignored, only when they are used."""
    for step, prompt in saved.items():
        if step not in SIGNATURES:
            raise InputError(f"there is no step {step!r}: the steps are {', '.join(SIGNATURES)}")
        if not prompt.instructions.strip():
            raise InputError(f"the instructions of {step} are empty")
        for number, demo in enumerate(prompt.demos, 1):
            if fault := _demo_fault(demo, SIGNATURES[step]):
                raise InputError(f"demo {number} of {step} {fault}")
    return saved


def plain_demo(demo: Any, signature: Any) -> dict[str, Any]:
    """Only the signature's fields, so a labelled example never carries its test answers along."""
    names = [name for name in signature.fields if name != "picture" and demo.get(name) is not None]
    return {name: serialize_object(demo[name]) for name in names}


def _state_of(predictor: Any) -> PromptState:
    """DSPy's optimizers also give predictors whole tasks as demos, which no prompt shows."""
    signature = predictor.signature
    demos = [plain_demo(demo, signature) for demo in predictor.demos]
    shown = [demo for demo in demos if not _missing(demo, signature)]
    return PromptState(instructions=signature.instructions, demos=tuple(shown))


def _missing(demo: dict[str, Any], signature: Any) -> list[str]:
    return [name for name in ("puzzle", *signature.output_fields) if not demo.get(name)]


def _demo_fault(demo: dict[str, Any], signature: Any) -> str | None:
    fields = signature.fields
    if unknown := demo.keys() - fields.keys():
        return f"has the unknown key {min(unknown)!r}: its keys are {', '.join(fields)}"
    if missing := _missing(demo, signature):
        return f"has no {missing[0]}"
    for name, value in demo.items():
        try:
            TypeAdapter(fields[name].annotation).validate_python(value)
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            return f"has a faulty {'.'.join(map(str, (name, *fault['loc'])))}: {fault['msg']}"
    return None
