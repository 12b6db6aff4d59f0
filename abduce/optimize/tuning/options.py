"""What a tune is asked to do, and the checks that come before anything is spent."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optuna import pruners, samplers

from abduce.cache import digest
from abduce.errors import InputError
from abduce.eval import Dataset, DatasetLike, load_dataset
from abduce.eval.metrics import MetricLike
from abduce.eval.replay import EVERYTHING, covered, read_recording
from abduce.models import Config, Models
from abduce.optimize.fitting import check_plan
from abduce.programs import Recording, Runtime, Solver, load_plan
from abduce.programs.api import PlanLike, build_solver
from abduce.programs.backends import HOW_TO_ADD_A_MODEL
from abduce.programs.channels import CHANNELS
from abduce.programs.plan import DEFAULT_PLAN
from abduce.programs.swaps import Use

TRIALS = 50
SAMPLERS: dict[str, Any] = {
    "tpe": lambda seed: samplers.TPESampler(seed=seed, multivariate=True),
    "nsga2": lambda seed: samplers.NSGAIISampler(seed=seed, population_size=16),
    "random": samplers.RandomSampler,
}
PRUNERS: dict[str, Any] = {
    "wilcoxon": pruners.WilcoxonPruner,
    "median": lambda: pruners.MedianPruner(n_startup_trials=1),
    "none": pruners.NopPruner,
}


@dataclass(frozen=True)
class Options:
    """The arguments of `abduce.tune`."""

    dataset: DatasetLike
    cost_per_task: float
    out: Path | str | None
    plan: PlanLike | None
    replay: Recording | Path | str | None
    model: Any
    use: Use
    config: Config | Path | str | None
    max_tokens: int | None
    effort: str | None
    batch: bool
    budget: float | None
    metric: MetricLike
    attempts: int
    context: str | None
    channels: Sequence[str] | None
    trials: int
    sampler: samplers.BaseSampler | str
    pruner: pruners.BasePruner | str
    storage: Path | str | None
    folds: int | None
    limit: int | None
    offline: bool
    seed: int
    kind: Any

    def __post_init__(self) -> None:
        if not (math.isfinite(price := self.cost_per_task) and price >= 0):
            raise InputError(f"the cost a task must be dollars, 0 or more, not {price}")
        if self.trials < 1:
            raise InputError(f"tuning needs at least one trial, not {self.trials}")
        if not (isinstance(self.sampler, samplers.BaseSampler) or self.sampler in SAMPLERS):
            raise InputError(f"unknown sampler {self.sampler!r}: choose from {', '.join(SAMPLERS)}")
        if not (isinstance(self.pruner, pruners.BasePruner) or self.pruner in PRUNERS):
            raise InputError(f"unknown pruner {self.pruner!r}: choose from {', '.join(PRUNERS)}")
        for name in self.channels or ():
            CHANNELS.named(name)

    def sampler_for(self, trial: int) -> samplers.BaseSampler:
        """Seeded by the trial, so that a rerun repeats itself and workers do not repeat others."""
        if isinstance(self.sampler, str):
            return SAMPLERS[self.sampler](int(digest(self.seed, trial)[:8], 16))  # type: ignore[no-any-return]
        return self.sampler

    def new_pruner(self) -> pruners.BasePruner:
        with warnings.catch_warnings(action="ignore"):  # Optuna calls Wilcoxon's experimental
            return PRUNERS[self.pruner]() if isinstance(self.pruner, str) else self.pruner

    def start(self) -> tuple[Solver, Dataset, int]:
        """The starting program, the tasks, and how many of them a replay has to leave out."""
        whole = tasks = load_dataset(self.dataset, kind=self.kind, context=self.context)
        if self.replay is None:
            models = Models(
                self.model,
                config=self.config,
                budget=self.budget or 0,
                offline=self.offline,
                max_tokens=self.max_tokens,
                effort=self.effort,
                batch=self.batch,
            )
            if not models.names:
                raise InputError(f"tuning needs --replay, or a model: {HOW_TO_ADD_A_MODEL}")
            start = build_solver(
                self.plan or DEFAULT_PLAN, Runtime(models, seed=self.seed), self.use
            )
            check_plan(start.plan, "tune")
        else:
            given = self.replay
            recording = given if isinstance(given, Recording) else read_recording(given, whole)
            if not (tasks := whole.select(covered(whole, recording))):
                raise InputError(f"the recording holds no test input of any task in {whole.name}")
            runtime = Runtime(recording=recording, seed=self.seed)
            start = build_solver(self.plan or DEFAULT_PLAN, runtime, self.use).with_plan(
                load_plan(EVERYTHING)
            )
        chosen = tasks if self.limit is None else tasks.sample(self.limit, self.seed)
        return start, chosen, len(whole) - len(tasks)
