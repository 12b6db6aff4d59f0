"""The one space that Optuna searches, and the first trials that rules of thumb suggest."""

import math
from itertools import product
from typing import Any

import numpy as np
from optuna.trial import BaseTrial

from abduce.optimize.tuning.cascade import FREE_USD, Choices, Offer
from abduce.optimize.tuning.pool import Floats, Pool
from abduce.programs.plan import Select
from abduce.programs.stop import Stop

PRIOR = 4
"""In right answers: how much evidence it takes to move a source's skill halfway from average."""
LEAST_WEIGHT = 0.01
FIRST_STOPS = [("lead", 3), ("support", 4), ("lead", 2), ("agree", 2), ("lead", 5), ("lead", 1)]

Params = dict[str, Any]


class Space:
    """Samples are offered in order of their price for a right answer, which a trial bends.

    For each source a trial chooses the most `samples`, the `repairs`, and a `delay` that moves its
    samples back or forward. For the plan it chooses the stop rule, the judges, whether direct
    answers are `checked`, how far sources `interleave`, and how far that order and the vote's
    weights `trust` each source's record.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._names = [f"{at}.{item.source.channel}" for at, item in enumerate(pool.samples, 1)]
        self._prices = [
            [item.price(count) for count in range(1 + getattr(item.source, "repairs", 0))]
            for item in pool.samples
        ]
        self._has_programs = any(
            item.entries["proves"].any() for item in pool.samples if item.source.channel != "search"
        )
        self._has_suspects = any(
            ((item.entries["plausibility"] < 1) & (item.entries["vote"] > 0)).any()
            for item in pool.samples
        )
        counted = [(item, item.entries["vote"] > 0) for item in pool.samples]
        right = np.array([s.per_input(c * pool.grades[s.entries["answer"]]) for s, c in counted])
        self._vote_skill = _skills(right, np.array([s.per_input(c) for s, c in counted]))
        self._sample_skill = _skills(right, np.array([s.held.sum(axis=0) for s in pool.samples]))
        self.by_skill = np.argsort(-self._sample_skill, kind="stable").tolist()

    def suggest(self, trial: BaseTrial) -> Choices:
        interleave = trial.suggest_float("interleave", 0, 2)
        trust = trial.suggest_float("trust", 0, 3)
        checked = self._has_suspects and trial.suggest_categorical("checked", [False, True])
        stop, offers = self._stop(trial), []
        for at, (name, item) in enumerate(zip(self._names, self._pool.samples, strict=True)):
            weight = (self._vote_skill[at] / self._vote_skill.max()) ** trust
            # In hundredths, so that a plan reads well and a vote adds up exactly.
            changes: Params = {"weight": max(LEAST_WEIGHT, round(float(weight), 2))}
            if hasattr(item.source, "checked"):
                changes["checked"] = checked
            if most_repairs := len(self._prices[at]) - 1:
                changes["repairs"] = trial.suggest_int(f"{name}.repairs", 0, most_repairs)
            usd = self._prices[at][changes.get("repairs", 0)]
            offer = Offer(at, item.source.model_copy(update=changes), usd, stop)
            if item.source.channel == "search":
                is_trusted = trial.suggest_categorical("search.stops", [True, False])
                offers.append((-math.inf, offer._replace(stop=Stop(verified=is_trusted))))
                continue
            place = math.log(max(usd, FREE_USD) / self._sample_skill[at] ** trust)
            place += trial.suggest_float(f"{name}.delay", -3, 3)
            count = trial.suggest_int(f"{name}.samples", 0, len(item.held))
            offers += [(place + interleave * math.log1p(n), offer) for n in range(count)]
        offers.sort(key=lambda pair: pair[0])
        return Choices([offer for _, offer in offers], self._select(trial))

    def first_trials(self) -> list[Params]:
        """Rules of thumb. The first is the one that all others have to beat.

        They are a judge that beat the vote, plain cascades of programs, every source under the
        usual stop rules, and cascades of direct answers and the best sources alone, both checked
        and not.
        """
        usual, names = self.usual(), self._names
        programs, answers = list[Params](), list[Params]()
        sources = [item.source for item in self._pool.samples]
        for channel, best in {sources[at].channel: sources[at] for at in self.by_skill}.items():
            others = [name for at, name in enumerate(names) if sources[at].channel != channel]
            plain = usual | {f"{name}.samples": 0 for name in others} | {"interleave": 0.5}
            unrepaired = plain | {f"{name}.repairs": 0 for name in names}
            for params in (unrepaired, plain) if channel != "search" else ():
                cascades = answers if best.per_input else programs
                cascades += [params, params | {"level": 3, "verified": False}]
        mixed = [
            usual | {"stop": rule, "level": level, "verified": level <= 2, "trust": trust}
            for (rule, level), trust in product(FIRST_STOPS, (2, 1))
        ]
        judged = [usual | {"judge": model} for model in self._pool.verdicts]
        alone = [self.alone(at, len(self._pool.samples[at].held)) for at in self.by_skill[:2]]
        until_plausible = [
            params | {"checked": True, "level": level}
            for level in (0.5, 1.5)
            for params in [*alone, *answers[:1]]
            if self._has_suspects
        ]
        trials = judged + programs + mixed[:2] + until_plausible + answers + alone + mixed[2:]
        return [params for at, params in enumerate(trials) if params not in trials[:at]]

    def alone(self, at: int, samples: int) -> Params:
        """The trial in which one source is the only one that costs anything."""
        off = {f"{name}.{key}": 0 for name in self._names for key in ("samples", "repairs")}
        return self.usual() | off | {f"{self._names[at]}.samples": samples}

    def usual(self) -> Params:
        params: Params = {"interleave": 1, "trust": 1, "stop": "lead", "level": 2, "verified": True}
        params |= {"search.stops": True, "checked": False, "judge": None, "judges": 1, "doubt": 1}
        for name, item, prices in zip(self._names, self._pool.samples, self._prices, strict=True):
            params |= {f"{name}.delay": 0, f"{name}.samples": len(item.held)}
            params[f"{name}.repairs"] = len(prices) - 1
        return params

    def _stop(self, trial: BaseTrial) -> Stop:
        rule = trial.suggest_categorical("stop", ["lead", "agree", "support"])
        level = trial.suggest_float("level", 0.5, 8, log=True)
        verified = self._has_programs and trial.suggest_categorical("verified", [True, False])
        amount = math.ceil(level) if rule == "agree" else round(level, 1)
        return Stop.model_validate({rule: amount, "verified": verified})

    def _select(self, trial: BaseTrial) -> Select:
        if not (verdicts := self._pool.verdicts):
            return Select()
        model = trial.suggest_categorical("judge", [None, *verdicts])
        judges = trial.suggest_int("judges", 1, min(v.picks.shape[1] for v in verdicts.values()))
        threshold = round(trial.suggest_float("doubt", 0.5, 1), 2)
        judged = Select(by="judge", model=str(model), judges=judges, threshold=threshold)
        return judged if model else Select()


def _skills(right: Floats, tries: Floats) -> Floats:
    """How many times more often each source is right than all are on the same inputs.

    Rows are sources and columns inputs. Comparing within an input is fair to a source that only
    ran on hard ones.
    """
    ease = right.sum(axis=0) / np.maximum(tries.sum(axis=0), 1)
    return np.asarray((right.sum(axis=1) + PRIOR) / (tries @ ease + PRIOR))
