"""Numbers that are another one scaled, shifted or rounded, by amounts read off the examples."""

import re
from collections.abc import Iterator
from operator import floordiv, mod

from abduce.search.value.catalogue import FOR_NUMBERS
from abduce.search.value.solver import GLANCE, MIN_SUPPORT, Goal
from abduce.search.value.term import Op, Term, literal_cost, same


def fitted(goal: Goal) -> Iterator[Term | None]:
    ys = goal.values
    if goal.limit < 4 or len(set(ys)) < 2 or max(map(abs, ys)) > 1e15:
        return
    places = max(len(f"{y:.12f}".rstrip("0").partition(".")[2]) for y in ys)
    for term in goal.scope.terms["number"][: 8 if goal.depth == GLANCE else 400]:
        if term.cost + 2 > goal.limit:
            return
        xs = [term.values[row] for row in goal.wanted]
        goal.scope.effort.left -= 10 + len(xs) / 3
        if not all(type(x) in (int, float) and abs(x) < 1e15 for x in xs) or len(set(xs)) < 2:
            continue
        if goal.scope.effort.is_numeric and term.cost <= 4 and len(set(xs)) > 4:
            yield from _divided(goal, term, xs)
        for line, amounts in _lines(xs, ys, 10.0**-places):
            if len(set(xs)) > len(amounts):
                cost = sum(1 + literal_cost(amount) for amount in amounts)
                cost += 0 if goal.scope.effort.is_numeric else len(amounts)
                may_round = places or len(set(ys)) > 7 or not goal.scope.effort.is_numeric
                for op in _roundings(line, cost, places) if may_round else [_exact(line, cost)]:
                    goal.scope.effort.left -= 40
                    found = op(term)
                    if all(same(found.values[row], y) for row, y in goal.wanted.items()):
                        # Outputs without the noise of floating point were rounded.
                        found.cost += 3 * ([found.values[row] for row in goal.wanted] != ys)
                        found.is_shaky = len(set(xs)) < max(len(amounts) + 2, MIN_SUPPORT)
                        yield found


def combined(goal: Goal) -> Iterator[Term | None]:
    """Undoes arithmetic with a simple term, and looks the other operand up."""
    for term in [own for own in goal.scope.terms["int"][:40] if own.is_local][:4]:
        pairs = {row: (term.values[row], y) for row, y in goal.wanted.items()}
        if not all(type(x) is int for x, _ in pairs.values()):
            continue
        others = {
            "_0 + _1": {row: y - x for row, (x, y) in pairs.items()},
            "_0 - _1": {row: x - y for row, (x, y) in pairs.items()},
            "_0 * _1": {row: y / x for row, (x, y) in pairs.items() if x},
        }
        for name, choose in (("max", max), ("min", min)):
            if all(choose(x, y) == y for x, y in pairs.values()):
                others[f"{name}(_0, _1)"] = {row: y for row, (x, y) in pairs.items() if x != y}
        for code, wanted in others.items():
            op = next(own for own in FOR_NUMBERS if own.code == code and "number" in own.takes)
            if len(wanted) > 4 and (other := goal.part(wanted, term.cost + op.cost, GLANCE)):
                yield Term(op, [term, other])


def _divided(goal: Goal, term: Term, xs: list[int]) -> Iterator[Term]:
    """A quotient or a remainder, plus a constant."""
    goal.scope.effort.left -= 100
    for sign, divide in (("//", floordiv), ("%", mod)):
        for by in range(2, 21):
            shift = goal.values[0] - divide(xs[0], by)
            if all(y - divide(x, by) == shift for x, y in zip(xs, goal.values, strict=True)):
                cost = 3 + literal_cost(by) + (2 + literal_cost(shift) if shift else 0)
                yield _exact(f"_0 {sign} {by}" + f" + {shift}" * bool(shift), cost)(term)


def _exact(line: str, cost: float) -> Op:
    words = line.replace("_0", "{0}").replace("*", "times").replace("%", "modulo")
    return Op(line, re.sub("/+", "divided by", words), cost)


def _lines(xs: list[float], ys: list[float], step: float) -> Iterator[tuple[str, list[float]]]:
    """Code for `a * x + b` with short `a` and `b`, and those of the two that it needs."""
    (x0, y0), *_, (x1, y1) = sorted(zip(xs, ys, strict=True))
    slope = (y1 - y0) / (x1 - x0)
    if not slope or any(
        abs(y0 + slope * (x - x0) - y) > 2 * step for x, y in zip(xs, ys, strict=True)
    ):
        return
    x, y = max([(x0, y0), (x1, y1)], key=lambda point: abs(point[0]))
    scales: dict[str, tuple[float, list[float]]] = {"_0": (1, [])}
    for ratio in filter(None, (y / x, slope)):
        for factor in _short(ratio):
            scales.setdefault(f"_0 * {factor}", (factor, [factor]))
        for divisor in _short(1 / ratio):
            scales.setdefault(f"_0 / {divisor}", (1 / divisor, [divisor]))
    for code, (factor, amounts) in scales.items():
        gaps = [y - factor * x for x, y in zip(xs, ys, strict=True)]
        if max(gaps) - min(gaps) <= step * 1.001:
            if max(map(abs, gaps)) < step:
                yield code, amounts
            for shift in _short((max(gaps) + min(gaps)) / 2):
                if all(abs(gap - shift) <= step for gap in gaps):
                    yield f"{code} {'+' if shift > 0 else '-'} {abs(shift)}", [*amounts, shift]


def _short(number: float) -> list[float]:
    near = (float(f"{number:.{digits}g}") for digits in range(1, 7))
    return [*dict.fromkeys(int(n) if n.is_integer() else n for n in near if n)]


def _roundings(line: str, cost: float, places: int) -> Iterator[Op]:
    yield (exact := _exact(line, cost))
    words = exact.words
    if not places:
        yield Op(f"round({line})", f"{words}, rounded", cost + 2)
        yield Op(f"int({line})", f"{words}, rounded down", cost + 2.5)
    for digits in [places, places + 1] if places <= 6 else []:
        extra = 2 + (digits > places)
        yield Op(f"round({line}, {digits})", f"{words}, rounded to {digits} places", cost + extra)
