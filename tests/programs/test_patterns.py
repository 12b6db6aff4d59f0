import pytest

import abduce
from abduce.programs.patterns import broken_patterns

PADDED = [("42", "00042"), ("1307", "01307"), ("9", "00009")]


@pytest.mark.parametrize(
    ("examples", "given", "right", "wrong"),
    [
        (PADDED, "789", "00789", "000789"),
        ([("mary", "Mary"), ("JO", "Jo")], "MELVIN", "Melvin", "Marvin"),
        ([("a bc", "bc"), ("d e f", "f")], "g h ijk", "ijk", "h"),
        ([("ab1Cd", "ab"), ("Xyz7q", "Xyz")], "EWC3MPf", "EWC", "EWC3MP"),
        ([("a-bc-", "abc"), ("de-f-g", "defg")], "o-wf-k", "owfk", "ofwk"),
        ([([14, 2, 9], [14, 9]), ([5, 6, 7, 8], [5, 7, 8])], [3, 4, 1], [3, 1], [1, 3]),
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
def test_a_checked_plan_stops_at_an_answer_that_keeps_the_patterns(serve, replies, kept):
    server, task = serve(lambda request: replies[request.number]), abduce.make_task(PADDED, ["789"])
    stage = {"sources": [{"channel": "text", "checked": True}], "stop": {"lead": 0.5}}
    result = abduce.load({"stage": [stage] * 3}, config=server.config())(task=task)
    assert (result.answers, result.calls) == ([kept], len(replies))


def test_checking_buys_nothing_new_and_works_on_a_recording_made_without_it(serve, tmp_path):
    server = serve(lambda request: ["000789", "000789", "00789"][request.number])
    train = [{"input": given, "output": output} for given, output in PADDED]
    tasks = [{"train": train, "test": [{"input": "789", "output": "00789"}]}]

    def first(checked, **options):
        plan = {"stage": [{"sources": [{"channel": "text", "samples": 3, "checked": checked}]}]}
        return abduce.evaluate(tasks, plan=plan, **options).scores[0].first

    live = {"config": server.config(), "budget": 1}
    assert (first(False, out=tmp_path / "run", **live), first(True, **live)) == (0, 1)
    assert (first(True, replay=tmp_path / "run"), len(server.requests)) == (1, 3)
