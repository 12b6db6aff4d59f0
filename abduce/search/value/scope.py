"""The terms over some variables, cheapest first: over the input, or over the items of a list."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import product
from typing import Any

from abduce.search.value import catalogue, conditions
from abduce.search.value.summaries import is_collection, summaries
from abduce.search.value.term import (
    FAILED,
    FIELD,
    MARGIN,
    MAX_TWINS,
    Op,
    Term,
    constant,
    encoded,
    literal_cost,
    same,
    types_of,
)
from abduce.tasks import Value

MAX_COST = 16
MAX_DEPTH = 2
"""Of loops within loops."""
_OUTER = Op("_0", "{0}", 1, FIELD)


@dataclass
class Effort:
    """What one search may still do. Work is counted in about the microseconds that it takes."""

    is_numeric: bool
    """Whether the inputs hold nothing but numbers."""
    left: float = 0
    breadth: float = 1
    """Scales the work that each scope gets."""
    summarises: bool = False
    """Whether terms may hold loops, as the count of the items that meet a condition does."""
    text_failures: int = 0
    """How many more text searches may find nothing. Those are the slow ones."""
    texts: dict[bytes, Any] = field(default_factory=dict)

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """Keeps the rest of the work back for what comes later."""
        kept = max(self.left, 0) * (1 - fraction)
        self.left -= kept
        yield
        self.left += kept


class Scope:
    def __init__(self, variables: Sequence[Term], effort: Effort, depth: int = 0) -> None:
        self.effort, self.depth, self.size = effort, depth, len(variables[0].values)
        self.terms: dict[str, list[Term]] = defaultdict(list)
        """By type, cheapest first. Under "all" is every term."""
        self._by_cost: dict[tuple[str, int], list[Term]] = defaultdict(list)
        self._seen: dict[bytes, Term] = {}
        self._agenda: dict[int, list[Callable[[], Term]]] = defaultdict(list)
        self._indexes: dict[int, dict[object, list[Term]]] = {}
        self._loops: dict[Term, Loop] = {}
        self._spent = 0.0
        self._growth = self._grown()
        for term in variables:
            self._plan(term.cost, partial(lambda own: own, term))
        for number in range(11) if effort.is_numeric else (1, 2, 3, 4, 5, 10, 100):
            cost = literal_cost(number) + (0 if effort.is_numeric else 2)
            self._plan(cost, partial(constant, number, self.size, cost))

    def grow(self, work: float) -> "Scope":
        """Adds terms until they have taken so much work in all."""
        before = self._spent
        while self._spent < min(work, before + self.effort.left) and next(self._growth, None):
            pass
        if self._spent > before:
            self.effort.left -= self._spent - before
            self._indexes.clear()
            vars(self).pop("conditions", None)
        return self

    def matching(self, wanted: dict[int, Value]) -> list[Term]:
        """The cheapest few terms with these values in these rows."""
        row = next(iter(wanted))
        if row not in self._indexes:
            index = self._indexes[row] = defaultdict(list)
            for term in self.terms["all"]:
                index[_outline(term.values[row])].append(term)
            self.effort.left -= len(self.terms["all"]) / 2
        found: list[Term] = []
        for term in self._indexes[row].get(_outline(wanted[row]), ()):
            self.effort.left -= 0.7
            if found and (term.cost > found[0].cost + MARGIN or len(found) > MAX_TWINS):
                break
            if all(same(term.values[at], value) for at, value in wanted.items()):
                found.append(term)
        return found

    @cached_property
    def conditions(self) -> list[tuple[int, int, Term]]:
        """With the rows where each holds, and those where it fails to run, as masks."""
        found = conditions.over(self.terms, self.size, self.depth, self.effort.is_numeric)
        self.effort.left -= len(found) * (20 + self.size / 2)
        return found

    def has(self, term: Term) -> bool:
        return encoded(term.values) in self._seen

    def loop(self, source: Term) -> "Loop":
        if source not in self._loops:
            self._loops[source] = Loop(self, source)
        return self._loops[source]

    def _plan(self, cost: float, make: Callable[[], Term]) -> None:
        self._agenda[int(cost)].append(make)

    def _grown(self) -> Iterator[bool]:
        ops = catalogue.FOR_NUMBERS if self.effort.is_numeric else catalogue.FOR_RECORDS
        typed = sorted(((op, op.takes.split()) for op in ops), key=lambda pair: len(pair[1]))
        for cost in range(MAX_COST + 1 - 3 * self.depth):
            for make in self._agenda[cost]:
                term = make()
                yield self._add(term.op, term.args, term.values, cost, term)
            for op, types in typed:
                for args in (
                    self._arguments(types, cost - int(op.cost)) if self.terms[types[0]] else ()
                ):
                    self._spent += 0.3
                    if args[0].is_local or args[-1].is_local or args[len(args) // 2].is_local:
                        yield self._add(op, args, op.run(args), cost)

    def _arguments(self, types: list[str], cost: int) -> Iterator[tuple[Term, ...]]:
        for costs in product(range(1, cost + 1), repeat=len(types) - 1):
            places = zip(types, (*costs, cost - sum(costs)), strict=True)
            yield from product(*(self._by_cost.get(place, ()) for place in places))

    def _add(
        self,
        op: Op,
        args: Sequence[Term],
        values: Sequence[Value],
        cost: int,
        term: Term | None = None,
    ) -> bool:
        key = encoded(values)
        self._spent += 5 + self.size / 3 + len(key) / 100
        if (first := self._seen.get(key)) is not None:
            is_close = cost <= first.cost + MARGIN and len(first.twins) < MAX_TWINS
            if is_close and first not in args:  # Or it is the same term with an idle step.
                first.twins.append(term or Term(op, args, values))
            return True
        failures = values.count(FAILED)
        if failures > (self.size / 2 if self.effort.is_numeric else self.size - 1):
            return True
        self._seen[key] = term = term or Term(op, args, values)
        self._spent += 12 if self.effort.is_numeric else 25
        types = types_of(values)
        roles = ("constant",) * (not args and not term.is_local) + ("input",) * (cost == 1)
        roles += ("patchy",) * (term.is_field and not all(values))
        if "constant" in roles and not self.effort.is_numeric:
            types = ()  # Arithmetic with constants is read off the examples instead.
        for name in ("all", *types, *roles):
            self.terms[name].append(term)
            self._by_cost[name, cost].append(term)
        if term.is_local and not self.effort.is_numeric:
            for suited in catalogue.suited_to(term, types):
                self._plan(cost + suited.cost, partial(Op.__call__, suited, term))
            if self.effort.summarises and self.depth < MAX_DEPTH and is_collection(term, types):
                for extra, make in summaries(self.loop(term)):
                    self._plan(cost + extra, make)
        return True


class Loop:
    """The items of a list or object, from every row of a scope, as the rows of another."""

    def __init__(self, outer: Scope, source: Term) -> None:
        self.outer, self.source = outer, source
        self.is_object = any(type(value) is dict for value in source.values)
        kind = dict if self.is_object else list
        self.parts: list[Any] = [
            value if type(value) is kind else kind() for value in source.values
        ]
        self.owners = [row for row, part in enumerate(self.parts) for _ in part]
        self.spans: list[range] = []
        """For each outer row, the rows of its items."""
        for part in self.parts:
            start = self.spans[-1].stop if self.spans else 0
            self.spans.append(range(start, start + len(part)))
        suffix = str(outer.depth + 1) if outer.depth else ""
        self.item, self.place = f"item{suffix}", ("key" if self.is_object else "index") + suffix

    def clause(self, source: str) -> str:
        entries = f"{source}.items()" if self.is_object else f"enumerate({source})"
        return f"for {self.place}, {self.item} in {entries}"

    def applied(self, code: str) -> str:
        """`code`, with the loop's variables taken from a pair named `entry`."""
        return f"(lambda {self.place}, {self.item}: {code})(*entry)"

    @cached_property
    def scope(self) -> Scope:
        outer, effort = self.outer, self.outer.effort
        entries = [
            entry
            for part in self.parts
            for entry in (dict.items if self.is_object else enumerate)(part)
        ]
        places, items = [place for place, _ in entries], [item for _, item in entries]
        inner = "inner " * outer.depth
        own = [Term(Op(self.item, f"the {inner}item", 1, FIELD), (), items)]
        if self.is_object:
            own.append(Term(Op(self.place, f"the {inner}key", 1, FIELD), (), places))
        else:
            cost = 2 if effort.is_numeric else 4
            own.append(Term(Op(self.place, f"the {inner}item's index", cost), (), places))
            counted = Op(f"{self.place} + 1", f"the {inner}item's place", cost)
            own.append(Term(counted, (), [place + 1 for place in places]))
        for term in own:
            term.is_local = True
        known = [t for t in outer.terms["all"][:150] if t.is_local or t.args]
        if effort.is_numeric:
            known = [t for t in known if t.cost == 1 or (t.cost <= 4 and type(t.values[0]) is int)][
                :10
            ]
        else:
            known = [t for t in known if t.is_field and type(t.values[0]) is not dict][:30]
        borrowed = [self.borrowed(term) for term in dict.fromkeys([*known, self.source])]
        scope = Scope([*own, *borrowed], effort, outer.depth + 1)
        effort.left -= 300 + len(borrowed) * len(items) / 10
        return scope.grow(effort.breadth * (3000 + 60 * len(items)) / (1 + 2 * outer.depth))

    def borrowed(self, term: Term) -> Term:
        inner = Term(_OUTER, [term], [term.values[row] for row in self.owners])
        inner.is_local = False
        return inner


def _outline(value: Value) -> object:
    """Equal for values that are the same, and quick to make."""
    if type(value) is list:
        return len(value), *[item for item in value[:4] if type(item) is int]
    if type(value) is dict:
        return (len(value),)
    return float(f"{value:.12g}") if type(value) is float and not value.is_integer() else value
