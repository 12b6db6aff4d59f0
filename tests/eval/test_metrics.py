import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.errors import InputError
from abduce.eval import Metric, Problem
from abduce.eval.metrics import Grader
from abduce.tasks import make_task

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=6,
)


def grader(metric, wanted):
    problem = Problem(make_task([(0, 1)], [2], kind="value"), (wanted,))
    return Grader(problem, Metric.of(metric))


@pytest.mark.parametrize(
    ("metric", "wanted", "right", "wrong"),
    [
        (None, 2, [2.0], ["2", True, 2.001]),
        ("ignore-case", ["Straße", 1], [["STRASSE", 1.0]], [["strasse", True], ["strasse"]]),
        ("ignore-spaces", {"a": "x y"}, [{"a": " xy\n"}], [{"a": "X y"}, {"b": "x y"}]),
        ("ignore-spaces, ignore-case", "Li Wen", ["liwen"], ["liwe", None]),
        ("tolerance=0.01", 1, [1.01, 0.99], [1.011, "1", True]),
        (
            "tolerance=0.01",
            "3.14",
            ["3.141", " 3.14"],
            ["3.2", "pi", "NaN", "Infinity", "1e999999999"],
        ),
        ("tolerance=1%", [-200], [[-202]], [[-203], [200]]),
        ("tolerance", 1e6, [1e6 + 0.5], [1e6 + 2]),
    ],
)
def test_the_built_in_metrics(metric, wanted, right, wrong):
    grades = grader(metric, wanted)
    assert [grades.best(0, [value]) for value in right] == [1] * len(right)
    assert grades.best(0, wrong) == 0 and not grades.errors


@given(JSON, JSON)
def test_a_lenient_metric_never_raises_and_accepts_whatever_exact_does(wanted, got):
    lenient = grader("ignore-case,ignore-spaces,tolerance=1%", wanted)
    assert lenient.best(0, [wanted]) == 1
    assert lenient.best(0, [got]) >= grader(None, wanted).best(0, [got]) and not lenient.errors


@pytest.mark.parametrize("name", ["nearly", "tolerance=-1", "tolerance=", "tolerance=nan", 3])
def test_a_metric_that_means_nothing_is_refused(name):
    with pytest.raises(InputError, match=r"metric|tolerance"):
        Metric.of(name)


def test_a_users_metric_sees_each_answer_once_and_an_answer_that_breaks_it_is_wrong():
    seen = []

    def closeness(wanted, got):
        seen.append(got)
        return np.float64(1 / (1 + abs(wanted - got)))

    grades = grader(closeness, 4)
    assert grades.best(0, [3, "odd", 3.0]) == grades.best(0, [3]) == 0.5
    assert seen == [3, "odd"] and "TypeError" in grades.errors.pop()


@pytest.mark.parametrize("grade", [None, "1", 2, -0.1, float("nan"), np.ones(2)])
def test_a_grade_outside_0_to_1_is_an_error(grade):
    with pytest.raises(InputError, match="from 0 to 1"):
        grader(lambda wanted, got: grade, 4).best(0, [4])


def test_a_function_is_named_by_its_code_and_its_constants():
    def within(limit):
        return Metric.of(lambda wanted, got: abs(wanted - got) < limit)

    assert within(1) == within(1) != within(2)
    assert Metric.of(lambda a, b: a < b) != Metric.of(lambda a, b: a > b)
