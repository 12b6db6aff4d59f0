"""What tells one program from another, so that a rerun resumes only its own work and budget."""

import inspect
from contextlib import suppress
from typing import Any

import dspy

from abduce.programs.artifact import Artifact
from abduce.programs.prompts import state_of
from abduce.programs.solver import Solver


def identity(program: dspy.Module) -> Any:
    """JSON values that change with the program's code, settings or prompts, and hold no key."""
    if type(program) is Solver and program.prompts.holds_all_of(program) and _is_as_built(program):
        return Artifact.of(program).model_dump(mode="json")
    return {name: _part(module) for name, module in program.named_sub_modules()}


def _is_as_built(solver: Solver) -> bool:
    """Whether no step was swapped for one of the user's that has no predictor of its own."""
    return _classes(solver) == _classes(solver.with_plan(solver.plan))


def _classes(program: dspy.Module) -> list[type]:
    return [type(module) for _, module in program.named_sub_modules()]


def _part(module: Any) -> dict[str, Any]:
    part: dict[str, Any] = {"class": type(module).__qualname__}
    if isinstance(module, dspy.Predict):
        state = state_of(module)
        return part | {
            "fields": list(module.signature.fields),
            "prompt": str(state.model_dump()),
            "lm": module.lm and module.lm.model,
        }
    if isinstance(module, Solver):
        part["plan"] = module.plan.model_dump(mode="json")
    if type(module).__module__.partition(".")[0] not in ("abduce", "dspy"):
        with suppress(OSError, TypeError):  # a class typed at a prompt has no source
            part["code"] = inspect.getsource(type(module))
    settings = {name: value for name, value in vars(module).items() if name[0] != "_"}
    return part | {k: v for k, v in settings.items() if isinstance(v, bool | int | float | str)}
