from hypothesis import given
from hypothesis import strategies as st

from abduce.programs.candidate import Candidate, Fit
from abduce.programs.vote import leading_share, tally
from abduce.tasks import KINDS


def direct(answer, **fields):
    return Candidate("text", "m", 0, {0: answer}, **fields)


def coded(answer, passed=3):
    return Candidate("code", "m", 0, {0: answer}, fit=Fit(passed, 3))


def searched(answer, **fields):
    return Candidate("search", "", 0, {0: answer}, fit=Fit(3, 3), **fields)


def ranking(*candidates):
    return [rank.value for rank in tally(KINDS["text"], candidates, 0)]


def test_a_verified_program_outweighs_an_answer_which_outweighs_a_doubtful_search():
    candidates = searched("rival", rival=True), searched("search"), direct("direct"), coded("code")
    assert ranking(*candidates) == ["code", "direct", "search", "rival"]


def test_failing_programs_come_last_however_many_agree_and_by_what_they_pass():
    assert ranking(*[coded("many", 1)] * 9, coded("closer", 2), direct("one")) == [
        "one",
        "closer",
        "many",
    ]


def test_weights_scale_a_source_and_ties_go_to_the_earlier():
    assert ranking(direct("a"), direct("a"), direct("b", weight=2.5)) == ["b", "a"]
    assert ranking(direct("b"), direct("a"), direct("a"), direct("b")) == ["b", "a"]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 3)), min_size=1))
def test_every_candidate_backs_one_rank_and_weights_never_rise(votes):
    ranks = tally(KINDS["text"], [coded(*vote) for vote in votes], 0)
    weights = [rank.weight for rank in ranks]
    assert sum(len(rank.backers) for rank in ranks) == len(votes)
    assert weights == sorted(weights, reverse=True)
    assert 0 < leading_share(ranks) <= 1
