"""`abduce.tune`, and the checks that come before anything is spent."""

import math
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.eval import Dataset, DatasetLike, load_dataset
from abduce.eval.replay import EVERYTHING, covered, read_recording
from abduce.models import Config, Models
from abduce.optimize.fitting import check_plan, program_at
from abduce.optimize.tuning.outcome import Tuned
from abduce.optimize.tuning.tuner import Options, Tuner
from abduce.programs import Recording, Runtime, Solver
from abduce.programs.api import PlanLike, build_solver
from abduce.programs.backends import HOW_TO_ADD_A_MODEL
from abduce.programs.plan import DEFAULT_PLAN

TRIALS = 50


def tune(dataset: DatasetLike, *, cost_per_task: float, **options: Any) -> Tuned:
    """Find the most accurate plan whose mean cost a task keeps to `cost_per_task`.

    The options are those of `prepare`. If the budget or a provider cuts the search short, the
    best so far is returned with `halt` set, and the same call resumes it. Bad input, or a price
    that no plan keeps to, raises `InputError`.
    """
    return prepare(dataset, cost_per_task=cost_per_task, **options).run()


def prepare(
    dataset: DatasetLike,
    *,
    cost_per_task: float,
    out: Path | str | None = None,
    plan: PlanLike | None = None,
    replay: Recording | Path | str | None = None,
    folds: int | None = None,
    trials: int = TRIALS,
    limit: int | None = None,
    storage: Path | str | None = None,
    model: str | None = None,
    config: Config | Path | str | None = None,
    budget: float | None = None,
    offline: bool = False,
    seed: int = 0,
    kind: str | None = None,
) -> Tuner:
    """Read and check everything. Each option is the command's of the same name."""
    if not (math.isfinite(cost_per_task) and cost_per_task >= 0):
        raise InputError(f"the cost a task must be dollars, 0 or more, not {cost_per_task}")
    if trials < 1:
        raise InputError(f"tuning needs at least one trial, not {trials}")
    if out is not None:
        program_at(Path(out), plan)
    tasks = load_dataset(dataset, kind=kind)
    unrecorded = 0
    if replay is None:
        models = Models(model, config=config, budget=budget or 0, offline=offline)
        if not models.names:
            raise InputError(f"tuning needs --replay, or a model: {HOW_TO_ADD_A_MODEL}")
        start = build_solver(plan or DEFAULT_PLAN, Runtime(models, seed=seed))
        check_plan(start.plan, "tune")
    else:
        recording = replay if isinstance(replay, Recording) else read_recording(replay, tasks)
        recorded = _recorded(tasks, recording)
        tasks, unrecorded = recorded, len(tasks) - len(recorded)
        given = build_solver(plan or DEFAULT_PLAN, Runtime(recording=recording, seed=seed))
        start = Solver(EVERYTHING, given.runtime, given.prompts)
        start.seen = given.seen
    options = Options(
        price=cost_per_task,
        trials=trials,
        folds=folds,
        seed=seed,
        out=None if out is None else Path(out),
        storage=storage,
        has_budget=budget is not None,
        unrecorded=unrecorded,
    )
    return Tuner(tasks if limit is None else tasks.sample(limit, seed), start, options)


def _recorded(tasks: Dataset, recording: Recording) -> Dataset:
    if not (shared := covered(tasks, recording)):
        raise InputError(f"the recording holds no test input of any task in {tasks.name}")
    return tasks.select(shared)
