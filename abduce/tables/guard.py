"""A rule, its rivals and its checks, as one function. This source is sent to the sandbox.

It may import only the standard library.
"""

from collections.abc import Callable
from typing import Any

FAILS, RIVALS, UNLIKE = "fails", "rivals", "unlike"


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


def guarded(best: Any, rivals: list[Any], checks: list[Any]) -> Callable[[Any], Any]:
    """Gives the answer where it is sure; otherwise [why, the answer, the error or other answers].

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
