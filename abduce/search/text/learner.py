"""Spends effort in stages: short pieces first, then longer ones, then conditions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, product

from abduce.search.text.concat import Concatenation, Effort, Probes
from abduce.search.text.conditions import ABSENCE, conditions
from abduce.search.text.cuts import WORD, literal_cost
from abduce.search.text.dating import CARRY
from abduce.search.text.primitives.strings import rewritten, tokens
from abduce.search.text.term import BRANCH, Op, Term, Values, applied, verbatim

Subset = tuple[int, ...]
_REPEATED = [("9+(?:[.]9+)?", "number", 2), ("9+", "run of digits", 2.1), WORD]
_REPEATED += [(r"[^,;|\s][^,;|]*", "item", 2.2)]


class Learner:
    def __init__(self, columns: list[Term], outputs: Values, probes: Probes, effort: Effort):
        self.columns, self.outputs, self.probes, self.effort = columns, outputs, probes, effort
        self.flat: dict[Subset, list[Term]] = {}

    def rules(self, branching: bool) -> list[Term]:
        """The rules that fit. A stage ends the search if its best rule has only cheap pieces."""
        search = Concatenation(self.columns, self.outputs, self.probes, self.effort)
        found: list[Term] = []
        repeated = list(self._repeated())
        for allowance, cheap in ((self.effort.left / 2, 5.2), (self.effort.left / 6, 7)):
            search.deepen(allowance)
            found = list(filter(_explains, search.rules())) or found
            best = min(found[:1] + repeated, key=lambda rule: rule.cost, default=None)
            if best and dearest(best) < cheap and best.cost < 3 * cheap + _routine(best):
                return found + repeated
        branched = self._branched(tuple(range(len(self.outputs))), depth=3) if branching else []
        return found + repeated + [r for r in branched if r.cost < evidence(self.outputs) + 8]

    def _repeated(self) -> Iterator[Term]:
        """Rules that change every number, word or item of a cell in the same way."""
        seen = set()
        for column, (shape, what, cost) in product(self.columns, _REPEATED):
            pairs = _aligned(column.values, self.outputs, shape)
            if len(pairs) <= len(self.outputs) or pairs in seen:
                continue
            seen.add(pairs)
            parts, outputs = zip(*list(dict.fromkeys(pairs))[:8], strict=True)
            leaf = Op("part", "it", 0).leaf(parts, parts[:1])
            search = Concatenation([leaf], outputs, Probes(), self.effort)
            search.deepen(20_000)
            for body in list(filter(_explains, search.rules()))[:3]:
                code = f"rewritten({{0}}, {{1}}, lambda part: {verbatim(body.key)})"
                words = f"{{0}} with every {what} replaced by {verbatim(body.words({}))}"
                for term in applied([Op(code, words, cost + body.cost, shape)], column):
                    if term.values == self.outputs and dearest(body) < 6:
                        yield Op("{0}", "{0}", 0.6).giving(term.values, term)

    def _branched(self, subset: Subset, depth: int) -> list[Term]:
        """Rules of the form: if a condition holds, one thing; otherwise another."""
        splits: dict[tuple[Subset, ...], list[Term]] = {}
        for test in sorted(conditions(self._narrowed(subset)), key=lambda term: term.cost):
            holds = tuple(compress(subset, test.values))
            sides = sorted(sorted([holds, tuple(i for i in subset if i not in holds)]), key=len)
            # An arbitrary limit that sets one example apart would only name that example.
            if len(sides[0]) > 1 or (sides[0] and subset[2:] and test.cost < 2.5):
                splits.setdefault(tuple(sides), []).append(test)
        found: list[Term] = []
        for nested, (small, large) in product((False, True)[:depth], list(splits)[:40]):
            tests = splits[small, large][:8]
            if self.effort.left < 0 or (found and (nested or tests[0].cost > found[0].cost - 6)):
                break
            ones = self._flat(small)[:3] if small[1:] or not nested else []
            if not small[1:] and tests[0].cost <= ABSENCE:
                ones += [*self._stand_in(small[0])] * tests[0].values[subset.index(small[0])]
            if ones:
                others = self._branched(large, depth - 1) if nested else self._flat(large)
                for test, one, other in product(tests, ones, others[:3]):
                    pair = (one, other) if test.values[subset.index(small[0])] else (other, one)
                    found += [BRANCH.giving((), test, *pair)] * _belongs(test, one, other)
                found.sort(key=lambda term: term.cost)
        return found[:24]

    def _flat(self, subset: Subset) -> list[Term]:
        """The unconditional rules for a branch. One example supports only a short one."""
        if subset not in self.flat:
            outputs = tuple(self.outputs[index] for index in subset)
            search = Concatenation(self._narrowed(subset), outputs, Probes(), self.effort)
            search.deepen(50_000)
            rules = list(filter(_explains, search.rules()))
            short = [replace(r, cost=r.cost + 2) for r in rules if r.cost < 8 and typed(r) < 4]
            self.flat[subset] = rules if len(subset) > 1 else short
        return self.flat[subset]

    def _stand_in(self, index: int) -> Iterator[Term]:
        """One example shows what is written for a missing value, unless that could be data."""
        text, probes = self.outputs[index], len(self.columns[0].probed)
        cells = "".join(column.values[index] for column in self.columns)
        if not (re.search("[1-9]", text) and re.search("[1-9]", cells)):
            op = Op("{0}", "{0}", min(literal_cost(text), 2), text)
            yield Op("{0}", "{0}", 2.8).giving((text,), op.leaf((text,), (text,) * probes))

    def _narrowed(self, subset: Subset) -> list[Term]:
        return [c.op.leaf(tuple(c.values[i] for i in subset), c.probed) for c in self.columns]


def evidence(outputs: Values) -> float:
    """What it would cost to list the outputs."""
    return sum(1.5 + 1.5 * literal_cost(output) for output in outputs)


def dearest(rule: Term) -> float:
    """The cost of the dearest piece that is not a constant."""
    pieces = (piece for branch in rule.branches for piece in branch.operands)
    return max(0 if piece.is_constant else piece.cost for piece in pieces)


def typed(rule: Term) -> float:
    return sum(piece.cost for piece in rule.operands if piece.is_constant)


def _routine(rule: Term) -> float:
    """The cost of what any long format needs: its constants, and the parts of dates and times."""
    return typed(rule) + sum(piece.own_cost for piece in rule.operands if piece.shared)


def _explains(rule: Term) -> bool:
    """Whether `rule` is more than a list of its examples, or a patchwork of chance matches."""
    if len(rule.values) == 1 and (text := rule.values[0]):
        return not rule.is_constant and typed(rule) < 3 + literal_cost(text) / 2
    parts = list(rule.walk())
    # A date may follow only the time that the rule writes.
    written = {part.operands[0].key for part in parts if part.op.role == "clock"}
    if any(part.op is CARRY and part.operands[1].key not in written for part in parts):
        return False
    excess = sum(max(piece.cost - 5, 0) for piece in rule.operands if not piece.is_constant)
    return rule.is_constant or (rule.cost < evidence(rule.values) + 3 and excess < 7)


def _belongs(test: Term, one: Term, other: Term) -> bool:
    """A test for a date, time or number belongs before a rule that reads one."""
    if reader := re.match(r"not finds\((\w+)", test.op.code):
        return f"{reader[1]}(" in one.key + other.key
    is_stand_in = one.is_constant and len(one.values) == 1 and one.values[0]
    return not (is_stand_in and (other.is_constant or test.cost > ABSENCE))


def _aligned(values: Values, outputs: Values, shape: str) -> tuple[tuple[str, str], ...]:
    """Each part with `shape` beside what it became, if the outputs differ in nothing else."""
    pairs: list[tuple[str, str]] = []
    for texts in zip(values, outputs, strict=True):
        if len({rewritten(text, shape, lambda _: "\0") for text in texts}) > 1:
            return ()
        pairs += zip(*(tokens(text, shape) for text in texts), strict=False)
    return tuple(pairs) if values != outputs else ()
