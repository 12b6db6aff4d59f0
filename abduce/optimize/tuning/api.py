"""`abduce.tune`."""

from collections.abc import Sequence
from pathlib import Path

import dspy
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler

from abduce.eval import DatasetLike
from abduce.eval.metrics import MetricLike
from abduce.models import Config
from abduce.optimize.tuning.options import TRIALS, Options
from abduce.optimize.tuning.outcome import Tuned
from abduce.optimize.tuning.tuner import Tuner
from abduce.programs import Recording
from abduce.programs.api import PlanLike
from abduce.programs.swaps import Use
from abduce.tasks import Kind


def tune(
    dataset: DatasetLike,
    *,
    cost_per_task: float,
    out: Path | str | None = None,
    plan: PlanLike | None = None,
    replay: Recording | Path | str | None = None,
    model: str | dspy.BaseLM | None = None,
    use: Use = None,
    config: Config | Path | str | None = None,
    max_tokens: int | None = None,
    effort: str | None = None,
    batch: bool = False,
    budget: float | None = None,
    metric: MetricLike = None,
    attempts: int = 2,
    context: str | None = None,
    channels: Sequence[str] | None = None,
    trials: int = TRIALS,
    sampler: BaseSampler | str = "tpe",
    pruner: BasePruner | str = "wilcoxon",
    storage: Path | str | None = None,
    folds: int | None = None,
    limit: int | None = None,
    offline: bool = False,
    seed: int = 0,
    kind: Kind | str | None = None,
) -> Tuned:
    """Find the most accurate plan whose mean cost a task keeps to a price.

    If the budget or a provider cuts it short, the best so far is returned with `halt` set, and
    the same call resumes it. Bad input, or a price that no plan keeps to, raises `InputError`.

    Args:
        dataset: Tasks with test answers, as `load_dataset` takes or returns them.
        cost_per_task: The price, in dollars. Cached replies count at what they first cost.
        out: A .json file to save the program in.
        plan: Where to start: a preset's name, a plan or program file, or a `Solver`.
        replay: A run folder or a recording to tune on for free, in place of live models.
        model: A name in the config, PROVIDER/MODEL, or your own `dspy.LM`. By default every
            model in the config is tried.
        use: {OLD: NEW} puts a model of the config in the place of one that `plan` names.
        config: In place of ./abduce.toml.
        max_tokens: The limit on one reply, for every model.
        effort: How hard every model thinks, from "off" to "max".
        batch: Pay half, by the providers' batch APIs. Each round may then take a day.
        budget: The most dollars to spend, over all reruns. A model with a price needs it.
        metric: A function of (wanted, got) that gives a bool or a grade from 0 to 1, or a name
            such as "ignore-case". By default an answer must match exactly.
        attempts: 1 scores the first attempt, and 2 the better of two.
        context: What the data is and what is wanted. Every step shows it to its model.
        channels: The only ones to try. By default the start's, and text, code and hypothesis.
        trials: How many plans each study tries. They cost no money.
        sampler: An Optuna sampler that takes two objectives, or "tpe", "nsga2" or "random".
        pruner: An Optuna pruner for the finalists, or "wilcoxon", "median" or "none".
        storage: An Optuna journal file or a database URL. By default a journal in the cache.
        folds: Cross-validate, in place of holding out 30% of the tasks.
        limit: Use a sample of this many tasks.
        offline: Use cached replies only.
        seed: Seeds the split, the sampler and the orders of the samples.
        kind: "grid", "text", "value", or another package's. Inferred if None.

    Example:
        tuned = abduce.tune("tasks.jsonl", cost_per_task=0.01, budget=5, out="tuned.json")
        print(tuned.held_out["score"], tuned.solver.plan)
    """
    return Tuner(Options(**locals())).run()
