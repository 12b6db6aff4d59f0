"""Every way to turn a task into candidates. A new channel is one module and one line here."""

from typing import Any

from abduce.programs.channels.base import Channel, Share, Source
from abduce.programs.channels.code import CodeChannel
from abduce.programs.channels.direct import ImageChannel, TextChannel
from abduce.programs.channels.hypothesis import HypothesisChannel
from abduce.programs.channels.recorded import RecordedChannel
from abduce.programs.channels.search import SearchChannel

CHANNELS: dict[str, type[Channel[Any]]] = {
    "search": SearchChannel,
    "code": CodeChannel,
    "hypothesis": HypothesisChannel,
    "text": TextChannel,
    "image": ImageChannel,
    "recorded": RecordedChannel,
}

__all__ = [
    "CHANNELS",
    "Channel",
    "CodeChannel",
    "HypothesisChannel",
    "ImageChannel",
    "RecordedChannel",
    "SearchChannel",
    "Share",
    "Source",
    "TextChannel",
]
