"""From a table's examples to its rule, through the `Solver`, showing a model little."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from abduce import sandbox
from abduce.errors import NoRuleError, StoppedError
from abduce.models import Models
from abduce.programs import Result, Runtime, Solver
from abduce.programs.api import PlanLike, solver_for
from abduce.programs.candidate import Call
from abduce.programs.export import exported
from abduce.search import Rule
from abduce.signatures.wording import MAX_TESTS_SHOWN
from abduce.tables import columns
from abduce.tables.fallbacks import avoiding_fallbacks
from abduce.tables.fit import MIN_SUPPORT, Fitted, View, resemblance
from abduce.tables.report import Example
from abduce.tables.rule import TableRule
from abduce.tables.scout import Scout
from abduce.tables.table import listed
from abduce.tasks import Task

EXAMPLES_SHOWN = 12
FAILURES_ADDED = 4
ROUNDS = 4
PLACEHOLDER = re.compile(r"#?n/?a|nan|null|none|tbd|\\N|[-?.]+", re.IGNORECASE)


class Lesson(NamedTuple):
    """What the solver is given."""

    view: View
    shown: list[Example]
    task: Task
    searched: Fitted | None
    offered: bool
    """Whether the search's rule stands as the plan's search result."""


class Learner:
    """One solver and one budget, however often it is asked to learn."""

    def __init__(self, scout: Scout, models: Models, plan: PlanLike | None, seed: int) -> None:
        self.scout, self.models = scout, models
        self.results: list[Result] = []
        self._plan, self._seed = plan, seed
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

    def solver(self, task: Task) -> Solver:
        """The first task names the budget's account."""
        if not self._solver:
            runtime = Runtime(self.models, seed=self._seed, search=lambda _: self._offered)
            self._solver = solver_for(task, self._plan, runtime)
        return self._solver

    def lesson(self, examples: Sequence[Example]) -> Lesson:
        """Raises `NoRuleError` rather than send columns that may have nothing to do with it."""
        searched = self.scout.search(examples)
        if searched and (searched.is_sound or not self.models.names):
            view = searched.view
            test = view.sample(self.scout.sample, MAX_TESTS_SHOWN)
            # Where a sound rule is in doubt, only an example helps: a model would guess too.
            doubts = searched.rule.answers(test).doubts
            sure = [value for at, value in enumerate(test) if at not in doubts]
            only_slips = searched.answers.doubts.keys().isdisjoint(searched.missed)
            if not self.models.names or (only_slips and (sure or not test)):
                shown = view.varied(searched.supporters, EXAMPLES_SHOWN)
                return Lesson(view, shown, view.task(shown, sure), searched, offered=True)
        else:
            view = self._evident(examples)
        shown = view.varied(examples, EXAMPLES_SHOWN)
        task = view.task(shown, view.sample(self.scout.sample, MAX_TESTS_SHOWN))
        return Lesson(view, shown, task, searched, offered=False)

    def learn(
        self, lesson: Lesson, examples: Sequence[Example], on_stage: Callable[[str], None]
    ) -> Fitted:
        view, shown, task, searched, offered = lesson
        self._offered = []
        if searched and offered:
            own = searched.candidate
            self._offered = [Rule(own.rule, searched.rule.program, 0, (True,) * len(task.test))]
        tried: list[Fitted] = []
        for _ in range(ROUNDS):
            result = self.solver(task)(task=task, need_function=True, on_stage=on_stage)
            self.results.append(result)
            if not (found := _written(result, view, examples, searched if offered else None)):
                break
            tried.append(found)
            failures = [item for item in found.missed.values() if item not in shown]
            # A program that fails the examples it was shown is not helped by more.
            if offered or not failures or result.halt or not found.candidate.verified:
                break
            shown = shown + view.varied(failures, FAILURES_ADDED)
            task = view.task(shown, task.test)
        tried += [searched] if searched and not offered else []
        if usable := [found for found in tried if found.is_acceptable]:
            return min(usable, key=lambda found: (not found.is_sound, len(found.missed)))
        raise self.halt or NoRuleError(self._failure(view, examples, tried))

    def _evident(self, examples: Sequence[Example]) -> View:
        everything = range(len(self.scout.names))
        if self.scout.named or len(everything) == 1 or not self.models.names:
            return self.scout.view(everything)
        if places := columns.evident(examples):
            return self.scout.view(places)
        raise NoRuleError(
            "the built-in search found no sure rule, and no column plainly holds what the examples "
            "are made from, so nothing was sent to a model or written. Name the columns with "
            f"--from: there are {listed(self.scout.names)}"
        )

    def _failure(self, view: View, examples: Sequence[Example], tried: list[Fitted]) -> str:
        parts = [f"no rule gives the examples from {listed(view.names)}, so nothing was written."]
        if not tried and len(examples) == MIN_SUPPORT:  # too few to go on without the odd one
            tried = [*filter(None, [self.scout.nearest(examples)])]
        near = min(tried, key=lambda found: len(found.missed), default=None)
        if near and len(near.supporters) > len(near.missed):
            at, item = next(iter(near.missed.items()))
            parts.append(
                f"Row {item.row} has {item.output!r}, where a rule that {len(near.supporters):,} "
                f"others support gives {near.answers.best(at)!r}: check it, or add an example."
            )
        first: dict[object, Example] = {}
        for item in examples:
            if (earlier := first.setdefault(view.input(item.cells), item)).output != item.output:
                parts.append(f"Rows {earlier.row} and {item.row} differ only in their answers.")
                break
        [(commonest, times)] = Counter(item.output for item in examples).most_common(1)
        if PLACEHOLDER.fullmatch(commonest) and times > 1:
            parts.append(f"Cells that hold {commonest!r} count as examples: empty those to fill.")
        if len(view.places) < len(self.scout.names):
            parts.append("If other columns matter, name them all with --from.")
        last = self.results[-1]
        lost = [f"A sample was lost: {cause}" for cause in last.failures]
        return " ".join([*parts, *lost[:1], *last.notes])


def _written(
    result: Result, view: View, examples: Sequence[Example], searched: Fitted | None
) -> Fitted | None:
    """The solver's program, with the others that fit every example as its rivals."""
    if not (lead := result.lead) or not lead.program:
        return None
    programs = [item for item in result.candidates if item.verified and not item.is_search]
    if lead.is_search and not programs:
        return searched
    fits = [
        Fitted(view, item, TableRule(exported(item), view.names), examples)
        for item in {item.program: item for item in [lead, *programs]}.values()
    ]
    best = min(fits, key=lambda found: len(found.missed))
    rivals = [f.rule.program for f in fits if f is not best and len(f.missed) == len(best.missed)]
    if searched and best.candidate.is_search:
        rule = replace(searched.rule, rivals=(*searched.rule.rivals, *rivals), trusted=not rivals)
        return replace(searched, rule=rule)
    return replace(best, rule=replace(best.rule, rivals=tuple(rivals), checks=_checks(best)))


def _checks(found: Fitted) -> tuple[str, ...]:
    """For a model's program: those that every example which supports it passes."""
    if not found.supporters:
        return ()
    inputs, program = (
        [found.view.input(item.cells) for item in found.supporters],
        found.rule.program,
    )
    strict = avoiding_fallbacks(program, sandbox.entry_point(program) or "transform")
    unmet = (c for c in strict if not replace(found.rule, checks=(c,)).answers(inputs).doubts)
    return resemblance(found.view, found.supporters), *unmet
