"""What fill asks the person at the terminal."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from abduce.cli.table_show import quoted, worth_asking
from abduce.cli.terminal import counted, printable, say
from abduce.tables.choices import FIRST_EXAMPLES, Choice, Replies
from abduce.tables.report import BLANK, Example, Group, Report

CELLS_SHOWN = 8


class TerminalAsker:
    display: Any = None
    """The line of progress, which must stop while a question is on the screen."""

    def __init__(self) -> None:
        self._asked: set[tuple[str, Any]] = set()

    def first_examples(
        self, rows: Sequence[Example], sources: Sequence[str], columns: Sequence[str]
    ) -> list[dict[Any, str]]:
        answers: list[dict[Any, str]] = [{} for _ in columns]
        with self._paused():
            names = " and ".join(map(quoted, columns))
            _say(f"There are no examples of {names} yet. Type a few; Enter skips one.", "bold")
            for item in rows:
                if min(map(len, answers)) >= FIRST_EXAMPLES:
                    break
                _say(f"Row {item.row}: {_cells(sources, item.cells)}")
                for column, own in zip(columns, answers, strict=True):
                    if reply := _reply(column):
                        own[item.row] = reply
        return answers

    def about_doubts(self, report: Report, sources: Sequence[str], column: str) -> Replies:
        replies = Replies({}, [])
        groups = [g for g in worth_asking(report) if (column, g.rows[0]) not in self._asked]
        if not groups:
            return replies
        with self._paused():
            _say(f"\n{counted(report.doubtful, 'row')} in doubt in {quoted(column)}.", "bold")
            for group in groups:
                self._asked.add((column, row := group.rows[0]))
                alike = f", and {group.count - 1:,} like it" * (group.count > 1)
                _say(f"Row {row}{alike}: {_cells(sources, group.input)}")
                if isinstance(reply := _about(group), Choice):
                    replies.choices.append(reply)
                elif reply:
                    replies.answers[row] = reply
                    break  # It may settle the other groups too.
        return replies

    @contextmanager
    def _paused(self) -> Iterator[None]:
        if self.display:
            self.display.stop()
        yield
        if self.display:
            self.display.start()


def _about(group: Group) -> Choice | str:
    options = {f"/{number}": answer for number, answer in enumerate(group.answers, 1)}
    _say(f"  In doubt: {group.reason}", "yellow")
    for key, answer in options.items():
        _say(f"  {key}  {quoted(answer) if answer else 'nothing'}", "cyan")
    pick = f"{' or '.join(options)} for the whole group, " * bool(options)
    _say(f"  Type {pick}this row's answer, or {BLANK}. Enter skips.", "dim")
    while (reply := _reply("Answer")) not in options:
        if not (options and len(reply) == 2 and reply[0] == "/" and reply[1].isdigit()):
            return reply
        _say(f"  The options are {', '.join(options)}.")
    return Choice(group, options[reply])


def _cells(names: Sequence[str], cells: Sequence[str]) -> str:
    pairs = [f"{name} is {quoted(cell)}" for name, cell in zip(names, cells, strict=True)]
    return ", ".join(pairs[:CELLS_SHOWN]) + ", …" * (len(pairs) > CELLS_SHOWN)


def _reply(label: str) -> str:
    print(f"  {printable(label)}: ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def _say(text: str, style: str | None = None) -> None:
    say(text, style, stderr=True)
