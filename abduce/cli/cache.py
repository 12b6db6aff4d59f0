"""abduce cache [clear]"""

import shutil
from typing import Annotated

import typer

from abduce.cli import options
from abduce.cli.terminal import print_json, say

app = typer.Typer(rich_markup_mode=None)

STORES = {
    "replies": "model replies",
    "runs": "program runs and searches",
    "ledger": "budget accounts",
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
