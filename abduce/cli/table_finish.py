"""What fill and apply share: the files beside the table, and how they end."""

import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path

from abduce.cli import table_show
from abduce.cli.terminal import counted, say
from abduce.errors import DoubtError, InputError
from abduce.tables import Filled, FilledColumns
from abduce.tables.lookups import LookupTable
from abduce.tables.place import STANDARD, Place
from abduce.tasks.writing import export_rule, require_exportable


def second_table(
    lookup: Path | None, encoding: str | None, sheet: str | None, place: Place, doubts: Path | None
) -> LookupTable | None:
    if not lookup and (encoding or sheet):
        raise InputError("--lookup-encoding and --lookup-sheet need --lookup")
    return LookupTable(lookup, encoding, sheet).beside(place, doubts) if lookup else None


def check_export(export: Path | None, place: Place) -> None:
    if export:
        place.protect(export, "--export")
        require_exportable(export)


def finish(
    result: Filled | FilledColumns,
    place: Place,
    export: Path | None,
    *,
    guess: bool,
    as_json: bool,
    fail_on_doubt: bool,
) -> None:
    # Where the table goes to standard output, nothing else may.
    with redirect_stdout(sys.stderr) if place.out == STANDARD else nullcontext():
        table_show.outcome(result, guess=guess, as_json=as_json)
    if export:
        export_rule(export, result.file(), made_from=place.path)
        say(f"Wrote {export}.", stderr=True)
    if result.halt:
        raise result.halt
    if fail_on_doubt and result.doubtful:
        raise DoubtError(f"{counted(result.doubtful, 'cell')} in doubt")
