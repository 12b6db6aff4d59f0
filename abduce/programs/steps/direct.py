"""Direct answers, from the task's text or from its text and a picture."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import dspy

from abduce.errors import InputError
from abduce.programs.candidate import Candidate
from abduce.programs.job import Job
from abduce.programs.parallel import each
from abduce.programs.steps.base import Step
from abduce.signatures import answers, steps, wording
from abduce.signatures.picture import draw
from abduce.tasks import Task, Value

MAX_INPUTS_A_CALL = 50


def batches(indices: Sequence[int]) -> list[Sequence[int]]:
    """As few as can be, of about equal size."""
    count, size = math.ceil(len(indices) / MAX_INPUTS_A_CALL), len(indices)
    return [indices[at * size // count : (at + 1) * size // count] for at in range(count)]


def calls_a_sample(step: type[Step], inputs: int) -> int:
    """The most calls in which a step of direct answers covers so many test inputs."""
    if step is AnswerTogether:
        return len(batches(range(inputs))) if inputs > 1 else 0
    return inputs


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

    def forward(
        self, task: Task, only: Container[tuple[int, int]] | None = None
    ) -> dspy.Prediction:
        """With `only`, just those pairs of a sample, from 0, and a test input's index."""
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

        orders = [
            (sample, index)
            for number, sample in enumerate(samples)
            for index in inputs
            if only is None or (number, index) in only
        ]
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


class AnswerTogether(Step):
    """Asks for the outputs of all test inputs in one call, for text and values.

    It gives a candidate for each sample and input, which has no answer if the reply left it out.

    Args:
        n: How many samples.
        think_longer: Ask the model to weigh several rules first.

    Example:
        candidates = abduce.AnswerTogether(n=3)(task=task).candidates
    """

    name, signature = "answer_all", answers.AnswerAllSignature

    def __init__(self, n: int = 1, *, think_longer: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.n, self.think_longer = n, think_longer

    def forward(self, task: Task) -> dspy.Prediction:
        if not answers.fits_a_line(task.kind):
            raise InputError(
                f"AnswerTogether takes text and values, and not {task.kind.name} tasks"
            )
        job = Job.current()
        samples = job.samples(self.name, self.n)

        def answer(order: tuple[int, Sequence[int]]) -> list[Candidate]:
            sample, batch = order
            exchange = self.ask(task, sample, **self.inputs(task, batch))
            outputs = exchange.output.outputs if exchange.output else {}
            if _lists_something_else(outputs, [task.test[at] for at in batch]):
                outputs = {}
            cost = exchange.cost.split(len(batch))
            made = self.candidate(exchange, sample=samples.index(sample), cost=cost)
            return [
                replace(made, asked=at, answers={at: outputs[number]}, rule=exchange.output.rule)
                if number in outputs
                else replace(made, asked=at, error=made.error or "the reply leaves out an input")
                for number, at in enumerate(batch, 1)
            ]

        orders = [(sample, batch) for sample in samples for batch in batches(job.open_inputs(task))]
        return dspy.Prediction(candidates=[item for made in each(answer, orders) for item in made])

    def inputs(self, task: Task, batch: Sequence[int] | None = None) -> dict[str, Any]:
        """For these test inputs: by default all, which bounds the cost of any batch."""
        batch = range(len(task.test)) if batch is None else batch
        others = tuple(given for index, given in enumerate(task.test) if index not in batch)
        return super().inputs(task) | {
            "others": wording.tests(replace(task, test=others)),
            "tests": answers.numbered(task.kind, [task.test[index] for index in batch]),
            "advice": wording.THINK_LONGER if self.think_longer else "",
        }


def _lists_something_else(outputs: Mapping[int, Value], inputs: Sequence[Value]) -> bool:
    """Small models number the examples too, or copy the inputs' list and answer beside it."""
    given = dict(enumerate(inputs, 1))
    return not outputs.keys() <= given.keys() or all(outputs[at] == given[at] for at in outputs)
