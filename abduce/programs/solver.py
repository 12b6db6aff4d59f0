"""The one module that runs any plan."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

import dspy

from abduce.errors import InputError
from abduce.programs.allotment import Allotted, allot
from abduce.programs.backends import HOW_TO_ADD_A_MODEL, Backend, Model
from abduce.programs.candidate import Candidate
from abduce.programs.channels import CHANNELS, Channel
from abduce.programs.job import Job
from abduce.programs.module import Module
from abduce.programs.plan import DEFAULT_PLAN, Plan, load_plan
from abduce.programs.prompts import Prompts
from abduce.programs.result import Result
from abduce.programs.runtime import Runtime
from abduce.programs.selecting import result_of, select
from abduce.programs.source import Share
from abduce.programs.steps import Step
from abduce.programs.swaps import FittedModel
from abduce.programs.vote import tally
from abduce.tasks import Task, parse_task


class Solver(Module):
    """Runs a plan: stage by stage until its stop rules hold, and then the vote or the judge.

    Args:
        plan: A preset's name, a plan file, or the same data as a dict.
        runtime: By default it uses DSPy's configured LM, like any other module.
        prompts: The predictors to start from.

    Example:
        result = abduce.Solver("hypothesis-search")(task=task)
    """

    def __init__(
        self,
        plan: Plan | dict[str, Any] | Path | str = DEFAULT_PLAN,
        runtime: Runtime | None = None,
        prompts: Prompts | None = None,
    ) -> None:
        super().__init__()
        self.prompts = prompts or Prompts()  # first, so that predictors are named prompts.STEP
        self.runtime = runtime or Runtime()
        self.seen: frozenset[str] = frozenset()
        """Fingerprints of the tasks that its prompts or plan were fitted to."""
        self.fitted_with: dict[str, FittedModel] = {}
        """By name, the models that it was fitted with."""
        self._build(load_plan(plan))

    def with_plan(self, plan: Plan) -> Self:
        """A solver of the same class, with the same predictors, that runs another plan."""
        other = copy.copy(self)
        other.prompts = self.prompts.for_another_plan()
        other._build(plan)
        return other

    def _build(self, plan: Plan) -> None:
        self.plan = plan
        self.channels = [
            CHANNELS[source.channel](self.prompts, **dict(source)) for source in plan.sources
        ]
        self.selector = plan.select.module()
        """None for the plain vote."""
        if self.selector:
            self.prompts.share(self.selector)

    @property
    def stages(self) -> list[list[Channel[Any]]]:
        channels = iter(self.channels)
        return [list(islice(channels, len(stage.sources))) for stage in self.plan.stage]

    def stages_for(self, task: Task) -> list[list[Channel[Any]]]:
        """A stage for other kinds of task has no channels."""
        pairs = zip(self.plan.stage, self.stages, strict=True)
        return [channels if stage.runs_for(task) else [] for stage, channels in pairs]

    def models(self, kind: str | None = None) -> list[Model]:
        """Every model that the plan may call. Raises `InputError` if it cannot run at all."""
        backend = Job.current().runtime.backend if Job.is_running() else self.runtime.backend
        found = {model.name: model for model in self._models(backend, kind)}
        needy = all(channel.source.needs() for channel in self.channels)
        if needy and backend.buys_candidates and not found:
            raise InputError(f"this plan needs a model: {HOW_TO_ADD_A_MODEL}")
        return list(found.values())

    def _models(self, backend: Backend, kind: str | None) -> Iterator[Model]:
        for channel in self.channels if backend.buys_candidates else ():
            for need in channel.source.needs():
                yield from channel.models(backend, need, kind)
        if isinstance(step := self.selector, Step) and (
            model := backend.model(step.role, self.plan.select.model, step.own_lm, kind)
        ):
            yield model

    def model_names(self) -> list[str]:
        return [model.name for model in self.models()]

    def check(self) -> None:
        """Raise `InputError` now for a model with no route, no price or no key."""
        for model in self.models():
            self.runtime.backend.check(model)

    def forward(
        self,
        task: Task | dict[str, Any],
        need_function: bool = False,
        on_stage: Callable[[str], None] = lambda description: None,
    ) -> Result:
        """With `need_function`, only channels that write programs run, and one program answers.

        Running out of budget is no exception: the best so far is returned, with `halt` set.
        """
        task = task if isinstance(task, Task) else parse_task(task, id="task")
        with Job.open(self.runtime) as job:
            models = self.models(task.kind.name)
            for model in models:
                job.runtime.backend.check(model)
            stages = allot(self.stages_for(task), task, job, need_function=need_function)
            self._explain(job, stages, has_model=bool(models))
            candidates, to_judge = self._sample(task, job, stages, on_stage)
            searched_only = job.runtime.backend.buys_candidates and not models
            cannot_choose = isinstance(self.selector, Step) and searched_only
            if not self.selector or need_function or cannot_choose:
                return select(task, candidates, need_function=need_function)
            on_stage("choosing")
            choice = dspy.Prediction()  # if a selector's call fails, the vote stands
            share = replace(self.plan.select.share, open=to_judge)
            with (
                Job.open(share=share) as part,
                part.surviving(),
                part.serving_others(task, "judge"),
            ):
                choice = self.selector(task=task, candidates=candidates)
            return result_of(task, choice, candidates)

    def _sample(
        self, task: Task, job: Job, stages: list[Allotted], on_stage: Callable[[str], None]
    ) -> tuple[list[Candidate], list[int]]:
        """The candidates, and the test inputs that were not stopped as ambiguous."""
        backend = job.runtime.backend
        unsettled, to_judge = backend.open_inputs(task), list(range(len(task.test)))

        def run(allotted: tuple[Channel[Any], Share]) -> list[Candidate]:
            channel, share = allotted
            with Job.open(share=replace(share, open=unsettled)) as part:
                return backend.candidates(channel, task, part)

        candidates: list[Candidate] = []
        for number, (stage, shares) in enumerate(zip(self.plan.stage, stages, strict=True), 1):
            if not stage.runs_for(task):
                continue
            sources = [share.source for _, share in shares]
            if backend.buys_candidates and any(s.needs() and not s.per_input for s in sources):
                job.runtime.sandbox.require_confinement()  # before paying for code
            if sources:
                on_stage(f"stage {number}: {', '.join(dict.fromkeys(s.channel for s in sources))}")
            candidates += [item for made in backend.map(run, shares) for item in made]
            votes = {index: tally(task.kind, candidates, index) for index in unsettled}
            unsettled = [index for index in unsettled if not stage.stop.reached(votes[index])]
            to_judge = [at for at in to_judge if not stage.stop.leaves_open(votes.get(at, []))]
            settled = not unsettled if task.test else any(item.verified for item in candidates)
            if settled or job.halt:
                break
        return candidates, to_judge

    def _explain(self, job: Job, stages: list[Allotted], *, has_model: bool) -> None:
        if job.runtime.backend.buys_candidates and not has_model and self.plan.most_calls():
            job.notes.add(f"Only the built-in search ran. To add a model, {HOW_TO_ADD_A_MODEL}.")
        elif not any(stages):
            job.notes.add(
                "No source of this plan applies: direct answers need a test input, "
                "and yield no function."
            )
