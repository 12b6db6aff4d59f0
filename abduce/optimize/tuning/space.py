"""The plans that a live search may try: the starting plan's sources, resized and rearranged.

Counts double from one level to the next, so trials ask for the same few sets of samples.
"""

from collections import defaultdict
from collections.abc import Mapping
from random import Random
from typing import Any

from optuna.trial import BaseTrial

from abduce.programs import Plan, Solver
from abduce.programs.channels import CHANNELS
from abduce.programs.channels.hypothesis import HypothesisSource
from abduce.programs.plan import Stage
from abduce.programs.source import MAX_SAMPLES, Source
from abduce.programs.stop import Stop

ALWAYS_ON_OFFER: dict[str, dict[str, Any]] = {
    "code": {"samples": 2},
    "text": {"samples": 2},
    "hypothesis": {"hypotheses": 4, "filter": "summarize", "keep": 2},
}
LEAST_STAGES = 3
MOST_REPAIRS = 2
KNOBS_A_MOVE = 4
STOPS = {
    "verified": Stop(verified=True, agree=3),
    "agree 2": Stop(agree=2),
    "lead 1": Stop(lead=1),
    "lead 2": Stop(lead=2),
    "lead 3": Stop(lead=3),
    "support 4": Stop(lead=3, support=4),
}

Options = Mapping[str, list[Any]]
"""Each knob's values, the starting plan's first. Numbers are searched in order of size."""


class Space:
    def __init__(self, start: Solver) -> None:
        plan = start.plan
        self._free = tuple(source for source in plan.sources if not source.needs())
        paid = [stage for stage in plan.stage if any(item.needs() for item in stage.sources)]
        placed = [
            (number, source)
            for number, stage in enumerate(paid, 1)
            for source in stage.sources
            if source.needs()
        ]
        absent = ALWAYS_ON_OFFER.keys() - {source.channel for _, source in placed}
        placed += [(0, CHANNELS[at].settings(**ALWAYS_ON_OFFER[at])) for at in sorted(absent)]
        self._sources = {f"{at}.{item.channel}": item for at, (_, item) in enumerate(placed, 1)}
        own = (stage.stop for stage in paid if stage.stop != Stop())
        self._stops = {"start": next(own, Stop()), **STOPS}
        repairs = max(getattr(source, "repairs", 0) for _, source in placed)
        options: dict[str, list[Any]] = {
            "stop": list(self._stops),
            "repairs": [repairs, *range(MOST_REPAIRS + 1)],
            "search.stops": ["yes", "no"] if self._free else ["yes"],
        }
        stages = range(1, max(LEAST_STAGES, len(paid)) + 1)
        for name, (number, source) in zip(self._sources, placed, strict=True):
            own_options = {"stage": [number or stages[-1], *stages]}
            own_options |= _options(source, start, is_used=bool(number))
            options |= {f"{name}.{key}": values for key, values in own_options.items()}
        self._options: Options = {key: [*dict.fromkeys(values)] for key, values in options.items()}

    def first_trials(self) -> list[dict[str, Any]]:
        """The nearest to the starting plan, then the least that each model can do."""
        start = {key: values[0] for key, values in self._options.items()}
        off = start | {f"{name}.count": 0 for name in self._sources} | {"repairs": 0}
        trials = [start]
        for channel in ("text", "code"):
            name = next(name for name, item in self._sources.items() if item.channel == channel)
            for model in self._options[f"{name}.model"]:
                trials.append(off | {f"{name}.count": 1, f"{name}.model": model})
        return [self._params(settings) for settings in trials]

    def neighbour(self, params: dict[str, Any], chance: Random) -> dict[str, Any]:
        """`params` with a few knobs set anew."""
        drawn = self._params({key: chance.choice(values) for key, values in self._options.items()})
        return params | dict(chance.sample(list(drawn.items()), KNOBS_A_MOVE))

    def suggest(self, trial: BaseTrial) -> Plan:
        settings = {}
        for key, values in self._options.items():
            if len(values) == 1:
                settings[key] = values[0]
            elif isinstance(values[0], int):
                settings[key] = sorted(values)[trial.suggest_int(key, 0, len(values) - 1)]
            else:
                settings[key] = trial.suggest_categorical(key, values)
        return self._plan(settings)

    def _params(self, settings: dict[str, Any]) -> dict[str, Any]:
        return {
            key: sorted(values).index(settings[key])
            if isinstance(values[0], int)
            else settings[key]
            for key, values in self._options.items()
            if len(values) > 1
        }

    def _plan(self, settings: dict[str, Any]) -> Plan:
        used = [name for name in self._sources if settings[f"{name}.count"]]
        by_stage: dict[int, list[Source]] = defaultdict(list)
        for name in used or list(self._sources)[:1]:
            by_stage[settings[f"{name}.stage"]].append(self._source(name, settings))
        *early, last = (tuple(by_stage[number]) for number in sorted(by_stage))
        stages = [Stage(sources=sources, stop=self._stops[settings["stop"]]) for sources in early]
        if self._free:
            stop = Stop(verified=settings["search.stops"] == "yes")
            stages.insert(0, Stage(sources=self._free, stop=stop))
        return Plan(stage=(*stages, Stage(sources=last)))

    def _source(self, name: str, settings: dict[str, Any]) -> Source:
        source = self._sources[name]
        count = settings[f"{name}.count"] or 1
        changes = {"model": settings[f"{name}.model"]}
        if hasattr(source, "repairs") and not getattr(source, "tool", False):
            changes["repairs"] = settings["repairs"]
        if not isinstance(source, HypothesisSource):
            return source.model_copy(update=changes | {"samples": count})
        keep = settings[f"{name}.keep"]
        reduction = "rank" if source.filter == "rank" else "summarize"
        changes |= {"filter": reduction, "keep": keep} if keep < count else {"filter": "none"}
        changes |= {"hypotheses": count, "programs": settings[f"{name}.programs"]}
        return source.model_copy(update=changes)


def _options(source: Source, start: Solver, *, is_used: bool) -> dict[str, list[Any]]:
    runtime = start.runtime
    by_role = runtime.backend.model(source.needs()[0].step.role)
    others = [name for name in runtime.backend.names() if by_role and name != by_role.name]
    options: dict[str, list[Any]] = {"model": [source.model, *([None, *others] if others else [])]}
    if isinstance(source, HypothesisSource):
        # A summary depends on the whole set of proposals, so there are few sets and sizes.
        counts = _levels(source.hypotheses)
        options["keep"] = [source.kept, max(1, source.kept // 2)]
        options["programs"] = _levels(source.programs)
    else:
        counts = _levels(source.slots)
    return options | {"count": [*counts, 0] if is_used else [0, *counts]}


def _levels(count: int) -> list[int]:
    """From 1 to twice `count`, which comes first."""
    halves = [count >> shift for shift in range(count.bit_length())]
    return [*halves, 1, min(2 * max(count, 1), MAX_SAMPLES)]
