import pytest

import abduce
from abduce.errors import BudgetError
from tests.programs.common import REVERSE, WRONG
from tests.scripted import Reply

NAMES = [("Ada Lovelace", "Lovelace, A."), ("Alan Turing", "Turing, A.")]


def test_solve_needs_no_model_and_a_key_is_not_consent(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-present-but-not-named")
    result = abduce.solve(NAMES, test=["Grace Hopper"])
    assert (result.answers, result.cost_usd, result.calls) == (["Hopper, G."], 0, 0)
    assert result.rule and "def transform" in result.program
    assert result("Kurt Gödel") == "Gödel, K."


def test_a_rerun_cannot_spend_the_budget_again_but_a_larger_one_goes_on(serve):
    server = serve(Reply(WRONG, usage={"prompt_tokens": 100, "completion_tokens": 1000}))

    def solve(budget):
        return abduce.solve(
            REVERSE.train, ["x"], plan="program-only", config=server.config(), budget=budget
        )

    with pytest.raises(BudgetError, match="A budget of"):
        solve(0.001)
    first, second, larger = solve(0.02), solve(0.02), solve(0.04)
    assert first.halt and (second.spent_usd, second.calls) == (0, first.calls)
    assert first.cost_usd < larger.cost_usd <= 0.04


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"plan": "parsel"}, "give it with --hypothesis"),
        ({"plan": "direct", "hypothesis": "x"}, "no use for --hypothesis"),
    ],
)
def test_a_hypothesis_and_a_plan_must_go_together(serve, options, message):
    with pytest.raises(abduce.InputError, match=message):
        abduce.solve(NAMES, config=serve("").config(), **options)
