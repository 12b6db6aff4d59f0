"""The tests that can be made of a scope's rows, for filters, branches and true-or-false fields."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, permutations
from math import floor, log10

from abduce.search.value.term import FAILED, MARGIN, MAX_TWINS, Op, Term, constant, types_of
from abduce.tasks import Value

IS_THERE = Op("_0 is not None", "{0} is there", 1)
IS_FILLED = Op("bool(_0)", "{0} is neither empty nor false", 1)
_HAS_ANY = IS_FILLED._replace(cost=2)
NOT = Op("not _0", "it is false that {0}", 0.5)
BOTH = Op("_0 and _1", "{0} and {1}", 3)
EITHER = Op("_0 or _1", "{0} or {1}", 3)
_EQUAL = Op("_0 == _1", "{0} is {1}", 1)
_ABOVE = Op("_0 > _1", "{0} is above {1}", 2)
_AT_LEAST = Op("_0 >= _1", "{0} is at least {1}", 2)
_AMONG = Op("_0 in _1", "{1} holds {0}", 1.5)
_EVEN = Op("_0 % 2 == 0", "{0} is even", 2)
_MULTIPLE = Op("_0 % _1 == 0", "{0} is a multiple of {1}", 2)
_STARTS = Op("_0.startswith(_1)", "{0} starts with {1}", 1.5)
_ENDS = Op("_0.endswith(_1)", "{0} ends with {1}", 2)
_IS_TEXT = Op("isinstance(_0, str)", "{0} is text", 1)
_IS_LIST = Op("isinstance(_0, list)", "{0} is a list", 1)
_IS_OBJECT = Op("isinstance(_0, dict)", "{0} is an object", 1)
GUARDS = (IS_THERE, IS_FILLED, _HAS_ANY, _IS_TEXT, _IS_LIST, _IS_OBJECT)
"""These follow from the form of the data, so one example of each side is enough."""


def mask(flags: Iterable[bool]) -> int:
    """A set of rows, a byte for each."""
    return int.from_bytes(bytes(flags), "little")


def over(
    terms: Mapping[str, list[Term]], size: int, depth: int, is_numeric: bool
) -> list[tuple[int, int, Term]]:
    """Cheapest first, each with the masks of the rows where it holds and where it fails."""
    found: dict[tuple[int, int], Term] = {}
    tests = [*_tests(terms, size, depth, is_numeric)]
    for test in sorted([*tests, *(NOT(test) for test in tests)], key=lambda test: test.cost):
        fails = mask([value is FAILED for value in test.values]) if FAILED in test.values else 0
        first = found.setdefault((mask([value is True for value in test.values]), fails), test)
        if (
            first is not test
            and test.cost <= first.cost + 2 * MARGIN
            and len(first.twins) < 5 * MAX_TWINS
        ):
            first.twins.append(test)
    return [(holds, fails, test) for (holds, fails), test in found.items()]


def _tests(
    terms: Mapping[str, list[Term]], size: int, depth: int, is_numeric: bool
) -> Iterator[Term]:
    def cheapest(name: str, count: int, dearest: float = 6) -> list[Term]:
        own = (term for term in terms.get(name, [])[: 20 * count] if term.is_local)
        return [term for term in own if term.cost <= dearest][:count]

    for term in cheapest("all", 1 if is_numeric else 80):
        if any(value is None for value in term.values):
            yield IS_THERE(term)
        if not all(term.values) or "bool" in types_of(term.values):
            yield (IS_FILLED if "bool" in types_of(term.values) else _HAS_ANY)(term)
    for term in cheapest("mixed", 6):
        yield from (test(term) for test in (_IS_TEXT, _IS_LIST, _IS_OBJECT))
    for at, term in enumerate(cheapest("text", 12, 4)):
        texts = [value for value in term.values if type(value) is str]
        yield from (
            _EQUAL(term, constant(text, size, 2 + len(set(texts)) / 2))
            for text in _commonest(texts, 8)
        )
        parts = [re.findall(r"[^\W_]+|[^\w\s]", text[:200]) or [""] for text in texts]
        for word in _commonest([own[0] for own in parts], 3) if at < 6 else ():
            yield _STARTS(term, constant(word, size))
        for word in _commonest([own[-1] for own in parts], 3) if at < 6 else ():
            yield _ENDS(term, constant(word, size))
        words = [word for own in parts for word in dict.fromkeys(own)]
        for word in _commonest([w for w in words[:400] if words.count(w) < len(texts)], 4):
            yield Op("_1 in _0", "{0} contains {1}", 2.5)(term, constant(word, size))
    numbers = cheapest("number", 6 if depth else 14)
    for at, term in enumerate(numbers):
        values = [value for value in term.values if type(value) in (int, float)]
        yield from _thresholds(term, sorted(set(values)), 60 if at < 2 else 12, size)
        if "int" in types_of(term.values):
            yield from (_EQUAL(term, constant(n, size)) for n in _commonest(values, 10))
            if is_numeric:
                yield _EVEN(term)
                yield from (
                    _MULTIPLE(term, constant(n, size)) for n in range(3, 11 if at < 3 else 4)
                )
    others = [t for t in terms.get("number", [])[:150] if t.args and not t.is_local][:8]
    for one, other in permutations([*numbers[:8], *others], 2):
        if one.is_local or other.is_local:
            yield _ABOVE(one, other)
            yield from [_EQUAL._replace(cost=2)(one, other)] * (one.cost <= other.cost)
            if is_numeric and other in others:
                yield _MULTIPLE(one, other)
    if depth and is_numeric:  # Whether a sum, a difference or the like is even.
        yield from (_EVEN(term) for term in cheapest("int", 40, 7)[6:])
    for term in [*cheapest("plain", 1 if is_numeric else 8), *cheapest("object", 4)]:
        items = [item for own in term.values if type(own) in (list, dict) for item in own]
        yield from (_AMONG(constant(item, size), term) for item in _commonest(items, 12))
    for one, other in permutations([t for t in terms.get("text", [])[:8] if t.cost <= 4], 2):
        yield _EQUAL._replace(cost=3)(one, other)
    for one in cheapest("int" if is_numeric else "text", 3):
        yield from (_AMONG(one, other) for other in terms.get("plain", [])[:8] if other.args)


def _commonest(values: Sequence[Value], count: int) -> list[Value]:
    return [value for value, _ in Counter(values).most_common(count)]


def _thresholds(term: Term, values: list[float], most: int, size: int) -> Iterator[Term]:
    """For each gap between the values, its roundest number, and both its ends as rivals."""
    gaps = [(_roundest(low, high), low, high) for low, high in pairwise(values)]
    for limit, low, high in sorted(gaps, key=lambda gap: constant(gap[0]).cost)[:most]:
        test = (_ABOVE if limit == low else _AT_LEAST)(term, constant(limit, size))
        ends = [(_ABOVE, low), (_AT_LEAST, high)]
        test.twins += [Term(op, [term, constant(n, 0, test.args[1].cost + 1)]) for op, n in ends]
        yield test


def _roundest(low: float, high: float) -> float:
    if low <= 0 <= high:
        return 0
    top = floor(log10(max(abs(low), abs(high))))
    for power in range(top, top - 8, -1):
        for step in (10**power * 5, 10**power):
            if (
                low
                <= (limit := round(round((low + high) / 2 / step) * step, max(-power, 0)))
                <= high
            ):
                return float(limit) if power < 0 else int(limit)
    return high
