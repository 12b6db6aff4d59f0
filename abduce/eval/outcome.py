"""What a run keeps of one task, besides its candidates: one line of results.jsonl."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel

from abduce.cache import digest
from abduce.errors import BudgetError
from abduce.eval.dataset import Problem
from abduce.eval.metrics import Grader
from abduce.eval.scores import TaskScore, score_task
from abduce.tasks import Value

if TYPE_CHECKING:
    from abduce.eval.harness import Scored
    from abduce.programs import Candidate, Result

NOT_REACHED = "the run stopped first"
NO_CHANNEL = "none"
"""Marks the line by which a recording tells that a task was run and yielded no candidate."""


class Usage(NamedTuple):
    step: str
    channel: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float


class Yield(NamedTuple):
    """What one source gave on a task. A try is one candidate at one test input."""

    channel: str
    model: str
    tries: int
    right: int
    cost_usd: float


class Verdict(BaseModel):
    picks: list[Any]
    reasons: str
    position: int | None
    shown: int


class Answered(BaseModel):
    """One test input."""

    index: int
    attempts: list[Any]
    solved: bool
    """Whether an attempt that counts has the full grade."""
    vote_solved: bool
    """Likewise, had the vote chosen the attempts."""
    right_channels: list[str]
    answers: int
    distinct: int
    claims: dict[str, tuple[int, int]]
    """Of the answers that verified programs gave, by origin: how many, and how many were wrong."""
    verdicts: list[Verdict]
    grades: dict[str, float] | None = None
    """Under a metric other than exact: the answers above 0, by their kind's key."""


class TaskOutcome(BaseModel):
    score: TaskScore
    status: str = "unsolved"
    unfinished: str | None = None
    """Why it has to be run again. Until then it scores zero, whatever its attempts."""
    rule: str | None = None
    program: str | None = None
    inputs: list[Answered] = []
    usage: list[Usage] = []
    sources: list[Yield] = []
    notes: list[str] = []
    failures: dict[str, int] = {}
    shortfall: int = 0
    replies: list[str] = []
    """A short name for each reply that it used, to tell when two runs rest on the same ones."""
    recorded: tuple[int, int] = (0, 0)
    """Where its candidates start and end in candidates.jsonl, in bytes."""

    @classmethod
    def missing(
        cls, grader: Grader, reason: str, inputs: Sequence[int] | None = None
    ) -> "TaskOutcome":
        return cls(score=score_task(grader, None, inputs), unfinished=reason)

    @classmethod
    def of(cls, scored: "Scored", inputs: Sequence[int]) -> "TaskOutcome":
        _, result, score, grader = scored
        unfinished = str(result.halt) if result.halt else None
        if isinstance(result.halt, BudgetError):
            unfinished = "the budget ran out"  # its own words differ from task to task
        if result.incomplete and not unfinished:
            unfinished = "; ".join(result.failures or result.notes)
        sources = _yields(grader, result.candidates, inputs)
        answered = [_answered(grader, result, index) for index in inputs]
        errors = [f"The metric raised {error}. That answer scored 0." for error in grader.errors]
        return cls(
            score=score,
            status=result.status,
            unfinished=unfinished,
            rule=result.rule,
            program=result.program,
            inputs=answered,
            usage=_usage(result),
            sources=sources,
            notes=[*result.notes, *sorted(errors)],
            failures=result.failures,
            shortfall=result.shortfall,
            replies=_replies(result),
        )

    def grade(self, problem: Problem, index: int, value: Value) -> float:
        """What the run's metric gave an answer to a test input, from 0 to 1."""
        answered = next((item for item in self.inputs if item.index == index), None)
        if answered is None or answered.grades is None:
            return Grader(problem).best(index, [value])
        return answered.grades.get(problem.task.kind.key(value), 0)


def _answered(grader: Grader, result: "Result", index: int) -> Answered:
    decision = result.decisions[index]
    channels: set[str] = set()
    claims: dict[str, tuple[int, int]] = {}
    for rank in decision.ranks:
        is_right = grader.best(index, [rank.value]) == 1
        for backer in rank.backers:
            if is_right:
                channels.add(backer.channel)
            if backer.verified and not backer.rival:
                origin = _origin(backer, index)
                given, wrong = claims.get(origin, (0, 0))
                claims[origin] = given + 1, wrong + (not is_right)
    counted = grader.metric.attempts
    solved = grader.best(index, decision.attempts[:counted]) == 1
    vote_solved = grader.best(index, [rank.value for rank in decision.ranks[:counted]]) == 1
    grades = {key: grade for key, grade in grader.grades[index].items() if grade}
    return Answered(
        index=index,
        attempts=decision.attempts,
        solved=solved,
        vote_solved=vote_solved,
        right_channels=sorted(channels),
        answers=sum(len(rank.backers) for rank in decision.ranks),
        distinct=len(decision.ranks),
        claims=claims,
        verdicts=[Verdict.model_validate(item, from_attributes=True) for item in decision.ballots],
        grades=grades if grader.metric.compare else None,
    )


def _origin(candidate: "Candidate", index: int) -> str:
    if not candidate.is_search:
        return "model"
    return "sure_search" if index in candidate.sure else "doubtful_search"


def _replies(result: "Result") -> list[str]:
    """A reply keeps the time that it took, to the nanosecond, wherever it is used again."""
    bought = (call for call in result.receipts if call.step != "replay")
    return [digest(call.input_tokens, call.output_tokens, call.seconds)[:12] for call in bought]


def _usage(result: "Result") -> list[Usage]:
    amounts = defaultdict(list)
    for call in result.receipts:
        amounts[call[:3]].append((1, call.input_tokens, call.output_tokens, call.cost_usd))
    return [
        Usage._make([*key, *map(sum, zip(*rows, strict=True))]) for key, rows in amounts.items()
    ]


def _yields(
    grader: Grader, candidates: Sequence["Candidate"], inputs: Sequence[int]
) -> list[Yield]:
    """With no tests, a try is a program, and it is right if it fits."""
    amounts = defaultdict(list)
    for item in candidates:
        if item.channel == NO_CHANNEL or item.rival:
            continue
        marks = [
            index in item.answers and grader.best(index, [item.answers[index]]) == 1
            for index in (inputs if item.asked is None else [item.asked])
        ] or [item.verified]
        amounts[item.channel, item.model].append((len(marks), sum(marks), item.cost.usd))
    return [
        Yield._make([*key, *map(sum, zip(*rows, strict=True))]) for key, rows in amounts.items()
    ]
