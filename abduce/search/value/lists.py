"""Lists as pieces laid end to end, and as simple rearrangements of other lists."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import pairwise
from weakref import WeakKeyDictionary

from abduce.search.value.catalogue import JOINED_LISTS, REVERSED, RUNNING_TOTAL
from abduce.search.value.loops import looped
from abduce.search.value.scope import Scope
from abduce.search.value.solver import FULL, GLANCE, ONE_BRANCH, PLAIN, Goal
from abduce.search.value.term import FAILED, MARGIN, Op, Term, best_of, constant, encoded

_ALONE = Op("[_0]", "{0}", 0.5)
_THEN = Op("_0 + _1", "{0}, then {1}", 1)
_HASTE = 20
"""How much cost the search accepts for a path that has covered all the output, and not none."""


def item_by_item(goal: Goal) -> Iterator[Term | None]:
    """Lists of one length, with a rule for each place."""
    sizes = {len(value) for value in goal.values}
    if len(sizes) == 1 and 0 < (size := sizes.pop()) <= 12:
        items: list[Term] = []
        for at in range(size):
            spent = sum(item.cost + 0.5 for item in items) + size - at
            if not (item := goal.part({row: own[at] for row, own in goal.wanted.items()}, spent)):
                return
            items.append(item)
        code = ", ".join(f"_{at}" for at in range(size))
        words = "; ".join(f"{{{at}}}" for at in range(size))
        yield Term(Op(f"[{code}]", f"a list of {words}", size / 2), items)


def rearranged(goal: Goal) -> Iterator[Term | None]:
    """Undoes a last step that the output suggests, and looks for a loop that gives the rest."""

    def before(op: Op, wanted: list[list[object]]) -> Iterator[Term | None]:
        inner = goal.like(dict(zip(goal.wanted, wanted, strict=True)), op.cost)
        yield from (term and Term(op, [term]) for term in looped(inner))

    for width in (2, 3):
        if any(goal.values) and not any(len(value) % width for value in goal.values):
            chunks = [[v[at : at + width] for at in range(0, len(v), width)] for v in goal.values]
            yield from before(JOINED_LISTS, chunks)
    if goal.scope.effort.is_numeric and all(type(n) is int for value in goal.values for n in value):
        if all(value == sorted(value) for value in goal.values):
            steps = [[b - a for a, b in pairwise([0, *value])] for value in goal.values]
            yield from before(RUNNING_TOTAL, steps)
        yield from before(REVERSED, [value[::-1] for value in goal.values])


def by_condition(goal: Goal) -> Iterator[Term | None]:
    """How many of the input's items meet a condition, or its items while they meet one."""
    if goal.scope.depth:
        return
    source = goal.scope.terms["all"][0]
    pairs = [(source.values[row], value) for row, value in goal.wanted.items()]
    if not all(type(items) is list for items, _ in pairs):
        return
    loop = goal.scope.loop(source)
    spans = [loop.spans[row] for row in goal.wanted]
    if goal.types == {int} and all(0 <= count <= len(items) for items, count in pairs):
        op = Op(f"sum(1 {loop.clause('_0')} if _1)", "how many of {0} there are where {1}", 3)
        counts, ends = goal.values, 0
    elif goal.types == {list} and all(items[: len(part)] == part for items, part in pairs):
        code = f"[item for _, item in takewhile(lambda entry: {loop.applied('_1')}, enumerate(_0))]"
        op, counts = Op(code, "the items of {0} while {1}", 3), [*map(len, goal.values)]
        spans = [span[: count + 1] for span, count in zip(spans, counts, strict=True)]
        ends = sum(1 << 8 * at for span, n in zip(spans, counts, strict=True) for at in span[n:])
    else:
        return
    masks = [sum(1 << 8 * at for at in span) for span in spans]
    for holds, fails, test in loop.scope.conditions:
        if not (fails or holds & ends) and [(holds & m).bit_count() for m in masks] == counts:
            yield Term(op, [source, test])


def end_to_end(goal: Goal) -> Iterator[Term | None]:
    """A best-first search for pieces that make up every output. A state is how far each has got."""
    if goal.limit < 4:
        return
    targets = [encoded(value)[5:] for value in goal.values]
    pieces, total = _pieces(goal, targets), sum(map(len, targets))
    starts = [_items_by_offset(value) for value in goal.values]
    queue: list[tuple[float, int, tuple[int, ...], Term | None]] = [
        (0, 0, (0,) * len(targets), None)
    ]
    cheapest: dict[tuple[int, ...], float] = {}
    stuck: list[tuple[float, tuple[int, ...], Term | None]] = []
    pushed, rescues = 0, 2 * (goal.depth == FULL and goal.scope.effort.is_numeric)

    def push(
        state: tuple[int, ...], term: Term | None, parts: Sequence[bytes], piece: Term
    ) -> None:
        nonlocal pushed
        after = tuple([at + len(part) for at, part in zip(state, parts, strict=True)])
        cost = piece.cost + (term.cost + _THEN.cost if term else 0)
        goal.scope.effort.left -= 10
        if cost <= cheapest.get(after, goal.limit) + MARGIN * (sum(after) == total):
            cheapest[after], pushed = min(cost, cheapest.get(after, cost)), pushed + 1
            longer = Term(_THEN, [term, piece]) if term else piece
            heapq.heappush(queue, (cost - _HASTE * sum(after) / total, pushed, after, longer))

    for _ in range((8 if goal.depth == GLANCE else 80) if total else 0):
        while not queue and rescues and stuck:
            # No known piece goes on from here, but one item may have a rule of its own.
            _, state, term = stuck.pop(min(range(len(stuck)), key=lambda at: stuck[at][0]))
            items = [own[at] for own, at in zip(starts, state, strict=True)]
            spent, rescues = term.cost + 4 if term else 4, rescues - 1
            if item := goal.part(dict(zip(goal.wanted, items, strict=True)), spent, ONE_BRANCH):
                push(state, term, [*map(encoded, items)], Term(_ALONE, [item]))
        if not queue:
            return
        rank, _, state, term = heapq.heappop(queue)
        if sum(state) == total:
            rescues = 0
            yield term
            continue
        yield None
        if term and term.cost > cheapest[state]:
            continue
        goal.scope.effort.left -= 10 + len(pieces) * 1.2
        following = [own.get(at, FAILED) for own, at in zip(starts, state, strict=True)]
        fixed = []
        if FAILED not in following and (not term or term.cost < 12):
            stuck.append((rank - 4 * bool(term), state, term))
        if following[0] is not FAILED and following.count(following[0]) == len(following):
            fixed = [
                ((encoded(following[0]),) * len(targets), Term(_ALONE, [constant(following[0])]))
            ]
        for parts, piece in [*pieces, *fixed]:
            if all(map(bytes.startswith, targets, parts, state)):
                push(state, term, parts, piece)


_FITS: WeakKeyDictionary[Scope, dict[tuple[int, bytes, int], set[int]]] = WeakKeyDictionary()


def _pieces(goal: Goal, targets: list[bytes]) -> list[tuple[tuple[bytes, ...], Term]]:
    """The terms that are a part of every output, as a run of items or as one item."""
    terms = goal.scope.terms["all"][: 1500 if goal.depth < PLAIN else None]
    fits = _FITS.setdefault(goal.scope, {})  # The sides of branches ask about the same rows often.
    places: set[int] | range = range(len(terms))
    for row, target in sorted(zip(goal.wanted, targets, strict=True), key=lambda p: not p[1]):
        if goal.depth < PLAIN and (key := (row, target, len(terms))) not in fits:
            fits[key] = {at for at, term in enumerate(terms) if _part(term, row) in target}
            goal.scope.effort.left -= len(terms) * 0.6
        if goal.depth < PLAIN:
            places = fits[key].intersection(places)
        else:
            goal.scope.effort.left -= len(places) * 0.6
            places = {at for at in places if _part(terms[at], row) in target}
    groups: dict[tuple[bytes, ...], list[Term]] = {}
    for at in sorted(places)[: 60 if goal.depth < PLAIN else 600]:
        term, parts = terms[at], tuple([_part(terms[at], row) for row in goal.wanted])
        shapes = {type(term.values[row]) is list for row in goal.wanted}
        if any(parts) and len(shapes) == 1:
            groups.setdefault(parts, []).append(term if shapes.pop() else Term(_ALONE, [term]))
    goal.scope.effort.left -= 100 + len(groups) * 25
    return [(parts, best) for parts, group in groups.items() if (best := best_of(group))]


def _part(term: Term, row: int) -> bytes:
    value = term.values[row]
    return b"\xff" * 9 if value is FAILED else encoded(value)[5 * (type(value) is list) :]


def _items_by_offset(items: list[object]) -> dict[int, object]:
    found, offset = {}, 0
    for item in items:
        found[offset] = item
        offset += len(encoded(item))
    return found
