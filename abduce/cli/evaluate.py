"""abduce eval"""

import re
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from abduce.cli import options
from abduce.cli.terminal import interruptible, live, print_json, say
from abduce.errors import InputError

if TYPE_CHECKING:
    from abduce.eval.runner import Runner

LOG_SECONDS = 15
"""Between lines of progress, where there is no terminal to redraw one."""


def evaluate(
    dataset: Annotated[
        str,
        Argument(
            metavar="DATASET",
            help="A folder, a file, a name such as arc-agi-2/evaluation, or hf:OWNER/NAME.",
        ),
    ],
    out: Annotated[
        Path | None, Option(metavar="RUN", help="Keep the run in this folder, or resume it.")
    ] = None,
    plan: options.Plan = None,
    use: options.Use = None,
    model: options.Model = None,
    config: options.Config = None,
    max_tokens: options.MaxTokens = None,
    effort: options.Effort = None,
    batch: options.Batch = False,
    budget: options.Budget = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="Run a sample of N tasks, drawn by --seed.")
    ] = None,
    ids: Annotated[
        str | None, Option(help="Run only these tasks: ids between commas, or a file of ids.")
    ] = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Run part I of N, from 1; report merges the parts.")
    ] = None,
    repeats: Annotated[
        int,
        Option(metavar="N", min=1, help="Run every task N times on independent samples."),
    ] = 1,
    replay: Annotated[
        Path | None,
        Option(
            metavar="RECORDING", help="Use a run folder's or a file's candidates, and no model."
        ),
    ] = None,
    live_judge: Annotated[
        bool, Option("--live-judge", help="In a replay, ask a real judge, under the budget.")
    ] = False,
    descriptions: Annotated[
        Path | None, Option(help="Written rules for the tasks, such as LARC's, as JSON Lines.")
    ] = None,
    picks: options.Picks = None,
    metric: options.Metric = None,
    attempts: options.Attempts = 2,
    context: options.Context = None,
    dry_run: options.DryRun = False,
    offline: options.Offline = False,
    seed: options.Seed = 0,
    kind: options.Kind = None,
    allow: options.Allow = None,
    as_json: options.Json = False,
) -> None:
    """Run a plan over a data set, under one budget, and score it."""
    from abduce.cli import figures
    from abduce.eval.preparing import Options, prepare

    chosen = Options(
        dataset,
        plan=plan,
        model=model,
        use=options.swaps(use),
        config=config,
        max_tokens=max_tokens,
        effort=effort,
        batch=batch,
        budget=budget,
        out=out,
        metric=metric,
        attempts=attempts,
        context=context,
        ids=ids,
        limit=limit,
        shard=_shard(shard or "1/1"),
        repeats=repeats,
        replay=replay,
        live_judge=live_judge,
        descriptions=descriptions,
        picks=picks,
        offline=offline,
        seed=seed,
        kind=kind,
        dry_run=dry_run,
    )
    runner = prepare(chosen)
    if dry_run:
        _estimate(runner, as_json=as_json)
        return
    _run(runner)
    evaluation = runner.evaluation()
    if as_json:
        print_json(evaluation.summary)
    else:
        figures.show(evaluation.summary, in_full=not out)
        if out:
            say(f"For the details: abduce report {out}", "dim")
    if evaluation.halt:
        raise evaluation.halt


def _shard(text: str) -> tuple[int, int]:
    if not (parts := re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text.strip())):
        raise InputError(f"--shard takes I/N, such as 1/4, not {text!r}")
    return int(parts[1]), int(parts[2])


def _estimate(runner: "Runner", *, as_json: bool) -> None:
    from abduce.cli import show
    from abduce.eval.forecast import forecast
    from abduce.programs.estimate import estimate

    solver, repeats = runner.program, runner.repeats
    # Without their prompts, which would take much memory over thousands of tasks.
    items = [
        item._replace(calls=repeats * item.calls, most_usd=repeats * item.most_usd, prompt="")
        for problem in runner.tasks
        for item in estimate(solver, problem.task)
    ]
    most_usd = sum(item.most_usd for item in items)
    likely = forecast(solver, runner.tasks, runner.history, repeats=repeats, most_usd=most_usd)
    show.estimated(items, as_json=as_json, extra=likely._asdict() | {"expected_note": str(likely)})
    if most_usd and not as_json:
        say(str(likely))


def _run(runner: "Runner") -> None:
    logged = time.monotonic()

    def log() -> None:
        nonlocal logged
        if not display and time.monotonic() - logged >= LOG_SECONDS:
            logged = time.monotonic()
            say(_progress(runner), stderr=True)

    # The last Ctrl-C ends the run, but what it has done is still shown.
    with (
        suppress(KeyboardInterrupt),
        interruptible(runner.budget),
        live(lambda: _progress(runner)) as display,
    ):
        runner.run(log)


def _progress(runner: "Runner") -> str:
    from abduce.cache import dollars

    tally, budget, left = runner.tally, runner.budget, runner.seconds_left()
    parts = [f"{len(tally):,} of {runner.total:,} tasks"]
    if tally.running_score is not None:
        parts.append(f"score {tally.running_score:.1%}")
    if budget.usd:
        parts.append(f"{dollars(runner.spent_usd())} of {dollars(budget.usd)}")
    if budget.in_flight:
        parts.append(f"{budget.in_flight} in flight")
    if left is not None:
        parts.append(f"{timedelta(seconds=round(left))} left")
    return " · ".join(parts)
