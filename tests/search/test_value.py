import pytest

import abduce
from abduce.search import synthesize
from abduce.tasks import make_task

LISTS = [[3, 1, 4, 1], [10, -2, 7], [5, 9, 2, 6, 5], [8, 3]]


@pytest.mark.parametrize(
    ("inputs", "rule"),
    [
        (LISTS, sorted),
        (LISTS, lambda items: sorted(set(items), reverse=True)),
        (LISTS, lambda items: [3 * item - 1 for item in items]),
        (LISTS, lambda items: [sum(items[: end + 1]) for end in range(len(items))]),
        ([2, 5, 11, 40], lambda number: number**2 + 1),
        ([{"it's": items, "n": 0} for items in LISTS], lambda record: sum(record["it's"])),
    ],
)
def test_a_short_chain_of_steps_is_found_and_generalises(inputs, rule):
    *shown, unseen = inputs
    result = abduce.solve([(value, rule(value)) for value in shown], [unseen])
    assert (result.status, result.answers) == ("verified", [rule(unseen)])


def test_rules_that_the_examples_cannot_tell_apart_are_doubt():
    best, *rivals = synthesize(make_task([([1, 2], 2), ([3, 7], 7), ([0, 5], 5)], [[9, 1], [1, 9]]))
    assert rivals
    assert best.sure[0] is False


def test_two_points_are_no_evidence_of_a_line():
    assert synthesize(make_task([(1, 17), (2, 40)], [3])) == []
