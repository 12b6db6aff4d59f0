"""A plan is data: stages of sources, a stop rule after each, and a selector."""

import inspect
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializeAsAny,
    field_validator,
    model_validator,
)

from abduce.errors import InputError
from abduce.programs.channels import CHANNELS, Channel
from abduce.programs.channels.hypothesis import HypothesisSource
from abduce.programs.source import Need, Share, Source
from abduce.programs.steps import AnswerTogether, Judge
from abduce.programs.steps.direct import calls_a_sample
from abduce.programs.steps.judge import Traces
from abduce.programs.stop import Stop
from abduce.tasks import KINDS, Task
from abduce.tasks.plugins import Extensions, extensions
from abduce.tasks.settings import Settings, added, read_toml, validated

DEFAULT_PLAN = "auto"
SELECTORS: Extensions[Any] = extensions("abduce.selectors", {"vote": None, "judge": Judge})


def _of_its_channel(source: Any) -> Any:
    """In Python, `channel` may be a class in place of its name."""
    if not isinstance(source, dict):
        return source
    name = source.get("channel")
    if isinstance(name, type) and issubclass(name, Channel):
        name = CHANNELS.add(name.settings.model_fields["channel"].default, name)
    return CHANNELS.named(name).settings.model_validate(source | {"channel": name})


class Stage(Settings):
    sources: tuple[Annotated[SerializeAsAny[Source], BeforeValidator(_of_its_channel)], ...] = (
        Field(min_length=1, max_length=64)
    )
    stop: Stop = Stop()
    kinds: tuple[Annotated[str, AfterValidator(lambda name: KINDS.named(name).name)], ...] = added(
        ()
    )
    """The kinds of task that it runs for; empty for all."""

    def runs_for(self, task: Task) -> bool:
        return not self.kinds or task.kind.name in self.kinds


class Select(Settings):
    """Other keys are the options of another package's selector."""

    model_config = ConfigDict(extra="allow")

    by: str = "vote"
    judges: int = Field(default=3, ge=1, le=32)
    model: str | None = None
    threshold: float = Field(default=1.0, gt=0, le=1)
    """The judges are skipped when the leading answer has this share of the vote."""
    traces: Traces = added("full")

    @field_validator("by", mode="before")
    @classmethod
    def _known(cls, by: Any) -> Any:
        """In Python, `by` may be a class in place of its name."""
        if isinstance(by, type):
            by = SELECTORS.add(by.__name__.lower(), by)
        SELECTORS.named(by)
        return by

    @model_validator(mode="after")
    def _takes_its_options(self) -> Self:
        is_ours = self.by in SELECTORS.built_in
        taken = {} if is_ours else inspect.signature(SELECTORS[self.by].__init__).parameters
        if unknown := (self.model_extra or {}).keys() - taken.keys():
            raise ValueError(f"unknown key {min(unknown)}: {self.by} has no such option")
        return self

    def module(self) -> Any:
        """A new selector; None for the plain vote."""
        if self.by == "judge":
            return Judge(self.judges, threshold=self.threshold, traces=self.traces)
        selector = SELECTORS[self.by]
        return selector and selector(**(self.model_extra or {}))

    @property
    def share(self) -> Share:
        return Share(Source(channel=self.by, model=self.model))


class Plan(Settings):
    description: str = ""
    stage: tuple[Stage, ...] = Field(min_length=1, max_length=256)
    select: Select = Select()

    @property
    def sources(self) -> list[Source]:
        return [source for stage in self.stage for source in stage.sources]

    @property
    def asks_for_picks(self) -> bool:
        return any(source.filter == "human" for source in self._hypothesis_sources())

    def check_hypotheses(self, *, given: bool, option: str) -> None:
        """Refuse a rule in words that would be ignored, or its absence if nothing else can run."""
        sources = self._hypothesis_sources()
        if given and not sources:
            raise InputError(f"this plan has no use for {option}: try the plan human-written")
        if not given and sum(not source.hypotheses for source in sources) == len(self.sources):
            raise InputError(f"this plan starts from a rule in words: give it with {option}")

    def _hypothesis_sources(self) -> list[HypothesisSource]:
        return [source for source in self.sources if isinstance(source, HypothesisSource)]

    def judge_needs(self) -> list[Need]:
        if self.select.by != "judge":
            return []
        traces = sum(
            need.calls
            for source in self.sources
            for need in source.needs()
            if need.step is not AnswerTogether
        )
        return [Need(Judge, self.select.judges, rules=traces + 4, replies=traces)]

    def most_calls(self, inputs: int = 1) -> int:
        """For a task with so many test inputs, if none fails and is sent again."""
        return inputs * sum(need.calls for need in self.judge_needs()) + sum(
            need.calls * (calls_a_sample(need.step, inputs) if source.per_input else 1)
            for source in self.sources
            for need in source.needs()
        )


def presets() -> dict[str, Path]:
    folder = Path(str(files("abduce.programs") / "plans"))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_plan(plan: Plan | dict[str, Any] | Path | str) -> Plan:
    """From a preset's name, a TOML file, or the same data as a dict."""
    if isinstance(plan, Plan):
        return plan
    if isinstance(plan, dict):
        return validated(Plan, plan, "the plan")
    path = presets().get(str(plan), Path(plan))
    if not path.exists():
        raise InputError(
            f"unknown plan {str(plan)!r}: give a file, or one of {', '.join(presets())}"
        )
    return validated(Plan, read_toml(path), str(plan))
