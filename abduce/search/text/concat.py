"""Finds the ways to write the outputs as pieces in a row.

A place is how far each output has been written. Parts of the input are indexed by their first
characters, so the pieces that can come next at a place are looked up, not enumerated.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from os.path import commonprefix
from typing import NamedTuple

from abduce.search.text import cuts, quantities, readings
from abduce.search.text.term import Op, Term, Values

Place = tuple[int, ...]
PIECE = 0.6
"""The cost of one more piece."""
SPREAD = 4.0
"""How much dearer than the cheapest a candidate may be."""
BEAM = 24
FAILING = 6.0
"""The cost of failing on all the unlabelled inputs."""


@dataclass
class Effort:
    """Work left, counted in operations run on a short value."""

    left: float

    def results(self, ops: Iterable[Op], values: Values) -> Iterator[tuple[Op, Values]]:
        """What each operation that changes `values` makes of them, while effort lasts."""
        weight = len(values) + sum(map(len, values)) / 100
        for op in ops if self.left > 0 else ():
            self.left -= weight
            if (result := op.run(values)) and result != values:
                yield op, result


class _Path(NamedTuple):
    cost: float
    pieces: tuple[Term, ...]
    named: frozenset[str]
    probed: Values


class Concatenation:
    def __init__(self, columns: Sequence[Term], outputs: Values, real: int, effort: Effort):
        """The first `real` of the columns' probes are the task's own unlabelled inputs."""
        self.columns, self.outputs, self.real, self.effort = columns, outputs, real, effort
        self.shapes = cuts.shapes_of(outputs)
        self.parts: dict[Values, list[Term]] = {}
        self.by_initials: dict[Values, list[Values]] = defaultdict(list)
        self.deepened: set[Values] = set()
        self.ends: dict[Values, list[tuple[Op, Values]]] = {}
        for column in columns:
            self._add(column)
        self.numbers, self.times = list(readings.numbers(columns)), list(readings.times(columns))
        dates = list(readings.dates(columns, real))
        self.numbers += readings.date_numbers(dates)
        dates += [date for number in self.numbers for date in readings.counted_dates(number)]
        dates += [moved for date in dates for moved in readings.moved_dates(date, outputs)]
        for date in dates:
            for part in readings.date_parts(date, outputs):
                self._add(part)
        for time in self.times:
            for part in readings.time_parts(time):
                self._add(part)
        self.pairs = quantities.combined(self.numbers)
        self.numbers += self.times

    def deepen(self, allowance: int) -> None:
        """Applies one more operation to every part found so far, cheapest first."""
        known = [(values, _cheapest(terms, 3)) for values, terms in self.parts.items()]
        known = [
            (values, plain)
            for values, terms in known
            if (plain := [t for t in terms if not t.named])
        ]
        floor = max(self.effort.left - allowance, 0)
        for values, terms in sorted(known, key=lambda item: item[1][0].cost):
            if self.effort.left < floor:
                break
            if values in self.deepened:
                continue
            self.deepened.add(values)
            ops = [*cuts.starts(values, self.shapes), *cuts.rewrites(values, self.outputs)]
            for op, result in self.effort.results(ops, values):
                for term in terms:
                    self._add(op.giving(result, term))

    def rules(self) -> list[Term]:
        """The cheapest concatenations that differ on some probe."""
        edges = self._explore()
        goal = tuple(map(len, self.outputs))
        useful = {goal}
        for place in sorted(edges, key=sum, reverse=True):
            if not useful.isdisjoint(edges[place]):
                useful.add(place)
        blank = ("",) * len(self.columns[0].probed)
        paths = defaultdict(list, {(0,) * len(goal): [_Path(0, (), frozenset(), blank)]})
        for place in sorted(useful - {goal}, key=lambda place: (sum(place), place)):
            beam = self._prune(paths[place])
            for target in useful.intersection(edges[place]):
                pieces = _cheapest(edges[place][target], BEAM)
                paths[target] += self._extend(beam, pieces)
        return [self._join(path) for path in self._prune(paths[goal])]

    def _add(self, term: Term) -> None:
        if not any(term.values):
            return
        if term.values not in self.parts:
            self.parts[term.values] = []
            self.by_initials[_initials(term.values) if all(term.values) else ()].append(term.values)
        self.parts[term.values].append(term)
        if (stripped := tuple(map(str.strip, term.values))) != term.values:
            self._add(cuts.STRIP.giving(stripped, term))

    def _explore(self) -> dict[Place, dict[Place, list[Term]]]:
        """The pieces between places, from the cheapest places to reach."""
        edges: dict[Place, dict[Place, list[Term]]] = {}
        goal, limit = tuple(map(len, self.outputs)), float("inf")
        queue = [(0.0, (0,) * len(goal))]
        while queue and queue[0][0] <= limit and len(edges) < 150:
            cost, place = heapq.heappop(queue)
            if place == goal:
                limit = min(limit, cost + SPREAD)
            elif place not in edges:
                edges[place] = defaultdict(list)
                rest = tuple(text[at:] for text, at in zip(self.outputs, place, strict=True))
                for piece in self._pieces(rest):
                    target = tuple(at + len(v) for at, v in zip(place, piece.values, strict=True))
                    edges[place][target].append(piece)
                for target, pieces in edges[place].items():
                    step = min(piece.cost for piece in pieces) + PIECE
                    heapq.heappush(queue, (cost + step, target))
        return edges

    def _pieces(self, rest: Values) -> Iterator[Term]:
        """The terms with which every one of `rest` begins."""
        yield from self._constants(rest)
        amounts = [
            *quantities.number_pieces(self.numbers, self.pairs, rest),
            *quantities.time_pieces(self.times, rest),
        ]
        yield from (term for term in amounts if all(map(str.startswith, rest, term.values)))
        folded = tuple(text.casefold() for text in rest)
        for values in self.by_initials[()]:
            yield from _cased(self.parts[values], values, rest, folded)
        for values in self.by_initials.get(_initials(rest), ()):
            terms = self.parts[values] = _cheapest(self.parts[values], BEAM)
            yield from _cased(terms, values, rest, folded)
            if terms[0].named and len(terms[0].values[0]) < 3:
                continue
            if values not in self.ends:
                ends = self.effort.results(cuts.ends(values, self.shapes), values)
                self.ends[values] = [(op, cut) for op, cut in ends if all(cut)]
            for op, cut in self.ends[values]:
                if folded[0].startswith(cut[0].rstrip().casefold()):
                    shorter = [op.giving(cut, term) for term in terms[:6]]
                    yield from _cased(shorter, cut, rest, folded)
                    if (bare := tuple(map(str.strip, cut))) != cut and all(bare):
                        trimmed = [cuts.STRIP.giving(bare, term) for term in shorter]
                        yield from _cased(trimmed, bare, rest, folded)

    def _constants(self, rest: Values) -> Iterator[Term]:
        common = commonprefix(rest)
        for size in range(1, len(common) + 1):
            if size == len(common) or (size < 40 and not common[size - 1 : size + 1].isalpha()):
                yield self._constant(common[:size])

    def _constant(self, text: str) -> Term:
        # What every input holds was more likely copied than typed.
        word = max(re.findall(r"\w+", text.casefold()), key=len, default="")
        copied = word and any(all(word in v.casefold() for v in c.values) for c in self.columns)
        cost = 0.2 + cuts.literal_cost(text) + (min(len(word) - 1, 2) if copied else 0)
        term = Op("{0}", "{0}", cost, (text,))
        constant = term.giving((text,) * len(self.outputs))
        constant.probed = (text,) * len(self.columns[0].probed)
        return constant

    def _extend(self, beam: list[_Path], pieces: list[Term]) -> Iterator[_Path]:
        distinct: dict[object, Term] = {}
        for piece in pieces:
            distinct.setdefault((piece.probed, *piece.named), piece)
        for path, piece in product(beam, distinct.values()):
            if path.pieces and not piece.operands and not path.pieces[-1].operands:
                continue
            paid = sum(cost for code, cost in piece.named.items() if code in path.named)
            probed = tuple(
                None if left is None or right is None else left + right
                for left, right in zip(path.probed, piece.probed, strict=True)
            )
            cost = path.cost + PIECE + piece.cost - paid
            yield _Path(cost, (*path.pieces, piece), path.named.union(piece.named), probed)

    def _prune(self, paths: list[_Path]) -> list[_Path]:
        def rank(path: _Path) -> float:
            failed = path.probed[: self.real].count(None)
            return path.cost + (FAILING * (1 + failed / self.real) / 2 if failed else 0)

        distinct: dict[object, _Path] = {}
        for path in sorted(paths, key=rank):
            distinct.setdefault((path.probed, path.named), path)
        return list(distinct.values())[:BEAM]

    def _join(self, path: _Path) -> Term:
        pieces = path.pieces or (self._constant(""),)
        slots = [f"{{{index}}}" for index in range(len(pieces))]
        op = Op(" + ".join(slots), ", then ".join(slots), 0)
        return Term(op, pieces, self.outputs, path.cost)


def _cased(terms: list[Term], values: Values, rest: Values, folded: Values) -> Iterator[Term]:
    """`terms`, whose values are `values`, in each letter case in which they begin `rest`."""
    if all(map(str.startswith, rest, values)):
        yield from terms
    elif all(map(str.startswith, folded, map(str.casefold, values))):
        for op in cuts.CASES:
            if (cased := op.run(values)) and all(map(str.startswith, rest, cased)):
                yield from (op.giving(cased, term) for term in terms)


def _cheapest(terms: list[Term], count: int) -> list[Term]:
    ranked = sorted(terms, key=lambda term: term.cost)[:count]
    return [term for term in ranked if term.cost <= ranked[0].cost + SPREAD]


def _initials(values: Values) -> Values:
    return tuple(value[:1].casefold()[:1] for value in values)
