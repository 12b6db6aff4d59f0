"""A rule together with how it fares on every example."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from abduce.programs.candidate import Candidate, Fit
from abduce.programs.export import rule_file
from abduce.search.source import standalone
from abduce.search.text import doubt
from abduce.search.text.primitives.strings import outline
from abduce.search.text.term import PRIMITIVES
from abduce.tables.report import Example
from abduce.tables.rule import Answers, TableRule
from abduce.tasks import Task, make_task

MIN_SUPPORT = 3
"""How many examples must support a rule before another can be called the odd one out."""
SLIPS = 0.02
"""The share of many examples that may be typing slips."""


def tolerated(examples: int) -> int:
    """How many of so many examples a rule may contradict."""
    return max(1, int(SLIPS * examples)) if examples > MIN_SUPPORT else 0


@dataclass(frozen=True)
class View:
    """Some of a table's columns, by their places in an example's cells."""

    places: tuple[int, ...]
    names: tuple[str, ...]

    def input(self, cells: Sequence[str]) -> Any:
        own = tuple(cells[place] for place in self.places)
        return own if len(own) > 1 else own[0]

    def varied(self, examples: Sequence[Example], most: int) -> list[Example]:
        distinct = [*{(self.input(item.cells), item.output): item for item in examples}.values()]
        rows = [[*(item.cells[at] for at in self.places), item.output] for item in distinct]
        return [distinct[at] for at in sorted(doubt.varied(rows, most))]

    def sample(self, rows: Sequence[Sequence[str]], most: int) -> list[Any]:
        """Inputs of as many different patterns as there are."""
        distinct = {self.input(row): [row[at] for at in self.places] for row in rows}
        held = [(value, cells) for value, cells in distinct.items() if "".join(cells).strip()]
        return [held[at][0] for at in doubt.varied([cells for _, cells in held], most)]

    def task(self, examples: Sequence[Example], test: Sequence[Any]) -> Task:
        pairs = [(self.input(item.cells), item.output) for item in examples]
        return make_task(pairs, test, kind="text", columns=self.names, allow_contradictions=True)


@dataclass(frozen=True)
class Fitted:
    view: View
    candidate: Candidate
    rule: TableRule
    examples: Sequence[Example]
    length: float = 0.0
    """The search's description length of the rule."""
    notes: tuple[str, ...] = ()

    @cached_property
    def answers(self) -> Answers:
        return self.rule.answers([self.view.input(item.cells) for item in self.examples])

    @cached_property
    def missed(self) -> dict[int, Example]:
        best = self.answers.best
        return {at: item for at, item in enumerate(self.examples) if best(at) != item.output}

    @cached_property
    def supporters(self) -> list[Example]:
        return [item for at, item in enumerate(self.examples) if at not in self.missed]

    @property
    def is_sound(self) -> bool:
        """Whether the examples are enough for it to be sure of anything."""
        return len(self.answers.doubts) < len(self.examples)

    @property
    def is_acceptable(self) -> bool:
        support = {self.view.input(item.cells) for item in self.supporters}
        few = len(self.missed) <= tolerated(len(self.examples))
        return not self.missed or (few and len(support) >= MIN_SUPPORT)

    def finished(self) -> TableRule:
        """The rule under its header, and in doubt on rows like the examples that it misses."""
        fit = Fit(len(self.supporters), len(self.examples))
        task = self.view.task(self.supporters[:1], [])
        program = rule_file(task, replace(self.candidate, fit=fit))
        checks = self.rule.checks + ((self._avoiding_misses(),) if self.missed else ())
        return replace(self.rule, program=program, checks=checks)

    def _avoiding_misses(self) -> str:
        """A slip says nothing about other rows, unless few examples of its pattern outvote it."""

        def pattern(item: Example) -> tuple[str, ...]:
            return tuple(outline(item.cells[at], doubt.AMOUNTS) for at in self.view.places)

        support = Counter(map(pattern, self.supporters))
        against = Counter(map(pattern, self.missed.values()))
        patterns = sorted(p for p, count in against.items() if support[p] < MIN_SUPPORT * count)
        odd = [tuple(item.cells[at] for at in self.view.places) for item in self.missed.values()]
        source = (
            f"ODD = {sorted(set(odd))!r}\nCONTESTED = {patterns!r}\n\n\n"
            "def familiar(value, answer):\n"
            "    row = (value,) if isinstance(value, str) else tuple(value)\n"
            f"    pattern = tuple(outline(cell, {doubt.AMOUNTS!r}) for cell in row)\n"
            "    return row not in ODD and pattern not in CONTESTED"
        )
        return standalone(source, *PRIMITIVES)


def resemblance(view: View, examples: Sequence[Example]) -> str:
    """A check for a rule whose workings are unknown: every cell, and the answer, look familiar."""
    several = len(view.places) > 1
    parts = {
        f"value[{index}]" if several else "value": tuple(item.cells[at] for item in examples)
        for index, at in enumerate(view.places)
    }
    parts["answer"] = tuple(item.output for item in examples)
    checks = " and ".join(
        doubt._like(code, values, doubt.AMOUNTS) for code, values in parts.items()
    )
    return standalone(f"def familiar(value, answer):\n    return {checks}", *PRIMITIVES)
