"""The DSPy modules: steps, channels made of them, and the `Solver` that runs a plan."""

from abduce.programs.api import load, run, solve
from abduce.programs.artifact import Artifact
from abduce.programs.candidate import Call, Candidate
from abduce.programs.plan import Plan, load_plan, presets
from abduce.programs.prompts import Prompts
from abduce.programs.recording import Recording
from abduce.programs.result import Result
from abduce.programs.runtime import Runtime
from abduce.programs.selecting import select
from abduce.programs.solver import Solver

__all__ = [
    "Artifact",
    "Call",
    "Candidate",
    "Plan",
    "Prompts",
    "Recording",
    "Result",
    "Runtime",
    "Solver",
    "load",
    "load_plan",
    "presets",
    "run",
    "select",
    "solve",
]
