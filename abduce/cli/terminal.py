"""Printing, live progress and Ctrl-C, the same for every command."""

import json
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from abduce.errors import StoppedError

if TYPE_CHECKING:
    from rich.console import Console

    from abduce.models import Budget

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Users' and models' text, with no way left to command the terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


@cache
def console(*, stderr: bool = False) -> "Console":
    """Markup is off, so brackets in data are only brackets."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str | None = None, *, stderr: bool = False) -> None:
    console(stderr=stderr).print(printable(text), style=style, soft_wrap=True)


def print_json(data: dict[str, Any]) -> None:
    print(json.dumps(data))


def print_table(headers: list[str], rows: list[list[str]]) -> None:
    from rich.table import Table

    table = Table(box=None, pad_edge=False, header_style="bold")
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    console().print(table)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def live(status: Callable[[], str]) -> Iterator[Any]:
    """Keeps one line of `status()` fresh on a terminal. Yields the display, or None elsewhere."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots")

    def line() -> Spinner:
        spinner.update(text=Text(printable(status())))
        return spinner

    with Live(
        console=console(stderr=True), get_renderable=line, transient=True, redirect_stdout=False
    ) as display:
        yield display


@contextmanager
def interruptible(budget: "Budget") -> Iterator[None]:
    """The first Ctrl-C sends nothing more and waits for calls in flight; the second abandons them.

    Abandoned calls stay in the ledger at their reservation, as unconfirmed.
    """
    interrupts = 0

    def handle(number: int, frame: object) -> None:
        nonlocal interrupts
        interrupts += 1
        budget.halt(StoppedError("interrupted; run the same command to resume"))
        if interrupts == 1 and budget.in_flight:
            waiting = counted(budget.in_flight, "call")
            _warn(f"Waiting for {waiting} in flight. Press Ctrl-C again to abandon them.")
            return
        if budget.in_flight:
            _warn(f"Abandoned {counted(budget.in_flight, 'call')}, counted as unconfirmed.")
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _warn(message: str) -> None:
    os.write(2, f"\n{message}\n".encode())  # a signal may arrive in the middle of a print
