"""One column of a `fill`: its rule is learnt, and learnt again from what a pass shows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from abduce.errors import NoRuleError
from abduce.search.text import SLIPS
from abduce.tables import passes
from abduce.tables.answering import Answering
from abduce.tables.applying import Ask
from abduce.tables.fit import Fitted
from abduce.tables.learn import Learner
from abduce.tables.records import Lookup
from abduce.tables.report import Contradiction, Example, Report, as_answer
from abduce.tables.result import DRIFTED, Filled
from abduce.tables.sampling import Sampling
from abduce.tables.table import Target

RECHECKS = 3
"""How often a contradiction that the sampling had skipped sends it back to learn."""
TOO_FEW = "The examples are too few, or too alike, to be sure of this rule: add another."
UNEXPLAINED = "No rule fits your answers too. They were kept, as was the rule."


class Filling:
    def __init__(
        self, sampling: Sampling, target: Target, learner: Learner, lookups: Sequence[Lookup] = ()
    ) -> None:
        self.sampling, self.target, self.learner = sampling, target, learner
        self._sources, self._lookups = learner.sources, lookups
        self._stage = ""
        self._examples: list[Example] = []
        self._typed: dict[Any, str] = {}
        self._found: Fitted | None = None
        self._rechecks, self._drifted, self._unexplained = RECHECKS, False, False

    def status(self) -> str:
        return self._stage

    def search(self) -> None:
        """Settles `request`, once the table is sampled. It sends nothing."""
        sampling = self.sampling
        self._examples = sampling.examples
        self._sources.unfilled, self._stage = sampling.unfilled, "searching"
        self.request = self.learner.request(self._examples)

    def learn(self) -> None:
        """Settles the rule, which may ask a model."""
        self._found = self.learner.learn(self.request, self._examples, self._announce)

    def answering(self, guess: bool) -> Answering:
        """For the next pass over the table."""
        assert self._found
        rule = replace(self._found.finished(), type=self.sampling.type)
        lookups = tuple(item for item in self._lookups if item.name in rule.columns)
        rule = replace(rule, cleans=self.target.cleans, lookups=lookups)
        target = self.target._replace(type=rule.type)
        report = Report(question=self._found.question)
        known = dict(rule.confidence.known)
        for at, answer in self._found.missed.items():
            item = self._found.examples[at]
            # The pass cannot notice these, since the rule gives their inputs what was typed.
            if tuple(item.cells[place] for place in self._found.view.places) in known:
                report.contradict(Contradiction(item.row, item.output, answer))
        used = rule.drifted() if self._drifted else rule
        self._rule = rule
        return Answering(self.sampling.table, used, target, guess, self._typed, report)

    def review(self, report: Report, ask: Ask | None) -> bool:
        """Takes in what a pass showed and what the user answers. True if another is needed."""
        self._stage = "searching"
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
        notes = [*found.notes, *self.sampling.table.notes]
        notes += [UNEXPLAINED] * self._unexplained + [DRIFTED] * self._drifted
        notes += [TOO_FEW] * (not found.is_supported and report.doubtful > 0)
        return Filled(
            None,
            self.target.name,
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
