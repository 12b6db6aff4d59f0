"""What the text search is given: examples, the rows that lack an answer, and the headers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from abduce.search.guard import MISSING
from abduce.search.text.rows import Row, Rows, spaced
from abduce.search.text.term import Column, Term, Values
from abduce.tasks import Task

_FILLER = {"the", "and", "for", "per", "has", "new", "out", "input", "output", "column"}


@dataclass(frozen=True)
class Problem:
    inputs: Sequence[Row]
    outputs: Values
    unlabelled: Sequence[Row]
    names: Sequence[str] = ()
    """The columns' headers, if they have any."""
    target: str = ""
    """The header of the answers."""
    is_text: bool = field(default=False, kw_only=True)
    """Whether an input is one text, and not a row."""
    effort: float = field(default=1.0, kw_only=True)
    """The share of the usual work that a search may take."""

    @classmethod
    def of(cls, task: Task) -> "Problem":
        is_text = isinstance(task.train[0].input, str)
        inputs, tests = (
            [(value,) if is_text else tuple(value) for value in values]
            for values in ([example.input for example in task.train], task.test)
        )
        outputs = tuple(example.output for example in task.train)
        return cls(inputs, outputs, tests, task.columns, is_text=is_text)

    @property
    def places(self) -> range:
        return range(len(self.inputs[0]))

    @cached_property
    def only_answer(self) -> str:
        """The answer of all the examples that have one, if they all have the same."""
        first, *others = set(self.outputs) - {""} or {""}
        return "" if others else first

    @cached_property
    def examples(self) -> Rows:
        return Rows(self.inputs)

    @cached_property
    def sample(self) -> Rows:
        return Rows(self.unlabelled)

    @cached_property
    def glimpse(self) -> Rows:
        """A part of the sample that is small enough to try every candidate on."""
        return Rows(spaced(self.unlabelled, 200))

    def complete(self, places: Sequence[int]) -> list[int]:
        """The unlabelled rows in which none of these columns lacks its value."""
        lacking = set().union(*(self._lacking[place] for place in places))
        return [at for at in range(len(self.unlabelled)) if at not in lacking]

    def columns(
        self, places: Sequence[int], examples: Sequence[int], probes: Sequence[Row] = ()
    ) -> list[Term]:
        """These columns as terms, with their values in some of the examples and in `probes`."""
        names: Sequence[str | int] = self.names or range(1, len(self.places) + 1)
        return [
            Column(place, None if self.is_text else names[place]).leaf(
                tuple(self.inputs[at][place] for at in examples),
                tuple(row[place] for row in probes),
            )
            for place in places
        ]

    def name(self, place: int) -> str:
        return self.names[place] if self.names else f"column {place + 1}"

    def column(self, place: int) -> Term:
        return self.columns([place], range(len(self.inputs)))[0]

    def named_by_target(self, term: Term) -> bool:
        """Whether `term` reads a column whose header shares a word with that of the answers."""
        return not self._related.isdisjoint(term.places)

    @cached_property
    def _related(self) -> set[int]:
        return {at for at, name in enumerate(self.names) if _stems(name) & _stems(self.target)}

    @cached_property
    def _lacking(self) -> list[set[int]]:
        rows = [*enumerate(self.unlabelled)]
        return [{at for at, row in rows if row[place] in MISSING} for place in self.places]


def _stems(header: str) -> set[str]:
    words = re.findall(r"[^\W\d_]{3,}", re.sub("(?<=[a-z])(?=[A-Z])", " ", header).lower())
    return {word.removesuffix("s")[:4] for word in words if word not in _FILLER}
