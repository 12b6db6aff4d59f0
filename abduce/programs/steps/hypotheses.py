"""Rules in words: proposing them, and three ways to keep only those worth implementing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Any

import dspy

from abduce.errors import InputError
from abduce.models import estimate_tokens
from abduce.programs.candidate import Exchange
from abduce.programs.job import Job
from abduce.programs.module import Module
from abduce.programs.parallel import each
from abduce.programs.steps.base import Step
from abduce.signatures import steps, wording
from abduce.signatures.demos import proposal_demos
from abduce.tasks import Task

MAX_COMPARED_CHARACTERS = 2000


@dataclass(frozen=True)
class Proposal:
    """A hypothesis on its way through the steps. Every step also takes plain strings."""

    text: str
    origin: Exchange = field(repr=False, compare=False)
    outline: str = ""
    """The functions to build it from, once it is decomposed."""

    def __str__(self) -> str:
        return self.text


def proposals(hypotheses: Iterable[Any]) -> list[Proposal]:
    share = Job.current().share
    given = Exchange(f"given/{share.first_request}/{share.first_slot}")
    return [
        item if isinstance(item, Proposal) else Proposal(getattr(item, "text", item), given)
        for item in ([hypotheses] if isinstance(hypotheses, str) else hypotheses)
    ]


def distinct(hypotheses: Iterable[Any]) -> list[Proposal]:
    """The first of each wording. Outlines are samples of their own, so all of those stay."""
    first: dict[tuple[str, str], Proposal] = {}
    for item in proposals(hypotheses):
        first.setdefault((item.text, item.outline and item.origin.id), item)
    return list(first.values())


class Propose(Step):
    """Asks for rules in words.

    Args:
        n: How many to ask for.
        demos: Show two built-in worked examples, unless the predictor has demos of its own.

    Example:
        hypotheses = abduce.Propose(n=16)(task=task).hypotheses
    """

    name, signature, role = "propose", steps.ProposeSignature, "propose"

    def __init__(self, n: int = 8, *, demos: bool = True, **options: Any) -> None:
        super().__init__(**options)
        self.n, self.shows_demos = n, demos

    def default_demos(self, task: Task) -> Sequence[Any]:
        return proposal_demos(task.kind.name) if self.shows_demos else ()

    def forward(self, task: Task) -> dspy.Prediction:
        answered = [exchange for exchange in self.sample(task, self.n) if exchange.output]
        return dspy.Prediction(hypotheses=[Proposal(item.output.text, item) for item in answered])


class Summarize(Step):
    """Has a model merge many hypotheses into a few.

    Args:
        keep: The most that are left.

    Example:
        hypotheses = abduce.Summarize(keep=4)(task=task, hypotheses=hypotheses).hypotheses
    """

    name, signature, role = "summarize", steps.SummarizeSignature, "summarize"

    def __init__(self, keep: int = 4, **options: Any) -> None:
        super().__init__(**options)
        self.keep = keep

    def forward(self, task: Task, hypotheses: Iterable[Any]) -> dspy.Prediction:
        if not (proposed := proposals(hypotheses)):
            return dspy.Prediction(hypotheses=[])
        inputs = self.inputs(task)
        listed = wording.numbered(self._fitting(task, proposed, inputs["puzzle"]))
        root = replace(proposed[0].origin, chain=())
        exchange = self.ask(task, 0, root, **inputs, proposals=listed, most=self.keep)
        if exchange.output is None:  # the proposals are paid for, and still good
            return dspy.Prediction(hypotheses=distinct(proposed)[: self.keep])

        def summary(number: int, text: str) -> Proposal:
            words = set(text.lower().split())
            closest = max(proposed, key=lambda item: len(words & set(item.text.lower().split())))
            chain = closest.origin.chain + exchange.chain
            return Proposal(text, replace(exchange, id=f"{exchange.id}.{number}", chain=chain))

        kept = enumerate(exchange.output[: self.keep])
        return dspy.Prediction(hypotheses=[summary(number, item.text) for number, item in kept])

    def _fitting(self, task: Task, proposed: list[Proposal], puzzle: str) -> list[str]:
        texts = [item.text for item in proposed]
        room = 0.9 * self.model(task).profile.prompt_room - estimate_tokens(puzzle)
        if (excess := estimate_tokens("\n".join(texts)) / max(1, room)) <= 1:
            return texts
        Job.current().notes.add("Not every hypothesis fits the summarizing model's context.")
        return texts[: max(self.keep, int(len(texts) / excess))]


class Shortlist(Step):
    """Keeps the hypotheses with which a model comes closest to an example that it is not shown.

    Args:
        keep: The most that are left.

    Example:
        hypotheses = abduce.Shortlist(keep=4)(task=task, hypotheses=hypotheses).hypotheses
    """

    name, signature = "answer", steps.AnswerSignature

    def __init__(self, keep: int = 4, **options: Any) -> None:
        super().__init__(**options)
        self.keep = keep

    def forward(self, task: Task, hypotheses: Iterable[Any]) -> dspy.Prediction:
        # The longest example is the likeliest to tell rules apart.
        hidden = max(task.train, key=lambda example: len(str(example)))
        shown = tuple(example for example in task.train if example != hidden)
        quiz = replace(task, train=shown, test=(hidden.input,))
        inputs = self.inputs(quiz) | {"test": task.kind.show(hidden.input)}

        def likeness(item: Proposal) -> tuple[bool, float]:
            exchange = self.ask(quiz, 0, item.origin, **inputs, hypothesis=item.text)
            if exchange.output is None:
                return False, -1
            given, expected = task.kind.key(exchange.output.value), task.kind.key(hidden.output)
            if len(given) == len(expected):
                return given == expected, sum(map(str.__eq__, given, expected)) / len(given)
            starts = given[:MAX_COMPARED_CHARACTERS], expected[:MAX_COMPARED_CHARACTERS]
            return False, SequenceMatcher(None, *starts).ratio() / 2

        proposed = distinct(hypotheses)
        scored = zip(proposed, each(likeness, proposed), strict=True)
        ranked = sorted(scored, key=lambda pair: pair[1], reverse=True)
        return dspy.Prediction(hypotheses=[item for item, _ in ranked[: self.keep]])


class Pick(Module):
    """Has a person choose among the hypotheses, through the runtime's `pick`."""

    def forward(self, task: Task, hypotheses: Iterable[Any]) -> dspy.Prediction:
        job, proposed = Job.current(), {item.text: item for item in distinct(hypotheses)}
        if job.halt or not proposed:
            return dspy.Prediction(hypotheses=[])
        if job.runtime.pick is None:
            raise InputError('filter = "human" needs someone to pick the hypotheses')
        if (picked := job.runtime.pick(task, list(proposed))) is None:
            job.incomplete = True
            job.notes.add("Hypotheses are waiting to be picked. Pick some, then run this again.")
        # A person may also reword a hypothesis, or write a new one.
        written = Exchange(f"{next(iter(proposed.values())).origin.id}/picked")
        chosen = [proposed.get(text) or Proposal(text, written) for text in picked or []]
        return dspy.Prediction(hypotheses=chosen)
