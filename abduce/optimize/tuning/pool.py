"""The samples that a search replays, as arrays: each source's, on every input, in many orders."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from abduce.cache import digest
from abduce.eval import Problem
from abduce.eval.harness import Harness, Scored
from abduce.eval.metrics import Grader
from abduce.optimize.tuning.sources import Drawn
from abduce.programs import Candidate
from abduce.programs.patterns import plausibility
from abduce.programs.source import Source
from abduce.programs.vote import vote_weight
from abduce.tasks import Value

Floats: TypeAlias = NDArray[np.float64]

ORDERS = 4, 16
MOST_ROWS = 4000
"""Inputs times orders: many inputs need fewer orders for as smooth a mean."""
MOST_SAMPLES = 256
NO_ANSWER = 0
ENTRY = np.dtype(
    {
        "names": ["answer", "vote", "plausibility", "proves", "passed", "repairs", "usd", "shared"],
        "formats": ["i8", "f8", "f8", "?", "i8", "i8", "f8", "?"],
    }
)
"""A candidate on one input. `vote` is its weight when its source's is 1 and is not `checked`, and
`shared` marks a program that is bought once for all inputs of its task."""


class Samples(NamedTuple):
    """What one source gave."""

    source: Source
    """It asks for one sample, with every repair that the pool has."""
    entries: NDArray[np.void]
    """By sample, candidate of that sample, input and order. Order 0 is the recorded one."""
    held: NDArray[np.bool_]
    """By sample and input: whether the pool has it. If not, its entry is a stand-in."""

    def per_input(self, values: Floats | NDArray[np.bool_]) -> Floats:
        """Sums values shaped like `entries` over the samples that the pool has."""
        return np.asarray((values[..., 0].sum(axis=1) * self.held).sum(axis=0), float)

    def price(self, repairs: int) -> float:
        """Of one sample on one input."""
        usd = self.entries["usd"] * (self.entries["repairs"] <= repairs)
        return float(self.per_input(usd).sum() / self.held.sum())


class Verdicts(NamedTuple):
    """What the judges of one model made of some of the pool's candidates. Each is by input."""

    picks: NDArray[np.int64]
    """Then by judge: its first and second answer."""
    shown: Floats
    """How many candidates they read."""
    usd: Floats
    """For one judge. Where none was asked, the mean."""
    invented: list[int]
    """The answers that no candidate gave."""


class Pool:
    """Answers are numbered from 1 over all inputs, and `grades` has the metric's view of each.

    Args:
        harness: What ran the sources.
        problems: The tasks.
        drawn: Their candidates, by source.
        judged: For each judge's model, the runs in which it was asked.
    """

    def __init__(
        self,
        harness: Harness,
        problems: Sequence[Problem],
        drawn: Drawn,
        judged: Mapping[str, Sequence[Scored]],
    ) -> None:
        self._graders = {item.task.id: Grader(item, harness.metric) for item in problems}
        self._inputs = {item.task.id: harness.inputs(item) for item in problems}
        self._columns = [(id, index) for id, inputs in self._inputs.items() for index in inputs]
        self._numbers: dict[tuple[str, int, str], int] = {}
        self._grades = [0.0]
        self.attempts = harness.metric.attempts
        self.sizes = np.array([*map(len, self._inputs.values())], int)
        """How many inputs each task has. A task's inputs are adjacent."""
        self.orders = int(np.clip(MOST_ROWS // max(1, len(self._columns)), *ORDERS))
        self._seed = harness.runtime.seed
        gathered = (self._samples(source, made) for source, made in drawn.items())
        self.samples = [item for item in gathered if item]
        self.verdicts = {model: self._verdicts(runs) for model, runs in judged.items()}
        self.grades = np.array(self._grades)

    def identity(self) -> str:
        """Of all that a trial's value depends on."""
        arrays = [self.grades, self.sizes, *(item.picks for item in self.verdicts.values())]
        arrays += [array for item in self.samples for array in (item.entries, item.held)]
        sources = [item.source.model_dump(mode="json") for item in self.samples]
        hashes = [hashlib.sha256(array.tobytes()).hexdigest() for array in arrays]
        return digest(sources, list(self.verdicts), self.attempts, hashes)

    def _number(self, id: str, index: int, answer: Value) -> int:
        grader = self._graders[id]
        if (key := (id, index, grader.problem.task.kind.key(answer))) not in self._numbers:
            self._numbers[key] = len(self._grades)
            self._grades.append(grader.best(index, [answer]))
        return self._numbers[key]

    def _entry(self, id: str, index: int, item: Candidate) -> tuple[float, ...]:
        answer = self._number(id, index, item.answers[index]) if index in item.answers else 0
        counts = answer != NO_ANSWER and not item.fails_training
        proves = counts and item.verified and (not item.is_search or index in item.sure)
        shared = item.asked is None
        usd = item.cost.usd / (len(self._inputs[id]) if shared else 1)
        vote = counts * vote_weight(replace(item, weight=1), index)
        plausible = plausibility(self._graders[id].problem.task, item)
        passed = item.fit.passed if item.fit else 0
        return answer, vote, plausible, proves, passed, item.repairs, round(usd, 15), shared

    def _samples(self, source: Source, made: Mapping[str, Sequence[Candidate]]) -> Samples | None:
        found: dict[tuple[int, int], list[tuple[float, ...]]] = defaultdict(list)
        for column, (id, index) in enumerate(self._columns):
            for item in made.get(id, ()):
                sample = item.sample // source.slots
                if item.asked in (None, index) and 0 <= sample < MOST_SAMPLES:
                    found[sample, column].append(self._entry(id, index, item))
        if not found:
            return None
        depth, width = 1 + max(sample for sample, _ in found), max(map(len, found.values()))
        entries = np.zeros((depth, width, len(self._columns)), ENTRY)
        held = np.zeros((depth, len(self._columns)), bool)
        for (sample, column), row in found.items():
            entries[sample, : len(row), column] = row
            held[sample, column] = True
        # No plan may look cheap for asking for what the pool lacks.
        entries["usd"][:, 0][~held] = entries["usd"].sum() / held.sum()
        entries["shared"][:, 0][~held] = entries["shared"].any()
        places = self._ordered(source, held)[:, None]
        return Samples(source, np.take_along_axis(entries[..., None], places, axis=0), held)

    def _ordered(self, source: Source, held: NDArray[np.bool_]) -> NDArray[np.intp]:
        """By place, input and order: which sample comes there. A task's inputs share an order.

        Only samples that were drawn for the same inputs change places: a later one exists where
        the earlier ones failed, so moving it forward would flatter them. Where an input's samples
        end, they come round again as stand-ins.
        """
        block = np.cumsum([0, *(held[1:] != held[:-1]).any(axis=1)])
        chance = np.random.default_rng(int(digest(self._seed, repr(source))[:8], 16))
        lots = chance.random((len(held), len(self.sizes), self.orders))
        lots[..., 0] = 0
        keys = block[:, None, None] + np.repeat(lots, self.sizes, axis=1)
        places = np.arange(len(held))[:, None]
        places = np.where(held, places, places % np.maximum(held.sum(axis=0), 1))
        return np.take_along_axis(np.argsort(keys, axis=0, kind="stable"), places[..., None], 0)

    def _verdicts(self, runs: Sequence[Scored]) -> Verdicts:
        results = {run.problem.task.id: run.result for run in runs}
        asked = [
            (column, id, index, results[id].decisions[index])
            for column, (id, index) in enumerate(self._columns)
            if results[id].decisions[index].ballots
        ]
        judges = max(len(decision.ballots) for *_, decision in asked)
        picks = np.zeros((len(self._columns), judges, 2), np.int64)
        shown, usd = np.full((2, len(self._columns)), np.nan)
        invented: set[int] = set()
        for column, id, index, decision in asked:
            for judge, ballot in enumerate(decision.ballots):
                numbers = [self._number(id, index, pick) for pick in ballot.picks]
                picks[column, judge, : len(numbers)] = numbers
            given = {self._number(id, index, rank.value) for rank in decision.ranks}
            invented |= set(picks[column].flat) - given
            shown[column] = sum(len(rank.backers) for rank in decision.ranks)
            calls = [call.cost_usd for call in results[id].receipts if call.step == "judge"]
            usd[column] = sum(calls) / max(1, len(calls))
        shown, usd = (
            np.nan_to_num(values, nan=float(np.nanmean(values))) for values in (shown, usd)
        )
        return Verdicts(picks, shown, usd, sorted(invented))
