"""`abduce.evaluate`."""

from collections.abc import Iterable
from pathlib import Path

import dspy

from abduce.eval.metrics import MetricLike
from abduce.eval.preparing import Options, prepare
from abduce.eval.readers import DatasetLike
from abduce.eval.runner import Evaluation
from abduce.models import Config
from abduce.programs.api import PlanLike
from abduce.programs.swaps import Use
from abduce.tasks import Kind


def evaluate(
    dataset: DatasetLike,
    *,
    plan: PlanLike | dspy.Module | None = None,
    model: str | dspy.BaseLM | None = None,
    use: Use = None,
    config: Config | Path | str | None = None,
    max_tokens: int | None = None,
    effort: str | None = None,
    batch: bool = False,
    budget: float | None = None,
    out: Path | str | None = None,
    metric: MetricLike = None,
    attempts: int = 2,
    context: str | None = None,
    ids: Iterable[str] | Path | str | None = None,
    limit: int | None = None,
    shard: tuple[int, int] = (1, 1),
    repeats: int = 1,
    replay: Path | str | None = None,
    live_judge: bool = False,
    descriptions: Path | str | None = None,
    picks: Path | str | None = None,
    offline: bool = False,
    seed: int = 0,
    kind: Kind | str | None = None,
) -> Evaluation:
    """Run a program over a data set, under one budget, and score it.

    If the budget or a provider stops the run, its unfinished tasks score zero and `halt` says
    why; the same call resumes it. Bad input raises `InputError` before anything is spent.

    Args:
        dataset: Whatever `load_dataset` takes or returns.
        plan: A preset's name, a plan or program file, a plan as a dict, or any `dspy.Module`
            whose `forward(task)` returns a `Result` or a prediction with `answers`. That very
            module is run, on several threads at once.
        model: A name in the config, PROVIDER/MODEL, or your own `dspy.LM`. It takes every role.
        use: {OLD: NEW} puts a model of the config in the place of one that `plan` names.
        config: In place of ./abduce.toml.
        max_tokens: The limit on one reply, for every model.
        effort: How hard every model thinks, from "off" to "max".
        batch: Pay half, by the providers' batch APIs. Each stage may then take a day.
        budget: The most dollars to spend, over all restarts. A model with a price needs it.
        out: A folder to keep the run in, or to resume it from.
        metric: A function of (wanted, got) that gives a bool or a grade from 0 to 1, or a name
            such as "ignore-case" or "tolerance=0.01". By default an answer must match exactly.
        attempts: 1 scores the first attempt, and 2 the better of two.
        context: What the data is and what is wanted. Every step shows it to its model.
        ids: Run only these tasks: a list, ids between commas, or a file of ids.
        limit: Run a sample of this many tasks, drawn by `seed`.
        shard: (I, N) runs part I of N, counted from 1.
        repeats: Run every task this many times, on independent samples.
        replay: A run folder or a recording, whose candidates stand in for a model's.
        live_judge: In a replay, ask a real judge in place of the vote.
        descriptions: A file of written rules for the tasks.
        picks: A file of picked hypotheses, for a plan that asks a person.
        offline: Use cached replies only.
        seed: Seeds the sample of tasks and the judges' orders. It buys no new samples.
        kind: The kind of every task, or its name. By default each task's is inferred.

    Example:
        >>> train = [{"input": "ab", "output": "AB"}, {"input": "cd", "output": "CD"}]
        >>> task = {"train": train, "test": [{"input": "ef", "output": "Ef"}]}
        >>> evaluate([task], plan="search", metric="ignore-case").summary["score"]
        1.0
    """
    runner = prepare(Options(**locals()))
    runner.run()
    return runner.evaluation()
