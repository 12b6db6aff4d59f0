"""Deduces how a number or time in the outputs comes from those in the inputs.

The output is read as a quantity, which gives its format and the value to reach. Factors, offsets
and steps are then solved for, not enumerated.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import permutations, product

from abduce.search.text.primitives.numbers import round_to, significant
from abduce.search.text.readings import padding_cost
from abduce.search.text.term import Op, Term, Values

_ROUNDINGS = [
    ("ROUND_HALF_UP", "to the nearest", 1.2),
    ("ROUND_FLOOR", "down to a", 1.3),
    ("ROUND_CEILING", "up to a", 1.4),
    ("ROUND_DOWN", "toward zero to a", 1.6),
    ("ROUND_UP", "away from zero to a", 2.0),
    ("ROUND_HALF_EVEN", "(ties to even) to the nearest", 2.6),
]
_MINUTES = {
    60: 0,
    30: 0.1,
    15: 0.2,
    10: 0.4,
    5: 0.4,
    1: 0.4,
    20: 0.7,
    120: 0.6,
    180: 0.8,
    240: 0.8,
    360: 0.8,
}
# Time, bytes, and the exact definitions of the inch, foot, mile, pound, ounce and gallon.
_UNITS = (
    "60 3600 24 12 1024 1048576 2.54 0.0254 0.3048 1.609344 0.45359237 28.349523125 3.785411784"
)
_ARITHMETIC = [
    Op(f"({{0}} {sign} {{1}})", f"({{0}} {word} {{1}})", 1.8)
    for sign, word in (("+", "plus"), ("-", "minus"), ("*", "times"), ("/", "divided by"))
]
_CLOCK = re.compile(
    r"(\d\d?)(?:([:.h]?)(\d\d)(?:([:.]?)(\d\d))?)?(?!\d)(?:( ?)([ap])(\.m\.|m|\b))?", re.I
)


def combined(sources: Sequence[Term], ops: Sequence[Op] = _ARITHMETIC) -> list[Term]:
    """The sums, differences, products and ratios of two sources."""
    pairs = permutations(sorted(sources, key=lambda term: term.cost)[:24], 2)
    return [term for pair, op in product(pairs, ops) if (term := op(*pair))]


def number_pieces(sources: Sequence[Term], pairs: Sequence[Term], rest: Values) -> Iterator[Term]:
    """Formatted numbers that may begin `rest`."""
    seen = set()
    for group, point in (
        ("", "."),
        (",", "."),
        ("", ","),
        (".", ","),
        (" ", ","),
        (" ", "."),
        ("'", "."),
    ):
        whole = rf"\d{{1,3}}(?:[{group}]\d{{3}}){{1,6}}|" * bool(group) + r"\d{1,20}|(?=.\d)"
        form = rf"([-+(]?[$€£¥₹]?-?)({whole})(?:[{point}](\d{{1,12}})|(?<=\d))"
        written = tuple(match.groups("") for text in rest if (match := re.match(form, text)))
        if len(written) < len(rest) or written in seen:
            continue
        seen.add(written)
        targets = tuple(
            Decimal("-" * _is_negative(sign) + "0" + whole.replace(group, "") + "." + fraction)
            for sign, whole, fraction in written
        )
        formats = list(_formats(written, group, point))
        for term in _reaching(sources, pairs, targets):
            yield from filter(None, (op(term) for op in formats))


def time_pieces(sources: Sequence[Term], rest: Values) -> Iterator[Term]:
    """Formatted times that may begin `rest`."""
    matches = [match for text in rest if (match := _CLOCK.match(text))]
    if len(matches) < len(rest):
        return
    _, colon, minutes, second_colon, seconds, space, half, m = matches[0].groups("")
    layout = (colon + "{m:02}") * bool(minutes) + (second_colon + "{s:02}") * bool(seconds)
    layout += (space + ("{A}" if half.isupper() else "{a}") + m) * bool(half)
    unit = 1 if seconds else 60 if minutes else 3600
    targets = tuple(
        Decimal(int(m[1]) * 3600 + int(m[3] or 0) * 60 + int(m[5] or 0)) for m in matches
    )
    padding = padding_cost(" ".join(rest), by_default="^" if not half else "(?!)")
    formats = [
        Op(
            "show_time({0}, {1})",
            f"{{0}} on the {clock}-hour clock, as in {{2}}",
            cost,
            (code, matches[0][0]),
        )
        for clock, price in ((12, 0.6 if half else 1.8), (24, 2 if half else 0.6))
        for code, cost in (
            (f"{{h{clock}}}{layout}", price + max(-padding, 0)),
            (f"{{h{clock}:02}}{layout}", price + max(padding, 0)),
        )
    ]
    steps = {Decimal(60 * minutes): cost for minutes, cost in _MINUTES.items()}
    for source in [*sources, *combined(sources, _ARITHMETIC[:2])]:
        for term in [source, *_stepped(source, targets, steps, Decimal(unit), is_time=True)]:
            yield from filter(None, (op(term) for op in formats))


def _formats(written: Sequence[Values], group: str, point: str) -> Iterator[Op]:
    """The calls of `show_number` that could have written these signs, digits and fractions."""
    fixed: dict[str, object] = {"point": point} if point != "." else {}
    layouts = {_is_negative(sign): sign + "{}" + ")" * ("(" in sign) for sign, _, _ in written}
    positive = layouts.get(False, layouts.get(True, "").strip("()").replace("-", ""))
    negative = layouts.get(True, "-" + positive.lstrip("+"))
    fixed |= {"positive": positive} if positive != "{}" else {}
    fixed |= {"negative": negative} if negative != "-{}" else {}
    wholes = [whole.replace(group, "") for _, whole, _ in written]
    if any(len(whole) != 1 and whole[:1] in "0" for whole in wholes):
        fixed["width"] = min(map(len, wholes))
    least, *_, most = sorted(len(fraction) for _, _, fraction in [*written, written[0]])
    decimals = [
        ({}, "", 0.0),
        ({"places": most}, f" with {most} decimals", 0.4),
        ({"places": most, "least_places": 0}, f" with up to {most} decimals", 0.8),
        ({"places": most, "least_places": least}, f" with {least} to {most} decimals", 1.3),
        ({"least_places": least}, f" with at least {least} decimals", 0.9),
        ({"least_places": 0}, " without trailing zeros", 0.7),
    ]
    groups = [(group, 0.3 * bool(group))]
    if not group and point == "." and max(map(len, wholes)) < 4:
        groups.append((",", 0.5 if "$" in positive else 1.2))
    sample = max(
        ("".join((sign, whole, point * bool(part), part)) for sign, whole, part in written), key=len
    )
    for (options, how, cost), (separator, price) in product(decimals, groups):
        options = {**options, **fixed, **({"group": separator} if separator else {})}  # type: ignore[dict-item]
        arguments = "".join(f", {name}={{{at}}}" for at, name in enumerate(options, 2))
        words = f"{{0}}{how}" + ", as in {1}" * bool(fixed or separator)
        cost += 0.5 + price + 0.2 * len(fixed) + 0.8 * ("width" in fixed)
        yield Op(f"show_number({{0}}{arguments})", words, cost, (sample, *options.values()))


def _reaching(sources: Sequence[Term], pairs: Sequence[Term], targets: Values) -> Iterator[Term]:
    """The terms that come to `targets`, give or take their last written digit."""
    slack = [Decimal("0.5").scaleb(target.as_tuple().exponent) for target in targets]
    unit = min(slack) * 2

    def near(values: Values, scale: int = 1) -> bool:
        return all(abs(v * scale - t) <= s for v, t, s in zip(values, targets, slack, strict=True))

    yield from (term for term in pairs if near(term.values))
    percent = Op("({0} * 100)", "{0} as a percentage", 1.2)
    yield from filter(None, (percent(term) for term in pairs if near(term.values, 100)))
    digits = max(len(target.normalize().as_tuple().digits) for target in targets)
    figures = Op("significant({0}, {1})", "{0} to {1} significant digits", 2.4, (digits,))
    steps = {
        (unit * factor * 10**power).normalize() + 0: cost
        for power in range(min(max(targets).adjusted() - unit.adjusted() + 2, 10))
        for factor, cost in ((1, 0.0), (5, 0.3), (25, 0.7), (2, 0.9), (3, 1.8), (15, 1.8), (4, 1.8))
    }
    for source in sources:
        scaled = [term for op in _scalings(source.values, targets, slack) if (term := op(source))]
        for term in [source, *scaled]:
            found = [term, figures(term)]
            if term.cost < source.cost + 2:
                found += _stepped(term, targets, steps, unit, is_time=False)
            yield from (term for term in found if term and near(term.values))


def _scalings(values: Values, targets: Values, slack: Sequence[Decimal]) -> Iterator[Op]:
    if min(values) < 0 <= min(targets):
        yield Op("abs({0})", "{0} without its sign", 1.2)
    value, target, error = max(
        zip(values, targets, slack, strict=True), key=lambda item: abs(item[1])
    )
    if not value or not target:
        return
    ratio = target / value
    factors = [(Decimal(10) ** abs(power), 1.5) for power in [round(abs(ratio).log10())] if power]
    factors += [(Decimal(unit), 2.2) for unit in _UNITS.split()]
    if len(values) > 1:
        for exact, size in product((ratio, 1 / ratio), range(1, 10)):
            factors.append((significant(exact, size).normalize() + 0, 2.2 + 0.8 * size))
    for factor, cost in dict(reversed(factors)).items():
        allowed = abs(target) / 2 if cost < 2 else error
        for sign, word, result in (("*", "times", value * factor), ("/", "over", value / factor)):
            if factor != 1 and abs(result - target) <= allowed:
                yield Op(f"({{0}} {sign} {{1}})", f"{{0}} {word} {{1}}", cost, (_plain(factor),))
    low, high = values.index(min(values)), values.index(max(values))
    if len(set(values)) > 2:
        slope = significant((targets[high] - targets[low]) / (values[high] - values[low]), 2)
        offset = round_to(targets[low] - slope * values[low], 1)
        constants = _plain(slope), _plain(offset)
        yield Op("({0} * {1} + {2})", "{0} times {1} plus {2}", 7, constants)


def _stepped(
    source: Term, targets: Values, steps: dict[Decimal, float], unit: Decimal, is_time: bool
) -> Iterator[Term]:
    """`source` rounded to a step and moved by an offset, such that it gives `targets`."""

    def gaps(values: Values) -> set[Decimal]:
        found = {target - value for target, value in zip(targets, values, strict=True)}
        # The outputs may not say which half of the day it is.
        return {(gap + 885600) % 43200 - 21600 for gap in found} if is_time else found

    def size(amount: Decimal) -> str:
        return f"{_plain(amount / 60)} minutes" if is_time else f"{amount:f}"

    def moved(term: Term, gap: Decimal, cost: float) -> Iterator[Term]:
        for by in (gap, gap - Decimal(43200).copy_sign(gap)) if is_time else (gap,):
            sign, word = ("+", "plus") if by > 0 else ("-", "minus")
            op = Op(
                f"({{0}} {sign} {{1}})", f"{{0}} {word} {size(abs(by))}", cost, (_plain(abs(by)),)
            )
            yield from filter(None, [op(term)])

    raw = gaps(source.values)
    if len(targets) > 1 and max(raw) - min(raw) < (unit if is_time else unit / 2):
        if gap := round_to(max(raw), unit):
            yield from moved(source, gap, 2.5 + 0.5 * len(gap.normalize().as_tuple().digits))
    for step, price in steps.items():
        if max(map(abs, raw)) > 2 * step or any((t - targets[0]) % step for t in targets):
            continue
        for rounding, how, cost in _ROUNDINGS[: 3 if is_time else None]:
            words, name = f"{{0}} rounded {how} multiple of {size(step)}", "rounded"
            op = Op("round_to({0}, {1}, {2})", words, cost + price, (_plain(step), rounding), name)
            if (term := op(source)) and len(found := gaps(term.values)) == 1:
                gap = found.pop()
                if not gap:
                    yield term
                elif abs(gap) in (step, step - unit, step / 2, unit):
                    yield from moved(term, gap, 1.2)


def _is_negative(sign: str) -> bool:
    return "-" in sign or "(" in sign


def _plain(number: Decimal) -> Decimal | int:
    return int(number) if number == int(number) else number.normalize()
