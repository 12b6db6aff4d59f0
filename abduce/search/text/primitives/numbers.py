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


def round_to(number: Decimal, step: Decimal | int, rounding: str = ROUND_HALF_UP) -> Decimal:
    return (number / step).quantize(1, rounding) * step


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
