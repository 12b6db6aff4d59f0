import time

import pytest

from abduce.errors import ProviderError
from abduce.models import Models
from tests.models.callers import AT_THE_LIMIT, at_once
from tests.scripted import Reply

SHORT = Reply("Short", usage={"prompt_tokens": 5, "completion_tokens": 5})
RUNAWAY = Reply("Long", usage={"prompt_tokens": 1, "completion_tokens": 60_000})
RUNAWAY_USD = 0.240001


@pytest.mark.parametrize(
    ("model", "short_ones"), [("hosted_vllm/any", 0), ("hosted_vllm/any", 1), ("xai/grok-4.7", 12)]
)
def test_a_server_that_ignores_the_limit_passes_the_cap_by_one_reply_at_most(
    serve, model, short_ones
):
    server = serve(lambda request: SHORT if request.number < short_ones else RUNAWAY, latency=0.02)
    models = server.models(budget=0.5, model=model)
    at_once(models.lm("scripted"), range(32))
    assert RUNAWAY_USD < models.budget.balance().spent <= 0.5 + RUNAWAY_USD


@pytest.mark.parametrize(
    ("kind", "model", "limit"),
    [
        ("grid", "openai/gpt-5.2", 128_000),
        ("grid", "anthropic/claude-opus-4-5", 64_000),
        ("grid", "gemini/gemini-3.8-flash", 65_536),
        ("grid", "openai/gpt-4.1", 16_000),
        ("text", "openai/gpt-6.2-sol", 8000),
        ("text", "openai/gpt-4.1", 4000),
    ],
)
def test_the_default_limit_goes_by_kind_and_model(kind, model, limit):
    assert Models().profile(model, kind).max_tokens == limit


def test_repeated_truncation_stops_the_job_and_a_rerun_buys_no_more_of_it(serve):
    server = serve(AT_THE_LIMIT)
    for _ in range(2):
        lm = server.models().lm("scripted", "text")
        with pytest.raises(ProviderError, match=r"4 of 4 .* at 1,000 tokens. Raise --max-tokens"):
            for sample in range(20):
                lm("Question", rollout_id=sample)
    assert len(server.requests) == 4


def test_a_few_truncations_among_many_replies_do_not(serve):
    server = serve(lambda request: SHORT if request.number % 3 else AT_THE_LIMIT)
    lm = server.models(concurrency=1).lm("scripted", "text")
    assert at_once(lm, range(18)).count("Cut") == 6


def test_requests_keep_to_their_rate(serve):
    arrivals = []
    server = serve(lambda request: arrivals.append(time.monotonic()) or SHORT)
    started = time.monotonic()
    at_once(server.models(requests_per_minute=1200).lm("scripted"), range(5))
    assert all(at - started >= 0.05 * number for number, at in enumerate(sorted(arrivals)))
