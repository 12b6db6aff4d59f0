"""Expressions, with their values on the examples. The code that is shown is the code that ran."""

import marshal
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from math import log2
from typing import Any, NamedTuple

from abduce.search.value import primitives
from abduce.tasks import Value

FAILED: Any = ...
"""A term's value in a row where it raises."""
MARGIN = 3.0
"""How much dearer than the best term another may be, and still count as its rival."""
MAX_TWINS = 8
FIELD = "field"
"""What an operation takes if it only picks a part of the input."""

_RUN = """
def run({columns}):
    values = []
    for {names}, in zip({columns}):
        try:
            values.append(... if {failed} else {code})
        except Exception:
            values.append(...)
    return values
"""
_SCALARS = {int: ("int", "number"), float: ("number",), str: ("text",), bool: ("bool",)}


class Op(NamedTuple):
    code: str
    """Python, in which `_0`, `_1` and so on stand for the arguments."""
    words: str
    """The same in words, with `{0}`, `{1}` and so on."""
    cost: float
    takes: str = ""
    """The type of each argument: see `types_of`."""
    unless: str = "False"
    """When it must not be tried, since the result would be huge."""

    def __call__(self, *args: "Term") -> "Term":
        return Term(self, args, self.run(args))

    def run(self, args: Sequence["Term"]) -> list[Value]:
        return _compiled(self.code, self.unless, len(args))(*[arg.values for arg in args])


class Term:
    __slots__ = ("args", "cost", "is_field", "is_local", "is_shaky", "op", "twins", "values")

    def __init__(self, op: Op, args: Sequence["Term"] = (), values: Sequence[Value] = ()) -> None:
        self.op, self.args = op, args
        self.values = values
        """One for each row of its scope. Terms that are built from the output down need none."""
        self.cost: float = op.cost
        self.is_local: bool = False
        """Whether it reads the variables of its own scope."""
        self.is_field: bool = op.takes == FIELD
        """Whether it is a part of the input as it stands."""
        for arg in args:
            self.cost += arg.cost
            self.is_local |= arg.is_local
            self.is_field &= arg.is_field
        self.is_shaky = False
        """Whether it rests on too few examples to be sure of."""
        self.twins: list[Term] = []
        """Terms that the examples cannot tell from this one."""

    def nodes(self) -> Iterator["Term"]:
        yield self
        for arg in self.args:
            yield from arg.nodes()

    def variants(self) -> Iterator["Term"]:
        """This term with one part replaced by a twin, in every way."""
        yield from self.twins
        for at, arg in enumerate(self.args):
            for other in arg.variants():
                yield self.with_args([*self.args[:at], other, *self.args[at + 1 :]])

    def with_args(self, args: Sequence["Term"]) -> "Term":
        copy = Term(self.op, args, self.values)
        copy.cost = self.cost + sum(
            new.cost - old.cost for new, old in zip(args, self.args, strict=True)
        )
        copy.is_shaky, copy.is_local = self.is_shaky, self.is_local
        return copy

    def words(self) -> str:
        return self.op.words.format(*[arg.words() for arg in self.args])


def best_of(terms: Iterable[Term | None]) -> Term | None:
    """The cheapest, with those that come close as its twins."""
    if not (ranked := sorted(filter(None, terms), key=lambda term: term.cost)):
        return None
    best = ranked[0].with_args(ranked[0].args)
    rest = [*ranked[1:], *(twin for term in ranked[:3] for twin in term.twins)]
    close = [term for term in rest if term.cost <= best.cost + MARGIN]
    best.twins = sorted(close, key=lambda term: term.cost)[: 2 * MAX_TWINS]
    return best


def constant(value: Value, rows: int = 0, cost: float | None = None) -> Term:
    cost = literal_cost(value) if cost is None else cost
    return Term(Op(repr(value), quoted(value), cost), (), [value] * rows)


def literal_cost(value: Value) -> float:
    if value is None:
        return 1
    if not value or value is True:
        return 2
    if isinstance(value, list | dict):
        return 1 + sum(map(literal_cost, value.values() if isinstance(value, dict) else value))
    if isinstance(value, str):
        return 3 + min(len(value), 12) / 4
    digits = repr(abs(value)).replace(".", "").strip("0")
    return 2 if value in (1, 2) else 3 if value in range(11) else 2 + 1.5 * len(digits)


def information(value: Value) -> float:
    """Roughly the bits that it takes to write `value` down. A rule must be shorter than that."""
    if isinstance(value, list | dict):
        return 2 + sum(map(information, value.values() if isinstance(value, dict) else value))
    if value is None or isinstance(value, bool):
        return 2
    if isinstance(value, int):
        return 1 + log2(abs(value) + 2)
    return 2 + 3 * len(str(value))


def quoted(value: Value) -> str:
    """`value` as a part of `Op.words`."""
    names = {"None": "null", "True": "true", "False": "false"}
    return names.get(repr(value), repr(value)).replace("{", "{{").replace("}", "}}")


def encoded(value: Value) -> bytes:
    """Equal for equal values. That of a list is five bytes, then those of its items."""
    return marshal.dumps(value, 2)


def same(one: Value, other: Value) -> bool:
    if one == other:
        return isinstance(one, bool) == isinstance(other, bool)
    is_inexact = type(one) is float and type(other) is float
    return is_inexact and f"{one:.14g}" == f"{other:.14g}"


def types_of(values: Sequence[Value]) -> tuple[str, ...]:
    """All that can be said of the values, leaving nulls and failures aside."""
    found = set(map(type, values)) - {type(None), type(FAILED)}
    if found == {list}:
        items = set(map(type, chain.from_iterable(v for v in values if type(v) is list)))
        if items == {int}:
            return "list", "plain", "numbers", "ints"
        if items <= {int, float} or items == {str}:
            return "list", "plain", "texts" if items == {str} else "numbers"
        return ("list", "lists") if items - {type(None)} == {list} else ("list",)
    if len(found) == 1:
        return _SCALARS.get(found.pop(), ("object",))
    return ("number",) if found == {int, float} else ("mixed",) * bool(found)


@lru_cache(maxsize=4096)
def _compiled(code: str, unless: str, arity: int) -> Callable[..., list[Value]]:
    """The code is this package's own: the user's data enters it only through `repr`."""
    names = [f"_{at}" for at in range(arity)]
    source = _RUN.format(
        columns=", ".join(f"column{name}" for name in names),
        names=", ".join(names),
        failed=" or ".join([*(f"{name} is ..." for name in names), unless]),
        code=f"({code})",
    )
    defined: dict[str, Callable[..., list[Value]]] = {}
    exec(source, vars(primitives), defined)
    return defined["run"]
