"""The DSPy modules: steps, channels made of them, and the `Solver` that runs a plan."""

from typing import TYPE_CHECKING

from abduce.lazy import on_first_use

if TYPE_CHECKING:
    from abduce.programs.api import load as load
    from abduce.programs.api import run as run
    from abduce.programs.api import solve as solve
    from abduce.programs.artifact import Artifact as Artifact
    from abduce.programs.candidate import Call as Call
    from abduce.programs.candidate import Candidate as Candidate
    from abduce.programs.plan import Plan as Plan
    from abduce.programs.plan import load_plan as load_plan
    from abduce.programs.plan import presets as presets
    from abduce.programs.prompts import Prompts as Prompts
    from abduce.programs.recording import Recording as Recording
    from abduce.programs.result import Result as Result
    from abduce.programs.runtime import Runtime as Runtime
    from abduce.programs.selecting import select as select
    from abduce.programs.solver import Solver as Solver

# Imported on first use, so that the modules here that need no DSPy can be used without it.
_HOMES = {
    "load": "api",
    "run": "api",
    "solve": "api",
    "Artifact": "artifact",
    "Call": "candidate",
    "Candidate": "candidate",
    "Plan": "plan",
    "load_plan": "plan",
    "presets": "plan",
    "Prompts": "prompts",
    "Recording": "recording",
    "Result": "result",
    "Runtime": "runtime",
    "select": "selecting",
    "Solver": "solver",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
