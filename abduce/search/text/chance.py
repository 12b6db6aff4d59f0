"""Whether the examples are enough: among so many rules tried, could this one fit by chance?"""

import re
from collections import Counter
from math import log
from os.path import commonprefix

from abduce.search.text.candidates import Candidate
from abduce.search.text.cuts import CASES, literal_cost
from abduce.search.text.learner import dearest, evidence
from abduce.search.text.problem import Problem
from abduce.search.text.term import UNKNOWN, Column, Slice, Term, Values

MIN_SUPPORT = 3
"""How many examples must support a rule before another can be an exception to it."""
MIN_FOR_A_COPY = 12
"""Nobody fills a column in order to copy another, so the rows that change are yet to be seen."""
MIN_FOR_LABELS = 5
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d")


def is_supported(problem: Problem, candidate: Candidate) -> bool:
    rule = candidate.term
    kept = (at for at in range(len(problem.outputs)) if at not in candidate.missed)
    pairs = {tuple(problem.inputs[at][p] for p in rule.places): problem.outputs[at] for at in kept}
    outputs = tuple(output for output in pairs.values() if output)
    if candidate.is_label:
        return _labels_are_supported(problem, candidate)
    if candidate.missed and len(pairs) < MIN_SUPPORT:
        return False
    if is_copy(problem, rule):
        # But a copy does turn a time with a zone into plain text.
        is_timestamp = len(outputs) >= MIN_SUPPORT and all(map(_TIMESTAMP.match, outputs))
        return is_timestamp or len(pairs) >= MIN_FOR_A_COPY
    # Each further column that could have been read is another lot of rules tried.
    cost = rule.cost + 0.5 * log(len(problem.places)) * len(rule.places)
    if len(set(outputs)) < 2 or cost > 0.75 * _surprise(outputs) + 1:
        return False
    return is_plain(rule)


def is_plain(rule: Term) -> bool:
    """Whether no piece of `rule` is contorted, or serves only to spell out what it writes."""
    pieces = [piece for branch in rule.branches for piece in branch.operands]
    pieces = [piece for piece in pieces if not piece.is_constant]
    # Where lengths vary, one count may be meant. Several, or a count under a cut, are patchwork.
    counts = [
        part is piece or piece.op in CASES
        for piece in pieces
        for part in piece.walk()
        if isinstance(part.op, Slice) and len(set(map(len, part.operands[0].values))) > 1
    ]
    strain = sum(max(piece.own_cost - 4.5, 0) for piece in pieces)
    return (
        dearest(rule) <= 10
        and counts in ([], [True])
        and strain < 5.5
        and all(map(_pays_its_way, pieces))
    )


def is_copy(problem: Problem, rule: Term) -> bool:
    """Whether every answer is one of the cells that `rule` reads, as it stands."""
    columns = (part for part in rule.walk() if isinstance(part.op, Column))
    return any(problem.examples.values(column) == problem.outputs for column in columns)


def _labels_are_supported(problem: Problem, candidate: Candidate) -> bool:
    """An answer that repeats an earlier one is one choice among few, and so is weak evidence."""
    rule = candidate.term
    counts = Counter(dict(zip(problem.inputs, problem.outputs, strict=True)).values())
    if len(counts) < 2 or any(part.op is UNKNOWN for part in rule.walk()):
        return False
    tried = log(len(problem.places))
    if rule.has("map"):
        if len(problem.places) == 1 and isinstance(rule.operands[0].op, Column):
            return len(rule.op.constants) == 1 or counts.total() >= MIN_FOR_LABELS
        keys = len(set(problem.examples.values(rule.operands[0])))
        # That a part of a cell is the key shows only where different cells share it.
        cells = problem.inputs
        if not isinstance(rule.operands[0].op, Column):
            cells = [*{(row[rule.places[0]],) for row in cells}]
        foreseen = (len(cells) - keys) * log(len(counts))
        return foreseen + 0.5 * keys >= tried + candidate.cost - 0.2 * keys - 2 and foreseen > 0
    if min(counts.values()) < 2 and counts.total() < MIN_FOR_LABELS + 2:
        return False
    return counts.total() >= MIN_FOR_LABELS - (not tried) and (
        (counts.total() - len(counts) + 1) * log(len(counts)) >= 0.6 * (candidate.cost + tried)
    )


def _surprise(outputs: Values) -> float:
    """What it costs to list the outputs, if a number may borrow its start from an earlier one.

    After 85, the answers 83 and 80 are each worth one digit.
    """
    total = 0.0
    for at, output in enumerate(outputs := outputs[:24]):
        shared = max((commonprefix([output, other]) for other in outputs[:at]), key=len, default="")  # noqa: RUF071
        borrowed = shared == output or output.isdigit()
        total += 1.5 + 1.5 * literal_cost(output.removeprefix(shared * borrowed))
    return total


def _pays_its_way(piece: Term) -> bool:
    """Whether `piece` costs clearly less than listing the different things that it writes."""
    written = tuple(set(piece.values) - {""})
    if len(written) < 2 and "" in piece.values:
        return False
    readings = (part.cost for part in piece.walk() if part.op.name not in ("", "bound"))
    return piece.cost - min(max(readings, default=0), 2) <= max(0.75 * evidence(written), 4)
