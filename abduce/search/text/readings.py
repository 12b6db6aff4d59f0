"""The numbers, times and dates that the inputs hold, and the parts of a date as text."""

import re
from collections.abc import Iterator
from itertools import permutations, product

from abduce.search.text.primitives.dates import TIME
from abduce.search.text.primitives.numbers import read_numbers
from abduce.search.text.term import Op, Term, Values, applied, indices

_PIVOTS = {30: 0.0, 69: 0.4, 100: 1.5, 0: 1.5}
_NUMBERED = [
    ("{0}['day']", "day of {0}", 0.7),
    ("{0}['month']", "month number of {0}", 0.7),
    ("calendar({0}).isocalendar().week", "ISO week of {0}", 2.5),
]
_WRITTEN = [
    Op("str({0}['year'])", "the year of {0}", 0.6),
    Op("str({0}['year'])[2:]", "the two-digit year of {0}", 0.9),
    Op("MONTHS[{0}['month'] - 1]", "the month of {0}", 0.7),
    Op("MONTHS[{0}['month'] - 1][:3]", "the short month of {0}", 0.7),
    Op("weekday_name({0})", "the weekday of {0}", 0.9),
    Op("weekday_name({0})[:3]", "the short weekday of {0}", 0.9),
    Op("with_suffix({0}['day'])", "the ordinal day of {0}", 0.9),
    Op("str(({0}['month'] + 2) // 3)", "the quarter of {0}", 1.5),
    Op("with_suffix(({0}['month'] + 2) // 3)", "the ordinal quarter of {0}", 1.8),
    Op("str(({0}['day'] + 6) // 7)", "the week within the month of {0}", 2.8),
    Op("str(calendar({0}).isoweekday())", "the weekday, with Monday as 1, of {0}", 3.0),
    Op("str(calendar({0}).timetuple().tm_yday)", "the day within the year of {0}", 2.5),
]
_FIELDS = {"{h24}": "hour", "{m}": "minute", "{s}": "second", "{A}M": "AM or PM"}
_FIELDS |= {"{m:02}": "two-digit minute", "{s:02}": "two-digit second"}
_TIME_PARTS = [Op("show_time({0}, {1})", f"the {w} of {{0}}", 1.6, f) for f, w in _FIELDS.items()]
_MOVES = [Op("month_end({0})", "the end of the month of {0}", 1)] + [
    Op("add_days({0}, {2} - (calendar({0}).weekday() - {1}) % 7)", words, 1.2, first, day)
    for (first, name), day in product(((0, "Monday"), (6, "Sunday")), (0, 4, 6))
    for words in [f"day {day + 1} of the week, from {name}, of {{0}}"]
]
_YEAR = Op("Decimal({0}['year'])", "the year of {0}", 1.5)
_DAYS = Op("Decimal((calendar({0}) - calendar({1})).days)", "the days from {1} to {0}", 1.5)
_COUNTED = [
    (1, 12, Op("Date(month=int({0}))", "month {0}", 2.5)),
    (1e4, 1e5, Op("add_days(Date(year=1899, month=12, day=30), int({0}))", "serial date {0}", 2)),
    (1e8, 1e10, Op("add_days(Date(year=1970, month=1, day=1), int({0}/86400))", "epoch {0}", 2)),
]


class Readings:
    """What the columns can be read as. The first `real` probes are the task's own inputs."""

    def __init__(self, columns: list[Term], outputs: Values, real: int):
        columns = [column for column in columns if max(map(len, column.values)) < 2000]
        self.numbers = [term for column in columns for term in numbers(column)]
        self.times = [term for column in columns for term in _times(column)]
        dates = [term for column in columns for term in _dates(column, real)]
        self.parts = [part for time in self.times for part in applied(_TIME_PARTS, time)]
        plain = [number for number in self.numbers if number.cost < 2]
        self.numbers += self.times
        self.numbers += [year for date in dates[:2] for year in applied([_YEAR], date)]
        self.numbers += [n for pair in permutations(dates[:6], 2) for n in applied([_DAYS], *pair)]
        for number in plain:
            ops = (op for low, high, op in _COUNTED if all(low <= n <= high for n in number.values))
            dates += applied(ops, number)
            self.parts += applied([Op("with_suffix(int({0}))", "{0} as an ordinal", 1.5)], number)
            for unit, size in (("seconds", 1), ("minutes", 60), ("hours", 3600)):
                as_time = Op("({0} * {1})", f"{{0}} {unit}", 2, size)
                self.times += applied([as_time] * (":" in outputs[0]), number)
        for date in dates + list(_moved(dates[:8], outputs)):
            self.parts += _date_parts(date, outputs)


def numbers(column: Term) -> Iterator[Term]:
    only = 0.6 + any(re.search(r"[^\W\d]{2}", value) for value in column.values)
    for point, price, how in ((".", 0, ""), (",", 1.3, " (with a decimal comma)")):
        count = min(len(read_numbers(value[:2000], point)) for value in column.values)
        if count and (point == "." or "," in "".join(column.values + column.probed)):
            ops = [Op("read_number({0}, {1})", "the number in {0}" + how, only + price, point)]
            for at, nth, cost in indices(count, 3):
                words = f"the {nth} number in {{0}}{how}"
                ops.append(Op("read_numbers({0}, {1})[{2}]", words, 2.2 + price + cost, point, at))
            for total in ("sum", "max", "min") if count > 1 and point == "." else ():
                ops.append(Op(f"Decimal({total}(read_numbers({{0}})))", f"the {total} of {{0}}", 4))
            yield from applied(ops, column)


def padding_cost(text: str, padded_by_default: bool) -> float:
    """What a leading zero costs over none: a format tends to pad all its numbers or none."""
    padded, bare = (bool(re.search(rf"(?<![\d:']){form}(?!\d)", text)) for form in (r"0\d", r"\d"))
    return 0.8 * (bare - padded) or (-0.2 if padded_by_default else 0.2)


def _times(column: Term) -> list[Term]:
    count = min(len(TIME.findall(value)) for value in column.values)
    which = indices(count, 2) if count > 1 else [(0, "first", 0.0 if count else 2.0)]
    ops = (Op("read_time({0}, {1})", f"the {n} time in {{0}}", 0.6 + c, at) for at, n, c in which)
    return applied(ops, column)


def _dates(column: Term, real: int) -> list[Term]:
    """Every reading that differs somewhere, so that an ambiguous day and month make rivals."""

    def read(order: str, at: int, cost: float, pivot: int = 30) -> list[Term]:
        words = f"the {('first', 'second', 'last')[at]} date in {{0}} ({order} order)"
        code = "read_date({0}, {1}, {2}, {3})"
        return applied([Op(code, words, 0.6 + cost + _PIVOTS[pivot], order, at, pivot)], column)

    found: list[Term] = []
    cells = " ".join(column.values + column.probed[:real])
    dotted = bool(re.search(r"\d\.\d\d?\.\d", cells))
    orders = {"mdy": 0.2 * dotted, "dmy": 0.1, "ymd": 1.2, "myd": 1.4, "ym": 1.5}
    for at, price in ((0, 0), (1, 0.4), (-1, 1.2)):
        terms = [term for order, cost in orders.items() for term in read(order, at, price + cost)]
        # Orders mix only where no one order will do. Dots mostly mean day first.
        most = min((term.probed[:real].count(None) for term in terms), default=real + 1)
        most -= not (dotted and "/" in cells)
        terms += [t for t in read("any", at, price - 0.1) if t.probed[:real].count(None) <= most]
        found += sorted(terms, key=lambda term: term.cost)
    for term, pivot in product(found[:2], list(_PIVOTS)[1:]):
        found += read(str(term.op.constants[0]), 0, term.cost - 0.6, pivot)
    for term in found:
        term.cost += 0.8 * (3 - max(map(len, term.values)))
    return list({repr((term.values, term.probed)): term for term in reversed(found)}.values())[::-1]


def _moved(dates: list[Term], outputs: Values) -> Iterator[Term]:
    """Dates moved by some days, or to an end of their week or month, as in the outputs."""
    for order, at in product(("mdy", "dmy"), (0, -1)) if dates else ():
        shown = Op("read_date({0}, {1}, {2})", "", 0, order, at).run(outputs) or ()
        for date in dates if shown else ():
            gap, *others = _DAYS.run(shown, date.values) or (0,)
            shift = Op("add_days({0}, {1})", "{0} plus {1} day(s)", 1.5, int(gap))
            for term in applied(_MOVES + [shift] * bool(gap and others), date):
                if all(a.items() <= b.items() for a, b in zip(shown, term.values, strict=True)):
                    yield term


def _date_parts(date: Term, outputs: Values) -> list[Term]:
    text = TIME.sub(" ", " ".join(output[:200] for output in outputs))
    padding = padding_cost(text, bool(re.search(r"\d{4}[-/.]?\d\d|\d\.\d", text)))
    ops = list(_WRITTEN)
    for code, what, cost in _NUMBERED:
        ops.append(Op(f"str({code})", f"the {what}", cost + max(-padding, 0)))
        ops.append(Op(f"str({code}).zfill(2)", f"the two-digit {what}", cost + max(padding, 0)))
    return applied(ops, date)
