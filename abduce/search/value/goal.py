"""From the output down: splits what is wanted into parts until the scope has a term for each."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations, islice
from typing import Any

from abduce.search.value.conditions import BOTH, EITHER, GUARDS, mask
from abduce.search.value.scope import Scope
from abduce.search.value.term import MARGIN, Op, Term, best_of, constant, information, same
from abduce.tasks import Value

Wanted = dict[int, Value]  # The values that a term must have, by row. No other row matters.
# A strategy yields None now and then, so that it can be stopped when the work runs out.
Strategy = Callable[["Goal"], Iterator[Term | None]]
# For which types of value and from what depth on a strategy is tried, and its share of the work.
Way = tuple[set[type], int, Strategy, float]
GLANCE, PLAIN, ONE_BRANCH, FULL = range(4)  # How hard to try.
MAX_SPLITS = 400
MIN_SUPPORT = 3  # The examples that it takes to be sure of anything.

_IF = Op("", 3, "_1 if _0 else _2", "{1} if {0}, and otherwise {2}")
_OR = Op("", 0.5, "_0 or _1", "{0}, or else {1}")


@dataclass
class Goal:
    scope: Scope
    wanted: Wanted
    limit: float  # What a term may cost and still be of interest.
    depth: int
    ways: Sequence[Way]
    name: str = ""  # The key of the field that is wanted.

    def __post_init__(self) -> None:
        self.values, self.effort = [*self.wanted.values()], self.scope.effort
        self.types = set(map(type, self.values))

    def solve(self) -> Term | None:
        found = []
        self.effort.left -= 25 + len(self.values) / 2
        # A term that is longer than a list of the values explains nothing.
        self.limit = min(self.limit, 9 + sum(map(information, self.values[:12])))
        ways = [way[2:] for way in self.ways if self.types <= way[0] and way[1] <= self.depth]
        for strategy, share in [(_known, 1.0), *ways]:
            with self.effort.share(share):
                for term in strategy(self):
                    if term and term.cost <= self.limit:
                        found.append(term)
                        self.limit = min(self.limit, term.cost + MARGIN)
                    if self.effort.left <= 0 and self.depth > GLANCE and strategy is not _known:
                        break
        return self.likeliest([term for term in found if term.cost <= self.limit])

    def part(self, wanted: Wanted, spent: float, depth: int = FULL, **changes: Any) -> Term | None:
        """A term for a part of this goal, when the other parts cost `spent`."""
        depth = min(depth, self.depth) if self.effort.left > 0 else GLANCE
        goal = replace(self, wanted=wanted, limit=self.limit - spent, depth=depth, **changes)
        return goal.solve() if goal.limit >= 1 and wanted else None

    def is_met_by(self, term: Term) -> bool:
        return all(same(term.values[row], value) for row, value in self.wanted.items())

    def each(self, change: Callable[[Value], Value]) -> Wanted:
        return {row: change(value) for row, value in self.wanted.items()}

    def likeliest(self, terms: Sequence[Term]) -> Term | None:
        """Of terms that all fit, one that mentions the field's own name is likelier."""
        stems = [word[:4].lower() for word in re.findall(r"[A-Z]?[a-z]{3,}", self.name)]
        options = [own for term in terms for own in (term, *term.twins)] if stems else []
        named = [term for term in options if any(stem in term.words().lower() for stem in stems)]
        return best_of([*named, *(term for term in terms if not (named and term.args))])

    def rows_where(self, holds: Callable[[Value], bool]) -> int:
        return mask(r in self.wanted and holds(self.wanted[r]) for r in range(self.scope.size))

    @cached_property
    def tests(self) -> dict[int, list[Term]]:
        """The conditions that run in these rows, by the rows among them where they hold."""
        found: dict[int, list[Term]] = {}
        rows = self.rows_where(lambda _: True)
        for test, holds, fails in self.scope.conditions:
            if not fails & rows:
                found.setdefault(holds & rows, []).append(test)
        self.effort.left -= len(self.scope.conditions) / 3
        return found

    def test_for(self, holds: int, guarded: Term | None = None) -> Term | None:
        """A condition or two that hold in just these rows. Best is one on a part of `guarded`."""
        tests = self.tests.get(holds, [])
        if len(self.values) >= 8 and not (tests and tests[0].cost <= 8):
            wider = [rows for rows in self.tests if rows & holds == holds][:40]
            narrower = [rows for rows in self.tests if rows | holds == holds][:60]
            pairs = [(BOTH, a, b) for a, b in combinations(wider, 2) if a & b == holds]
            pairs += [(EITHER, a, b) for a, b in combinations(narrower, 2) if a | b == holds]
            tests = tests + [Term(op, [self.tests[a][0], self.tests[b][0]]) for op, a, b in pairs]
        parts = [part.values for part in guarded.nodes()] if guarded else []
        apt = [test for test in tests if test.op in GUARDS and test.args[0].values in parts]
        if test := self.likeliest(apt or tests):
            fewest = min(holds.bit_count(), len(self.values) - holds.bit_count())
            # Among so many tests, one whose cost is near the number of rows may fit by chance.
            test.is_shaky = not apt and min(fewest, len(self.values) - test.cost) < MIN_SUPPORT
        return test


def _known(goal: Goal) -> Iterator[Term | None]:
    first = goal.values[0]
    if all(same(first, value) for value in goal.values):
        term = constant(first)
        # A few examples agree on true or false by chance.
        term.is_shaky = len(goal.values) < (2 * MIN_SUPPORT if type(first) is bool else 2)
        yield term
    elif goal.types == {bool}:
        yield goal.test_for(goal.rows_where(bool))
    yield from islice(filter(goal.is_met_by, goal.scope.likely(goal.wanted)), 8)


def branched(goal: Goal) -> Iterator[Term | None]:
    """One rule where a condition holds and another where it does not, or a chain of two such."""
    is_constant = all(same(goal.values[0], value) for value in goal.values)
    if is_constant or goal.limit < 7:
        return
    everywhere, failed, halves = goal.rows_where(lambda _: True), list[int](), []

    @cache
    def side(rows: int, spent: float = 4, depth: int = GLANCE) -> Term | None:
        if not rows or (depth == GLANCE and any(rows & own == own for own in failed)):
            return None  # What fails on some rows fails on more.
        wanted = {row: value for row, value in goal.wanted.items() if rows >> 8 * row & 1}
        if not (term := goal.part(wanted, spent, depth)):
            failed.append(rows)
        return term

    for holds, (test, *_) in islice(goal.tests.items(), MAX_SPLITS * (1 + 4 * goal.scope.depth)):
        rest, spent = everywhere ^ holds, test.cost + _IF.cost
        if spent <= goal.limit and holds and (otherwise := side(rest)):
            yield _branch(goal, holds, side(holds), otherwise)
            share = 1 if test.op in GUARDS else (rest.bit_count() - 1) / len(goal.values)
            if share and not side(holds):  # Most promising is a simple rule for many rows.
                halves.append((spent + otherwise.cost - 20 * share, holds, otherwise))
        yield None
    for _, holds, otherwise in sorted(halves, key=lambda half: half[0])[:3]:
        spent = goal.tests[holds][0].cost + _IF.cost + otherwise.cost
        then = side(holds, spent, goal.depth - 1 if holds.bit_count() >= 4 else PLAIN)
        yield _branch(goal, holds, then, otherwise)


def _branch(goal: Goal, holds: int, then: Term | None, otherwise: Term) -> Term | None:
    if not (then and (test := goal.test_for(holds, then))):
        return None
    if test.op in GUARDS and test.args[0].values in [part.values for part in then.nodes()]:
        otherwise.is_shaky &= bool(otherwise.args)
        if test.args[0].values is then.values and not goal.types & {int, float, bool}:
            return Term(_OR, [then, otherwise])
        return Term(_IF._replace(cost=1), [test, then, otherwise])
    # A branch for one example alone could explain away any value, unless both only name a class.
    counts = holds.bit_count(), len(goal.values) - holds.bit_count()
    alone = [term for count, term in zip(counts, (then, otherwise), strict=True) if count == 1]
    is_label = sum(counts) == 3 and not any(t.args or t.is_local for t in (then, otherwise))
    is_ad_hoc = any(term.cost > 4 or (term.is_shaky and term.op.code != "[]") for term in alone)
    return None if alone[1:] or (is_ad_hoc and not is_label) else Term(_IF, [test, then, otherwise])
