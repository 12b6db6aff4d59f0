import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.eval import TaskScore, summarize
from abduce.eval.intervals import Gain, bootstrap, share_interval

COUNTS = st.lists(st.integers(0, 4), min_size=4, max_size=4).map(sorted)


def figures(scores):
    return summarize(scores, dataset_sha256="", spent_usd=0)


@given(st.lists(COUNTS, min_size=1, max_size=30))
def test_shares_are_ordered_lie_in_their_intervals_and_ignore_the_order_of_tasks(counts):
    scores = [TaskScore("t", inputs + 1, *rest) for *rest, inputs in counts]
    summary = figures(scores)
    assert 0 <= summary["pass_at_1"] <= summary["pass_at_2"] <= summary["oracle"] <= 1
    assert summary["all_correct"] <= summary["score"]
    for name, (low, high) in summary["intervals"].items():
        assert 0 <= low <= summary[name] + 1e-9 and summary[name] - 1e-9 <= high <= 1
    assert figures(scores[::-1]) == summary


def test_with_no_tests_the_fit_is_the_score():
    summary = figures([TaskScore("a", 0, fit=True), TaskScore("b", 0)])
    assert (summary["score"], summary["fit"], summary["pass_at_2"]) == (0.5, 0.5, None)


def test_a_task_with_withheld_answers_is_in_no_accuracy():
    summary = figures([TaskScore("a", 1, 1, 1, 1), TaskScore("b", 3, has_answers=False)])
    assert (summary["score"], summary["pass_at_1"], summary["unscored"]) == (1, 1, 1)


def test_the_interval_agrees_with_scipys_bootstrap():
    from scipy import stats

    shares = random.Random(0).choices([0, 0, 1 / 3, 0.5, 1], k=120)
    theirs = stats.bootstrap(
        [shares], lambda x, axis: x.mean(axis), method="percentile", random_state=0
    )
    ours = bootstrap((share, 1) for share in shares)
    assert ours == pytest.approx(list(theirs.confidence_interval), abs=0.005)


def test_inputs_of_one_task_are_not_independent_evidence():
    assert bootstrap([(0, 50), (50, 50)] * 10) == bootstrap([(0, 1), (1, 1)] * 10)


def test_a_perfect_or_empty_score_is_not_called_certain():
    assert share_interval([(1, 1)] * 10) == pytest.approx([0.6915, 1], abs=1e-4)
    assert share_interval([(0, 1)] * 10) == pytest.approx([0, 0.3085], abs=1e-4)


def test_the_sign_flip_test_agrees_with_the_exact_sign_test():
    assert Gain([1] * 8 + [-1] * 2 + [0] * 50, [0] * 60).p_value == pytest.approx(
        112 / 1024, abs=0.01
    )
    assert Gain([1, 0], [1, 0]).p_value == 1


def test_the_paired_test_agrees_with_scipys_on_graded_scores():
    from scipy import stats

    chance = random.Random(0)
    ours, theirs = ([chance.random() ** power for _ in range(12)] for power in (0.6, 1))
    exact = stats.permutation_test(
        [ours, theirs], lambda a, b: (a - b).mean(), permutation_type="samples"
    )
    assert Gain(ours, theirs).p_value == pytest.approx(exact.pvalue, abs=0.015)


def test_a_gain_is_clear_only_if_it_is_positive_and_rests_on_enough_tasks():
    assert Gain([0.6] * 7, [0.5] * 7).is_clear()
    assert not Gain([0.5] * 7, [0.6] * 7).is_clear()
    assert not Gain([1] * 3, [0] * 3).is_clear() and Gain([1] * 3, [0] * 3).is_clear(risk=0.2)
