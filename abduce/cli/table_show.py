"""What fill and apply print and ask."""

import json
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from abduce.cli.terminal import counted, live, print_json, say
from abduce.tables import Filled
from abduce.tables.report import BLANK, Group, Report

GROUPS_SHOWN = 8
ROWS_SHOWN = 4
ROWS_ASKED = 3
MAX_CELL_CHARACTERS = 120
LOG_SECONDS = 5


@contextmanager
def progress(status: Callable[[], str]) -> Iterator[Any]:
    """`live` on a terminal. In a log, a line every few seconds."""
    done = threading.Event()

    def log() -> None:
        while not done.wait(LOG_SECONDS):
            say(status(), stderr=True)

    with live(status) as display:
        if not display:
            threading.Thread(target=log, daemon=True).start()
        try:
            yield display
        finally:
            done.set()


def outcome(result: Filled, *, guess: bool, as_json: bool) -> None:
    report = result.report
    for item in result.contradictions[:GROUPS_SHOWN]:
        gives = f"gives {_quoted(item.answer)}" if item.answer else "has no answer"
        warning = f"Row {item.row} has {_quoted(item.value)}, but the rule {gives}. It was kept."
        say(warning, "yellow", stderr=as_json)
    if (more := report.contradicted - GROUPS_SHOWN) > 0:
        say(f"The rule contradicts {counted(more, 'more row')}.", "yellow", stderr=as_json)
    if as_json:
        print_json(result.summary())
        return
    if result.rule:
        read = result.columns[: result.function.reads or None]
        say(f"Rule, from {', '.join(read)}: {result.rule}")
    if result.doubtful:
        _doubts(result, guess)
    doubtful = f"{result.doubtful:,} doubtful"
    if result.doubtful:
        doubtful += " (guessed where possible)" if guess else " and left empty"
    say(
        f"Wrote {result.table}. Of {counted(result.rows, 'row')}: {report.kept:,} kept, "
        f"{result.filled:,} filled, {doubtful}.",
        "bold yellow" if result.doubtful else "bold green",
    )
    if result.calls:
        from abduce.cache import dollars

        calls = counted(result.calls, "model call")
        say(f"Cost: {dollars(result.cost_usd)}, {calls}; {dollars(result.spent_usd)} paid now.")
    for note in result.notes:
        say(note, "yellow")


def _doubts(result: Filled, guess: bool) -> None:
    groups = result.doubts
    for group in groups[:GROUPS_SHOWN]:
        rows = _rows(group.rows[:ROWS_SHOWN], group.count)
        say(f"In doubt, {rows}: {group.reason}", "yellow")
        could = f" could give {_answers(group)}" * bool(group.answers)
        if any(group.input):
            say(f"  {_input(group)}{could}" + f": {group.error}" * bool(group.error))
    if rest := groups[GROUPS_SHOWN:]:
        say(f"and {counted(sum(g.count for g in rest), 'row')} for other causes")
    if (asked := _worth_asking(result.report)) and not guess:
        rows = _rows([group.rows[0] for group in asked], len(asked))
        settled = counted(sum(group.count for group in asked), "row")
        say(f"To settle up to {settled}, type the answer in {rows} and run fill.")


class Asker:
    """Asks the person at the terminal for the answers that would settle the most rows."""

    display: Any = None

    def __init__(self) -> None:
        self._asked: set[Any] = set()

    def __call__(self, report: Report, columns: Sequence[str]) -> dict[Any, str]:
        groups = [group for group in _worth_asking(report) if group.rows[0] not in self._asked]
        if not groups:
            return {}
        if self.display:
            self.display.stop()
        say(
            f"{counted(report.doubtful, 'row')} in doubt. Enter skips; {BLANK} is no answer.",
            stderr=True,
        )
        answers = {}
        for group in groups:
            self._asked.add(row := group.rows[0])
            alike = f", and {group.count - 1:,} like it" * (group.count > 1)
            cells = (f"{n} is {_quoted(c)}" for n, c in zip(columns, group.input, strict=True))
            say(f"Row {row}{alike}: {', '.join(cells)}", stderr=True)
            if group.answers:
                say(f"Perhaps {_answers(group)}", stderr=True)
            print("Answer: ", end="", file=sys.stderr, flush=True)
            if reply := sys.stdin.readline().strip():
                answers[row] = reply
                break  # It may settle the other groups too.
        if self.display:
            self.display.start()
        return answers


def _worth_asking(report: Report) -> list[Group]:
    return [group for group in report.doubts if group.teachable][:ROWS_ASKED]


def _rows(numbers: Sequence[Any], count: int) -> str:
    """Such as "rows 7, 9 and 12 more", for the first `numbers` of `count` rows."""
    *most, last = [*map(str, numbers), *[f"{count - len(numbers):,} more"] * (count > len(numbers))]
    return f"rows {', '.join(most)} and {last}" if most else f"row {last}"


def _input(group: Group) -> str:
    return ", ".join(map(_quoted, group.input))


def _answers(group: Group) -> str:
    return " or ".join(_quoted(answer) if answer else "nothing" for answer in group.answers)


def _quoted(text: str) -> str:
    cut = text[:MAX_CELL_CHARACTERS] + "…" * (len(text) > MAX_CELL_CHARACTERS)
    return json.dumps(cut, ensure_ascii=False)
