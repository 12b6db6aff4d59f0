"""Reads a number or time in the outputs, and solves for its format, factor, step and offset."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import permutations, product

from abduce.search.text.primitives.numbers import round_to, significant
from abduce.search.text.readings import padding_cost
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
]
# Steps and separators, commonest first.
_SECONDS = (3600, 1800, 900, 600, 300, 60, 7200, 1200, 10800, 14400, 21600, 1, 30, 15, 10, 5)
_MULTIPLES = (1, 5, 25, 2, 3, 15, 4)
_SEPARATORS = [("", "."), (",", "."), ("", ","), (".", ","), (" ", ","), (" ", "."), ("'", ".")]
# Time, bytes, and the definitions of the inch, foot, mile, pound and ounce.
_UNITS = "60 3600 24 12 1024 1048576 2.54 0.0254 0.3048 1.609344 0.45359237 28.349523125"
_SIGNS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}
_CLOCK = r"(?i)(\d\d?)(?:([:.h]?)(\d\d)(?:([:.]?)(\d\d))?)?(?!\d)(?:( ?)([ap])(\.m\.|m|\b))?"
_HALF_DAY = Decimal(43200)


def combined(sources: list[Term], signs: str = "+-*/") -> list[Term]:
    """The sums, differences, products and ratios of two simple sources."""
    ops = [Op(f"({{0}} {sign} {{1}})", f"({{0}} {_SIGNS[sign]} {{1}})", 1.8) for sign in signs]
    simple = sorted((term for term in sources if term.cost < 2.8), key=lambda term: term.cost)
    return [term for pair in permutations(simple[:40], 2) for term in applied(ops, *pair)]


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
            formats = list(_formats(found, group, point))
            for term in _reaching(sources, pairs, tuple(map(Decimal, plain))):
                yield from applied(formats, term)


def time_pieces(sources: list[Term], rest: Values) -> Terms:
    """Formatted times that may begin `rest`."""
    found = [match for text in rest if (match := re.match(_CLOCK, text))]
    if len(found) < len(rest):
        return
    _, colon, minutes, second_colon, seconds, space, half, suffix = found[0].groups("")
    layout = (colon + "{m:02}") * bool(minutes) + (second_colon + "{s:02}") * bool(seconds)
    layout += (space + ("{A}" if half.isupper() else "{a}") + suffix) * bool(half)
    padding = padding_cost(" ".join(text[:40] for text in rest), not half)
    clocks = {"h12": 0.6, "h24": 2} if half else {"h24": 0.6, "h12": 1.8, "hours": 1.7}
    formats = [
        Op("show_time({0}, {1})", "{0} written like {2}", price + max(cost, 0), code, found[0][0])
        for clock, price in clocks.items()
        for code, cost in ((f"{{{clock}}}{layout}", -padding), (f"{{{clock}:02}}{layout}", padding))
    ]
    goals = tuple(Decimal(int(m[1]) * 3600 + int(m[3] or 0) * 60 + int(m[5] or 0)) for m in found)
    unit = Decimal(1 if seconds else 60 if minutes else 3600)
    steps = {Decimal(step): rank / 12 for rank, step in enumerate(_SECONDS) if step >= unit}
    for source in sources + combined(sources[:8], "+-"):
        for term in [source, *_stepped(source, goals, steps, unit, is_time=True)]:
            yield from applied(formats, term)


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
        ({"places": most}, f" with {most} decimal(s)", 0.9),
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
        yield Op(f"show_number({{0}}{arguments})", words, cost, sample, *options.values())


def _reaching(sources: list[Term], pairs: list[Term], goals: Values) -> Terms:
    """The terms that come to `goals`, give or take their last written digit."""
    slack = tuple(Decimal("0.5").scaleb(goal.as_tuple().exponent) for goal in goals)
    unit = (min(slack) * 2).normalize()

    def near(term: Term, scale: int = 1) -> bool:
        return all(map(lambda v, g, most: abs(v * scale - g) <= most, term.values, goals, slack))

    yield from filter(near, pairs)
    yield from (applied([_by("*", Decimal(100), 1.2)], t)[0] for t in pairs if near(t, 100))
    digits = max(len(goal.normalize().as_tuple().digits) for goal in goals)
    figures = Op("significant({0}, {1})", "{0} to {1} significant digit(s)", 2.4, digits)
    powers = range(min(max(map(abs, goals)).adjusted() - unit.adjusted() + 2, 10))
    steps = {unit * m * 10**p: 0.3 * rank for p in powers for rank, m in enumerate(_MULTIPLES)}
    for source in sources:
        for term in [source, *applied(_scalings(source.values, goals, slack), source)]:
            yield from filter(near, [term, *applied([figures], term)])
            if term.cost < source.cost + 2:
                yield from filter(near, _stepped(term, goals, steps, unit, is_time=False))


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


def _stepped(source: Term, goals: Values, steps: Costs, unit: Decimal, is_time: bool) -> Terms:
    """`source` rounded to a step and moved by an offset, such that it gives `goals`."""

    def gaps(term: Term) -> set[Decimal]:
        found = {goal - value for goal, value in zip(goals, term.values, strict=True)}
        # The outputs may not say which half of the day it is.
        return {gap.remainder_near(_HALF_DAY) for gap in found} if is_time else found

    def moved(term: Term, gap: Decimal, cost: float) -> list[Term]:
        amounts = (gap, gap - _HALF_DAY.copy_sign(gap)) if is_time else (gap,)
        return applied((_by("+-"[by < 0], abs(by), cost, is_time) for by in amounts), term)

    if max(raw := gaps(source)) - min(raw) < unit and goals[1:]:
        gap = round_to(max(raw), unit, "ROUND_CEILING" if is_time else "ROUND_HALF_UP")
        cost = 1.2 if gap == unit else 2.5 + 0.5 * len(f"{gap:f}".strip("-0."))
        yield from moved(source, gap, cost) if gap else ()
    for step, price in steps.items():
        if max(map(abs, raw)) <= 2 * step and not any((goal - goals[0]) % step for goal in goals):
            for rounding, how, cost in _ROUNDINGS[: 3 if is_time else None]:
                words = f"{{0}} rounded {how} multiple of {_amount(step, is_time)}"
                op = Op("round_to({0}, {1}, {2})", words, cost + price, _plain(step), rounding)
                for term in applied([op], source):
                    gap, *others = gaps(term)
                    if not others and abs(gap) in (0, step, step - unit, step / 2, unit):
                        yield from moved(term, gap, 0.8) if gap else [term]


def _by(sign: str, amount: Decimal, cost: float, is_time: bool = False) -> Op:
    words = f"{{0}} {_SIGNS[sign]} {_amount(amount, is_time)}"
    return Op(f"({{0}} {sign} {{1}})", words, cost, _plain(amount))


def _amount(amount: Decimal, is_time: bool) -> str:
    return f"{float(amount) / 60:g} minute(s)" if is_time else str(_plain(amount))


def _plain(number: Decimal) -> Decimal | int:
    return int(number) if number == int(number) else number.normalize()


def _is_negative(sign: str) -> bool:
    return "-" in sign or "(" in sign
