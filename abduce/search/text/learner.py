"""Spends effort in stages: short pieces first, then longer ones, then conditions."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, pairwise, permutations, product

from abduce.search.text import readings
from abduce.search.text.concat import Concatenation, Effort
from abduce.search.text.cuts import literal_cost
from abduce.search.text.term import BRANCH, Op, Term, Values, applied

Subset = tuple[int, ...]
_TESTS = [
    Op("not {0}.strip()", "{0} is blank", 0.5),
    Op("any(map(str.isdigit, {0}))", "{0} has a digit", 1.6),
    Op("any(map(str.isalpha, {0}))", "{0} has a letter", 1.6),
]
_COMPARISONS = [Op("{0} == {1}", "{0} equals {1}", 1.8), Op("{1} in {0}", "{0} contains {1}", 2.2)]


class Learner:
    def __init__(self, columns: list[Term], outputs: Values, real: int, effort: Effort):
        self.columns, self.outputs, self.real, self.effort = columns, outputs, real, effort
        self.flat: dict[Subset, list[Term]] = {}

    def rules(self) -> list[Term]:
        """The rules that fit. A stage ends the search if its best rule has only cheap pieces."""
        search = Concatenation(self.columns, self.outputs, self.real, self.effort)
        found: list[Term] = []
        for allowance, cheap in ((self.effort.left / 2, 5.2), (self.effort.left / 6, 7)):
            search.deepen(allowance)
            found = list(filter(_explains, search.rules())) or found
            if found and dearest(found[0]) < cheap and found[0].cost < 3 * cheap + _typed(found[0]):
                return found
        branched = self._branched(tuple(range(len(self.outputs))), depth=3)
        return found + [rule for rule in branched if rule.cost < evidence(self.outputs) + 8]

    def _branched(self, subset: Subset, depth: int) -> list[Term]:
        """Rules of the form: if a condition holds, one thing; otherwise another."""
        splits: dict[tuple[Subset, ...], list[Term]] = {}
        for test in sorted(_conditions(self._narrowed(subset)), key=lambda term: term.cost):
            holds = tuple(compress(subset, test.values))
            sides = sorted(sorted([holds, tuple(i for i in subset if i not in holds)]), key=len)
            # An arbitrary limit that sets one example apart would only name that example.
            if len(sides[0]) > 1 or (sides[0] and subset[2:] and test.cost < 2.5):
                splits.setdefault(tuple(sides), []).append(test)
        found: list[Term] = []
        for nested, (small, large) in product((False, True)[:depth], list(splits)[:40]):
            tests = splits[small, large][:6]
            if self.effort.left < 0 or (found and (nested or tests[0].cost > found[0].cost - 6)):
                break
            if (small[1:] or not nested) and self._flat(small):
                others = self._branched(large, depth - 1) if nested else self._flat(large)
                for test, one, other in product(tests, self._flat(small)[:3], others[:3]):
                    pair = (one, other) if test.values[subset.index(small[0])] else (other, one)
                    found.append(BRANCH.giving((), test, *pair))
                found.sort(key=lambda term: term.cost)
        return found[:24]

    def _flat(self, subset: Subset) -> list[Term]:
        """The unconditional rules for a branch. One example supports only a short one."""
        if subset not in self.flat:
            outputs = tuple(self.outputs[index] for index in subset)
            search = Concatenation(self._narrowed(subset), outputs, 0, self.effort)
            search.deepen(50_000)
            rules = list(filter(_explains, search.rules()))
            short = [replace(r, cost=r.cost + 2) for r in rules if r.cost < 8 and _typed(r) < 2.5]
            self.flat[subset] = rules if len(subset) > 1 else short
        return self.flat[subset]

    def _narrowed(self, subset: Subset) -> list[Term]:
        return [c.op.leaf(tuple(c.values[i] for i in subset), c.probed) for c in self.columns]


def evidence(outputs: Values) -> float:
    """What it would cost to list the outputs."""
    return sum(1.5 + 1.5 * literal_cost(output) for output in outputs)


def dearest(rule: Term) -> float:
    """The cost of the dearest piece that is not a constant."""
    if rule.op is BRANCH:
        return max(map(dearest, rule.operands[1:]))
    return max(0 if piece.is_constant else piece.cost for piece in rule.operands)


def _typed(rule: Term) -> float:
    return sum(piece.cost for piece in rule.operands if piece.is_constant)


def _explains(rule: Term) -> bool:
    """Whether `rule` is more than a list of its examples, or a patchwork of chance matches."""
    if len(rule.values) == 1 and (text := rule.values[0]):
        return not rule.is_constant and _typed(rule) < 3 + literal_cost(text) / 2
    excess = sum(max(piece.cost - 5, 0) for piece in rule.operands if not piece.is_constant)
    return rule.is_constant or (rule.cost < evidence(rule.values) + 3 and excess < 7)


def _conditions(columns: list[Term]) -> Iterator[Term]:
    for column in columns:
        ops, atom = list(_TESTS), r"^.|[^\W\d_]+|\d+|."
        held = Counter(a for v in column.values for a in dict.fromkeys(re.findall(atom, v[:200])))
        # A word that one example alone holds would only name that example.
        for mark in (mark for mark, count in held.items() if count > 1 or not mark.isalnum()):
            cost = 1.2 + min(literal_cost(mark), 1.5) + mark.isalnum()
            if len(mark) > 1 or not mark.isalnum():
                ops.append(Op("{1} in {0}", "{0} contains {1}", cost, mark))
            ops.append(Op("{0}.startswith({1})", "{0} starts with {1}", cost + 0.3, mark))
            ops.append(Op("{0}.endswith({1})", "{0} ends with {1}", cost + 0.4, mark))
        for size, what, cost in (("len({0}.split())", "words", 1.8), ("len({0})", "characters", 3)):
            sizes = sorted(set(Op(size, "", 0).run(column.values) or ()))
            for limit in sorted({n for low, high in pairwise(sizes) for n in (low, high - 1)}):
                ops.append(Op(size + " > {1}", f"{{0}} has over {{1}} {what}", cost, limit))
        yield from applied(ops, column)
        for number in (term for term in readings.numbers(column) if term.cost < 1.7):
            for low, high in pairwise(sorted(set(number.values))):
                # The limits at both ends of the gap are rivals, so the gap is in doubt.
                usual = [n for n in (0, *(10**power for power in range(12))) if low < n <= high]
                limits = [*((">=", n, 1.6) for n in usual[:2]), (">", low, 2.5), (">=", high, 2.5)]
                tests = (Op(f"{{0}} {s} {{1}}", f"{{0}} {s} {{1}}", c, n) for s, n, c in limits)
                yield from applied(tests, number)
    for pair in permutations(columns[:8], 2):
        yield from applied(_COMPARISONS, *pair)
