"""Finds the ways to write the outputs as pieces in a row, looked up by their first characters."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from os.path import commonprefix
from typing import NamedTuple

from abduce.search.text import cuts, fields
from abduce.search.text.readings import Readings
from abduce.search.text.term import Move, Op, Term, Values

Place = tuple[int, ...]  # how far each output has been written
PIECE = 0.6  # the cost of one more piece
FAILING = 6.0  # the cost of failing on all the unlabelled inputs
SPREAD = 4.0  # how much dearer than the cheapest a candidate may be
COPY = 4.2  # a part that costs this much may match a constant by chance
BEAM = 24
STRIP = Move("{0}.strip()", "{0}, trimmed", 0.2)
TRIM = Move("{0}.strip(' ,;:-')", "{0}, trimmed of separators", 1.2)


@dataclass
class Effort:
    """Work left, counted in operations run on a short value."""

    left: float

    def results(self, ops: Iterable[Op], values: Values) -> Iterator[tuple[Op, Values]]:
        weight = 2 + len(values) + sum(map(len, values)) / 20
        for op in ops if self.left > 0 else ():
            self.left -= weight
            if self.left > 0 and (result := op.run(values)) and result != values:
                yield op, result


class Probes(NamedTuple):
    """Unlabelled rows that tell rules apart."""

    rows: Sequence[tuple[str, ...]] = ()
    real: int = 0
    """How many of them, after the blank ones, are the task's own. The rest are made up."""
    blank: int = 0
    """How many, at the start, are examples whose answer is blank."""

    def charge(self, answers: Values) -> float:
        """What a rule pays for answering a blank example or, with none, for failing on a row."""
        if self.blank:
            return 2.5 * any(answers[: self.blank])
        failed = answers[: self.real].count(None)
        return failed and 0.5 + FAILING * failed / self.real


class _Path(NamedTuple):
    cost: float
    pieces: tuple[Term, ...]
    shared: frozenset[str]
    probed: Values


class Concatenation:
    def __init__(self, columns: list[Term], outputs: Values, probes: Probes, effort: Effort):
        self.columns, self.outputs, self.probes, self.effort = columns, outputs, probes, effort
        real = probes.blank + probes.real
        self.shapes, self.readings = cuts.shapes_of(outputs), Readings(columns, outputs, real)
        self.parts: dict[Values, list[Term]] = defaultdict(list)
        self.by_initials: dict[Values, list[Values]] = defaultdict(list)
        self.ends: dict[Values, list[tuple[Op, Values]]] = {}
        self.deepened: set[Values] = set()
        effort.left -= 1000 * len(columns) + 12 * len(self.readings.derived)
        for term in [*columns, *self.readings.parts, *fields.found_in(columns, outputs)]:
            self._add(term)

    def deepen(self, allowance: float) -> None:
        """Applies one more operation to the parts found so far, cheapest first."""
        floor = max(self.effort.left - allowance, 0)
        plain = [_cheapest([t for t in terms if not t.shared], 2) for terms in self.parts.values()]
        for terms in sorted(filter(None, plain), key=lambda terms: terms[0].cost):
            if (values := terms[0].values) not in self.deepened and self.effort.left > floor:
                self.deepened.add(values)
                ops = [*cuts.starts(values, self.shapes), *cuts.rewrites(values, self.outputs)]
                for (op, result), term in product(self.effort.results(ops, values), terms):
                    self._add(op.giving(result, term))

    def rules(self) -> Iterator[Term]:
        """The cheapest concatenations that differ on some probe."""
        edges = self._explore(goal := tuple(map(len, self.outputs)))
        useful = {goal}
        for place in sorted(edges, reverse=True):
            if not useful.isdisjoint(edges[place]):
                useful.add(place)
        blank = ("",) * len(self.columns[0].probed)
        paths = defaultdict(list, {(0,) * len(goal): [_Path(0, (), frozenset(), blank)]})
        for place in sorted(useful - {goal}):
            beam = paths.pop(place, [])[: BEAM if self.effort.left > 0 else 1]
            for target in useful.intersection(edges[place]):
                choices = _cheapest(edges[place][target], 16 if self.effort.left > 0 else 1)
                paths[target] = self._prune([*paths[target], *self._extend(beam, choices)])
        for path in paths[goal]:
            pieces = path.pieces or (self._constant(""),)
            slots = [f"{{{index}}}" for index in range(len(pieces))]
            op = Move(" + ".join(slots), ", then ".join(slots), 0)
            yield Term(op, pieces, self.outputs, path.cost)

    def _add(self, term: Term) -> None:
        # A part that is blank in all examples but one would serve only to excuse that one.
        if sum(map(bool, values := term.values)) > (len(values) > 3) and values not in self.parts:
            self.by_initials[_initials(values) if all(values) else ()].append(values)
        self.parts[values].append(term)
        if (stripped := tuple(map(str.strip, values))) != values:
            self._add(STRIP.giving(stripped, term))

    def _explore(self, goal: Place) -> dict[Place, dict[Place, list[Term]]]:
        """The pieces between places, from the cheapest places to reach."""
        edges: dict[Place, dict[Place, list[Term]]] = {}
        limit, queue = 80.0, [(0.0, (0,) * len(goal))]
        while queue and queue[0][0] <= limit and len(edges) < (100 if self.effort.left > 0 else 3):
            cost, place = heapq.heappop(queue)
            if place == goal:
                limit = min(limit, cost + SPREAD)
            elif place not in edges:
                edges[place] = defaultdict(list)
                rest = tuple(text[at:] for text, at in zip(self.outputs, place, strict=True))
                for piece in self._pieces(rest):
                    self.effort.left -= 4
                    target = tuple(at + len(v) for at, v in zip(place, piece.values, strict=True))
                    edges[place][target].append(piece)
                for target, pieces in edges[place].items():
                    heapq.heappush(queue, (cost + PIECE + min(p.cost for p in pieces), target))
        return edges

    def _pieces(self, rest: Values) -> Iterator[Term]:
        """The terms with which every one of `rest` begins."""
        common = commonprefix(rest)  # noqa: RUF071
        for size in range(1, len(common) + 1):
            if size == len(common) or (size < 40 and not common[size - 1 : size + 1].isalpha()):
                yield self._constant(common[:size])
        amounts = self.readings.pieces(rest)
        self.effort.left -= 10 * len(amounts) + len(self.by_initials[()])
        if rest[0][:1].isdigit():
            self.effort.left -= 400 * len(self.readings.numbers) + 6 * len(self.readings.derived)
        yield from (term for term in amounts if all(map(str.startswith, rest, term.values)))
        folded = tuple(text.casefold() for text in rest)
        for values in self.by_initials[()]:
            yield from _cased(self.parts[values], rest, folded)
        for values in self.by_initials.get(_initials(rest), ()):
            terms = self.parts[values] = _cheapest(self.parts[values], 16)
            yield from _cased(terms, rest, folded)
            if values not in self.ends:
                ends = self.effort.results(cuts.ends(values, self.shapes), values)
                self.ends[values] = [(op, cut) for op, cut in ends if all(map(str.strip, cut))]
            self.effort.left -= len(self.ends[values]) / 2
            for op, cut in self.ends[values]:
                if all(map(str.startswith, folded, (t.rstrip(" ,;:-\t").casefold() for t in cut))):
                    shorter = [op.giving(cut, term) for term in terms[:8]]
                    yield from _cased(shorter, rest, folded)
                    if (bare := tuple(map(str.strip, cut))) != cut:
                        yield from _cased([STRIP.giving(bare, t) for t in shorter], rest, folded)
                    if (trimmed := TRIM.run(cut)) == rest != bare:
                        yield from (TRIM.giving(trimmed, term) for term in shorter)

    def _constant(self, text: str) -> Term:
        """What every input holds was more likely copied than typed, above all in few examples."""
        count, cost = len(self.outputs), cuts.literal_cost(text) + 0.2
        word = max(filter(str.isalnum, cuts.ATOM.findall(text)), key=len, default="")
        held = (all(word.lower() in v.lower() for v in column.values) for column in self.columns)
        if word and any(held):
            cost += 1.3 + 2 / count**2
            # Priced just above the same text with `word` copied, so that it stays a rival.
            typed = sum(PIECE + 0.2 + cuts.literal_cost(s) for s in text.split(word, 1) if s)
            if count > 1 and (copy := min(self._copies(word), default=COPY)) < COPY:
                cost = typed + copy + max(0.9 - 0.2 * count, -0.3)
        op = Move("{0}", "{0}", cost, text)
        return op.leaf((text,) * count, (text,) * len(self.columns[0].probed))

    def _copies(self, word: str) -> Iterator[float]:
        """The costs of taking `word` from every input, as a whole part or as its initial."""
        for values in self.by_initials.get(_initials((word,) * len(self.outputs)), ()):
            cost = min((term.cost for term in self.parts[values] if not term.shared), default=COPY)
            cost += 0.8 * (values[0][0] != word[0])
            if {value.lower() for value in values} == {word.lower()}:
                yield cost
            elif len(word) == 1 and word.isalpha():
                yield cost + 1.2

    def _extend(self, beam: list[_Path], pieces: list[Term]) -> Iterator[_Path]:
        distinct = {(piece.probed, *piece.shared): piece for piece in reversed(pieces)}
        weight = len(pieces[0].probed) * (1 + len(self.outputs[0]) / 200)
        self.effort.left -= (len(pieces) + len(beam) * len(distinct) / 4) * weight
        for path, piece in product(beam, reversed(distinct.values())):
            if not (piece.is_constant and path.pieces and path.pieces[-1].is_constant):
                paid = max([0, *(piece.shared.get(code, 0) for code in path.shared)])
                paid += paid and _cohesion(path.pieces, piece)
                pairs = zip(path.probed, piece.probed, strict=True)
                probed = tuple([None if a is None or b is None else a + b for a, b in pairs])
                cost = path.cost + PIECE + piece.cost - paid
                yield _Path(cost, (*path.pieces, piece), path.shared.union(piece.shared), probed)

    def _prune(self, paths: list[_Path]) -> list[_Path]:
        distinct: dict[object, _Path] = {}
        for path in sorted(paths, key=lambda path: path.cost + self.probes.charge(path.probed)):
            distinct.setdefault((path.probed, path.shared), path)
        return list(distinct.values())[:BEAM]


def _cohesion(pieces: tuple[Term, ...], piece: Term) -> float:
    """A rule tends to keep to one reading, and to write its parts together in a usual order."""
    last = pieces[-2 if pieces[-1].is_constant and len(pieces[-1].values[0]) < 3 else -1]
    is_year_then_day = "'year'" in last.op.code and "'day'" in piece.op.code
    return 0.5 + 0.1 * (piece.shared == last.shared) - 1.5 * is_year_then_day


def _cased(terms: list[Term], rest: Values, folded: Values) -> Iterator[Term]:
    """`terms`, which have the same values, in each letter case in which they begin `rest`."""
    if all(map(str.startswith, rest, values := terms[0].values)):
        yield from terms
    elif all(map(str.startswith, folded, map(str.casefold, values))):
        for op in cuts.CASES:
            if (cased := op.run(values)) and all(map(str.startswith, rest, cased)):
                yield from (op.giving(cased, term) for term in terms)


def _cheapest(terms: list[Term], count: int) -> list[Term]:
    """The cheapest, and as many that would be if their variables were already paid for."""
    ranked = sorted(terms, key=lambda term: term.cost)
    reusing = sorted(ranked[count:], key=lambda term: term.own_cost)
    return [t for t in ranked[:count] + reusing[:count] if t.cost <= ranked[0].cost + SPREAD]


def _initials(values: Values) -> Values:
    return tuple(value[:1].casefold()[:1] for value in values)
