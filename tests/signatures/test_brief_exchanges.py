"""Model-written replies to the prompts for many inputs at once and for the brief judge."""

import json
from pathlib import Path

import pytest

from abduce.programs import Runtime, select
from abduce.programs.candidate import Candidate, Fit
from abduce.programs.job import Job
from abduce.programs.steps import AnswerTogether, Judge
from abduce.tasks import make_task

STORED = Path(__file__).parent / "exchanges/brief.json"

SHELVES = make_task(
    [("shelf 4, bin c", "C-04"), ("shelf 12, bin a", "A-12"), ("shelf 7, bin kk", "KK-07")],
    ["shelf 9, bin d", "shelf 130, bin b", "bin e, shelf 2"],
)
TOTALS = make_task(
    [([["a", 1], ["b", 2], ["a", 3]], {"a": 4, "b": 2}), ([["x", 5]], {"x": 5})],
    [[["p", 2], ["p", 2]], []],
)


def barred(*rows, width=8):
    """A grid with a bar of 3s of each length, from the left edge. A 2 caps a negative length."""
    return [([3] * abs(n) + [2] * (n < 0) + [0] * width)[:width] for n in rows]


BARS = make_task(
    [(barred(2, 0, 5), barred(-2, 0, -5)), (barred(0, 1, 3, 0), barred(0, -1, -3, 0))],
    [barred(4, 0, 6, 1, 0, 2)],
)


def together(task):
    return select(task, AnswerTogether()(task=task).candidates)


def judged(*given):
    candidates = [
        Candidate(sample=at, answers=dict(enumerate(answers)), rule=rule, fit=fit)
        for at, (rule, answers, fit) in enumerate(given)
    ]
    return lambda task: Judge(1, traces="brief")(task=task, candidates=candidates)


CASES = {
    "text": (SHELVES, together, ["D-09", "B-130", "E-02"]),
    "values": (TOTALS, together, [{"p": 4}, {}]),
    "text on which candidates differ": (
        SHELVES,
        judged(
            (
                "The bin in capitals, then the shelf's last two digits.",
                ["D-09", "B-30", "E-02"],
                None,
            ),
            ("The last word in capitals, then the padded number.", ["D-09", "B-130"], Fit(3, 3)),
            ("The bin in capitals, then the shelf.", ["D-9", "B-130", "E-2"], None),
        ),
        ["D-09", "B-130", "E-02"],
    ),
    "a grid that no candidate has wholly right": (
        BARS,
        judged(
            ("Put a red cell after each bar.", [barred(-4, 0, -6, -1, 0, 2)], None),
            ("Put a red cell after the longest bar.", [barred(4, 0, -6, 1, 0, 2)], None),
        ),
        [barred(-4, 0, -6, -1, 0, -2)],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_todays_prompts_were_answered_readably_and_rightly(serve, case):
    task, ask, wanted = CASES[case]
    exchange = json.loads(STORED.read_text())[case]
    server = serve(exchange["reply"])
    with Job.open(Runtime(server.models())):
        assert ask(task).answers == wanted
    [request] = server.requests
    assert request.parts("text")[-1] == exchange["request"], "have a capable model answer it again"
