"""How fill and apply end: what they print, where, and with which exit status."""

import sys
from contextlib import nullcontext, redirect_stdout

from abduce.cli import table_show
from abduce.cli.terminal import counted
from abduce.errors import DoubtError
from abduce.tables import Filled
from abduce.tables.place import STANDARD, Place


def finish(
    result: Filled, place: Place, *, guess: bool, as_json: bool, fail_on_doubt: bool
) -> None:
    # Where the table goes to standard output, nothing else may.
    with redirect_stdout(sys.stderr) if place.out == STANDARD else nullcontext():
        table_show.outcome(result, guess=guess, as_json=as_json)
    if result.halt:
        raise result.halt
    if fail_on_doubt and result.doubtful:
        raise DoubtError(f"{counted(result.doubtful, 'row')} in doubt")
