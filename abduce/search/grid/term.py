"""Expressions and programs over the primitives: their value, their source and their words."""

import inspect
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from abduce.search.grid import arrange, cells, geometry, patterns, shapes
from abduce.search.grid.geometry import Grid
from abduce.search.source import one_case, standalone
from abduce.tasks.grid import PALETTE

# Python's own operations, as source and as words.
OPERATORS: dict[Any, tuple[str, str]] = {
    operator.eq: ("({} == {})", "{} is {}"),
    operator.ne: ("({} != {})", "{} is not {}"),
    operator.ge: ("({} >= {})", "{} is at least {}"),
    operator.lt: ("({} < {})", "{} is under {}"),
    operator.and_: ("{} & {}", "{} and {}"),
    operator.mod: ("{} % {}", "{}, modulo {},"),
    operator.invert: ("~{}", "it is not so that {}"),
    operator.pos: ("{}", "the result if we {}"),
    len: ("len({})", "the number of {}"),
}
# The work of a call, by the primitive's name, as measured. The others take about half a unit.
EFFORT = {"complete": 60, "repair": 30}
EFFORT |= dict.fromkeys(["in_sight", "objects", "patches", "panels", "gaps"], 7)
EFFORT |= dict.fromkeys(["in_block", "lines", "line_ends", "line_up", "send", "approach"], 3)
EFFORT |= dict.fromkeys(["reorient", "kaleidoscope", "insets", "adjacent", "alike", "copy_onto"], 2)


class Colour(int):
    """An integer that is worded as a colour."""

    cost = 2.0


@dataclass(eq=False, slots=True)
class Term:
    """A call of a primitive. Its arguments are terms, functions, literals or lists of them."""

    function: Callable[..., Any] | None
    arguments: tuple[Any, ...] = ()
    cost: float = 0.0  # Its description length, roughly in bits.


GRID = Term(None)


def call(bits: float, function: Callable[..., Any], *arguments: Any) -> Term:
    """A term that costs `bits` more than the terms and colours among its arguments."""
    return Term(function, arguments, bits + sum(getattr(item, "cost", 0) for item in arguments))


def each(bits: float, function: Callable[..., Any], *options: Any) -> list[Term]:
    """A call for each way to pick one item of every list among `options`."""
    choices = (option if isinstance(option, list) else [option] for option in options)
    return [call(bits, function, *arguments) for arguments in product(*choices)]


def result(step: Term) -> Term:
    """`step` as a part of another term. Only its wording differs."""
    return call(0, operator.pos, step)


def of_input(term: Term) -> Term:
    """`term` on the input, whatever steps have changed the grid since."""
    return Term(None, (term,), term.cost + 1)


@dataclass
class Meter:
    """Counts work, in units of about ten microseconds, so that no result depends on a clock."""

    limit: float = float("inf")  # Past this, every term fails.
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
            pieces = sum(len(item) for item in arguments if isinstance(item, list | dict))
            units = 1 + self.grid.size / 400 + pieces * (0.25 + self.grid.size / 20_000)
            self.meter.spent += EFFORT.get(term.function.__name__, 0.5) * units
            if self.meter.spent < self.meter.limit:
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
    if term.function in OPERATORS:
        return OPERATORS[term.function][0].format(*parts)
    if parts[:-1] == ["grid"] and (case := one_case(term.function, parts[-1])):
        return case
    return f"{term.function.__name__}({', '.join(parts)})"


def words(term: Any, ground: str) -> str:
    """`term` in words, from its primitives' docstrings. `ground` is what colour 0 is called."""
    if isinstance(term, Colour):
        return [ground, *list(PALETTE)[1:], "black"][term]
    if term is True:
        return "any are left"
    if isinstance(term, dict):
        return ", ".join(f"{words(a, ground)} to {words(b, ground)}" for a, b in term.items())
    if isinstance(term, list):
        joint = {Term: "; else ", list: "; "}.get(type(term[0]), ", ")
        return joint.join(words(item, ground) for item in term)
    if not isinstance(term, Term):
        return words(Term(term), ground) if callable(term) else str(term)
    parts = [words(argument, ground) for argument in term.arguments]
    if term.function is None:
        return f"{parts[0]} in the input" if parts else "the coloured cells"
    if term.function in OPERATORS:
        parts = ["its colour" if part == words(GRID, ground) else part for part in parts]
        return OPERATORS[term.function][1].format(*parts)
    named = dict(zip(inspect.signature(term.function).parameters, parts, strict=False))
    line = (term.function.__doc__ or term.function.__name__).splitlines()[0].rstrip(".")
    line = line[0].lower() + line[1:]
    if "grid" in named and "`grid`" not in line and term.arguments[0] is not GRID:
        line = f"{line} of `grid`" if line.startswith("the ") else f"`grid`, then {line}"
    text = re.sub(r"`(\w+)`", lambda name: named[name[1]], line)
    return text.removesuffix(", with a margin of 0")


class Program(NamedTuple):
    cost: float
    grounded: bool  # Whether the background is each input's commonest colour, rather than black.
    order: int
    steps: tuple[Term, ...]

    def run(self, given: Scene) -> Grid:
        """The answer to an input whose ground is clear. Raises ValueError where there is none."""
        scene = given
        for step in self.steps:
            scene = Scene(scene.value(step), given.meter, given)
            if not scene.grid.size:
                raise ValueError("nothing is left of the grid")
        return scene.grid

    def sentence(self) -> str:
        ground = "background" if self.grounded else "black"
        text = ", then ".join(words(step, ground) for step in self.steps) or "keep the grid"
        text = f"with the commonest colour as background, {text}" if self.grounded else text
        return f"{text[0].upper()}{text[1:]}."

    def source(self) -> str:
        lines = [f"grid = {source(step)}" for step in self.steps]
        lines = ["given = grid", *lines] if "given" in "".join(lines) else lines
        if self.grounded:
            lines = ["ground = commonest(grid)", "grid = clear_ground(grid, ground)", *lines]
            lines.append("grid = restore_ground(grid, ground)")
        lines[-1:] = [f"return {lines[-1].removeprefix('grid = ') if lines else 'grid'}"]
        text = "\n    ".join(["def transform(grid: np.ndarray) -> np.ndarray:", *lines])
        text = re.sub(r" ?case\(", "\n        case(", text)
        return standalone(text, geometry, shapes, arrange, cells, patterns)
