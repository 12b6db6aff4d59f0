from datetime import UTC, datetime

import pytest

from abduce.models import Models
from abduce.models.dialects import Tokens
from abduce.models.prices import Prices
from tests.models import wires as w

MILLION_OUT = Tokens(0, 10**6)


def flash(*date):
    return Prices.listed("gemini", "gemini-3.8-flash", datetime(*date, tzinfo=UTC))


def test_a_dated_rise_is_charged_from_its_day_and_reserved_a_little_earlier():
    assert flash(2026, 12, 1).most(0, 10**6) == flash(2026, 12, 31).cost(MILLION_OUT) == 3.75
    assert flash(2026, 12, 31).most(0, 10**6) == flash(2027, 1, 1).cost(MILLION_OUT) == 7.5


def test_where_the_tables_disagree_the_higher_holds():
    # genai-prices gives this region the price of the cheapest, 0.24.
    prices = Prices.listed("bedrock", "eu.amazon.nova-lite-v1:0")
    assert prices.cost(MILLION_OUT) == prices.most(0, 10**6) == pytest.approx(0.312)


def test_an_off_peak_discount_is_not_counted_on():
    hours = [datetime(2027, 1, 4, hour, tzinfo=UTC) for hour in range(24)]
    costs = {Prices.listed("deepseek", "deepseek-flash", now).cost(MILLION_OUT) for now in hours}
    assert len(costs) == 1


@pytest.mark.parametrize("model", ["anthropic/claude-sonnet-5-6", "openai/gpt-6.3-astra"])
def test_a_model_that_dspy_has_yet_to_list_is_priced_and_has_its_familys_limits(model):
    profile = Models().profile(model, "grid")
    assert not profile.is_free and profile.vision and profile.max_tokens == 128_000


def test_open_weights_on_this_machine_stay_free_under_their_makers_prefix(serve):
    assert serve("").models(model="openai/gpt-oss-20b", price=None).profile("scripted").is_free


@pytest.mark.parametrize(("tier", "usd"), [("flex", 0.0025), ("standard", 0.005)])
def test_a_flex_call_is_charged_for_the_tier_that_served_it(wire, tier, usd):
    server = wire(w.stream(*w.candidate_frames(serviceTier=tier)))
    call = server.caller(w.GEMINI, flex=True, price=w.PRICE)
    call()
    assert call.budget.spent_usd == pytest.approx(usd)
