"""The dates that the inputs hold, moved as the outputs suggest, and their parts as text."""

import re
from collections.abc import Iterator
from itertools import accumulate, compress, product
from os.path import commonprefix

from abduce.search.text.cuts import ATOM, literal_cost, padding_cost
from abduce.search.text.primitives.dates import MONTH, MONTHS, TIME, Date
from abduce.search.text.quantities import time_pieces
from abduce.search.text.term import Op, Term, Values, applied, attempt

_PIVOTS = {30: 0.0, 69: 0.4, 100: 1.5, 0: 1.5}
_NUMBERED = [
    ("{0}['day']", "day of {0}", 0.7, "day"),
    ("{0}['month']", "month number of {0}", 0.7, "month"),
    ("calendar({0}).isocalendar().week", "ISO week of {0}", 2.5, "week"),
]
# A week at the turn of a year may belong to the other one.
ISO_YEARS = {
    Op("str({0}['year'])", "the year of {0}", 0.6): Op(
        "str(calendar({0}).isocalendar().year)", "the ISO year of {0}", 3
    ),
    Op("str({0}['year'])[2:]", "the two-digit year of {0}", 0.9): Op(
        "str(calendar({0}).isocalendar().year)[2:]", "the two-digit ISO year of {0}", 3.3
    ),
}
_WRITTEN = [
    *ISO_YEARS,
    *ISO_YEARS.values(),
    Op("MONTHS[{0}['month'] - 1]", "the month of {0}", 0.7),
    Op("MONTHS[{0}['month'] - 1][:3]", "the short month of {0}", 0.7),
    Op("weekday_name({0})", "the weekday of {0}", 0.9),
    Op("weekday_name({0})[:3]", "the short weekday of {0}", 0.9),
    Op("with_suffix({0}['day'])", "the ordinal day of {0}", 0.9),
    Op("str(({0}['month'] + 2) // 3)", "the quarter of {0}", 1.5),
    Op("with_suffix(({0}['month'] + 2) // 3)", "the ordinal quarter of {0}", 1.8),
    Op("str(({0}['month'] + 5) // 6)", "the half-year of {0}", 2.0),
    Op("str({0}['year'] + 1)[2:]", "the two-digit year after {0}", 2.2),
    Op("str(({0}['day'] + 6) // 7)", "the week within the month of {0}", 2.8),
    Op("str(calendar({0}).isoweekday())", "the weekday, with Monday as 1, of {0}", 3.0),
    Op("str(calendar({0}).timetuple().tm_yday)", "the day within the year of {0}", 2.5),
    Op("format(calendar({0}), '%j')", "the three-digit day within the year of {0}", 2.6),
    Op("MONTHS[({0}['month'] - 1) // 3 * 3][:3]", "the first month of the quarter of {0}", 2.2),
    Op("MONTHS[({0}['month'] + 2) // 3 * 3 - 1][:3]", "the last month of the quarter of {0}", 2.2),
]
_OTHER_DATES = [
    Op("read_quarter({0})", "the first day of the quarter in {0}", 1.2, name="date"),
    Op("read_ordinal_date({0})", "the date of the year and day in {0}", 2, name="date"),
]
# Columns that are dates only when spelled another way. Spreadsheets drop leading zeros.
_RESPELLINGS = {
    r"\d{7,8}": Op("{0}.zfill(8)", "{0} as eight digits", 0.4),
    r"\d{5,6}": Op("{0}.zfill(6)", "{0} as six digits", 0.8),
    r"\d{3,4}": Op("({0}[:-2] + '/' + {0}[-2:])", "{0}, parted before its last two digits,", 1),
    r"\d\d?\.\d\d?\.?": Op("{0}.strip('.').replace('.', '/')", "{0}", 0.6),
}
_QUARTER = "add_months(Date({0}, day=1), {1} - ({0}['month'] - 1) % 3)"
_WEEK = "add_days({0}, {2} - (calendar({0}).weekday() - {1}) % 7)"
_MOVES = [
    Op("month_end({0})", "the end of the month of {0}", 1, name="moved"),
    Op(_QUARTER, "the start of the quarter of {0}", 1.4, 0, name="moved"),
    Op(f"month_end({_QUARTER})", "the end of the quarter of {0}", 1.4, 2, name="moved"),
] + [
    Op(_WEEK, f"day {day + 1} of the week, from {name}, of {{0}}", 1.2, first, day, name="moved")
    for (first, name), day in product(((0, "Monday"), (6, "Sunday")), (0, 4, 6))
]
_MOVES_BY = [
    Op(f"add_{unit}({{0}}, {sign}int({{1}}))", f"{{0}} {how} {{1}} {unit}", 1, name="moved")
    for unit, (sign, how) in product(("days", "months"), (("", "plus"), ("-", "minus")))
]
CALENDAR = Op("calendar({0})", "{0}", 0)
DAYS = Op("Decimal((calendar({0}) - calendar({1})).days)", "the days from {1} to {0}", 1.5)
SPANS = [
    DAYS,
    Op("Decimal(months_between({1}, {0}) // 12)", "the whole years from {1} to {0}", 1.3),
    Op("Decimal({0}['year'] - {1}['year'])", "the calendar years from {1} to {0}", 1.8),
    Op("Decimal(months_between({1}, {0}))", "the whole months from {1} to {0}", 1.8),
    Op(
        "Decimal(({0}['year'] - {1}['year']) * 12 + {0}['month'] - {1}['month'])",
        "the calendar months from {1} to {0}",
        2,
    ),
]
_MONTHS = Op("({0}['year'] - {1}['year']) * 12 + {0}['month'] - {1}['month']", "", 0)
CARRY = Op("carry({0}, {1})", "{0}, carried over midnight by {1}", 0, name="moved")


def dates_in(columns: list[Term], real: int) -> list[Term]:
    """The dates in single cells, and those spread over three columns, cheapest first."""
    texts = list(columns)
    for column, (form, op) in product(columns, _RESPELLINGS.items()):
        cells = column.values + column.probed[:real]
        if all(re.fullmatch(form, value) for value in column.values) and op.run(cells) != cells:
            texts += applied([op], column)
    for three in zip(columns, columns[1:], columns[2:], strict=False):
        if all(value.isalnum() for column in three for value in column.values):
            texts += applied([Op("'/'.join([{0}, {1}, {2}])", "{0}, {1} and {2}", 1)], *three)
    others = [term for column in columns for term in applied(_OTHER_DATES, column)]
    found = [term for text in texts for term in _readings(text, real)] + others
    return sorted(found, key=lambda term: term.cost)


def _readings(column: Term, real: int) -> list[Term]:
    """Every reading that differs somewhere, so that an ambiguous day and month make rivals."""

    def read(order: str, at: int, cost: float, pivot: int = 30) -> list[Term]:
        words = f"the {('first', 'second', 'last')[at]} date in {{0}} ({order} order)"
        code, cost = "read_date({0}, {1}, {2}, {3})", 0.6 + cost + _PIVOTS[pivot]
        return applied([Op(code, words, cost, order, at, pivot, name="date", role="order")], column)

    found: list[Term] = []
    cells = " ".join(filter(None, column.values + column.probed[:real]))
    dotted = bool(re.search(r"\d\.\d\d?\.\d", cells))
    orders = {"mdy": 0.2 * dotted, "dmy": 0.1, "ymd": 1.2, "myd": 1.4, "ym": 1.5}
    for at, price in ((0, 0), (1, 0.4), (-1, 1.2)):
        terms = [term for order, cost in orders.items() for term in read(order, at, price + cost)]
        if not terms and not read("any", at, 0):
            break
        # Orders mix only where no one order will do. Dots mostly mean day first.
        most = min((term.probed[:real].count(None) for term in terms), default=real + 1)
        most -= not (dotted and "/" in cells)
        mixed = read("any", at, price - 0.1) + read("any dmy", at, price)
        terms += [term for term in mixed if term.probed[:real].count(None) <= most]
        found += sorted(terms, key=lambda term: term.cost)
    for term, pivot in product(found[:2], list(_PIVOTS)[1:]):
        found += read(str(term.op.constants[0]), 0, term.cost - 0.6, pivot)
    for term in found:
        term.cost += 0.8 * (3 - max(map(len, term.values)))
    return list({repr((term.values, term.probed)): term for term in reversed(found)}.values())


def moved(dates: list[Term], numbers: list[Term], outputs: Values) -> Iterator[Term]:
    """Dates moved by days or months, or to an end of their week, month or quarter, as shown."""
    readers = [Op("read_date({0}, {1}, {2})", "", 0, o, n) for o in ("mdy", "dmy") for n in (0, -1)]
    shown = {repr(found): found for op in readers if (found := op.run(outputs))} if dates else {}
    if all(re.search(rf"{MONTH} \d\d? ?[-–]|[-–] ?\d\d? {MONTH}", y, re.I) for y in outputs):
        yield from (term for date in dates[:1] for term in applied(_MOVES, date))  # a range
    for goals, date in product(shown.values(), dates):
        goals = _in_nearest_year(goals, date.values)
        if _agree(goals, date.values):
            continue
        ops = list(_MOVES)
        for unit, measure, cost in (("day", DAYS, 1.5), ("month", _MONTHS, 1.4)):
            gap, *others = measure.run(goals, date.values) or (0,)
            if gap and others:
                code, words = f"add_{unit}s({{0}}, {{1}})", f"{{0}} plus {{1}} {unit}(s)"
                ops.append(Op(code, words, cost, int(gap), name="moved"))
        terms = applied(ops, date) + [term for n in numbers for term in applied(_MOVES_BY, date, n)]
        yield from (term for term in terms if _agree(goals, term.values))


def carried(dates: list[Term], times: list[Term], outputs: Values) -> Iterator[Term]:
    """Dates that follow the outputs' shifted or rounded time over midnight."""
    if not (dates and times and all(found := list(map(TIME.search, outputs)))):
        return
    rest = tuple(match.string[match.start() :] for match in found if match)
    pieces: list[Term] = attempt(list, time_pieces(times, rest)) or []
    fitting = [piece for piece in pieces if all(map(str.startswith, rest, piece.values))]
    longest = max((len(piece.values[0]) for piece in fitting), default=0)
    whole = (piece.operands[0] for piece in fitting if len(piece.values[0]) == longest)
    ranked = sorted(whole, key=lambda time: time.cost)
    if ranked and not ranked[0].op.code.startswith("read_time"):
        for time, date in product(list({time.key: time for time in ranked}.values())[:4], dates):
            for term in applied([CARRY], date, time):
                # The time is paid for where it is written, and a carry is likelier than none.
                term.cost = date.cost - 0.2 + time.cost / 100
                yield term


def writers(outputs: Values) -> list[Op]:
    """The ways to write a part of a date."""
    text = TIME.sub(" ", " ".join(output[:200] for output in outputs))
    padding = padding_cost(text, bool(re.search(r"\d{4}[-/.]?\d\d|\d\.\d", text)))
    if abs(padding) < 1 and all(re.fullmatch(rf"{MONTH} \d\d", y, re.I) for y in outputs):
        padding = 1.1  # People write "Feb 5".
    ops = [*_WRITTEN, *_fiscal(0.6 if re.search(r"(?i)\bFY|fiscal", text) else 2.6)]
    for code, what, cost, role in _NUMBERED:
        ops.append(Op(f"str({code})", f"the {what}", cost + max(-padding, 0), role=role))
        ops.append(
            Op(f"str({code}).zfill(2)", f"the two-digit {what}", cost + max(padding, 0), role=role)
        )
    return ops


def _fiscal(cost: float) -> Iterator[Op]:
    """The years and quarters of a year that begins in April, July or October."""
    for first in (4, 7, 10):
        of = f"of {{0}}, in a year that begins in {MONTHS[first - 1]}"
        year = "str({0}['year'] + ({0}['month'] >= {1}))"
        yield Op(year, f"the closing year {of}", cost + 0.4, first)
        yield Op(year + "[2:]", f"the two-digit closing year {of}", cost + 0.7, first)
        yield Op("str(({0}['month'] - {1}) % 12 // 3 + 1)", f"the quarter {of}", cost + 1.2, first)


def parts(date: Term, ops: list[Op], outputs: Values) -> Iterator[Term]:
    """The parts of `date` that the outputs may hold. Only a name or a year is ever cut short."""
    folded = [output.casefold() for output in outputs]
    for term in applied(ops, date):
        may_be_cut = term.values[0].isalpha() or "['year'])" in term.op.code
        starts = [value[:1].casefold() for value in term.values] if may_be_cut else term.values
        if all(map(str.__contains__, folded, starts)):
            yield term


def optional_pieces(date: Term, ops: list[Op], rest: Values) -> Iterator[Term]:
    """Parts that only some of the dates have: left out with their punctuation, or stood in for."""
    for part in ("day", "month", "year"):
        has = [part in value for value in date.values]
        if all(has) or not any(has):
            continue
        present, lacking = list(compress(rest, has)), compress(rest, (not held for held in has))
        stand_ins = list(accumulate(ATOM.findall(commonprefix(list(lacking))[:24])))  # noqa: RUF071
        lead = _punctuation(present)
        for op in (op for op in ops if repr(part) in op.code and op.cost < 2):
            starts = [lead + text for text in op.run(tuple(compress(date.values, has))) or ()]
            if starts and all(map(str.startswith, present, starts)):
                trail = _punctuation(list(map(str.removeprefix, present, starts)))
                for after, instead in dict.fromkeys(product(("", trail), ("", *stand_ins))):
                    yield from applied([_optional(op, part, lead, after, instead)], date)


def _optional(op: Op, part: str, before: str, after: str, instead: str) -> Op:
    code = "{1} + " * bool(before) + op.code + " + {2}" * bool(after)
    words = "{1} and " * bool(before) + op.words + " and {2}" * bool(after)
    words += f" if it has a {part}" + ", or else {3}" * bool(instead)
    cost = op.cost + 0.8 + literal_cost(before + after + instead) / 2
    code = f"({code} if {part!r} in {{0}} else {{3}})"
    return Op(code, f"({words})", cost, before, after, instead)


def _punctuation(texts: list[str]) -> str:
    """The punctuation with which all `texts` begin."""
    return re.split(r"\w", commonprefix(texts))[0]  # noqa: RUF071


def _in_nearest_year(shown: Values, dates: Values) -> Values:
    """The `shown` dates, with a year where they have only a month and a day."""

    def dated(some: Date, date: Date) -> Date:
        if some.keys() != {"month", "day"} or len(date) < 3:
            return some
        return Date(some, year=date["year"] + round((date["month"] - some["month"]) / 12))

    return tuple(map(dated, shown, dates))


def _agree(shown: Values, dates: Values) -> bool:
    return all(some.items() <= date.items() for some, date in zip(shown, dates, strict=True))
