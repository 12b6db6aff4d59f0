"""The numbers, times and dates that the inputs hold, and the parts of a date as text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations, product

from abduce.search.text.primitives.dates import TIME, Date
from abduce.search.text.primitives.numbers import read_numbers
from abduce.search.text.term import Op, Term, Values, indices, ordinal

_ORDERS = [
    ("mdy", "month first", 0.0),
    ("dmy", "day first", 0.1),
    ("ymd", "year first", 1.2),
    ("myd", "month, then year", 1.4),
    ("ym", "year, then month", 1.5),
]
_READ_DATE = "read_date({0}, {1}, {2}, {3})"
_NUMBERED = [
    ("{0}['day']", "day", 0.7),
    ("{0}['month']", "month number", 0.7),
    ("calendar({0}).isocalendar().week", "ISO week", 2.5),
    ("int(calendar({0}).strftime('%U'))", "week, counted from the first Sunday,", 3.2),
]
_WRITTEN = [
    ("str({0}['year'])", "year", 0.6),
    ("str({0}['year'])[2:]", "two-digit year", 0.9),
    ("month_name({0})", "month", 0.7),
    ("month_name({0})[:3]", "short month", 0.7),
    ("weekday_name({0})", "weekday", 0.9),
    ("weekday_name({0})[:3]", "short weekday", 0.9),
    ("with_suffix({0}['day'])", "day (as in 1st)", 0.9),
    ("str(({0}['month'] + 2) // 3)", "quarter", 1.5),
    ("with_suffix(({0}['month'] + 2) // 3)", "quarter (as in 1st)", 1.8),
    ("str(({0}['month'] + 5) // 6)", "half-year", 2.8),
    ("str(({0}['day'] + 6) // 7)", "week of the month", 2.8),
    ("with_suffix(({0}['day'] + 6) // 7)", "week of the month (as in 1st)", 2.8),
    ("str(calendar({0}).isoweekday())", "weekday number (Monday is 1)", 3.0),
    ("str(calendar({0}).timetuple().tm_yday)", "day of the year", 2.5),
    ("calendar({0}).strftime('%j')", "three-digit day of the year", 2.8),
]
_TIME_PARTS = [
    ("{h24}", "hour"),
    ("{h24:02}", "two-digit hour"),
    ("{m}", "minute"),
    ("{m:02}", "two-digit minute"),
    ("{s}", "second"),
    ("{s:02}", "two-digit second"),
    ("{A}M", "AM or PM"),
]


def numbers(columns: Sequence[Term]) -> Iterator[Term]:
    for column, (point, price) in product(columns, ((".", 0), (",", 1.3))):
        count = min(len(read_numbers(value[:1000], point)) for value in column.values)
        comma = " (with a decimal comma)" * (point == ",")
        wordy = any(re.search(r"[^\W\d]{2}", value) for value in column.values)
        words = f"the number in {{0}}{comma}"
        ops = [Op("read_number({0}, {1})", words, 0.6 + wordy + price, (point,), "number")]
        for nth, cost in indices(count, 4):
            code, words = (
                "read_numbers({0}, {1})[{2}]",
                f"the {ordinal(nth)} number in {{0}}{comma}",
            )
            ops.append(Op(code, words, 2.2 + price + cost, (point, nth), "number"))
        for total in ("sum", "max", "min") if count > 1 else ():
            code, words = total + "(read_numbers({0}, {1}))", f"the {total} of the numbers in {{0}}"
            ops.append(Op(code, words + comma, 4 + price, (point,), "number"))
        yield from _applied(ops if count else [], column)


def times(columns: Sequence[Term]) -> Iterator[Term]:
    for column in columns:
        count = min(len(TIME.findall(value)) for value in column.values)
        for nth, cost in indices(count, 2) if count > 1 else [(0, 0.0 if count else 2.0)]:
            words = f"the {ordinal(nth) + ' ' if count > 1 else ''}time in {{0}}"
            yield from _applied(
                [Op("read_time({0}, {1})", words, 0.6 + cost, (nth,), "time")], column
            )


def dates(columns: Sequence[Term], real: int) -> Iterator[Term]:
    """Every reading that differs somewhere, so that an ambiguous day and month make rivals."""
    for column in columns:
        if not all(re.search(r"\d|^\w+$", value) and len(value) < 1000 for value in column.values):
            continue
        found: list[Term] = []
        for nth, price in ((0, 0), (1, 0.4), (-1, 1.2)):
            strict = [_date(order, how, nth, 30, price + cost) for order, how, cost in _ORDERS]
            terms = list(_applied(strict, column))
            # Only a column that no one order explains may mix them.
            if all(None in term.probed[:real] for term in terms):
                terms += _applied([_date("any", "in any order", nth, 30, price + 1)], column)
            found += terms
            if not terms:
                break
        for term in list(found[:2]):
            order, nth, _ = term.op.constants
            for pivot, cost in ((69, 0.4), (100, 1.5), (0, 1.5)):
                op = term.op._replace(constants=(order, nth, pivot), cost=term.op.cost + cost)
                found += _applied([op], column)
        distinct: dict[str, Term] = {}
        for term in found:
            term.cost += 0.8 * (3 - max(map(len, term.values)))
            distinct.setdefault(repr((term.values, term.probed)), term)
        yield from distinct.values()


def counted_dates(number: Term) -> Iterator[Term]:
    """The dates that a bare number can stand for."""
    for low, high, code, words in (
        (1, 12, "Date(month=int({0}))", "the month numbered by {0}"),
        (
            1e4,
            1e5,
            "add_days(Date(year=1899, month=12, day=30), int({0}))",
            "{0} as a sheet's date",
        ),
        (
            1e8,
            1e10,
            "add_days(Date(year=1970, month=1, day=1), int({0}) // 86400)",
            "Unix time {0}",
        ),
    ):
        if all(low <= value <= high for value in number.values):
            yield from _applied([Op(code, words, 2.5, (), "date")], number)


def moved_dates(date: Term, outputs: Values) -> Iterator[Term]:
    """`date` moved by days or months, or to an end of its week or month, as in the outputs."""
    for order, nth in product(("mdy", "dmy"), (0, -1)):
        shown = Op(_READ_DATE, "", 0, (order, nth, 30)).run(outputs)
        if not shown or _agree(date.values, shown):
            continue
        ops = [Op("month_end({0})", "the end of the month of {0}", 2, (), "date")]
        for first, name in ((0, "Monday"), (6, "Sunday")):
            for day, end in ((0, "first"), (6, "last"), (4, "fifth")):
                code = f"add_days({{0}}, {day} - (calendar({{0}}).weekday() - {first}) % 7)"
                ops.append(
                    Op(code, f"the {end} day of the week from {name} of {{0}}", 2.5, (), "date")
                )
        for unit, code in (
            ("day", "(calendar({0}) - calendar({1})).days"),
            ("month", "({0}['year'] - {1}['year']) * 12 + {0}['month'] - {1}['month']"),
        ):
            if len(shown) > 1 and (gaps := Op(code, "", 0).run(shown, date.values)):
                words = f"{{0}} plus {{1}} {unit}(s)"
                ops.append(Op(f"add_{unit}s({{0}}, {{1}})", words, 3, gaps[:1], "date"))
        yield from (term for term in _applied(ops, date) if _agree(term.values, shown))


def date_numbers(found: Sequence[Term]) -> Iterator[Term]:
    for date in found[:2]:
        yield from _applied([Op("Decimal({0}['year'])", "the year of {0}", 1.5)], date)
    between = Op("Decimal((calendar({0}) - calendar({1})).days)", "the days from {1} to {0}", 1.5)
    yield from filter(None, (between(*pair) for pair in permutations(found[:6], 2)))


def date_parts(date: Term, outputs: Values) -> Iterator[Term]:
    ops = [Op(code, f"the {what} of {{0}}", cost) for code, what, cost in _WRITTEN]
    padding = padding_cost(TIME.sub(" ", " ".join(outputs)), by_default=r"\d{4}[-/.]?\d\d|\d\.\d")
    for code, what, cost in _NUMBERED:
        ops.append(Op(f"str({code})", f"the {what} of {{0}}", cost + max(-padding, 0)))
        ops.append(
            Op(f"str({code}).zfill(2)", f"the two-digit {what} of {{0}}", cost + max(padding, 0))
        )
    return _applied(ops, date)


def time_parts(time: Term) -> Iterator[Term]:
    ops = (
        Op("show_time({0}, {1})", f"the {what} of {{0}}", 1.6, (at,)) for at, what in _TIME_PARTS
    )
    return _applied(ops, time)


def padding_cost(text: str, by_default: str) -> float:
    """What a leading zero costs over none: a format tends to pad all its numbers or none."""
    padded, bare = (bool(re.search(rf"(?<![\d:']){form}(?!\d)", text)) for form in (r"0\d", r"\d"))
    return 0.8 * (bare - padded) or (-0.2 if re.search(by_default, text) else 0.2)


def _date(order: str, how: str, nth: int, pivot: int, cost: float) -> Op:
    words = f"the {ordinal(nth) + ' ' if nth else ''}date in {{0}} ({how})"
    return Op(_READ_DATE, words, 0.6 + cost, (order, nth, pivot), "date")


def _agree(found: Sequence[Date], shown: Sequence[Date]) -> bool:
    return all(part.items() <= date.items() for date, part in zip(found, shown, strict=True))


def _applied(ops: Iterable[Op], term: Term) -> Iterator[Term]:
    return filter(None, (op(term) for op in ops))
