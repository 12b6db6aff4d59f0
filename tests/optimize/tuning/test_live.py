from typing import ClassVar

import dspy
import pytest

import abduce
from abduce.errors import BudgetError, InputError
from abduce.models import Config
from abduce.optimize.tuning.storage import opened
from abduce.programs import Artifact, Candidate, load_plan
from tests.optimize.tuning.world import Multiplier, write_tasks
from tests.scripted import Reply, answer

ONE_ANSWER = {"stage": [{"sources": [{"channel": "text"}]}]}


@pytest.fixture
def tune(tmp_path):
    def run(server, price=0.01, tasks=8, **options):
        options = {"config": server.config(), "plan": "direct", "budget": 5, "trials": 4} | options
        options.setdefault("channels", ["text"])
        return abduce.tune(write_tasks(tmp_path, tasks), cost_per_task=price, **options)

    return run


def only_programs_work():
    return Multiplier(lambda request, number: request.step != "answer")


def test_trials_buy_nothing_and_a_channel_that_the_start_lacks_is_found(serve, tune):
    server = serve(only_programs_work())
    assert tune(server, tasks=5, trials=1, channels=None).new_calls == len(server.requests)
    tuned = tune(server, tasks=5, trials=15, channels=None)
    assert (tuned.trials, tuned.baseline["score"], tuned.held_out["score"]) == (15, 0, 1)
    assert tuned.new_calls <= 2 < tuned.calls_used  # another plan, on the held-out task


def test_a_task_that_is_always_refused_scores_zero_and_is_named(serve, tune):
    model = Multiplier()
    refusal = Reply("the prompt is too long", status=400)
    tuned = tune(serve(lambda request: refusal if model.factor(request) == 103 else model(request)))
    assert tuned.held_out and not tuned.halt and "(t2: " in tuned.notes[-1]
    refused = tune(serve(refusal))
    assert "too long" in str(refused.halt) and not refused.solver


def test_the_bare_model_has_the_built_in_prompts(serve, tune, tmp_path):
    server = serve(Multiplier(lambda request, number: "Compiled." in request.text))
    start = tmp_path / "start.json"
    Artifact(plan=ONE_ANSWER, prompts={"answer": {"instructions": "Compiled."}}).write(start)
    figures = tune(server, plan=start, trials=1).figures()
    assert (figures["baseline"]["score"], figures["bare_model"]["score"]) == (1, 0)


def test_a_tune_that_stops_at_its_start_spares_a_finished_program(serve, tune, tmp_path):
    out = tmp_path / "tuned.json"
    Artifact(plan=load_plan("direct"), figures={"held_out": {"score": 1}}).write(out)
    earlier, model = out.read_text(), Multiplier()
    server = serve(lambda request: model(request) if request.number < 6 else Reply(status=401))
    tuned = tune(server, out=out, plan=ONE_ANSWER)
    assert tuned.halt and tuned.solver and not tuned.saved and out.read_text() == earlier


@pytest.mark.parametrize("plan", ["human-selected", "human-written"])
def test_a_plan_that_needs_a_person_is_refused(serve, tune, plan):
    with pytest.raises(InputError, match="waits for a person"):
        tune(serve(Multiplier()), plan=plan)


def test_a_tune_with_no_price_says_that_nothing_limits_the_plan(serve, tune):
    server = serve(Multiplier())
    tuned = tune(server, config=server.config(price={"input": 0, "output": 0}), trials=1)
    assert any("limits nothing" in note for note in tuned.notes)


def test_the_model_that_works_is_found(serve, tune):
    server = serve(Multiplier(lambda request, number: request.body["model"] == "large"))
    models = {name: server.settings(model=f"hosted_vllm/{name}") for name in ("small", "large")}
    config = Config.model_validate({"models": models, "roles": {"default": "small"}})
    tuned = tune(server, config=config, trials=5, tasks=10, price=0.0003)
    assert [source.model for source in tuned.solver.plan.sources] == ["large"]
    assert tuned.held_out["score"] == 1


def test_judges_are_added_where_they_beat_the_vote(serve, tune):
    def script(request):
        if request.step != "judge":
            return wrong(request) if request.step != "answer" else answer(request.number)
        return f"FIRST:\n```\n{256 * wrong.factor(request)}\n```\nSECOND: A"

    wrong = Multiplier(lambda request, number: 0)
    tuned = tune(serve(script), price=0.0015, trials=1, plan="direct")
    assert tuned.solver.plan.select.by == "judge"
    assert tuned.held_out["score"] == 1


def test_the_starting_plan_is_kept_when_nothing_beats_it(serve, tune):
    tuned = tune(serve(Multiplier(lambda request, number: 1)), plan=ONE_ANSWER, trials=1)
    assert tuned.solver.plan.most_calls() == 1
    assert any("starting plan" in note for note in tuned.notes)


def test_a_price_too_low_is_answered_with_one_that_works(serve, tune):
    server = serve(Multiplier())
    with pytest.raises(InputError, match="cheapest needs") as refusal:
        tune(server, price=1e-6, trials=3)
    assert tune(server, price=float(str(refusal.value).split()[-1]), trials=3).held_out


def test_a_priced_model_needs_a_budget(serve, tune):
    server = serve(Multiplier())
    with pytest.raises(InputError, match="--budget"):
        tune(server, budget=None)
    assert not server.requests
    assert tune(server, budget=None, config=server.config(price={"input": 0, "output": 0})).held_out


def test_the_cap_holds_across_reruns_and_a_larger_one_buys_nothing_twice(serve, tune, tmp_path):
    server, out = serve(Multiplier(lambda request, number: 1)), tmp_path / "tuned.json"
    options = {"config": server.config(max_tokens=50), "out": out, "plan": ONE_ANSWER, "trials": 3}
    runs = [tune(server, budget=0.0016, **options) for _ in range(2)]
    assert all(isinstance(run.halt, BudgetError) for run in runs)
    assert 0 < sum(run.spent_usd for run in runs) <= 0.0016
    assert Artifact.read(out).plan == runs[-1].solver.plan
    assert tune(server, **options).held_out["score"] == 1
    assert tune(server, **options).new_calls == 0


def test_the_search_leaves_enough_budget_to_measure_the_held_out_tasks(serve, tune):
    server = serve(Multiplier(lambda request, number: 1))
    tuned = tune(server, config=server.config(max_tokens=50), budget=0.0035)
    assert "larger --budget" in f"{tuned.halt} {tuned.notes}"
    assert tuned.held_out["score"] == 1


def test_a_compiled_programs_prompts_and_seen_tasks_carry_through(serve, tune, tmp_path):
    server = serve(only_programs_work())
    seen = [problem.task for problem in abduce.load_dataset(write_tasks(tmp_path, 5))]
    prompts = {"write": {"instructions": "Mind the exponent."}}
    fingerprints = [task.fingerprint for task in seen]
    Artifact(plan=ONE_ANSWER, prompts=prompts, seen=fingerprints).write(tmp_path / "start.json")
    tuned = tune(server, plan="start.json", out="tuned.json", trials=2, channels=["code"])
    saved = Artifact.read(tmp_path / "tuned.json")
    assert saved.prompts["write"].instructions == "Mind the exponent."
    assert all("Mind the exponent." in r.text for r in server.requests if r.step == "write")
    assert set(fingerprints) < set(saved.seen)
    assert not {score.id for score in tuned.points[0].scores} & {task.id for task in seen}
    assert server.url not in (tmp_path / "tuned.json").read_text()


def test_a_warm_cache_gives_the_same_study_and_a_swap_reuses_the_model_that_stayed(serve, tune):
    server = serve(Multiplier())

    def run(storage, second, **options):
        models = {name: server.settings(model=f"hosted_vllm/{name}") for name in ("a", second)}
        config = Config.model_validate({"models": models})
        return tune(server, 0.0004, 5, config=config, storage=storage, plan=ONE_ANSWER, **options)

    def trials(storage):
        with opened(storage) as stored:
            [study] = stored.get_all_studies()
            return study.study_name, [(t.params, t.values) for t in stored.get_all_trials(0)]

    cold, warm = run("cold.log", "b", trials=20), run("warm.log", "b", trials=20)
    assert trials("cold.log") == trials("warm.log")
    assert (warm.solver.plan, warm.new_calls) == (cold.solver.plan, 0)
    sent = len(server.requests)
    run("swapped.log", "c")
    again = [request.body["model"] for request in server.requests[sent:]]
    assert again.count("a") < again.count("c") / 2


class ScaledSource(abduce.SampledSource):
    channel: str = "scaled"
    power: int = 1

    tunable: ClassVar = {"power": range(1, 6)}


class ScaledChannel(abduce.Channel):
    settings = ScaledSource

    def forward(self, task):
        guess = 4**self.source.power * task.train[0].output
        return dspy.Prediction(candidates=[Candidate(answers={0: guess})])


def test_another_packages_channel_is_tuned_over_the_options_that_it_declares(serve, tune):
    start = {"stage": [{"sources": [{"channel": ScaledChannel}]}]}
    tuned = tune(serve(Multiplier()), plan=load_plan(start), channels=["scaled"], attempts=1)
    assert 4 in [source.power for source in tuned.solver.plan.sources]
    assert (tuned.baseline["score"], tuned.held_out["score"]) == (0, 1)
