import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.signatures.answers import Answers
from abduce.tasks import make_task

TEXT, VALUE = make_task([("a", "b")]).kind, make_task([(1, 2)]).kind


@pytest.mark.parametrize(
    ("reply", "wanted"),
    [
        ('1. "draft"\nRule: r.\n```text\n1. "a"\n2. " b"\n```', {1: "a", 2: " b"}),
        ('1. "in" -> "a"\n- **2)** `"b"`', {1: "a", 2: "b"}),
        ('1. "Ada" is a name\n2. Take a word\n3. 42\n4. "d"  # a guess', {4: "d"}),
    ],
)
def test_only_numbered_lines_that_hold_just_an_output_count(reply, wanted):
    assert Answers.read(reply, TEXT).outputs == wanted


def test_a_value_may_be_null_or_span_lines():
    reply = '```json\n1. null\n2. {\n "a": 1\n}\n3. NaN\n4. 2.5\n```'
    assert Answers.read(reply, VALUE).outputs == {1: None, 2: {"a": 1}, 4: 2.5}


@pytest.mark.parametrize("reply", ['```\n"a"\n```', "1. " + "[" * 100_000, "1. First, split."])
def test_a_reply_with_no_numbered_output_is_unreadable(reply):
    with pytest.raises(ValueError, match="no numbered outputs"):
        Answers.read(reply, VALUE)


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_a_demo_is_read_back(outputs):
    shown = Answers(outputs=dict(enumerate(outputs, 1)), rule="A rule.")
    assert Answers.read(shown.reply(TEXT), TEXT) == shown
