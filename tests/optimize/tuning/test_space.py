from random import Random

import pytest
from optuna.trial import FixedTrial

from abduce.models import Config, Models
from abduce.optimize.tuning.space import Space
from abduce.programs import Runtime, Solver, load_plan, presets

NEED_A_PERSON = ["human-selected", "human-written", "parsel"]
FREE = {"price": {"input": 0, "output": 0}, "api_base": "http://127.0.0.1:1/v1"}
TWO = {
    "models": {name: {"model": f"hosted_vllm/{name}", **FREE} for name in ("small", "large")},
    "roles": {"default": "small"},
}


def walk(start, steps):
    space = Space(Solver(start, Runtime(Models(config=Config.model_validate(TWO)))))
    params, chance = space.first_trials()[0], Random(0)
    for _ in range(steps):
        yield space.suggest(FixedTrial(params))
        params = space.neighbour(params, chance)


@pytest.mark.parametrize("start", sorted(presets().keys() - set(NEED_A_PERSON)))
def test_every_plan_on_offer_is_valid_and_calls_a_model(start):
    for plan in walk(start, 40):
        assert load_plan(plan.model_dump(mode="json")) == plan
        assert plan.most_calls()


def test_the_first_trial_has_the_starting_plans_sources():
    [first] = walk("auto", 1)
    assert first.stage == load_plan("auto").stage


def test_counts_models_order_and_stops_all_vary():
    plans = list(walk("direct", 300))
    sources = [source for plan in plans for source in plan.sources]
    for key in ("samples", "hypotheses", "keep", "filter", "programs", "repairs", "model"):
        assert len({getattr(item, key) for item in sources if hasattr(item, key)}) > 1, key
    assert {plan.sources[0].channel for plan in plans} == {"code", "text", "hypothesis"}
    assert len({plan.stage[0].stop for plan in plans}) > 4
