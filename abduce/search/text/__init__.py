"""The text synthesizer: from a string, or a row of strings, to a string."""

from dataclasses import replace

from abduce.search.rule import Rule
from abduce.search.text.chance import MIN_SUPPORT
from abduce.search.text.choice import examine
from abduce.search.text.exceptions import SLIPS
from abduce.search.text.findings import Findings
from abduce.search.text.problem import Problem
from abduce.search.text.rows import varied
from abduce.search.text.unread import unread_checks
from abduce.tasks import Task

__all__ = [
    "MIN_SUPPORT",
    "SLIPS",
    "Findings",
    "Problem",
    "examine",
    "synthesize",
    "unread_checks",
    "varied",
]

SLIP_COST = 4.0


def synthesize(task: Task, effort: float = 1.0) -> list[Rule]:
    """The best rule, then the plausible rivals that answer some test input differently."""
    if not (found := examine(replace(Problem.of(task), effort=effort))):
        return []
    outputs = [example.output for example in task.train]
    listing = SLIP_COST * len(set(outputs)) ** 2 / len(outputs)  # A map has to hold its answers.
    best, *rivals = (
        replace(found.rule(item.term), cost=round(item.cost + listing * item.is_label, 2))
        for item in [found.best, *found.disagreeing()]
    )
    return [replace(best, sure=found.sure()), *rivals]
