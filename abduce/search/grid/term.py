"""Expressions over the primitives: their value on a grid, their source and their words."""

import inspect
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from abduce.search.grid.geometry import Grid
from abduce.tasks.grid import PALETTE

INFIX: dict[Any, tuple[str, str]] = {
    operator.eq: ("==", "is"),
    operator.ne: ("!=", "is not"),
    operator.ge: (">=", "is at least"),
    operator.lt: ("<", "is under"),
    operator.and_: ("&", "and"),
}


class Colour(int):
    """An integer that is worded as a colour."""


@dataclass(eq=False, slots=True)
class Term:
    """A call of a primitive. Its arguments are terms, functions, literals or lists of them."""

    function: Callable[..., Any] | None
    arguments: tuple[Any, ...] = ()
    cost: float = 0.0
    """Its description length, roughly in bits."""
    effort: float = 1.0
    """The work of one call, as a multiple of a plain primitive's."""


GRID = Term(None)


def call(bits: float, function: Callable[..., Any], *arguments: Any, effort: float = 1) -> Term:
    """A term that costs `bits` more than the terms among its arguments."""
    inner = sum(argument.cost for argument in arguments if isinstance(argument, Term))
    return Term(function, arguments, bits + inner, effort)


def of_input(term: Term) -> Term:
    """`term` on the input, whatever steps have changed the grid since."""
    return Term(None, (term,), term.cost + 1)


@dataclass
class Meter:
    """Counts work, in units of about ten microseconds, so that no result depends on a clock."""

    spent: float = 0.0


@dataclass
class Scene:
    """A grid, with the values that terms have taken on it."""

    grid: Grid
    meter: Meter
    given: "Scene | None" = None
    known: dict[Term, Any] = field(default_factory=dict)

    def value(self, term: Any) -> Any:
        """Raises ValueError where a primitive does not apply."""
        if not isinstance(term, Term):
            return [self.value(item) for item in term] if isinstance(term, list) else term
        if term.function is None:
            return (self.given or self).value(term.arguments[0]) if term.arguments else self.grid
        if term not in self.known:
            self.known[term] = None
            arguments = [self.value(argument) for argument in term.arguments]
            shapes = sum(len(argument) for argument in arguments if isinstance(argument, list))
            self.meter.spent += term.effort * (1 + self.grid.size / 400 + shapes / 4)
            self.known[term] = term.function(*arguments)
        if self.known[term] is None:
            raise ValueError("the term does not apply")
        return self.known[term]


def source(term: Any, grid: str = "grid") -> str:
    """`term` as a Python expression, in which the input is named `given`."""
    if isinstance(term, list):
        return f"[{', '.join(source(item, grid) for item in term)}]"
    if not isinstance(term, Term):
        return str(term.__name__) if callable(term) else repr(term).replace("'", '"')
    if term.function is None:
        return source(term.arguments[0], "given") if term.arguments else grid
    parts = [source(argument, grid) for argument in term.arguments]
    if term.function in INFIX:
        return f"({parts[0]} {INFIX[term.function][0]} {parts[1]})"
    return f"{term.function.__name__}({', '.join(parts)})"


def words(term: Any, ground: str) -> str:
    """`term` in words, from its primitives' docstrings. `ground` is what colour 0 is called."""
    if isinstance(term, Colour):
        return [ground, *list(PALETTE)[1:], "black"][term]
    if isinstance(term, dict):
        return ", ".join(f"{words(a, ground)} to {words(b, ground)}" for a, b in term.items())
    if isinstance(term, list):
        rows = bool(term) and isinstance(term[0], list)
        return ("; " if rows else ", ").join(words(item, ground) for item in term)
    if not isinstance(term, Term):
        return words(Term(term), ground) if callable(term) else str(term)
    parts = [words(argument, ground) for argument in term.arguments]
    if term.function is None:
        return f"{parts[0]} (in the input)" if parts else "the grid"
    if term.function in INFIX:
        subject = "its colour" if term.arguments[0] is GRID else parts[0]
        return f"{subject} {INFIX[term.function][1]} {parts[1]}"
    named = dict(zip(inspect.signature(term.function).parameters, parts, strict=False))
    line = (term.function.__doc__ or term.function.__name__).splitlines()[0].rstrip(".")
    return re.sub(r"`(\w+)`", lambda name: named[name[1]], line[0].lower() + line[1:])
