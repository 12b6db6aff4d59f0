"""Lists as pieces laid end to end, and as one step on from a list that is easier to make."""

import heapq
import marshal
from collections.abc import Iterator
from itertools import count, takewhile
from operator import itemgetter
from typing import Any

from abduce.search.value.goal import GLANCE, PLAIN, Goal
from abduce.search.value.scope import Scope
from abduce.search.value.term import FAILED, MARGIN, Op, Term, best_of, constant, encoded, likeness

_ALONE = Op("", 0.5, "[_0]", "{0}")
_THEN = Op("", 1, "_0 + _1", "{0}, then {1}")
_HASTE = 20  # The cost that is accepted for a path that has covered all the output, and not none.


def item_by_item(goal: Goal) -> Iterator[Term | None]:
    """Lists of one length, with a rule for each place."""
    sizes, items = {len(value) for value in goal.values}, list[Term]()
    if len(sizes) > 1 or not 0 < (size := sizes.pop()) <= 30:
        return
    for at in range(size):
        spent = sum(item.cost + 0.5 for item in items) + size - at
        if not (item := goal.part(goal.each(itemgetter(at)), spent)):
            return
        items.append(item)
    yield listed(items)


def listed(items: list[Term]) -> Term:
    code = ", ".join(f"_{at}" for at in range(len(items)))
    words = "; ".join(f"{{{at}}}" for at in range(len(items)))
    return Term(Op("", len(items) / 2, f"[{code}]", f"a list of {words}"), items)


def end_to_end(goal: Goal) -> Iterator[Term | None]:
    """A best-first search for pieces that make up every output. A state is how far each has got."""
    targets = [encoded(value)[5:] for value in goal.values]
    if goal.limit < 4 or not (total := sum(map(len, targets))):
        return
    pieces, cheapest, order = _pieces(goal, targets), dict[tuple[int, ...], float](), count(1)
    queue: list[tuple[float, int, Any, Term | None]] = [(0, 0, (0,) * len(targets), None)]
    for _ in takewhile(lambda _: queue, range(12 if goal.depth == GLANCE else 80)):
        *_, state, term = heapq.heappop(queue)
        yield term if sum(state) == total else None
        if sum(state) == total or (term and term.cost > cheapest[state]):
            continue
        goal.effort.left -= 10 + len(pieces) * 1.2
        fixed = []
        if rest := targets[0][state[0] :]:  # The next item may be the same in every output.
            item = marshal.loads(rest)
            fixed = [((encoded(item),) * len(targets), Term(_ALONE, [constant(item)]))]
        for parts, piece in [*pieces, *fixed]:
            if all(map(bytes.startswith, targets, parts, state)):
                after = tuple([at + len(part) for at, part in zip(state, parts, strict=True)])
                longer = Term(_THEN, [term, piece]) if term else piece
                goal.effort.left -= 10
                if longer.cost <= cheapest.get(after, goal.limit) + MARGIN * (sum(after) == total):
                    cheapest[after] = min(longer.cost, cheapest.get(after, longer.cost))
                    rank = longer.cost - _HASTE * sum(after) / total
                    heapq.heappush(queue, (rank, next(order), after, longer))


def _pieces(goal: Goal, targets: list[bytes]) -> list[tuple[tuple[bytes, ...], Term]]:
    """The terms that are a part of every output, as a run of items or as one item."""
    terms, memo = goal.scope.terms["all"][: 1500 if goal.depth == GLANCE else None], goal.scope.memo
    key: object = len(terms)
    for row, target in zip(goal.wanted, targets, strict=True):
        key = key, row, target  # The sides of branches ask about the same rows often.
        if key not in memo:
            goal.effort.left -= len(terms) * 0.7
            memo[key] = [term for term in terms if _part(term, row) in target]
        terms = memo[key]
    groups: dict[tuple[bytes, ...], list[Term]] = {}
    for term in terms[: 60 if goal.depth == GLANCE else 600]:
        parts = tuple([_part(term, row) for row in goal.wanted])
        shapes = {type(term.values[row]) is list for row in goal.wanted}
        goal.effort.left -= 15
        if any(parts) and len(shapes) == 1:
            groups.setdefault(parts, []).append(term if shapes.pop() else Term(_ALONE, [term]))
    return [(parts, best) for parts, group in groups.items() if (best := best_of(group))]


def _part(term: Term, row: int) -> bytes:
    value = term.values[row]
    return b"\xff" * 9 if value is FAILED else encoded(value)[5 * (type(value) is list) :]


def peeled(goal: Goal) -> Iterator[Term | None]:
    """A first or last item with a simple rule, and any rule for the rest."""
    for end, others in ((0, slice(1, None)), (-1, slice(-1))) if all(goal.values) else ():
        if item := goal.part(goal.each(itemgetter(end)), 5, GLANCE):
            rest = goal.part(goal.each(itemgetter(others)), item.cost, PLAIN)
            yield rest and Term(_THEN, [Term(_ALONE, [item]), rest][:: end or 1])


def staged(goal: Goal) -> Iterator[Term | None]:
    """Starts afresh from each of the few known lists that are most like the outputs."""
    given, most = goal.scope.terms["all"][0], int(max(goal.effort.left, 0) / 500)
    known = goal.scope.terms["ints"][1:most]
    goal.effort.left -= 150 * len(known)
    known.sort(key=lambda term: term.cost / 50 - likeness(term.values, goal.values))
    for at, term in enumerate(known[:4]):
        with goal.effort.share(1 / (4 - at)):
            start = Op("", 1 - term.cost, "_0", "{0}")(term)  # It is paid for once, at the end.
            scope = Scope([start, given], goal.effort).grow(goal.effort.left / 2)
            found = goal.part(goal.wanted, term.cost + 2, PLAIN, scope=scope)
        yield found and Term(Op("", term.cost + 2, "_0", "{0}"), [found])
