"""abduce compile"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from abduce.cli import options
from abduce.cli.terminal import counted, interruptible, live, print_json, say

if TYPE_CHECKING:
    from abduce.optimize.compiling import Compiled

_WHY_NO_TRIAL = {
    "bootstrap": "No training task gave a demo. --optimizer gepa learns from failures instead.",
    "gepa": "No new instruction did better on training tasks. Try more --trials, or more tasks.",
}


def compile_program(
    dataset: Annotated[
        str, typer.Argument(metavar="DATASET", help="Tasks with test answers, as for eval.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="PROGRAM.json", help="Where the best program so far is kept.")
    ],
    optimizer: Annotated[
        str, typer.Option(metavar="NAME", help="fewshot, bootstrap, mipro or gepa.")
    ] = "bootstrap",
    demos: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Rules that people wrote for the tasks, such as LARC's."),
    ] = None,
    trials: Annotated[int, typer.Option(help="The most sets of prompts to try.")] = 12,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Use a seeded sample of the tasks.")
    ] = None,
    plan: options.Plan = None,
    use: options.Use = None,
    metric: options.Metric = None,
    attempts: options.Attempts = 2,
    context: options.Context = None,
    model: options.Model = None,
    config: options.Config = None,
    max_tokens: options.MaxTokens = None,
    effort: options.Effort = None,
    budget: options.Budget = None,
    dry_run: options.DryRun = False,
    offline: options.Offline = False,
    seed: options.Seed = 0,
    kind: options.Kind = None,
    allow: options.Allow = None,
    as_json: options.Json = False,
) -> None:
    """Improve a plan's prompts, and keep them if the gain is confirmed on other tasks."""
    from abduce.cache import dollars
    from abduce.cli import show
    from abduce.eval import Metric, load_dataset
    from abduce.models import Models
    from abduce.optimize.compiling import Compilation

    with live(lambda: "finding the tasks that need a model"):
        compilation = Compilation(
            load_dataset(dataset, kind=kind, context=context),
            plan,
            Models(
                model,
                config=config,
                offline=offline or dry_run,
                max_tokens=max_tokens,
                effort=effort,
            ),
            metric=Metric.of(metric, attempts),
            optimizer=optimizer,
            demos=demos,
            trials=trials,
            limit=limit,
            use=options.swaps(use),
            out=out,
            budget=budget,
            seed=seed,
        )
    if dry_run:
        show.estimated(compilation.search.estimate(compilation.forms.most_trials), as_json=as_json)
        for note in compilation.notes():
            say(note, "yellow", stderr=True)
        return
    cap = compilation.budget

    def status() -> str:
        tried, best = len(compilation.trials.validated), compilation.trials.best
        found = f" · {tried - 1} tried, best {best.score:.0%}" if best else ""
        spent = f"{counted(cap.calls, 'call')} · {dollars(cap.spent_usd)} of {dollars(budget or 0)}"
        return f"{compilation.stage}{found} · {spent}"

    with interruptible(cap), live(status):
        compiled = compilation.run()
    if as_json:
        print_json(compiled.summary())
    else:
        _show(compiled, out)
    if compiled.halt:
        raise compiled.halt


def _show(compiled: "Compiled", out: Path) -> None:
    from abduce.cache import dollars
    from abduce.cli import fitted

    sizes, best = compiled.search["split"], compiled.search["validation"]["best"]
    changed = compiled.improved or compiled.cheaper
    say(
        f"Tasks: {sizes['train']} to learn from, {sizes['validation']} to choose with, "
        f"{sizes['held_out']} held out"
        + (f", {sizes['unused']} unused, which need no model." if sizes["unused"] else ".")
    )
    if best:
        tried = f"Validated {counted(compiled.search['trials'], 'new set')} of prompts"
        tried += " before it stopped." if compiled.halt else "."
        say(tried)
        for test in compiled.search["confirmations"]:
            say(_confirmed(test), "green" if test["kept"] else "yellow")
        if not changed:
            say("Nothing beats the starting program, so it is kept.", "yellow")
        found_nothing = not (compiled.search["trials"] or compiled.halt) and best["score"] < 1
        if found_nothing and (cause := _WHY_NO_TRIAL.get(compiled.search["optimizer"])):
            say(cause)
    elif not sizes["train"]:
        say("Too few tasks reach a model to learn from, so the starting program is kept.", "yellow")
    say()
    fitted.compare({"compiled": compiled.held_out if changed else None, "start": compiled.baseline})
    held_out, baseline = compiled.held_out, compiled.baseline
    if compiled.improved and held_out and baseline and held_out["score"] < baseline["score"]:
        say("The gain does not show on these tasks alone: evaluate it on more.", "yellow")
    for note in compiled.notes:
        say(note, "yellow")
    written = f"Left {out} as it was."
    if compiled.saved:
        use = "; use it with --plan" if changed else ", with the starting prompts"
        written = f"Wrote {out}{use}."
    say(f"\nPaid {dollars(compiled.spent_usd)} now. {written}")


def _confirmed(test: dict[str, Any]) -> str:
    low, high = (100 * end for end in test["interval"])
    return (
        f"The best {test['of']}, on {counted(test['tasks'], 'other task')}: "
        f"{100 * test['difference']:+.1f} points ({low:+.1f} to {high:+.1f}) at "
        f"{test['relative_cost']:.2f}x the cost. {'Kept' if test['kept'] else 'Not confirmed'}."
    )
