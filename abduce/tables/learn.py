"""From a table's examples to its rule, through the `Solver`, showing a model little."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pprint import pformat
from typing import TYPE_CHECKING, NamedTuple

from abduce import sandbox
from abduce.errors import NoRuleError, StoppedError
from abduce.programs.candidate import Call, Candidate
from abduce.programs.export import exported
from abduce.search import Rule
from abduce.search.confidence import Check, Confidence, Rival
from abduce.search.text import MIN_SUPPORT, unread_checks
from abduce.signatures.wording import MAX_TESTS_SHOWN
from abduce.tables import columns
from abduce.tables.fallbacks import avoiding_fallbacks
from abduce.tables.fit import Fitted, View
from abduce.tables.report import Example
from abduce.tables.rule import TableRule
from abduce.tables.searching import Sources
from abduce.tables.table import listed
from abduce.tasks import Task

if TYPE_CHECKING:
    from abduce.models import Models
    from abduce.programs import Result, Solver
    from abduce.programs.api import PlanLike

EXAMPLES_SHOWN = 12
FAILURES_ADDED = 4
ROUNDS = 4
UNLISTED = "not among the inputs that the model listed"
PLACEHOLDER = re.compile(r"#?n/?a|nan|null|none|tbd|\\N|[-?.]+", re.IGNORECASE)


class Request(NamedTuple):
    """What the solver is given."""

    view: View
    shown: list[Example]
    task: Task
    searched: Fitted | None
    offered: bool
    """Whether the search's rule stands as the plan's search result."""


class Learner:
    """One solver and one budget, however often it is asked to learn."""

    def __init__(
        self,
        sources: Sources,
        models: "Models | None",
        plan: "PlanLike | None",
        seed: int,
        context: str = "",
        opens_account: bool = True,
    ) -> None:
        self.sources, self._models = sources, models
        self._has_a_model = bool(models and models.names)
        self._context = f"The answers are the column {sources.target!r}. {context}".strip()
        self.results: list[Result] = []
        self._plan, self._seed = plan, seed
        self._opens_account = opens_account
        self._solver: Solver | None = None
        self._offered: list[Rule] = []

    @property
    def halt(self) -> StoppedError | None:
        return self.results[-1].halt if self.results else None

    def calls(self) -> list[Call]:
        """The replies used. One that a later round takes from the cache counts once."""
        used = Counter[Call]()
        for result in self.results:
            used |= Counter(call._replace(cached=False) for call in result.receipts)
        return [*used.elements()]

    def solver(self, task: Task) -> "Solver":
        """The first task names the budget's account."""
        from abduce.programs import Runtime
        from abduce.programs.api import build_solver, solver_for
        from abduce.programs.plan import DEFAULT_PLAN

        if not self._solver:
            runtime = Runtime(self._models, seed=self._seed, search=lambda _: self._offered)
            if self._opens_account:
                self._solver = solver_for(task, self._plan, runtime)
            else:  # Another column has opened it, and one budget covers both.
                self._solver = build_solver(self._plan or DEFAULT_PLAN, runtime)
        return self._solver

    def request(self, examples: Sequence[Example]) -> Request:
        """Searches. Raises `NoRuleError` rather than send columns that may be beside the point."""
        searched = self.sources.search(examples)
        # Where a general rule is in doubt, only an example helps: a model would guess too.
        stands = searched and searched.is_general and not searched.has_exceptions
        if searched and (stands or not self._has_a_model):
            return self._offering(searched)
        if not (view := self._evident(examples, searched)):
            return self._offering(searched)  # type: ignore[arg-type]
        shown = view.varied(examples, EXAMPLES_SHOWN)
        test = view.sample([item.cells for item in self.sources.unfilled], MAX_TESTS_SHOWN)
        return Request(view, shown, view.task(shown, test, self._context), searched, offered=False)

    def learn(
        self, request: Request, examples: Sequence[Example], on_stage: Callable[[str], None]
    ) -> Fitted:
        view, shown, task, searched, offered = request
        tried = [searched] if searched else []
        self._offered = []
        if searched and offered:
            own = searched.candidate
            self._offered = [Rule(own.rule, searched.rule.program, 0, (True,) * len(task.test))]
        # The default plan would only find that the search has spoken.
        for _ in range(ROUNDS if self._plan or (self._has_a_model and not offered) else 0):
            result = self.solver(task)(task=task, need_function=True, on_stage=on_stage)
            self.results.append(result)
            if not (found := self._written(result, request, examples)):
                break
            tried.insert(0, found)
            failures = [examples[at] for at in found.missed if examples[at] not in shown]
            # A program that fails the examples it was shown is not helped by more.
            if offered or not failures or result.halt or not found.candidate.verified:
                break
            shown = shown + view.varied(failures, FAILURES_ADDED)
            task = view.task(shown, task.test, self._context)
        if self.halt:  # A better rule might have come, so only a whole one will do.
            tried = [found for found in tried if found.is_general and not found.has_exceptions]
        if usable := [found for found in tried if found.is_acceptable]:
            return min(usable, key=lambda found: (not found.is_general, len(found.missed)))
        raise self.halt or NoRuleError(self._failure(view, examples, tried))

    def _offering(self, searched: Fitted) -> Request:
        """Only the columns that the rule itself reads, and rows that it is sure of."""
        rule = searched.rule
        view = self.sources.view(searched.view.places[: rule.reads])
        rows = [item.cells for item in self.sources.unfilled] if self._plan else []
        doubts = rule.answers([*map(searched.view.input, rows)]).doubts if rows else {}
        test = view.sample(
            [row for at, row in enumerate(rows) if at not in doubts], MAX_TESTS_SHOWN
        )
        shown = view.varied(searched.supporters, EXAMPLES_SHOWN)
        return Request(view, shown, view.task(shown, test, self._context), searched, offered=True)

    def _written(
        self, result: "Result", request: Request, examples: Sequence[Example]
    ) -> Fitted | None:
        """The best of a model's programs. They and a rule of the search are each other's rivals."""
        view, searched = request.view, request.searched
        written = [item for item in result.candidates if item.verified and not item.is_search]
        if (lead := result.lead) and not lead.is_search and _may_be_a_rule(lead, result.task):
            written.insert(0, lead)
        fits = [_fitted(view, item, examples) for item in {c.program: c for c in written}.values()]
        if not any(found.is_acceptable for found in fits) and not request.offered:
            fits = _listed(view, result, examples) or fits
        if not fits or not fits[0].is_general:
            return next(iter(fits), None)
        best = min(fits, key=lambda found: len(found.missed))
        equal = [found for found in fits if len(found.missed) == len(best.missed)]
        if searched and request.offered:
            if len(best.missed) > len(searched.missed):
                return searched
            rule, own = searched.rule, searched.rule.confidence
            rivals = (*own.rivals, *(_rival(found, len(rule.columns)) for found in equal))
            confidence = replace(own, rivals=rivals, by_shape=False)
            return replace(searched, rule=replace(rule, confidence=confidence, trusted=False))
        rivals = tuple(_rival(found, len(view.places)) for found in equal if found is not best)
        confidence = Confidence(rivals, self._checks(best))
        rule = replace(best.rule, confidence=confidence)
        inputs = [tuple(item.cells[at] for at in view.places) for item in examples]
        doubts = rule.answers([view.input(item.cells) for item in examples]).doubts
        known = {inputs[at]: examples[at].output for at in doubts if at not in best.missed}
        confidence = replace(confidence, known=tuple(known.items()))
        return replace(best, rule=replace(rule, confidence=confidence))

    def _checks(self, found: Fitted) -> tuple[Check, ...]:
        """For a model's program: those that every example which supports it passes."""
        if not found.supporters:
            return ()
        view, program = found.view, found.rule.program
        inputs = [view.input(item.cells) for item in found.supporters]

        def passes(check: Check) -> bool:
            return (
                not replace(found.rule, confidence=Confidence(checks=(check,)))
                .answers(inputs)
                .doubts
            )

        strict = avoiding_fallbacks(program, sandbox.entry_point(program) or "transform")
        problem = self.sources.problem(view, found.examples)
        return *unread_checks(problem, found.missed), *filter(passes, map(Check, strict))

    def _evident(self, examples: Sequence[Example], searched: Fitted | None) -> View | None:
        """The columns to show a model. None if that is not plain, and the search has a rule."""
        everything = range(len(self.sources.names))
        if self.sources.named or len(everything) == 1 or not self._has_a_model:
            return self.sources.view(everything)
        if places := columns.evident(examples):
            return self.sources.view(places)
        if searched:
            return None
        raise NoRuleError(
            "the built-in search found no sure rule, and no column plainly holds what the examples "
            "are made from, so nothing was sent to a model or written. Name the columns with "
            f"--from: there are {listed(self.sources.names)}"
        )

    def _failure(self, view: View, examples: Sequence[Example], tried: list[Fitted]) -> str:
        parts = [f"no rule gives the examples from {listed(view.names)}, so nothing was written."]
        near = min(tried, key=lambda found: len(found.missed), default=None)
        if near and len(near.supporters) > len(near.missed):
            at, answer = next(iter(near.missed.items()))
            item = examples[at]
            parts.append(
                f"Row {item.row} has {item.output!r}, where a rule that {len(near.supporters):,} "
                f"others support gives {answer!r}: check it, or add an example."
            )
        first: dict[object, Example] = {}
        for item in examples:
            if (earlier := first.setdefault(view.input(item.cells), item)).output != item.output:
                parts.append(f"Rows {earlier.row} and {item.row} differ only in their answers.")
                break
        [(commonest, times)] = Counter(item.output for item in examples).most_common(1)
        if PLACEHOLDER.fullmatch(commonest) and times > 1:
            parts.append(f"Cells that hold {commonest!r} count as examples: empty those to fill.")
        if len(view.places) < len(self.sources.names):
            parts.append("If other columns matter, name them all with --from.")
        for last in self.results[-1:]:
            parts += [f"A sample was lost: {cause}" for cause in last.failures][:1]
            parts += last.notes
        if not self._has_a_model:
            parts.append("Add an example, or name a model with --model.")
        return " ".join(parts)


def _fitted(view: View, candidate: Candidate, examples: Sequence[Example]) -> Fitted:
    rule = TableRule(exported(candidate), view.names)
    best = rule.answers([view.input(item.cells) for item in examples]).best
    missed = {at: best(at) for at, item in enumerate(examples) if best(at) != item.output}
    return Fitted(view, candidate, rule, examples, missed, has_exceptions=bool(missed))


def _may_be_a_rule(lead: Candidate, task: Task) -> bool:
    """The solver audits a program that gives every example. One that misses a slip may do too."""
    if not (lead.program and lead.fit) or lead.fit.fault:
        return False
    if lead.verified or lead.fit.passed < MIN_SUPPORT:
        return True
    outcomes = sandbox.shared().run(lead.program, [example.input for example in task.train])
    given = [pair for pair, own in zip(task.train, outcomes, strict=True) if own.value == pair[1]]
    return not (given and sandbox.audit(sandbox.shared(), lead.program, given, task.test).fault)


def _listed(view: View, result: "Result", examples: Sequence[Example]) -> list[Fitted]:
    """From programs that only list what they were shown: a table of those rows, and of no other."""
    typed = {view.input(item.cells): item.output for item in examples}
    given: dict[object, set[str]] = {}
    for item in result.candidates:
        for at, answer in item.answers.items() if item.fit and item.fit.fault else ():
            value = result.task.test[at]
            given.setdefault(value if isinstance(value, str) else tuple(value), set()).add(answer)
    table = {value: min(answers) for value, answers in given.items() if len(answers) == 1} | typed
    if len(table) == len(typed):
        return []
    key = "value" if len(view.places) == 1 else "tuple(value)"
    program = (
        f"TABLE = {pformat(table)}\n\n\ndef transform(value):\n    return TABLE.get({key}, '')\n"
    )
    check = Check(
        f"KEYS = {[*table]!r}\n\ndef familiar(value, _):\n    return {key} in KEYS", UNLISTED
    )
    sentence = (
        "Look the answer up. A model listed it for the inputs that it was shown, and gave no rule."
    )
    found = _fitted(view, Candidate(rule=sentence, program=program), examples)
    rule = replace(found.rule, confidence=Confidence(checks=(check,)))
    return [replace(found, rule=rule, is_general=False)]


def _rival(found: Fitted, columns: int) -> Rival:
    """`found` as a rival of a rule with so many columns, of which its own come first."""
    program, reads = found.rule.program, len(found.view.places)
    if reads < columns:
        cells = "row[0]" if reads == 1 else f"row[:{reads}]"
        program += f"\n\ndef transform(row, own=transform):\n    return own({cells})\n"
    return Rival(program, found.candidate.rule)
