"""The one currency: what a channel makes, and what the vote and the judge choose between."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Candidate:
    channel: str
    model: str
    sample: int
    """Numbered across the plan, for this channel and model. A repair keeps its parent's."""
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
    weight: float = 1.0
    """Its source's."""
    default_model: bool = False
    """Whether its source left the choice of model to the config."""
    cost: Cost = Cost()  # noqa: RUF009
    """Of its own calls, and an equal part of those that its source shared."""
    chain: tuple[TraceStep, ...] = field(default=(), compare=False, repr=False)
    """The calls that led to it, which an optimizer may learn from."""

    @property
    def verified(self) -> bool:
        return self.fit is not None and self.fit.passed == self.fit.total

    @property
    def fails_training(self) -> bool:
        return self.fit is not None and not self.verified

    @property
    def is_search(self) -> bool:
        return self.channel == "search"
