"""Hypothesis Search: propose rules in words, reduce them, implement each, repair."""

from typing import Any, ClassVar, Literal, Self

import dspy
from pydantic import Field, model_validator

from abduce.programs.channels.base import Channel
from abduce.programs.source import EVERY_MODEL, MAX_SAMPLES, Need, Requests, Source, Tunable, View
from abduce.programs.steps import Decompose, Implement, Pick, Propose, Repair, Shortlist, Summarize
from abduce.programs.steps.repair import MAX_REPAIRS
from abduce.tasks import Task


class HypothesisSource(Source):
    channel: str = "hypothesis"
    view: View = "cells"
    hypotheses: int = Field(default=8, ge=0, le=MAX_SAMPLES)
    """How many to propose. Those that a person gave come first, and pass every filter."""
    filter: Literal["none", "summarize", "rank", "human"] = "none"
    keep: int = Field(default=4, ge=1, le=MAX_SAMPLES)
    """How many a summary or a ranking leaves."""
    programs: int = Field(default=1, ge=1, le=MAX_SAMPLES)
    repairs: int = Field(default=0, ge=0, le=MAX_REPAIRS)
    decompositions: int = Field(default=0, ge=0, le=64)
    """Parsel: outlines per hypothesis, each implemented `programs` times and recombined."""
    combinations: int = Field(default=256, ge=1, le=100_000)
    """The most recombined programs to run per outline."""
    demos: bool = True
    """Show two built-in worked examples when proposing, unless the prompt has its own."""

    tunable: ClassVar[Tunable] = {"repairs": range(3)}

    @model_validator(mode="after")
    def _one_model(self) -> Self:
        if self.model == EVERY_MODEL:
            raise ValueError(f'model = "{EVERY_MODEL}" needs a channel that has samples')
        return self

    @property
    def kept(self) -> int:
        """The most hypotheses that it implements; one, if it waits for a person's."""
        reduces = self.filter in ("summarize", "rank")
        return max(1, min(self.keep, self.hypotheses) if reduces else self.hypotheses)

    @property
    def slots(self) -> int:
        per_outline = self.programs + 1  # and the best recombination
        return self.kept * (self.decompositions * per_outline or self.programs)

    @property
    def variant(self) -> dict[str, Any]:
        """With no filter, the number of hypotheses only says how much to buy."""
        if self.filter == "none":
            return {name: value for name, value in super().variant.items() if name != "hypotheses"}
        return super().variant | {"hypotheses": self.hypotheses, "keep": self.keep}

    def needs(self) -> list[Need]:
        outlines = self.kept * self.decompositions
        written = (outlines or self.kept) * self.programs
        needs = [
            Need(Implement, written, rules=1, replies=bool(outlines)),
            Need(Propose, self.hypotheses),
            Need(Summarize, self.filter == "summarize", rules=self.hypotheses),
            Need(Shortlist, self.hypotheses * (self.filter == "rank"), rules=1),
            Need(Decompose, outlines, rules=1),
            Need(Repair, self.slots * self.repairs, rules=3, replies=1),
        ]
        return [need._replace(calls=int(need.calls)) for need in needs if need.calls]

    def first_requests(self) -> Requests:
        return Requests(Need(Propose, self.hypotheses or 1), self.view)


class HypothesisChannel(Channel[HypothesisSource]):
    settings = HypothesisSource

    def build(self, source: HypothesisSource) -> None:
        view = source.view
        self.implement = Implement(source.programs, combinations=source.combinations, view=view)
        self.propose = self.narrow = self.decompose = self.repair = None
        if source.hypotheses:
            self.propose = Propose(source.hypotheses, demos=source.demos, view=view)
            self.narrow = _filter(source)
        if source.decompositions:
            self.decompose = Decompose(source.decompositions, view=view)
        if source.repairs:
            self.repair = Repair(source.repairs, view=view)

    def forward(self, task: Task) -> dspy.Prediction:
        proposed = self.propose(task=task).hypotheses if self.propose else []
        if self.narrow:
            proposed = self.narrow(task=task, hypotheses=proposed).hypotheses
        hypotheses = [*task.hypotheses, *proposed]
        if self.decompose:
            hypotheses = self.decompose(task=task, hypotheses=hypotheses).hypotheses
        written = self.implement(task=task, hypotheses=hypotheses)
        return self.repair(task=task, candidates=written.candidates) if self.repair else written


def _filter(source: HypothesisSource) -> Any:
    match source.filter:
        case "summarize":
            return Summarize(source.kept, view=source.view)
        case "rank":
            return Shortlist(source.kept)
        case "human":
            return Pick()
    return None
