"""Learns a short decision list, "where this holds, use that colour", from features of cells."""

import operator
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from abduce.search.grid import geometry
from abduce.search.grid.geometry import Grid
from abduce.search.grid.term import GRID, Colour, Scene, Term

MAX_CASES, MAX_TESTS, BEAM, ACTIONS_TRIED, TWINS_KEPT = 6, 3, 6, 10, 40
CASE_BITS, LONE_BITS = 3.5, 4.0

Bits = np.ndarray  # A set of the examples' cells, packed in 64-bit words.
Test = tuple[float, Any, Term, Any]  # A comparison: its cost, the operator, a feature, operands.


class Case(NamedTuple):
    tests: tuple[int, ...]
    action: int
    cost: float
    covers: Bits
    fixes: int


def _pack(flags: Grid) -> Bits:
    padded = np.zeros((len(flags), -(-flags.shape[1] // 64) * 64), bool)
    padded[:, : flags.shape[1]] = flags
    return np.packbits(padded, axis=1).view(np.uint64)


def _count(bits: Bits) -> Any:
    return np.bitwise_count(bits).sum(-1, dtype=np.int32)


def _table(terms: list[Term], scenes: list[Scene]) -> tuple[list[Term], Grid]:
    """The terms that apply to every scene, with a row of their values on all cells."""
    kept: list[Term] = []
    ends = np.cumsum([scene.grid.size for scene in scenes]).tolist()
    table: Grid = np.empty((len(terms), ends[-1]), np.int16)
    for term in terms:
        with suppress(ValueError):
            for scene, end in zip(scenes, ends, strict=True):
                row = table[len(kept), end - scene.grid.size : end]
                row.reshape(scene.grid.shape)[:] = scene.value(term)
            kept.append(term)
    return kept, table[: len(kept)]


def _grouped(entries: list[tuple[Test, Bits]]) -> tuple[list[list[Test]], Bits, Grid]:
    """Entries that hold on the same cells, cheapest first; those cells; the cheapest's cost."""
    groups: dict[bytes, list[Test]] = {}
    for entry, bits in sorted(entries, key=lambda pair: pair[0][0]):
        groups.setdefault(bits.tobytes(), []).append(entry)
    sets = np.frombuffer(b"".join(groups), np.uint64).reshape(max(len(groups), 1), -1)
    return list(groups.values()), sets, np.array([group[0][0] for group in groups.values()])


class Learner:
    """Covers the cells that must change with cases that make no mistake on any example."""

    def __init__(self, scenes: list[Scene], targets: list[Grid], *features: list[Term]) -> None:
        self.meter = scenes[0].meter
        target = np.concatenate([grid.ravel() for grid in targets])
        tables = [_table(terms, scenes) for terms in features]
        colourings, colours = tables[0]
        owner = np.repeat(np.arange(len(targets)), [grid.size for grid in targets])
        self.examples = _pack(owner == np.arange(len(targets))[:, None])
        self.wrong, self.cells = _pack(np.array([colours[0] != target, target >= 0]))
        entries = list(self._tests(*tables))
        self.tests, self.holds, self.test_costs = _grouped(entries)
        self.meter.spent += len(entries) * (0.3 + len(target) / 5000)
        inks: list[Any] = [Colour(colour) for colour in np.unique(target)]
        right = _pack(np.vstack([colours == target, np.array(inks)[:, None] == target]))
        actions = [(a.cost, None, GRID, a) for a in [*colourings, *inks]]
        self.actions, self.right, self.action_costs = _grouped([*zip(actions, right, strict=True)])
        self.known: dict[bytes, list[Case]] = {}

    def _tests(self, *tables: tuple[list[Term], Grid]) -> Iterator[tuple[Test, Bits]]:
        (colourings, colours), (numberings, numbers), (flags, truths) = tables
        same, order = (operator.eq, operator.ne), (operator.ge, operator.lt)
        families: list[Any] = [(0, (None, operator.invert), flags, truths, ())]
        for term, values in zip(colourings[:3], colours, strict=False):
            families.append((2 + term.cost / 2, same, colourings, colours == values, (term,)))
        for n in range(11):
            bits = 1 + 1.5 * np.log2(max(n, 1))
            families.append((3 if n else 1, same, colourings, colours == n, (Colour(n),)))
            families.append((bits, same, numberings, numbers == n, (n,)))
            families.append((bits + 0.5, order, numberings, numbers >= n, (n,)))
        for bits, (yes, no), terms, holds, value in families:
            sets = _pack(holds)
            useful = np.flatnonzero(sets.any(1) & (sets != self.cells).any(1))
            for row, held in zip(useful.tolist(), sets[useful], strict=True):
                yield (terms[row].cost + bits, yes, terms[row], value), held
                yield (terms[row].cost + bits + 0.5, no, terms[row], value), held ^ self.cells

    def _cases_for(self, action: int, undecided: Bits, least: float) -> Iterator[Case]:
        """Faultless cases for `action`, by beam search on the information that a test gains."""
        good = undecided & self.wrong & self.right[action]
        bad = undecided & ~self.right[action]
        base = CASE_BITS + self.action_costs[action]
        if not bad.any():
            yield Case((), action, base, undecided, int(_count(good)))
            return
        usable = np.flatnonzero(_count(self.holds & good) >= least)
        holds, costs = self.holds[usable], self.test_costs[usable]
        beam = [Case((), action, base, undecided, 0)]
        prior = np.log2(_count(good) / (_count(good) + _count(bad)))
        self.meter.spent += self.holds.size / 4000
        for _ in range(MAX_TESTS if len(usable) else 0):
            covers = np.array([case.covers for case in beam])[:, None]
            fixes, faults = _count(holds & (covers & good)), _count(holds & (covers & bad))
            cost = np.array([case.cost for case in beam])[:, None] + costs
            self.meter.spent += 15 + len(beam) * (holds.size / 2000 + len(holds) / 100)
            gain = fixes * (np.log2((fixes + 1e-9) / (fixes + faults + 1e-6)) - prior) / cost**0.5
            clean = fixes * (faults == 0)
            picks = [int(np.argmax(clean / cost**power)) for power in (0.2, 1, 2)]
            ahead = np.argsort(-(gain * (faults > 0)), axis=None, kind="stable")[: 4 * BEAM]
            grown: dict[bytes, Case] = {}
            for flat in [*picks, *ahead.tolist()]:
                at = divmod(flat, len(usable))
                tests, cells = (*beam[at[0]].tests, usable[at[1]]), covers[at[0], 0] & holds[at[1]]
                case = Case(tests, action, cost[at], cells, int(fixes[at]))
                if not faults[at] and case.fixes:
                    yield case
                elif case.fixes >= least:
                    grown.setdefault(cells.tobytes(), case)
            if not (beam := list(grown.values())[:BEAM]):
                return

    def _cases(self, undecided: Bits) -> list[Case]:
        if (key := undecided.tobytes()) not in self.known:
            reach = _count(self.right & undecided & self.wrong)
            found: list[Case] = []
            promising = np.argsort(-reach / (6 + self.action_costs), kind="stable")
            for action in promising[:ACTIONS_TRIED]:
                least = max([reach.max() / 12, *(case.fixes / 2 for case in found)])
                if reach[action] >= least and self.tests and self.meter.spent < self.meter.limit:
                    found += self._cases_for(int(action), undecided, least)
            self.known[key] = found
        return self.known[key]

    def _cover(self, thrift: float, banned: int | None = None) -> tuple[list[Case], bool]:
        """A greedy list, and whether it is complete. More `thrift` favours cheaper cases."""
        cases: list[Case] = []
        undecided = self.cells
        while (undecided & self.wrong).any() and len(cases) < MAX_CASES:
            options = [case for case in self._cases(undecided) if banned not in case.tests]
            if not options:
                break
            cases.append(max(options, key=lambda c: c.fixes * self._support(c) / c.cost**thrift))
            undecided = undecided & ~cases[-1].covers
        return cases, not (undecided & self.wrong).any()

    def _support(self, case: Case) -> int:
        """The number of examples in which `case` changes something."""
        return int((self.examples & case.covers & self.wrong).any(1).sum())

    def _term(self, cases: list[Case], swap: tuple[list[Test], Test] | None = None) -> Term:
        def pick(group: list[Test]) -> Test:
            return swap[1] if swap and swap[0] is group else group[0]

        terms, named = [], set()
        for case in cases:
            tests = [pick(self.tests[test]) for test in case.tests]
            cost, *_, action = pick(self.actions[case.action])
            for bits, _, feature, _ in tests:
                # A feature is cheap to name again, as in a table from size to colour.
                cost += bits - (max(feature.cost - 1, 0) if feature in named else 0)
                named.add(feature)
            parts: list[Any] = [Term(op, (f, *v)) if op else f for _, op, f, v in tests]
            where = reduce(lambda a, b: Term(operator.and_, (a, b)), parts or [True])
            # A case that only one example shows may be a coincidence.
            cost += LONE_BITS * (self._support(case) < min(2, len(self.examples)))
            terms.append(Term(geometry.case, (where, action), CASE_BITS + cost))
        return Term(geometry.paint, (GRID, terms), sum(term.cost for term in terms))

    def steps(self) -> Iterator[Term]:
        """Lists that give the targets, with their equals on the examples; and sound first cases."""
        cases, complete = self._cover(1)
        lists = [(cases, complete)]
        if sum(case.fixes for case in cases) > 0.8 * _count(self.wrong):
            lists += [self._cover(0.3), self._cover(2.5)]
        if complete:
            lists += [self._cover(1, test) for case in cases[:2] for test in case.tests]
        for found, complete in lists:
            if found and self._support(found[0]) == len(self.examples):
                yield self._term(found[:1])
            if complete:
                yield self._term(found)
                groups = [self.tests[test] for case in found for test in case.tests]
                for group in groups + [self.actions[case.action] for case in found]:
                    yield from (self._term(found, (group, t)) for t in group[1:TWINS_KEPT])
