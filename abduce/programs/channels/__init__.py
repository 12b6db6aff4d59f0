"""Every way that a plan can turn a task into candidates."""

from typing import Any

from abduce.programs.channels.base import Channel
from abduce.programs.channels.code import CodeChannel
from abduce.programs.channels.direct import ImageChannel, SpelledChannel, TextChannel
from abduce.programs.channels.hypothesis import HypothesisChannel
from abduce.programs.channels.recorded import RecordedChannel
from abduce.programs.channels.search import SearchChannel
from abduce.tasks.plugins import extensions

_BUILT_IN: dict[str, type[Channel[Any]]] = {
    "search": SearchChannel,
    "code": CodeChannel,
    "hypothesis": HypothesisChannel,
    "text": TextChannel,
    "spelled": SpelledChannel,
    "image": ImageChannel,
    "recorded": RecordedChannel,
}
CHANNELS = extensions("abduce.channels", _BUILT_IN)

__all__ = [
    "CHANNELS",
    "Channel",
    "CodeChannel",
    "HypothesisChannel",
    "ImageChannel",
    "RecordedChannel",
    "SearchChannel",
    "SpelledChannel",
    "TextChannel",
]
