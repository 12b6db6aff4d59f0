"""What a pass over a table did, with its doubtful rows grouped so that it stays small."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from abduce.tables import guard
from abduce.tables.rule import Doubt

MAX_GROUPS = 1000
MAX_ROWS_LISTED = 20
MAX_PATTERN_CHARACTERS = 200
REASONS = {
    guard.FAILS: "the rule fails",
    guard.RIVALS: "equally good rules disagree",
    guard.UNLIKE: "unlike the examples",
}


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
    """Doubtful rows with one reason and one pattern. The first stands for them all."""

    reason: str
    pattern: tuple[str, ...]
    """The input's outline: a for letters, 9 for a number."""
    input: tuple[str, ...]
    answers: list[str]
    """The best guess, then its rivals."""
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
    _groups: dict[tuple[Any, ...], Group] = field(default_factory=dict, repr=False)

    @property
    def doubts(self) -> list[Group]:
        """The largest first, so that the first rows of the first groups settle the most."""
        return sorted(self._groups.values(), key=lambda group: -group.count)

    def progress(self) -> str:
        return f"{self.rows:,} rows: {self.filled:,} filled, {self.doubtful:,} doubtful"

    def doubt(self, row: Any, value: str | tuple[str, ...], doubt: Doubt) -> None:
        self.doubtful += 1
        cells = (value,) if isinstance(value, str) else value
        key: tuple[Any, ...] = (doubt.reason, *map(_outliner(), cells))
        if key not in self._groups and len(self._groups) >= MAX_GROUPS:
            key = key[:1]
        if not (group := self._groups.get(key)):
            failed = doubt.reason == guard.FAILS
            group = self._groups[key] = Group(
                REASONS.get(doubt.reason, doubt.reason),
                key[1:],
                cells,
                answers=[] if failed else [*filter(None, [doubt.answer]), *doubt.details],
                error="".join(doubt.details) if failed else None,
                teachable=doubt.reason in REASONS and bool(key[1:]),
            )
        group.count += 1
        if group.count <= MAX_ROWS_LISTED:
            group.rows.append(row)

    def contradict(self, contradiction: Contradiction) -> None:
        self.contradicted += 1
        if self.contradicted <= MAX_ROWS_LISTED:
            self.contradictions.append(contradiction)


@cache
def _outliner() -> Callable[[str], str]:
    """Loaded at the first doubt, which `apply` may never meet."""
    from abduce.search.text.doubt import AMOUNTS
    from abduce.search.text.primitives.strings import outline

    return lambda cell: outline(cell[:MAX_PATTERN_CHARACTERS], AMOUNTS)
