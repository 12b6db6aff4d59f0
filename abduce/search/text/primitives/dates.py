"""Primitives on dates and times, with English names."""

import datetime
import re
from decimal import Decimal
from functools import lru_cache

_NAMES = "January February March April May June July August September October November December"
MONTHS = _NAMES.split()
MONTH = rf"(?<![a-z])(?:{'|'.join([*MONTHS, 'sept', *(name[:3] for name in MONTHS)])})(?![a-z])"
DAY = r"\d\d?(?:st|nd|rd|th)?(?!\d)"
YEAR = r"(?:\d{4}|['’]?\d\d(?!, \d{4}))(?!\d)"
GAP = r"(?! - )(?:[-\s,./_]|of|the){0,6}"
# A partial date counts only where there is no fuller one.
DATES = (
    (
        rf"(?<!\d)(?:\d{{4}}{GAP}{MONTH}{GAP}{DAY}|{DAY}{GAP}{MONTH}{GAP}{YEAR}"
        rf"|{MONTH}{GAP}{DAY}{GAP}{YEAR}|(?:\d{{4}}|\d\d?)([-/._ ]|\. )\d\d?\1{YEAR}"
        r"|\d{4}[-/._年] ?\d\d?[-/._月] ?\d\d?(?!\d)|\d{8}(?=(?:\d{4}|\d{6})?(?!\d)))"
    ),
    (
        rf"(?<!\d)(?:{DAY}{GAP}{MONTH}|{MONTH}{GAP}(?:{DAY}|{YEAR})|\d{{4}}{GAP}{MONTH}"
        r"|(?<![-/.])(?:\d\d?[-/. ]\d{4}|\d{4}[-/. ]\d\d?|\d\d?[-/]\d\d?|\d{6})(?![-/.]?\d))"
    ),
    rf"{MONTH}|^\d{{4}}$",
)
TIME = re.compile(
    r"(?:(?<![\d:])|(?<=\d{4}:))(\d\d?|^\d{3,6}(?=:\d\d:\d\d$))"
    r"(?=[:h]\d\d(?!\d)|:\d:|(?:\.\d\d)? ?[ap]\.?m?\b(?<!\d a))"
    r"(?:[:.h](\d\d?))?(?::(\d\d?(?:\.\d+)?))?(?: ?([ap])\.?m?\b)?(?: (?:UTC|GMT|[A-Z][SD]T)\b)?",
    re.IGNORECASE,
)


class Date(dict[str, int]):
    """Whichever of "year", "month" and "day" were written."""

    def __missing__(self, part: str) -> int:
        raise ValueError(f"the date has no {part}")


@lru_cache(maxsize=4096)
def written_dates(text: str) -> list[str]:
    text = TIME.sub(" ", text)
    found = ([match[0] for match in re.finditer(form, text, re.IGNORECASE)] for form in DATES)
    return next(filter(None, found), [])


def read_date(text: str, order: str = "mdy", nth: int = 0, pivot: int = 30) -> Date:
    """The nth date in `text`. Two-digit years below `pivot` are in the 2000s.

    `order` settles what the spelling does not. "any" is day first with dots or past the 12th,
    and "any dmy" wherever it can be.
    """
    written = written_dates(text)[nth]
    numbers, date = re.findall(r"['’]?\d+", written), Date()
    if len(written) == 8 and written.isdigit():
        year_first = "10" <= written[:2] <= "21" and "01" <= written[4:6] <= "12"
        numbers = re.findall("^....|.." if year_first else "....$|..", written)
    elif len(written) == 6 and written.isdigit():
        numbers = re.findall("^....|.." if order == "ym" else "..", written)
    if name := re.search(MONTH, written, re.IGNORECASE):
        date["month"] = [month[:3] for month in MONTHS].index(name[0][:3].title()) + 1
    # Of three short numbers, the order says which is the year, so that it can be refuted.
    largest_day = 99 if len(numbers) == 3 and "any" not in order else 31
    if "any" in order:
        first, second, *_ = (int(number[-2:]) for number in [*numbers, "0", "0"])
        order = (
            "dmy" if first > 12 or (second <= 12 and ("." in written or "d" in order)) else "mdy"
        )
    if year := next((item for item in numbers if len(item) > 2 or int(item) > largest_day), None):
        order = "md" if year == numbers[0] or len(numbers) == 2 else order
        numbers.remove(year)
        date["year"] = int(year.lstrip("'’"))
    parts = [{"y": "year", "m": "month", "d": "day"}[letter] for letter in order]
    unknown = [part for part in parts if part not in date]
    date.update(zip(unknown[: len(numbers)], map(int, numbers), strict=True))
    if date.get("year", 100) < 100:
        date["year"] += 2000 if date["year"] < pivot else 1900
    datetime.date(date.get("year", 2000), date.get("month", 1), date.get("day", 1))  # or raise
    return date


def read_quarter(text: str) -> Date:
    """The first day of a quarter such as Q3 2021, 2021-Q3 or 3Q21."""
    quarter = re.findall(r"(?i)q[1-4](?!\d)|[1-4]q", text)[0]
    (year,) = map(int, re.findall(r"\d+", text.replace(quarter, " ", 1)))
    return Date(year=year + 2000 * (year < 100), month=int(quarter.strip("qQ")) * 3 - 2, day=1)


def read_ordinal_date(text: str) -> Date:
    """A year and a day within it, such as 2024-065."""
    ((year, day),) = re.findall(r"^((?:19|20)\d\d)\D?([0-3]\d\d)$", text.strip())
    return add_days(Date(year=int(year), month=1, day=1), int(day) - 1)


def calendar(date: Date) -> datetime.date:
    return datetime.date(date["year"], date["month"], date["day"])


def add_days(date: Date, days: int) -> Date:
    moved = calendar(date) + datetime.timedelta(days)
    return Date(year=moved.year, month=moved.month, day=moved.day)


def month_end(date: Date) -> Date:
    next_month = add_days(Date(date, day=28), 4)
    return add_days(next_month, -next_month["day"])


def add_months(date: Date, months: int) -> Date:
    """A day that the new month lacks becomes its last."""
    year, month = divmod(date["year"] * 12 + date["month"] - 1 + months, 12)
    moved = Date(year=year, month=month + 1)
    return Date(moved, day=min(date["day"], month_end(moved)["day"])) if "day" in date else moved


def months_between(start: Date, end: Date) -> int:
    """Whole months, as in an age: the last one counts once its day has come."""
    months = (end["year"] - start["year"]) * 12 + end["month"] - start["month"]
    return months - (end["day"] < start["day"])


def from_unix(number: Decimal, per_second: int) -> str:
    """The date and time in UTC, to the second."""
    since = datetime.timedelta(seconds=int(number // per_second))
    return str(datetime.datetime(1970, 1, 1) + since)


def carry(date: Date, seconds: Decimal) -> Date:
    """The date on which a time falls that was moved past either midnight."""
    days = int(float(seconds) // 86400)
    return add_days(date, days) if days else date


def weekday_name(day: Date | str) -> str:
    """The weekday of a date, or the one that a text names."""
    names = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    if isinstance(day, Date):
        return names[calendar(day).weekday()]
    return [
        name for name in names if re.search(rf"\b{name[:3]}(\w*day|\w?s?)\b", day, re.IGNORECASE)
    ].pop()


def read_time(text: str, nth: int = 0) -> Decimal:
    """The nth time in `text`, in seconds since midnight."""
    text = re.sub(r"\bnoon", "12pm", text.lower()).replace("midnight", "12am")
    bare = r"(?:^|\d{8}[t_ ]?)(\d\d?)\.?(\d\d)(\d\d)?(?: ?([ap])m)?(?:z| ?hr?s?)?$"
    hours, minutes, seconds, half = (TIME.findall(text) or re.findall(bare, text))[nth]
    if int(minutes or 0) > 59 or Decimal(seconds or 0) >= 60:
        raise ValueError("not a time")
    hour = int(hours) % 12 + 12 * (half == "p" or int(hours) > 12) if half else int(hours)
    return hour * 3600 + int(minutes or 0) * 60 + Decimal(seconds or 0)


def utc_time(text: str) -> Decimal:
    """The time in `text` less its offset, such as +05:30."""
    zone = r":\d\d(?:\.\d+)? ?(?:Z|(?:UTC|GMT)?([-+])(\d\d):?(\d\d))"
    sign, hours, minutes = re.findall(zone, text)[0]
    return read_time(text) - (int(sign + hours) * 3600 + int(sign + minutes) * 60 if sign else 0)


def show_time(seconds: Decimal, layout: str) -> str:
    hours, rest = divmod(int(float(seconds) // 1), 3600)
    half = "A" if hours % 24 < 12 else "P"
    clocks = {"hours": hours, "h24": hours % 24, "h12": hours % 12 or 12}
    return layout.format(**clocks, m=rest // 60, s=rest % 60, A=half, a=half.lower())
