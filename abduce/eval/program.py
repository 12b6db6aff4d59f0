"""The program under test, which may be any DSPy module, and the models that it may call."""

from typing import Any

import dspy

from abduce.errors import InputError
from abduce.programs import Runtime, Solver
from abduce.programs.api import build_solver
from abduce.programs.backends import Model
from abduce.programs.job import Job
from abduce.programs.steps import Step


def is_own_module(plan: object) -> bool:
    """Whether it is a module of the user's, which has no plan to say what it will call."""
    return isinstance(plan, dspy.Module) and not isinstance(plan, Solver)


def build_program(plan: Any, runtime: Runtime) -> dspy.Module:
    """A user's module as it is, or else a solver on `runtime`."""
    if isinstance(plan, type):
        raise InputError(f"plan is the class {plan.__name__}: pass an instance of it")
    if callable(plan) and not isinstance(plan, dspy.Module):
        raise InputError("plan is a function: make it the forward(task) of a dspy.Module")
    return plan if is_own_module(plan) else build_solver(plan, runtime)


def models_of(program: dspy.Module, runtime: Runtime) -> list[Model]:
    """Raises `InputError` for a plan that needs a model where there is none."""
    backend = runtime.backend
    with Job.open(runtime):
        if type(program) is Solver:
            return program.models()
        found = [backend.model("default")]  # its code may call this without any predictor
        for _, module in program.named_sub_modules():
            if isinstance(module, Solver):
                found += module.models()
            elif isinstance(module, Step):
                found.append(backend.model(module.role, own=module.own_lm))
        found += [backend.model("default", own=item.lm) for item in program.predictors()]
    return list({model.name: model for model in found if model}.values())
