import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.errors import InputError
from abduce.models import ModelConfig, Profile
from abduce.models.dialects import Tokens
from tests.models import wires as w


def profile(model, **more):
    return Profile.of(model, ModelConfig(model=model, **more))


@pytest.mark.parametrize(
    ("model", "limit"),
    [("openai/gpt-6.2-sol", 32_000), ("openai/gpt-4.1", 8000), ("ollama_chat/qwen3", None)],
)
def test_the_token_limit_is_practical_without_tuning(model, limit):
    assert profile(model).max_tokens == limit


@pytest.mark.parametrize(
    ("model", "more"),
    [
        ("openai/not-in-the-table", {}),
        ("openrouter/openrouter/auto", {}),
        ("hosted_vllm/gpt-6.2-sol", {"api_base": "https://models.example/v1"}),
    ],
)
def test_a_hosted_model_with_no_price_is_refused_with_the_line_to_add(model, more):
    with pytest.raises(InputError, match=r"price = \{ input"):
        profile(model, **more)


def test_a_local_model_is_free_unless_it_is_a_priced_one_behind_a_gateway():
    assert profile("hosted_vllm/mine", api_base="http://[::1]:8000/v1").is_free
    assert not profile("openai/gpt-6.2-sol", api_base="http://localhost:4000").is_free


@pytest.mark.parametrize(
    ("model", "more", "cause"),
    [
        ("nobody/model", {}, "unknown model"),
        ("gemini/gemini-3.8-flash", {"api": "responses"}, "no"),
    ],
)
def test_a_model_with_no_route_is_bad_input(model, more, cause):
    with pytest.raises(InputError, match=cause):
        profile(model, **more)


def test_a_missing_or_mangled_key_names_its_variable(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    claude = profile(**w.ANTHROPIC)
    with pytest.raises(InputError, match="set ANTHROPIC_API_KEY"):
        claude.key()
    monkeypatch.setenv("ANTHROPIC_API_KEY", f"{w.KEY}\r\nx: y")
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY holds a character"):
        claude.key()
    monkeypatch.setenv("ANTHROPIC_API_KEY", f" {w.KEY}\n")
    assert claude.key() == w.KEY


@pytest.mark.parametrize(
    ("api_base", "allowed"),
    [
        (None, True),
        ("https://models.example/v1", True),
        ("http://models.example/v1", False),
        ("https://localhost/v1", False),
    ],
)
def test_only_tls_to_another_machine_may_pass_through_a_proxy(api_base, allowed):
    assert profile(**w.RESPONSES, api_base=api_base).endpoint.may_use_proxy == allowed


MODELS = [w.RESPONSES, w.ANTHROPIC, w.GEMINI, w.OPENROUTER, w.ANTHROPIC | {"price": w.PRICE}]
COUNTS = st.integers(0, 400_000)


@given(st.sampled_from(MODELS), COUNTS, COUNTS, COUNTS, COUNTS)
def test_no_usage_within_the_limits_costs_more_than_the_reservation(model, used, spare, read, new):
    priced = profile(**model)
    cost = priced.prices.cost(Tokens(used, priced.max_tokens, read, new))
    assert 0 < cost <= priced.most(used + spare) + 1e-12
