"""The built-in search over a table's columns and examples, none of which leaves the machine."""

from collections.abc import Sequence
from dataclasses import dataclass

from abduce.programs.candidate import Candidate
from abduce.search.text import Findings, Problem, examine
from abduce.tables import columns
from abduce.tables.fit import Fitted, View
from abduce.tables.report import Example
from abduce.tables.rule import TableRule

MAX_COLUMNS = 20


@dataclass
class Sources:
    """The columns that a rule may read, and some rows of them that have no answer yet."""

    names: Sequence[str]
    target: str
    named: bool
    """Whether the user chose the columns, so that all are to be read."""
    unfilled: Sequence[Example] = ()

    def view(self, places: Sequence[int]) -> View:
        return View(tuple(places), tuple(self.names[at] for at in places))

    def problem(self, view: View, examples: Sequence[Example]) -> Problem:
        inputs, others = (
            [tuple(item.cells[at] for at in view.places) for item in items]
            for items in (examples, self.unfilled)
        )
        outputs = tuple(item.output for item in examples)
        return Problem(inputs, outputs, others, view.names, self.target, is_text=not view.names[1:])

    def search(self, examples: Sequence[Example]) -> Fitted | None:
        """A rule for all the examples or, where that is much plainer, for all but a few."""
        view = self.view(range(len(self.names)))
        if not self.named and len(self.names) > MAX_COLUMNS:
            view = self.view(columns.likeliest(examples, MAX_COLUMNS) or [0])
        if not (found := examine(self.problem(view, examples), exceptions=True)):
            return None
        places, best = found.places, found.best
        own = found.rule(best.term, places[: found.reads])
        read = self.view([view.places[at] for at in places])
        rule = TableRule(
            own.program,
            read.names,
            confidence=found.confidence(places),
            reads=found.reads,
            reads_blanks=found.reads_blanks,
            trusted=True,
        )
        question = found.question()
        return Fitted(
            read,
            Candidate("search", rule=own.sentence, program=own.program),
            rule,
            examples,
            missed=found.missed,
            is_supported=found.is_supported,
            is_general=found.is_general,
            has_exceptions=found.has_exceptions,
            question=None if question is None else self.unfilled[question].row,
            notes=_suspected(found, examples),
        )


def _suspected(found: Findings, examples: Sequence[Example]) -> tuple[str, ...]:
    """Names the example, if any, for whose sake alone the rule is as long as it is."""
    if found.best.missed or not (near := next((r for r in found.plausible if r.missed), None)):
        return ()
    item, answer = (
        examples[near.missed[0]],
        found.problem.examples.values(near.term)[near.missed[0]],
    )
    return (
        f"Check row {item.row}: it has {item.output!r}, where a much simpler rule that fits the "
        f"other examples gives {answer or ''!r}.",
    )
