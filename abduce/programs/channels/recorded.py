"""The channel that stands for everything in a recording. A replay serves it, like any other."""

import dspy

from abduce.errors import InputError
from abduce.programs.channels.base import Channel
from abduce.programs.source import Source
from abduce.tasks import Task


class RecordedSource(Source):
    channel: str = "recorded"


class RecordedChannel(Channel[RecordedSource]):
    settings, is_free = RecordedSource, True

    def forward(self, task: Task) -> dspy.Prediction:
        raise InputError("the recorded channel needs a recording: use --replay")
