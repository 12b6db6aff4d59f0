"""From the candidates to one rule, with all that it takes to doubt it and to ask about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from abduce.search import guard
from abduce.search.confidence import Check, Confidence, Rival
from abduce.search.rule import Rule
from abduce.search.source import standalone
from abduce.search.text import candidates, chance, checks, exceptions, question, variants
from abduce.search.text.candidates import Candidate
from abduce.search.text.checks import Expectation
from abduce.search.text.plain import plain
from abduce.search.text.plain.awkward import awkward, with_loose_accents
from abduce.search.text.problem import Problem
from abduce.search.text.rows import Row, Rows, imagined
from abduce.search.text.term import (
    PRIMITIVES,
    Move,
    Term,
    sentence,
    statements,
)

MARGIN = 1.0
"""How much dearer than the best rule a rival may be."""
INSISTING = 0.5
"""A rival as close as this also disagrees where it has no answer."""
LABEL_MARGIN = 2.5
"""Among flags, bands and maps, many fit the same few examples."""
CLEAN_UP = 0.9
MAX_RIVALS = 24
MAX_UNSEEN_RIVALS = 4
"""Rivals that agree on every row seen, and are kept for those that were not."""


@dataclass
class Findings:
    """An input is in doubt where a rival gives another answer, or a check does not hold."""

    problem: Problem
    ranked: list[Candidate]
    _plain_forms: dict[tuple[int, ...] | None, str] = field(default_factory=dict)

    @property
    def best(self) -> Candidate:
        return self.ranked[0]

    @cached_property
    def is_supported(self) -> bool:
        """Whether the fit is more than chance. Without that, only typed inputs are sure."""
        return chance.is_supported(self.problem, self.best)

    @property
    def is_general(self) -> bool:
        """Whether it is supported, and more than a list of the keys typed so far."""
        lacks_keys = self.best.term.has("map") and None in self.problem.sample.values(
            self.best.term
        )
        return self.is_supported and not lacks_keys

    @property
    def has_exceptions(self) -> bool:
        """Whether it misses examples that are no mere typing slips."""
        return not exceptions.is_slip(self.problem, self.missed)

    @cached_property
    def missed(self) -> dict[int, str]:
        """The rule's answers for the examples that it does not give, by their index."""
        answers = self.problem.examples.values(self.best.term)
        return {at: answers[at] or "" for at in self.best.missed}

    @cached_property
    def places(self) -> list[int]:
        """The columns that the rule reads, then those that only its rivals and checks do."""
        terms = [*(item.term for item, _ in self._rivals), *(e.test for e in self._expectations)]
        others = {place for term in terms for place in term.places}
        if not self.is_supported:  # any column may be the one that counts
            others = set(self.problem.places)
        own = self.best.term.places or [min(others, default=0)]
        return [*own, *sorted(others - set(own))]

    @property
    def reads(self) -> int:
        """How many of `places` the rule itself takes."""
        return len(self.best.term.places) or 1

    def rule(self, term: Term, places: Sequence[int] | None = None) -> Rule:
        """`term` as a function of these columns, or of the problem's whole input."""
        cells, source = self._cells(places)[1], self._source(term, places)
        if term is self.best.term:
            source = self._plain(places)
        words = sentence(term, {key: "the text" for key, code in cells.items() if code == "text"})
        return Rule(words, standalone(source, *PRIMITIVES), round(term.cost, 2))

    def _source(self, term: Term, places: Sequence[int] | None) -> str:
        argument, cells = self._cells(places)
        return "\n    ".join([f"def transform({argument}) -> str:", *statements(term, cells)])

    def _plain(self, places: Sequence[int] | None) -> str:
        """The best rule as it is shown, exported and run."""
        if (key := None if places is None else tuple(places)) not in self._plain_forms:
            problem = self.problem
            seen = [*problem.inputs, *problem.unlabelled]
            rows = seen, awkward(problem.inputs), with_loose_accents(problem.inputs)
            inputs = (self._arguments(own, places) for own in rows)
            self._plain_forms[key] = plain(self._source(self.best.term, places), *inputs)
        return self._plain_forms[key]

    def _arguments(self, rows: Sequence[Row], places: Sequence[int] | None) -> tuple[Any, ...]:
        """The distinct inputs of a function of these columns."""
        own = self.problem.places if places is None else places
        cut = dict.fromkeys(tuple(row[place] for place in own) for row in rows)
        is_text = self._cells(places)[0].startswith("text")
        return tuple(row[0] if is_text else row for row in cut)

    def disagreeing(self) -> list[Candidate]:
        """The rivals that give some unlabelled row an answer that no earlier rule does."""
        kept, values = [self.best], self.problem.sample.values
        for rival in self.plausible:
            rows = zip(values(rival.term), *(values(item.term) for item in kept), strict=True)
            kept += [rival] * any(new not in (None, *old) for new, *old in rows)
        return kept[1:MAX_RIVALS]

    def confidence(self, places: Sequence[int] | None = None) -> Confidence:
        """For inputs of these columns, or for the problem's whole input."""
        problem, term = self.problem, self.best.term
        own = problem.places if places is None else places
        rules = [(self.rule(item.term, places), insists) for item, insists in self._rivals]
        order = checks.proven_order(problem, term)
        other = variants.in_order(term, "mdy" if order == "dmy" else "dmy")
        terms = [term, *(i.term for i, _ in self._rivals), *(e.test for e in self._expectations)]
        return Confidence(
            rivals=tuple(Rival(rule.program, rule.sentence, insists) for rule, insists in rules),
            checks=tuple(self._check(item, places) for item in self._expectations),
            known=self._known(own),
            missing=tuple(checks.missing_values(problem, self.best, place) for place in own),
            other_order=self.rule(other, places).program if order else "",
            by_shape=all(isinstance(part.op, Move) for term in terms for part in term.walk()),
        )

    def sure(self) -> tuple[bool, ...]:
        """For each unlabelled input, whether it gets an answer that is in no doubt."""
        best = f"loaded({self.rule(self.best.term).program!r}, 'transform')"
        namespace: dict[str, Any] = dict(vars(guard))
        exec(self.confidence().source(best, lambda _: "transform"), namespace)
        inputs = [row[0] if self.problem.is_text else [*row] for row in self.problem.unlabelled]
        answers = self.problem.sample.values(self.best.term)
        return tuple(namespace["transform"](x) == y for x, y in zip(inputs, answers, strict=True))

    def question(self) -> int | None:
        """The unlabelled row to ask about, if any is in doubt."""
        problem, typed = self.problem, {self._cut(row) for row in self.problem.inputs}
        blanks = [
            place
            for place in self.best.term.places
            if checks.missing_values(problem, self.best, place) == guard.GIVES_BLANK
        ]
        causes = self._causes(problem.sample)
        complete = set(problem.complete(blanks))
        for at, row in enumerate(problem.unlabelled):
            is_empty = not self.reads_blanks and not any(row[p] for p in self.best.term.places)
            if at not in complete or is_empty or self._cut(row) in typed:
                causes[at] = frozenset()
        if self.is_supported and not self.best.is_label:
            return question.settling_most(causes)
        ranked = self.ranked if self.best.is_label else [self.best, *self.plausible]
        return question.dividing_most(problem, ranked, [at for at, own in enumerate(causes) if own])

    @cached_property
    def reads_blanks(self) -> bool:
        """Whether a row whose cells are all empty may have an answer, such as a count of 0."""
        term = self.best.term
        typed = any(not any(row[place] for place in term.places) for row in self.problem.inputs)
        return typed or self.best.is_label or term.has("count") or not self.is_supported

    @cached_property
    def plausible(self) -> list[Candidate]:
        margin = LABEL_MARGIN if self.best.is_label else MARGIN
        close = [item for item in self.ranked[1:] if item.cost <= self.best.cost + margin]
        answers = self.problem.sample.values(self.best.term)
        for term in () if self.best.is_label else variants.unneeded(self.problem, self.best.term):
            if self.problem.sample.values(term) != answers:
                close.append(Candidate(term, self.best.cost + CLEAN_UP))
        return sorted(close, key=lambda item: item.cost)

    @cached_property
    def _rivals(self) -> list[tuple[Candidate, bool]]:
        """As few of the plausible rules as doubt all the same rows, and whether each insists."""
        seen = self.problem.sample
        unseen = Rows([row for known in self.problem.inputs[:2] for row in imagined(known)])
        kept: list[tuple[Candidate, bool]] = []
        for rows, most in ((seen, MAX_RIVALS), (unseen, MAX_UNSEEN_RIVALS)):
            doubted = set().union(*(self._against(rows, *rival) for rival in kept))
            most += len(kept)
            for item in self.plausible:
                insists = item.is_label or item.cost <= self.best.cost + INSISTING
                if new := self._against(rows, item, insists) - doubted:
                    doubted |= new
                    kept += [(item, insists)] * (len(kept) < most or rows is seen)
        return kept

    @cached_property
    def _expectations(self) -> list[Expectation]:
        found = checks.expectations(self.problem, self.best)
        found += exceptions.unlike(self.problem, self.best.term.places, self.missed)
        return found if self.is_supported else [*found, checks.never(checks.TOO_FEW)]

    def _against(self, rows: Rows, rival: Candidate, insists: bool) -> set[int]:
        pairs = enumerate(zip(rows.values(self.best.term), rows.values(rival.term), strict=True))
        return {
            at
            for at, (own, other) in pairs
            if own != other and own is not None and (other is not None or (insists and own))
        }

    def _causes(self, rows: Rows) -> list[frozenset[int]]:
        """For each row, a number for each rival or check that stands in the way of its answer."""
        answers = rows.values(self.best.term)
        groups = [{at for at, answer in enumerate(answers) if answer is None}]
        groups += [self._against(rows, *rival) for rival in self._rivals]
        for item in self._expectations:
            groups.append({at for at, holds in enumerate(rows.values(item.test)) if not holds})
            groups[-1] -= groups[0]
        for place in self.best.term.places:
            if checks.missing_values(self.problem, self.best, place):
                groups.append(
                    {at for at, row in enumerate(rows.rows) if row[place] in guard.MISSING}
                )
        causes: list[set[int]] = [set() for _ in answers]
        for cause, group in enumerate(groups):
            for at in group:
                causes[at].add(cause)
        return [*map(frozenset, causes)]

    def _known(self, places: Sequence[int]) -> tuple[tuple[Row, str], ...]:
        """The examples that would be doubted. A typo, or an input with two answers, stays so."""
        problem, causes = self.problem, self._causes(self.problem.examples)
        answers = problem.examples.values(self.best.term)
        typed: dict[Row, set[str]] = {}
        doubted = {}
        for at, (row, output) in enumerate(zip(problem.inputs, problem.outputs, strict=True)):
            typed.setdefault(cells := tuple(row[place] for place in places), set()).add(output)
            if causes[at] and not candidates.is_typo(answers[at], output):
                doubted[cells] = output
        return tuple(item for item in doubted.items() if len(typed[item[0]]) == 1)

    def _check(self, item: Expectation, places: Sequence[int] | None) -> Check:
        argument, cells = self._cells(places)
        return item.as_check(argument, cells | {self.best.term.key: "answer"})

    def _cells(self, places: Sequence[int] | None) -> tuple[str, dict[str, str]]:
        """The argument of a function of these columns, and the code for each."""
        if self.problem.is_text or (places is not None and len(places) == 1):
            return "text: str", {f"row[{place}]": "text" for place in places or ()}
        return "row: list[str]", {f"row[{p}]": f"row[{at}]" for at, p in enumerate(places or ())}

    def _cut(self, row: Row) -> Row:
        return tuple(row[place] for place in self.places)
