"""Spends effort in stages: short pieces first, then longer ones, then conditions."""

from collections.abc import Sequence
from itertools import product

from abduce.search.text.branches import BRANCH, splits
from abduce.search.text.concat import Concatenation, Effort
from abduce.search.text.cuts import literal_cost
from abduce.search.text.term import Term, Values

Subset = tuple[int, ...]
SIMPLE_PIECE = 5.2
"""A rule whose pieces all cost less than this ends the search."""


class Learner:
    def __init__(self, columns: Sequence[Term], outputs: Values, real: int, effort: Effort):
        self.columns, self.outputs, self.real, self.effort = columns, outputs, real, effort
        self.flat: dict[Subset, list[Term]] = {}

    def rules(self) -> list[Term]:
        """The rules that fit, about cheapest first."""
        search = Concatenation(self.columns, self.outputs, self.real, self.effort)
        found: list[Term] = []
        for allowance in (150_000, 400_000):
            search.deepen(allowance)
            found = [rule for rule in search.rules() if _explains(rule)]
            if (
                found
                and _dearest(found[0]) < SIMPLE_PIECE
                and None not in found[0].probed[: self.real]
            ):
                return found
        if found and _dearest(found[0]) < 7 and found[0].cost < 14:
            return found
        return found + self._branched(tuple(range(len(self.outputs))), depth=3)

    def _branched(self, subset: Subset, depth: int) -> list[Term]:
        """Rules of the form: if a condition holds, one thing; otherwise another."""
        found: list[Term] = []
        options = splits(self._narrowed(subset))[:40] if len(subset) > 2 else []
        for nested, conditions in product((False, True)[:depth], options):
            if self.effort.left < 0 or (
                found and (nested or conditions[0].cost > found[0].cost - 5)
            ):
                break
            sides = {
                truth: tuple(
                    i for i, v in zip(subset, conditions[0].values, strict=True) if v == truth
                )
                for truth in (True, False)
            }
            smaller, larger = sorted(sides.values(), key=len)
            rules = {smaller: self._flat(smaller)}
            rules[larger] = rules[smaller] and self._flat(larger)
            if nested and len(smaller) > 1 and rules[smaller]:
                rules[larger] = self._branched(larger, depth - 1)
            for condition in conditions:
                same = condition.values == conditions[0].values
                for pair in product(rules[sides[same]][:3], rules[sides[not same]][:3]):
                    found.append(BRANCH.giving((), condition, *pair))
            found.sort(key=lambda term: term.cost)
        return found[:24]

    def _flat(self, subset: Subset) -> list[Term]:
        """The unconditional rules for one branch that its examples support."""
        if subset not in self.flat:
            outputs = tuple(self.outputs[index] for index in subset)
            search = Concatenation(self._narrowed(subset), outputs, 0, self.effort)
            search.deepen(50_000)
            rules = [rule for rule in search.rules() if _explains(rule)]
            if len(subset) == 1:
                rules = [rule for rule in rules if rule.cost < 9 and _mostly_copied(rule)]
                for rule in rules:
                    rule.cost += 2
            self.flat[subset] = rules
        return self.flat[subset]

    def _narrowed(self, subset: Subset) -> list[Term]:
        columns = [c.op.giving(tuple(c.values[index] for index in subset)) for c in self.columns]
        for narrow, column in zip(columns, self.columns, strict=True):
            narrow.probed = column.probed
        return columns


def evidence(outputs: Sequence[str]) -> float:
    """What it would cost to list the outputs."""
    return sum(1.5 + 1.5 * literal_cost(output) for output in outputs)


def _explains(rule: Term) -> bool:
    """Whether `rule` is more than a list of its examples."""
    is_constant = not any(part.op.name == "column" for part in rule.walk())
    if is_constant and len(rule.values) == 1:
        return not rule.values[0]
    return rule.cost < evidence(rule.values) + 3


def _mostly_copied(rule: Term) -> bool:
    typed = "".join(piece.values[0] for piece in rule.operands if piece.op.code == "{0}")
    return 2 * sum(map(str.isalnum, typed)) <= sum(map(str.isalnum, rule.values[0]))


def _dearest(rule: Term) -> float:
    return max(piece.cost if piece.operands else 0 for piece in rule.operands)
