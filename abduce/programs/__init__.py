"""The DSPy modules: channels, the vote, the judge, and the `Solver` that runs a plan over them."""

from abduce.programs.api import load, solve
from abduce.programs.artifact import Artifact
from abduce.programs.candidate import Call, Candidate
from abduce.programs.plan import Plan, load_plan, presets
from abduce.programs.prompts import Prompts
from abduce.programs.recording import Recording
from abduce.programs.result import Result
from abduce.programs.runtime import Runtime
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
    "solve",
]
