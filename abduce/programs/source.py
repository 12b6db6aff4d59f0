"""A source is a channel with its options, as a plan writes it. A share is its part on one model."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeAlias

from pydantic import Field, NonNegativeFloat

from abduce.programs.candidate import Candidate
from abduce.tasks import Task
from abduce.tasks.settings import Settings

if TYPE_CHECKING:
    from abduce.programs.steps import Step

EVERY_MODEL = "*"
MAX_SAMPLES = 1024

View: TypeAlias = Literal["cells", "objects"]
Tunable: TypeAlias = dict[str, range | tuple[Any, ...]]


class Need(NamedTuple):
    """The most calls of one step, and the most earlier output that each one's prompt carries."""

    step: "type[Step]"
    calls: int
    rules: int = 0
    replies: int = 0


class Requests(NamedTuple):
    """A source's calls that build on no other. They are numbered across the plan."""

    need: Need
    options: str
    """Those that shape the request. Sources with other options number their samples apart."""
    mark: str = ""
    """Added to the samples' names, so that no other channel that has this step shares them."""


class Source(Settings):
    """The options of a channel. A subclass gives `channel` its name, and adds its own fields."""

    channel: str
    model: str | None = None
    weight: NonNegativeFloat = 1.0

    tunable: ClassVar[Tunable] = {}
    """The options that `abduce tune` may change, each with its range or its choices.

    `samples` and `repairs` set the most that it buys. Any other option is tried at each of its
    values, or at five spread over them, while the rest stay as the starting plan has them.
    """
    per_input: ClassVar[bool] = False
    """Whether it answers each test input apart, instead of writing a program for them all."""
    needs_picture: ClassVar[bool] = False

    def needs(self) -> list[Need]:
        """The steps that it calls, for dry runs and for the choice of models. Empty if it is free.

        Its candidates are credited to the model of the first.
        """
        return []

    @property
    def slots(self) -> int:
        """The most candidates it makes for one test input, repairs aside."""
        return MAX_SAMPLES

    @property
    def variant(self) -> dict[str, Any]:
        """Its options that change what a candidate is, where they differ from the defaults."""
        amounts = {"channel", "model", "weight", "checked", "samples", "repairs"}
        return self.model_dump(mode="json", exclude_defaults=True, exclude=amounts)

    def shown(self, task: Task) -> Task | None:
        """The task as its steps get it. None if it does not apply to this one."""
        return task

    def weight_of(self, task: Task, candidate: Candidate) -> float:
        """How much one of its candidates counts in the vote."""
        return self.weight

    def first_requests(self) -> Requests:
        most = max(need.calls for need in self.needs())
        return Requests(self.needs()[0]._replace(calls=most), self.channel, f":{self.channel}")


class SampledSource(Source):
    """A source of independent samples, which can be dealt out to several models."""

    samples: int = Field(default=1, ge=0, le=MAX_SAMPLES)

    tunable: ClassVar[Tunable] = {"samples": range(65)}

    @property
    def slots(self) -> int:
        return self.samples


@dataclass(frozen=True)
class Share:
    source: Source
    """With the model and the number of samples of this share."""
    turn: int = 0
    turns: int = 1
    """The samples are dealt out in turn to this many models."""
    model: str | None = None
    """The one that its candidates are credited to."""
    request: Hashable = None
    """Equal for shares that send the same request to the same model."""
    mark: str = ""
    first_request: int = 0
    """Counts samples of the same request, so that a later source never reuses a reply."""
    first_slot: int = 0
    """Counts candidates of the same channel, model and variant, as recordings do."""
    any_variant: bool = False
    """Whether all variants count as one."""
    open: Sequence[int] | None = None
    """The test inputs that no stop rule has settled; None for all."""


def dealt(source: Source, models: Sequence[str]) -> list[Share]:
    """The source's samples, to each of `models` in turn. One with no samples goes to the first."""
    if not isinstance(source, SampledSource):
        return [Share(source.model_copy(update={"model": models[0]}), model=models[0])]
    shares = []
    for turn, model in enumerate(models):
        samples = len(range(turn, source.samples, len(models)))
        part = source.model_copy(update={"model": model, "samples": samples})
        shares.append(Share(part, turn, len(models), model))
    return shares
