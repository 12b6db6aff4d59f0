import json

import pytest

import abduce
from abduce.errors import InputError
from tests.optimize.tuning.world import write_recording, write_tasks

SOURCES = {"cheap": (0.3, 0.01, 8), "good": (0.6, 0.1, 8), "dear": (0.05, 1.0, 8)}


@pytest.fixture
def tune(tmp_path):
    def run(price, sources=SOURCES, **options):
        options = {"replay": write_recording(tmp_path, 40, sources), "trials": 3} | options
        return abduce.tune(write_tasks(tmp_path, 40), cost_per_task=price, **options)

    return run


def test_money_and_weight_go_to_the_sources_that_earn_them(tune):
    tuned = tune(0.4, folds=4)
    weights = {source.model: source.weight for source in tuned.solver.plan.sources}
    assert weights.keys() == {"cheap", "good"}
    assert weights["good"] > weights["cheap"]
    assert tuned.held_out["tasks"] == tuned.baseline["tasks"] == 40
    assert tuned.held_out["cost_usd"] / 40 <= 0.4
    assert tuned.held_out["score"] >= tuned.baseline["score"] - 0.05


def test_a_high_price_is_not_spent_when_one_cheap_sample_does(tune):
    tuned = tune(100, {"cheap": (1, 0.01, 4), "dear": (1, 1.0, 4)})
    assert [(item.model, item.samples) for item in tuned.solver.plan.sources] == [("cheap", 1)]


def test_a_price_too_low_is_answered_with_one_that_works(tune):
    with pytest.raises(InputError, match="cheapest needs --cost-per-task") as refusal:
        tune(0.001)
    price = float(str(refusal.value).split()[-1])
    assert price == pytest.approx(0.01, rel=0.02)
    assert tune(price).held_out["score"] > 0


def test_held_out_answers_have_no_effect_on_the_plan(tune, tmp_path):
    tuned = tune(0.4)
    held_out = {score.id for score in tuned.points[0].scores}
    lines = [json.loads(row) for row in (tmp_path / "recording.jsonl").read_text().splitlines()]
    changes = {"answer": 0, "cost_usd": 9}
    spoilt = [line | changes if line["task"] in held_out else line for line in lines]
    (tmp_path / "spoilt.jsonl").write_text("\n".join(map(json.dumps, spoilt)))
    again = tune(0.4, replay=tmp_path / "spoilt.jsonl")
    assert again.solver.plan == tuned.solver.plan
    assert again.held_out["score"] == 0
    assert any("over the $0.40" in note for note in again.notes)


def test_a_study_resumes_and_is_never_mixed_with_another(tune):
    assert tune(0.4, trials=6, storage="shared.log").trials == 6
    assert tune(0.4, storage="shared.log").trials == 6
    assert tune(0.3, storage="shared.log").trials == 3
    assert tune(0.4, storage="shared.log", seed=1).trials == 3
    assert tune(0.4, SOURCES | {"cheap": (0.2, 0.01, 8)}, storage="shared.log").trials == 3
