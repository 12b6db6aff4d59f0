"""Lists and objects made by a loop over the input's: keep some items, sort them, change each."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from abduce.search.value import conditions
from abduce.search.value.scope import MAX_DEPTH, Loop, Scope
from abduce.search.value.solver import ONE_BRANCH, PLAIN, Goal, exactly
from abduce.search.value.term import Op, Term, best_of, encoded
from abduce.tasks import Value

MAX_TRIES = 3
"""Arrangements of one source's items for which a rule is sought."""


class Items(NamedTuple):
    """The items that one loop, or two nested ones, go over."""

    loops: tuple[Loop, ...]
    spans: list[Sequence[int]]
    """For each row of the goal, the rows of its items in the innermost scope."""


class Arrangement(NamedTuple):
    rows: list[list[int]]
    """For each row of the goal, the items that it keeps, in order."""
    test: Term | None = None
    order: Term | None = None
    descending: bool = False
    cut: int | None = None

    @property
    def cost(self) -> float:
        ordering = self.order.cost + 2 + self.descending / 2 if self.order else 0
        return (self.test.cost + 1 if self.test else 0) + ordering + 4 * bool(self.cut)


def looped(goal: Goal) -> Iterator[Term | None]:
    if goal.scope.depth >= MAX_DEPTH or not any(goal.values) or goal.limit < 5:
        return
    is_object = goal.types == {dict}
    lists = [[*map(list, value.items())] if is_object else value for value in goal.values]
    plans = []
    for items in _sources(goal, lists):
        scope, base = items.loops[-1].scope, sum(loop.source.cost + 1 for loop in items.loops)
        if base + 1 > goal.limit or scope.effort.left <= 0:
            continue
        marks = _marks(scope, lists)
        for arranged, is_marked in islice(_arrangements(goal, items, lists, marks), MAX_TRIES):
            plans.append((base + arranged.cost + 6 * (not is_marked), base, items, arranged))
            if is_marked and arranged.cost + base < 8 and goal.depth:
                yield from _attempt(goal, lists, *plans.pop()[1:])
    for _, *plan in sorted(plans, key=lambda plan: plan[0])[: int(6 * goal.scope.effort.breadth)]:
        yield from _attempt(goal, lists, *plan)  # type: ignore[arg-type]


def _attempt(
    goal: Goal, lists: list[list[Value]], base: float, items: Items, arranged: Arrangement
) -> Iterator[Term | None]:
    scope, spent = items.loops[-1].scope, base + arranged.cost
    if spent + 1 > goal.limit:
        return
    if spent <= 6:
        scope.grow(
            min(scope.effort.left / (3 if scope.effort.is_numeric else 8), 400_000 / spent**1.5)
        )
    pairs = zip(arranged.rows, lists, strict=True)
    wanted = {row: item for rows, own in pairs for row, item in zip(rows, own, strict=True)}
    parts = (
        [{row: pair[at] for row, pair in wanted.items()} for at in (0, 1)]
        if dict in goal.types
        else [wanted]
    )
    bodies = []
    for part in parts:
        with scope.effort.share(0.6 if scope.effort.is_numeric else 1):
            body = goal.part(
                part,
                spent,
                ONE_BRANCH if spent <= 4 or not scope.effort.is_numeric else PLAIN,
                scope,
            )
        if not body:
            yield None
            return
        bodies.append(body)
        spent += body.cost
    yield _comprehension(items.loops, arranged, bodies)


def _sources(goal: Goal, lists: list[list[Value]]) -> Iterator[Items]:
    scope, rows = goal.scope, [*goal.wanted]
    sizes = [*map(len, lists)]
    equal = longer = 0
    most = scope.effort.breadth * (2 if scope.effort.is_numeric else 4)
    for source in _collections(scope, rows, 3000 if scope.effort.is_numeric else 300):
        if source.cost + 2 > goal.limit:
            return
        own = [len(source.values[row]) for row in rows]
        # Sorting and the like are left to the loop itself.
        if (
            not scope.effort.is_numeric
            and source.op.takes in ("list", "plain", "object", "list constant")
            and not source.op.code.endswith(":]")
        ):
            continue
        if source.is_field:
            is_apt = all(map(int.__ge__, own, sizes))
        elif own == sizes:
            is_apt = (equal := equal + 1) <= 2 * most
        else:
            is_apt = all(map(int.__ge__, own, sizes)) and (longer := longer + 1) <= most - 3 * (
                not scope.effort.is_numeric
            )
        loop = scope.loop(source) if is_apt or source.cost <= 4 else None
        if loop and is_apt:
            yield Items((loop,), [loop.spans[row] for row in rows])
        if loop and scope.depth == 0 and any(own) and source.is_field:
            yield from _nested(loop, rows, sizes)


def _nested(loop: Loop, rows: list[int], sizes: list[int]) -> Iterator[Items]:
    is_numeric = loop.scope.effort.is_numeric
    inner_rows = [at for row in rows for at in loop.spans[row]]
    longer = 0
    for source in _collections(loop.scope, inner_rows, 300 if is_numeric else 8):
        own = [sum(len(source.values[at]) for at in loop.spans[row]) for row in rows]
        is_data = source.is_field and not is_numeric and all(map(int.__ge__, own, sizes))
        if own == sizes or (is_data and source.cost <= 3 and (longer := longer + 1) <= 2):
            inner = loop.scope.loop(source)
            spans = [[n for at in loop.spans[row] for n in inner.spans[at]] for row in rows]
            yield Items((loop, inner), [*spans])


def _collections(scope: Scope, rows: list[int], count: int) -> list[Term]:
    both = sorted(
        [*scope.terms["list"][:count], *scope.terms["object"][:count]], key=lambda t: t.cost
    )
    scope.effort.left -= len(both) * (2 + len(rows) / 6)
    return [
        term
        for term in both
        if term.is_local and {type(term.values[row]) for row in rows} in ({list}, {dict})
    ][:count]


def _marks(scope: Scope, lists: list[list[Value]]) -> list[tuple[Term, list[list[Value]]]]:
    """Terms whose values appear in the output's items, so that they show which item went where."""
    first = next(item for own in lists for item in own)
    columns = [lists]
    if type(first) in (list, dict) and all(
        type(item) is type(first) for own in lists for item in own
    ):
        for step in [*first][:6] if type(first) is dict else range(min(len(first), 6)):
            with suppress(LookupError):
                columns.append([[item[step] for item in own] for own in lists])
    terms = [term for term in scope.terms["all"][:200] if term.is_local]
    flats = [(column, [item for own in column for item in own]) for column in columns]
    for column, flat in sorted(flats, key=lambda pair: -len({*map(encoded, pair[1])})):
        if len({*map(encoded, flat)}) > 1 or len(columns) == 1:
            scope.effort.left -= len(terms) * (1 + scope.size / 30)
            fitting = (term for term in terms if all(item in term.values for item in flat))
            if marks := [(term, column) for term in islice(fitting, 2)]:
                return marks
    return []


def _arrangements(
    goal: Goal, items: Items, lists: list[list[Value]], marks: list[tuple[Term, list[list[Value]]]]
) -> Iterator[tuple[Arrangement, bool]]:
    """Those that give each output its length; first those that the marks confirm, and say so."""
    scope, sizes = items.loops[-1].scope, [*map(len, lists)]

    def is_marked(rows: list[list[int]]) -> bool:
        return any(
            [[term.values[at] for at in own] for own in rows] == column for term, column in marks
        )

    unconfirmed = []
    for kept, test in _selections(goal, items, sizes, marks):
        cut = None if [*map(len, kept)] == sizes else max(sizes)
        plain = Arrangement([own[:cut] for own in kept], test, cut=cut)
        scope.effort.left -= 30
        if is_marked(plain.rows):
            yield plain, True
        elif marks and len(items.loops) == 1:
            yield from islice(
                ((a, True) for a in _sorted(scope, plain, kept) if is_marked(a.rows)), 2
            )
        if not cut and not is_marked(plain.rows):
            unconfirmed.append((plain, False))
    yield from unconfirmed[:2]


def _selections(
    goal: Goal, items: Items, sizes: list[int], marks: list[tuple[Term, list[list[Value]]]]
) -> Iterator[tuple[list[list[int]], Term | None]]:
    """The items to keep, and the condition that keeps them, if each output then gets enough."""
    scope, longest = items.loops[-1].scope, max(sizes)
    counts = [*map(len, items.spans)]
    if [min(count, longest) for count in counts] == sizes:
        yield [[*span] for span in items.spans], None
    if counts == sizes or (
        scope.effort.is_numeric and not marks and items.loops[0].source.cost > 1
    ):
        return
    masks = [sum(1 << 8 * at for at in span) for span in items.spans]
    tests = goal.like(dict.fromkeys(at for span in items.spans for at in span), 0, scope).tests()
    scope.effort.left -= len(tests) * 2
    options: list[tuple[int, Term | None]] = []
    for holds, group in tests.items():
        counts = [(holds & own).bit_count() for own in masks]
        if counts == sizes or (
            group[0].cost <= 7
            and len(options) < 6
            and marks
            and [min(n, longest) for n in counts] == sizes
        ):
            options.append((holds, best_of(group)))
    for term, column in marks[:1]:
        flags = [False] * scope.size
        for span, own in zip(items.spans, column, strict=True):
            for at in span:
                flags[at] = term.values[at] in own
        holds = conditions.mask(flags)
        if holds not in tests and [(holds & own).bit_count() for own in masks] == sizes:
            options += [(holds, test) for test in exactly(tests, holds, sum(map(len, items.spans)))]
    for holds, test in options[:40]:
        yield [[at for at in span if holds >> 8 * at & 1] for span in items.spans], test


def _sorted(scope: Scope, plain: Arrangement, kept: list[list[int]]) -> Iterator[Arrangement]:
    for key in [t for t in scope.terms["all"][:120] if t.is_local][:40]:
        types = {type(key.values[at]) for own in kept for at in own}
        if types <= {int, float} or types == {str}:
            scope.effort.left -= 20 + scope.size
            for descending in (False, True):
                rows = [sorted(own, key=key.values.__getitem__, reverse=descending) for own in kept]
                yield plain._replace(
                    rows=[own[: plain.cut] for own in rows], order=key, descending=descending
                )


def _comprehension(loops: Sequence[Loop], arranged: Arrangement, bodies: list[Term]) -> Term:
    args: list[Term] = []

    def slot(term: Term) -> tuple[str, str]:
        args.append(term)
        return f"_{len(args) - 1}", f"{{{len(args) - 1}}}"

    made, told = zip(*map(slot, bodies), strict=True)
    sources = [slot(loop.source) for loop in loops]
    clauses = " ".join(loop.clause(code) for loop, (code, _) in zip(loops, sources, strict=True))
    words = " as the key of ".join(told) + "".join(f" for each item of {w}" for _, w in sources)
    if arranged.test:
        code, said = slot(arranged.test)
        clauses, words = f"{clauses} if {code}", f"{words} where {said}"
    if arranged.order:
        code, said = slot(arranged.order)
        [loop] = loops
        entry = f"{loop.place}, {loop.item}"
        options = f"key=lambda entry: {loop.applied(code)}" + ", reverse=True" * arranged.descending
        clauses = f"for {entry} in sorted([({entry}) {clauses}], {options})"
        words += f", sorted by {said}" + " downwards" * arranged.descending
    code = f"[{made[0]} {clauses}]" if len(made) == 1 else f"{{{made[0]}: {made[1]} {clauses}}}"
    if arranged.cut:
        code = (
            f"{code}[:{arranged.cut}]"
            if len(made) == 1
            else f"dict([*{code}.items()][:{arranged.cut}])"
        )
        words += f", up to {arranged.cut} of them"
    extra = arranged.cost - sum(term.cost for term in (arranged.test, arranged.order) if term)
    return Term(Op(code, f"({words})", len(loops) + extra), args)
