"""The Python form, against a scripted model."""

import re

import dspy
import pytest

import abduce
from abduce.eval import load_dataset
from abduce.optimize.splits import split
from abduce.signatures import wording
from tests.optimize.compiling import pupil as world
from tests.optimize.compiling.pupil import factor_in, pupil
from tests.scripted import Reply

PLAN = {"stage": [{"sources": [{"channel": "code"}]}]}


def compiled(server, budget=5, **settings):
    config = server.config(**settings)
    return abduce.compile(world.write_tasks(), plan=PLAN, config=config, budget=budget, trials=3)


def test_it_returns_a_solver_whose_demos_are_all_right_programs(serve):
    solver = compiled(serve(pupil)).solver
    assert solver(task=world.task(50)).answers == [107 * 50]
    assert solver.prompts.write.demos
    for demo in solver.prompts.write.demos:
        assert f"n * {factor_in(demo['puzzle'])}\n" in demo["program"]["source"]


def test_running_out_of_budget_is_returned_and_not_raised(serve):
    stopped = compiled(serve(pupil), budget=0)
    assert isinstance(stopped.halt, abduce.StoppedError) and not stopped.improved


def test_a_sample_lost_once_is_asked_for_again_and_not_scored_as_wrong(serve):
    flaky = serve(lambda r: Reply("busy", status=503) if r.number == 0 else pupil(r))
    found, steady = compiled(flaky, retries=0), compiled(serve(pupil))
    assert found.halt is None and found.search == steady.search


def test_prompts_that_the_provider_refuses_lose_without_ending_the_search(serve):
    def script(request):
        return Reply("too long", status=400) if "<other_puzzle>" in request.text else pupil(request)

    found = compiled(serve(script))
    assert found.halt is None and not found.improved and found.search["trials"]


def test_a_demo_that_would_crowd_the_context_is_not_tried(serve):
    server = serve(pupil)
    assert not compiled(server, context=600, max_tokens=100).improved
    assert not any("<other_puzzle>" in request.text for request in server.requests)


class Own(dspy.Module):
    def __init__(self, predictor=None):
        self.propose, self.implement = abduce.Propose(1, demos=False), abduce.Implement(1)
        if predictor:
            self.propose.predictor = predictor

    def forward(self, task):
        rules = self.propose(task=task).hypotheses
        return abduce.select(task, self.implement(task=task, hypotheses=rules).candidates)


@pytest.mark.parametrize(
    ("optimizer", "thinks"), [("bootstrap", False), ("bootstrap", True), ("gepa", True)]
)
def test_a_module_of_ones_own_is_compiled_and_loads_its_state(serve, optimizer, thinks):
    def own():
        return Own(dspy.ChainOfThought(abduce.Propose.signature) if thinks else None)

    def script(request):
        return "reasoning: I divided.\n\n" * (request.step == "propose") + pupil(request)

    server, start = serve(script), own()
    options = {"config": server.config(), "budget": 5, "trials": 2, "optimizer": optimizer}
    found = abduce.compile(world.write_tasks(), "state.json", plan=start, **options)
    assert found.improved and type(found.solver) is Own
    assert start.dump_state() == own().dump_state(), "the user's object is left as it was"
    (loaded := own()).load("state.json")
    with dspy.context(lm=server.models().lm("scripted")):
        assert loaded(task=abduce.make_task(world.task(50)["train"], [107])).answers == [5350]


def test_a_plain_predictor_is_compiled_under_the_users_metric(serve):
    class Plain(dspy.Module):
        def __init__(self):
            self.guess = dspy.Predict("task -> output: int")

        def forward(self, task):
            return dspy.Prediction(answers=[self.guess(task=task).output])

    def script(request):
        given, output = re.findall(r"Input:\n(\d+)\n+Output:\n(\d+)", request.text)[-1]
        factor, has_demos = int(output) // int(given), len(request.body["messages"]) > 2
        return f"<output>{107 * factor + 1 if has_demos or factor % 3 == 0 else 0}</output>"

    options = {"plan": Plain(), "config": serve(script).config(), "budget": 5, "trials": 1}
    near = abduce.compile(world.write_tasks(), metric=lambda a, b: abs(a - b) <= 1, **options)
    assert near.improved and near.held_out["score"] == 1
    assert not abduce.compile(world.write_tasks(), **options).improved


def test_a_winner_that_was_only_lucky_on_the_validation_tasks_is_not_kept(serve):
    validation = split(split(load_dataset(world.write_tasks())).fit, share=0.5).held_out
    lucky = {factor_in(wording.puzzle(problem.task)) for problem in validation}

    def script(request):
        return pupil(request) if factor_in(request.puzzle) in lucky else world.stubborn(request)

    found = compiled(serve(script))
    [test] = found.search["confirmations"]
    assert (found.improved, test["kept"], test["difference"]) == (False, False, 0)
    assert not found.solver.prompts.write.demos
    assert found.held_out["score"] == found.baseline["score"]


def test_a_metric_that_raises_is_named_in_the_notes(serve):
    def metric(wanted, got):
        return wanted == got or 1 / 0

    options = {"plan": PLAN, "config": serve(pupil).config(), "budget": 5, "trials": 1}
    found = abduce.compile(world.write_tasks(8), metric=metric, **options)
    assert any("ZeroDivisionError" in note for note in found.notes)
