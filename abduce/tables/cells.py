"""Rules read and write text. This is how typed cells become text, and answers become cells."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, TypeAlias

CellType: TypeAlias = Literal["text", "formula", "number", "date", "time", "duration", "boolean"]
"""What a column's examples are. formula: text that a spreadsheet would run, typed on purpose."""

UNREADABLE = "out of range"
MAX_ZEROS = 400
"""A number is written with an exponent only to spare more zeros than any float has."""

# A sign or @ alone starts amounts, phone numbers and handles. It takes a call or a link to harm.
FORMULA = re.compile(r"\s*(?:=|[-+@].*?(?:[A-Za-z]\d*\s*\(|[|!]))", re.DOTALL)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,300})(\.[0-9]+)?")
_DURATION = re.compile(r"(-?)([0-9]+):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]{1,6})?))?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.*)?")


class UnfitError(ValueError):
    """An answer cannot go into the file as it is. `instead` is a harmless form, if it has one."""

    def __init__(self, reason: str, instead: str = "") -> None:
        super().__init__(reason)
        self.instead = instead


def text_of(value: Any) -> str:
    """A cell as a person would type it: 3 for 3.0, ISO dates, 30:30:00, and "" if it is missing."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if math.isnan(value):
            return ""
        case float():  # the fewest digits that give this very number, with no exponent
            return f"{Decimal(repr(float(value) + 0.0)):f}".removesuffix(".0")
        case Decimal() if value.is_nan():
            return ""
        case Decimal() if abs(value.adjusted()) > len(str(value)) + MAX_ZEROS:
            return str(value)
        case Decimal():
            return f"{value:f}"
        case int() if value.bit_length() > 64:  # str() refuses thousands of digits
            return f"{Decimal(value):f}"
        case datetime() if value != value:  # NaT
            return ""
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case timedelta():
            minutes, rest = divmod(abs(value), timedelta(minutes=1))
            seconds = f"{rest.total_seconds():09.6f}".removesuffix(".000000")
            return f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds}"
        case list() | dict():
            with suppress(TypeError, ValueError):  # keys that are not text
                return json.dumps(value, ensure_ascii=False, default=str)
    try:
        return "" if type(value).__name__ == "NAType" else str(value)  # pandas may not be loaded
    except ValueError:  # It holds such a number.
        return UNREADABLE


def composed(texts: list[str]) -> list[str]:
    """With each accent part of its letter, which a rule that takes one character relies on."""
    whole = "\n".join(texts)
    if whole.isascii() or unicodedata.is_normalized("NFC", whole):
        return texts
    return [unicodedata.normalize("NFC", text) for text in texts]


def type_of(examples: Iterable[Any]) -> CellType:
    """The type that all the examples have; text if they differ."""
    types = set(map(_type_of, examples))
    return types.pop() if len(types) == 1 else "text"


def _type_of(value: Any) -> CellType:
    match value:
        case str() if FORMULA.match(value):
            return "formula"
        case bool():
            return "boolean"
        case Real() | Decimal():  # NumPy's too
            return "number"
        case date():
            return "date"
        case time():
            return "time"
        case timedelta():
            return "duration"
    return "text"


def parsed(text: str, cell_type: CellType) -> Any:
    """The typed value of an answer. Raises `UnfitError` if it has none, or would lose a part."""
    try:
        return _PARSERS.get(cell_type, str)(text)
    except (ValueError, OverflowError):
        raise UnfitError(f"the answer is not a {cell_type}, as the examples are") from None


def _number(text: str) -> int | float:
    if not (found := _NUMBER.fullmatch(text)):
        raise ValueError(text)
    return float(text) if found[1] else int(text)


def _date(text: str) -> datetime:
    if not _DATE.fullmatch(text):
        raise ValueError(text)
    return datetime.fromisoformat(text)


def _duration(text: str) -> timedelta:
    if not (found := _DURATION.fullmatch(text)):
        raise ValueError(text)
    length = timedelta(hours=int(found[2]), minutes=int(found[3]), seconds=float(found[4] or 0))
    return -length if found[1] else length


_PARSERS: dict[CellType, Callable[[str], Any]] = {
    "number": _number,
    "date": _date,
    "time": time.fromisoformat,
    "duration": _duration,
    "boolean": lambda text: bool(["false", "true"].index(text.lower())),
}
