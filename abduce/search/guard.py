"""Decides, for one input, whether a rule's answer is sure. `Confidence` holds what it needs.

This source is also sent to the sandbox, so it may import only the standard library.
"""

import re
import string
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

FAILS = "the rule fails"
RIVALS = "equally good rules disagree"
UNLIKE = "unlike the examples"
NO_VALUE = "a value is missing, and no example shows what to write then"
DATE_ORDER = "the day and month are in the other order"
IMPOSSIBLE = "the answer would be no real date or time"
GIVES_BLANK = "blank"
GIVES_DOUBT = "doubt"

MISSING = frozenset(
    {"", " ", "-", "--", "–", ".", "?", "NA", "na", "N/A", "n/a", "#N/A", "\\N", "NaN", "nan"}
    | {"NaT", "NULL", "null", "Null", "None", "none", "nil"}
)
SHAPES = bytes.maketrans(
    (string.ascii_letters + string.digits).encode(), b"a" * 26 + b"A" * 26 + b"9" * 10
)
# Deseret, Old Hungarian and Adlam capitals, which each have one small letter; mathematical digits.
_RARE_CAPITALS = [*range(0x10400, 0x10428), *range(0x10C80, 0x10CB3), *range(0x1E900, 0x1E922)]
_RARE_DIGITS = range(0x1D7CE, 0x1D800)

Function = Callable[[Any], Any]


def is_missing(text: str) -> bool:
    return text.strip() in MISSING


def loaded(source: str, name: str) -> Any:
    """Each source has globals of its own, since they all use the same names."""
    namespace = {"__name__": __name__}
    exec(compile(source, "<rule>", "exec", dont_inherit=True), namespace)
    return namespace[name]


def as_text(result: Any) -> str:
    result = result.item() if hasattr(result, "item") else result  # a NumPy scalar
    if isinstance(result, bool):
        return str(result).lower()
    if isinstance(result, float) and result - result == 0:
        if result.is_integer():
            return str(int(result))
        # 0.1 + 0.2 is 0.3, but a number that needs all of its digits keeps them.
        short = f"{result:.15g}"
        return short if len(short.strip("-0.")) < 13 else repr(result)
    if isinstance(result, str | int):
        return str(result)
    raise TypeError(f"it returned {result!r:.60}, not text")


def on_numbers(function: Function) -> Function:
    return lambda text: function(int(text) if text.strip().lstrip("-").isdigit() else float(text))


def on_first(function: Function, count: int) -> Function:
    """`function`, given only the first cells of a row: one as text, or several as a list."""
    return lambda row: function(row[0] if count == 1 else row[:count])


def same_number(one: str, other: str) -> bool:
    try:
        return Decimal(one) == Decimal(other)
    except ArithmeticError:
        return False


def guarded(
    best: Function,
    rivals: Sequence[tuple[Function, bool]] = (),
    checks: Sequence[tuple[Callable[[Any, str], Any], str]] = (),
    other_order: Function | None = None,
    numeric: bool = False,
) -> Function:
    """Gives the answer where it is sure; otherwise [reason, cause, best guess, *details].

    The cause names the rival or check. The details are the error, or the rivals' answers.
    Rivals that spell a `numeric` answer another way agree with it. Each function gets its own
    copy of a row, which it is free to change.
    """

    def transform(value: Any) -> Any:
        try:
            answer = best(value[:])
            if type(answer) is not str:
                answer = as_text(answer)
        except Exception as error:
            if other_order and _answer(other_order, value):
                return [DATE_ORDER, "order", ""]
            return [FAILS, "fails", "", f"{type(error).__name__}: {error!s:.200}"]
        doubt = None
        for at, (rival, insists) in enumerate(rivals):
            other = _answer(rival, value)
            if other is None:
                other = "" if insists else answer
            if other != answer and not (numeric and same_number(other, answer)):
                doubt = doubt or [RIVALS, f"rival {at}", answer]
                doubt += [other] * (other not in doubt[2:])
        for at, (check, reason) in enumerate(checks):
            if (not doubt or reason in (IMPOSSIBLE, DATE_ORDER)) and not _holds(
                check, value, answer
            ):
                marks = "".join(sorted(set(re.sub(r"\w", "", answer)))) * (reason == UNLIKE)
                return [reason, f"check {at} {marks}".strip(), answer * (reason != IMPOSSIBLE)]
        return doubt or answer

    return transform


def with_exceptions(
    careful: Function, known: Mapping[Any, str], missing: Sequence[str]
) -> Function:
    """`careful`, but for inputs that were typed and those in which a value is missing."""

    def transform(value: Any) -> Any:
        if type(value) is str:
            if value not in MISSING and value not in known:
                return careful(value)
            key, cells = value, [value]
        else:
            key, cells = tuple(value), value  # type: ignore[assignment]
        if key in known:
            return known[key]
        if MISSING.isdisjoint(cells):
            return careful(value)
        effects = [how for cell, how in zip(cells, missing, strict=False) if cell in MISSING]
        if GIVES_BLANK in effects:
            return ""
        verdict = careful(value)
        if GIVES_DOUBT not in effects or verdict == "":
            return verdict
        if type(verdict) is not str and verdict[0] == FAILS and MISSING.issuperset(cells):
            return ""
        return [NO_VALUE, "missing", verdict if type(verdict) is str else verdict[2]]

    return transform


def with_choices(careful: Function, choices: Mapping[str, Function | None]) -> Function:
    """`careful`, with the doubts of some causes settled: by a function, or by the best guess."""

    def transform(value: Any) -> Any:
        verdict = careful(value)
        if type(verdict) is str or verdict[1] not in choices:
            return verdict
        chosen = choices[verdict[1]]
        answer = _answer(chosen, value) if chosen else verdict[2] or None
        return verdict if answer is None else answer

    return transform


def by_shape(best: Function, careful: Function) -> Function:
    """`careful`, for programs that only move characters about, by where letters and digits are.

    If such programs agree on an input whose characters all differ, they agree on every input of
    that shape. So once a shape is sure, only `best` runs.
    """
    sure: set[bytes] = set()
    seen: dict[bytes, int] = {}

    def transform(value: Any) -> Any:
        text = value if type(value) is str else "\U0010ffff".join(value)
        shape = text.encode("utf-8", "surrogatepass").translate(SHAPES)
        if shape in sure:
            return best(value)
        seen[shape] = times = seen.get(shape, 0) + 1
        # A shape that comes once is not worth a second run.
        if times == 2 and (other := stand_in(value)) and type(careful(other)) is str:
            sure.add(shape)
        return careful(value)

    return transform


def _answer(function: Function, value: Any) -> str | None:
    try:
        answer = function(value[:])
        return answer if type(answer) is str else as_text(answer)
    except Exception:
        return None


def _holds(check: Callable[[Any, str], Any], value: Any, answer: str) -> bool:
    try:
        return bool(check(value, answer))
    except Exception:
        return False


def stand_in(value: Any) -> Any:
    """An input of the same shape in which no ASCII letter or digit is left, and none repeats."""
    letters, digits = map(chr, _RARE_CAPITALS), map(chr, _RARE_DIGITS)

    def replaced(char: str) -> str:
        if not (char.isascii() and char.isalnum()):
            return char
        new = next(digits if char.isdigit() else letters)
        return new.lower() if char.islower() else new

    row = [value] if type(value) is str else value
    try:
        cells = ["".join([replaced(char) for char in cell]) for cell in row]
    except StopIteration:
        return None
    return cells[0] if type(value) is str else cells
