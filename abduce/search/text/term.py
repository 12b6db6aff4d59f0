"""Expressions. One template is both what the search runs and what is exported."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import repeat
from typing import Any, TypeVar

from abduce.search import guard
from abduce.search.text.primitives import dates, numbers, strings
from abduce.tasks.syntax import parse_source

PRIMITIVES = (guard, strings, numbers, dates)
NAMESPACE = {name: item for module in PRIMITIVES for name, item in vars(module).items()}
Values = tuple[Any, ...]
T = TypeVar("T")
_COUNTED = re.compile(
    r"([\d.]+) (?:significant )?(?:digit|character|decimal|day|month|minute)\(s\)"
)


class Op:
    """`code` and `words` number the operands, then the `constants`: "{0}.split({1})[{2}]".

    Text from the examples goes in `constants` only, and so reaches source only through repr().
    A rule keeps the result of an op with a `name` in a variable, and pays for it only once.
    A `role` marks the ops that doubt must recognize, such as "week" or "count".
    """

    def __init__(
        self, code: str, words: str, cost: float, *constants: object, name: str = "", role: str = ""
    ):
        self.code, self.words, self.cost, self.constants = code, words, cost, constants
        self.name, self.role = name, role

    def with_constants(self, *constants: object) -> "Op":
        return Op(self.code, self.words, self.cost, *constants, name=self.name, role=self.role)

    def run(self, *operands: Values) -> Values | None:
        """The result for each example, or None if it fails on any."""
        call = _function(self.code, len(operands) + len(self.constants))
        return attempt(tuple, map(call, *operands, *map(repeat, self.constants)))

    def giving(self, values: Values, *operands: "Term") -> "Term":
        return Term(self, operands, values, self.cost + sum([term.cost for term in operands]))

    def leaf(self, values: Values, probed: Values) -> "Term":
        term = self.giving(values)
        term.probed = probed
        return term


class Move(Op):
    """An op that only moves characters about, by where the letters, digits and marks are."""


class Slice(Move):
    """A move that counts characters."""


class Column(Move):
    """The cell at `place` in a row."""

    def __init__(self, place: int, name: str | int | None):
        """The only cell has no `name`."""
        code, words = ("text", "the text") if name is None else (f"row[{place}]", "column {0}")
        super().__init__(code, words, 0, name)
        self.place = place


BRANCH = Op("({1} if {0} else {2})", "{1} if {0}; otherwise {2}", 2.5)
WORKS = Op("finds(lambda: {0})", "there is {0}", 0)
UNKNOWN = Op("unknown()", "something that no example shows", 0)


@dataclass(eq=False)
class Term:
    op: Op
    operands: tuple["Term", ...]
    values: Values
    cost: float

    @cached_property
    def probed(self) -> Values:
        """Its `values` on unlabelled inputs, None where it fails."""
        return results(self.op, [term.probed for term in self.operands])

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

    @property
    def places(self) -> list[int]:
        """The columns that it reads."""
        return sorted({part.op.place for part in self.walk() if isinstance(part.op, Column)})

    @property
    def branches(self) -> list["Term"]:
        """The unconditional rules that it chooses between."""
        if self.op is BRANCH:
            return [rule for side in self.operands[1:] for rule in side.branches]
        return [self]

    def has(self, role: str) -> bool:
        return any(part.op.role == role for part in self.walk())

    def changed(self, change: Callable[["Term"], "Term | None"]) -> "Term":
        """The same, with the outermost parts that `change` returns a term for replaced by it."""
        if other := change(self):
            return other
        return replace(self, operands=tuple(term.changed(change) for term in self.operands))

    def walk(self) -> Iterator["Term"]:
        for term in self.operands:
            yield from term.walk()
        yield self

    def words(self, names: dict[str, str]) -> str:
        shown = [f'"{item}"' if isinstance(item, str) else item for item in self.op.constants]
        operands = [names.get(term.key) or term.words(names) for term in self.operands]
        if self._is_arithmetic and self.operands[0]._is_arithmetic:
            operands[0] += ", then"  # "minus 32 times 5" would read as minus 160
        return self.op.words.format(*operands, *shown)

    @property
    def _is_arithmetic(self) -> bool:
        return bool(re.fullmatch(r"\(\{0\} [-+*/] \{1\}\)", self.op.code))

    def code(self, variables: dict[str, str]) -> str:
        operands = (variables.get(term.key) or term.code(variables) for term in self.operands)
        return self.op.code.format(*operands, *map(repr, self.op.constants))


def attempt(function: Callable[..., T], *arguments: object) -> T | None:
    """The result, or None if a primitive finds that an input does not fit."""
    try:
        return function(*arguments)
    except (ValueError, IndexError, ArithmeticError):
        return None


def results(op: Op, operands: list[Values]) -> Values:
    """What `op` gives for each row of `operands`: None where it fails, or where they have."""
    rows = zip(*operands, strict=True)
    if op is BRANCH:
        return tuple([None if test is None else yes if test else no for test, yes, no in rows])
    if op is WORKS:
        return tuple([value is not None for value in operands[0]])
    return _for_rows(op.code, len(operands), len(op.constants))(rows, *op.constants)


def constant(text: str, cost: float = 0, count: int = 0) -> Term:
    """A whole rule that writes `text`, as `count` examples show."""
    values = (text,) * count
    return Move("{0}", "{0}", 0).giving(values, Move("{0}", "{0}", cost, text).giving(values))


def applied(ops: Iterable[Op], *operands: Term) -> list[Term]:
    """The terms made by those of `ops` that succeed on every example."""
    values = [term.values for term in operands]
    return [op.giving(result, *operands) for op in ops if (result := op.run(*values))]


def statements(term: Term, cells: dict[str, str]) -> list[str]:
    """A function body that returns `term`. Each branch computes only what it needs.

    `cells` gives the code for a column, where that is not the column's own.
    """
    if term.op is BRANCH:
        condition, then, otherwise = term.operands
        body = [f"    {line}" for line in statements(then, cells)]
        return [f"if {_tidy(condition, cells)}:", *body, *statements(otherwise, cells)]
    named = _named(term)
    variables = cells | {part.key: name for name, part in named.items()}
    lines = [f"{name} = {_tidy(part, variables)}" for name, part in named.items()]
    if len(whole := _tidy(term, variables)) <= 80 or len(term.operands) < 2:
        return [*lines, f"return {whole}"]
    codes = (cells.get(piece.key) or _tidy(piece, variables) for piece in term.operands)
    first, *rest = (f"({code})" if " else " in code else code for code in codes)
    return [*lines, "return (", f"    {first}", *(f"    + {piece}" for piece in rest), ")"]


def sentence(term: Term, cells: dict[str, str]) -> str:
    codes = [part.key for part in term.walk()]
    named = {name: part for name, part in _named(term).items() if codes.count(part.key) > 1}
    names = cells | {part.key: name.upper() for name, part in named.items()}
    lead = "".join(f"Let {name.upper()} be {part.words(names)}. " for name, part in named.items())
    return _COUNTED.sub(_counted, f"{lead}Write {term.words(names)}.")


def _counted(found: re.Match[str]) -> str:
    """Makes digit(s) singular after 1, and plural after any other number."""
    return found[0].removesuffix("(s)") + "s" * (found[1] != "1")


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
    [statement] = parse_source(f"return {term.code(variables)}").body
    return ast.unparse(statement).removeprefix("return ")


@cache
def _for_rows(code: str, operands: int, constants: int) -> Callable[..., Values]:
    """`code` in a loop of its own, which is several times faster than a call for each row."""
    names = [f"_{index}" for index in range(operands + constants)]
    lacking = " or ".join(f"{name} is None" for name in names[:operands])
    source = f"""
def run(rows, {", ".join(names[operands:])}):
    found = []
    for {", ".join(names[:operands])}, in rows:
        try:
            found.append(None if {lacking} else ({code.format(*names)}))
        except (ValueError, IndexError, ArithmeticError):
            found.append(None)
    return tuple(found)
"""
    defined: dict[str, Callable[..., Values]] = {}
    exec(source, NAMESPACE, defined)
    return defined["run"]


@cache
def _function(code: str, arity: int) -> Callable[..., Any]:
    names = [f"_{index}" for index in range(arity)]
    return eval(f"lambda {', '.join(names)}: {code.format(*names)}", NAMESPACE)  # type: ignore[no-any-return]
