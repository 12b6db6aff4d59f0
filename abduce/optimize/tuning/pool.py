"""A recording as arrays: each source's samples on every input, in many orders."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from abduce.cache import digest
from abduce.errors import InputError
from abduce.eval import Problem
from abduce.optimize.tuning.estimates import Floats
from abduce.programs import Candidate, Solver
from abduce.programs.channels import CHANNELS
from abduce.programs.source import Source
from abduce.programs.steps.repair import MAX_REPAIRS
from abduce.programs.vote import vote_weight

MOST_ORDERS = 24
MOST_ROWS = 4000
"""Inputs times orders: many inputs need fewer orders for as smooth a mean."""
MOST_SAMPLES = 256

NO_ANSWER, RIGHT = 0, 1
"""Wrong answers are numbered from 2, for each input."""
ENTRY = np.dtype(
    [("answer", "i8"), ("heft", "f8"), ("passed", "i8"), ("usd", "f8"), ("shared", "?")]
)
"""A candidate on one input. `heft` is its vote at a source weight of 1, and `shared` marks a
program that is bought once for all inputs of its task."""

Entry = tuple[int, float, int, float, bool]
Slots = dict[tuple[int, int], list[Entry]]
"""By sample and input: a candidate, then its repairs."""


class Origin(NamedTuple):
    channel: str
    model: str


@dataclass(frozen=True)
class Shelf:
    """What one channel of one model gave."""

    origin: Origin
    entries: NDArray[np.void]
    """By sample, candidate in that sample, input and order. Order 0 is the recorded one."""
    held: NDArray[np.bool_]
    """By sample and input: whether it was recorded."""
    repairs: int

    def source(self, samples: int, weight: float) -> Source:
        """The source that draws so many of these samples."""
        channel, model = self.origin
        settings = CHANNELS[channel].settings
        wanted = {
            "model": model,
            "samples": samples,
            "hypotheses": samples,
            "repairs": self.repairs,
        }
        options = {key: value for key, value in wanted.items() if key in settings.model_fields}
        return settings.model_validate(
            {"weight": weight, **({} if channel == "search" else options)}
        )

    def per_input(self, values: Floats | NDArray[np.bool_]) -> Floats:
        """Sums values shaped like `entries` over the recorded samples."""
        return np.asarray((values[..., 0].sum(axis=1) * self.held).sum(axis=0), float)

    @property
    def price(self) -> float:
        """Of one sample on one input."""
        return float(self.per_input(self.entries["usd"]).sum() / self.held.sum())

    @property
    def depth(self) -> int:
        """How many samples it has for at least half of the inputs that have any."""
        return int((2 * self.held.sum(axis=1) >= self.held.any(axis=0).sum()).sum())


@dataclass(frozen=True)
class Pool:
    shelves: list[Shelf]
    task_of: NDArray[np.str_]
    """For each input. A task's inputs are adjacent."""

    @classmethod
    def gather(cls, problems: Sequence[Problem], everything: Solver, seed: int = 0) -> "Pool":
        """From the candidates that `everything`, a solver that votes over all, replays."""
        recording = everything.runtime.recording
        assert recording is not None
        slots: dict[Origin, Slots] = defaultdict(lambda: defaultdict(list))
        repairs: dict[Origin, int] = defaultdict(int)
        task_of: list[str] = []
        for problem in problems:
            inputs = recording.inputs(problem.task)
            candidates = [*filter(_can_be_planned, everything(task=problem.task).candidates)]
            for index in inputs:
                numbers = {problem.task.kind.key((problem.answers or ())[index]): RIGHT}
                for item in (item for item in candidates if item.asked in (None, index)):
                    origin = Origin(item.channel, item.model)
                    sample = 0 if item.is_search else item.sample
                    entry = _entry(problem, item, index, numbers, len(inputs))
                    slots[origin][sample, len(task_of)].append(entry)
                    repairs[origin] = max(repairs[origin], item.repairs)
                task_of.append(problem.task.id)
        tasks = np.array(task_of)
        chance = np.random.default_rng(abs(seed))
        shelves = [_shelf(at, slots[at], repairs[at], tasks, chance) for at in sorted(slots)]
        return cls(shelves, tasks)

    def identity(self) -> str:
        parts = [(s.origin, hashlib.sha256(s.entries.tobytes()).hexdigest()) for s in self.shelves]
        return digest(parts)

    def of(self, problems: Sequence[Problem]) -> "Pool":
        """These tasks alone, with a stand-in for each sample that was not recorded.

        A stand-in costs what the others did, so no plan looks cheap for asking past the end of
        a pool. It has heft but no answer: it brings the stop nearer, as runs end on agreement.
        """
        kept = np.isin(self.task_of, [problem.task.id for problem in problems])
        shelves = []
        for whole in self.shelves:
            shelf = replace(whole, entries=whole.entries[:, :, kept], held=whole.held[:, kept])
            if shelf.held.any() and shelf.depth:
                first = shelf.entries[:, 0]
                first["usd"][~shelf.held] = shelf.price
                first["heft"][~shelf.held] = first["heft"].max()
                first["shared"][~shelf.held] = first["shared"].any()
                shelves.append(shelf)
        if not shelves:
            raise InputError(
                "the recording has nothing that a plan can ask for on the tasks to tune on: "
                "it needs candidates of the channels search, code, hypothesis, text or image"
            )
        return Pool(shelves, self.task_of[kept])


def _can_be_planned(item: Candidate) -> bool:
    is_live = item.channel in CHANNELS and item.channel != "recorded"
    return is_live and 0 <= item.sample < MOST_SAMPLES and item.repairs <= MAX_REPAIRS


def _entry(
    problem: Problem, item: Candidate, index: int, numbers: dict[str, int], inputs: int
) -> Entry:
    answer = NO_ANSWER
    if index in item.answers:
        answer = numbers.setdefault(problem.task.kind.key(item.answers[index]), len(numbers) + 1)
    heft = 0 if item.fails_training or answer == NO_ANSWER else vote_weight(item, index)
    shared = item.asked is None
    usd = item.cost.usd / (inputs if shared else 1)
    return answer, heft, item.fit.passed if item.fit else 0, usd, shared


def _shelf(
    origin: Origin,
    slots: Slots,
    repairs: int,
    task_of: NDArray[np.str_],
    chance: np.random.Generator,
) -> Shelf:
    depth, layers = 1 + max(sample for sample, _ in slots), max(map(len, slots.values()))
    entries = np.zeros((depth, layers, len(task_of)), ENTRY)
    held = np.zeros((depth, len(task_of)), bool)
    for (sample, at), made in slots.items():
        entries[sample, : len(made), at] = made
        held[sample, at] = True
    return Shelf(
        origin,
        np.take_along_axis(entries[..., None], _orders(held, task_of, chance)[:, None], axis=0),
        held,
        repairs,
    )


def _orders(
    held: NDArray[np.bool_], task_of: NDArray[np.str_], chance: np.random.Generator
) -> NDArray[np.intp]:
    """By place, input and order: which sample comes there. A task's inputs share an order.

    Only samples that were recorded for the same inputs change places. A later stage exists only
    where the earlier ones failed, so moving it forward would flatter them.
    """
    count = int(np.clip(MOST_ROWS // len(task_of), 2, MOST_ORDERS))
    block = np.cumsum([0, *(held[1:] != held[:-1]).any(axis=1)])
    tasks, number = np.unique(task_of, return_inverse=True)
    lots = chance.random((len(held), len(tasks), count))
    lots[..., 0] = 0
    return np.argsort(block[:, None, None] + lots[:, number], axis=0, kind="stable")
