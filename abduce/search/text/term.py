"""Expressions. One template is both what the search runs and what is exported."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from abduce.search.text.primitives import dates, likeness, numbers, strings

PRIMITIVES = (strings, numbers, dates, likeness)
NAMESPACE = {name: item for module in PRIMITIVES for name, item in vars(module).items()}
MISFIT = (ValueError, IndexError, ArithmeticError)
"""What a primitive raises on an input that it does not fit."""

Values = tuple[Any, ...]


class Op(NamedTuple):
    """`code` and `words` number the operands, then the `constants`: "{0}.split({1})[{2}]".

    Text from the examples goes in `constants` only, and so reaches source only through repr().
    """

    code: str
    words: str
    cost: float
    constants: Values = ()
    name: str = ""
    """The variable for a result that a rule pays for once, however often it uses it."""

    def run(self, *operands: Values) -> Values | None:
        """The result for each example, or None if it fails on any."""
        function = _function(self.code, len(operands) + len(self.constants))
        try:
            return tuple([function(*row, *self.constants) for row in zip(*operands, strict=True)])
        except MISFIT:
            return None

    def __call__(self, *operands: "Term") -> "Term | None":
        values = self.run(*(term.values for term in operands))
        return None if values is None else self.giving(values, *operands)

    def giving(self, values: Values, *operands: "Term") -> "Term":
        return Term(self, operands, values, self.cost + sum(term.cost for term in operands))


@dataclass(eq=False)
class Term:
    op: Op
    operands: tuple["Term", ...]
    values: Values
    """Its value on each example."""
    cost: float

    @cached_property
    def probed(self) -> Values:
        """Its value on each unlabelled input, None where it fails. It is set for a column."""
        rows = zip(*(term.probed for term in self.operands), strict=True)
        if self.op.name == "branch":
            return tuple(None if test is None else (no, yes)[test] for test, yes, no in rows)
        results = (None if None in row else self.op.run(*zip(row)) for row in rows)
        return tuple(result and result[0] for result in results)

    @cached_property
    def code(self) -> str:
        return self._code({})

    @cached_property
    def named(self) -> dict[str, float]:
        """The cost of each of its parts that a rule pays for once."""
        return {term.code: term.op.cost for term in self.walk() if term.op.name and term.operands}

    @property
    def words(self) -> str:
        shown = [f'"{item}"' if isinstance(item, str) else item for item in self.op.constants]
        return self.op.words.format(*(term.words for term in self.operands), *shown)

    def walk(self) -> Iterator["Term"]:
        """Every part, operands first."""
        for term in self.operands:
            yield from term.walk()
        yield self

    def _code(self, variables: dict[str, str]) -> str:
        operands = (variables.get(term.code) or term._code(variables) for term in self.operands)
        return self.op.code.format(*operands, *map(repr, self.op.constants))


def statements(term: Term) -> list[str]:
    """A function body that returns `term`. Each branch computes only what it needs."""
    if term.op.name == "branch":
        condition, then, otherwise = term.operands
        body = [f"    {line}" for line in statements(then)]
        return [f"if {_tidy(condition.code)}:", *body, *statements(otherwise)]
    lines: list[str] = []
    variables: dict[str, str] = {}
    taken: Counter[str] = Counter()
    for part in term.walk():
        if (name := part.op.name) and part.operands and part.code not in variables:
            taken[name] += 1
            variables[part.code] = name if taken[name] == 1 else f"{name}_{taken[name]}"
            lines.append(f"{variables[part.code]} = {_tidy(part._code(variables))}")
    if len(whole := _tidy(term._code(variables))) <= 80 or not term.op.code.startswith("{0} + "):
        return [*lines, f"return {whole}"]
    first, *rest = (_tidy(piece._code(variables)) for piece in term.operands)
    return [*lines, "return (", f"    {first}", *(f"    + {piece}" for piece in rest), ")"]


def _tidy(code: str) -> str:
    """`code` without needless parentheses."""
    return ast.unparse(ast.parse(code))


@cache
def _function(code: str, arity: int) -> Callable[..., Any]:
    names = [f"_{index}" for index in range(arity)]
    function: Callable[..., Any] = eval(
        f"lambda {', '.join(names)}: {code.format(*names)}", NAMESPACE
    )
    return function


def ordinal(index: int) -> str:
    """A Python index in words."""
    if index < 0:
        return "last" if index == -1 else f"{ordinal(-index - 1)}-last"
    return ("first", "second", "third")[index] if index < 3 else f"{index + 1}th"


def indices(count: int, most: int) -> list[tuple[int, float]]:
    """Indices into `count` items, up to `most` from either end, each with its cost."""
    steps = [(step, 0.5 * step**0.5) for step in range(min(count, most))]
    return [*steps, *((-1 - step, 1.4 * cost + 0.1) for step, cost in steps)]
