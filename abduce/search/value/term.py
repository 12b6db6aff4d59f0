"""Expressions, with their values on the examples. The code that is shown is the code that ran."""

import marshal
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from math import log2
from typing import Any, NamedTuple

from abduce.search.value import primitives
from abduce.tasks import Value

FAILED: Any = ...  # A term's value in a row where it raises.
MARGIN = 3.0  # How much dearer than the best term another may be, and still be its rival.
MAX_TWINS = 16
FIELD = "field"  # What an operation takes if it only picks a part of the input.
SORTS = {str: "text", bool: "bool", dict: "object", list: "list", type(None): "null"}
_SLOTS = "_0", "_1", "_2"
_RUN = """def run(*columns):
    values = []
    for {names}, in zip(*columns):
        try:
            values.append(... if {failed} else ({code}))
        except Exception:
            values.append(...)
    return values"""


class Op(NamedTuple):
    """An operation: this one entry evaluates it, exports it and says it."""

    takes: str  # The type of each argument (see `types_of`), if it is tried from the input up.
    cost: float  # Roughly its length in bits.
    code: str  # Python, in which `_0`, `_1` and so on stand for the arguments.
    words: str  # The same in words, with `{0}`, `{1}` and so on.

    def __call__(self, *args: "Term") -> "Term":
        return Term(self, args, _runner(self.code, *_SLOTS[: len(args)])(*[a.values for a in args]))


class Term:
    """An operation on other terms. If it is built from the output down, it needs no `values`."""

    __slots__ = ("args", "cost", "is_field", "is_local", "is_shaky", "op", "twins", "values")

    def __init__(self, op: Op, args: Sequence["Term"] = (), values: Sequence[Value] = ()) -> None:
        self.op, self.args, self.values, self.cost = op, args, values, op.cost
        self.is_local: bool = False  # Whether it reads the variables of its own scope.
        self.is_field: bool = op.takes == FIELD  # Whether it is a part of the input as it stands.
        self.is_shaky = False  # Whether it rests on too few examples to be sure of.
        self.twins: tuple[Term, ...] = ()  # Terms that the examples cannot tell from this one.
        for arg in args:
            self.cost += arg.cost
            self.is_local |= arg.is_local
            self.is_field &= arg.is_field

    def nodes(self) -> list["Term"]:
        return [self, *(node for arg in self.args for node in arg.nodes())]

    def variants(self) -> Iterator["Term"]:
        """This term with one part replaced by a twin, in every way."""
        yield from self.twins
        for at, arg in enumerate(self.args):
            for other in arg.variants():
                yield self.with_args([*self.args[:at], other, *self.args[at + 1 :]])

    def with_args(self, args: Sequence["Term"]) -> "Term":
        copy = Term(self.op, args, self.values)
        copy.is_shaky, copy.is_local = self.is_shaky, self.is_local
        return copy

    def run_on(self, inputs: Sequence[Value]) -> "Term":
        return Term(self.op, self.args, _runner(self.code(), "value")(inputs))

    def code(self, wrap: Callable[["Term", str], str] = lambda _, code: code) -> str:
        """Python, in which the code of each part has gone through `wrap`."""
        args, code = [arg.code(wrap) for arg in self.args], self.op.code
        code = re.sub(r"\b_(\d+)\b", lambda slot: args[int(slot[1])], code) if args else code
        return wrap(self, f"({code})")

    def words(self) -> str:
        args = [arg.words() for arg in self.args]
        return self.op.words.format(*args) if args else self.op.words


def variable(name: str, words: str, values: Sequence[Value], cost: float = 1) -> Term:
    term = Term(Op(FIELD if cost == 1 else "", cost, name, words), (), values)
    term.is_local = True
    return term


def constant(value: Value, rows: int = 0, cost: float | None = None, words: str = "") -> Term:
    """The user's data enters code only here, through `repr`."""
    words = words or {"None": "null", "True": "true", "False": "false"}.get(repr(value), "")
    cost = _literal_cost(value) if cost is None else cost
    return Term(Op(FIELD, cost, repr(value), words or repr(value)), (), [value] * rows)


def best_of(terms: Iterable[Term | None]) -> Term | None:
    """The cheapest, with those that come close as its twins."""
    options = dict.fromkeys(own for term in filter(None, terms) for own in (term, *term.twins))
    if not (ranked := sorted(options, key=lambda term: term.cost)):
        return None
    best = ranked[0].with_args(ranked[0].args)
    best.twins = tuple(t for t in ranked[1 : 2 * MAX_TWINS] if t.cost <= best.cost + MARGIN)
    return best


def _literal_cost(value: Value) -> float:
    if not value or value in (1, 2):
        return 2
    if isinstance(value, list | dict | tuple):
        return 1 + sum(map(_literal_cost, value.values() if isinstance(value, dict) else value))
    if isinstance(value, str):
        return 3 + min(len(value), 12) / 4
    return 3 if value in range(11) else 2 + 1.5 * len(repr(abs(value)).replace(".", "").strip("0"))


def information(value: Value) -> float:
    """Roughly the bits that it takes to write `value` down. A rule must be shorter than that."""
    if isinstance(value, list | dict | tuple):
        return 2 + sum(map(information, value.values() if isinstance(value, dict) else value))
    return 1 + log2(abs(value or 0) + 2) if isinstance(value or 0, int) else 2 + 3 * len(str(value))


def encoded(value: Value) -> bytes:
    """Equal for equal values. That of a list is five bytes, then those of its items."""
    return marshal.dumps(value, 2)


def same(one: Value, other: Value) -> bool:
    if one == other:
        return isinstance(one, bool) == isinstance(other, bool)
    return type(one) is type(other) is float and f"{one:.14g}" == f"{other:.14g}"


def types_of(values: Sequence[Value]) -> tuple[str, ...]:
    """All that can be said of the values, leaving nulls and failures aside."""
    present = [value for value in values if value is not None and value is not FAILED]
    found = set(map(type, present))
    if found == {int}:  # A count is small enough to repeat something by.
        return ("number", "int", "count")[: 2 + (min(present) >= 0 and max(present) <= 100)]
    if found == {list}:
        items = set(map(type, chain.from_iterable(present)))
        if items <= {int, float}:  # "ints" are few enough for work that grows with their square.
            is_few = items == {int} and max(map(len, present)) <= 100
            return ("list", "plain", "numbers", "ints")[: 3 + is_few]
        return ("list", "plain", "texts") if items == {str} else ("list", "nested")
    names = {SORTS.get(own, "number") for own in found}
    return ("mixed",) if len(names) > 1 else tuple(names)


@lru_cache(maxsize=1024)
def _runner(code: str, *names: str) -> Callable[..., list[Value]]:
    """A function that evaluates `code` in each row, given a column of values for each argument."""
    defined: dict[str, Callable[..., list[Value]]] = {}
    failed = " or ".join(f"{name} is ..." for name in names)
    exec(_RUN.format(names=", ".join(names), failed=failed, code=code), vars(primitives), defined)
    return defined["run"]
