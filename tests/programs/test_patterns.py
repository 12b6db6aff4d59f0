import pytest

import abduce
from abduce.programs.estimate import estimate
from abduce.programs.patterns import broken_patterns

PADDED = [("42", "00042"), ("1307", "01307"), ("9", "00009")]


@pytest.mark.parametrize(
    ("examples", "given", "right", "wrong"),
    [
        (PADDED, "789", "00789", "000789"),
        ([("mary", "Mary"), ("JO", "Jo")], "MELVIN", "Melvin", "Marvin"),
        ([("a bc", "bc"), ("d e f", "f")], "g h ijk", "ijk", "h"),
        ([("8", "10"), ("64", "100")], "9", "11", "10"),
        ([([[1, 2]], [[2, 1]]), ([[3], [4]], [[4], [3]])], [[5, 6]], [[6, 5]], [[6, 7]]),
        ([([11, 2], [2, 11]), ([5, 4, 3], [3, 4, 5])], [7, 6], [6, 7], [6]),
    ],
)
def test_an_answer_unlike_every_example_breaks_a_pattern(examples, given, right, wrong):
    task = abduce.make_task(examples, [given])
    assert broken_patterns(task, given, right) == 0 < broken_patterns(task, given, wrong)


@pytest.mark.parametrize(
    ("replies", "kept"),
    [(["00789"], "00789"), (["000789", "00789"], "00789"), (["x", "000789", "y"], "000789")],
)
def test_retries_end_at_an_answer_that_keeps_the_patterns_and_all_are_billed(serve, replies, kept):
    server, task = serve(lambda request: replies[request.number]), abduce.make_task(PADDED, ["789"])
    plan = {"stage": [{"sources": [{"channel": "text", "retries": 2}]}]}
    solver = abduce.load(plan, config=server.config())
    result = solver(task=task)
    [candidate] = result.candidates
    assert (result.answers, result.calls) == ([kept], len(replies))
    assert candidate.cost.usd == pytest.approx(result.spent_usd)
    assert sum(item.calls for item in estimate(solver, task)) == 3
