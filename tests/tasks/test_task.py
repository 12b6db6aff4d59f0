import numpy as np
import pytest

from abduce.errors import InputError
from abduce.tasks import make_task, parse_task, with_context


@pytest.mark.parametrize(
    ("examples", "kind"),
    [
        ([("a", "b")], "text"),
        ([(["a", "b"], "ab"), (("c", "d"), "cd")], "text"),
        ([([[1, 2]], [[2, 1]])], "grid"),
        ([(np.eye(2, dtype=int), np.ones((1, 1), int))], "grid"),
        ([([[10, 2]], [[2, 10]])], "value"),
        ([([[True]], [[False]])], "value"),
        ([(["a"], "a"), (["b", "c"], "bc")], "value"),
        ([([[1], [2, 3]], [[2, 3], [1]])], "value"),
        ([("one", 1)], "value"),
    ],
)
def test_the_kind_is_inferred_from_the_examples(examples, kind):
    assert make_task(examples).kind.name == kind


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        ([], {}, "no training examples"),
        ([("a", "b"), ("c", "d"), ("a", "x")], {}, "examples 1 and 3 contradict"),
        ([([[1]], [[1]]), ([[1, 2], [3]], [[2]])], {}, "input of example 2 is ragged: row 2"),
        ([([[1]], [[1]])], {"test": [[[1, 2], [3]]]}, "test input 1 is ragged"),
        ([("a", "b")], {"test": "abc"}, "list of inputs"),
        ([("a", "b")], {"kind": "grid"}, "is not a grid"),
        ([("a", "b")], {"kind": "sound"}, "unknown kind"),
        ([("a", "b", "c")], {}, "example 1 is not a pair"),
        ([{"input": "a"}], {}, 'example 1 has no "output"'),
        ([(float("nan"), 1)], {}, "nan"),
        ([({1, 2}, 1)], {}, "holds a set"),
    ],
)
def test_a_faulty_task_is_refused_with_its_cause(examples, options, message):
    with pytest.raises(InputError, match=message):
        make_task(examples, **options)


def test_a_fingerprint_ignores_the_id_and_the_order_of_examples():
    pairs = [("a", "b"), ("c", "d")]
    assert make_task(pairs, id="x").fingerprint == make_task(pairs[::-1], ["e"]).fingerprint
    assert make_task(pairs).fingerprint != make_task(pairs[:1]).fingerprint


def test_a_data_sets_context_comes_before_the_tasks_own():
    task = parse_task({"train": [["a", "b"]], "Context": " Part codes. "}, id="t")
    assert with_context(task, None) is task
    assert with_context(task, "A shop's stock.").context == "A shop's stock.\nPart codes."
    assert "Context: Part codes." in str(task)


@pytest.mark.parametrize(
    ("context", "message"), [(["a"], "must be text"), ("x" * 20_001, "longer")]
)
def test_a_context_is_text_of_a_stated_length(context, message):
    with pytest.raises(InputError, match=message):
        make_task([("a", "b")], context=context)
