"""What every channel is: a few steps, built once from a source's options."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any, ClassVar, Generic, TypeVar

import dspy

from abduce.programs.backends import Backend, Model
from abduce.programs.candidate import Candidate, with_shared_cost
from abduce.programs.job import Job
from abduce.programs.module import Module
from abduce.programs.prompts import Prompts
from abduce.programs.runtime import Runtime
from abduce.programs.source import EVERY_MODEL, Need, Share, Source
from abduce.programs.steps import Step
from abduce.tasks import Task

S = TypeVar("S", bound=Source)


class Channel(Module, Generic[S]):
    """Turns a task into `candidates`. A subclass names its `settings`, builds its steps in
    `build`, and calls them in `forward`.

    Args:
        prompts: The predictors to share with other channels.
        runtime: By default, DSPy's configured LM is used.
        options: The source's, as in a plan file.

    Example:
        candidates = CodeChannel(samples=4, repairs=1)(task=task).candidates
    """

    settings: ClassVar[type[Source]]
    is_free: ClassVar[bool] = False
    """It never asks a model, so none is set up for it."""

    def __init__(
        self, prompts: Prompts | None = None, runtime: Runtime | None = None, **options: Any
    ) -> None:
        super().__init__()
        self.prompts = prompts or Prompts()  # first, so that predictors are named prompts.STEP
        self.runtime = runtime
        self.source: S = self.settings(**options)  # type: ignore[assignment]
        self.build(self.source)
        self.prompts.share(self)

    def build(self, source: S) -> None:
        """Make the steps, as attributes."""

    def __call__(self, task: Task) -> Any:
        named = None if self.source.model == EVERY_MODEL else self.source.model
        with Job.open(self.runtime, Share(self.source.model_copy(update={"model": named}))) as job:
            return dspy.Prediction(candidates=self.made_for(task, job))

    def made_for(self, task: Task, job: Job) -> list[Candidate]:
        """The candidates of the job's share. If a step left nothing to go on, one that says why."""
        made: list[Candidate] = []
        role = next((need.step.role for need in self.source.needs()), "default")
        with job.surviving(), nullcontext() if self.is_free else job.serving_others(task, role):
            made = list(super().__call__(task=task).candidates)
        if not made and (job.calls or job.errors):
            made = [Candidate(error=min(job.errors, default="the replies led to no candidate"))]
        return self._labelled(made, task, job)

    def step(self, need: Need) -> Step | None:
        """None if the user has put a module of another sort in its place."""
        return next((step for step in vars(self).values() if isinstance(step, need.step)), None)

    def models(
        self, backend: Backend, need: Need, kind: str | None = None, named: str | None = None
    ) -> list[Model]:
        """Those that may serve one of its needs: several only for `model = "*"`."""
        step, named = self.step(need), named or self.source.model
        own = step.own_lm if step else None
        names = backend.names() if named == EVERY_MODEL and not own else [named]
        models = (backend.model(need.step.role, name, own, kind) for name in names)
        return [model for model in models if model]

    def _labelled(self, made: list[Candidate], task: Task, job: Job) -> list[Candidate]:
        share, source, variant = job.share, self.source, self.source.variant
        return [
            replace(
                candidate,
                channel=source.channel,
                model=candidate.model or share.model or "",
                sample=share.first_slot + candidate.sample,
                weight=source.weight_of(task, candidate),
                default_model=bool(source.needs()) and source.model is None,
                variant=variant,
            )
            for candidate in with_shared_cost(made, job.calls)
        ]
