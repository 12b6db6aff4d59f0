"""Arithmetic on several of a row's numbers."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import combinations, permutations, product
from operator import add, mul, sub, truediv

from abduce.search.text.term import Op, Term, Values, applied

SIGNS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}
_RUN: dict[str, Callable[[float, float], float]] = {"+": add, "-": sub, "*": mul, "/": truediv}
_OPS = {s: Op(f"({{0}} {s} {{1}})", f"({{0}} {w} {{1}})", 1.8, role=w) for s, w in SIGNS.items()}
_RADICES = (60, 12, 16, 24)  # minutes in an hour, inches in a foot, and so on
_EITHER_WAY = [
    Op("(({0} + {1}) / 2)", "the mean of {0} and {1}", 2.4),
    Op("max({0}, {1})", "the larger of {0} and {1}", 2.4),
    Op("min({0}, {1})", "the smaller of {0} and {1}", 2.4),
    Op("abs({0} - {1})", "the distance between {0} and {1}", 2.8),
]
_IN_ORDER = [
    Op("({1} / {0} - 1)", "the relative change from {0} to {1}", 2.4),
    Op("(1 - {1} / {0})", "the share of {0} that is left without {1}", 2.4),
    Op("({0} / ({0} + {1}))", "the share of {0} in its sum with {1}", 2.6),
    Op("({0} / {1} ** 2)", "({0} divided by the square of {1})", 2.8),
    Op("max({0} - {1}, Decimal(0))", "the excess of {0} over {1}", 2.8),
]
_FACTORS = [
    Op("(1 - {0})", "(1 minus {0})", 0.8),
    Op("(1 + {0})", "(1 plus {0})", 0.9),
    Op("(1 - {0} / 100)", "(1 minus {0} percent)", 0.9),
    Op("(1 + {0} / 100)", "(1 plus {0} percent)", 0.9),
]
MAX_OPERANDS = 16


def combined(sources: list[Term], signs: str = "+-*/") -> list[Term]:
    """The sums, differences, products and ratios of two simple sources."""
    simple = _simple(sources)
    return [
        term
        for sign in signs
        for pair in (combinations if sign in "+*" else permutations)(simple, 2)
        for term in applied([_OPS[sign]], *pair)
    ]


def derived(sources: list[Term]) -> list[Term]:
    """Means, shares, totals, and amounts split into two units or joined from them."""
    simple = _simple(sources)[:10]
    splits = [
        Op("({0} % {1})", "the remainder of {0} by {1}", 2.4, r, role="rest") for r in _RADICES
    ]
    splits += [Op("({0} // {1})", "the whole {1}s in {0}", 2.4, radix) for radix in _RADICES]
    joins = [Op("({0} * {2} + {1})", "({0} times {2} plus {1})", 2.4, radix) for radix in _RADICES]
    found = [term for source in simple if source.cost < 2 for term in applied(splits, source)]
    found += [term for pair in permutations(simple[:4], 2) for term in applied(joins, *pair)]
    found += [term for pair in combinations(simple, 2) for term in applied(_EITHER_WAY, *pair)]
    found += [term for pair in permutations(simple, 2) for term in applied(_IN_ORDER, *pair)]
    return [*found, *_over_columns(sources)]


def longer(sources: list[Term], goals: Values, slack: Values) -> Iterator[Term]:
    """Formulas of three numbers, or with a rate, that come close to one of the `goals`.

    There are too many to keep, so each is first tried on the largest goal alone.
    """
    at = max(range(len(goals)), key=lambda index: abs(goals[index]))
    goal, error = float(goals[at]), float(slack[at]) * 1.001
    plain = [term for term in _simple(sources)[:10] if term.cost < 1.7]
    rates = [
        r for t in plain if 0 <= min(t.values) <= max(t.values) <= 100 for r in applied(_FACTORS, t)
    ]
    lefts = [(term, float(term.values[at])) for term in [*plain, *combined(plain)]]
    rights = [(term, float(term.values[at])) for term in plain]
    steps = [*product(rights, SIGNS), *product([(r, float(r.values[at])) for r in rates], "*/")]
    for (right, y), sign in steps:
        run = _RUN[sign]
        for left, x in lefts if y else ():
            if abs(run(x, y) - goal) <= error and not set(left.places) & set(right.places):
                yield from applied([_OPS[sign]], left, right)
            if sign in "-/" and x and abs(run(y, x) - goal) <= error and len(left.places) > 1:
                yield from applied([_OPS[sign]], right, left)


def _over_columns(sources: list[Term]) -> Iterator[Term]:
    """The total, mean, largest and smallest of three or more columns side by side."""
    columns = sorted((term for term in _simple(sources) if term.cost < 1.7), key=lambda t: t.places)
    for start, stop in combinations(range(len(columns) + 1), 2):
        run = columns[start:stop]
        if len(run) < 3 or run[-1].places[0] - run[0].places[0] != len(run) - 1:
            continue
        slots = [f"{{{at}}}" for at in range(len(run))]
        total, listed = " + ".join(slots), ", ".join(slots)
        cost = 4.2 - sum(term.cost for term in run)  # One choice names them all.
        ops = [
            Op(f"({total})", f"the sum of {listed}", cost, role="plus"),
            Op(f"(({total}) / {len(run)})", f"the mean of {listed}", cost + 0.2, role="plus"),
            Op(f"max({listed})", f"the largest of {listed}", cost + 0.4, role="plus"),
            Op(f"min({listed})", f"the smallest of {listed}", cost + 0.4, role="plus"),
        ]
        yield from applied(ops, *run)


def _simple(sources: list[Term]) -> list[Term]:
    """The cheapest way to read each number, cheapest first."""
    distinct: dict[tuple[tuple[Decimal, ...], tuple[int, ...]], Term] = {}
    for term in sorted((term for term in sources if term.cost < 2.8), key=lambda term: term.cost):
        distinct.setdefault((term.values, tuple(term.places)), term)
    return [*distinct.values()][:MAX_OPERANDS]
