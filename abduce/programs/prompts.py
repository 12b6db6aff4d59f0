"""The predictors that a plan's steps share: all that an optimizer may change."""

from types import SimpleNamespace
from typing import Any

import dspy
from pydantic import Field, TypeAdapter, ValidationError

from abduce.dspy_private import serialize_object
from abduce.errors import InputError
from abduce.programs.module import Module, Predictor
from abduce.programs.steps.base import STEPS, Step
from abduce.signatures.forms import FIRST_FORMS, Form
from abduce.tasks.settings import Settings


class PromptState(Settings):
    instructions: str
    demos: tuple[dict[str, Any], ...] = ()
    # Left out where it was never written, so that an older program keeps its identity and budget.
    forms: dict[str, Form] = Field(FIRST_FORMS, exclude_if=lambda forms: forms == FIRST_FORMS)


class Prompts(Module):
    """One predictor for all the steps of one name, as an attribute of that name.

    Assigning to the attribute swaps it in every such step. Only the steps that a plan uses are
    attributes, so optimizers spend nothing on the others, which are kept for a later plan.
    """

    def __init__(self, saved: dict[str, PromptState] | None = None) -> None:
        super().__init__()
        # DSPy finds predictors in lists and dicts, and does not look inside these two.
        self._steps: set[Step] = set()
        self._unused = SimpleNamespace()
        for name, state in (saved or {}).items():
            setattr(self._unused, name, restored(Predictor(STEPS[name].signature), state))

    def share(self, module: dspy.Module) -> None:
        """Give the steps in `module` the shared predictors, unless they were given their own."""
        for _, step in list(module.named_sub_modules(Step)):
            if type(step.predictor) is Predictor and step.signature is STEPS[step.name].signature:
                self._steps.add(step)
                known = vars(self).get(step.name) or vars(self._unused).pop(step.name, None)
                setattr(self, step.name, known or step.predictor)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        for step in vars(self).get("_steps", ()):
            if step.name == name:
                step.predictor = value

    def for_another_plan(self) -> "Prompts":
        other = Prompts()
        vars(other._unused).update(self._all())
        return other

    def state(self) -> dict[str, PromptState]:
        """Instructions, demos and forms as JSON values. No endpoint or key is among them."""
        return {name: state_of(item) for name, item in self._all().items() if _is_stock(name, item)}

    def holds_all_of(self, program: dspy.Module) -> bool:
        """Whether `state` restores every predictor of `program`: none was swapped or added."""
        stock = {id(item) for name, item in self._all().items() if _is_stock(name, item)}
        return all(id(predictor) in stock for predictor in program.predictors())

    def _all(self) -> dict[str, Any]:
        used = {name: vars(self)[name] for name in STEPS if name in vars(self)}
        return vars(self._unused) | used


def _is_stock(name: str, predictor: Any) -> bool:
    fields = STEPS[name].signature.fields
    return (
        isinstance(predictor, dspy.Predict) and predictor.signature.fields.keys() == fields.keys()
    )


def state_of(predictor: Any) -> PromptState:
    """DSPy's optimizers also give predictors whole tasks as demos, which no prompt shows."""
    signature = predictor.signature
    demos = [plain_demo(demo, signature) for demo in predictor.demos]
    shown = [demo for demo in demos if not _missing(demo, signature)]
    forms = getattr(predictor, "forms", {})
    return PromptState(instructions=signature.instructions, demos=tuple(shown), forms=forms)


def restored(predictor: Any, state: PromptState) -> Any:
    """`predictor`, changed in place to have the instructions, demos and forms of `state`."""
    if state.instructions != predictor.signature.instructions:
        predictor.signature = predictor.signature.with_instructions(state.instructions)
    predictor.demos = list(state.demos)
    if isinstance(predictor, Predictor):
        predictor.forms = dict(state.forms)
    return predictor


def plain_demo(demo: Any, signature: Any) -> dict[str, Any]:
    """Only the signature's fields, so a labelled example never carries its test answers along."""
    names = [name for name in signature.fields if name != "picture" and demo.get(name) is not None]
    return {name: serialize_object(demo[name]) for name in names}


def checked(saved: dict[str, PromptState]) -> dict[str, PromptState]:
    """Raises `InputError` for prompts that would fail, or be ignored, only when they are used."""
    for step, prompt in saved.items():
        if step not in STEPS:
            raise InputError(f"there is no step {step!r}: the steps are {', '.join(STEPS)}")
        if not prompt.instructions.strip():
            raise InputError(f"the instructions of {step} are empty")
        for number, demo in enumerate(prompt.demos, 1):
            if fault := _demo_fault(demo, STEPS[step].signature):
                raise InputError(f"demo {number} of {step} {fault}")
    return saved


def _missing(demo: dict[str, Any], signature: Any) -> list[str]:
    needed = [*signature.input_fields][:1] + [*signature.output_fields][-1:]
    return [name for name in needed if not demo.get(name)]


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
