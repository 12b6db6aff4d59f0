"""The steps: each is a DSPy module that owns one predictor and asks a model one kind of thing."""

from abduce.programs.steps.base import Step
from abduce.programs.steps.direct import AnswerDirectly, AnswerTogether
from abduce.programs.steps.hypotheses import Pick, Proposal, Propose, Shortlist, Summarize
from abduce.programs.steps.judge import Judge
from abduce.programs.steps.parsel import Decompose
from abduce.programs.steps.repair import Repair
from abduce.programs.steps.writing import Explore, Implement, Write

__all__ = [
    "AnswerDirectly",
    "AnswerTogether",
    "Decompose",
    "Explore",
    "Implement",
    "Judge",
    "Pick",
    "Proposal",
    "Propose",
    "Repair",
    "Shortlist",
    "Step",
    "Summarize",
    "Write",
]
