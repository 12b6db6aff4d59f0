"""abduce apply"""

from pathlib import Path
from typing import Annotated

import typer

from abduce.cli import options, table_options


def apply(
    rule: Annotated[Path, typer.Argument(metavar="RULE.py", help="Exported by fill or solve.")],
    table: table_options.Table,
    columns: table_options.Columns = None,
    out: table_options.Out = None,
    in_place: table_options.InPlace = False,
    sources: table_options.Sources = None,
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
    allow: options.Allow = None,
    as_json: options.Json = False,
) -> None:
    """Fill a column of another table with an exported rule, in the sandbox and with no model."""
    from abduce import sandbox

    sandbox.shared().warm()

    from abduce.cli import table_show
    from abduce.cli.table_finish import check_export, finish, second_table
    from abduce.tables.api import opened
    from abduce.tables.applying import applyings
    from abduce.tables.run import Run

    file = {"out": out, "in_place": in_place, "encoding": encoding, "sheet": sheet}
    place, rules = opened(rule, table, columns or [], sources or [], **file)
    check_export(export, place)
    run = Run(place, guess=guess, accept=accept or (), doubts=doubts)
    other = second_table(lookup, lookup_encoding, lookup_sheet, place, doubts)
    with table_show.progress(lambda: run.status() or "reading"):
        result = run.write(applyings(place, rules, sources or [], other))
    finish(result, place, export, guess=guess, as_json=as_json, fail_on_doubt=fail_on_doubt)
