"""The holistic judge: several calls each read every candidate at once and rank two answers."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import mean
from typing import Any, Literal, TypeAlias

from abduce.errors import InputError
from abduce.models import estimate_tokens
from abduce.programs.candidate import Candidate, Exchange
from abduce.programs.job import Job
from abduce.programs.parallel import each
from abduce.programs.result import Ballot, Decision, Result
from abduce.programs.selecting import select
from abduce.programs.steps.base import Step
from abduce.programs.steps.direct import batches
from abduce.programs.vote import Rank, leading_share, tally
from abduce.signatures import Choice, answers, brief, changes, steps, traces
from abduce.signatures.verdicts import BriefVerdict, CorrectedChoice
from abduce.tasks import Kind, Task, Value

POINTS = (2, 1)
MAX_PROMPT_TOKENS = 150_000
"""Twice the paper's largest, and below the size at which providers raise their prices."""
INSTRUCTION_TOKENS = 400
SHUFFLES = 20

Traces: TypeAlias = Literal["brief", "full"]
CandidateView: TypeAlias = brief.BriefView | traces.FullView
Votes: TypeAlias = Mapping[int, Sequence[Rank]]
"""The vote on each of the test inputs that are judged in one call, by its index."""


class Judge(Step):
    """Chooses two answers for each test input. It returns a `Result`, as `select` does.

    Args:
        judges: How many calls, each with the candidates in its own order.
        threshold: No judge is asked where the leading answer has this share of the vote.
        traces: "full" shows every candidate's reasoning. "brief" shows each distinct answer once,
            with its rule, and for text and values judges all test inputs in one call.

    Example:
        result = abduce.Judge(judges=3, traces="brief")(task=task, candidates=candidates)
    """

    name, signature, role = "judge", steps.JudgeSignature, "judge"

    def __init__(
        self, judges: int = 3, *, threshold: float = 1.0, traces: Traces = "full", **options: Any
    ) -> None:
        super().__init__(**options)
        if traces not in ("brief", "full"):
            raise InputError(f'traces must be "brief" or "full", not {traces!r}')
        self.judges, self.threshold, self.traces = judges, threshold, traces
        self.reader = BriefVerdict if traces == "brief" else None

    def forward(self, task: Task, candidates: Iterable[Candidate]) -> Result:
        candidates = list(candidates)
        votes = [tally(task.kind, candidates, index) for index in range(len(task.test))]
        doubted = [
            index
            for index in Job.current().open_inputs(task)
            if votes[index] and leading_share(votes[index]) < self.threshold
        ]
        ballots: dict[int, list[Ballot]] = {}
        if doubted and self._can_ask():
            together = self.traces == "brief" and answers.fits_a_line(task.kind)
            groups = batches(doubted) if together else [[at] for at in doubted]
            for cast in each(
                lambda group: self._ballots(task, {i: votes[i] for i in group}), groups
            ):
                ballots |= cast
        decisions = [
            Decision(_attempts(task.kind, ballots.get(at, []), ranks), ranks, ballots.get(at, []))
            for at, ranks in enumerate(votes)
        ]
        return select(task, candidates, decisions=decisions)

    def _can_ask(self) -> bool:
        job = Job.current()
        if not job.runtime.backend.model(self.role, job.share.source.model, self.own_lm):
            job.notes.add("No model may be asked, so the vote stood in for the judge.")
            return False
        return not job.halt

    def _ballots(self, task: Task, votes: Votes) -> dict[int, list[Ballot]]:
        kind, tests = task.kind, [task.test[index] for index in votes]
        test = brief.inputs(kind, tests) if self.traces == "brief" else kind.show(tests[0])
        inputs = {"puzzle": self.inputs(task)["puzzle"], "test": test}
        options = _options(votes)
        view = self._view(task, options, inputs)
        if len(options) - view.answers_dropped < 2:
            return {}  # a judge who can see one answer has nothing to compare
        orders = _orders(view, self.judges, f"{Job.current().runtime.seed} {inputs}")

        def ballots(number: int) -> list[Ballot]:
            exchange = self.ask(task, number, **inputs, candidates=view.render(orders[number]))
            shown = [options[entry.index] for entry in orders[number]]
            return [_ballot(kind, exchange, shown, at) for at in range(1, len(votes) + 1)]

        by_input = zip(*each(ballots, range(self.judges)), strict=True)
        return dict(zip(votes, map(list, by_input), strict=False))

    def _view(
        self, task: Task, options: Sequence[brief.Option], inputs: dict[str, str]
    ) -> CandidateView:
        job, room = Job.current(), min(self.model(task).profile.prompt_room, MAX_PROMPT_TOKENS)
        fixed = [*inputs.values(), task.context]
        for predictor in self.predictors():
            fixed += [predictor.signature.instructions]
            fixed += [str(value) for demo in predictor.demos for value in demo.values()]
        room -= INSTRUCTION_TOKENS + sum(map(estimate_tokens, fixed))
        fit = brief.fit if self.traces == "brief" else _full_view
        view = fit(task.kind, options, room)
        if view.answers_dropped:
            job.notes.add(
                f"The judge's context has room for {len(options) - view.answers_dropped} of "
                f"{len(options)} distinct answers; the least supported were left out."
            )
        elif view.shortened:
            job.notes.add(
                "Traces were shortened to fit the judge's context; every answer is shown."
            )
        return view


def _options(votes: Votes) -> list[brief.Option]:
    """The distinct sets of answers to these inputs, best supported first."""
    places: dict[Any, dict[int, int]] = {}
    samples: dict[Any, Candidate] = {}
    for number, ranks in enumerate(votes.values(), 1):
        seen: Counter[Any] = Counter()
        for place, rank in enumerate(ranks):
            for item in sorted(rank.backers, key=lambda item: item.fails_training):
                # A sample of direct answers is one candidate for each input: join them again.
                sample = item.channel, item.model, item.sample, item.origin.id, item.program
                seen[sample] += 1
                samples.setdefault((sample, seen[sample]), item)
                places.setdefault((sample, seen[sample]), {})[number] = place
    backers: dict[tuple[tuple[int, int], ...], list[brief.Backer]] = {}
    for key, item in samples.items():
        backer = brief.Backer(item.rule, item.trace, item.fit and item.fit[:2])
        backers.setdefault(tuple(places[key].items()), []).append(backer)
    ranked = dict(enumerate(votes.values(), 1))
    return [
        brief.Option({number: ranked[number][place].value for number, place in given}, group)
        for given, group in sorted(backers.items(), key=lambda pair: mean(p for _, p in pair[0]))
    ]


def _full_view(kind: Kind, options: Sequence[brief.Option], room: int) -> traces.FullView:
    groups = [
        [traces.Entry(at, kind.show(outputs[1]), item.trace, item.training) for item in backers]
        for at, (outputs, backers) in enumerate(options)
    ]
    return traces.fit(groups, room)


def _orders(view: CandidateView, count: int, seed: str) -> list[list[Any]]:
    """A different order for each judge, as far as there are different orders."""
    chance, orders = random.Random(seed), list[list[Any]]()
    for _ in range(count):
        orders.append(min([view.shuffled(chance) for _ in range(SHUFFLES)], key=orders.count))
    return orders


def _ballot(kind: Kind, exchange: Exchange, shown: Sequence[brief.Option], number: int) -> Ballot:
    """What one judge's verdict says of the input that had this number in its prompt."""
    if (verdict := exchange.output) is None:
        return Ballot((), f"No verdict: {exchange.error}", None, len(shown))
    positions = {traces.label(position): position for position in range(len(shown))}

    def chosen(choice: Choice | None) -> list[Value]:
        if not choice:
            return []
        outputs = dict(shown[positions[choice.label]].outputs) if choice.label in positions else {}
        if isinstance(choice, CorrectedChoice):
            if choice.cells and outputs and kind.cells(outputs[1]) == outputs[1]:
                outputs[1] = changes.applied(outputs[1], choice.cells)
            outputs |= choice.outputs
        if not outputs and choice.new and all(option.outputs.keys() == {1} for option in shown):
            outputs[1] = choice.new.value
        return [outputs[number]] if number in outputs else []

    position = positions.get(verdict.first.label)
    if not (first := chosen(verdict.first)) and position is None:
        return Ballot((), "No verdict: it names a candidate that does not exist", None, len(shown))
    picks = {kind.key(value): value for value in first + chosen(verdict.second)}
    return Ballot(tuple(picks.values()), verdict.reasons, position, len(shown), exchange.chain)


def _attempts(kind: Kind, ballots: Sequence[Ballot], ranks: Sequence[Rank]) -> list[Value]:
    values = {rank.key: rank.value for rank in ranks}
    points: Counter[str] = Counter()
    for ballot in ballots:
        for worth, value in zip(POINTS, ballot.picks, strict=False):
            values.setdefault(kind.key(value), value)
            points[kind.key(value)] += worth
    # The sort is stable, so the vote breaks ties and fills in.
    return [values[key] for key in sorted(values, key=lambda key: -points[key])[:2]]
