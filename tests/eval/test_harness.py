import pytest

from abduce.errors import BudgetError, ProviderError
from abduce.eval import Metric, load_dataset
from abduce.eval.harness import Harness
from abduce.eval.reserve import Reserve, ReserveReached
from abduce.programs import Runtime, Solver
from tests.eval.support import knows_even_tasks, number_of, task
from tests.scripted import Reply

PLAN = {"stage": [{"sources": [{"channel": "text"}]}]}
PROBLEMS = list(load_dataset(map(task, range(12))))


def dear(request):
    """$0.0041 a call."""
    usage = {"prompt_tokens": 100, "completion_tokens": 1000}
    return Reply(knows_even_tasks(request), usage=usage)


def test_results_come_in_order_with_grades_and_costs_and_a_rerun_buys_nothing(serve):
    server = serve(dear)
    half = Metric.of(lambda wanted, got: 1 if wanted == got else 0.5)
    with Harness(Runtime(server.models()), half) as harness:
        scored = harness.run(Solver(PLAN), PROBLEMS[3::-1])
        again = harness.run(Solver(PLAN), PROBLEMS[:4])
    assert [item.score.score for item in scored] == [0.5, 1, 0.5, 1]
    assert [item.score.cost_usd for item in again] == pytest.approx([0.0041] * 4)
    assert (harness.figures(again)["score"], harness.figures(again)["spent_usd"]) == (0.75, 0)
    assert len(server.requests) == 4


def test_a_refused_task_scores_zero_but_a_failing_one_is_never_counted_as_wrong(serve):
    statuses = {0: 400, 2: 500}

    def script(request):
        status = statuses.get(number_of(request))
        return Reply("no", status=status) if status else dear(request)

    with Harness(Runtime(serve(script).models(retries=0))) as harness:
        refused, _ = harness.run(Solver(PLAN), PROBLEMS[:2])
        assert (refused.score.score, refused.score.finished, [*harness.refused]) == (
            0,
            True,
            ["t0"],
        )
        with pytest.raises(ProviderError):
            harness.run(Solver(PLAN), PROBLEMS[2:4])


def test_a_search_leaves_the_reserve_for_the_held_out_tasks(serve):
    with Harness(Runtime(serve(dear).models(budget=0.04))) as harness:
        with pytest.raises(ReserveReached, match="held-out"), Reserve(harness, 2) as reserve:
            reserve.keep(harness.run(Solver(PLAN), PROBLEMS[:1])[0].score.cost_usd)
            harness.run(Solver(PLAN), PROBLEMS[:10])
        assert len(harness.run(Solver(PLAN), PROBLEMS[10:])) == 2
        with pytest.raises(BudgetError):
            harness.run(Solver(PLAN), PROBLEMS)
        assert harness.budget.spent_usd <= 0.04
