"""What a tune returns."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from abduce.errors import StoppedError
from abduce.eval import TaskScore
from abduce.programs import Plan, Solver


class Point(NamedTuple):
    """One program on the held-out tasks."""

    name: Literal["tuned", "baseline", "bare model", "frontier"]
    limit_usd: float | None
    """The price a task that it was chosen for."""
    figures: dict[str, Any]
    """The keys of `abduce eval --json`."""
    scores: list[TaskScore]
    plan: Plan | None = None
    """With folds, the one that was chosen in the first."""

    @property
    def cost_per_task(self) -> float:
        return float(self.figures["cost_usd"] / self.figures["tasks"])


@dataclass
class Tuned:
    solver: Solver | None = None
    """The tuned program; the best so far after a `halt`, if any had kept to the price."""
    points: list[Point] = field(default_factory=list)
    """Empty if it halted before the held-out tasks were measured."""
    trials: int = 0
    """Finished in the study that chose `solver`, by any worker or earlier run."""
    pruned: int = 0
    """Finalists that were dropped, as too dear or too far behind."""
    calls_used: int = 0
    """Samples that this run's trials replayed, counted again at each use and in each order."""
    new_calls: int = 0
    """Replies that this run bought, those for the held-out tasks included."""
    spent_usd: float = 0.0
    notes: list[str] = field(default_factory=list)
    halt: StoppedError | None = None
    saved: bool = False
    """Whether `out` holds `solver`."""

    @property
    def held_out(self) -> dict[str, Any] | None:
        return self._figures("tuned")

    @property
    def baseline(self) -> dict[str, Any] | None:
        """The starting plan's figures; in a replay, those of the vote over everything."""
        return self._figures("baseline")

    @property
    def frontier(self) -> list[Point]:
        """The plans chosen for each price, cheapest first."""
        priced = [point for point in self.points if point.limit_usd is not None]
        return sorted(priced, key=lambda point: point.limit_usd or 0)

    def figures(self) -> dict[str, Any]:
        """What the artifact keeps."""
        return {
            "held_out": self.held_out,
            "baseline": self.baseline,
            "bare_model": self._figures("bare model"),
            "frontier": [{"limit_usd": at.limit_usd} | at.figures for at in self.frontier],
        }

    def summary(self) -> dict[str, Any]:
        """What `abduce tune --json` prints."""
        keys = "trials pruned calls_used new_calls spent_usd notes"
        return {
            **self.figures(),
            "plan": self.solver and self.solver.plan.model_dump(mode="json"),
            **{key: getattr(self, key) for key in keys.split()},
            "stopped": self.halt and str(self.halt),
        }

    def _figures(self, name: str) -> dict[str, Any] | None:
        return next((point.figures for point in self.points if point.name == name), None)
