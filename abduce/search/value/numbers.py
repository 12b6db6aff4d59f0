"""Numbers that are another one scaled, shifted or rounded, by amounts read off the examples."""

from collections.abc import Iterator

from abduce.search.value.catalogue import DIVIDED, MINUS, PLUS, TIMES
from abduce.search.value.goal import GLANCE, Goal
from abduce.search.value.term import Op, Term, constant

_ROUNDED = Op("", 2, "round(_0)", "{0}, rounded")
_TRUNCATED = Op("", 2.5, "int(_0)", "{0}, rounded down")
_ROUNDED_TO = Op("", 0, "round(_0, _1)", "{0}, rounded to {1} places")


def fitted(goal: Goal) -> Iterator[Term | None]:
    ys, size = goal.values, goal.scope.size
    for term in goal.scope.terms["number"][: 12 if goal.depth == GLANCE else 400]:
        xs = [term.values[row] for row in goal.wanted]
        goal.effort.left -= 10 + len(xs) / 2
        if term.cost + 2 > goal.limit or len(set(ys)) < 2:
            return
        if not all(type(n) in (int, float) and abs(n) < 1e15 for n in xs + ys) or len(set(xs)) < 2:
            continue
        changed = len({x for x, y in zip(xs, ys, strict=True) if x != y})  # The rest show nothing.
        places = 0 if goal.types == {int} else max(len(f"{y % 1:.9f}".rstrip("0")) - 2 for y in ys)
        for line, amounts in _lines(term, xs, ys, 10.0**-places):
            options = [_ROUNDED_TO(line, constant(n, size, 2)) for n in (places, places + 1)]
            options = options if places else [_ROUNDED(line), _TRUNCATED(line)]
            goal.effort.left -= 60
            # Outputs without the noise of floating point were rounded.
            is_noisy = places and [line.values[row] for row in goal.wanted] != ys
            for option in [*options, line][: 3 - bool(is_noisy)] if len(set(xs)) > amounts else ():
                option.is_shaky = amounts > 0 and changed < amounts + 2
                yield option if goal.is_met_by(option) else None


def _lines(term: Term, xs: list[float], ys: list[float], step: float) -> Iterator[tuple[Term, int]]:
    """Terms `a * x + b` that come within `step` of each `y`, and how many amounts each needs."""
    (x0, y0), *_, (x1, y1) = points = sorted(zip(xs, ys, strict=True))
    slope, size = (y1 - y0) / (x1 - x0), len(term.values)
    if not slope or any(abs(y0 + slope * (x - x0) - y) > 2 * step for x, y in points):
        return
    scaled = {1.0: term}
    for ratio in filter(None, (y1 / x1 if x1 else 0, slope)):
        for number in _short(1 / ratio) * (abs(ratio) < 1):
            scaled.setdefault(1 / number, DIVIDED._replace(cost=2)(term, constant(number, size)))
        for number in _short(ratio):
            scaled.setdefault(number, TIMES(term, constant(number, size)))
    for factor, product in scaled.items():
        gaps, amounts = [y - factor * x for x, y in points], int(factor != 1)
        yield from [(product, amounts)] * (max(map(abs, gaps)) < step)
        for shift in _short((max(gaps) + min(gaps)) / 2) * (max(gaps) - min(gaps) <= 1.01 * step):
            yield (PLUS if shift > 0 else MINUS)(product, constant(abs(shift), size)), amounts + 1


def _short(number: float) -> list[float]:
    near = (float(f"{number:.{digits}g}") for digits in range(1, 7))
    return [*dict.fromkeys(int(n) if n.is_integer() else n for n in near if n)]
