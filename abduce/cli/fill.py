"""abduce fill"""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

from abduce import DEFAULT_BUDGET_USD
from abduce.cli import options, table_options
from abduce.cli.terminal import interruptible, say

if TYPE_CHECKING:
    from abduce.tables.filling import Filling


def fill(
    table: table_options.Table,
    columns: table_options.Columns,
    out: table_options.Out = None,
    in_place: table_options.InPlace = False,
    sources: table_options.Sources = None,
    examples: table_options.Examples = None,
    lookup: table_options.Lookup = None,
    guess: table_options.Guess = False,
    accept: table_options.Accept = None,
    doubts: table_options.Doubts = None,
    fail_on_doubt: table_options.FailOnDoubt = False,
    export: options.Export = None,
    encoding: table_options.Encoding = None,
    sheet: table_options.Sheet = None,
    lookup_encoding: table_options.LookupEncoding = None,
    lookup_sheet: table_options.LookupSheet = None,
    context: options.Context = None,
    plan: options.Plan = None,
    use: options.Use = None,
    model: options.Model = None,
    config: options.Config = None,
    max_tokens: options.MaxTokens = None,
    effort: options.Effort = None,
    budget: options.Budget = DEFAULT_BUDGET_USD,
    dry_run: options.DryRun = False,
    offline: options.Offline = False,
    seed: options.Seed = 0,
    allow: options.Allow = None,
    as_json: options.Json = False,
) -> None:
    """Fill, add or clean a table's columns by the rule that a few examples follow."""
    from abduce import sandbox
    from abduce.cli import table_show
    from abduce.cli.table_ask import TerminalAsker
    from abduce.cli.table_finish import check_export, finish, second_table
    from abduce.tables.place import Place
    from abduce.tables.run import Run

    columns, sources = columns or [], sources or []
    names = [*columns, *sources]
    place = Place(table, names, out=out, in_place=in_place, encoding=encoding, sheet=sheet)
    check_export(export, place)
    if not dry_run:
        place.require_output()
    run = Run(place, guess=guess, accept=accept or (), doubts=doubts)
    other = second_table(lookup, lookup_encoding, lookup_sheet, place, doubts)
    sandbox.shared().warm()  # it starts while the search loads

    from abduce.tables.preparing import Preparing, models_for

    preparing = Preparing(place, columns, sources, examples or (), other)
    models = models_for(
        bool(plan or use or dry_run),
        budget or 0,
        model=model,
        config=config,
        offline=offline,
        max_tokens=max_tokens,
        effort=effort,
    )
    if models:
        models.announce([] if dry_run else models.names)
    swaps = options.swaps(use)
    asker = TerminalAsker()
    can_ask = sys.stdin.isatty() and sys.stderr.isatty() and not (as_json or dry_run)

    def status() -> str:
        return run.status() or preparing.status()

    with table_show.progress(status) as asker.display:
        preparing.search(models, plan, seed, context, asker if can_ask else None, swaps)
    if dry_run:
        _preview(preparing.fillings, as_json)
        return
    waiting = interruptible(models.budget) if models else nullcontext()
    with waiting, table_show.progress(status) as asker.display:
        preparing.learn()
        result = run.write(preparing.columns, asker if can_ask and not guess else None)
    finish(result, place, export, guess=guess, as_json=as_json, fail_on_doubt=fail_on_doubt)


def _preview(fillings: Sequence["Filling"], as_json: bool) -> None:
    from abduce.cli import show
    from abduce.programs.estimate import estimate

    requests = [filling.request for filling in fillings]
    solvers = [filling.learner.solver(filling.request.task) for filling in fillings]
    items = [
        item
        for solver, request in zip(solvers, requests, strict=True)
        for item in estimate(solver, request.task, need_function=True)
    ]
    extra = {
        "columns": [*dict.fromkeys(name for request in requests for name in request.view.names)],
        "found_by_search": all(request.offered for request in requests),
    }
    show.estimated(items, as_json=as_json, prompts=True, extra=extra)
    if as_json:
        return
    for request in requests:
        if request.searched and request.offered:
            rule = request.searched.candidate.rule
            say(f"The search has a rule, so the default plan sends nothing: {rule}")
    if not extra["found_by_search"] and solvers[0].model_names():
        say("If a program fails on examples that are not shown here, a few of those are sent next.")
