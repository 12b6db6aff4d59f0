"""The numbers, times and dates that the inputs hold, and what can be written from them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations, product

from abduce.search.guard import is_missing
from abduce.search.text import dating
from abduce.search.text.formulas import combined, derived
from abduce.search.text.primitives.dates import DATES, TIME
from abduce.search.text.primitives.numbers import magnitude, read_numbers
from abduce.search.text.quantities import number_pieces, time_pieces
from abduce.search.text.term import Op, Term, Values, applied, attempt, indices

_FIELDS = {"{h24}": "hour", "{m}": "minute", "{s}": "second", "{A}M": "AM or PM"}
_FIELDS |= {"{m:02}": "two-digit minute", "{s:02}": "two-digit second"}
_TIME_PARTS = [Op("show_time({0}, {1})", f"the {w} of {{0}}", 1.6, f) for f, w in _FIELDS.items()]
_DATE = re.compile(rf"(?!\d+$){DATES[0]}", re.IGNORECASE)
_YEAR = Op("Decimal({0}['year'])", "the year of {0}", 1.5)
_SINCE = "add_days(Date(year={1}, month={2}, day={3}), int({0} / {4}))"
_COUNTED = [
    (1, 12, Op("Date(month=int({0}))", "month {0}", 2.5)),
    (1e4, 1e5, Op(_SINCE, "serial date {0}", 2, 1899, 12, 30, 1, name="moved")),
]
_UNIX = {
    size: Op("from_unix({0}, {1})", f"the moment of {{0}} Unix {unit}", 0.8, size, name="moment")
    for size, unit in ((1, "seconds"), (1000, "milliseconds"), (10**6, "microseconds"))
}
_ELAPSED = Op(
    "((calendar({2}) - calendar({0})).days * 86400 + {3} - {1})",
    "the seconds from {0} at {1} to {2} at {3}",
    0.1,
    role="duration",
)
_SCALED = "({0} / {1} ** magnitude({0}, {1}))", "{0} in its largest power of {1}"
_SCALE = "{2}[magnitude({0}, {1})]", "the one of {2} that suits {0}"
_BYTES = ("B", "KB", "MB", "GB", "TB")
_SCALES = {
    1000: [("", "K", "M", "B", "T"), ("B", "kB", *_BYTES[2:]), _BYTES, ("", "k", "M", "G", "T")],
    1024: [_BYTES, ("B", "KiB", "MiB", "GiB", "TiB"), ("", "K", "M", "G", "T")],
}


class Readings:
    """What the columns can be read as. The first `real` probes are the task's own inputs."""

    def __init__(self, columns: list[Term], outputs: Values, real: int):
        columns = [column for column in columns if max(map(len, column.values)) < 2000]
        # Sums on a date's day or month would run past their ends.
        undated = [c for c in columns if not all(map(_DATE.fullmatch, c.values))]
        self.numbers = [term for column in undated for term in numbers(column)]
        moments = [moment for number in self.numbers for moment in _moments(number, outputs)]
        self.times = [term for column in columns + moments for term in times(column)]
        dates = dating.dates_in(columns + moments, real)
        self.parts = [part for time in self.times for part in applied(_TIME_PARTS, time)]
        self.parts += moments
        plain = [number for number in self.numbers if number.cost < 2]
        self.numbers += [time for time in self.times if time.cost < 2.5]
        self.numbers += [year for date in dates[:2] for year in applied([_YEAR], date)]
        self.numbers += [number for column in columns for number in _hexadecimal(column)]
        for pair in permutations(dates[:8], 2):
            if pair[0].values != pair[1].values and _are_apart(*pair):
                self.numbers += applied(dating.SPANS, *pair)
        elapsed = _elapsed(dates[:6], self.times)
        self.numbers += elapsed
        self.times += elapsed
        for number in plain:
            ops = (op for low, high, op in _COUNTED if all(low <= n <= high for n in number.values))
            dates += applied(ops, number)
            self.parts += applied([Op("with_suffix(int({0}))", "{0} as an ordinal", 1.5)], number)
            for unit, size in (("seconds", 1), ("minutes", 60), ("hours", 3600)):
                as_time = Op("({0} * {1})", f"{{0}} {unit}", 2, size, role="duration")
                self.times += applied([as_time] * bool(TIME.search(outputs[0])), number)
        self.derived = combined(self.numbers) + derived(self.numbers)
        for number, (base, namings) in product(plain, _SCALES.items()):
            if len({magnitude(value, base) for value in number.values}) > 1:
                self.derived += applied([Op(*_SCALED, 1.5, base, role="scale")], number)
                self.parts += applied((Op(*_SCALE, 1.5, base, n) for n in namings), number)
        self.writers = dating.writers(outputs) if dates else []
        self.partial = [date for date in dates if len(set(map(frozenset, date.values))) > 1][:4]
        carried = dating.carried(dates[:2], [t for t in self.times if t.op.name], outputs)
        for date in [*dates, *dating.moved(dates[:3], plain, outputs), *carried]:
            self.parts += dating.parts(date, self.writers, outputs)

    def pieces(self, rest: Values) -> list[Term]:
        """Numbers, times and optional parts of dates, formatted as at the start of `rest`."""
        found: list[Term] = attempt(list, number_pieces(self.numbers, self.derived, rest)) or []
        found += attempt(list, time_pieces(self.times, rest)) or []
        for date in self.partial:
            found += dating.optional_pieces(date, self.writers, rest)
        return found


def _moments(number: Term, outputs: Values) -> list[Term]:
    if number.cost > 1 or all(output.isdigit() and len(output) > 8 for output in outputs):
        return []
    sizes = (size for size in _UNIX if all(10**8 <= n / size < 10**10 / 2 for n in number.values))
    return applied(map(_UNIX.__getitem__, sizes), number)


def _are_apart(one: Term, other: Term) -> bool:
    """Whether two dates are read alike, and are not two readings of the same one."""
    ours, theirs = one.op.constants, other.op.constants
    is_same = one.places == other.places and ours[1:2] == theirs[1:2]
    return not is_same and (ours[2:] == theirs[2:] or not (ours and theirs))


def _elapsed(dates: list[Term], clocks: list[Term]) -> list[Term]:
    """The seconds between two cells that each hold a date and a time."""
    moments = [(d, t) for d, t in product(dates, clocks) if d.places == t.places and t.cost < 1]
    pairs = (pair for pair in permutations(moments, 2) if pair[0][0].places != pair[1][0].places)
    found = [term for start, end in pairs for term in applied([_ELAPSED], *start, *end)]
    return [replace(term, cost=term.cost - 0.8) for term in found]


def _hexadecimal(column: Term) -> list[Term]:
    """A number in base 16, and each of its bytes."""
    found = [re.fullmatch(r"(?:#|0x)?([\da-f]{2,12})", value, re.I) for value in column.values]
    if not all(found) or not re.search("(?i)[a-f]", "".join(column.values)):
        return []
    ops = [Op("Decimal(int({0}.lstrip('#'), 16))", "{0} read as hexadecimal", 1.8)]
    code = "Decimal(int(groups({0}.lstrip('#'), 2)[{1}], 16))"
    ops += [Op(code, f"byte {at + 1} of {{0}}", 1.8, at) for at in range(4)]
    return applied(ops, column)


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
    if any(map(is_missing, column.values)) and not all(map(is_missing, column.values)):
        code = "(Decimal(0) if is_missing({0}) else read_number({0}))"
        yield from applied(
            [Op(code, "the number in {0}, or 0", 1.2, name="number", role="or zero")], column
        )
    units = (re.findall(r"\d ?([kmgbt]|$)", value.lower())[-1:] for value in column.values)
    if len({unit for last in units for unit in last}) > 1:
        for base in _SCALES:
            words = "the number in {0}, with K as {1}"
            yield from applied([Op("read_scaled({0}, {1})", words, 2, base, name="number")], column)


def times(column: Term) -> list[Term]:
    count = min(len(TIME.findall(value)) for value in column.values)
    which = indices(count, 2) if count > 1 else [(0, "first", 0.0 if count else 2.0)]
    ops = [Op("utc_time({0})", "the time in {0} as UTC", 1.5, name="time")]
    for at, nth, cost in which:
        words = f"the {nth} time in {{0}}"
        ops.append(Op("read_time({0}, {1})", words, 0.6 + cost, at, name="time"))
    if all(map(str.isdigit, column.values)) and 3 <= max(map(len, column.values)) <= 4:
        # As a number, 00:42 is 42.
        ops.append(Op("read_time({0}.zfill(4))", "the time in {0}", 2.5, name="time"))
    return applied(ops, column)
