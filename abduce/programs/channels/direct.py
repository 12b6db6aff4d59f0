"""Direct answers, from the task's text or from its text and a picture."""

from typing import ClassVar, Literal

import dspy

from abduce.programs.channels.base import Channel
from abduce.programs.source import Need, Requests, SampledSource, Tunable, View
from abduce.programs.steps import AnswerDirectly
from abduce.tasks import Task


class TextSource(SampledSource):
    channel: str = "text"
    view: View = "cells"
    think_longer: bool = False

    tunable: ClassVar[Tunable] = SampledSource.tunable | {"think_longer": (False, True)}
    per_input: ClassVar[bool] = True

    @property
    def picture(self) -> Literal["sketchy", "exact"] | None:
        return None

    def needs(self) -> list[Need]:
        return [Need(AnswerDirectly, self.samples)]

    def first_requests(self) -> Requests:
        return Requests(self.needs()[0], f"{self.view} {self.think_longer} {self.picture}")


class ImageSource(TextSource):
    channel: str = "image"
    style: Literal["sketchy", "exact"] = "sketchy"

    needs_picture: ClassVar[bool] = True

    @property
    def picture(self) -> Literal["sketchy", "exact"]:
        return self.style


class TextChannel(Channel[TextSource]):
    settings = TextSource

    def build(self, source: TextSource) -> None:
        self.answer = AnswerDirectly(
            source.samples,
            think_longer=source.think_longer,
            picture=source.picture,
            view=source.view,
        )

    def forward(self, task: Task) -> dspy.Prediction:
        return self.answer(task=task)


class ImageChannel(TextChannel):
    settings = ImageSource
