"""The one module that runs any plan."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import dspy

from abduce.errors import InputError
from abduce.programs.allotment import allot
from abduce.programs.candidate import Candidate
from abduce.programs.channels import CHANNELS, RecordedChannel, Share
from abduce.programs.channels.base import EVERY_MODEL
from abduce.programs.job import Job, each
from abduce.programs.judge import Judge
from abduce.programs.plan import DEFAULT_PLAN, Plan, load_plan
from abduce.programs.prompts import STEP_ROLES, Prompts
from abduce.programs.result import Decision, Result, conclude
from abduce.programs.runtime import Runtime
from abduce.programs.vote import leading_share, tally
from abduce.tasks import Task, parse_task

HOW_TO_ADD_A_MODEL = "name one with --model (such as ollama_chat/qwen3) or in abduce.toml"


class Solver(dspy.Module):
    """task → stage: channels in parallel → sandbox checks → stop? → … → vote or judge → result.

    With no `runtime` it uses DSPy's configured LM, like any other module.
    """

    def __init__(
        self,
        plan: Plan | dict[str, Any] | Path | str = DEFAULT_PLAN,
        runtime: Runtime | None = None,
        prompts: Prompts | None = None,
    ) -> None:
        super().__init__()
        self.prompts = prompts or Prompts()  # first, so that predictors are named prompts.STEP
        self.plan = load_plan(plan)
        self.runtime = runtime or Runtime()
        self.seen: frozenset[str] = frozenset()
        """Fingerprints of the tasks that its prompts or plan were fitted to."""
        self.prompts.need(need.step for source in self.plan.sources for need in source.needs())
        self.judge = Judge(self.plan.select, self.prompts) if self.plan.judge_needs() else None

    def model_names(self) -> list[str]:
        """Every model that the plan may call. Raises `InputError` if it cannot run at all."""
        runtime, plan = self.runtime, self.plan
        if runtime.recording:
            return []
        if not (on_offer := runtime.model_names()):
            if all(source.needs() for source in plan.sources):
                raise InputError(f"this plan needs a model: {HOW_TO_ADD_A_MODEL}")
            return []
        wanted = [(source.model, need) for source in plan.sources for need in source.needs()]
        wanted += [(plan.select.model, need) for need in plan.judge_needs()]
        names: list[str] = []
        for named, need in wanted:
            spread = named == EVERY_MODEL
            names += on_offer if spread else [runtime.model_for(STEP_ROLES[need.step], named)]
        return list(dict.fromkeys(names))

    def check(self) -> None:
        """Raise `InputError` now for a model with no route, no price or no key."""
        models = self.runtime.models
        for profile in map(self.runtime.profile, self.model_names()):
            if models and not models.offline:
                profile.key()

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
        # DSPy's `set_lm` names the LM on the predictors instead of in the settings.
        own = (predictor.lm for predictor in self.prompts.predictors() if predictor.lm)
        with dspy.context(lm=next(own, dspy.settings.lm)):
            self.check()
            return self._solve(task, need_function, on_stage)

    def _solve(self, task: Task, need_function: bool, on_stage: Callable[[str], None]) -> Result:
        recording = self.runtime.recording
        inputs = recording.inputs(task) if recording else list(range(len(task.test)))
        job = Job(task, self.runtime, inputs)
        candidates: list[Candidate] = []
        stages = allot(self.plan, job, need_function=need_function)
        for number, (stage, shares) in enumerate(zip(self.plan.stage, stages, strict=True), 1):
            if shares:
                channels = ", ".join(dict.fromkeys(share.source.channel for share in shares))
                on_stage(f"stage {number}: {channels}")
                candidates += self._run(job, shares)
            job.open = [
                index
                for index in job.open
                if not stage.stop.reached(tally(task.kind, candidates, index))
            ]
            settled = not job.open if task.test else any(item.verified for item in candidates)
            if settled or job.halt:
                break

        def decide(index: int) -> Decision:
            ranks = tally(task.kind, candidates, index)
            in_doubt = ranks and leading_share(ranks) < self.plan.select.threshold
            if self.judge and in_doubt and not need_function and self._can_judge(job):
                on_stage("judging")
                ruling = self.judge(job=job, index=index, ranks=ranks)
                return Decision(ruling.attempts, ranks, ruling.ballots)
            return Decision([rank.value for rank in ranks[:2]], ranks, [])

        indices = range(len(task.test))
        decisions = each(decide, indices) if self.judge else [*map(decide, indices)]
        self._explain(job, stages)
        result = conclude(job, candidates, decisions, need_function=need_function)
        if dspy.settings.trace is not None and dspy.settings.max_trace_size:
            dspy.settings.trace.extend(result.chain)
            del dspy.settings.trace[: -dspy.settings.max_trace_size]
        return result

    def _run(self, job: Job, shares: Sequence[Share[Any]]) -> list[Candidate]:
        replays = self.runtime.recording is not None
        if not replays and any(s.source.needs() and not s.source.per_input for s in shares):
            self.runtime.sandbox.require_confinement()  # before paying for code

        def run(share: Share[Any]) -> list[Candidate]:
            if replays:
                channel: Any = RecordedChannel(self.prompts, self.runtime)
            else:
                options = dict(share.source)
                channel = CHANNELS[share.source.channel](self.prompts, self.runtime, **options)
            return list(channel(task=job.task, job=job, share=share).candidates)

        batches = [*map(run, shares)] if replays else each(run, shares)
        return [candidate for batch in batches for candidate in batch]

    def _can_judge(self, job: Job) -> bool:
        if self.runtime.recording:
            job.notes.add("A replay makes no call, so the vote stood in for the judge.")
            return False
        return bool(self.runtime.model_names()) and not job.halt

    def _explain(self, job: Job, stages: Sequence[Sequence[Share[Any]]]) -> None:
        if self.plan.most_calls() and not self.runtime.recording and not self.model_names():
            job.notes.add(f"Only the built-in search ran. To add a model, {HOW_TO_ADD_A_MODEL}.")
        elif not any(stages):
            job.notes.add(
                "No source of this plan applies: direct answers need a test input, "
                "and yield no function."
            )
