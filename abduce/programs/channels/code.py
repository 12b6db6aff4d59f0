"""Programs written straight from the examples, with or without a Python tool."""

from typing import ClassVar

import dspy
from pydantic import Field

from abduce.programs.channels.base import Channel
from abduce.programs.source import Need, Requests, SampledSource, Tunable, View
from abduce.programs.steps import Explore, Repair, Write
from abduce.programs.steps.repair import MAX_REPAIRS
from abduce.tasks import Task


class CodeSource(SampledSource):
    channel: str = "code"
    view: View = "cells"
    repairs: int = Field(default=0, ge=0, le=MAX_REPAIRS)
    tool: bool = False
    runs: int = Field(default=4, ge=1, le=32)
    """How many times the model may use the tool."""

    tunable: ClassVar[Tunable] = SampledSource.tunable | {
        "repairs": range(3),
        "tool": (False, True),
    }

    def needs(self) -> list[Need]:
        first = Need(Write, self.samples)
        if self.tool:
            turns = self.samples * (self.runs + 1)
            first = Need(Explore, turns, rules=self.runs, replies=self.runs)
        repairs = Need(Repair, self.samples * self.repairs, rules=2, replies=1)
        return [first, repairs] if self.repairs else [first]

    def first_requests(self) -> Requests:
        return Requests(Need(self.needs()[0].step, self.samples), self.view)


class CodeChannel(Channel[CodeSource]):
    settings = CodeSource

    def build(self, source: CodeSource) -> None:
        if source.tool:
            self.write: Write = Explore(source.samples, source.runs, view=source.view)
        else:
            self.write = Write(source.samples, view=source.view)
        self.repair = Repair(source.repairs, view=source.view) if source.repairs else None

    def forward(self, task: Task) -> dspy.Prediction:
        written = self.write(task=task)
        return self.repair(task=task, candidates=written.candidates) if self.repair else written
