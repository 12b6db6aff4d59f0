"""Reads a number or time in the outputs, and solves for its format, factor, step and offset."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import product
from math import gcd

from abduce.search.text.cuts import padding_cost
from abduce.search.text.formulas import SIGNS, combined, longer
from abduce.search.text.primitives.numbers import round_to, significant
from abduce.search.text.term import Op, Term, Values, applied

Terms = Iterator[Term]
Costs = dict[Decimal, float]
_ROUNDINGS = [
    ("ROUND_HALF_UP", "to the nearest", 1.2),
    ("ROUND_FLOOR", "down to a", 1.3),
    ("ROUND_CEILING", "up to a", 1.5),
    ("ROUND_DOWN", "toward zero to a", 1.6),
    ("ROUND_UP", "away from zero to a", 2.0),
    ("ROUND_HALF_EVEN", "(ties to even) to the nearest", 2.6),
    ("ROUND_HALF_DOWN", "(ties toward zero) to the nearest", 2.6),
]
# Steps and separators, commonest first.
_SECONDS = (3600, 1800, 900, 600, 300, 60, 7200, 1200, 10800, 14400, 21600, 1, 30, 15, 10, 5)
_MULTIPLES = (1, 5, 25, 2, 3, 15, 4)
_SEPARATORS = [("", "."), (",", "."), ("", ","), (".", ","), (" ", ","), (" ", "."), ("'", ".")]
# Time, bytes, and the definitions of the inch, foot, mile, pound, ounce and degree.
_UNITS = "60 3600 24 12 1024 1048576 2.54 0.0254 0.3048 1.609344 0.45359237 28.349523125"
_UNITS += " 25.4 30.48 1609.344 453.59237 1.8 7 365.25 365 1073741824 3.785411784 1.852"
_CLOCK = r"(?i)(\d\d?)(?:([:.h]?)(\d\d)(?:([:.]?)(\d\d))?)?(?!\d)(?:( ?)([ap])(\.m\.|m|\b))?"
_TWO_DIGITS = Op("show_number({0}, width=2)", "{0} as two digits", 1.2, role="amount")
_FUEL = Decimal("235.215"), Decimal("282.481")  # litres per 100 km at one mile per gallon
_WHOLE = ", rounded to a whole number"
_HALF_DAY = Decimal(43200)
# What a ratio or a product is often multiplied or divided by.
_RATES = {
    100: 1.2,
    60: 1.6,
    1000: 1.6,
    3600: 1.8,
    10**4: 2.2,
    10**5: 2,
    10**6: 1.8,
    10**9: 2,
    12: 2.2,
}


def number_pieces(sources: list[Term], pairs: list[Term], rest: Values) -> Terms:
    """Formatted numbers that may begin `rest`."""
    if power := re.match(r"-?\d(?:\.(\d{1,12}))?([eE])[-+]?\d", rest[0]):
        form = f".{len(power[1] or '')}{power[2]}"
        codes = ["format(float({0}), {1})", "format({0}, {1})", "format({0}, {1}).replace('+', '')"]
        ops = [Op(code, "{0} in scientific notation", 2, form) for code in codes]
        yield from (term for source in sources for term in applied(ops, source))
    seen = set()
    for group, point in _SEPARATORS:
        whole = rf"\d{{1,3}}(?:[{group}]\d{{3}}){{1,5}}|" * bool(group) + r"\d{1,15}(?!\d)|(?=.\d)"
        form = rf"([-+(]?[$€£¥₹]?-?)({whole})(?:[{point}](\d{{1,12}})|(?<=\d))"
        found = tuple(match.groups("") for text in rest if (match := re.match(form, text, re.A)))
        if len(found) == len(rest) and found not in seen:
            seen.add(found)
            plain = (f"{'-' * _is_negative(s)}0{w.replace(group, '')}.{f}" for s, w, f in found)
            goals = tuple(map(Decimal, plain))
            terms = sorted(_reaching(sources, pairs, goals), key=lambda term: term.cost)
            formats = list(_formats(found, group, point)) if terms else []
            if re.match(r"\d+(st|nd|rd|th)", rest[0]):
                formats.append(Op("with_suffix(int({0}))", "{0} as an ordinal", 0.6))
            for term in terms[:24]:
                yield from applied(formats * (term.cost < terms[0].cost + 4), term)
                if term.op.role == "scale":
                    yield from _whole_units(term, max(len(fraction) for *_, fraction in found))
                if term.op.role == "rest":  # as minutes often are, though no example shows it
                    yield from applied([_TWO_DIGITS], term)


def _whole_units(scaled: Term, places: int) -> list[Term]:
    """Sizes such as 7.0 MB and 900 B: the smallest unit has no decimals."""
    code = "show_number({0}, places={2} if abs({1}) >= {3} else 0)"
    words = "{0} with {2} decimal(s), or none if {1} is below {3}"
    [number] = scaled.operands
    return applied(
        [Op(code, words, 1.1 - number.cost, places, *scaled.op.constants)], scaled, number
    )


def time_pieces(sources: list[Term], rest: Values) -> Terms:
    """Formatted times that may begin `rest`."""
    found = [match for text in rest if (match := re.match(_CLOCK, text))]
    if len(found) < len(rest) or not sources:
        return
    _, colon, minutes, second_colon, seconds, space, half, suffix = found[0].groups("")
    layout = (colon + "{m:02}") * bool(minutes) + (second_colon + "{s:02}") * bool(seconds)
    layout += (space + ("{A}" if half.isupper() else "{a}") + suffix) * bool(half)
    padding = padding_cost(" ".join(text[:40] for text in rest), not half)
    clocks = {"h12": 0.6, "h24": 2} if half else {"h24": 0.6, "h12": 1.8, "hours": 1.7}
    formats = [
        Op(
            "show_time({0}, {1})",
            "{0} written like {2}",
            price + max(cost, 0),
            code,
            found[0][0],
            role="clock",
        )
        for clock, price in clocks.items()
        for code, cost in ((f"{{{clock}}}{layout}", -padding), (f"{{{clock}:02}}{layout}", padding))
    ]
    goals = tuple(Decimal(int(m[1]) * 3600 + int(m[3] or 0) * 60 + int(m[5] or 0)) for m in found)
    unit = Decimal(1 if seconds else 60 if minutes else 3600)
    steps = {Decimal(step): rank / 12 for rank, step in enumerate(_SECONDS) if step >= unit}
    clocks_read = [source for source in sources if source.op.role != "duration"]
    for source in sources + combined(clocks_read[:8], "+-"):
        for term in [source, *_stepped(source, goals, steps, unit, is_time=True)]:
            gaps = (
                float(value - goal) % 43200 for value, goal in zip(term.values, goals, strict=True)
            )
            pieces = applied(formats, term) if all(gap < unit for gap in gaps) else []
            if source.op.role == "duration":  # It does not wrap at 24 hours, unless shown to.
                whole = [p for p in pieces if "hours" in str(p.op.constants[0]) and _begin(rest, p)]
                pieces = [replace(p, cost=p.cost - 1.1) for p in whole] or pieces
            yield from pieces


def _begin(rest: Values, piece: Term) -> bool:
    return all(map(str.startswith, rest, piece.values))


def _formats(found: Values, group: str, point: str) -> Iterator[Op]:
    """The calls of `show_number` that could have written these signs, digits and fractions."""
    layouts = {_is_negative(sign): sign + "{}" + ")" * ("(" in sign) for sign, _, _ in found}
    positive = layouts.get(False, layouts.get(True, "").strip("()").replace("-", ""))
    negative = layouts.get(True, "-" + positive.lstrip("+"))
    wholes = [whole.replace(group, "") for _, whole, _ in found]
    width = min(map(len, wholes)) if any(len(w) != 1 and w[:1] in "0" for w in wholes) else 1
    style = {"width": width, "point": point, "positive": positive, "negative": negative}
    style = {name: item for name, item in style.items() if item not in (1, ".", "{}", "-{}")}
    least, most = (pick(len(fraction) for _, _, fraction in found) for pick in (min, max))
    decimals = [
        ({}, "", 0.5),
        ({"places": most}, f" with {most} decimal(s)" if most else _WHOLE, 0.9),
        ({"places": most, "least_places": 0}, f" with up to {most} decimal(s)", 1.3),
        ({"places": most, "least_places": least}, f" with {least} to {most} decimals", 1.8),
        ({"least_places": least}, f" with at least {least} decimal(s)", 1.4),
        ({"least_places": 0}, " without trailing zeros", 1.2),
    ]
    unknown = point == "." and max(map(len, wholes)) < 4  # whether thousands would be grouped
    groups = {",": 0.5 if "$" in positive else 1.2, "": 0} if unknown else {group: 0.3 * len(group)}
    sample = max((s + w + point * bool(f) + f + ")" * ("(" in s) for s, w, f in found), key=len)
    for (places, how, cost), (mark, price) in product(decimals, groups.items()):
        options = {**places, **style, **({"group": mark} if mark else {})}
        arguments = "".join(f", {name}={{{at}}}" for at, name in enumerate(options, 2))
        words = f"{{0}}{how}" + ", written like {1}" * bool(style or mark)
        cost += price + 0.2 * len(style) + 0.8 * (width != 1)
        yield Op(
            f"show_number({{0}}{arguments})", words, cost, sample, *options.values(), role="amount"
        )


def _reaching(sources: list[Term], pairs: list[Term], goals: Values) -> Terms:
    """The terms that come to `goals`, give or take their last written digit."""
    slack = tuple(Decimal("0.5").scaleb(goal.as_tuple().exponent) for goal in goals)
    unit = (min(slack) * 2).normalize()

    def near(term: Term) -> bool:
        return all(map(lambda v, g, most: abs(v - g) <= most, term.values, goals, slack))

    exact = [*filter(near, _adjusted(pairs, goals, slack))]
    yield from exact
    if len(set(goals)) > 1 and not any(term.cost < 4 for term in exact):
        yield from filter(near, longer(sources, goals, slack))
    digits = max(len(goal.normalize().as_tuple().digits) for goal in goals)
    cost = 2.4 if digits < 6 else 0.6  # a long result was likely cut off by a calculator
    figures = Op("significant({0}, {1})", "{0} to {1} significant digit(s)", cost, digits)
    powers = range(min(max(map(abs, goals)).adjusted() - unit.adjusted() + 2, 10))
    steps = {unit * m * 10**p: 0.3 * rank for p in powers for rank, m in enumerate(_MULTIPLES)}
    steps = {s: cost for s, cost in steps.items() if not any((g - goals[0]) % s for g in goals)}
    for source in sources:
        if source.cost < 2.5 and all(source.values):
            yield from filter(near, applied(_reciprocals(source.values, goals, slack), source))
        if source.cost < 2.5 and len(set(goals)) > 1:
            yield from filter(near, applied(_subtractions(source.values, goals), source))
        yield from filter(near, _linear(source, goals, unit, 2 * max(slack)))
        for term in [source, *applied(_scalings(source.values, goals, slack), source)]:
            rounded = [other for other in applied([figures], term) if other.values != term.values]
            yield from filter(near, [term, *rounded])
            if term.cost < source.cost + 2 and term.values != goals:
                yield from filter(near, _stepped(term, goals, steps, unit, is_time=False))


def _adjusted(formulas: list[Term], goals: Values, slack: Values) -> Terms:
    """Formulas as they are, at a usual rate, one off, or rounded to a whole, that suit one goal."""
    at = max(range(len(goals)), key=lambda index: abs(goals[index]))
    goal, error = float(goals[at]), float(slack[at]) * 1.001
    changes = [(_by("*", Decimal(n), cost), goal / n, error / n) for n, cost in _RATES.items()]
    changes += [
        (_by("/", Decimal(n), cost + 0.2), goal * n, error * n) for n, cost in _RATES.items()
    ]
    changes += [(_plus(Decimal(n), 1.2), goal - n, 0) for n in (1, -1)]
    for rounding, how, cost in _ROUNDINGS[1:3]:
        op = Op("round_to({0}, 1, {1})", f"{{0}} rounded {how} whole number", cost - 0.4, rounding)
        changes.append((op, goal, 1))
    values = [float(term.values[at]) for term in formulas]
    yield from (term for term, x in zip(formulas, values, strict=True) if abs(x - goal) <= error)
    for op, wanted, most in changes if len(set(goals)) > 1 else changes[:1]:
        for term in [t for t, x in zip(formulas, values, strict=True) if abs(x - wanted) <= most]:
            yield from (other for other in applied([op], term) if other.values != term.values)


def _subtractions(values: Values, goals: Values) -> Iterator[Op]:
    """The one number, such as a year or 100, from which the values leave the goals."""
    total = _plain(values[0] + goals[0])
    if values[1] + goals[1] == total:
        cost = 2.3 + 0.5 * len(str(total).strip("-0.")) if total else 1.2
        yield Op("({1} - {0})", f"{total} minus {{0}}", cost, total)


def _reciprocals(values: Values, goals: Values, slack: Values) -> Iterator[Op]:
    """The shortest numbers that give the goals when divided by the values."""
    if len(set(values)) < 2 or not all(goals):
        return
    ends = [
        sorted([(g - e) * v, (g + e) * v]) for v, g, e in zip(values, goals, slack, strict=True)
    ]
    low, high = max(end for end, _ in ends), min(end for _, end in ends)
    if not (low <= high and low + high):
        return
    tried = [significant((low + high) / 2, digits) for digits in range(1, 8)]
    shortest = next((number for number in tried if low <= number <= high), tried[-1])
    # Every number that fits is a rival, and those at the ends differ most.
    cost = 1.6 + 0.6 * len(shortest.normalize().as_tuple().digits)
    numbers = {shortest: cost} | {n: 2.0 for n in _FUEL if low <= n <= high}
    if min(numbers.values()) > 2.5:
        numbers |= {significant(low + (high - low) * n / 20, 8): cost + 0.9 for n in (1, 19)}
    for number, price in numbers.items():
        yield Op("({1} / {0})", f"{_plain(number)} divided by {{0}}", price, _plain(number))


def _scalings(values: Values, goals: Values, slack: Values) -> Iterator[Op]:
    """A power of ten, a unit's factor or the shortest other one that suits the largest goal."""
    if min(values) < 0 <= min(goals):
        yield Op("abs({0})", "{0} without its sign", 1.2)
    _, value, goal, error = max(zip(map(abs, goals), values, goals, slack, strict=True))
    if value and goal:
        if power := round(abs(goal / value).log10()):
            yield _by("*" if power > 0 else "/", Decimal(10 ** abs(power)), 1.5)
        for sign, exact in (("*", goal / value), ("/", value / goal)):
            factors = [(Decimal(unit), 2.2) for unit in _UNITS.split()]
            factors += [(significant(exact, n), 2.2 + 0.8 * n) for n in range(1, 10) if values[1:]]
            close = [(f, cost) for f, cost in factors if abs((f / exact - 1) * goal) <= error]
            yield from (_by(sign, factor, cost) for factor, cost in close[:3] if factor != 1)


def _linear(source: Term, goals: Values, unit: Decimal, error: Decimal) -> Terms:
    """`source` with a short factor and a short offset, if three or more points lie on a line."""
    points = sorted(set(zip(source.values, goals, strict=True)))
    (low, start), (high, end) = points[0], points[-1]
    if len(points) < 3 or source.cost > 2.5 or low == high or abs(end - start) < 10 * unit:
        return
    slope = (end - start) / (high - low)
    if any(abs(start + (value - low) * slope - goal) > error for value, goal in points):
        return
    for (sign, exact), digits in product((("*", slope), ("/", 1 / slope)), range(1, 5)):
        factor = significant(exact, digits)
        scale = _by(sign, factor, 1.2 + 0.8 * digits - 0.1 * (str(factor) in _UNITS.split()))
        gain = factor if sign == "*" else 1 / factor
        offset = Decimal(sum(goal - value * gain for value, goal in points)) / len(points)
        for size in range(1, 6) if abs(offset) > unit and factor != 1 else ():
            after, first = significant(offset, size), significant(offset / gain, size)
            for term in applied([scale], source):
                yield from applied([_plus(after, 0.8 + 0.6 * size)], term)
            for term in applied([_plus(first, 0.9 + 0.6 * size)], source):
                yield from applied([scale], term)


def _stepped(source: Term, goals: Values, steps: Costs, unit: Decimal, is_time: bool) -> Terms:
    """`source` rounded to a step and moved by an offset, such that it gives `goals`."""

    def gaps(term: Term) -> set[Decimal]:
        found = {goal - value for goal, value in zip(goals, term.values, strict=True)}
        # The outputs may not say which half of the day it is.
        return {gap.remainder_near(_HALF_DAY) for gap in found} if is_time else found

    def moved(term: Term, gap: Decimal, cost: float) -> list[Term]:
        amounts = (gap, gap - _HALF_DAY, gap + _HALF_DAY) if is_time else (gap,)
        # Of the shifts that show the same time, the shortest is meant.
        ops = (_plus(by, cost + (is_time and abs(by) > _HALF_DAY), is_time) for by in amounts)
        return applied(ops, term)

    if max(raw := gaps(source)) - min(raw) < unit and goals[1:]:
        gap = round_to(max(raw), unit, "ROUND_CEILING" if is_time else "ROUND_HALF_UP")
        cost = 1.2 if gap == unit else 2.5 + 0.5 * len(f"{gap:f}".strip("-0."))
        yield from moved(source, gap, cost) if gap else ()
    reach = max(map(abs, raw))
    # The largest step that all the goals are multiples of, though it be an unusual one.
    widest = unit * gcd(*(int(goal / unit) for goal in goals))
    unusual = {widest: 2.6} if widest > 5 * unit and len(set(goals)) > 2 else {}
    for step, price in (unusual | steps).items():
        if reach > 2 * step or any((goal - goals[0]) % step for goal in goals):
            continue
        # Multiples may be counted from elsewhere than zero, as in 15-24, 25-34.
        origins = {(abs(goals[0]) + end) % step for end in (0, unit)} - {0, unit, step - unit}
        for origin in [Decimal(0), *sorted(origins) * (len(set(goals)) > 1 and step >= 10 * unit)]:
            words = _amount(step, is_time) + f" from {_amount(origin, is_time)}" * bool(origin)
            for rounding, how, cost in _ROUNDINGS[: 3 if is_time or origin else None]:
                cost += price + (0 if not origin else 1 if 2 * origin == step else 2.5)
                code = "round_to({0}, {1}, {2}, {3})" if origin else "round_to({0}, {1}, {2})"
                constants = _plain(step), rounding, _plain(origin)
                op = Op(
                    code, f"{{0}} rounded {how} multiple of {words}", cost, *constants, name="bound"
                )
                for term in applied([op], source):
                    gap, *others = gaps(term)
                    if not others and abs(gap) in (0, step, step - unit, step / 2, unit):
                        # A range holds its value: it goes up from a floor or down from a ceiling.
                        holds = rounding == ("ROUND_FLOOR" if gap > 0 else "ROUND_CEILING")
                        cost = (0.7 if holds else 1.6) + 0.5 * (abs(gap) == step / 2)
                        yield from moved(term, gap, cost) if gap else [term]


def _plus(amount: Decimal, cost: float, is_time: bool = False) -> Op:
    return _by("+-"[amount < 0], abs(amount), cost, is_time)


def _by(sign: str, amount: Decimal, cost: float, is_time: bool = False) -> Op:
    words = f"{{0}} {SIGNS[sign]} {_amount(amount, is_time)}"
    return Op(f"({{0}} {sign} {{1}})", words, cost, _plain(amount))


def _amount(amount: Decimal, is_time: bool) -> str:
    return f"{float(amount) / 60:g} minute(s)" if is_time else str(_plain(amount))


def _plain(number: Decimal) -> Decimal | int:
    return int(number) if number == int(number) else number.normalize()


def _is_negative(sign: str) -> bool:
    return "-" in sign or "(" in sign
