"""`abduce.compile`: better prompts for one program, confirmed on tasks that did not pick them."""

from pathlib import Path

import dspy

from abduce.eval import DatasetLike, Metric, load_dataset
from abduce.eval.metrics import MetricLike
from abduce.models import Config, Models
from abduce.optimize.compiling.compilation import Compilation, Compiled
from abduce.programs.api import PlanLike
from abduce.programs.swaps import Use
from abduce.tasks import Kind

__all__ = ["Compilation", "Compiled", "compile"]


def compile(
    dataset: DatasetLike,
    out: Path | str | None = None,
    *,
    plan: PlanLike | dspy.Module | None = None,
    metric: MetricLike = None,
    attempts: int = 2,
    context: str | None = None,
    optimizer: str = "bootstrap",
    demos: Path | str | None = None,
    trials: int = 12,
    limit: int | None = None,
    model: str | dspy.BaseLM | None = None,
    use: Use = None,
    config: Config | Path | str | None = None,
    max_tokens: int | None = None,
    effort: str | None = None,
    budget: float | None = None,
    offline: bool = False,
    seed: int = 0,
    kind: Kind | str | None = None,
) -> Compiled:
    """Search for better prompts, and keep them if they win again on other tasks.

    If the budget or a provider cuts the work short, the best so far is returned with `halt` set.
    Bad input raises `InputError` before anything is spent.

    Args:
        dataset: Tasks with test answers, as for `evaluate`.
        out: A .json file for the result: a program file or, for a module of your own, the state
            that its `load` reads.
        plan: What to compile: a preset's name, a plan or program file, or any `dspy.Module`
            whose `forward(task)` gives answers. It is not changed.
        metric: A function of (wanted, got) that gives a bool or 0 to 1, or a built-in's name.
        attempts: 1 scores the first attempt, and 2 the better of two.
        context: What the data is and what is wanted, for every task.
        optimizer: "fewshot", "bootstrap", "mipro" or "gepa".
        demos: A file of rules that people wrote for the tasks.
        trials: The most sets of instructions and demos to try.
        limit: Use a seeded sample of this many tasks.
        model: A name in the config, PROVIDER/MODEL, or your own `dspy.LM`.
        use: {OLD: NEW} puts a model of the config in the place of one that `plan` names.
        config: In place of ./abduce.toml.
        max_tokens: The limit on one reply, for every model.
        effort: How hard every model thinks, from "off" to "max".
        budget: The most dollars to spend, over all reruns. Required for a priced model.
        offline: Use cached replies only.
        seed: Seeds the split, the demos and the optimizer.
        kind: The tasks' kind. Inferred if None.

    Example:
        compiled = abduce.compile("tasks.jsonl", "program.json", plan="direct", budget=2)
        result = compiled.solver(task=task)
    """
    return Compilation(
        load_dataset(dataset, kind=kind, context=context),
        plan,
        Models(model, config=config, offline=offline, max_tokens=max_tokens, effort=effort),
        metric=Metric.of(metric, attempts),
        optimizer=optimizer,
        demos=demos,
        trials=trials,
        limit=limit,
        use=use,
        out=Path(out) if out else None,
        budget=budget,
        seed=seed,
    ).run()
