"""What a solve returns, and how the final answers, rule and program are chosen."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import dspy

from abduce import sandbox
from abduce.errors import NoRuleError, ProviderError, StoppedError
from abduce.programs.candidate import Call, Candidate, TraceStep, with_shared_cost
from abduce.programs.export import exported
from abduce.programs.job import Job
from abduce.programs.slips import odd_example, odd_example_notes
from abduce.programs.stop import contenders
from abduce.programs.vote import Rank
from abduce.tasks import Task, Value
from abduce.tasks.task import plain


@dataclass(frozen=True)
class Ballot:
    """One judge's verdict."""

    picks: tuple[Value, ...]
    """Up to two distinct answers, best first; none if this judge failed."""
    reasons: str
    position: int | None
    """Where its first pick stood in its order, from 0; None for an answer of its own."""
    shown: int
    chain: tuple[TraceStep, ...] = field(default=(), compare=False, repr=False)


class Decision(NamedTuple):
    """How one test input was decided."""

    attempts: list[Value]
    ranks: list[Rank]
    """The vote."""
    ballots: list[Ballot]
    """The judges', if they were asked."""


class Ambiguity(NamedTuple):
    """Programs that reproduce every example give different answers."""

    inputs: list[int]
    """The indexes of the test inputs on which they do."""
    ask: int
    """Of those, the one whose right answer would rule out the most."""
    answers: list[Value]
    """Theirs for that input."""
    rival: Candidate
    """The best supported one that differs there from the first attempt."""


class Result(dspy.Prediction):
    """Call it on an input to apply its program, in the sandbox."""

    task: Task
    status: Literal["verified", "ambiguous", "unverified", "unsolved"]
    """verified: the answers are those of `program`, which reproduces every training example.
    ambiguous: the same, but another program that does so differs: see `ambiguity`.
    """
    ambiguity: Ambiguity | None
    attempts: list[list[Value]]
    """Per test input, up to two, best first."""
    answers: list[Value]
    """The first attempts; None where there is none."""
    rule: str | None
    program: str | None
    calls: int
    """How many replies were used, cached or not."""
    cost_usd: float
    """The price of all of them."""
    spent_usd: float
    """What this solve paid."""
    lead: Candidate | None
    """The candidate whose rule and program these are."""
    candidates: list[Candidate]
    decisions: list[Decision]
    receipts: list[Call]
    notes: list[str]
    failures: dict[str, int]
    """Why samples were lost, and how many to each cause."""
    halt: StoppedError | None
    """Why the plan was cut short: the budget, a provider, or an interrupt."""
    incomplete: bool
    """Whether running it again could give more."""
    shortfall: int
    """In a replay: candidates that the plan asked for and the recording lacks."""
    chain: list[TraceStep]

    def summary(self) -> dict[str, Any]:
        """What `abduce solve --json` prints."""
        keys = "status attempts rule program calls cost_usd spent_usd notes failures"
        return {key: self[key] for key in keys.split()} | {
            "new_calls": sum(not call.cached for call in self.receipts),
            "support": [self.support(index) for index in range(len(self.attempts))],
            "reasons": [[ballot.reasons for ballot in item.ballots] for item in self.decisions],
            "odd_example": odd_example(self.task, self.lead),
            "stopped": self.halt and str(self.halt),
            "ambiguity": self.ambiguity and _described(self.task, self.ambiguity),
        }

    def support(self, index: int) -> tuple[int, int]:
        """How many candidates gave the first attempt at a test input, of all that answered it."""
        ranks = self.decisions[index].ranks
        backers = _backers(self.task, self.decisions[index])
        return len(backers), sum(len(rank.backers) for rank in ranks)

    def __call__(self, value: Value) -> Value:
        """Raises `NoRuleError` with no program, and `ValueError` if it fails on `value`."""
        if self.lead is None or self.lead.program is None:
            raise NoRuleError("no program was found")
        if self.lead.fit and self.lead.fit.fault:
            raise NoRuleError(f"the program is no rule: {self.lead.fit.fault}")
        kind, trusted = self.task.kind, self.lead.is_search
        [outcome] = sandbox.shared().run(
            self.lead.program, [plain(value)], as_array=kind.takes_array, trusted=trusted
        )
        if outcome.error:
            raise ValueError(outcome.error)
        return kind.coerce(outcome.value)

    def __repr__(self) -> str:
        keys = "status", "answers", "rule", "cost_usd"
        return f"Result({', '.join(f'{key}={self[key]!r}' for key in keys)})"

    __str__ = __repr__


def conclude(
    task: Task,
    job: Job,
    candidates: list[Candidate],
    decisions: list[Decision],
    *,
    need_function: bool,
) -> Result:
    backing = [_backers(task, decision) for decision in decisions]
    agreement = Counter(id(candidate) for backers in backing for candidate in backers)
    lead = _lead(candidates, agreement, need_function or not task.test)
    if need_function and lead:
        decisions = [_led_by(task, lead, at, item) for at, item in enumerate(decisions)]
        agreement[id(lead)] = len(lead.answers)
    attempts = [decision.attempts for decision in decisions]
    ambiguity = _ambiguity(task, decisions)
    status = "unverified" if any(attempts) or lead else "unsolved"
    if lead and lead.verified and agreement[id(lead)] == len(task.test):
        status = "ambiguous" if ambiguity else "verified"
    elif task.test and not any(attempts) and not need_function:
        status = "unsolved"
    halt = job.halt
    if status == "unsolved" and job.failed_calls and not halt and not job.calls:
        halt = ProviderError(min(job.failed_calls))
    calls = sorted(job.calls)  # not in the order of arrival, which varies
    errors = [item.error for item in candidates if item.error and item.error != str(halt)]
    costed = with_shared_cost(candidates, [call for call in calls if call.step != "judge"])
    lead = next((new for old, new in zip(candidates, costed, strict=True) if old is lead), None)
    return Result(
        task=task,
        status=status,
        ambiguity=ambiguity,
        attempts=attempts,
        answers=[tries[0] if tries else None for tries in attempts],
        rule=(lead.rule or None) if lead else None,
        program=exported(lead) if lead and lead.program else None,
        calls=len(calls),
        cost_usd=math.fsum(call.cost_usd for call in calls),
        spent_usd=math.fsum(call.cost_usd for call in calls if not call.cached),
        lead=lead,
        candidates=costed,
        decisions=decisions,
        receipts=calls,
        notes=odd_example_notes(task, lead) + sorted(job.notes),
        failures=dict(sorted((Counter(errors) | Counter(job.failed_calls)).items())),
        halt=halt,
        incomplete=job.incomplete or job.halt is not None,
        shortfall=sum(job.shortfall),
        chain=_chain(task, lead, decisions),
    )


def _backers(task: Task, decision: Decision) -> tuple[Candidate, ...]:
    first = [task.kind.key(value) for value in decision.attempts[:1]]
    return next((rank.backers for rank in decision.ranks if rank.key in first), ())


def _ambiguity(task: Task, decisions: Sequence[Decision]) -> Ambiguity | None:
    split = {at: ranks for at, item in enumerate(decisions) if (ranks := contenders(item.ranks))}
    if not split:
        return None
    ask = max(split, key=lambda at: (sum(rank.proven for rank in split[at]), len(split[at])))
    first = [task.kind.key(value) for value in decisions[ask].attempts[:1]]
    ranks = sorted(split[ask], key=lambda rank: rank.key not in first)
    rival = next(backer for backer in ranks[1].backers if backer.verified)
    return Ambiguity(list(split), ask, [rank.value for rank in ranks], rival)


def _described(task: Task, ambiguity: Ambiguity) -> dict[str, Any]:
    inputs, ask, answers, rival = ambiguity
    return {
        "inputs": inputs,
        "ask": ask,
        "input": task.test[ask],
        "answers": answers,
        "rival_rule": rival.rule or None,
        "rival_program": exported(rival) if rival.program else None,
    }


def _lead(
    candidates: Sequence[Candidate], agreement: Counter[int], must_be_program: bool
) -> Candidate | None:
    """The candidate that best explains the final answers; the earliest of equals."""

    def merit(item: Candidate) -> tuple[float, ...]:
        fit = item.fit.passed / item.fit.total if item.fit else -1
        agrees = agreement[id(item)]
        if must_be_program:
            return fit, agrees, len(item.answers)
        return agrees > 0, not item.fails_training, item.verified, agrees, fit

    eligible = [
        item for item in candidates if item.program or (item.answers and not must_be_program)
    ]
    best = max(eligible, key=merit, default=None)
    # If the judges' own answer won, no candidate's rule leads to it.
    answered = any(item.answers for item in eligible)
    return None if best and answered and not must_be_program and not agreement[id(best)] else best


def _led_by(task: Task, lead: Candidate, index: int, decision: Decision) -> Decision:
    if index not in lead.answers:
        return decision._replace(attempts=[])
    key = task.kind.key(lead.answers[index])
    rivals = [rank.value for rank in decision.ranks if rank.key != key]
    return decision._replace(attempts=[lead.answers[index], *rivals[:1]])


def _chain(task: Task, lead: Candidate | None, decisions: Sequence[Decision]) -> list[TraceStep]:
    """Only the calls that led to the final answers, so that optimizers learn from no other."""
    chain = list(lead.chain) if lead else []
    for decision in decisions:
        winner = [task.kind.key(value) for value in decision.attempts[:1]]
        agreeing = (
            b for b in decision.ballots if b.picks and [task.kind.key(b.picks[0])] == winner
        )
        chain += next((ballot.chain for ballot in agreeing), ())
    return list({id(step): step for step in chain}.values())  # one call may judge many inputs
