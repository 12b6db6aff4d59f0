"""The holistic judge: several calls each read every trace at once and rank two answers."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from abduce.models import estimate_tokens
from abduce.programs.candidate import Candidate, Exchange
from abduce.programs.job import Job
from abduce.programs.parallel import each
from abduce.programs.result import Ballot, Decision, Result
from abduce.programs.selecting import select
from abduce.programs.steps.base import Step
from abduce.programs.vote import Rank, leading_share, tally
from abduce.signatures import Choice, docket, steps
from abduce.tasks import Kind, Task, Value

POINTS = (2, 1)
MAX_PROMPT_TOKENS = 150_000
"""Twice the paper's largest, and below the size at which providers raise their prices."""
INSTRUCTION_TOKENS = 400
SHUFFLES = 20


class Judge(Step):
    """Chooses two answers for each test input. It returns a `Result`, as `select` does.

    Args:
        judges: How many calls, each with the candidates in its own order.
        threshold: No judge is asked where the leading answer has this share of the vote.

    Example:
        result = abduce.Judge(judges=3)(task=task, candidates=candidates)
    """

    name, signature, role = "judge", steps.JudgeSignature, "judge"

    def __init__(self, judges: int = 3, *, threshold: float = 1.0, **options: Any) -> None:
        super().__init__(**options)
        self.judges, self.threshold = judges, threshold

    def forward(self, task: Task, candidates: Iterable[Candidate]) -> Result:
        candidates = list(candidates)

        def decide(index: int) -> Decision:
            ranks = tally(task.kind, candidates, index)
            in_doubt = ranks and leading_share(ranks) < self.threshold
            ballots = self._ballots(task, index, ranks) if in_doubt and self._can_ask() else []
            return Decision(_attempts(task.kind, ballots, ranks), ranks, ballots)

        return select(task, candidates, decisions=each(decide, range(len(task.test))))

    def _can_ask(self) -> bool:
        job = Job.current()
        if not job.runtime.backend.model(self.role, job.share.source.model, self.own_lm):
            job.notes.add("No model may be asked, so the vote stood in for the judge.")
            return False
        return not job.halt

    def _ballots(self, task: Task, index: int, ranks: Sequence[Rank]) -> list[Ballot]:
        inputs = {"puzzle": self.inputs(task)["puzzle"], "test": task.kind.show(task.test[index])}
        shown = self._docket(task, ranks, inputs)
        orders = _orders(shown.entries, self.judges, f"{Job.current().runtime.seed} {inputs}")

        def ballot(number: int) -> Ballot:
            exchange = self.ask(task, number, **inputs, candidates=shown.render(orders[number]))
            return _ballot(task.kind, exchange, orders[number], ranks)

        # A judge who can see one answer has nothing to compare.
        return each(ballot, range(self.judges)) if len(ranks) - shown.answers_dropped > 1 else []

    def _docket(self, task: Task, ranks: Sequence[Rank], inputs: dict[str, str]) -> docket.Docket:
        job, room = Job.current(), min(self.model(task).profile.prompt_room, MAX_PROMPT_TOKENS)
        fixed = [*inputs.values(), task.context]
        for predictor in self.predictors():
            fixed += [predictor.signature.instructions]
            fixed += [str(value) for demo in predictor.demos for value in demo.values()]
        groups = [
            [
                docket.Entry(at, task.kind.show(rank.value), item.trace, item.fit and item.fit[:2])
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
    kind: Kind, exchange: Exchange, order: Sequence[docket.Entry], ranks: Sequence[Rank]
) -> Ballot:
    if exchange.output is None:
        return Ballot((), f"No verdict: {exchange.error}", None, len(order))
    positions = {docket.label(position): position for position in range(len(order))}

    def chosen(choice: Choice | None) -> list[Value]:
        if choice and choice.label in positions:
            return [ranks[order[positions[choice.label]].index].value]
        return [choice.new.value] if choice and choice.new else []

    first = chosen(exchange.output.first)
    if not first:
        return Ballot((), "No verdict: it names a candidate that does not exist", None, len(order))
    picks = {kind.key(value): value for value in first + chosen(exchange.output.second)}
    position = positions.get(exchange.output.first.label)
    return Ballot(
        tuple(picks.values()), exchange.output.reasons, position, len(order), exchange.chain
    )


def _attempts(kind: Kind, ballots: Sequence[Ballot], ranks: Sequence[Rank]) -> list[Value]:
    values = {rank.key: rank.value for rank in ranks}
    points: Counter[str] = Counter()
    for ballot in ballots:
        for worth, value in zip(POINTS, ballot.picks, strict=False):
            values.setdefault(kind.key(value), value)
            points[kind.key(value)] += worth
    # The sort is stable, so the vote breaks ties and fills in.
    return [values[key] for key in sorted(values, key=lambda key: -points[key])[:2]]
