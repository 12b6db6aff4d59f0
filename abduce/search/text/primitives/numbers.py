"""Primitives on numbers. They are decimal, so that 2.675 rounds as it does in a spreadsheet."""

import re
from decimal import ROUND_HALF_UP, Decimal

NUMBERS = {
    point: re.compile(
        r"((?<![\w.])[-−](?:[$€£¥₹] ?)?)?"
        rf"(\d{{1,3}}(?:(?:,\d\d){{,5}}[{groups}'\xa0\u202f]\d{{3}})+(?!\d)|\d+|(?<![\w.,])(?=[{point}]\d))"
        rf"(?:[{point}](\d+))?([eE][-+]?\d\d?\b)?"
    )
    for point, groups in ((".", ","), (",", ". "))
}


def read_numbers(text: str, point: str = ".") -> list[Decimal]:
    found = ((s, re.sub(r"\D", "", w), f, e) for s, w, f, e in NUMBERS[point].findall(text))
    return [Decimal(f"{sign and '-'}0{whole}.{part}{power}") for sign, whole, part, power in found]


def read_number(text: str, point: str = ".") -> Decimal:
    """The only number in `text`. Accountants write a negative one as (5) or 5-."""
    (number,) = read_numbers(text, point)
    return -number if re.fullmatch(r"\W*\([^\w()]*[\d., ]+\W*\) *|\W*[\d.,]+-", text) else number


def read_scaled(text: str, base: int) -> Decimal:
    """The number in `text`, multiplied out if it is like 1.5K, 2 million or 3 GB."""
    billion = "g" if base == 1024 else "g|b"  # among sizes, B is a byte
    unit = re.search(rf"\d ?(?:(k|thousand)|(m)|({billion})|(t))", text, re.IGNORECASE)
    return read_number(text) * Decimal(base) ** ((unit and unit.lastindex) or 0)


def magnitude(number: Decimal, base: int) -> int:
    """0 for units, 1 for thousands, and so on up to 4."""
    return sum(abs(number) >= base**power for power in range(1, 5))


def round_to(
    number: Decimal, step: Decimal | int, rounding: str = ROUND_HALF_UP, origin: Decimal | int = 0
) -> Decimal:
    return ((number - origin) / step).quantize(1, rounding) * step + origin


def significant(number: Decimal, digits: int) -> Decimal:
    return round_to(number, Decimal(1).scaleb(number.adjusted() + 1 - digits))


def show_number(
    number: Decimal,
    places: int | None = None,
    least_places: int | None = None,
    width: int = 1,
    group: str = "",
    point: str = ".",
    positive: str = "{}",
    negative: str = "-{}",
) -> str:
    """Rounds to `places`, then keeps trailing zeros only up to `least_places`."""
    if places is not None:
        number = number.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
    whole, _, fraction = f"{number.copy_abs():f}".partition(".")
    if least_places is not None:
        fraction = fraction.rstrip("0").ljust(least_places, "0")
    whole = whole.lstrip("0").zfill(width)
    whole = re.sub(r"\B(?=(\d{3})+$)", group, whole) if group else whole
    return (negative if number < 0 else positive).format(whole + (fraction and point + fraction))


def with_suffix(number: int) -> str:
    """1st, 2nd, 3rd, 11th."""
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{'th' if 10 < number % 100 < 14 else suffix}"
