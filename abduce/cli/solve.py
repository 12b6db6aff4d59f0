"""abduce solve"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from abduce import DEFAULT_BUDGET_USD
from abduce.cli import options
from abduce.cli.terminal import counted, interruptible, live, print_json, say
from abduce.errors import InputError, NoRuleError, StorageError

if TYPE_CHECKING:
    from abduce.programs import Result
    from abduce.tasks import Task


def solve(
    task_file: Annotated[Path, typer.Argument(metavar="TASK", help="A JSON file of examples.")],
    plan: options.Plan = None,
    use: options.Use = None,
    model: options.Model = None,
    config: options.Config = None,
    max_tokens: options.MaxTokens = None,
    effort: options.Effort = None,
    budget: options.Budget = DEFAULT_BUDGET_USD,
    export: options.Export = None,
    hypothesis: Annotated[
        str | None, typer.Option(help="Your own rule in words, for a model to implement.")
    ] = None,
    context: options.Context = None,
    picks: options.Picks = None,
    dry_run: options.DryRun = False,
    offline: options.Offline = False,
    seed: options.Seed = 0,
    kind: options.Kind = None,
    allow: options.Allow = None,
    as_json: options.Json = False,
) -> None:
    """Find the rule behind one task's examples, and answer its test inputs."""
    from dataclasses import replace

    from abduce import sandbox
    from abduce.tasks import read_task, with_context
    from abduce.tasks.writing import require_exportable

    task = replace(read_task(task_file, kind), hypotheses=(hypothesis,) if hypothesis else ())
    task = with_context(task, context)
    if export:
        require_exportable(export)
    sandbox.shared().warm(as_array=task.kind.takes_array)  # it starts while DSPy loads

    from abduce.cache import dollars
    from abduce.cli import show
    from abduce.models import Models
    from abduce.programs import Runtime
    from abduce.programs.api import solver_for
    from abduce.programs.picks import PicksFile

    models = Models(
        model,
        config=config,
        budget=budget or 0,
        offline=offline,
        max_tokens=max_tokens,
        effort=effort,
    )
    asker = _Asker()
    runtime = Runtime(models, seed=seed, pick=PicksFile(picks) if picks else asker)
    solver = solver_for(task, plan, runtime, options.swaps(use))
    if dry_run:
        show.estimate(solver, [task], need_function=bool(export), as_json=as_json)
        return
    if solver.plan.asks_for_picks and not picks and not sys.stdin.isatty():
        raise InputError("this plan asks you to pick hypotheses: use a terminal, or --picks FILE")

    cap, stages = models.budget, ["starting"]

    def status() -> str:
        calls = f"{counted(cap.calls, 'call')} done, {cap.in_flight} in flight"
        return f"{stages[-1]} · {calls} · {dollars(cap.spent_usd)} of {dollars(cap.usd)}"

    with interruptible(cap), live(status) as asker.display:
        result = solver(task=task, need_function=bool(export), on_stage=stages.append)
    if as_json:
        print_json(result.summary())
    else:
        show.result(result)
    _finish(result, export, task_file)
    if isinstance(cap.halted, StorageError):
        raise cap.halted  # the last replies were used, but could not be kept


def _finish(result: "Result", export: Path | None, task_file: Path) -> None:
    from abduce.programs.export import rule_file
    from abduce.tasks.writing import export_rule

    verified = result.lead if result.lead and result.lead.verified else None
    if export and verified:
        export_rule(export, rule_file(result.task, verified), made_from=task_file)
        say(f"Wrote {export}.", stderr=True)
    if result.halt:
        raise result.halt
    if export and not verified:
        raise NoRuleError(f"no program was verified on the examples, so {export} was not written")
    if result.status == "unsolved":
        raise NoRuleError("no rule was found")


class _Asker:
    """Has the person at the terminal pick hypotheses."""

    display: Any = None

    def __call__(self, task: "Task", hypotheses: Sequence[str]) -> list[str]:
        if self.display:
            self.display.stop()
        for number, text in enumerate(hypotheses, 1):
            say(f"{number:>3}. {text}", stderr=True)
        numbered = {str(number): text for number, text in enumerate(hypotheses, 1)}
        while True:
            reply = typer.prompt(
                "Numbers to implement (none: Enter)", "", show_default=False, err=True
            )
            chosen = reply.replace(",", " ").split()
            if all(number in numbered for number in chosen):
                break
            say(f"Give numbers from 1 to {len(hypotheses)}.", stderr=True)
        if self.display:
            self.display.start()
        return [numbered[number] for number in chosen]
