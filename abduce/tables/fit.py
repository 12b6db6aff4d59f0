"""A rule together with how it fares on every example."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from abduce.programs.candidate import Candidate, Fit
from abduce.programs.export import rule_file
from abduce.search.text import MIN_SUPPORT, varied
from abduce.tables.report import Example
from abduce.tables.rule import TableRule
from abduce.tasks import Task, make_task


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
        return [distinct[at] for at in sorted(varied(rows, most))]

    def sample(self, rows: Sequence[Sequence[str]], most: int) -> list[Any]:
        """Inputs of as many different patterns as there are."""
        distinct = {self.input(row): [row[at] for at in self.places] for row in rows}
        held = [(value, cells) for value, cells in distinct.items() if "".join(cells).strip()]
        return [held[at][0] for at in varied([cells for _, cells in held], most)]

    def task(self, examples: Sequence[Example], test: Sequence[Any], context: str = "") -> Task:
        pairs = [(self.input(item.cells), item.output) for item in examples]
        return make_task(
            pairs, test, kind="text", columns=self.names, context=context, allow_contradictions=True
        )


@dataclass(frozen=True)
class Fitted:
    view: View
    """The rule's columns."""
    candidate: Candidate
    rule: TableRule
    examples: Sequence[Example]
    missed: dict[int, str]
    """The rule's answers for the examples that it does not give, by their index."""
    is_supported: bool = True
    """Whether the examples are enough for it to be sure of an input that was not typed."""
    is_general: bool = True
    """Whether it is supported, and more than a list of the keys typed so far."""
    has_exceptions: bool = False
    """Whether it misses examples that are no mere typing slips."""
    question: Any = None
    """The row whose answer would teach the most."""
    notes: tuple[str, ...] = ()

    @cached_property
    def supporters(self) -> list[Example]:
        return [item for at, item in enumerate(self.examples) if at not in self.missed]

    @property
    def is_acceptable(self) -> bool:
        """Whether enough examples support it for the others to be exceptions."""
        support = {self.view.input(item.cells) for item in self.supporters}
        few = len(self.missed) <= max(1, len(self.examples) // 4)
        return not self.missed or (few and len(support) >= MIN_SUPPORT)

    def finished(self) -> TableRule:
        """The rule under its header."""
        fit = Fit(len(self.supporters), len(self.examples))
        reads = self.rule.reads or None
        own = View(self.view.places[:reads], self.view.names[:reads])
        program = rule_file(own.task(self.supporters[:1], []), replace(self.candidate, fit=fit))
        return replace(self.rule, program=program)
