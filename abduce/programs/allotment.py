"""Puts a plan's sources on models, and numbers their samples before anything runs."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from abduce.programs.channels.base import EVERY_MODEL, SampledSource, Share, Source
from abduce.programs.job import Job
from abduce.programs.plan import Plan
from abduce.programs.prompts import STEP_ROLES


def allot(plan: Plan, job: Job, *, need_function: bool) -> list[list[Share[Any]]]:
    """For each stage, the shares that can run on this task with these models."""
    runtime = job.runtime
    requests: Counter[Hashable] = Counter()
    slots: Counter[Hashable] = Counter()

    def placed(source: Source, default_model: bool) -> Share[Any]:
        request: Hashable = None
        model = source.model
        step, options, count = source.numbering()
        if source.needs() and not runtime.recording:
            # By identity, since two names in a config may be one model.
            first = runtime.profile(runtime.model_for(STEP_ROLES[step], model))
            request = step, options, first.identity
            model = runtime.model_for(STEP_ROLES[source.needs()[0].step], model)
        share = Share(source, requests[request], slots[source.channel, model], default_model)
        requests[request] += count
        slots[source.channel, model] += source.slots
        return share

    return [
        [
            placed(part, source.model is None)
            for source in stage.sources
            if not (source.per_input and (need_function or not job.task.test))
            for part in _on_models(source, job)
            if part.slots
        ]
        for stage in plan.stage
    ]


def _on_models(source: Source, job: Job) -> list[Source]:
    runtime, task = job.runtime, job.task
    if not source.needs():
        return [source]
    names = runtime.model_names(source.channel, default=source.model is None)
    if not names:
        return [source] if runtime.recording else []
    if source.model not in (None, EVERY_MODEL):
        names = [str(source.model)]
    elif source.model is None and not runtime.recording:
        names = [runtime.model_for(STEP_ROLES[source.needs()[0].step], None)]
    if source.needs_picture and not runtime.recording:
        if task.kind.cells(task.train[0].input) is None:
            return []
        names = [name for name in names if runtime.profile(name).vision]
        if not names:
            job.notes.add("No picture was sent: that needs a model with vision = true.")
            return []
    if source.model is None and not runtime.recording:
        return [source]
    if not isinstance(source, SampledSource):
        return [source.model_copy(update={"model": names[0]})]
    return [
        source.model_copy(
            update={"model": name, "samples": len(range(at, source.samples, len(names)))}
        )
        for at, name in enumerate(names)
    ]
