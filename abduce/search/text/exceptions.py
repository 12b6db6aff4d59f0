"""A typed example is believed: rows like one that a rule misses do not get that rule's answer."""

from collections.abc import Iterator, Mapping, Sequence

from abduce.search.text.candidates import is_typo
from abduce.search.text.checks import Expectation, never
from abduce.search.text.conditions import conditions
from abduce.search.text.problem import Problem
from abduce.search.text.term import Op, Term

CONTRADICTED = "like an example that the rule does not give"
SLIPS = 0.02
"""The share of many examples that may be typing slips."""
MAX_TESTS = 12


def is_slip(problem: Problem, missed: Mapping[int, str]) -> bool:
    """Whether these answers of a rule, by example, differ from those typed by at most one typo."""
    typos = (is_typo(answer, problem.outputs[at]) for at, answer in missed.items())
    return len(missed) <= 1 and all(typos)


def unlike(
    problem: Problem, places: Sequence[int], missed: Mapping[int, str]
) -> Iterator[Expectation]:
    """That a row is unlike each missed example, by the plainest tests that set that one apart."""
    if not missed:
        return
    slots = ", ".join(f"{{{at}}}" for at in range(len(places)))
    cells = Op(f"[{slots}]", "", 0).giving((), *map(problem.column, places))
    odd = [problem.examples.values(cells)[at] for at in missed]
    yield Expectation(Op("{0} not in {1}", "", 0, odd).giving((), cells), CONTRADICTED)
    if is_slip(problem, missed):
        return
    tests = _setting_apart(problem, [*missed])
    plainest = {
        test.key: (test, usual)
        for own in tests.values()
        for test, usual in own[:3]
        if test.cost <= own[0][0].cost + 1
    }
    for test, usual in [*plainest.values()][:MAX_TESTS]:
        yield Expectation(Op("({0}) == {1}", "", 0, usual).giving((), test), CONTRADICTED)
    unexplained = sum(not own for own in tests.values())
    if unexplained > SLIPS * len(problem.outputs) or len(plainest) > MAX_TESTS:
        yield never(CONTRADICTED)


def _setting_apart(problem: Problem, missed: list[int]) -> dict[int, list[tuple[Term, bool]]]:
    """For each missed example, the tests on which it differs from all that are not missed."""
    found: dict[int, list[tuple[Term, bool]]] = {at: [] for at in missed}
    kept = [at for at in range(len(problem.outputs)) if at not in found]
    odd, usual = missed[:12], kept[:: len(kept) // 24 + 1]
    tests = conditions(problem.columns(problem.places, [*odd, *usual]))
    for test in sorted(tests, key=lambda test: test.cost):
        if len(set(test.values[len(odd) :])) == 1 < len(set(test.values)):
            values = problem.examples.values(test)
            if len({values[at] for at in kept}) == 1:
                for at in (at for at in missed if values[at] != values[kept[0]]):
                    found[at].append((test, values[kept[0]]))
    return found
