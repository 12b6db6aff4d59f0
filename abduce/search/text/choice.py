"""Chooses which sort of rule explains the examples: parts of the input, labels, or most of them."""

from dataclasses import replace

from abduce.search.text import candidates, chance, variants
from abduce.search.text.candidates import Candidate
from abduce.search.text.findings import MARGIN, Findings
from abduce.search.text.problem import Problem
from abduce.search.text.term import constant

PLAIN = 7.0
"""A cheaper rule has no room to spell out a slip."""


def examine(problem: Problem, exceptions: bool = False) -> Findings | None:
    """The best rule for `problem`, if any fits. With `exceptions`, it may miss a few examples."""
    found = candidates.fitting(problem)
    if problem.only_answer and problem.outputs[1:]:
        ranked = _all_the_same(problem, found)
    else:
        ranked = _or_labels(problem, found)
        if exceptions and len(problem.outputs) > 2:
            ranked = _or_exceptions(problem, ranked)
    return Findings(problem, ranked) if ranked else None


def _all_the_same(problem: Problem, found: list[Candidate]) -> list[Candidate]:
    """The answer may be a part of the input that has not varied yet, or a label."""
    reading = [item for item in found if variants.reads_for_answers(item.term)]
    # Among several columns, one or two characters turn up by chance.
    is_telling = len(problem.only_answer) > 2 or len(problem.places) == 1
    if reading and is_telling and chance.is_plain(reading[0].term):
        return reading + [item for item in found if item.term.is_constant]
    labels = candidates.labelling(problem)
    if "" in problem.outputs:
        return labels or found
    cheapest = min((item.cost for item in labels), default=0)
    return [Candidate(constant(problem.only_answer), cheapest, is_label=True), *labels]


def _or_labels(problem: Problem, found: list[Candidate]) -> list[Candidate]:
    """Labels, where the rules `found` only choose among constants, or may be chance."""
    reading = [item for item in found if variants.reads_for_answers(item.term)]
    if reading and reading[0] is found[0] and chance.is_supported(problem, found[0]):
        return found
    if not (labels := candidates.labelling(problem)):
        return found
    repeats = len(set(problem.outputs)) < len(problem.outputs)
    is_likely = reading and (not repeats or reading[0].term.cost < PLAIN)
    is_overruled = chance.is_supported(problem, labels[0]) and not labels[0].term.has("map")
    return reading if is_likely and not is_overruled else labels


def _or_exceptions(problem: Problem, ranked: list[Candidate]) -> list[Candidate]:
    """Enough cuts and conditions fit any slip, and then spoil other rows."""
    if ranked and ranked[0].is_label:
        if len(set(problem.outputs)) <= len(problem.outputs) / 2 + 1:
            return ranked
        near = candidates.nearly_fitting(problem, problem.places)
        return near if near and chance.is_supported(problem, near[0]) else ranked
    if ranked and ranked[0].term.cost <= PLAIN:
        return ranked
    places = ranked[0].term.places if ranked else []
    near = candidates.nearly_fitting(problem, places or problem.places)
    if ranked and len(problem.outputs) <= chance.MIN_SUPPORT:  # too few to overrule one
        near = [replace(item, cost=max(item.cost, ranked[0].cost + MARGIN)) for item in near]
    return sorted([*ranked, *near], key=lambda item: item.cost)
