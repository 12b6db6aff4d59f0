"""abduce apply"""

from pathlib import Path
from typing import Annotated

import typer

from abduce.cli import options, table_options


def apply(
    rule: Annotated[Path, typer.Argument(metavar="RULE.py", help="Exported by fill or solve.")],
    table: table_options.Table,
    column: table_options.Column,
    out: table_options.Out = None,
    in_place: table_options.InPlace = False,
    sources: table_options.Sources = None,
    guess: table_options.Guess = False,
    fail_on_doubt: table_options.FailOnDoubt = False,
    encoding: table_options.Encoding = None,
    sheet: table_options.Sheet = None,
    allow: options.Allow = None,
    as_json: options.Json = False,
) -> None:
    """Fill a column of another table with an exported rule, in the sandbox and with no model."""
    from abduce import sandbox

    sandbox.shared().warm()

    from abduce.cli import table_show
    from abduce.cli.table_finish import finish
    from abduce.tables.api import Applying

    file = {"out": out, "in_place": in_place, "encoding": encoding, "sheet": sheet}
    applying = Applying(rule, table, column, sources or [], guess, **file)
    with table_show.progress(lambda: applying.answering.report.progress()):
        result = applying.run()
    finish(result, applying.place, guess=guess, as_json=as_json, fail_on_doubt=fail_on_doubt)
