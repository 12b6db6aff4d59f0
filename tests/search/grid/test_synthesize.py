import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from abduce.search import synthesize
from abduce.tasks import make_task
from tests.search.grid.puzzles import PUZZLES, boxes, holes_filled, mirrored, posed, run


@pytest.mark.parametrize("puzzle", PUZZLES)
def test_the_best_rule_answers_unseen_inputs(puzzle):
    task, answers = posed(puzzle)
    rules = synthesize(task)
    assert [run(rules[0].program, grid) for grid in task.test] == answers
    assert all(run(rule.program, given) == wanted for rule in rules for given, wanted in task.train)
    assert [rule.cost for rule in rules] == sorted(rule.cost for rule in rules)


def test_a_rule_is_stated_with_colour_names():
    sentence = synthesize(posed(holes_filled)[0])[0].sentence
    assert sentence == "Recolour cells to yellow where it is a hole in the coloured cells."


def test_a_mirror_is_exported_as_one_expression():
    program = synthesize(posed(mirrored)[0])[0].program
    assert program.startswith("import numpy as np\n\n\ndef transform(")
    assert program.endswith("np.ndarray:\n    return np.fliplr(grid)\n")


def test_an_easy_task_loads_no_image_library():
    script = (
        "import sys; from abduce.search import synthesize; from abduce.tasks import make_task;"
        "assert synthesize(make_task([([[1, 2], [3, 4]], [[2, 1], [4, 3]])]));"
        "assert 'scipy.ndimage' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_several_examples_make_a_rule_sure_and_one_does_not():
    assert synthesize(posed(mirrored)[0])[0].sure == (True, True)
    assert synthesize(posed(mirrored, examples=1)[0])[0].sure == (False, False)


def test_readings_that_the_examples_cannot_tell_apart_are_rivals():
    rng, scenes = np.random.default_rng(1), []
    while len(scenes) < 4:
        grid, slices = boxes(rng, rng.permutation(9)[:3] + 1)
        first, second, _ = sorted(slices, key=lambda box: box[0].start)
        # In the examples the largest is also the highest; in the test it is not.
        if first[0].start < second[0].start and (first == slices[-1]) == (len(scenes) < 3):
            scenes.append((grid, grid[slices[-1]], grid[first]))
    test, largest, highest = scenes.pop()
    best, *rivals = synthesize(make_task([scene[:2] for scene in scenes], [test]))
    assert run(best.program, test) == largest.tolist()
    assert highest.tolist() in [run(rival.program, test) for rival in rivals]
    assert best.sure == (False,)
    assert not any(rival.sure for rival in rivals)


def test_a_colour_that_no_example_shows_casts_doubt_on_a_recolouring():
    grids = np.random.default_rng(0).integers(0, 3, (4, 5, 5))
    pairs = [(grid, np.where(grid == 1, 4, grid)) for grid in grids[:3]]
    task = make_task(pairs, [grids[3], np.where(grids[3] == 2, 7, grids[3])])
    assert synthesize(task)[0].sure == (True, False)


@pytest.mark.parametrize("colours", [2, 10])
def test_random_outputs_are_not_memorised(colours):
    pairs = np.random.default_rng(0).integers(0, colours, (3, 2, 4, 4))
    assert synthesize(make_task(pairs.tolist())) == []


def test_a_rule_that_fails_on_a_test_input_is_dropped():
    pairs = [([[0, 0, 0], [0, c, 2], [0, 3, c]], [[c, 2], [3, c]]) for c in (1, 4, 5)]
    blank = [[0] * 3] * 3
    assert run(synthesize(make_task(pairs, [blank]))[0].program, blank) == [[0, 0], [0, 0]]


def test_the_same_task_gives_the_same_rules():
    task, _ = posed(holes_filled)
    assert synthesize(task) == synthesize(task)


@pytest.mark.parametrize("shape", [(110, 110), (1, 3000)])
def test_a_huge_grid_gets_the_plain_steps_alone(shape):
    grid, other = np.random.default_rng(0).integers(0, 10, (2, *shape))
    assert run(synthesize(make_task([(grid, grid.T)]))[0].program, other) == other.T.tolist()
    assert synthesize(make_task([(grid, other)])) == []


GRIDS = arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=3), elements=st.integers(0, 3))


@settings(max_examples=6, deadline=None, derandomize=True)
@given(GRIDS, GRIDS, GRIDS)
def test_any_rule_for_a_degenerate_task_fits_it_and_runs_on_its_test(grid, output, test):
    for rule in synthesize(make_task([(grid, output)], [test])):
        assert run(rule.program, grid) == output.tolist()
        assert set(np.ravel(run(rule.program, test))) <= set(range(10))
