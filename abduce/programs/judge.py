"""The holistic judge: several calls each read every trace at once and rank two answers."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import dspy

from abduce.models import estimate_tokens
from abduce.programs.asking import Asked, Asker
from abduce.programs.candidate import TraceStep
from abduce.programs.job import Job, each
from abduce.programs.plan import Select
from abduce.programs.prompts import Prompts
from abduce.programs.vote import Rank
from abduce.signatures import Choice, docket, wording
from abduce.tasks import Kind, Value

POINTS = (2, 1)
MAX_PROMPT_TOKENS = 150_000
"""Twice the paper's largest, and below the size at which providers raise their prices."""
INSTRUCTION_TOKENS = 400
SHUFFLES = 20


@dataclass(frozen=True)
class Ballot:
    picks: tuple[Value, ...]
    """Up to two distinct answers, best first; none if this judge failed."""
    reasons: str
    position: int | None
    """Where its first pick stood in its order, from 0; None for an answer of its own."""
    shown: int
    chain: tuple[TraceStep, ...] = field(default=(), compare=False, repr=False)


class Judge(dspy.Module):
    def __init__(self, select: Select, prompts: Prompts) -> None:
        super().__init__()
        self.select = select
        self.prompts = prompts
        prompts.need(["judge"])

    def forward(self, job: Job, index: int, ranks: Sequence[Rank]) -> Any:
        """`attempts`, two at most, in which the vote fills empty places; and the `ballots`."""
        task = job.task
        asker = Asker(job, self.prompts, "judge", self.select.model)
        inputs = {"puzzle": wording.puzzle(task), "test": task.kind.show(task.test[index])}
        shown = self._docket(asker, ranks, inputs)
        orders = _orders(shown.entries, self.select.judges, f"{job.runtime.seed} {inputs}")

        def ballot(number: int) -> Ballot:
            asked = asker.ask("judge", number, **inputs, candidates=shown.render(orders[number]))
            return _ballot(task.kind, asked, orders[number], ranks)

        # A judge who can see one answer has nothing to compare.
        can_compare = len(ranks) - shown.answers_dropped > 1
        ballots = each(ballot, range(self.select.judges)) if can_compare else []
        return dspy.Prediction(attempts=_attempts(task.kind, ballots, ranks), ballots=ballots)

    def _docket(self, asker: Asker, ranks: Sequence[Rank], inputs: dict[str, str]) -> docket.Docket:
        job, predictor = asker.job, self.prompts.judge
        room = min(job.runtime.profile(asker.model_for("judge")).prompt_room, MAX_PROMPT_TOKENS)
        fixed = [*inputs.values(), predictor.signature.instructions]
        fixed += [str(value) for demo in predictor.demos for value in demo.values()]
        groups = [
            [
                docket.Entry(
                    at, job.task.kind.show(rank.value), item.trace, item.fit and item.fit[:2]
                )
                for item in sorted(rank.backers, key=lambda item: item.fails_training)
            ]
            for at, rank in enumerate(ranks)
        ]
        shown = docket.fit(groups, room - INSTRUCTION_TOKENS - sum(map(estimate_tokens, fixed)))
        if shown.answers_dropped:
            job.notes.add(
                f"The judge's context has room for {len(ranks) - shown.answers_dropped} of "
                f"{len(ranks)} distinct answers; the least supported were left out."
            )
        elif shown.shortened:
            job.notes.add(
                "Traces were shortened to fit the judge's context; every answer is shown."
            )
        return shown


def _orders(entries: Sequence[docket.Entry], count: int, seed: str) -> list[list[docket.Entry]]:
    """A different order for each judge, as far as there are different orders."""
    chance, orders = random.Random(seed), list[list[docket.Entry]]()
    for _ in range(count):
        shuffles = [chance.sample(entries, len(entries)) for _ in range(SHUFFLES)]
        orders.append(min(shuffles, key=orders.count))
    return orders


def _ballot(
    kind: Kind, asked: Asked, order: Sequence[docket.Entry], ranks: Sequence[Rank]
) -> Ballot:
    if asked.output is None:
        return Ballot((), f"No verdict: {asked.error}", None, len(order))
    positions = {docket.label(position): position for position in range(len(order))}

    def chosen(choice: Choice | None) -> list[Value]:
        if choice and choice.label in positions:
            return [ranks[order[positions[choice.label]].index].value]
        return [choice.new.value] if choice and choice.new else []

    first = chosen(asked.output.first)
    if not first:
        return Ballot((), "No verdict: it names a candidate that does not exist", None, len(order))
    picks = {kind.key(value): value for value in first + chosen(asked.output.second)}
    position = positions.get(asked.output.first.label)
    return Ballot(tuple(picks.values()), asked.output.reasons, position, len(order), asked.chain)


def _attempts(kind: Kind, ballots: Sequence[Ballot], ranks: Sequence[Rank]) -> list[Value]:
    values = {rank.key: rank.value for rank in ranks}
    points: Counter[str] = Counter()
    for ballot in ballots:
        for worth, value in zip(POINTS, ballot.picks, strict=False):
            values.setdefault(kind.key(value), value)
            points[kind.key(value)] += worth
    # The sort is stable, so the vote breaks ties and fills in.
    return [values[key] for key in sorted(values, key=lambda key: -points[key])[:2]]
