import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.errors import InputError
from abduce.eval import Problem
from abduce.optimize.splits import families, fingerprints, folds, split
from abduce.tasks import make_task


def problem(id, train, test):
    """Each number n stands for the pair (n, -n)."""
    task = make_task([(n, -n) for n in train], test, id=str(id))
    return Problem(task, tuple(-n for n in test))


def unrelated(count):
    return [problem(n, [10 * n + 1, 10 * n + 2], [10 * n + 3]) for n in range(count)]


def ids(problems):
    return sorted(item.task.id for item in problems)


def inputs(problems):
    return {n for p in problems for n in (*p.task.test, *(pair.input for pair in p.task.train))}


numbers = st.lists(st.integers(1000, 1060), min_size=1, max_size=3, unique=True)
overlapping = st.lists(st.tuples(numbers, numbers), max_size=20).map(
    lambda tasks: unrelated(3) + [problem(f"o{n}", *task) for n, task in enumerate(tasks)]
)


@given(overlapping, st.integers())
def test_no_example_is_on_both_sides_of_a_split(problems, seed):
    for fit, held_out in [split(problems, seed=seed), *folds(problems, 3, seed=seed)]:
        assert fit and held_out and ids(fit + held_out) == ids(problems)
        assert inputs(fit).isdisjoint(inputs(held_out))


@given(overlapping, st.integers())
def test_folds_hold_out_every_task_once(problems, seed):
    held_out = [item for fold in folds(problems, 3, seed=seed) for item in fold.held_out]
    assert ids(held_out) == ids(problems)


@given(overlapping, st.integers())
def test_a_second_fit_holds_out_what_the_first_did(problems, seed):
    first = split(problems, seed=seed)
    for fitted_to in (first.fit, first.fit[::2]):
        assert split(problems, seed=seed, seen=fingerprints(fitted_to)) == first


def test_the_split_follows_the_seed_and_not_the_order_of_the_file():
    problems = unrelated(40)
    assert len(split(problems).held_out) == 12
    assert split(problems[::-1]) == split(problems) != split(problems, seed=1)
    assert [len(fold.held_out) for fold in folds(problems, 3)] == [14, 13, 13]


def test_a_seen_task_and_its_relatives_are_never_held_out():
    seen, relative = problem("seen", [901], [902]), problem("relative", [903], [902])
    parts = folds([*unrelated(4), seen, relative], 4, seen=fingerprints([seen]))
    assert ids(item for fold in parts for item in fold.held_out) == ids(unrelated(4))


def test_an_input_that_two_rules_both_leave_alone_does_not_relate_them():
    assert len(families([problem("a", [0, 1], [2]), problem("b", [0, 3], [4])])) == 2


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: split([problem("a", [1], [2]), problem("b", [3], [2])]), "too few tasks"),
        (lambda: folds(unrelated(3), 5), "at least 5"),
        (lambda: folds(unrelated(3), 1), "2 folds or more"),
        (lambda: folds(unrelated(3), 2, seen=fingerprints(unrelated(2))), "that it has not seen"),
        (lambda: split([Problem(unrelated(1)[0].task, None)]), "task 0 has no test answers"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
