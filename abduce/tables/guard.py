"""A rule, its rivals and its checks, as one function. This source is sent to the sandbox.

It may import only the standard library.
"""

import string
from collections.abc import Callable
from decimal import Decimal
from typing import Any

FAILS, RIVALS, UNLIKE = "fails", "rivals", "unlike"

_SHAPES = bytes.maketrans(
    (string.ascii_letters + string.digits).encode(), b"a" * 26 + b"A" * 26 + b"9" * 10
)
# Deseret, Old Hungarian and Adlam capitals, which each have one small letter; mathematical digits.
_RARE_CAPITALS = [*range(0x10400, 0x10428), *range(0x10C80, 0x10CB3), *range(0x1E900, 0x1E922)]
_RARE_DIGITS = range(0x1D7CE, 0x1D800)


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
        return str(int(result)) if result.is_integer() else f"{result:.15g}"
    if isinstance(result, str | int):
        return str(result)
    raise TypeError(f"it returned {result!r:.60}, not text")


def on_numbers(function: Callable[[Any], Any]) -> Callable[[str], Any]:
    return lambda text: function(int(text) if text.strip().lstrip("-").isdigit() else float(text))


def same_number(one: str, other: str) -> bool:
    try:
        return Decimal(one) == Decimal(other)
    except ArithmeticError:
        return False


def guarded(
    best: Any, rivals: list[Any], checks: list[Any], numeric: bool = False
) -> Callable[[Any], Any]:
    """Gives the answer where it is sure; otherwise [why, the answer, the error or other answers].

    Rivals that spell a `numeric` answer another way agree with it.
    Each function gets its own copy of a row, which it is free to change.
    """

    def transform(value: Any) -> Any:
        if value is None:  # asks only whether the sources load
            return ""
        try:
            answer = best(value[:])
            if type(answer) is not str:
                answer = as_text(answer)
        except Exception as error:
            return [FAILS, "", f"{type(error).__name__}: {error!s:.200}"]
        doubt = None
        for rival in rivals:
            try:
                other = rival(value[:])
                if other != answer and (other := as_text(other)) != answer:
                    if numeric and same_number(other, answer):
                        continue
                    doubt = doubt or [RIVALS, answer]
                    doubt += [other] * (other not in doubt[2:])
            except Exception:
                continue  # A rival that fails has no say.
        if doubt:
            return doubt
        for check in checks:
            if not check(value, answer):
                return [UNLIKE, answer]
        return answer

    return transform


def by_shape(best: Any, careful: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """`careful`, for programs that go by shape alone. Once a shape is sure, only `best` runs."""
    sure: set[bytes] = set()
    seen: dict[bytes, int] = {}

    def transform(value: Any) -> Any:
        text = value if type(value) is str else "\U0010ffff".join(value or ())
        shape = text.encode("utf-8", "surrogatepass").translate(_SHAPES)
        if shape in sure:
            return best(value)
        seen[shape] = times = seen.get(shape, 0) + 1
        # A shape that comes once is not worth a second run.
        if times == 2 and (stand_in := _stand_in(value)) and type(careful(stand_in)) is str:
            sure.add(shape)
        return careful(value)

    return transform


def _stand_in(value: Any) -> Any:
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
