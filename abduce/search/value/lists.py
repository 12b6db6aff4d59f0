"""Lists as pieces laid end to end, and as one step on from a list that is easier to make."""

import heapq
import marshal
from collections.abc import Callable, Iterator
from itertools import chain, count, pairwise, takewhile
from operator import itemgetter
from typing import Any

from abduce.search.value.catalogue import REVERSED
from abduce.search.value.goal import GLANCE, PLAIN, Goal
from abduce.search.value.scope import AS_IS, Scope
from abduce.search.value.term import FAILED, MARGIN, Op, Term, best_of, constant, encoded

_ALONE = Op("", 0.5, "[_0]", "{0}")
_THEN = Op("", 1, "_0 + _1", "{0}, then {1}")
_INSERTED = Op("", 3, "[*_0[:_2], _1, *_0[_2:]]", "{0} with {1} put in at index {2}")
_PUT_AT = {0: Op("", 1.5, "[_1] + _0", "{1}, then {0}"), -1: _THEN._replace(code="_0 + [_1]")}
_WOVEN = Op("", 3, "[n for pair in zip(_0, _1) for n in pair]", "{0} and {1} by turns")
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


def listed(items: list[Term], code: str = "[%s]", words: str = "a list of", star: str = "") -> Term:
    slots = ", ".join(f"{star}_{at}" for at in range(len(items)))
    phrases = "; ".join(f"{{{at}}}" for at in range(len(items)))
    return Term(Op("", 0 if star else len(items) / 2, code % slots, f"{words} {phrases}"), items)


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
    """Undoes a last step: an item with a simple rule put in, two lists woven, or a reversal."""
    for at in (0, -1, 1, 2, 3)[: min(map(len, goal.values)) + 1] if all(goal.values) else ():
        if item := goal.part(goal.each(itemgetter(at)), max(5, goal.limit - 12), GLANCE):
            others = {row: own[:at] + own[at:][1:] for row, own in goal.wanted.items()}
            with goal.effort.share(0.4):
                rest = goal.part(others, item.cost + 2, PLAIN)
            yield rest and Term(_PUT_AT.get(at, _INSERTED), [rest, item, constant(at, cost=0)])
    if all(len(value) % 2 == 0 for value in goal.values):
        with goal.effort.share(0.5):
            odd = goal.part(goal.each(lambda value: value[::2]), 4, PLAIN)
            even = odd and goal.part(goal.each(lambda value: value[1::2]), odd.cost + 3, PLAIN)
        yield odd and even and Term(_WOVEN, [odd, even])
    forwards = goal.part(goal.each(lambda value: value[::-1]), REVERSED.cost, PLAIN)
    yield forwards and Term(REVERSED, [forwards])


def staged(goal: Goal) -> Iterator[Term | None]:
    """Starts afresh from the known lists that are most like the outputs, in order or in items."""
    if {*map(type, chain(*goal.values))} != {int}:
        return
    outer = goal.scope.outer(range(goal.scope.size))
    alike = _most_alike(goal, lambda own: {*own, *pairwise(own)}), _most_alike(goal, set)
    for start in dict.fromkeys(chain(*zip(*alike, strict=False))):
        # In its own scope it is as cheap as an input. It is paid for once, at the end.
        given = [AS_IS._replace(cost=1 - start.cost)(start), *outer]
        with goal.effort.share(0.3):
            scope = Scope(given, goal.effort).grow(goal.effort.left * 0.6)
            found = goal.part(goal.wanted, start.cost + 1, PLAIN, scope=scope)
        yield found and Term(AS_IS._replace(cost=start.cost + 1), [found])


def _most_alike(goal: Goal, parts: Callable[[Any], set[Any]]) -> list[Term]:
    """The known lists, first those that have most of the outputs' parts and few others."""
    wanted = [(row, parts(value)) for row, value in goal.wanted.items()]

    def unlikeness(term: Term) -> float:
        shared = total = 0.0
        for row, new in wanted:
            old = parts(term.values[row] if type(term.values[row]) is list else [])
            shared, total = shared + len(old & new), total + len(new) + len(old - new) / 6
        return term.cost / 60 - shared / (1 + total)

    known = goal.scope.terms["ints"][1 : int(max(goal.effort.left, 0) / 300)]
    goal.effort.left -= 25 * len(known)
    return sorted(known, key=unlikeness)[: 2 * goal.effort.round]
