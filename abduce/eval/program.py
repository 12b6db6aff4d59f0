"""The program under test, which may be any DSPy module, and the models that it may call."""

import traceback
from pathlib import Path
from typing import Any

import dspy

from abduce.errors import AbduceError, InputError, StoppedError
from abduce.programs import Candidate, Result, Runtime, Solver, run
from abduce.programs.api import build_solver
from abduce.programs.backends import Model
from abduce.programs.job import Job
from abduce.programs.selecting import result_of
from abduce.programs.steps import Step
from abduce.programs.swaps import Use
from abduce.tasks import Task


class ProgramError(StoppedError):
    """A user's module raised an exception on one task. That exception is its `__cause__`."""


def is_own_module(plan: object) -> bool:
    """Whether it is a module of the user's, which has no plan to say what it will call."""
    return isinstance(plan, dspy.Module) and not isinstance(plan, Solver)


def build_program(plan: Any, runtime: Runtime, use: Use = None) -> dspy.Module:
    """A user's module as it is, or else a solver on `runtime`."""
    if isinstance(plan, type):
        raise InputError(f"plan is the class {plan.__name__}: pass an instance of it")
    if callable(plan) and not isinstance(plan, dspy.Module):
        raise InputError("plan is a function: make it the forward(task) of a dspy.Module")
    if use and is_own_module(plan):
        raise InputError("use maps the models that a plan names: give a module its own with set_lm")
    return plan if is_own_module(plan) else build_solver(plan, runtime, use)


def attempt(program: dspy.Module, task: Task, runtime: Runtime) -> Result:
    """Like `run`, but an exception in a user's code is the result's `halt`.

    A model can say anything, and one reply that the code did not expect must not end a whole run.
    """
    if type(program) is Solver:
        return run(program, task, runtime)
    with Job.open(runtime):
        try:
            return run(program, task, runtime)
        except AbduceError:
            raise
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}, line {place.lineno}"
            failed = ProgramError(f"the program raised {type(error).__name__} in {where}")
            failed.__cause__ = error
            nothing = Candidate("program", error=str(failed))
            result = result_of(task, dspy.Prediction(candidates=[nothing]))
            result.halt = failed
            return result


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
