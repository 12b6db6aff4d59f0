"""abduce cache [clear | release]"""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from abduce.cli import options
from abduce.cli.terminal import counted, print_json, say
from abduce.errors import InputError

app = typer.Typer(rich_markup_mode=None)

STORES = {
    "replies": "model replies",
    "runs": "program runs and searches",
    "ledger": "budget accounts",
    "batches": "batches to collect",
}


@app.callback(invoke_without_command=True)
def cache(context: typer.Context, as_json: options.Json = False) -> None:
    """Show where the cache is and what it holds. ABDUCE_CACHE_DIR moves it."""
    if context.invoked_subcommand:
        return
    from abduce.cache import cache_dir, open_store

    folder = cache_dir()
    sizes = {
        name: open_store(folder / name).size() if (folder / name).exists() else (0, 0)
        for name in STORES
    }
    if as_json:
        stores = {name: {"entries": count, "bytes": size} for name, (count, size) in sizes.items()}
        print_json({"path": str(folder), **stores})
        return
    say(str(folder), "bold")
    for name, (count, size) in sizes.items():
        say(f"  {STORES[name]}: {count:,} ({size / 1e6:,.1f} MB)")


@app.command()
def clear(
    runs_only: Annotated[
        bool, typer.Option("--runs", help="Only runs and searches: they are free.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete the cache. Replies that were paid for would have to be bought again."""
    from abduce.cache import cache_dir, clear_idle_accounts, open_store

    if not (yes or runs_only):
        typer.confirm(f"Delete every model reply in {cache_dir()}?", abort=True, err=True)
    open_store(cache_dir() / "runs").clear()
    if not runs_only:
        open_store(cache_dir() / "replies").clear()
        clear_idle_accounts()
        shutil.rmtree(cache_dir() / "studies", ignore_errors=True)
    say("Cleared.")


@app.command()
def release(
    run: Annotated[
        Path | None,
        typer.Argument(metavar="[RUN]", help="An eval's --out folder.  [default: all other jobs]"),
    ] = None,
    batches: Annotated[
        bool, typer.Option("--batches", help="Also give up the batches that were never collected.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Free what dropped or abandoned calls hold of a budget, once the bill shows none of it."""
    from abduce.cache import accounts_in, cache_dir, dollars
    from abduce.cache.journal import Journal

    directory = (run or cache_dir()) / "ledger"
    if run and not directory.is_dir():
        raise InputError(f"{run} has no ledger: give the --out folder of a run that called a model")
    held = {
        account: (account.balance().unconfirmed, account.batches() if batches else {})
        for account in accounts_in(directory)
    }
    amounts = [usd + sum(batched.values()) for usd, batched in held.values() if usd or batched]
    if not amounts:
        say("Nothing is unconfirmed.")
        return
    amount = f"{dollars(sum(amounts))} of unconfirmed spend in {counted(len(amounts), 'job')}"
    if not yes:
        question = f"Release {amount}? If any of it was billed, a cap can be passed by that much."
        typer.confirm(question, abort=True, err=True)
    for account, (usd, batched) in held.items():
        account.release_unconfirmed(usd)
        for label in batched:
            account.settle_batch(label, paid=0)
            Journal().remove(label)
    say(f"Released {amount}.")
