"""What a pass over a table did, with its doubtful rows grouped so that it stays small."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, count, islice
from typing import Any, NamedTuple

from abduce.search import guard
from abduce.tables.rule import Doubt
from abduce.tables.table import Batch

MAX_GROUPS = 1000
MAX_ROWS_LISTED = 20
SAMPLE_ROWS = 5
BLANK = "<blank>"
"""Typed in a cell, it says that the row's answer is empty."""
DRIFT = 0.01
"""With this share of its dates in the other order, a table's dates may all be."""


def as_answer(typed: str) -> str:
    return "" if typed.strip().lower() == BLANK else typed


class Example(NamedTuple):
    row: Any
    cells: tuple[str, ...]
    output: str


class Contradiction(NamedTuple):
    """A value in the column that the rule does not give. It is never overwritten."""

    row: Any
    value: str
    answer: str


@dataclass
class Group:
    """Doubtful rows with one cause. The first stands for them all."""

    reason: str
    key: str
    """The `Doubt.cause` of its rows, which stays the same wherever the rule is applied."""
    input: tuple[str, ...]
    answers: list[str]
    """The best guess, then its rivals. An empty one says that a rival has no answer."""
    error: str | None
    teachable: bool
    """Whether typing the first row's answer could settle the others."""
    count: int = 0
    rows: list[Any] = field(default_factory=list)
    """The first few."""


@dataclass
class Report:
    rows: int = 0
    """Not counting blank ones."""
    filled: int = 0
    """Cells written, guesses included."""
    doubtful: int = 0
    kept: int = 0
    """Cells that had a value already."""
    contradicted: int = 0
    contradictions: list[Contradiction] = field(default_factory=list)
    """The first few."""
    question: Any = None
    """The row whose answer would teach the most, if the search chose one."""
    sample: list[Example] = field(default_factory=list)
    """The first few rows that were filled."""
    _groups: dict[tuple[str, str], Group] = field(default_factory=dict, repr=False)

    @property
    def doubts(self) -> list[Group]:
        """The group of the best question, and then the largest first."""
        return sorted(self._groups.values(), key=lambda g: (g.rows[0] != self.question, -g.count))

    @property
    def has_drifted(self) -> bool:
        """Whether so many dates break the rule's order that the others cannot be trusted."""
        count = sum(g.count for g in self._groups.values() if g.reason == guard.DATE_ORDER)
        return count > 0 and count >= DRIFT * self.rows

    def progress(self) -> str:
        return f"{self.rows:,} rows: {self.filled:,} filled, {self.doubtful:,} doubtful"

    def add_doubts(self, batch: Batch, inputs: Sequence[Any], doubts: Mapping[int, Doubt]) -> None:
        """Takes in a batch's doubts, which are by position, as `inputs` are."""
        causes: dict[tuple[str, str], list[int]] = {}
        for at in sorted(doubts):
            causes.setdefault((doubts[at].reason, doubts[at].cause), []).append(at)
        for key, positions in causes.items():
            if key not in self._groups and len(self._groups) >= MAX_GROUPS:
                key = key[0], ""
            unlisted = batch.count(positions)
            self.doubtful += unlisted
            # Later rows only have to be counted, unless the question may be among them.
            most = MAX_ROWS_LISTED if self.question is None else None
            for row, at in islice(batch.rows_at(positions), most):
                self._list(key, row, inputs[at], doubts[at])
                unlisted -= 1
            self._groups[key].count += unlisted

    def _list(self, key: tuple[str, str], row: Any, value: Any, doubt: Doubt) -> None:
        group = self._groups.get(key)
        if group and row != self.question:
            group.count += 1
            group.rows += [row] * (group.count <= MAX_ROWS_LISTED)
            return
        failed = doubt.reason == guard.FAILS
        self._groups[key] = Group(
            *key,
            (value,) if isinstance(value, str) else value,
            answers=[]
            if failed or not any([doubt.answer, *doubt.details])
            else [doubt.answer, *doubt.details],
            error="".join(doubt.details) if failed else None,
            teachable=bool(key[1]),
            count=1 + (group.count if group else 0),
            rows=[row, *(group.rows[: MAX_ROWS_LISTED - 1] if group else ())],
        )

    def show(self, rows: Sequence[Any], inputs: Sequence[Any], answers: Sequence[str]) -> None:
        """Keeps a few of a batch's filled rows in `sample`."""
        for at in islice(compress(count(), answers), SAMPLE_ROWS - len(self.sample)):
            cells = (inputs[at],) if isinstance(inputs[at], str) else inputs[at]
            self.sample.append(Example(rows[at], cells, answers[at]))

    def contradict(self, contradiction: Contradiction) -> None:
        self.contradicted += 1
        if self.contradicted <= MAX_ROWS_LISTED:
            self.contradictions.append(contradiction)
