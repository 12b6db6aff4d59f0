"""Fills columns by rules that are known already."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from abduce.errors import InputError
from abduce.search.confidence import Confidence
from abduce.tables.answering import Answering
from abduce.tables.lookups import LookupTable
from abduce.tables.place import Place
from abduce.tables.report import Report
from abduce.tables.result import DRIFTED, Filled
from abduce.tables.rule import TableRule
from abduce.tables.table import Table, Target, folded, listed
from abduce.tables.widened import Widened

Ask: TypeAlias = Callable[[Report, Sequence[str]], dict[Any, str]]
"""Given a report and the rule's columns, answers for some doubtful rows. With none, it is done."""

UNCHECKED = "This rule was not made by fill, so only rows that it fails on are doubted."


@dataclass
class Applying:
    """One column and its rule. It has the methods by which `Run` drives a `Filling`."""

    table: Table
    rule: TableRule
    target: Target
    sentence: str | None = None
    _typed: dict[Any, str] = field(default_factory=dict)
    _drifted: bool = False

    def answering(self, guess: bool) -> Answering:
        rule = self.rule.drifted() if self._drifted else self.rule
        return Answering(self.table, rule, self.target._replace(type=rule.type), guess, self._typed)

    def review(self, report: Report, ask: Ask | None) -> bool:
        if report.has_drifted and not self._drifted:
            self._drifted = True
            return True
        answers = ask(report, self.rule.columns) if ask and report.doubtful else {}
        self._typed |= answers
        return bool(answers)

    def result(self, report: Report) -> Filled:
        is_unchecked = self.rule.confidence == Confidence() and not self.rule.lookups
        notes = [*[DRIFTED] * self._drifted, *self.table.notes, *[UNCHECKED] * is_unchecked]
        return Filled(None, self.target.name, self.rule, report, self.sentence, notes)


def rules_for(columns: Sequence[str], rules: Mapping[str, TableRule]) -> dict[str, TableRule]:
    """By the column that each is to fill. A single rule may fill a column of any name."""
    if len(rules) == 1:
        columns = columns or [*filter(None, rules)]
        if len(columns) != 1:
            raise InputError("the rule fills one column: name it, once, with --column")
        return {columns[0]: next(iter(rules.values()))}
    by_name = {folded(name): rule for name, rule in rules.items()}
    if unknown := [name for name in columns if folded(name) not in by_name]:
        raise InputError(f"no rule is for {unknown[0]!r}: there are {listed([*rules])}")
    return {name: by_name[folded(name)] for name in columns or rules}


def applyings(
    place: Place, rules: Mapping[str, TableRule], sources: Sequence[str], other: LookupTable | None
) -> list[Applying]:
    table, columns = Widened(place.table), []
    for name, own in rules.items():
        rule = own.reading(place.split(sources))
        for checked in rule.columns[rule.reads or len(rule.columns) :]:
            if checked in rule.own_columns and not place.table.has(checked):
                raise InputError(
                    f"{place.table.label} has no column {checked!r}, which the rule needs to tell "
                    f"when it is in doubt. Run fill with --from for a rule that does without."
                )
        reads = {*map(place.table.find, rule.own_columns)}
        cleans = place.table.has(name) and place.table.find(name) in reads
        if cleans and not (rule.cleans or sources):
            raise InputError(
                f"the rule reads {name!r}: give the column to fill another name, or replace its "
                f"values by naming it with --from too"
            )
        for lookup in rule.lookups:
            if not other:
                raise InputError(
                    f"the rule looks up {lookup.other_column!r} by {lookup.other_key!r}: "
                    "name the table that has them with --lookup"
                )
            other.add_to(table, lookup)
        columns.append(
            Applying(table, replace(rule, cleans=cleans), table.target(name, cleans=cleans))
        )
    return columns
