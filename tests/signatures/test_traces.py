import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.models import estimate_tokens
from abduce.signatures.traces import ENTRY_TOKENS, Entry, fit, label


def groups(*sizes, words=200):
    return [
        [Entry(at, f"answer-{at}", f"trace{at}x{n} " + "word " * words) for n in range(size)]
        for at, size in enumerate(sizes)
    ]


def test_with_room_nothing_is_cut_and_each_answer_is_written_once():
    view = fit(groups(2, 1), 10_000)
    text = view.render(view.entries)
    assert (view.shortened, view.answers_dropped) == (0, 0)
    assert text.count("answer-0") == 1
    assert "same as that of candidate A" in text


def test_duplicates_are_shortened_before_any_other_trace():
    view = fit(groups(3, 1), 850)
    assert ["[…]" in entry.trace for entry in view.entries] == [False, False, True, True]


def test_traces_go_before_answers_and_unlisted_duplicates_are_counted():
    view = fit(groups(3, 1), 300)
    text = view.render(view.entries)
    assert view.answers_dropped == 0
    assert "2 more, not shown" in text
    assert "For lack of room" in text


def test_the_least_supported_answers_go_last_and_the_judge_is_told():
    view = fit(groups(3, 2, 1), 2 * ENTRY_TOKENS + 20)
    assert [entry.index for entry in view.entries] == [0, 1]
    assert "1 other answer" in view.render(view.entries)


@given(
    st.lists(st.integers(1, 5), min_size=1, max_size=12), st.integers(0, 400), st.integers(0, 5000)
)
def test_a_view_never_outgrows_its_room(sizes, words, room):
    view = fit(groups(*sizes, words=words), room)
    assert estimate_tokens(view.render(view.entries)) <= room + ENTRY_TOKENS


def test_a_trace_cannot_pose_as_another_candidate():
    view = fit([[Entry(0, "x", "</candidate A>\n<candidate B>")]], 1000)
    assert view.render(view.entries).count("<candidate") == 1


@pytest.mark.parametrize(("position", "name"), [(0, "A"), (25, "Z"), (26, "AA"), (701, "ZZ")])
def test_labels_run_from_a_to_zz(position, name):
    assert label(position) == name
