"""The numbers, times and dates that the inputs hold, and what can be written from them."""

import re
from collections.abc import Iterator
from itertools import permutations, product

from abduce.search.text import cuts, dating
from abduce.search.text.primitives.dates import TIME
from abduce.search.text.primitives.numbers import magnitude, read_numbers
from abduce.search.text.quantities import combined, derived, number_pieces, time_pieces
from abduce.search.text.term import Op, Term, Values, applied, attempt, indices

_FIELDS = {"{h24}": "hour", "{m}": "minute", "{s}": "second", "{A}M": "AM or PM"}
_FIELDS |= {"{m:02}": "two-digit minute", "{s:02}": "two-digit second"}
_TIME_PARTS = [Op("show_time({0}, {1})", f"the {w} of {{0}}", 1.6, f) for f, w in _FIELDS.items()]
_YEAR = Op("Decimal({0}['year'])", "the year of {0}", 1.5)
_SINCE = "add_days(Date(year={1}, month={2}, day={3}), int({0} / {4}))"
_COUNTED = [
    (1, 12, Op("Date(month=int({0}))", "month {0}", 2.5)),
    (1e4, 1e5, Op(_SINCE, "serial date {0}", 2, 1899, 12, 30, 1, name="moved")),
    (1e8, 1e10, Op(_SINCE, "the date of Unix time {0}", 2, 1970, 1, 1, 86400, name="moved")),
]
_SCALED = "({0} / {1} ** magnitude({0}, {1}))", "{0} in its largest power of {1}"
_SCALE = "{2}[magnitude({0}, {1})]", "the one of {2} that suits {0}"
_SCALES = [(1000, ("", "K", "M", "B", "T")), (1024, ("B", "KB", "MB", "GB", "TB"))]


class Readings:
    """What the columns can be read as. The first `real` probes are the task's own inputs."""

    def __init__(self, columns: list[Term], outputs: Values, real: int):
        columns = [column for column in columns if max(map(len, column.values)) < 2000]
        self.numbers = [term for column in columns for term in numbers(column)]
        self.times = [term for column in columns for term in _times(column)]
        dates = dating.dates_in(columns, real)
        self.parts = [part for time in self.times for part in applied(_TIME_PARTS, time)]
        self.parts += [part for column in columns for part in cuts.digit_groups(column, outputs)]
        plain = [number for number in self.numbers if number.cost < 2]
        self.numbers += self.times + [y for date in dates[:2] for y in applied([_YEAR], date)]
        for pair in permutations(dates[:8], 2):
            self.numbers += applied([dating.DAYS], *pair)
        for number in plain:
            ops = (op for low, high, op in _COUNTED if all(low <= n <= high for n in number.values))
            dates += applied(ops, number)
            self.parts += applied([Op("with_suffix(int({0}))", "{0} as an ordinal", 1.5)], number)
            for unit, size in (("seconds", 1), ("minutes", 60), ("hours", 3600)):
                as_time = Op("({0} * {1})", f"{{0}} {unit}", 2, size)
                self.times += applied([as_time] * bool(TIME.search(outputs[0])), number)
        self.derived = combined(self.numbers) + derived(self.numbers)
        for number, (base, names) in product(plain, _SCALES):
            if len({magnitude(value, base) for value in number.values}) > 1:
                self.derived += applied([Op(*_SCALED, 1.5, base)], number)
                self.parts += applied([Op(*_SCALE, 1.5, base, names)], number)
        self.writers = dating.writers(outputs) if dates else []
        self.partial = [date for date in dates if len(set(map(frozenset, date.values))) > 1][:4]
        carried = dating.carried(dates[:2], self.times, outputs)
        for date in [*dates, *dating.moved(dates[:3], plain, outputs), *carried]:
            self.parts += dating.parts(date, self.writers, outputs)

    def pieces(self, rest: Values) -> list[Term]:
        """Numbers, times and optional parts of dates, formatted as at the start of `rest`."""
        found: list[Term] = attempt(list, number_pieces(self.numbers, self.derived, rest)) or []
        found += attempt(list, time_pieces(self.times, rest)) or []
        for date in self.partial:
            found += dating.optional_pieces(date, self.writers, rest)
        return found


def numbers(column: Term) -> Iterator[Term]:
    only = 0.6 + any(re.search(r"[^\W\d]{2}", value) for value in column.values)
    for point, price, how in ((".", 0, ""), (",", 1.3, " (with a decimal comma)")):
        count = min(len(read_numbers(value[:2000], point)) for value in column.values)
        if count and (point == "." or "," in "".join(column.values + column.probed)):
            words = "the number in {0}" + how
            ops = [Op("read_number({0}, {1})", words, only + price, point, name="number")]
            for at, nth, cost in indices(count, 3):
                words = f"the {nth} number in {{0}}{how}"
                code = "read_numbers({0}, {1})[{2}]"
                ops.append(Op(code, words, 2.2 + price + cost, point, at, name="number"))
            for total in ("sum", "max", "min") if count > 1 and point == "." else ():
                ops.append(Op(f"Decimal({total}(read_numbers({{0}})))", f"the {total} of {{0}}", 4))
            yield from applied(ops, column)
    units = (re.findall(r"\d ?([kmgbt]|$)", value.lower())[-1:] for value in column.values)
    if len({unit for last in units for unit in last}) > 1:
        for base, _ in _SCALES:
            words = "the number in {0}, with K as {1}"
            yield from applied([Op("read_scaled({0}, {1})", words, 2, base, name="number")], column)


def _times(column: Term) -> list[Term]:
    count = min(len(TIME.findall(value)) for value in column.values)
    which = indices(count, 2) if count > 1 else [(0, "first", 0.0 if count else 2.0)]
    ops = [Op("utc_time({0})", "the time in {0} as UTC", 1.5, name="time")]
    for at, nth, cost in which:
        words = f"the {nth} time in {{0}}"
        ops.append(Op("read_time({0}, {1})", words, 0.6 + cost, at, name="time"))
    return applied(ops, column)
