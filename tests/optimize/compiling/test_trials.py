import pytest

from abduce.eval import TaskScore
from abduce.optimize.compiling.trials import Outcome, Trial

# Right at the first attempt, at the second, or not at all.
ATTEMPTS = {"1": (1, 1), "2": (0, 1), "-": (0, 0)}


def trial(attempts, cost=1.0):
    marks = [TaskScore("task", 1, *ATTEMPTS[mark], cost_usd=cost) for mark in attempts]
    return Trial({}, [Outcome(None, None, item) for item in marks])


@pytest.mark.parametrize(
    ("start", "challenger", "cost", "wins"),
    [
        ("11------", "1111----", 3.0, True),
        ("11------", "111-----", 1.0, False),  # one task may be luck
        ("111-----", "---1111-", 1.0, False),  # and so may a gain among many changes
        ("2222----", "1111----", 1.0, True),
        ("22222222", "1111111-", 1.0, False),  # the official score may not fall
        ("11------", "11------", 0.5, True),
        ("11------", "11------", 0.9, False),
        ("11------", "1-------", 0.1, False),
    ],
)
def test_prompts_replace_the_start_only_for_a_clear_gain(start, challenger, cost, wins):
    assert trial(challenger, cost).beats(trial(start)) == wins
