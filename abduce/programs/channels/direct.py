"""Direct answers with their reasoning, from the task's text or from text and a picture."""

from typing import Any, ClassVar, Literal

from abduce.programs.candidate import Candidate
from abduce.programs.channels.base import Channel, Need, SampledSource, Share, Work
from abduce.programs.job import each
from abduce.signatures import wording
from abduce.signatures.picture import draw
from abduce.tasks import Task


class TextSource(SampledSource):
    channel: str = "text"
    think_longer: bool = False

    per_input: ClassVar[bool] = True

    def needs(self) -> list[Need]:
        return [Need("answer", self.samples)]

    def numbering(self) -> tuple[str, str, int]:
        return "answer", f"{self.view} {self.think_longer}", self.samples

    def inputs(self, task: Task, index: int) -> dict[str, Any]:
        return {
            "puzzle": self.puzzle(task),
            "test": wording.value(task, task.test[index], objects=self.view == "objects"),
            "advice": wording.THINK_LONGER if self.think_longer else "",
        }


class ImageSource(TextSource):
    channel: str = "image"
    style: Literal["sketchy", "exact"] = "sketchy"

    needs_picture: ClassVar[bool] = True

    def numbering(self) -> tuple[str, str, int]:
        return "answer", f"{self.view} {self.think_longer} {self.style}", self.samples

    def inputs(self, task: Task, index: int) -> dict[str, Any]:
        picture = draw(task, task.test[index], exact=self.style == "exact")
        return super().inputs(task, index) | {"picture": picture}


class TextChannel(Channel[TextSource]):
    settings = TextSource

    def candidates(self, work: Work, share: Share[TextSource]) -> list[Candidate]:
        inputs = {index: share.source.inputs(work.job.task, index) for index in work.job.open}

        def answer(order: tuple[int, int]) -> Candidate:
            number, index = order
            asked = work.ask("answer", share.first_request + number, **inputs[index])
            if asked.output is None:
                return work.candidate(share, number, asked, asked=index)
            answers, rule = {index: asked.output.value}, asked.output.rule
            return work.candidate(share, number, asked, asked=index, answers=answers, rule=rule)

        return each(answer, [(n, index) for n in range(share.source.samples) for index in inputs])


class ImageChannel(TextChannel):
    settings = ImageSource
