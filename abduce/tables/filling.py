"""One `fill`, from a first look at the table to its filled copy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from abduce.errors import InputError, NoRuleError
from abduce.models import Models
from abduce.programs.api import PlanLike
from abduce.search.text import SLIPS
from abduce.tables import passes
from abduce.tables.answering import Answering
from abduce.tables.fit import Fitted
from abduce.tables.learn import Learner
from abduce.tables.place import Place
from abduce.tables.report import Contradiction, Example, Report, as_answer
from abduce.tables.result import DRIFTED, Filled
from abduce.tables.sampling import Sampling
from abduce.tables.searching import Sources
from abduce.tables.table import Target

Asker: TypeAlias = Callable[[Report, Sequence[str]], dict[Any, str]]
"""Given a report and the rule's columns, answers for some doubtful rows. With none, it is done."""

RECHECKS = 3
"""How often a contradiction that the sampling had skipped sends it back to learn."""
TOO_FEW = "The examples are too few, or too alike, to be sure of this rule: add another."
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
        context: str | None = None,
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
        self.sampling = Sampling(table, target, places)
        names = [table.names[at].strip() for at in places]
        self._sources = Sources(names, table.names[target].strip(), named=bool(sources))
        self.learner = Learner(self._sources, models, plan, seed, context or "")
        self._stage = ""
        self._answering: Answering | None = None
        self._examples: list[Example] = []
        self._typed: dict[Any, str] = {}
        self._found: Fitted | None = None
        self._rechecks, self._drifted, self._unexplained = RECHECKS, False, False

    def status(self) -> str:
        if self._answering:
            return self._answering.report.progress()
        return self._stage or f"reading: {self.sampling.rows_read:,} rows"

    def prepare(self) -> None:
        """Reads the table and settles `request`. It sends nothing."""
        passes.sample(self.sampling)
        self.search()

    def run(self, *, guess: bool = False, ask: Asker | None = None) -> Filled:
        with self._place.draft() as draft:
            self.learn()
            while self.review(report := passes.write(self.answering(guess), draft), ask):
                pass
        return self.result(report)

    def search(self) -> None:
        """Once the table is sampled."""
        sampling, table = self.sampling, self._place.table
        self._examples = sampling.examples
        if not any(item.output for item in self._examples):
            raise InputError(
                f"{table.label} has no examples: type the right {self._column!r} in three or four "
                f"rows. {table.listing()}"
                + f" In some rows {sampling.fault}."
                * bool(sampling.fault)
            )
        self._sources.unfilled, self._stage = sampling.unfilled, "searching"
        self.request = self.learner.request(self._examples)

    def learn(self) -> None:
        """Settles the rule, which may ask a model."""
        self._found = self.learner.learn(self.request, self._examples, self._announce)

    def answering(self, guess: bool) -> Answering:
        """For the next pass over the table."""
        assert self._found
        rule = replace(self._found.finished(), type=self.sampling.type)
        target = Target(self._column, self.sampling.target, rule.type)
        report = Report(question=self._found.question)
        known = dict(rule.confidence.known)
        for at, answer in self._found.missed.items():
            item = self._found.examples[at]
            # The pass cannot notice these, since the rule gives their inputs what was typed.
            if tuple(item.cells[place] for place in self._found.view.places) in known:
                report.contradict(Contradiction(item.row, item.output, answer))
        used = rule.drifted() if self._drifted else rule
        self._rule = rule
        self._answering = Answering(self._place.table, used, target, guess, self._typed, report)
        return self._answering

    def review(self, report: Report, ask: Asker | None) -> bool:
        """Takes in what a pass showed and what the user answers. True if another is needed."""
        self._answering, self._stage = None, "searching"
        unseen = {item.row for item in report.contradictions} - {e.row for e in self._examples}
        if unseen and self._rechecks:
            self._rechecks -= 1
            self._add([*passes.fetch(self.sampling, unseen)])
            return True
        self._require_support(report, complete=not unseen)
        if report.has_drifted and not self._drifted:
            self._drifted = True
            return True
        if not (ask and report.doubtful) or self._unexplained:
            return False
        if answers := ask(report, self._rule.columns):
            self._typed |= answers
            rows = passes.fetch(self.sampling, answers)
            self._add([item._replace(output=as_answer(answers[item.row])) for item in rows])
        return bool(answers)

    def result(self, report: Report) -> Filled:
        found = self._found
        assert found
        used = self.learner.calls()
        notes = [*found.notes, *self._place.table.notes]
        notes += [UNEXPLAINED] * self._unexplained + [DRIFTED] * self._drifted
        notes += [TOO_FEW] * (not found.is_supported and report.doubtful > 0)
        return Filled(
            self._place.result,
            self._column,
            self._rule,
            report,
            rule=found.candidate.rule or None,
            notes=notes,
            calls=len(used),
            cost_usd=math.fsum(call.cost_usd for call in used),
            spent_usd=math.fsum(result.spent_usd for result in self.learner.results),
            halt=self.learner.halt,
        )

    def _add(self, examples: list[Example]) -> None:
        """Learns again. If no rule fits what was typed at the terminal, the last one stays."""
        self._examples += examples
        rows = {item.row for item in examples}
        self._sources.unfilled = [item for item in self._sources.unfilled if item.row not in rows]
        try:
            self.request = self.learner.request(self._examples)
            self.learn()
        except NoRuleError:
            if not self._typed:
                raise
            self._unexplained = True

    def _announce(self, stage: str) -> None:
        self._stage = stage

    def _require_support(self, report: Report, complete: bool) -> None:
        """Contradictions that the rule was not learned with have cast no doubt on other rows."""
        if not complete and report.contradicted > max(1, SLIPS * report.kept):
            first = report.contradictions[0]
            raise NoRuleError(
                f"the best rule contradicts {report.contradicted:,} of {report.kept:,} examples, "
                f"so nothing was written. Row {first.row} has {first.value!r}, where the rule "
                f"gives {first.answer!r}."
            )
