import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.signatures import changes

GRID = st.lists(st.lists(st.integers(0, 2), min_size=5, max_size=5), min_size=4, max_size=4)


@given(GRID, GRID)
def test_written_changes_give_the_other_grid_back(old, new):
    assert changes.applied(old, changes.read(changes.written(changes.between(old, new)))) == new


def test_neighbouring_cells_are_written_as_one_block():
    new = [[4, 4, 0], [4, 4, 0], [0, 1, 2]]
    assert changes.written(changes.between([[0] * 3] * 3, new)) == "r0-1c0-1=4 r2c1-2=1,2"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("`R0C1 = 7`, r1c0=3.", [[0, 7], [3, 0]]),
        ("r0c0-c1=1, 2", [[1, 2], [0, 0]]),
        ("r0c0=1,2", [[1, 2], [0, 0]]),
        ("r0c0-1=1,2,3 r9c0=1 r0c9=1 r0c0=12", [[0, 0], [0, 0]]),
    ],
)
def test_changes_are_read_leniently_and_impossible_ones_are_skipped(text, wanted):
    assert changes.applied([[0, 0], [0, 0]], changes.read(text)) == wanted
