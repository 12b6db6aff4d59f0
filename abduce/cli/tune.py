"""abduce tune"""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from abduce.cli import options
from abduce.cli.terminal import counted, interruptible, live, print_json, print_table, say

if TYPE_CHECKING:
    from abduce.optimize.tuning import Tuned
    from abduce.programs import Plan
    from abduce.tasks.settings import Settings

MOST_ROWS = 6
"""Of the plan's table. A plan tuned on a recording may have twenty small stages."""


def tune(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="Tasks with test answers.")],
    out: Annotated[Path, typer.Option(metavar="PROGRAM.json", help="Where to save the program.")],
    cost_per_task: Annotated[
        float, typer.Option(metavar="USD", help="The most that the plan may cost, on average.")
    ],
    replay: Annotated[
        Path | None,
        typer.Option(metavar="RECORDING", help="Tune for free on a run folder or a recording."),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(metavar="K", help="Cross-validate.  [default: hold out 30% of the tasks]"),
    ] = None,
    trials: Annotated[int, typer.Option(metavar="N", help="Plans to try in each study.")] = 50,
    sampler: Annotated[str, typer.Option(help="Optuna's: tpe, nsga2 or random.")] = "tpe",
    pruner: Annotated[
        str, typer.Option(help="Optuna's, for the finalists: wilcoxon, median or none.")
    ] = "wilcoxon",
    channels: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="The only ones to try.  [default: the start's, and text, code and hypothesis]",
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Use a seeded sample of the tasks.")
    ] = None,
    storage: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="ABDUCE_STORAGE",
            help="An Optuna journal file or a database URL.  [default: a journal in the cache]",
        ),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="SVG, PNG or PDF.  [default: PROGRAM.frontier.svg]"),
    ] = None,
    plan: options.Plan = None,
    use: options.Use = None,
    model: options.Model = None,
    config: options.Config = None,
    max_tokens: options.MaxTokens = None,
    effort: options.Effort = None,
    batch: options.Batch = False,
    budget: options.Budget = None,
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
    """Find the most accurate plan for a price, and measure it on held-out tasks."""
    from abduce.cache import dollars
    from abduce.cli import show
    from abduce.optimize.tuning.options import Options
    from abduce.optimize.tuning.plot import plot_format, save_plot
    from abduce.optimize.tuning.tuner import Tuner

    if plot:
        plot_format(plot)
    asked = Options(
        dataset=dataset,
        metric=metric,
        attempts=attempts,
        context=context,
        channels=[name.strip() for name in channels.split(",")] if channels else None,
        sampler=sampler,
        pruner=pruner,
        cost_per_task=cost_per_task,
        out=out,
        plan=plan,
        replay=replay,
        folds=folds,
        trials=trials,
        limit=limit,
        use=options.swaps(use),
        storage=storage,
        model=model,
        config=config,
        max_tokens=max_tokens,
        effort=effort,
        batch=batch,
        budget=budget,
        offline=offline,
        seed=seed,
        kind=kind,
    )
    tuner = Tuner(asked)
    if dry_run:
        show.estimate(tuner.start, [problem.task for problem in tuner.problems], as_json=as_json)
        if not replay:
            say("That is the starting plan. Tuning buys more, up to --budget.", stderr=True)
        return
    cap = tuner.budget

    def status() -> str:
        bought = f" · {counted(cap.calls, 'call')} · {dollars(cap.spent_usd)} of {dollars(cap.usd)}"
        return tuner.progress + ("" if replay else bought)

    with interruptible(cap), live(status):
        tuned = tuner.run()
    if as_json:
        print_json(tuned.summary())
    elif tuned.solver:
        _show(tuned, out)
        say(f"Spent {dollars(tuned.spent_usd)} on {counted(tuned.new_calls, 'new call')}.")
    if tuned.saved:
        say(f"Wrote {out}{', the best so far' if tuned.halt else ''}.", stderr=True)
    elif tuned.solver:
        say(f"Left {out} as it was.", stderr=True)
    if tuned.points:
        plot = plot or out.with_suffix(".frontier.svg")
        save_plot(tuned.points, plot)
        say(f"Wrote {plot}.", stderr=True)
    if tuned.halt:
        raise tuned.halt


def _show(tuned: "Tuned", out: Path) -> None:
    from abduce.cache import dollars
    from abduce.cli.fitted import compare

    assert tuned.solver is not None
    say(f"The plan, after {counted(tuned.trials, 'trial')}:", "bold")
    rows = _rows(tuned.solver.plan)
    if (hidden := len(rows) - MOST_ROWS) > 1:
        rows[MOST_ROWS - 1 : -1] = [["…", f"{hidden} more: abduce plans {out} lists them", ""]]
    print_table(["Stage", "Sources", "Stop at"], rows)
    say()
    others = {str(at.name): at.figures for at in tuned.points if at.limit_usd is None}
    priced = {
        f"{'tuned' if point.name == 'tuned' else 'plan'} for {dollars(point.limit_usd or 0)}": (
            point.figures
        )
        for point in tuned.frontier
    }
    compare({**priced, **others})
    for note in tuned.notes:
        say(note, "yellow")


def _rows(plan: "Plan") -> list[list[str]]:
    """Equal stages in a row share one."""
    rows = []
    for stage, alike in groupby(enumerate(plan.stage, 1), key=lambda pair: pair[1]):
        first, *more = (number for number, _ in alike)
        sources = "\n".join(f"{item.channel} {_options(item)}".strip() for item in stage.sources)
        rows.append(
            [f"{first} to {more[-1]}" if more else str(first), sources, _options(stage.stop)]
        )
    if plan.select.by == "judge":
        rows.append(["Then", counted(plan.select.judges, "judge"), ""])
    return rows


def _options(settings: "Settings") -> str:
    chosen = settings.model_dump(exclude_defaults=True, exclude={"channel"})
    return " ".join(key if value is True else f"{key}={value}" for key, value in chosen.items())
