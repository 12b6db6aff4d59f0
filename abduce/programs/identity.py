"""What tells one program from another, so that a rerun resumes only its own work and budget."""

from typing import Any

import dspy

from abduce.cache.makeup import makeup
from abduce.programs.artifact import Artifact
from abduce.programs.solver import Solver


def identity(program: dspy.Module) -> Any:
    """JSON values that change with the program's code, settings or prompts, and hold no key."""
    if not is_plain(program):
        return makeup(program)
    # As version 1 of the program file had it, so that a job begun then keeps its budget.
    return Artifact.of(program).model_dump(mode="json", exclude={"models"}) | {"version": 1}


def is_plain(program: dspy.Module) -> bool:
    """Whether it is a `Solver` that its plan and prompts describe: no step was swapped."""
    return (
        type(program) is Solver
        and program.prompts.holds_all_of(program)
        and _classes(program) == _classes(program.with_plan(program.plan))
    )


def _classes(program: dspy.Module) -> list[type]:
    return [type(module) for _, module in program.named_sub_modules()]
