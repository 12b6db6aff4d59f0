"""What fill and apply print."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from abduce.cli.terminal import counted, live, print_json, say
from abduce.tables import Filled, FilledColumns
from abduce.tables.place import STANDARD
from abduce.tables.report import Group, Report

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


def outcome(result: Filled | FilledColumns, *, guess: bool, as_json: bool) -> None:
    columns = [result] if isinstance(result, Filled) else [*result.values()]
    for own in columns:
        if columns[1:] and not as_json:
            say(f"{own.column}:", "bold")
        _contradictions(own.report, to_stderr=as_json)
        if own.rule and not as_json:
            say(f"Rule, from {', '.join(own.columns[: own.function.reads or None])}: {own.rule}")
        if own.doubtful and not as_json:
            _doubts(own, guess)
    if as_json:
        print_json(result.summary())
        return
    doubtful = f"{result.doubtful:,} doubtful"
    if result.doubtful:
        left = "as they were" if any(own.function.cleans for own in columns) else "empty"
        doubtful += " (guessed where possible)" if guess else f" and left {left}"
    size = counted(result.rows, "row") + f" in {len(columns)} columns" * bool(columns[1:])
    say(
        f"Wrote {'standard output' if result.table == STANDARD else result.table}. Of {size}: "
        f"{sum(own.report.kept for own in columns):,} kept, {result.filled:,} filled, {doubtful}.",
        "bold yellow" if result.doubtful else "bold green",
    )
    if result.calls:
        from abduce.cache import dollars

        calls = counted(result.calls, "model call")
        say(f"Cost: {dollars(result.cost_usd)}, {calls}; {dollars(result.spent_usd)} paid now.")
    for note in dict.fromkeys(note for own in columns for note in own.notes):
        say(note, "yellow")


def _contradictions(report: Report, to_stderr: bool) -> None:
    for item in report.contradictions[:GROUPS_SHOWN]:
        gives = f"gives {quoted(item.answer)}" if item.answer else "has no answer"
        warning = f"Row {item.row} has {quoted(item.value)}, but the rule {gives}. It was kept."
        say(warning, "yellow", stderr=to_stderr)
    if (more := report.contradicted - GROUPS_SHOWN) > 0:
        say(f"The rule contradicts {counted(more, 'more row')}.", "yellow", stderr=to_stderr)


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
    if (asked := worth_asking(result.report)) and not guess:
        rows = _rows([group.rows[0] for group in asked], len(asked))
        settled = counted(sum(group.count for group in asked), "row")
        how = "give an --example for" if result.function.cleans else "type the answer in"
        say(f"To settle up to {settled}, {how} {rows} and run fill.")
        if guessed := [group.rows[0] for group in asked if group.answers]:
            say(f"If a group's first guess is right, name its row: --accept {guessed[0]}")


def worth_asking(report: Report) -> list[Group]:
    return [group for group in report.doubts if group.teachable][:ROWS_ASKED]


def _rows(numbers: Sequence[Any], count: int) -> str:
    """Such as "rows 7, 9 and 12 more", for the first `numbers` of `count` rows."""
    *most, last = [*map(str, numbers), *[f"{count - len(numbers):,} more"] * (count > len(numbers))]
    return f"rows {', '.join(most)} and {last}" if most else f"row {last}"


def _input(group: Group) -> str:
    return ", ".join(map(quoted, group.input))


def _answers(group: Group) -> str:
    return " or ".join(quoted(answer) if answer else "nothing" for answer in group.answers)


def quoted(text: str) -> str:
    cut = text[:MAX_CELL_CHARACTERS] + "…" * (len(text) > MAX_CELL_CHARACTERS)
    return json.dumps(cut, ensure_ascii=False)
