"""A family of plans in one order: each rung adds the sample that is worth most for its price."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from abduce.optimize.tuning.estimates import as_weight, skills
from abduce.optimize.tuning.pool import MOST_SAMPLES, RIGHT, Pool
from abduce.programs import Plan
from abduce.programs.plan import Stage
from abduce.programs.stop import Stop

STAGE_GROWTH = 0.15
"""A stage is at least this share of the price so far, since each one is a wait."""
MOST_SOURCES = 64
FREE_USD = 1e-12


class Knobs(NamedTuple):
    focus: float = 2.0
    """How far accuracy outweighs price in choosing the next sample."""
    spread: float = 1.0
    """How fast a source's further samples lose their worth."""
    trust: float = 1.0
    """How far the vote's weights follow accuracy; at 0 they are equal."""
    lead: float = 3.0
    support: float = 4.5
    """The stop rules of those names, in votes of the best source."""


RANGES = {
    "focus": (1.0, 3.0),
    "spread": (0.5, 1.5),
    "trust": (0.5, 1.5),
    "lead": (1.0, 5.0),
    "support": (2.0, 7.0),
}


class Record(NamedTuple):
    """Of each shelf of a pool."""

    skill: list[float]
    answer_rate: list[float]
    price: list[float]
    depth: list[int]
    heft: list[float]
    """The most that one sample votes."""

    @classmethod
    def of(cls, pool: Pool) -> "Record":
        shelves = pool.shelves
        counted = [(shelf, shelf.entries["heft"] > 0) for shelf in shelves]
        votes = np.array([shelf.per_input(voted) for shelf, voted in counted])
        right = np.array([s.per_input(v & (s.entries["answer"] == RIGHT)) for s, v in counted])
        drawn = np.array([shelf.held.sum() for shelf in shelves])
        return cls(
            skills(right, votes, [shelf.origin.model for shelf in shelves]).tolist(),
            ((votes.sum(axis=1) + 1) / (drawn + 1)).tolist(),
            [shelf.price for shelf in shelves],
            [shelf.depth for shelf in shelves],
            [float(shelf.entries["heft"].sum(axis=1).max()) for shelf in shelves],
        )


class Rung(NamedTuple):
    stage: int
    shelf: int


@dataclass(frozen=True)
class Ladder:
    rungs: list[Rung]
    """Within a stage, the rungs of one shelf are adjacent."""
    weights: list[float]
    """By shelf."""
    stop: Stop

    @classmethod
    def build(cls, record: Record, knobs: Knobs, shelves: list[int]) -> "Ladder":
        """Over these shelves of the pool that `record` describes."""

        def cost_of_worth(offer: tuple[int, int]) -> float:
            shelf, number = offer
            worth = (record.skill[shelf] * record.answer_rate[shelf]) ** knobs.focus
            return float(max(record.price[shelf], FREE_USD) * number**knobs.spread / worth)

        best = max(record.skill[shelf] for shelf in shelves)
        weights = [as_weight((skill / best) ** knobs.trust) for skill in record.skill]
        offers = [(at, number + 1) for at in shelves for number in range(record.depth[at])]
        lead, support = round(knobs.lead, 1), round(knobs.support, 1)
        stages: list[list[int]] = [[]]
        price = votes = price_before = 0.0
        for shelf, _ in sorted(offers, key=cost_of_worth)[:MOST_SAMPLES]:
            stages[-1].append(shelf)
            price += record.price[shelf]
            votes += record.heft[shelf] * weights[shelf]
            can_stop = votes >= min(lead, support) and price - price_before >= STAGE_GROWTH * price
            if can_stop or len(set(stages[-1])) == MOST_SOURCES:
                stages.append([])
                price_before = price
        rungs = [
            Rung(number, shelf)
            for number, stage in enumerate(stages)
            for shelf in sorted(stage, key=stage.index)
        ]
        return cls(rungs, weights, Stop(lead=lead, support=support))

    def plan(self, pool: Pool, length: int) -> Plan:
        """The plan that climbs the first `length` rungs."""
        stages = []
        for number, rungs in groupby(self.rungs[:length], key=lambda rung: rung.stage):
            sources = tuple(
                pool.shelves[rung.shelf].source(len(list(alike)), self.weights[rung.shelf])
                for rung, alike in groupby(rungs)
            )
            is_last = number == self.rungs[length - 1].stage
            stages.append(Stage(sources=sources, stop=Stop() if is_last else self.stop))
        return Plan(stage=tuple(stages))
