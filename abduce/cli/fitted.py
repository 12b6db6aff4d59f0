"""What compile and tune found: the fitted program against its start, on held-out tasks."""

from collections.abc import Mapping
from typing import Any

from abduce.cache import dollars
from abduce.cli.terminal import counted, print_table, say
from abduce.eval import wording

Figures = Mapping[str, Any]
"""The keys of `abduce eval --json`."""


def compare(rows: Mapping[str, Figures | None]) -> None:
    """One row for each named program, all measured on the same tasks. None is left out."""
    measured = {name: figures for name, figures in rows.items() if figures}
    if not measured:
        say("The held-out tasks were not measured.", "yellow")
        return
    first = next(iter(measured.values()))
    size = f"{counted(first['tasks'], 'held-out task')} ({counted(first['inputs'], 'test input')})"
    say(f"On {size}:", "bold")
    print_table(
        ["Program", "Score", "95% interval", "First try", "Cost a task"],
        [[name, *_cells(figures)] for name, figures in measured.items()],
    )
    for line in wording.method(dict(first)):
        say(line, "dim")


def _cells(figures: Figures) -> list[str]:
    low, high = figures["interval"]
    return [
        f"{figures['score']:.1%}",
        f"{low:.1%} to {high:.1%}",
        f"{figures['pass_at_1']:.1%}",
        dollars(figures["cost_usd"] / figures["tasks"]),
    ]
