"""The terms over some variables, cheapest first: over the input, or over the items of a list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product
from typing import Any

from abduce.search.value import catalogue, conditions
from abduce.search.value.term import FAILED, FIELD, MAX_TWINS, Op, Term, constant, encoded, types_of
from abduce.tasks import Value

MAX_COST = 16
MAX_INDEXED = 6000  # Dearer terms are found only by their values in every row.
AS_IS = Op(FIELD, 1, "_0", "{0}")


@dataclass
class Effort:
    """What one search may still do. Work is counted in about the microseconds that it takes."""

    is_numeric: bool  # Whether the inputs hold nothing but numbers.
    text_searches: int
    left: float = 0
    round: int = 1
    texts: dict[bytes, Any] = field(default_factory=dict)  # What each text search found.

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """Keeps the rest of the work back for what comes later."""
        kept = max(self.left, 0) * (1 - fraction)
        self.left -= kept
        yield
        self.left += kept


class Scope:
    """Keeps one term for each distinct column of values. `depth` counts the loops around it."""

    def __init__(self, variables: Sequence[Term], effort: Effort, depth: int = 0) -> None:
        self.effort, self.depth, self.size = effort, depth, len(variables[0].values)
        self.terms: dict[str, list[Term]] = defaultdict(list)  # By type, and under "all".
        self.memo: dict[object, Any] = {}  # What has been worked out from the terms so far.
        self.loops: dict[Term, Any] = {}  # Those over its lists, once they are made.
        self._by_cost: dict[tuple[str, int], list[Term]] = defaultdict(list)
        self._seen: dict[bytes, Term] = {}
        self._suited: dict[int, list[tuple[Op, list[Term]]]] = defaultdict(list)
        cost = None if effort.is_numeric else 4
        numbers = [constant(number, self.size, cost) for number in range(11)]
        self._spent, self._candidates = 0.0, self._cheapest_first([*variables, *numbers])

    def grow(self, work: float) -> "Scope":
        """Adds terms until they have taken so much work in all."""
        before, end = self._spent, min(work, self._spent + self.effort.left)
        while (self._spent < end or not self._seen) and (term := next(self._candidates, None)):
            self.add(term)
        self.effort.left -= self._spent - before
        return self

    def outer(self, rows: Sequence[int], *more: Term) -> list[Term]:
        """The simplest terms, as variables of another scope whose rows come from these."""
        known = [term for term in self.terms["all"][:150] if term.is_local or term.args]
        if self.effort.is_numeric:
            known = [t for t in known if t.cost == 1 or list not in map(type, t.values)][:14]
        terms = dict.fromkeys([*known[:40], *more])
        found = [Term(AS_IS, [term], [term.values[row] for row in rows]) for term in terms]
        for term in found:
            term.is_local = False
        return found

    def likely(self, wanted: dict[int, Value]) -> list[Term]:
        """The terms that may have these values in these rows."""
        if (row := next(iter(wanted))) not in self.memo:
            self.memo[row] = defaultdict(list)
            for term in self.terms["all"][:MAX_INDEXED]:
                self.effort.left -= 1
                self.memo[row][_outline(term.values[row])].append(term)
        exact = self._seen.get(encoded([wanted.get(at) for at in range(self.size)]))
        found = [*self.memo[row].get(_outline(wanted[row]), ()), *filter(None, [exact])]
        self.effort.left -= len(found)
        return found

    @cached_property
    def conditions(self) -> list[conditions.Condition]:
        found = [*islice(conditions.over(self.terms, self.effort.is_numeric), 10**6 // self.size)]
        self.effort.left -= len(found) * (12 + self.size / 4)
        return sorted(found, key=lambda condition: condition[0].cost)

    def _cheapest_first(self, leaves: list[Term]) -> Iterator[Term]:
        for_numbers = catalogue.FOR_NUMBERS + catalogue.FOR_WHOLE_LISTS * (self.depth == 0)
        ops = for_numbers if self.effort.is_numeric else catalogue.FOR_RECORDS
        typed = sorted(((op, op.takes.split()) for op in ops), key=lambda pair: len(pair[1]))
        for cost in range(1, MAX_COST + 1):
            yield from (leaf for leaf in leaves if int(leaf.cost) == cost)
            yield from (op(*args) for op, args in self._suited[cost])
            for op, types in typed:
                for args in self._arguments(types, cost - int(op.cost)):
                    self._spent += 0.3
                    if args[0].is_local or args[-1].is_local or args[len(args) // 2].is_local:
                        yield op(*args)

    def _arguments(self, types: list[str], cost: int) -> Iterator[tuple[Term, ...]]:
        for costs in product(range(1, cost), repeat=len(types) - 1):
            self._spent += 1
            places = zip(types, (*costs, cost - sum(costs)), strict=True)
            yield from product(*[self._by_cost.get(place, ()) for place in places])

    def add(self, term: Term) -> None:
        self.memo.clear()
        key, is_numeric = encoded(term.values), self.effort.is_numeric
        failures = term.values.count(FAILED)
        self._spent += 4 + self.size / 4 + len(key) / 80 + failures
        if first := self._seen.get(key):
            if first not in term.args:  # or it is the same term with an idle step
                first.twins += (term,) * (len(first.twins) < MAX_TWINS)
        elif failures < (self.size / 2 + 0.5 if is_numeric else self.size):
            self._seen[key], types = term, types_of(term.values)
            self._spent += 10 if is_numeric else 30
            for name in catalogue.roles(term, types, is_numeric):
                self.terms[name].append(term)
                self._by_cost[name, int(term.cost)].append(term)
            for op, *others in () if is_numeric else catalogue.suited_to(term, types):
                self._suited[int(term.cost + op.cost)].append((op, [term, *others]))


def _outline(value: Value) -> object:
    """Equal for values that are the same, and quick to make."""
    if type(value) in (list, dict, tuple):
        return len(value), *[item for item in islice(value, 4) if type(item) is int]
    return float(f"{value:.12g}") if type(value) is float and not value.is_integer() else value
