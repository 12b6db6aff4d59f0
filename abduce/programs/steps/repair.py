"""Execution feedback: a failing program goes back to the model with its first failure."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import dspy

from abduce.programs.candidate import Candidate
from abduce.programs.job import Job
from abduce.programs.parallel import each
from abduce.programs.steps.base import Step
from abduce.signatures import steps, wording
from abduce.tasks import Task

MAX_REPAIRS = 10


class Repair(Step):
    """While no program passes, repairs one of each distinct behaviour.

    It returns the candidates that it was given, and then the repairs.

    Args:
        rounds: How often a program and its repairs may go back.

    Example:
        candidates = abduce.Repair(rounds=2)(task=task, candidates=candidates).candidates
    """

    name, signature, role = "repair", steps.RepairSignature, "repair"

    def __init__(self, rounds: int = 1, **options: Any) -> None:
        super().__init__(**options)
        self.rounds = rounds

    def forward(self, task: Task, candidates: Iterable[Candidate]) -> dspy.Prediction:
        made = latest = list(candidates)
        for _ in range(self.rounds):
            if Job.current().halt or any(candidate.verified for candidate in latest):
                break
            by_behaviour: dict[str, Candidate] = {}
            for candidate in latest:
                if candidate.fit:
                    by_behaviour.setdefault(candidate.fit.behaviour, candidate)
            latest = each(lambda faulty: self._repaired(task, faulty), by_behaviour.values())
            made = made + latest
        return dspy.Prediction(candidates=made)

    def _repaired(self, task: Task, faulty: Candidate) -> Candidate:
        assert faulty.program is not None and faulty.fit is not None
        # The call that wrote a failing program is nothing to learn from.
        parent = replace(faulty.origin, chain=faulty.origin.earlier)
        exchange = self.ask(
            task,
            0,
            parent,
            **self.inputs(task),
            hypothesis=faulty.hypothesis or "",
            faulty=wording.code(faulty.program),
            failure=faulty.fit.failure,
        )
        kept = {name: getattr(faulty, name) for name in ("channel", "sample", "hypothesis")}
        return self.program(task, exchange, repairs=faulty.repairs + 1, **kept)
