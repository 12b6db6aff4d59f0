"""Rules that differ from a found one only where no example goes, so that no search finds them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from abduce.search.text import cuts, dating
from abduce.search.text.problem import Problem
from abduce.search.text.term import BRANCH, Column, Move, Op, Term

_ON_ANSWERS = [
    *cuts.DECODINGS,
    Op("' '.join({0}.split())", "{0} with single spaces", 0),
]
_ABSOLUTE = Op("abs({0})", "{0} without its sign", 0)


def unneeded(problem: Problem, rule: Term) -> Iterator[Term]:
    """`rule` with a clean-up that would have changed none of the examples."""
    found = [_on_answers(rule, op) for op in _ON_ANSWERS if copies_text(rule)]
    if copies_text(rule) and _picks_from_names(problem, rule):
        found.append(rule.changed(lambda part: _wrapped(cuts.UNTITLED, part, _is_column(part))))
    if rule.has("lower"):
        found.append(_on_answers(rule, cuts.UNACCENTED))
    found.append(rule.changed(lambda part: _wrapped(_ABSOLUTE, part, part.op.role == "minus")))
    yield from (term for term in found if term.key != rule.key and _agree(problem, term, rule))


def corrected(problem: Problem, rules: list[Term]) -> Iterator[Term]:
    """The rules, with an ISO week under its own year wherever the examples allow."""

    def iso_year(part: Term) -> Term | None:
        return replace(part, op=dating.ISO_YEARS[part.op]) if part.op in dating.ISO_YEARS else None

    for rule in rules:
        other = rule.changed(iso_year) if rule.has("week") else rule
        yield other if other is rule or _agree(problem, other, rule) else rule


def in_order(rule: Term, order: str) -> Term:
    """`rule`, reading every date's day and month in this order."""

    def reordered(part: Term) -> Term | None:
        if part.op.role != "order":
            return None
        return replace(part, op=part.op.with_constants(order, *part.op.constants[1:]))

    return rule.changed(reordered)


def reads_for_answers(rule: Term) -> bool:
    """Whether the input goes into the answer, and does not only choose among constants."""
    return any(branch.places for branch in rule.branches)


def copies_text(rule: Term) -> bool:
    """Whether some of the answer is taken from a cell as text, and not worked out."""
    pieces = (piece for branch in rule.branches for piece in branch.operands)
    return not rule.has("map") and any(
        piece.places and not piece.shared and not piece.has("count") for piece in pieces
    )


def _picks_from_names(problem: Problem, rule: Term) -> bool:
    """Whether the cells could be people's names, which the rule takes apart."""
    cells = [row[rule.places[0]] for row in problem.inputs]
    is_whole = any(len(c) == len(y) for c, y in zip(cells, problem.outputs, strict=True))
    return not is_whole and all(re.fullmatch(r"\D+ \D+", c) and c.count(" ") < 5 for c in cells)


def _on_answers(rule: Term, op: Op) -> Term:
    if rule.op is BRANCH:
        test, *sides = rule.operands
        return replace(rule, operands=(test, *(_on_answers(side, op) for side in sides)))
    whole = Move(f"({rule.op.code})", rule.op.words, 0).giving(rule.values, *rule.operands)
    return rule if rule.is_constant else op.giving(rule.values, whole)


def _wrapped(op: Op, part: Term, wanted: bool) -> Term | None:
    return op.giving(part.values, part) if wanted else None


def _is_column(part: Term) -> bool:
    return isinstance(part.op, Column)


def _agree(problem: Problem, one: Term, other: Term) -> bool:
    return problem.examples.values(one) == problem.examples.values(other)
