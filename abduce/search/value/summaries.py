"""Terms that hold a loop, so that they can be counted, summed, joined or looped over again."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

from abduce.search.value.catalogue import TIMES
from abduce.search.value.term import FAILED, FIELD, Op, Term, types_of
from abduce.tasks import Value

if TYPE_CHECKING:
    from abduce.search.value.scope import Loop

_CONVERSIONS = ("len(_0)", "int(_0)", "str(_0)")


def is_collection(term: Term, types: tuple[str, ...]) -> bool:
    """Whether it is data to loop over, as the input holds it, and no record with named fields."""
    if term.cost > 5 or not term.is_field or "grouped" in term.op.code or None in term.values:
        return False
    objects = [value for value in term.values if type(value) is dict]
    kinds = {type(item) for value in objects for item in value.values()} - {type(None)}
    return "list" in types or (len(kinds) == 1 and len({*map(tuple, objects)}) > 1)


def summaries(loop: "Loop") -> Iterator[tuple[float, Callable[[], Term]]]:
    """With its cost: a field of each item or of some, the item with the largest, and groups."""
    if not loop.owners:
        return
    fields = [term for term in loop.scope.terms["all"] if term.is_local and term.cost <= 5]
    fields = [term for term in fields if term.is_field or term.op.code in _CONVERSIONS][:20]
    for own in fields:
        yield own.cost + (not own.args), partial(_listed, loop, own)
        types = types_of(own.values)
        if loop.is_object or None in own.values or FAILED in own.values or not own.args:
            continue
        for choose in (max, min) * ("number" in types or "text" in types):
            yield own.cost + 2, partial(_extreme, loop, choose, own)
        if "text" in types and len(set(own.values)) < len(own.values):
            yield own.cost + 1, partial(_groups, loop, own)
    numbers = [term for term in fields if term.is_field and "number" in types_of(term.values)]
    for one, other in combinations(numbers[:4], 2):
        yield one.cost + other.cost, partial(_listed, loop, TIMES(one, other))
    is_shallow = loop.outer.depth == 0 and loop.source.cost <= 4
    for _, fails, test in loop.scope.conditions[:80] if is_shallow else ():
        for own in fields[:12] if test.is_local and not fails else ():
            yield own.cost + test.cost, partial(_listed, loop, own, test)


def _listed(loop: "Loop", own: Term, *tests: Term) -> Term:
    code = f"[_1 {loop.clause('_0')}{' if _2' * len(tests)}]"
    words = "{1} for each item of {0}" + " where {2}" * len(tests)
    kept = [[at for at in span if not tests or tests[0].values[at]] for span in loop.spans]
    lists = [[own.values[at] for at in rows] for rows in kept]
    return _term(
        loop, Op(code, words, 0), [own, *tests], [FAILED if FAILED in n else n for n in lists]
    )


def _extreme(loop: "Loop", choose: Callable[..., int], own: Term) -> Term:
    code = f"{choose.__name__}(_0, key=lambda {loop.item}: _1)"
    words = f"the item of {{0}} with the {'largest' if choose is max else 'smallest'} {{1}}"
    picks = [
        part[choose(span, key=own.values.__getitem__) - span.start] if span else FAILED
        for part, span in zip(loop.parts, loop.spans, strict=True)
    ]
    return _term(loop, Op(code, words, 2), [own], picks)


def _groups(loop: "Loop", own: Term) -> Term:
    op = Op(f"grouped(_0, lambda {loop.item}: _1)", "{0} grouped by {1}", 1, FIELD)
    groups: list[Value] = [{} for _ in loop.spans]
    items = [item for part in loop.parts for item in part]
    for row, key, item in zip(loop.owners, own.values, items, strict=True):
        groups[row].setdefault(key, []).append(item)
    return _term(loop, op, [own], groups)


def _term(loop: "Loop", op: Op, inner: list[Term], results: list[Value]) -> Term:
    rows = zip(loop.source.values, loop.parts, results, strict=True)
    values = [result if part is given else FAILED for given, part, result in rows]
    return Term(op, [loop.source, *inner], values)
