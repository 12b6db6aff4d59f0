"""Direct answers, from the task's text or from its text and a picture."""

from dataclasses import replace
from typing import Any, Literal

import dspy

from abduce.programs.candidate import Candidate
from abduce.programs.job import Job
from abduce.programs.parallel import each
from abduce.programs.steps.base import Step
from abduce.signatures import steps, wording
from abduce.signatures.picture import draw
from abduce.tasks import Task


class AnswerDirectly(Step):
    """Asks for the output of each test input, with no program.

    Args:
        n: Samples for each test input.
        think_longer: Ask the model to weigh several rules first.
        picture: Draw a grid task beside its text, "sketchy" or "exact".

    Example:
        candidates = abduce.AnswerDirectly(n=3)(task=task).candidates
    """

    name, signature = "answer", steps.AnswerSignature

    def __init__(
        self,
        n: int = 1,
        *,
        think_longer: bool = False,
        picture: Literal["sketchy", "exact"] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.n, self.think_longer, self.picture = n, think_longer, picture

    def forward(self, task: Task) -> dspy.Prediction:
        job = Job.current()
        inputs = {index: self.inputs(task, index) for index in job.open_inputs(task)}
        samples = job.samples(self.name, self.n)

        def answer(order: tuple[int, int]) -> Candidate:
            sample, index = order
            exchange = self.ask(task, sample, **inputs[index])
            candidate = self.candidate(exchange, sample=samples.index(sample), asked=index)
            if (given := exchange.output) is None:
                return candidate
            return replace(candidate, answers={index: given.value}, rule=given.rule)

        orders = [(sample, index) for sample in samples for index in inputs]
        return dspy.Prediction(candidates=each(answer, orders))

    def inputs(self, task: Task, index: int | None = None) -> dict[str, Any]:
        """For one test input: by default the longest, which bounds the cost of the others."""
        test = (
            max(task.test, key=lambda item: len(str(item))) if index is None else task.test[index]
        )
        inputs = super().inputs(task) | {
            "test": wording.value(task, test, objects=self.view == "objects"),
            "advice": wording.THINK_LONGER if self.think_longer else "",
        }
        if self.picture:
            inputs["picture"] = draw(task, test, exact=self.picture == "exact")
        return inputs
