"""Only a call that led to a right answer can become a demo; every other one gets feedback."""

import itertools
import re

import pytest

from abduce.eval import Problem
from abduce.eval.harness import Harness
from abduce.optimize.compiling.lessons import lessons
from abduce.programs import Runtime, Solver
from tests.optimize.compiling.pupil import task
from tests.scripted import answer, program

RIGHT, FAILING = program("n * 2", "n"), program("n", "n")
OVERFITTED = program("2 * n if n < 104 else 0", "n")


@pytest.fixture
def taught(serve):
    def solve(script, *sources, **select):
        problem = Problem.parse(task(2), id="doubling")
        plan = {"stage": [{"sources": [source]} for source in sources], "select": select}
        solver = Solver(plan)
        with Harness(Runtime(serve(script).models())) as harness:
            return lessons(harness.run(solver, [problem])[0], solver)

    return solve


def in_turn(*replies):
    turns = itertools.cycle(replies)
    return lambda request: next(turns)


def marks(found):
    return sorted((lesson.predictor.removeprefix("prompts."), lesson.right) for lesson in found)


def test_a_program_must_pass_the_examples_and_the_test(taught):
    failing, overfitted, right = taught(
        in_turn(FAILING, OVERFITTED, RIGHT), *[{"channel": "code"}] * 3
    )
    assert [failing.right, overfitted.right, right.right] == [False, False, True]
    assert "0 of 2 examples" in failing.feedback and "It returned: 101" in failing.feedback
    assert "Expected: 214\nGot: 0" in overfitted.feedback


def test_a_program_that_fails_an_example_is_wrong_even_with_the_right_answer(taught):
    assert marks(taught(program("214", "n"), {"channel": "code"})) == [("write", False)]


def test_a_repair_does_not_vindicate_what_it_repaired(taught):
    script = {"propose": "Rule: Copy it.", "implement": FAILING, "repair": RIGHT}
    found = taught(script, {"channel": "hypothesis", "hypotheses": 1, "repairs": 1})
    assert marks(found) == [("implement", False), ("propose", False), ("repair", True)]


def test_one_right_program_vindicates_its_hypothesis_and_summary(taught):
    script = {"propose": "Rule: Double it.", "summarize": "1. Double it."}
    source = {"channel": "hypothesis", "hypotheses": 1, "filter": "summarize", "programs": 2}
    found = taught(script | {"implement": in_turn(RIGHT, FAILING)}, source)
    assert marks(found) == [
        ("implement", False), ("implement", True), ("propose", True), ("summarize", True)
    ]  # fmt: skip


def test_an_experiment_is_no_demo_of_a_program(taught):
    [lesson] = taught(in_turn("```run\nprint(1)\n```", RIGHT), {"channel": "code", "tool": True})
    assert lesson.right and "n * 2" in lesson.outputs["move"]["source"]


@pytest.mark.parametrize("choice", [214, 5])
def test_a_verdict_is_right_only_if_its_first_choice_is(taught, choice):
    def judge(request):
        return f"FIRST:\n```\n{choice}\n```"

    script = {"answer": in_turn(answer(5), answer(214)), "judge": judge}
    found = taught(script, *[{"channel": "text"}] * 2, by="judge", judges=1)
    assert marks(found) == [("answer", False), ("answer", True), ("judge", choice == 214)]
    assert bool(re.search("A candidate had the right", found[-1].feedback)) == (choice == 5)


@pytest.mark.parametrize(
    ("source", "step"),
    [
        ({"channel": "code"}, "write"),
        ({"channel": "code", "tool": True}, "explore"),
        ({"channel": "text"}, "answer"),
        ({"channel": "hypothesis", "hypotheses": 1}, "implement"),
    ],
)
def test_an_unreadable_reply_is_held_against_its_own_step(taught, source, step):
    [lesson] = taught("Rule: I give up.", source)
    assert (lesson.predictor.removeprefix("prompts."), lesson.right) == (step, False)
    assert lesson.outputs == {"reply": "Rule: I give up."}
