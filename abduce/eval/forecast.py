"""What a run is likely to cost, judged by the tasks that the same program and models have done."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from abduce.cache import digest, dollars
from abduce.cache.runs import recall, remember
from abduce.eval.dataset import Dataset, Entry
from abduce.eval.harness import Harness, Lost, Scored
from abduce.programs import Solver
from abduce.tasks import Task

MAX_REMEMBERED = 500
MAX_PROBED = 200
"""The probe runs the built-in search, which takes about a second on a grid."""
QUICK_LOOK = 20
SLOPE, SLOPE_DOUBT = 0.5, 0.4
"""Before any evidence, cost is taken to grow as the root of a task's size and of its tests."""
VARIANCE = 0.5
"""Of a task's cost over its expected cost, before any evidence. It counts as one task."""


class Paid(NamedTuple):
    """A task that called a model."""

    kind: str
    size: int
    tests: int
    usd: float

    @classmethod
    def of(cls, task: Task, entry: Entry, usd: float = 0) -> "Paid":
        return cls(task.kind.name, entry.size + len(entry.context), max(1, len(task.test)), usd)


class CostHistory:
    """What recent tasks cost, kept in the cache. `setting` names the program, models and prices."""

    def __init__(self, setting: Any) -> None:
        self._key = digest("costs", setting)
        self._new: dict[str, Paid] = {}

    def add(self, task: Task, entry: Entry, repeat: int, usd: float) -> None:
        if usd and len(self._new) < MAX_REMEMBERED:
            self._new[f"{entry.sha256[:16]} {repeat}"] = Paid.of(task, entry, usd)

    def tasks(self) -> dict[str, Paid]:
        return {name: Paid(*row) for name, row in recall(self._key) or ()} | self._new

    def save(self) -> None:
        if self._new:
            remember(self._key, [*self.tasks().items()][-MAX_REMEMBERED:])


class Forecast(NamedTuple):
    expected_usd: float | None
    """The price of all the run's replies, cached or not. None with no evidence."""
    expected_range_usd: list[float] | None
    """It should hold the real price about nine times in ten."""
    cached_usd: float
    """The part that is known to be paid for already."""
    evidence_tasks: int

    def __str__(self) -> str:
        if self.expected_usd is None or self.expected_range_usd is None:
            return (
                "There is no expected cost: no evidence of this plan and model on such tasks is in "
                "the cache. Run a pilot with --limit 10, whose replies the full run reuses."
            )
        low, high = map(dollars, self.expected_range_usd)
        said = f"Expected: {dollars(self.expected_usd)}"
        if low != high:
            said += f" ({low} to {high}), judging by {self.evidence_tasks:,} paid tasks"
        return said + (f"; {dollars(self.cached_usd)} is cached." if self.cached_usd else ".")


def forecast(
    solver: Solver, tasks: Dataset, history: CostHistory | None, *, repeats: int, most_usd: float
) -> Forecast:
    """Calls no model. Tasks that are cached or free count at their price, the rest by evidence."""
    if not history:
        return Forecast(0.0, [0.0, 0.0], 0.0, 0)  # no model has a price
    if not (history.tasks() or _has_cached_tasks(solver, tasks)):
        return Forecast(None, None, 0.0, 0)
    probed = tasks.sample(MAX_PROBED)
    known: list[float] = []
    unknown: list[Paid] = []
    for repeat in range(repeats):
        for task, usd in _probe(solver, probed, repeat):
            if usd is None:
                unknown.append(Paid.of(task, probed.entries[task.id]))
            else:
                known.append(usd)
                history.add(task, probed.entries[task.id], repeat, usd)
    evidence = [*history.tasks().values()]
    scale, cached = len(tasks) / len(probed), math.fsum(known)
    total, variance, counted = cached, 0.0, 0
    for kind in {task.kind for task in unknown}:
        if not (alike := [task for task in evidence if task.kind == kind]):
            return Forecast(None, None, cached, 0)
        usd, doubt = _extrapolated(alike, [task for task in unknown if task.kind == kind])
        total, variance, counted = total + usd, variance + (usd * doubt) ** 2, counted + len(alike)
    # Where only a sample was probed, the share of the tasks that cost anything is in doubt too.
    paying = len(unknown) + sum(map(bool, known))
    variance += total**2 * (1 - 1 / scale) * repeats / max(1, paying)
    bought = total * scale - cached
    factor = math.exp(2 * math.sqrt(variance) * scale / bought) if bought > 0 else 1
    low, expected, high = (min(most_usd, cached + bought * by) for by in (1 / factor, 1, factor))
    return Forecast(expected, [low, high], cached, counted or paying)


def _has_cached_tasks(solver: Solver, tasks: Dataset) -> bool:
    """A quick look for replies that were bought by another command, or by an earlier release."""
    if any(source.channel == "search" for source in solver.plan.sources):
        return False  # it would not be quick
    return any(usd for _, usd in _probe(solver, tasks.sample(QUICK_LOOK), 0))


def _probe(solver: Solver, tasks: Dataset, repeat: int) -> list[tuple[Task, float | None]]:
    """Each task with its price if it can be finished offline, and else with None."""
    found: list[tuple[Task, float | None]] = []

    def keep(ended: Scored | Lost) -> None:
        usd = ended.live_usd if isinstance(ended, Scored) and ended.score.finished else None
        found.append((ended.problem.task, usd))

    models = solver.runtime.models
    offline = replace(
        solver.runtime, models=models and models.cached_only(), pick=None, repeat=repeat
    )
    with Harness(offline) as harness:
        harness.stream(solver, tasks, keep)
    return sorted(found, key=lambda pair: pair[0].id)


def _extrapolated(evidence: Sequence[Paid], unknown: Sequence[Paid]) -> tuple[float, float]:
    """The unknown tasks' total cost, and its standard error as a share of it.

    Cost is taken to be a power of a task's size and of its number of tests. The powers are fitted
    in logarithms and held near `SLOPE`, as ten tasks say little about them.
    """
    import numpy as np

    seen, new = (np.log([task[1:3] for task in tasks]) for tasks in (evidence, unknown))
    centre, usd = seen.mean(axis=0), np.array([task.usd for task in evidence])
    seen, new = seen - centre, new - centre
    rest = np.log(usd) - np.log(usd).mean() - SLOPE * seen.sum(axis=1)
    noise = (VARIANCE + rest @ rest) / len(evidence)
    slope_doubt = np.linalg.inv(seen.T @ seen / noise + np.eye(2) / SLOPE_DOUBT**2)
    slopes = np.clip(SLOPE + slope_doubt @ seen.T @ rest / noise, 0, 1)
    weights, new_weights = np.exp(seen @ slopes), np.exp(new @ slopes)
    ratios = usd / weights
    scatter = (VARIANCE + ((ratios / ratios.mean() - 1) ** 2).sum()) / len(evidence)
    shift = new_weights @ new / new_weights.sum()
    variance = scatter * (1 / len(evidence) + 1 / len(unknown)) + shift @ slope_doubt @ shift
    return float(ratios.mean() * new_weights.sum()), math.sqrt(variance)
