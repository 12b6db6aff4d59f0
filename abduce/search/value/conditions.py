"""The tests that can be made of a scope's rows, for filters, branches and true-or-false fields."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, pairwise, permutations

from abduce.search.value.term import Op, Term, constant, types_of
from abduce.tasks import Value

GUARDS = (  # These follow from the form of the data, so one example of each side is enough.
    Op("", 1, "_0 is not None", "{0} is there"),
    Op("", 2, "bool(_0)", "{0} is neither empty nor false"),
    Op("", 1, "isinstance(_0, str)", "{0} is text"),
    Op("", 1, "isinstance(_0, list)", "{0} is a list"),
    Op("", 1, "isinstance(_0, dict)", "{0} is an object"),
)
BOTH = Op("", 2, "_0 and _1", "{0} and {1}")
EITHER = Op("", 2, "_0 or _1", "{0} or {1}")
_NOT = Op("", 0.5, "not _0", "it is false that {0}")
_EQUAL = Op("", 1.5, "_0 == _1", "{0} is {1}")
_ABOVE = Op("", 2, "_0 > _1", "{0} is above {1}")
_AT_LEAST = Op("", 2, "_0 >= _1", "{0} is at least {1}")
_HOLDS = Op("", 1.5, "_1 in _0", "{0} holds {1}")
_MULTIPLE = Op("", 1.5, "_0 % _1 == 0", "{0} is a multiple of {1}")
_STARTS = Op("", 2, "_0.startswith(_1)", "{0} starts with {1}")
_ENDS = Op("", 2.5, "_0.endswith(_1)", "{0} ends with {1}")

Condition = tuple[Term, int, int]  # With masks of the rows where it is true, and where it raises.


def mask(flags: Iterable[bool]) -> int:
    """A set of rows, a byte for each."""
    return int.from_bytes(bytes(flags), "little")


def over(terms: Mapping[str, list[Term]], is_numeric: bool) -> Iterator[Condition]:
    for test in _tests(terms, len(terms["all"][0].values), is_numeric):
        holds, lacks = (mask([value is flag for value in test.values]) for flag in (True, False))
        if holds and lacks:
            fails = mask([True] * len(test.values)) ^ holds ^ lacks
            yield from [(test, holds, fails), (Term(_NOT, [test]), lacks, fails)]


def _tests(terms: Mapping[str, list[Term]], size: int, is_numeric: bool) -> Iterator[Term]:
    def cheapest(name: str, count: int, dearest: float = 6) -> list[Term]:
        return [t for t in terms[name][: 20 * count] if t.is_local and t.cost <= dearest][:count]

    def commonest(values: Iterable[Value], count: int) -> list[Term]:
        """A word that the data itself offers costs little."""
        found = Counter(values).most_common(count)
        return [constant(own, size, 2 if type(own) is str else None) for own, _ in found]

    yield from cheapest("bool", 20)
    for term in cheapest("all", 1 if is_numeric else 80):
        count = {"mixed": 5, "bool": 1, "number": 1}.get([*types_of(term.values), ""][0], 2)
        yield from (test(term) for test in GUARDS[:count])
    for term in cheapest("text", 12, 4):
        texts = [value for value in term.values if type(value) is str]
        yield from (_EQUAL(term, text) for text in commonest(texts, 8))
        parts = [re.findall(r"[^\W_]+|[^\w\s]", text[:200]) or [""] for text in texts]
        for test, cut in ((_STARTS, slice(1)), (_ENDS, slice(-1, None)), (_HOLDS, slice(1, -1))):
            yield from (test(term, w) for w in commonest(chain(*(own[cut] for own in parts)), 4))
    for term in [*cheapest("plain", 1 if is_numeric else 8), *cheapest("object", 4)]:
        items = [item for own in term.values if type(own) in (list, dict) for item in own]
        yield from (_HOLDS(term, item) for item in commonest(items, 12))
    for one in cheapest("int" if is_numeric else "text", 3):
        yield from (_HOLDS(other, one) for other in terms["plain"][:12] if other.args)
    numbers = cheapest("number", 12)
    outer = [term for term in terms["number"][:150] if term.args and not term.is_local][:8]
    for pair in [*permutations([*numbers[:10], *outer], 2), *permutations(terms["text"][:5], 2)]:
        if pair[0].is_local or pair[1].is_local:
            yield from [_EQUAL(*pair), _ABOVE(*pair)][: 1 + (pair[0] in numbers + outer)]
    for at, term in enumerate(numbers):
        values = [n for n in term.values if type(n) in (int, float) and abs(n) < 1e15]
        yield from _thresholds(term, sorted(set(values))[:200], 60 if at < 2 else 6)
        whole = [n for n in values if type(n) is int]
        yield from (_EQUAL(term, n) for n in commonest(whole, 10 if at < 6 else 2))
    for at, term in enumerate(cheapest("int", 40 * is_numeric, 7)):
        divisors = [*(constant(n, size, 1 + 2 * (n > 2)) for n in range(2, 11)), *outer[:4]]
        yield from (_MULTIPLE(term, divisor) for divisor in divisors[: None if at < 3 else 1])


def _thresholds(term: Term, values: list[float], most: int) -> Iterator[Term]:
    """For each gap between the values, its roundest number, and both its ends as rivals."""
    gaps = [(constant(_roundest(*gap), len(term.values)), *gap) for gap in pairwise(values)]
    for limit, low, high in sorted(gaps, key=lambda gap: gap[0].cost)[:most]:
        test = (_ABOVE if limit.values[0] == low else _AT_LEAST)(term, limit)
        ends = [(_ABOVE, low), (_AT_LEAST, high)]
        test.twins = tuple(Term(op, [term, constant(n, 0, limit.cost + 1)]) for op, n in ends)
        yield test


def _roundest(low: float, high: float) -> float:
    options = (round(end, places) for places in range(-9, 7) for end in (low, high))
    return next((number for number in options if low <= number <= high), high)
