"""The one currency: what a channel makes, and what the vote and the judge choose between."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

from abduce.tasks import Value

TraceStep: TypeAlias = tuple[Any, dict[str, Any], Any]
"""DSPy's record of a call: predictor, inputs, prediction."""


class Call(NamedTuple):
    """One reply that a result used, bought now or earlier."""

    step: str
    channel: str
    model: str
    input_tokens: int
    output_tokens: int
    cost_usd: float
    seconds: float
    cached: bool


class Cost(NamedTuple):
    usd: float = 0.0
    input_tokens: float = 0
    output_tokens: float = 0
    seconds: float = 0.0

    @classmethod
    def of(cls, calls: Sequence[Call]) -> "Cost":
        return cls().plus(
            *(
                cls(call.cost_usd, call.input_tokens, call.output_tokens, call.seconds)
                for call in calls
            )
        )

    def plus(self, *others: "Cost") -> "Cost":
        return Cost(*map(sum, zip(self, *others, strict=True)))

    def split(self, ways: int) -> "Cost":
        return Cost(*(amount / ways for amount in self))


class Fit(NamedTuple):
    """How a program did on the training examples."""

    passed: int
    total: int
    failure: str = ""
    """The first failing example, in words that a model can repair from."""
    behaviour: str = ""
    """Equal for two programs that return the same on every training example."""
    fault: str = ""
    """Why it is no rule, though it gives every example's output. It then counts as passing none."""


@dataclass(frozen=True)
class Exchange:
    """One call of a step, and what came of it."""

    id: str
    """Names it in the sample names of the calls that build on it."""
    model: str = ""
    output: Any = None
    """The signature's typed output; None if the call failed or its reply was unreadable."""
    error: str | None = None
    reply: str = ""
    cost: Cost = Cost()  # noqa: RUF009
    number: int = 0
    """Its place among the samples that were asked for together."""
    chain: tuple[TraceStep, ...] = ()
    """DSPy's records of the calls that led to it, and then of itself."""
    earlier: tuple[TraceStep, ...] = ()
    """The same without itself."""
    predictor: Any = None
    """Whose call it was, if it failed: a failed call is in no chain."""
    jobs: frozenset[Any] = frozenset()
    """Those that paid for it and for what led to it, where `select` finds the whole bill."""


@dataclass(frozen=True)
class Candidate:
    """Answers to a task, or a program that gives them, with where it came from and its cost."""

    channel: str = ""
    model: str = ""
    sample: int = 0
    """Numbered across the plan, for its channel, model and variant. A repair keeps its parent's."""
    answers: Mapping[int, Value] = field(default_factory=dict)
    """By test index. An input that it failed on, or was not asked about, is absent."""
    asked: int | None = None
    """The one test input that it was made for, if it is not a program for all of them."""
    rule: str = ""
    hypothesis: str | None = None
    program: str | None = None
    fit: Fit | None = None
    repairs: int = 0
    trace: str = ""
    error: str | None = None
    """Why it has no answer and no program."""
    sure: frozenset[int] = frozenset()
    """For the built-in search: the test inputs on which its evidence is strong."""
    rival: bool = False
    """For the built-in search: whether a simpler rule came before this one."""
    odd: tuple[int, Value] | None = None
    """For the built-in search: the index of the one example that it misses, and its answer."""
    weight: float = 1.0
    """As its source weighs it."""
    default_model: bool = False
    """Whether its source left the choice of model to the config."""
    cost: Cost = Cost()  # noqa: RUF009
    """Of its own calls, and an equal part of those that its source shared."""
    variant: Mapping[str, Any] | None = None
    """Its source's options, less those that only say how much to buy. None if they are unknown."""
    origin: Exchange = field(default=Exchange(""), compare=False, repr=False)
    """The call that made it."""

    @property
    def chain(self) -> tuple[TraceStep, ...]:
        """The calls that led to it, which an optimizer may learn from."""
        return self.origin.chain

    @property
    def verified(self) -> bool:
        return self.fit is not None and self.fit.passed == self.fit.total

    @property
    def fails_training(self) -> bool:
        return self.fit is not None and not self.verified

    @property
    def is_search(self) -> bool:
        return self.channel == "search"


def with_shared_cost(candidates: list[Candidate], calls: Sequence[Call]) -> list[Candidate]:
    """Each with an equal part of the calls that belong to none of them, such as proposals."""
    total, own = Cost.of(sorted(calls)), Cost().plus(*(item.cost for item in candidates))
    if not candidates or total.input_tokens + total.output_tokens <= sum(own[1:3]) + 0.5:
        return candidates
    part = Cost(*(max(0, a - b) for a, b in zip(total, own, strict=True))).split(len(candidates))
    return [replace(candidate, cost=candidate.cost.plus(part)) for candidate in candidates]
