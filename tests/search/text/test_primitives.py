import datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abduce.search.text import synthesize
from abduce.search.text.primitives.dates import calendar, read_date, read_time, show_time
from abduce.search.text.primitives.numbers import read_number, read_numbers, show_number
from abduce.tasks.task import make_task

quick = settings(derandomize=True, deadline=None, max_examples=200)
SPELLINGS = ["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%Y", "%Y%m%d", "%d%m%Y", "%d-%b-%Y", "%B %d, %Y"]
SPELLINGS += ["%a %b %d 14:22:01 UTC %Y", "on %A, %d of %B %Y at 9am", "%Y-%m-%dT08:15:00Z"]


@quick
@given(st.dates(datetime.date(1700, 1, 1), datetime.date(2199, 1, 1)), st.sampled_from(SPELLINGS))
def test_a_date_is_read_back_from_any_spelling(day, spelling):
    assert calendar(read_date(day.strftime(spelling), "dmy")) == day


def test_a_partial_date_has_only_the_parts_that_were_written():
    assert read_date("4 Mar - 10 Apr", nth=1) == {"day": 10, "month": 4}
    with pytest.raises(ValueError, match="no day"):
        calendar(read_date("Sept '03"))


@quick
@given(
    st.integers(0, 86399), st.sampled_from(["{h24}:{m:02}:{s:02}", "{h12}:{m:02}:{s:02} {a}.m."])
)
def test_a_time_is_read_back(seconds, layout):
    assert read_time(f"this afternoon, {show_time(Decimal(seconds), layout)}") == seconds


@quick
@given(
    st.decimals(-(10**12), 10**12, places=3),
    st.sampled_from([("", "."), (",", "."), (".", ","), (" ", ",")]),
    st.sampled_from(["-{}", "-${}", "$-{}", "({})", "(${})", "{}-"]),
)
def test_a_number_is_read_back(number, separators, negative):
    group, point = separators
    text = show_number(number, group=group, point=point, negative=negative)
    assert read_number(text, point) == number


def test_a_hyphen_between_numbers_is_no_sign():
    assert read_numbers("10-20, -3 and .5e2") == [10, 20, -3, 50]


@settings(quick, max_examples=25)
@given(st.lists(st.tuples(*[st.text("aB é1.0,:-/{'\\", max_size=7)] * 2), min_size=2, max_size=3))
def test_any_rule_found_reproduces_its_examples(examples):
    for rule in synthesize(make_task(examples, ["1 a"], kind="text", allow_contradictions=True)):
        namespace = {}
        exec(rule.program, namespace)
        assert [(x, namespace["transform"](x)) for x, _ in examples] == examples
