"""From the output down: splits what is wanted into parts until the scope has a term for each."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from abduce.search.value import conditions
from abduce.search.value.scope import Scope
from abduce.search.value.term import MARGIN, Op, Term, best_of, constant, encoded, information, same
from abduce.tasks import Value

Wanted: TypeAlias = dict[int, Value]
"""The values that a term must have, by row. Other rows do not matter."""
Strategy: TypeAlias = Callable[["Goal"], Iterator[Term | None]]
"""It yields None now and then, so that it can be stopped when the work runs out."""
Strategies: TypeAlias = Callable[["Goal"], list[tuple[Strategy, float]]]
"""Those that suit a goal, each with the share that it gets of the work that is left."""

GLANCE, PLAIN, ONE_BRANCH, FULL = range(4)
"""How hard to try: the scope's own terms; every strategy but branching; one branch; two."""
MAX_SPLITS = 160
MIN_SUPPORT = 3
DEAREST = 48
"""Of a rule for numbers. Dearer ones only fit by chance."""

IF = Op("_1 if _0 else _2", "{1} if {0}, and otherwise {2}", 3)
_OR = Op("_0 or _1", "{0}, or else {1}", 0.5)
_OR_IF_NULL = Op("_1 if _0 is None else _0", "{0}, or else {1}", 0.5)


class Goal:
    def __init__(
        self, scope: Scope, wanted: Wanted, limit: float, depth: int, strategies: Strategies
    ) -> None:
        self.scope, self.wanted, self.depth = scope, wanted, depth
        self.values = [*wanted.values()]
        self.types = set(map(type, self.values))
        self.limit = limit
        """What a term may cost and still be of interest."""
        self.rows = conditions.mask([row in wanted for row in range(scope.size)])
        self._strategies = strategies

    def solve(self) -> Term | None:
        found, effort, spared = list[Term](), self.scope.effort, 0
        effort.left -= 25 + self.scope.size / 4
        # A term that is longer than a list of the values explains nothing.
        evidence = sum(map(information, self.values[:30]))
        self.limit = min(self.limit, 9 + evidence, DEAREST if effort.is_numeric else 1e9)
        branching = [(_branches, 1.0)] * (self.depth > PLAIN)
        for strategy, share in [(_known, 1.0), *self._strategies(self), *branching]:
            with effort.share(share):
                for term in strategy(self):
                    if term and term.cost <= self.limit:
                        found.append(term)
                        if any(node.op.code.startswith("text_") for node in term.nodes()):
                            spared += effort.text_failures  # No rival is worth another text search.
                            effort.text_failures = 0
                        self.limit = min(self.limit, term.cost + MARGIN)
                    if effort.left <= 0 and strategy is not _known:
                        break
        effort.text_failures += spared
        return best_of(found)

    def part(
        self, wanted: Wanted, spent: float, depth: int | None = None, scope: Scope | None = None
    ) -> Term | None:
        """A term for a part of this goal, when the other parts cost `spent`."""
        if self.limit - spent < 1:
            return None
        scope, depth = scope or self.scope, self.depth if depth is None else depth
        depth = depth if scope.effort.left > 0 else GLANCE
        return Goal(scope, wanted, self.limit - spent, depth, self._strategies).solve()

    def like(self, wanted: Wanted, spent: float, scope: Scope | None = None) -> "Goal":
        return Goal(scope or self.scope, wanted, self.limit - spent, self.depth, self._strategies)

    def guards(self, term: Term, holds: int) -> Iterator[Term]:
        """Conditions that hold in just these rows, and ask whether a part of `term` is there."""
        for part in term.nodes():
            if self.scope.has(part):
                for guard in conditions.GUARDS[:2]:
                    test = guard(part)
                    test.cost = guard.cost / 2  # The part is paid for.
                    if all(test.values[row] is bool(holds >> 8 * row & 1) for row in self.wanted):
                        yield test

    def tests(self) -> dict[int, list[Term]]:
        """The conditions that run in these rows, by the rows among them where they hold."""
        found: dict[int, list[Term]] = {}
        for holds, fails, test in self.scope.conditions:
            if not fails & self.rows and test.cost < self.limit:
                found.setdefault(holds & self.rows, []).append(test)
        self.scope.effort.left -= len(self.scope.conditions) / 3
        return found


def _known(goal: Goal) -> Iterator[Term | None]:
    yield from goal.scope.matching(goal.wanted)
    yield from _defaulted(goal)
    first = goal.values[0]
    if all(same(first, value) for value in goal.values):
        term = constant(first)
        term.is_shaky = bool(first) and len(goal.values) < MIN_SUPPORT - 1
        yield term


def _defaulted(goal: Goal) -> Iterator[Term | None]:
    """A field, with a constant or another field where it is missing or empty."""
    if goal.scope.effort.is_numeric or goal.depth == GLANCE:
        return
    for term in goal.scope.terms["patchy"][:40]:
        gaps = {row: own for row, own in goal.wanted.items() if not same(term.values[row], own)}
        held = [term.values[row] for row in gaps]
        is_apt = 0 < len(gaps) < len(goal.wanted) and not any(held)
        if is_apt and (default := goal.part(gaps, term.cost + 1, GLANCE)):
            default.is_shaky = False
            keeps_zero = held.count(None) == len(held) and goal.types <= {int, float, bool}
            yield Term(_OR_IF_NULL if keeps_zero else _OR, [term, default])


def truth(goal: Goal) -> Iterator[Term | None]:
    holds = conditions.mask([goal.wanted.get(row) is True for row in range(goal.scope.size)])
    for test in exactly(goal.tests(), holds, len(goal.values)):
        yield _supported(test, holds.bit_count(), len(goal.values) - holds.bit_count())


def exactly(tests: dict[int, list[Term]], holds: int, rows: int) -> Iterator[Term]:
    """Conditions, alone or in pairs, that hold in just these rows."""
    if found := best_of(tests.get(holds, ())):
        yield found
    if rows >= 8 and not (found and found.cost <= 10):
        wider = [(own, group[0]) for own, group in tests.items() if own & holds == holds][:40]
        narrower = [(own, group[0]) for own, group in tests.items() if own | holds == holds][:60]
        pairs = [
            *(
                Term(conditions.BOTH, [a, b])
                for m, a in wider
                for n, b in wider
                if m < n and m & n == holds
            ),
            *(
                Term(conditions.EITHER, [a, b])
                for m, a in narrower
                for n, b in narrower
                if m < n and m | n == holds
            ),
        ]
        yield from filter(None, [best_of(pairs)])


def _branches(goal: Goal) -> Iterator[Term | None]:
    """One rule where a condition holds and another where it does not, or a chain of two such."""
    if goal.limit < 9 or len({*map(encoded, goal.values)}) < 2:
        return
    done, failed, tests = {0, goal.rows}, list[int](), goal.tests()
    halves: list[tuple[float, int, int, Term]] = []
    """Splits of which one side has a simple rule: the cost, the split, that side and its rule."""

    def side(rows: int, spent: float, depth: int) -> Term | None:
        if depth == GLANCE and any(rows & own == own for own in failed):
            return None  # What fails on some rows fails on more.
        wanted = {row: value for row, value in goal.wanted.items() if rows >> 8 * row & 1}
        return goal.part(wanted, spent, depth)

    for holds, group in tests.items():
        is_guard = group[0].op in conditions.GUARDS
        spent = group[0].cost + IF.cost
        if holds in done or spent + 3 > goal.limit:
            continue
        if len(done) > 2 * MAX_SPLITS * (1 + 4 * goal.scope.depth):
            break
        rest = goal.rows ^ holds
        done |= {holds, rest}
        small, large = sorted([holds, rest], key=int.bit_count)
        if is_guard and (lesser := side(rest, spent + 1, GLANCE)):
            sides = {rest: lesser, holds: side(holds, spent + lesser.cost, PLAIN)}
        elif first := side(large, spent + 1, GLANCE):
            sides = {large: first, small: side(small, spent + first.cost, GLANCE)}
            if not sides[small] and small.bit_count() >= 3:
                halves.append((spent + first.cost, holds, large, first))
        else:
            failed.append(large)
            if small.bit_count() >= 2 and (first := side(small, goal.limit - 9, GLANCE)):
                halves.append((spent + first.cost, holds, small, first))
            sides = {holds: None, rest: None}
        yield _branch(goal, group, holds, sides)
    halves.sort(key=lambda half: half[0] - 20 * half[2].bit_count() / len(goal.values))
    for spent, holds, solved, first in halves[:2]:
        rest = goal.rows ^ solved
        depth = goal.depth - 1 if rest.bit_count() >= 4 else PLAIN
        yield _branch(goal, tests[holds], holds, {solved: first, rest: side(rest, spent, depth)})


def _branch(
    goal: Goal, tests: list[Term], holds: int, sides: dict[int, Term | None]
) -> Term | None:
    rest, is_guard = goal.rows ^ holds, tests[0].op in conditions.GUARDS
    then, otherwise = sides[holds], sides[rest]
    if not (then and otherwise and (is_guard or _is_borne_out(sides))):
        return None
    if not (test := best_of([*tests, *(goal.guards(then, holds) if is_guard else ())])):
        return None
    test = _supported(test, holds.bit_count(), rest.bit_count())
    return Term(IF._replace(cost=1) if is_guard else IF, [test, then, otherwise])


def _is_borne_out(sides: dict[int, Term | None]) -> bool:
    """A branch for one example alone could explain away any value."""
    small, large = sorted(sides, key=int.bit_count)
    lesser, greater = sides[small], sides[large]
    if small.bit_count() > 1 or not (lesser and greater):
        return True
    if lesser.is_shaky:  # a constant: believable as the name of a second class
        return large.bit_count() == 2 and not (greater.args or greater.is_local)
    return large.bit_count() > 1 and lesser.cost <= 6


def _supported(test: Term, *counts: int) -> Term:
    test.is_shaky = min(counts) < MIN_SUPPORT and test.op not in conditions.GUARDS
    return test
