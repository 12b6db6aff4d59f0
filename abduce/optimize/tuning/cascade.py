"""Turns one trial's choices into a plan that fills the price, by replaying the pool."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from abduce.optimize.tuning.pool import MOST_SAMPLES, NO_ANSWER, Floats, Pool
from abduce.optimize.tuning.sources import repeated
from abduce.optimize.tuning.tally import Tally
from abduce.programs import Plan
from abduce.programs.plan import Select, Stage
from abduce.programs.source import Source
from abduce.programs.stop import Stop

STAGE_SHARE = 0.15
"""Samples share a stage while it is at most this share of the price so far: each one is a wait."""
PRICE_MARGIN = 0.25
"""In standard errors. It is small because plans, being whole samples, seldom fill the price."""
MOST_SOURCES = 64
FREE_USD = 1e-12


class Offer(NamedTuple):
    """One more sample that a plan may ask for."""

    at: int
    """Its source's place in the pool."""
    source: Source
    """With the weight, the check and the repairs chosen for it."""
    usd: float
    stop: Stop
    """For a stage that ends with it."""


class Choices(NamedTuple):
    offers: Sequence[Offer]
    select: Select


class Cascade(NamedTuple):
    """The offers that were taken, each with its stage, and how they did by task."""

    select: Select
    taken: list[tuple[int, Offer]]
    scores: Floats
    costs: Floats
    samples: int
    """How many it drew, over all inputs and orders."""

    @property
    def price(self) -> float:
        return safe_price(self.costs)

    def plan(self) -> Plan:
        stages = []
        for number, pairs in groupby(self.taken, key=lambda pair: pair[0]):
            offers, sources = [offer for _, offer in pairs], []
            for source, alike in groupby(offer.source for offer in offers):
                sources += repeated(source, len(list(alike)))
            stop = Stop() if number == self.taken[-1][0] else offers[-1].stop
            stages.append(Stage(sources=tuple(sources), stop=stop))
        return Plan(stage=tuple(stages), select=self.select)


def standard_error(values: Floats) -> float:
    return float(values.std() / np.sqrt(max(1, len(values) - 1)))


def safe_price(costs: Floats) -> float:
    """The mean cost a task and a margin, since other tasks will not cost the same."""
    return round(float(costs.mean()) + PRICE_MARGIN * standard_error(costs), 12)


def fill(pool: Pool, choices: Choices, price: float, *, trim: bool = True) -> Cascade | None:
    """The longest plan that keeps to the price, less any last samples that are unlikely to help.

    It is never the built-in search alone, unless the pool has nothing else.
    """
    only_search = all(item.source.channel == "search" for item in pool.samples)
    plans = [
        plan
        for plan in growing(pool, choices, price)
        if plan.price <= price and (only_search or plan.taken[-1][1].source.channel != "search")
    ]
    if not plans:
        return None
    return _trimmed(plans) if trim else plans[-1]


def _trimmed(plans: Sequence[Cascade]) -> Cascade:
    """Past the last sample that changed a score, each source gets at most as many samples again.

    Few of the pool's tasks get that far, so that they gained nothing says little of other tasks.
    """
    kept = len(plans) - 1
    while kept and np.allclose(plans[kept - 1].scores, plans[kept].scores):
        kept -= 1
    allowed = Counter(offer.at for _, offer in plans[kept].taken)
    while kept + 1 < len(plans) and plans[kept].scores.mean() < 1:
        _, offer = plans[kept + 1].taken[-1]
        if not allowed[offer.at]:
            break
        allowed[offer.at] -= 1
        kept += 1
    return plans[kept]


def growing(pool: Pool, choices: Choices, price: float) -> Iterator[Cascade]:
    """The plan after each offer that it takes. It passes over those that would break the price,
    and those that the pool lacks for most of the inputs that would ask for them.
    """
    starts = np.cumsum(pool.sizes) - pool.sizes

    def by_task(rows: Floats | NDArray[np.bool_]) -> Floats:
        return np.add.reduceat(rows.reshape(-1, pool.orders), starts, dtype=float)

    tally, drawn = Tally(pool), Counter[int]()
    is_open = task_is_open = np.ones(pool.sizes.sum() * pool.orders, bool)
    usd = np.zeros(len(is_open))
    taken: list[tuple[int, Offer]] = []
    stage, in_stage, total_usd, used = 0, list[float](), 0.0, 0
    for offer in choices.offers:
        next_usd = max(offer.usd, FREE_USD)
        is_large = sum(in_stage) + next_usd > STAGE_SHARE * (total_usd + next_usd)
        if in_stage and (is_large or len(in_stage) == MOST_SOURCES):
            is_open = is_open & ~tally.reached(taken[-1][1].stop)
            task_is_open = np.repeat(by_task(is_open) > 0, pool.sizes, axis=0).ravel()
            # A stage after which nothing stops would only be a wait.
            if not (is_open.all() and taken[-1][1].source.needs() and len(in_stage) < MOST_SOURCES):
                stage, in_stage = stage + 1, []
        samples = pool.samples[offer.at]
        is_held = np.repeat(samples.held[drawn[offer.at]], pool.orders)
        entries = samples.entries[drawn[offer.at]].reshape(-1, len(is_open))
        # A program bought for one input of a task also votes on those that have stopped.
        bought = np.where(entries["shared"], task_is_open, is_open)
        bought &= entries["repairs"] <= getattr(offer.source, "repairs", 0)
        then_usd = usd + (entries["usd"] * bought).sum(axis=0)
        is_known = 2 * (is_held & is_open).sum() >= is_open.sum()
        if not is_known or safe_price(by_task(then_usd).mean(axis=1)) > price:
            continue
        for candidates, votes in zip(entries, bought, strict=True):
            rows = np.flatnonzero(votes & (candidates["answer"] != NO_ANSWER))
            tally.add(rows, candidates[rows], offer.source)
        usd, total_usd, taken = then_usd, total_usd + next_usd, [*taken, (stage, offer)]
        in_stage.append(next_usd)
        drawn[offer.at] += 1
        used += int(is_open.sum())
        grades, judges_usd = tally.decide(choices.select)
        scores, costs = by_task(grades).mean(axis=1), by_task(usd + judges_usd).mean(axis=1)
        yield Cascade(choices.select, taken, scores / pool.sizes, costs, used)
        if len(taken) == MOST_SAMPLES or not is_open.any():
            return
