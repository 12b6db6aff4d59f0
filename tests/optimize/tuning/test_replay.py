import json
import random

import optuna
import pytest

import abduce
from abduce.errors import InputError
from abduce.programs import Recording
from abduce.programs.recording import Line
from tests.optimize.tuning.world import task, truth, write_recording, write_tasks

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


def test_no_note_says_that_a_cost_is_over_a_price_that_reads_the_same(tune, tmp_path):
    held_out = {score.id for score in tune(0.01, {"only": (1, 0.01, 1)}).points[0].scores}
    lines = [json.loads(row) for row in (tmp_path / "recording.jsonl").read_text().splitlines()]
    dearer = [line | {"cost_usd": 0.010001} if line["task"] in held_out else line for line in lines]
    (tmp_path / "dearer.jsonl").write_text("\n".join(map(json.dumps, dearer)))
    tuned = tune(0.01, replay=tmp_path / "dearer.jsonl")
    assert tuned.held_out["cost_per_task_usd"] > 0.01
    assert not any("over the" in note for note in tuned.notes)


def test_a_study_resumes_and_is_never_mixed_with_another(tune):
    assert tune(0.4, trials=6, storage="shared.log").trials == 6
    assert tune(0.4, storage="shared.log").trials == 6
    assert tune(0.3, storage="shared.log").trials == 3
    assert tune(0.4, storage="shared.log", seed=1).trials == 3
    assert tune(0.4, SOURCES | {"cheap": (0.2, 0.01, 8)}, storage="shared.log").trials == 3


def recorded(lines_of):
    dice = random.Random(0)
    fixed = {"format": 2, "options": {}, "test_index": 0, "cost_usd": 1}
    return Recording(
        Line(**fixed | {"task": f"t{number}"} | line)
        for number in range(40)
        for line in lines_of(number, dice)
    )


def test_programs_are_tried_one_at_a_time_until_one_is_verified(tune):
    def programs(number, dice):
        for sample in range(10):
            works = dice.random() < 0.2
            result = {"answer": truth(number) * works, "training": (3 * works, 3)}
            yield {"channel": "code", "model": "m", "sample": sample, "program": "p"} | result

    tuned = tune(5.5, replay=recorded(programs), trials=8)
    assert len(tuned.solver.plan.stage) >= 9
    assert {source.samples for source in tuned.solver.plan.sources} == {1}


def test_trials_beat_the_first_guess_where_a_cheap_model_is_confidently_wrong(tune):
    def answers(number, dice):
        for sample in range(4):
            yield {"model": "cheap", "sample": sample, "answer": truth(number) * (number % 2)}
        for sample in range(3):
            answer = truth(number) if sample != number % 3 else dice.randrange(20)
            yield {"model": "dear", "sample": sample, "answer": answer, "cost_usd": 10}

    first, many = (tune(31, replay=recorded(answers), attempts=1, trials=n) for n in (1, 12))
    assert first.held_out["score"] < 0.9 and many.held_out["score"] == 1


def test_a_plan_is_never_worse_than_one_sample_of_the_best_model_that_the_price_allows(tune):
    tuned = tune(1.1, {"cheap": (0.1, 0.2, 8), "dear": (0.9, 1.0, 1)}, trials=1, attempts=1)
    assert [(item.model, item.samples) for item in tuned.solver.plan.sources] == [("dear", 1)]


def test_answers_are_checked_and_asked_again_where_wrong_ones_break_a_pattern(tune):
    def answers(number, dice):
        for sample in range(6):
            copied = task(number)["train"][0]["output"]
            yield {"sample": sample, "answer": truth(number) if dice.random() < 0.4 else copied}

    tuned = tune(3, replay=recorded(answers), attempts=1)
    assert all(source.checked for source in tuned.solver.plan.sources)
    assert tuned.held_out["score"] > 0.8 > tuned.baseline["score"]


def test_the_plan_has_the_options_of_the_samples_that_earned_its_score(tune):
    def answers(number, dice):
        yield {"model": "m", "sample": 0, "answer": 0}
        yield {"model": "m", "sample": 0, "answer": truth(number), "options": {"view": "objects"}}

    tuned = tune(1, replay=recorded(answers))
    assert [source.view for source in tuned.solver.plan.sources] == ["objects"]
    assert tuned.held_out["score"] == 1


def test_the_users_metric_chooses_the_plan(tune):
    def answers(number, dice):
        yield {"model": "exact", "sample": 0, "answer": truth(number) * (number % 2)}
        yield {"model": "near", "sample": 0, "answer": truth(number) + 1}

    for metric, model in [(None, "exact"), (lambda wanted, got: abs(wanted - got) < 2, "near")]:
        plan = tune(1, replay=recorded(answers), metric=metric).solver.plan
        assert [source.model for source in plan.sources] == [model]


def test_the_users_sampler_and_pruner_are_used(tune):
    asked = set()

    class Sampler(optuna.samplers.RandomSampler):
        def sample_independent(self, study, trial, name, distribution):
            asked.add(name)
            return super().sample_independent(study, trial, name, distribution)

    class Pruner(optuna.pruners.BasePruner):
        def prune(self, study, trial):
            return trial.number > 0

    tuned = tune(0.4, trials=24, sampler=Sampler(0), pruner=Pruner())
    assert {"level", "1.text.samples"} <= asked and tuned.pruned
