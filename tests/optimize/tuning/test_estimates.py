import numpy as np
import pytest

from abduce.optimize.tuning.estimates import gain_in_errors, safe_price, skills


def test_little_evidence_moves_a_weight_little():
    right, votes = np.array([[1.0], [0.0]]), np.ones((2, 1))
    few, many = (skills(np.tile(right, n), np.tile(votes, n), "ab") for n in (1, 200))
    assert few[0] / few[1] < 2
    assert many[0] / many[1] > 100


def test_a_source_is_not_blamed_for_running_only_on_hard_inputs():
    votes = np.array([[1.0] * 40, [0.0] * 20 + [1.0] * 20])
    right = np.array([[1.0] * 22 + [0.0] * 18, [0.0] * 38 + [1.0] * 2])
    assert skills(right, votes, "ab") == pytest.approx([1, 1])


def test_a_gain_on_one_task_is_one_standard_error():
    assert gain_in_errors([1, 1, 0, 1], [1, 0, 0, 1]) == pytest.approx(1)
    assert gain_in_errors([1, 0], [1, 0]) == 0


def test_uneven_costs_need_a_margin():
    assert safe_price([2, 2]) == 2
    assert safe_price([0, 4]) == 3
