"""Puts a plan's sources on models, and numbers their samples before anything runs."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from abduce.programs.channels import Channel
from abduce.programs.job import Job
from abduce.programs.source import Share
from abduce.tasks import Task

Allotted: TypeAlias = list[tuple[Channel[Any], Share]]


def allot(
    stages: Sequence[Sequence[Channel[Any]]], task: Task, job: Job, *, need_function: bool
) -> list[Allotted]:
    """For each stage, the shares that can run on this task with these models."""
    requests: Counter[Hashable] = Counter()
    slots: Counter[Hashable] = Counter()

    def numbered(share: Share) -> Share:
        source = share.source
        place = source.channel, share.model, share.any_variant or repr(source.variant)
        share = replace(share, first_request=requests[share.request], first_slot=slots[place])
        if share.request:
            requests[share.request] += source.first_requests().need.calls
        slots[place] += source.slots
        return share

    return [
        [
            (channel, numbered(share))
            for channel in channels
            if not (channel.source.per_input and (need_function or not task.test))
            if channel.source.shown(task)
            for share in job.runtime.backend.shares(channel, task, job)
            if share.source.slots
        ]
        for channels in stages
    ]
