"""The command line. Commands import what they need when they run, so that --help is quick."""

import os
import sys
from typing import Annotated

import typer

from abduce import __version__
from abduce.cli import (
    apply,
    cache,
    compile,
    evaluate,
    fill,
    models,
    plans,
    report,
    score,
    solve,
    trust,
    tune,
)
from abduce.cli.notices import showing_notices
from abduce.cli.streams import forgiving_streams
from abduce.errors import AbduceError

app = typer.Typer(
    help="Find the rule behind a few examples, in words and as a verified Python function.",
    epilog="Exit status: 0 done, 1 no answer, 2 bad input or config, 3 stopped by the budget "
    "or a provider, 4 rows in doubt (with --fail-on-doubt).",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, keys among them
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(solve.solve)
app.command()(fill.fill)
app.command()(apply.apply)
app.command("eval")(evaluate.evaluate)
app.command()(report.report)
app.command()(score.score)
app.command("compile")(compile.compile_program)
app.command()(tune.tune)
app.command()(plans.plans)
app.command()(trust.trust)
app.add_typer(models.app, name="models")
app.add_typer(cache.app, name="cache")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"abduce {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    os.environ.setdefault(
        "OPENBLAS_NUM_THREADS", "1"
    )  # starting its threads costs more than it saves
    try:
        with forgiving_streams(), showing_notices():
            app(prog_name="abduce")
    except AbduceError as error:
        from abduce.cli.terminal import printable

        print(f"abduce: {printable(str(error))}", file=sys.stderr)
        sys.exit(error.exit_status)
