"""abduce apply"""

import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from abduce.cli import options, table_options
from abduce.errors import DoubtError, InputError

if TYPE_CHECKING:
    from abduce.tables.streams import Streamed

FAILURES_SHOWN = 5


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
    """Run an exported rule on a table, or on each record of JSON Lines. It needs no model."""
    from abduce import sandbox

    sandbox.shared().warm()

    from abduce.cli import table_show
    from abduce.cli.table_finish import check_export, finish, second_table
    from abduce.tables.api import opened
    from abduce.tables.applying import applyings
    from abduce.tables.run import Run
    from abduce.tables.streams import StreamRule, streamed

    if whole := StreamRule.read(rule, table, bool(columns or sources)):
        if any([sources, lookup, guess, accept, doubts, export, encoding, sheet]):
            raise InputError(
                "this rule takes whole records, so the options for tables do not apply"
            )
        report = streamed(whole, table, columns or [], out, in_place)
        _show_stream(report, as_json, to_stderr=not in_place and str(out or "-") == "-")
        if report.failed and fail_on_doubt:
            raise DoubtError("the rule failed on some records")
        return
    file = {"out": out, "in_place": in_place, "encoding": encoding, "sheet": sheet}
    place, rules = opened(rule, table, columns or [], sources or [], **file)
    check_export(export, place)
    run = Run(place, guess=guess, accept=accept or (), doubts=doubts)
    other = second_table(lookup, lookup_encoding, lookup_sheet, place, doubts)
    with table_show.progress(lambda: run.status() or "reading"):
        result = run.write(applyings(place, rules, sources or [], other))
    finish(result, place, export, guess=guess, as_json=as_json, fail_on_doubt=fail_on_doubt)


def _show_stream(report: "Streamed", as_json: bool, *, to_stderr: bool) -> None:
    from abduce.cli.terminal import counted, print_json, say

    with redirect_stdout(sys.stderr) if to_stderr else nullcontext():
        if as_json:
            failures = [{"line": line, "error": why} for line, why in report.failures.items()]
            print_json(vars(report) | {"failures": failures})
            return
        for line, why in [*report.failures.items()][:FAILURES_SHOWN]:
            say(f"Line {line}: {why}", "yellow")
        say(f"{counted(report.records, 'record')}, of which {report.failed:,} failed.")
