"""The Python form, against a scripted model."""

import abduce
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
