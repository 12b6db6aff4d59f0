"""One `fill`, from a first look at the table to its filled copy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from abduce.errors import InputError, NoRuleError
from abduce.models import Models
from abduce.programs.api import PlanLike
from abduce.tables.fit import Fitted, tolerated
from abduce.tables.learn import Learner
from abduce.tables.outcome import Filled
from abduce.tables.place import Place
from abduce.tables.report import Report
from abduce.tables.scout import Scout
from abduce.tables.survey import Survey
from abduce.tables.sweep import Sweep
from abduce.tables.table import Target

Asker: TypeAlias = Callable[[Report, Sequence[str]], dict[Any, str]]
"""Given a report and the rule's columns, answers for some doubtful rows. With none, it is done."""

RECHECKS = 3
"""How often a contradiction that the survey had skipped sends it back to learn."""
TOO_FEW = "The examples are too few, or too alike, to be sure of this rule: add one or two more."
UNEXPLAINED = "No rule fits your answers too. They were kept, as was the rule."


class Filling:
    def __init__(
        self,
        place: Place,
        column: str,
        sources: Sequence[str],
        models: Models,
        plan: PlanLike | None = None,
        seed: int = 0,
    ) -> None:
        table = place.table
        target = table.find(column)
        places = [*dict.fromkeys(map(table.find, place.split(sources)))]
        if target in places:
            raise InputError(f"--from names {column!r}, which is the column to fill")
        barred = {target, *table.computed_from(target)}
        places = places or [
            at for at, n in enumerate(table.names) if n.strip() and at not in barred
        ]
        if not places:
            raise InputError(
                f"{table.label} has no column to fill {column!r} from. {table.listing()}"
            )
        self._place, self._column = place, column
        self._survey = Survey(table, target, places)
        self._scout = Scout([table.names[at].strip() for at in places], [], named=bool(sources))
        self.learner = Learner(self._scout, models, plan, seed)
        self._stage = ""
        self._sweep: Sweep | None = None

    def status(self) -> str:
        if self._sweep:
            return self._sweep.report.progress()
        return self._stage or f"reading: {self._survey.rows_read:,} rows"

    def prepare(self) -> None:
        """Reads the table and settles `lesson` and `solver`. It sends nothing."""
        survey, table = self._survey, self._place.table
        survey.read()
        if not survey.examples:
            raise InputError(
                f"{table.label} has no examples: type the right {self._column!r} in three or four "
                f"rows. {table.listing()}" + f" In some rows {survey.fault}." * bool(survey.fault)
            )
        self._scout.sample, self._stage = survey.sample, "searching"
        self.lesson = self.learner.lesson(survey.examples)
        self.solver = self.learner.solver(self.lesson.task)

    def run(self, *, guess: bool = False, ask: Asker | None = None) -> Filled:
        survey, table = self._survey, self._place.table
        target = Target(self._column, survey.target, survey.type)
        examples, lesson, rechecks = survey.examples, self.lesson, RECHECKS
        typed: dict[Any, str] = {}
        notes: list[str] = []
        found: Fitted | None = None
        with self._place.draft() as draft:
            while True:
                try:
                    lesson = self.learner.lesson(examples) if found else lesson
                    found = self.learner.learn(lesson, examples, self._announce)
                except NoRuleError:
                    if not (found and typed):
                        raise
                    notes, ask = [UNEXPLAINED], None
                rule = replace(found.finished(), type=survey.type)
                self._sweep = Sweep(table, rule, target, guess, typed)
                report = self._sweep.write(draft)
                self._sweep, self._stage = None, "searching"
                unseen = {item.row for item in report.contradictions} - {e.row for e in examples}
                if unseen and rechecks:
                    rechecks -= 1
                    examples = [*examples, *(item for item in survey.fetch(unseen) if item.output)]
                    continue
                self._require_support(report)
                if not (answers := ask(report, rule.columns) if ask and report.doubtful else {}):
                    break
                typed |= answers
                given = [item._replace(output=answers[item.row]) for item in survey.fetch(answers)]
                examples = [*examples, *given]
        used = self.learner.calls()
        return Filled(
            self._place.result,
            self._column,
            rule,
            report,
            rule=found.candidate.rule or None,
            notes=[*notes, *found.notes, *table.notes, *(() if found.is_sound else [TOO_FEW])],
            calls=len(used),
            cost_usd=math.fsum(call.cost_usd for call in used),
            spent_usd=math.fsum(result.spent_usd for result in self.learner.results),
            halt=self.learner.halt,
        )

    def _announce(self, stage: str) -> None:
        self._stage = stage

    def _require_support(self, report: Report) -> None:
        if report.contradicted > tolerated(report.kept + 1):
            first = report.contradictions[0]
            raise NoRuleError(
                f"the best rule contradicts {report.contradicted:,} of {report.kept:,} examples, "
                f"so nothing was written. Row {first.row} has {first.value!r}, where the rule "
                f"gives {first.answer!r}."
            )
