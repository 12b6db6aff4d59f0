import os

import pytest

import abduce
from abduce.errors import BudgetError
from abduce.models import Config
from tests.programs.common import REVERSE, WRONG, plan, source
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


@pytest.mark.local_model
@pytest.mark.skipif("ABDUCE_TEST_LLAMA_URL" not in os.environ, reason="needs ABDUCE_TEST_LLAMA_URL")
class TestARealModel:
    """SmolLM2-135M answers badly: what is tested is that its replies and errors are handled."""

    @pytest.fixture
    def config(self):
        tiny = {
            "model": "hosted_vllm/tiny",
            "api_base": os.environ["ABDUCE_TEST_LLAMA_URL"],
            "max_tokens": 48,
            "price": {"input": 1, "output": 1},
        }
        return Config.model_validate({"models": {"tiny": tiny}})

    def test_a_solve_completes_with_real_usage(self, config):
        chosen = plan(
            [source("code"), source("text"), source("hypothesis", hypotheses=1, demos=False)]
        )
        result = abduce.solve(NAMES, ["Grace Hopper"], plan=chosen, config=config)
        assert result.halt is None and result.calls >= 3
        assert all(
            call.input_tokens > 50 and 0 < call.output_tokens <= 48 for call in result.receipts
        )
        tokens = sum(call.input_tokens + call.output_tokens for call in result.receipts)
        assert result.spent_usd == pytest.approx(tokens / 1e6)
        assert all(item.answers or item.program or item.error for item in result.candidates)
        assert abduce.solve(NAMES, ["Grace Hopper"], plan=chosen, config=config).spent_usd == 0

    def test_an_overflow_is_reported_as_one(self, config):
        with pytest.raises(abduce.StoppedError, match="context"):
            abduce.solve([("1," * 3000, "x")], ["2"], plan="direct", config=config)
