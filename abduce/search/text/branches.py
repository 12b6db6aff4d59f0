"""The conditions by which a rule may treat some examples differently from others."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations

from abduce.search.text import readings
from abduce.search.text.cuts import literal_cost
from abduce.search.text.primitives.numbers import round_to
from abduce.search.text.term import Op, Term

BRANCH = Op("({1} if {0} else {2})", "{1} if {0}; otherwise {2}", 2.5, name="branch")
_TESTS = [
    Op("not {0}.strip()", "{0} is blank", 0.5),
    Op("any(map(str.isdigit, {0}))", "{0} has a digit", 1.6),
    Op("any(map(str.isalpha, {0}))", "{0} has a letter", 1.6),
    Op("{0}[:1].isdigit()", "{0} starts with a digit", 2.0),
    Op("{0}.isupper()", "{0} is in capitals", 2.4),
]


def splits(columns: Sequence[Term]) -> list[list[Term]]:
    """For each way to part the examples in two, the conditions that do so; simplest first."""
    found: dict[tuple[bool, ...], list[Term]] = {}
    for term in sorted(filter(None, _conditions(columns)), key=lambda term: term.cost):
        if len(set(term.values)) == 2:
            found.setdefault(tuple(v == term.values[0] for v in term.values), []).append(term)
    return [[t for t in terms[:6] if t.cost <= terms[0].cost + 1] for terms in found.values()]


def _conditions(columns: Sequence[Term]) -> Iterator[Term | None]:
    for column in columns:
        yield from (op(column) for op in _TESTS)
        atoms = [set(re.findall(r"^.|[^\W\d_]+|\d+|.", value[:200])) for value in column.values]
        for atom in sorted(set.union(*atoms)):
            # A word that one example alone holds would only name that example.
            if not atom.isalnum() or sum(atom in held for held in atoms) > 1:
                cost = 1.2 + min(literal_cost(atom), 1.5) + atom.isalnum()
                if len(atom) > 1 or not atom.isalnum():
                    yield Op("{1} in {0}", "{0} contains {1}", cost, (atom,))(column)
                yield Op("{0}.startswith({1})", "{0} starts with {1}", cost + 0.3, (atom,))(column)
                yield Op("{0}.endswith({1})", "{0} ends with {1}", cost + 0.4, (atom,))(column)
        for size, what, cost in (
            ("len({0}.split())", "words", 1.8),
            ("len({0})", "characters", 2.8),
        ):
            sizes = sorted(set(Op(size, "", 0).run(column.values) or ()))
            for limit in sorted({n for low, high in pairwise(sizes) for n in (low, high - 1)}):
                yield Op(size + " > {1}", f"{{0}} has over {{1}} {what}", cost, (limit,))(column)
    for pair in permutations(columns[:8], 2):
        yield Op("{0} == {1}", "{0} equals {1}", 1.8)(*pair)
        yield Op("{0} in {1}", "{1} contains {0}", 2.2)(*pair)
    for number in [term for term in readings.numbers(columns) if term.cost < 1.7]:
        for low, high in pairwise(sorted(set(number.values))):
            rounded = [round_to(high, 10**power, "ROUND_FLOOR") for power in range(9, -1, -1)]
            roundest = next((int(limit) for limit in rounded if limit > low), high)
            # The limits at both ends of the gap are rivals, so the gap is in doubt.
            for sign, limit, cost in ((">=", roundest, 1.6), (">", low, 2.5), (">=", high, 2.5)):
                yield Op(f"{{0}} {sign} {{1}}", f"{{0}} {sign} {{1}}", cost, (limit,))(number)
