"""The sources that a pool may hold. Each asks for one sample, and a plan repeats it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, TypeAlias

from pydantic import ValidationError

from abduce.programs import Candidate, Solver
from abduce.programs.channels import CHANNELS
from abduce.programs.source import Source
from abduce.programs.steps.repair import MAX_REPAIRS

USUAL_CHANNELS = "text", "spelled", "code", "hypothesis"
MOST_VALUES = 5

Drawn: TypeAlias = dict[Source, dict[str, list[Candidate]]]
"""By source and task id."""


def on_offer(start: Solver, channels: Sequence[str] | None) -> list[Source]:
    """The start's sources and the usual channels on every model, then the start's variations."""
    own = [item for item in start.plan.sources if channels is None or item.channel in channels]
    absent = [name for name in channels or USUAL_CHANNELS if name not in {s.channel for s in own}]
    others = [CHANNELS[name].settings(channel=name) for name in absent]
    varied = [variation for item in own for variation in _variations(item)]
    offered = []
    for source in [*own, *others, *varied]:
        repairs = max([getattr(source, "repairs", 0), *source.tunable.get("repairs", ())])
        for model in start.runtime.backend.names() if source.needs() else [None]:
            # Checked, so that more is bought where the answers so far break a pattern.
            offered.append(
                _one_sample(source.channel, model, source.variant, repairs, checked=True)
            )
    return list(dict.fromkeys(offered))


def recorded(candidates: Mapping[str, Sequence[Candidate]]) -> Drawn:
    """Each task's candidates under the source that would make them, if a plan can name one."""

    def origin(item: Candidate) -> tuple[str, str, str]:
        return item.channel, item.model, repr(item.variant or {})

    drawn: Drawn = defaultdict(lambda: defaultdict(list))
    made = [(item, id) for id, items in candidates.items() for item in items]
    made.sort(key=lambda pair: origin(pair[0]))
    for (channel, model, _), group in groupby(made, key=lambda pair: origin(pair[0])):
        alike = [(item, id) for item, id in group if item.repairs <= MAX_REPAIRS]
        if alike and channel in CHANNELS and channel != "recorded":
            variant, repairs = alike[0][0].variant or {}, max(item.repairs for item, _ in alike)
            with suppress(ValidationError):
                source = _one_sample(channel, model, variant, repairs)
                for item, id in alike:
                    drawn[source][id].append(item)
    return drawn


def repeated(source: Source, times: int) -> list[Source]:
    """So many samples. Those with repairs stay apart, as one source repairs only if all fail."""
    if hasattr(source, "samples") and not getattr(source, "repairs", 0):
        return [source.model_copy(update={"samples": times})]
    return [source] * times


def _one_sample(
    channel: str,
    model: str | None,
    variant: Mapping[str, Any],
    repairs: int,
    *,
    checked: bool = False,
) -> Source:
    settings = CHANNELS[channel].settings
    amounts = {"samples": 1, "repairs": repairs, "checked": checked}
    if channel == "hypothesis":
        amounts["hypotheses"] = 1
    known = {name: count for name, count in amounts.items() if name in settings.model_fields}
    source = settings.model_validate({**known, **variant})
    return source.model_copy(update={"model": model}) if source.needs() else source


def _variations(source: Source) -> Iterator[Source]:
    for option, values in source.tunable.items():
        last, count = len(values) - 1, min(len(values), MOST_VALUES)
        for place in range(count):
            value = values[round(place * last / max(1, count - 1))]
            with suppress(ValidationError):  # it may not go with the other options
                yield source.model_validate(dict(source) | {option: value})
