import numpy as np
import pytest

from abduce.programs.stop import Stop
from abduce.programs.vote import Rank


def ranks(*weights, proven=False):
    return [Rank(str(at), at, (), int(np.ceil(w)), w, proven) for at, w in enumerate(weights)]


@pytest.mark.parametrize(
    ("stop", "enough", "too_little"),
    [
        (Stop(agree=3), ranks(3, 3), ranks(2)),
        (Stop(lead=2), ranks(3, 1, 1), ranks(3, 1.5)),
        (Stop(lead=0.2), ranks(0.3, 0.1), ranks(0.3, 0.11)),
        (Stop(support=4), ranks(2, 2), ranks(2, 1, 1, 1)),
        (Stop(support=0.8), ranks(0.7, 0.1), ranks(0.79)),
        (Stop(verified=True), ranks(1, proven=True), ranks(9)),
        (Stop(paper=True), ranks(6, 1, 1), ranks(6, 2)),
        (Stop(paper=True), ranks(6, *[1] * 17), ranks(6, *[1] * 18)),
        (Stop(lead=2, support=5), ranks(2), ranks(2, 2)),
    ],
)
def test_a_rule_stops_at_its_threshold_and_not_before(stop, enough, too_little):
    assert stop.reached(enough)
    assert not stop.reached(too_little)


def test_nothing_stops_without_a_rule_or_without_a_vote():
    assert not Stop().reached(ranks(100, proven=True))
    eager = Stop(agree=1, lead=1e-12, support=1e-12, verified=True)
    assert not eager.reached([])
    assert not eager.reached(ranks(0))
