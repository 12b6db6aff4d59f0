"""Expressions. One template is both what the search runs and what is exported."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import repeat
from typing import Any, TypeVar

from abduce.search.text.primitives import dates, numbers, strings
from abduce.tasks.syntax import parse_source

PRIMITIVES = (strings, numbers, dates)
NAMESPACE = {name: item for module in PRIMITIVES for name, item in vars(module).items()}
Values = tuple[Any, ...]
T = TypeVar("T")


class Op:
    """`code` and `words` number the operands, then the `constants`: "{0}.split({1})[{2}]".

    Text from the examples goes in `constants` only, and so reaches source only through repr().
    A rule keeps the result of an op with a `name` in a variable, and pays for it only once.
    """

    def __init__(self, code: str, words: str, cost: float, *constants: object, name: str = ""):
        self.code, self.words, self.cost, self.constants = code, words, cost, constants
        self.name = name

    def run(self, *operands: Values) -> Values | None:
        """The result for each example, or None if it fails on any."""
        function = _function(self.code, len(operands) + len(self.constants))
        return attempt(tuple, map(function, *operands, *map(repeat, self.constants)))

    def giving(self, values: Values, *operands: "Term") -> "Term":
        return Term(self, operands, values, self.cost + sum([term.cost for term in operands]))

    def leaf(self, values: Values, probed: Values) -> "Term":
        term = self.giving(values)
        term.probed = probed
        return term


BRANCH = Op("({1} if {0} else {2})", "{1} if {0}; otherwise {2}", 2.5)


@dataclass(eq=False)
class Term:
    op: Op
    operands: tuple["Term", ...]
    values: Values
    cost: float

    @cached_property
    def probed(self) -> Values:
        """Its `values` on unlabelled inputs, None where it fails."""
        operands, constants = [term.probed for term in self.operands], self.op.constants
        rows = zip(*operands, strict=True)
        if self.op is BRANCH:
            return tuple(None if test is None else (no, yes)[test] for test, yes, no in rows)
        call = _function(self.op.code, len(operands) + len(constants))
        return tuple([None if None in row else attempt(call, *row, *constants) for row in rows])

    @cached_property
    def key(self) -> str:
        """Its code, with no variables."""
        keys = (term.key for term in self.operands)
        return self.op.code.format(*keys, *map(repr, self.op.constants))

    @cached_property
    def shared(self) -> dict[str, float]:
        """The cost of each of its parts that a rule pays for once, by key."""
        own = {self.key: self.cost} if self.op.name else {}
        # A moved date is another date: having paid for it does not pay for the original.
        inner = () if self.op.name == "moved" else self.operands
        return {key: cost for term in inner for key, cost in term.shared.items()} | own

    @property
    def own_cost(self) -> float:
        """What it costs once its variables are paid for."""
        return self.cost - max(self.shared.values(), default=0)

    @property
    def is_constant(self) -> bool:
        return self.op.code == "{0}" and all(term.is_constant for term in self.operands)

    def walk(self) -> Iterator["Term"]:
        for term in self.operands:
            yield from term.walk()
        yield self

    def words(self, names: dict[str, str]) -> str:
        shown = [f'"{item}"' if isinstance(item, str) else item for item in self.op.constants]
        operands = (names.get(term.key) or term.words(names) for term in self.operands)
        return self.op.words.format(*operands, *shown)

    def code(self, variables: dict[str, str]) -> str:
        operands = (variables.get(term.key) or term.code(variables) for term in self.operands)
        return self.op.code.format(*operands, *map(repr, self.op.constants))


def attempt(function: Callable[..., T], *arguments: object) -> T | None:
    """The result, or None if a primitive finds that an input does not fit."""
    try:
        return function(*arguments)
    except (ValueError, IndexError, ArithmeticError):
        return None


def applied(ops: Iterable[Op], *operands: Term) -> list[Term]:
    """The terms made by those of `ops` that succeed on every example."""
    values = [term.values for term in operands]
    return [op.giving(result, *operands) for op in ops if (result := op.run(*values))]


def statements(term: Term) -> list[str]:
    """A function body that returns `term`. Each branch computes only what it needs."""
    if term.op is BRANCH:
        condition, then, otherwise = term.operands
        body = [f"    {line}" for line in statements(then)]
        return [f"if {_tidy(condition, {})}:", *body, *statements(otherwise)]
    named = _named(term)
    variables = {part.key: name for name, part in named.items()}
    lines = [f"{name} = {_tidy(part, variables)}" for name, part in named.items()]
    if len(whole := _tidy(term, variables)) <= 80 or len(term.operands) == 1:
        return [*lines, f"return {whole}"]
    codes = (_tidy(piece, variables) for piece in term.operands)
    first, *rest = (f"({code})" if " else " in code else code for code in codes)
    return [*lines, "return (", f"    {first}", *(f"    + {piece}" for piece in rest), ")"]


def sentence(term: Term) -> str:
    codes = [part.key for part in term.walk()]
    named = {name: part for name, part in _named(term).items() if codes.count(part.key) > 1}
    names = {part.key: name.upper() for name, part in named.items()}
    lead = "".join(f"Let {name.upper()} be {part.words(names)}. " for name, part in named.items())
    return f"{lead}Write {term.words(names)}."


def verbatim(text: str) -> str:
    """`text` as part of an op's template."""
    return text.replace("{", "{{").replace("}", "}}")


def indices(count: int, most: int) -> Iterator[tuple[int, str, float]]:
    """Indices into `count` items, up to `most` from either end, in words and with their cost."""
    for index in range(min(count, most)):
        word = ("first", "second", "third")[index] if index < 3 else numbers.with_suffix(index + 1)
        yield index, word, 0.5 * index**0.5
        yield -1 - index, f"{word}-last" if index else "last", 0.1 + 0.7 * index**0.5


def _named(term: Term) -> dict[str, Term]:
    named: dict[str, Term] = {}
    for part in {part.key: part for part in term.walk()}.values():
        if name := part.op.name:
            named[name + f"_{''.join(named).count(name) + 1}" * (name in named)] = part
    return named


def _tidy(term: Term, variables: dict[str, str]) -> str:
    return ast.unparse(parse_source(term.code(variables)))


@cache
def _function(code: str, arity: int) -> Callable[..., Any]:
    names = [f"_{index}" for index in range(arity)]
    return eval(f"lambda {', '.join(names)}: {code.format(*names)}", NAMESPACE)  # type: ignore[no-any-return]
