import pytest

import abduce

WORDS = ["Mary Somerville", "John Napier", "Sofia Kovalevskaya", "Omar Khayyam", "Ida Rhodes"]
GRIDS = [[[n, 2, 0], [1, n + 1, 3], [0, 4, (3 * n) % 5]] for n in range(5)]
RECORDS = [{"name": name, "born": {"year": 1550 + 73 * at}} for at, name in enumerate(WORDS)]


@pytest.mark.parametrize(
    ("inputs", "rule", "slip"),
    [
        (WORDS, lambda name: name.split()[-1].upper(), "NAPEIR"),
        (GRIDS, lambda grid: grid[::-1], [[0, 4, 3], [1, 9, 3], [1, 2, 0]]),
        (RECORDS, lambda one: {"year": one["born"]["year"]}, {"year": 1632}),
    ],
)
def test_the_rule_of_the_other_examples_is_given_and_the_odd_one_named(inputs, rule, slip):
    *shown, unseen = inputs
    examples = [(given, slip if at == 1 else rule(given)) for at, given in enumerate(shown)]
    result = abduce.solve(examples, [unseen])
    assert (result.status, result.answers) == ("unverified", [rule(unseen)])
    odd = {"index": 1, "input": shown[1], "output": slip, "rule_gives": rule(shown[1])}
    assert result.summary()["odd_example"] == odd
    assert result.notes[0].startswith("Example 2 may hold a slip")


def test_a_wholly_different_answer_that_a_short_branch_explains_is_no_slip():
    rows = [["ant", "bee", "ant"], ["elk", "fox", "fox"], ["owl", "owl", "hen"], ["yak"] * 3]
    result = abduce.solve([(row, max(row, key=row.count)) for row in rows], kind="text")
    assert (result.status, result.summary()["odd_example"]) == ("verified", None)


def test_a_wholly_wrong_example_is_named_too():
    examples = [(name, "Lovelace" if at == 2 else name.split()[0]) for at, name in enumerate(WORDS)]
    assert abduce.solve(examples).summary()["odd_example"]["index"] == 2


def test_two_examples_cannot_outvote_a_third():
    result = abduce.solve([("ab cd", "CD"), ("ef gh", "GH"), ("ij kl", "KQ")], ["mn op"])
    assert result.summary()["odd_example"] is None
