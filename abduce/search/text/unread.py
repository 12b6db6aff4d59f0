"""Checks for a program whose workings are unknown, such as a model's."""

from collections.abc import Mapping

from abduce.search.confidence import Check
from abduce.search.text import exceptions
from abduce.search.text.checks import Expectation, like_symbols
from abduce.search.text.primitives.strings import outline
from abduce.search.text.problem import Problem
from abduce.search.text.rows import AMOUNTS, PHRASES
from abduce.search.text.term import Move, Op, Values


def unread_checks(problem: Problem, missed: Mapping[int, str]) -> list[Check]:
    """Every cell, and the answer, must look like those of the examples that the program gives.

    `missed` has its answers for the others, by index.
    """
    kept = [at for at in range(len(problem.outputs)) if at not in missed]
    answer = Move("answer", "", 0).giving(tuple(problem.outputs[at] for at in kept))
    parts = [*problem.columns(problem.places, kept), answer]
    found = [Expectation(_like(part.values).giving((), part)) for part in parts]
    found += exceptions.unlike(problem, problem.places, missed)
    return [item.as_check("text" if problem.is_text else "row", {}) for item in found]


def _like(values: Values) -> Op:
    """A test for the finest outline that all `values` share or, with none, for their symbols."""
    for ignored in (AMOUNTS, PHRASES):
        if len(outlines := {outline(value, ignored) for value in values}) == 1:
            return Move("outline({0}, {1}) == {2}", "", 0, ignored, *outlines)
    return like_symbols(values, may_be_blank=not all(values))
