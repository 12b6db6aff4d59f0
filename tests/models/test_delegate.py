"""Models whose requests DSPy sends: a user's own LM, and providers that have no client here."""

import importlib.util
import pickle

import dspy
import pytest

from abduce.errors import BudgetError, InputError, ProviderError
from abduce.models import CallFailed, Config, Models, receipt_of
from tests.models import wires as w
from tests.models.callers import AT_THE_LIMIT, COST_AT_THE_LIMIT, at_once
from tests.scripted import Reply


def own(server, budget=5.0, **settings):
    lm = dspy.LM("hosted_vllm/scripted", api_base=server.url, **{"max_tokens": 1000} | settings)
    models = Models(lm, config=server.config(retries=0), budget=budget)
    return lm, models, models.lm(models.names[0])


def test_a_users_lm_keeps_its_settings_and_comes_under_the_cache(serve):
    server = serve("Hello")
    lm, models, served = own(server, top_p=0.5, api_key=w.KEY, n=3)
    with dspy.track_usage() as usage:
        assert served("Question") == own(server, top_p=0.5)[2]("Question") == ["Hello"]
    (request,) = server.requests
    assert (request.body["top_p"], request.body["max_tokens"]) == (0.5, 1000)
    assert request.headers["authorization"] == f"Bearer {w.KEY}"
    assert sum(map(len, usage.usage_data.values())) == 1
    assert models.adopt(lm.copy()) == models.names[0] != models.adopt(lm.copy(top_p=0.9))
    own(server, top_p=0.9)[2]("Question")
    assert len(server.requests) == 2


def test_a_users_lm_comes_under_the_cap(serve):
    server = serve(AT_THE_LIMIT)
    results = at_once(own(server, budget=0.02)[2], range(8))
    assert len(server.requests) == int(0.02 / COST_AT_THE_LIMIT)
    assert sum(isinstance(result, BudgetError) for result in results) == 8 - len(server.requests)


@pytest.mark.parametrize(
    ("reply", "error", "may_be_billed"),
    [
        (Reply(f"Slow down, {w.KEY}", status=429), CallFailed, False),
        (Reply(f"Bad key {w.KEY}", status=401), ProviderError, False),
        (Reply(drop=True), CallFailed, True),
    ],
)
def test_a_failure_is_ours_to_retry_and_to_account_for(serve, reply, error, may_be_billed):
    server = serve(reply)
    _, models, served = own(server, api_key=w.KEY)
    with pytest.raises(error) as raised:
        served("Question")
    assert len(server.requests) == 1 and w.KEY not in str(raised.value)
    assert bool(models.budget.balance().unconfirmed) == may_be_billed


def test_thinking_that_dspy_adds_to_the_limit_is_reserved_and_cached_input_is_counted(wire):
    server = wire(w.whole(w.message(cache_creation_input_tokens=0)))
    settings = {"api_base": f"{server.host}/v1", "api_key": w.KEY, "reasoning_effort": "high"}
    models = Models(dspy.LM("anthropic/claude-haiku-4-5", max_tokens=4000, **settings))
    lm = models.lm(models.names[0])
    receipt = receipt_of(lm(w.Request(model=lm.model, messages=(w.Message.user("Hi"),))))
    assert (receipt.input_tokens, receipt.output_tokens) == (1000, 300)
    assert lm.profile.most(0) == pytest.approx(server.received[0].body["max_tokens"] * 5 / 1e6)


def test_a_pickled_lm_of_the_users_holds_no_key(serve):
    _, models, served = own(serve("Hello"), api_key=w.KEY)
    served("Question")
    saved = pickle.dumps((models, served))
    assert w.KEY.encode() not in saved
    assert pickle.loads(saved)[1]("Another") == ["Hello"]


def test_a_hosted_lm_with_no_known_price_is_refused():
    with pytest.raises(InputError, match="no budget could hold it"):
        Models(dspy.LM("nobody/model"))


def test_dummies_are_free_and_share_no_replies():
    for word in ("one", "two"):
        models = Models(dspy.utils.DummyLM([{"answer": word}]), budget=0)
        assert word in models.lm(models.names[0])("Question")[0]


def test_a_metered_lm_from_elsewhere_counts_against_both_caps(serve):
    server = serve(AT_THE_LIMIT)
    theirs = server.models()
    lm = theirs.lm("scripted")
    assert theirs.lm(theirs.adopt(lm)) is lm
    job = Models(lm, budget=0.01)
    at_once(job.lm(job.names[0], "text"), range(8))
    assert len(server.requests) == 2
    assert job.budget.balance() == theirs.budget.balance() == (2 * COST_AT_THE_LIMIT, 0, 0)


@pytest.mark.parametrize(
    "model",
    [
        "bedrock/us.anthropic.claude-sonnet-5-5",
        "vertex_ai/gemini-3.8-flash",
        "mistral/mistral-large-latest",
    ],
)
def test_other_providers_have_their_prices_and_limits(model):
    profile = Models().profile(model)
    assert not profile.is_free and profile.context > 100_000


def test_a_cloud_is_called_through_dspy(serve, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    server = serve("Hello")
    models = server.models(model="bedrock-chat:openai.gpt-oss-20b-1:0")
    assert models.lm("scripted")("Question") == ["Hello"]
    assert server.requests[0].body["model"] == "openai.gpt-oss-20b-1:0" and models.budget.spent_usd


@pytest.mark.skipif(bool(importlib.util.find_spec("litellm")), reason="LiteLLM is installed")
def test_a_provider_that_needs_litellm_says_how_to_get_it(serve):
    config = Config(models={"m": serve("").settings(model="mistral/mistral-large-latest")})
    with pytest.raises(ProviderError, match=r"pip install 'dspy\[litellm\]'"):
        Models(config=config).lm("m")("Question")
