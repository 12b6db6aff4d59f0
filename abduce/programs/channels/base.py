"""What every channel is: settings from a plan, and a module that turns a task into candidates."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import dspy
from pydantic import Field, NonNegativeFloat

from abduce.programs.asking import Asked, Asker
from abduce.programs.candidate import Candidate
from abduce.programs.job import Job
from abduce.programs.prompts import Prompts
from abduce.programs.runtime import Runtime
from abduce.signatures import wording
from abduce.signatures.reading import prose, without_thinking
from abduce.tasks import Task
from abduce.tasks.settings import Settings

EVERY_MODEL = "*"
MAX_SAMPLES = 1024


class Need(NamedTuple):
    """The most calls of one step, and the most earlier output that each one's prompt carries."""

    step: str
    calls: int
    rules: int = 0
    replies: int = 0


class Source(Settings):
    """A channel with its options, as written in a plan."""

    channel: str
    model: str | None = None
    weight: NonNegativeFloat = 1.0

    per_input: ClassVar[bool] = False
    """Whether it answers each test input apart, instead of writing a program for them all."""
    needs_picture: ClassVar[bool] = False

    def needs(self) -> list[Need]:
        """First the step whose model the candidates are credited to. Empty if it is free."""
        return []

    @property
    def slots(self) -> int:
        """The most candidates it makes for one test input, repairs aside."""
        return MAX_SAMPLES

    def numbering(self) -> tuple[str, str, int]:
        """Its first step, the options that shape that step's request, and how many it sends."""
        return "", "", 0


class ModelSource(Source):
    view: Literal["cells", "objects"] = "cells"

    def puzzle(self, task: Task) -> str:
        return wording.puzzle(task, objects=self.view == "objects")

    def inputs_for_programs(self, task: Task) -> dict[str, str]:
        tests = wording.tests(task, objects=self.view == "objects")
        return {"puzzle": self.puzzle(task), "tests": tests}


class SampledSource(ModelSource):
    samples: int = Field(default=1, ge=0, le=MAX_SAMPLES)

    @property
    def slots(self) -> int:
        return self.samples


S = TypeVar("S", bound=Source)


@dataclass(frozen=True)
class Share(Generic[S]):
    """A source on one model, with its place in the plan's two numberings."""

    source: S
    first_request: int = 0
    """Counts samples of the same request, so that a later source never reuses a reply."""
    first_slot: int = 0
    """Counts candidates of the same channel and model, as recordings do."""
    default_model: bool = True


class Channel(dspy.Module, Generic[S]):
    """Usable alone, as `CodeChannel(samples=4)(task=task).candidates`, or through a `Solver`."""

    settings: ClassVar[type[Source]]

    def __init__(
        self, prompts: Prompts | None = None, runtime: Runtime | None = None, **options: Any
    ) -> None:
        super().__init__()
        self.prompts = prompts or Prompts()
        self.runtime = runtime or Runtime()
        self.source = self.settings(**options)
        self.prompts.need(need.step for need in self.source.needs())

    def forward(self, task: Task, job: Job | None = None, share: Share[Any] | None = None) -> Any:
        job = job or Job(task, self.runtime, list(range(len(task.test))))
        share = share or Share(self.source)
        work = Work(job, self.prompts, share.source.channel, share.source.model)
        return dspy.Prediction(candidates=self.candidates(work, share))

    def candidates(self, work: "Work", share: Share[S]) -> list[Candidate]:
        raise NotImplementedError


class Work(Asker):
    def candidate(
        self, share: Share[Any], number: int, asked: Asked, /, **fields: Any
    ) -> Candidate:
        """The candidate in slot `number` of a share, with its reply's trace, cost and error."""
        candidate = Candidate(
            channel=self.channel,
            model=asked.model,
            sample=share.first_slot + number,
            weight=share.source.weight,
            default_model=share.default_model,
            trace=asked.reply,
            error=asked.error,
            cost=asked.cost,
            chain=asked.chain,
        )
        return replace(candidate, **fields)

    def program(self, share: Share[Any], number: int, asked: Asked, **fields: Any) -> Candidate:
        """Likewise for a reply that should hold a program, which is run on the task."""
        if asked.output is None:
            return self.candidate(share, number, asked, **fields)
        rule = asked.output.rule or fields.get("hypothesis") or prose(without_thinking(asked.reply))
        candidate = self.candidate(share, number, asked, rule=rule, **fields)
        return self.job.checked(candidate, asked.output.source)
