"""Programs: straight from the examples, with a Python tool, or from a hypothesis."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import dspy

from abduce.programs.candidate import Candidate, Cost, Exchange
from abduce.programs.job import Job
from abduce.programs.parallel import each
from abduce.programs.steps.base import Step
from abduce.programs.steps.hypotheses import distinct
from abduce.programs.steps.parsel import recombined
from abduce.sandbox import entry_point
from abduce.signatures import steps, wording
from abduce.tasks import Task


class Write(Step):
    """Asks for programs straight from the examples, and runs each on the task.

    Args:
        n: How many programs.

    Example:
        candidates = abduce.Write(n=4)(task=task).candidates
    """

    name, signature, role = "write", steps.WriteSignature, "implement"

    def __init__(self, n: int = 1, **options: Any) -> None:
        super().__init__(**options)
        self.n = n

    def forward(self, task: Task) -> dspy.Prediction:
        job, inputs = Job.current(), self.inputs(task)
        job.runtime.sandbox.require_confinement()  # before paying for code
        samples = job.samples(self.name, self.n)

        def write(sample: int) -> Candidate:
            exchange = self._written(task, sample, inputs)
            return self.program(task, exchange, sample=samples.index(sample))

        return dspy.Prediction(candidates=each(write, samples))

    def _written(self, task: Task, sample: int, inputs: dict[str, Any]) -> Exchange:
        return self.ask(task, sample, **inputs)


class Explore(Write):
    """Like `Write`, but the model may first run Python on the examples. Its log is the trace.

    Args:
        n: How many programs.
        runs: How many times the model may run Python for each.

    Example:
        candidates = abduce.Explore(n=2, runs=3)(task=task).candidates
    """

    name, signature = "explore", steps.ExploreSignature

    def __init__(self, n: int = 1, runs: int = 4, **options: Any) -> None:
        super().__init__(n, **options)
        self.runs = runs

    def _written(self, task: Task, sample: int, inputs: dict[str, Any]) -> Exchange:
        variables = {
            "train_inputs": [example.input for example in task.train],
            "train_outputs": [example.output for example in task.train],
            "test_inputs": list(task.test),
        }
        turns: list[str] = []
        cost, previous = Cost(), None
        while True:
            log, runs_left = "\n\n".join(turns), self.runs - len(turns)
            exchange = self.ask(task, sample, previous, **inputs, log=log, runs_left=runs_left)
            cost, move = cost.plus(exchange.cost), exchange.output
            if not (move and move.is_experiment and runs_left):
                break
            printed = Job.current().checker(task).printed(move.source, variables)
            turns.append(wording.tool_turn(exchange.reply, printed))
            previous = exchange
        if move and not entry_point(move.source):
            exchange = replace(exchange, output=None, error="the tool's runs ended with no program")
        return replace(exchange, reply="\n\n".join([*turns, exchange.reply]), cost=cost)


class Implement(Step):
    """Asks for programs that follow each hypothesis, and runs each on the task.

    Args:
        n: Programs for each hypothesis.
        combinations: For a hypothesis from `Decompose`: where none of its programs passes, up to
            this many mixtures of their functions are run, with no further call.

    Example:
        candidates = abduce.Implement(n=2)(task=task, hypotheses=["Reverse it."]).candidates
    """

    name, signature, role = "implement", steps.ImplementSignature, "implement"

    def __init__(self, n: int = 1, *, combinations: int = 256, **options: Any) -> None:
        super().__init__(**options)
        self.n, self.combinations = n, combinations

    def forward(self, task: Task, hypotheses: Iterable[Any]) -> dspy.Prediction:
        job, inputs, proposed = Job.current(), self.inputs(task), distinct(hypotheses)
        job.runtime.sandbox.require_confinement()  # before paying for code

        def implement(position: int) -> list[Candidate]:
            item = proposed[position]
            asked = inputs | {"hypothesis": item.text, "outline": item.outline}
            first = position * (self.n + bool(item.outline))  # the best mixture has a number too

            def write(sample: int) -> Candidate:
                exchange = self.ask(task, sample, item.origin, **asked)
                return self.program(task, exchange, sample=first + sample, hypothesis=item.text)

            made = each(write, range(self.n))
            if item.outline:
                made += recombined(job.checker(task), made, first + self.n, self.combinations)
            return made

        batches = each(implement, range(len(proposed)))
        return dspy.Prediction(candidates=[item for batch in batches for item in batch])
