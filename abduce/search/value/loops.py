"""Lists made by a loop over another: keep some of its items, and change each."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, chain, islice, pairwise
from typing import Any, NamedTuple

from abduce.search.value.catalogue import VALUES
from abduce.search.value.conditions import mask
from abduce.search.value.goal import GLANCE, ONE_BRANCH, Goal
from abduce.search.value.scope import Scope
from abduce.search.value.term import Op, Term, variable

MAX_DEPTH = 2
MAX_ITEMS = 400  # Of a short loop, whose body may read the whole list again for each item.
_SORTED = Op("", 1, "sorted(_0, key=lambda item: _1)", "({0} sorted by {1})")


class Loop:
    """The items of a list or object, from every row of a scope, as the rows of another."""

    def __init__(self, outer: Scope, source: Term) -> None:
        kind = dict if dict in map(type, source.values) else list
        parts: list[Any] = [own if type(own) is kind else kind() for own in source.values]
        self.spans = [range(*ends) for ends in pairwise(accumulate(map(len, parts), initial=0))]
        entries = [entry for p in parts for entry in (p.items() if kind is dict else enumerate(p))]
        places, items = [place for place, _ in entries], [item for _, item in entries]
        suffix, the, effort = "2" * outer.depth, "the" + " inner" * outer.depth, outer.effort
        self.item = variable(f"item{suffix}", f"{the} item", items)
        self.source, self.clause = source, f"for key{suffix}, item{suffix} in _0.items()"
        own = [variable(f"key{suffix}", f"{the} key", places)]
        if kind is list:
            self.clause = f"for index{suffix}, item{suffix} in enumerate(_0)"
            own = [variable(f"index{suffix}", f"{the} index", places, 2)]
            own += [variable(f"index{suffix} + 1", f"{the} place", [n + 1 for n in places], 2)]
        own += outer.outer([row for row, span in enumerate(self.spans) for _ in span], source)
        effort.left -= 500 + len(own) * len(items) / 10
        self.scope = Scope([self.item, *own], effort, outer.depth + 1).grow(4000 + 80 * len(items))


class Plan(NamedTuple):
    """A loop without its body."""

    loop: Loop
    rows: list[Any]  # For each row of the goal, the items that it keeps.
    test: Term | None = None
    widths: list[int] | None = None  # How many items each one gives, unless that is one.

    def around(self, body: Term) -> Term:
        clause, words = self.loop.clause, "{1} for each item of {0}"
        op = Op("", 1, f"[_1 {clause}]", f"({words})")
        if self.test:
            op = Op("", 2 if body.args else 0, f"[_1 {clause} if _2]", f"({words} where {{2}})")
        elif self.widths:
            op = Op("", 3, f"[part {clause} for part in _1]", f"(the items of {words})")
        return Term(op, [self.loop.source, body, *filter(None, [self.test])])

    @property
    def cost(self) -> float:
        return self.around(self.loop.item).cost - self.loop.item.cost

    def completed(self, goal: Goal, depth: int) -> Term | None:
        wanted = {}
        for rows, output in zip(self.rows, map(iter, goal.values), strict=True):
            for at in rows:
                wanted[at] = [*islice(output, self.widths[at])] if self.widths else next(output)
        body = goal.part(wanted, self.cost, depth, scope=self.loop.scope)
        return body and self.around(body)


def looped(goal: Goal) -> Iterator[Term | None]:
    """Glances at many plans, then works on the cheapest few."""
    unsolved, effort, half = [], goal.effort, goal.effort.left * 0.6
    for plan in _plans(goal) if goal.scope.depth < MAX_DEPTH and any(goal.values) else ():
        yield (found := plan.completed(goal, GLANCE))
        unsolved += [plan] * (not found)
        if effort.left < half:
            break
    for plan in sorted(unsolved, key=lambda plan: plan.cost)[: 4 * effort.round]:
        if plan.cost + 4 <= goal.limit:
            with effort.share(0.6):
                plan.loop.scope.grow(effort.left / 3)
                found = plan.completed(goal, ONE_BRANCH)
            yield found


def short_loops(scope: Scope) -> Iterator[Term]:
    """The input's lists simply filtered, mapped or sorted, for other operations to build on."""
    lists = [term for term in scope.terms["list"] if term.is_field or term.op is VALUES]
    sizes = [sum(len(own) for own in term.values if type(own) is list) for term in lists]
    for source in [term for term, n in zip(lists, sizes, strict=True) if 0 < n <= MAX_ITEMS][:4]:
        loop = _loop(scope, source)
        for test, *_ in loop.scope.conditions[:200]:
            yield Plan(loop, loop.spans, test).around(loop.item)
        for body in [*loop.scope.terms["number"][:150], *loop.scope.terms["text"][:60]]:
            if body.is_local and body.args:
                yield from (Plan(loop, loop.spans).around(body), Term(_SORTED, [source, body]))


def _sources(goal: Goal) -> Iterator[Term]:
    terms = [*goal.scope.terms["list"][:4000], *goal.scope.terms["object"][:200]]
    for term in sorted(terms, key=lambda term: term.cost):
        if term.cost + 2 > goal.limit:
            return
        values = [term.values[row] for row in goal.wanted]
        goal.effort.left -= 5
        if term.is_local and {*map(type, values)} in ({list}, {dict}) and any(values):
            yield term


def _plans(goal: Goal) -> Iterator[Plan]:
    """Those that give each output its length, cheapest source first."""
    sizes, spare = [*map(len, goal.values)], 8 * goal.effort.round  # Sources that are no field.
    for source in _sources(goal):
        lengths = [len(source.values[row]) for row in goal.wanted]
        for width in [n for n in (1, 2, 3, 4) if [n * length for length in lengths] == sizes]:
            is_mapped = source.args[1:] and source.op.code.endswith("(_0)]")  # One map would do.
            if source.is_field or (not is_mapped and (spare := spare - 1) > 0):
                loop = _loop(goal.scope, source)
                widths = [width] * loop.scope.size if width > 1 else None
                yield Plan(loop, [loop.spans[row] for row in goal.wanted], widths=widths)
        is_plain = source.is_field or source.cost <= 3
        if is_plain and (lengths != sizes or not goal.effort.is_numeric):
            yield from islice(_filtered(goal, source, sizes), 30 * (lengths != sizes))
            yield from islice(_flattened(goal, _loop(goal.scope, source), sizes), 3)


def _loop(scope: Scope, source: Term) -> Loop:
    loop: Loop = scope.loops.get(source) or scope.loops.setdefault(source, Loop(scope, source))
    return loop


def _filtered(goal: Goal, source: Term, sizes: list[int]) -> Iterator[Plan]:
    if not all(0 <= n <= len(source.values[r]) for r, n in zip(goal.wanted, sizes, strict=True)):
        return
    loop = _loop(goal.scope, source)
    spans = [loop.spans[row] for row in goal.wanted]
    inner = replace(goal, scope=loop.scope, wanted=dict.fromkeys(chain(*spans)))
    masks = [mask([True] * len(span)) << 8 * span.start for span in spans]
    flags = [False] * loop.scope.size  # Those that the output holds may take two tests to tell.
    for span, own in zip(spans, goal.values, strict=True):
        flags[span.start : span.stop] = [loop.item.values[at] in own[:200] for at in span]
    for holds in dict.fromkeys([mask(flags), *inner.tests]):
        goal.effort.left -= 2
        counts = [(holds & own).bit_count() for own in masks]
        if counts == sizes and (test := inner.test_for(holds, loop.item)):
            yield Plan(loop, [[at for at in span if holds >> 8 * at & 1] for span in spans], test)


def _flattened(goal: Goal, loop: Loop, sizes: list[int]) -> Iterator[Plan]:
    """Plans in which an item gives a list's length of items, or one if a test holds, or 1 more."""
    spans, terms, size = [loop.spans[row] for row in goal.wanted], loop.scope.terms, loop.scope.size
    lists = [term.values for term in (*terms["list"][:200], *terms["object"][:20])]
    options = [[len(own) if type(own) in (list, dict) else 0 for own in column] for column in lists]
    options += [[*holds.to_bytes(size, "little")] for _, holds, _ in loop.scope.conditions[:100]]
    options += [[width + 1 for width in widths] for widths in options]
    goal.effort.left -= len(options) * (3 + size / 10)
    for widths in options:
        if [sum(widths[span.start : span.stop]) for span in spans] == sizes:
            yield Plan(loop, spans, widths=widths)
