"""abduce fill"""

import sys
from typing import TYPE_CHECKING

from abduce import DEFAULT_BUDGET_USD
from abduce.cli import options, table_options
from abduce.cli.terminal import interruptible, say

if TYPE_CHECKING:
    from abduce.tables.filling import Filling


def fill(
    table: table_options.Table,
    column: table_options.Column,
    out: table_options.Out = None,
    in_place: table_options.InPlace = False,
    sources: table_options.Sources = None,
    guess: table_options.Guess = False,
    fail_on_doubt: table_options.FailOnDoubt = False,
    export: options.Export = None,
    encoding: table_options.Encoding = None,
    sheet: table_options.Sheet = None,
    context: options.Context = None,
    plan: options.Plan = None,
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
    """Fill a table's column by the rule that its few typed cells follow."""
    from abduce import sandbox
    from abduce.cli import table_show
    from abduce.cli.table_finish import finish
    from abduce.tables.place import Place
    from abduce.tasks.writing import export_rule, require_exportable

    names = [column, *(sources or [])]
    place = Place(table, names, out=out, in_place=in_place, encoding=encoding, sheet=sheet)
    if export:
        place.protect(export, "--export")
        require_exportable(export)
    if not dry_run:
        place.require_output()
    sandbox.shared().warm()  # it starts while DSPy loads

    from abduce.models import Models
    from abduce.tables.filling import Filling

    models = Models(
        model,
        config=config,
        budget=budget or 0,
        offline=offline,
        max_tokens=max_tokens,
        effort=effort,
    )
    models.announce([] if dry_run else models.names)
    filling = Filling(place, column, names[1:], models, plan, seed, context)
    with table_show.progress(filling.status):
        filling.prepare()
    if dry_run:
        _preview(filling, as_json)
        return
    asker = table_show.Asker()
    asks = sys.stdin.isatty() and sys.stderr.isatty() and not (guess or as_json)
    with interruptible(models.budget), table_show.progress(filling.status) as asker.display:
        result = filling.run(guess=guess, ask=asker if asks else None)
    if export:
        export_rule(export, result.function.file(), made_from=place.path)
        say(f"Wrote {export}.", stderr=True)
    finish(result, place, guess=guess, as_json=as_json, fail_on_doubt=fail_on_doubt)


def _preview(filling: "Filling", as_json: bool) -> None:
    from abduce.cli import show

    request = filling.request
    solver = filling.learner.solver(request.task)
    extra = {"columns": request.view.names, "found_by_search": request.offered}
    shown = {"as_json": as_json, "prompts": True, "extra": extra}
    show.estimate(solver, [request.task], need_function=True, **shown)
    if as_json:
        return
    if request.searched and request.offered:
        rule = request.searched.candidate.rule
        say(f"The search has a rule, so the default plan sends nothing: {rule}")
    elif solver.model_names():
        say("If a program fails on examples that are not shown here, a few of those are sent next.")
