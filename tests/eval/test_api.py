import json
import shutil
from pathlib import Path

import dspy
import pytest

import abduce
from abduce.cache import digest
from abduce.errors import InputError
from abduce.eval import upgrading
from abduce.programs import Solver
from tests.data import ROOT
from tests.eval.support import knows_even_tasks, read_jsonl, task
from tests.scripted import Reply

TASKS = [task(number) for number in range(4)]
PLAN = {"stage": [{"sources": [{"channel": "text"}]}]}


class Cases(dspy.Module):
    def __init__(self, methods=("upper",)):
        super().__init__()
        self.methods = list(methods)

    def forward(self, task):
        tries = [[getattr(text, method)() for method in self.methods] for text in task.test]
        return dspy.Prediction(attempts=tries)


class Asks(dspy.Module):
    def __init__(self, signature="text -> shouted"):
        super().__init__()
        self.shout = dspy.Predict(signature)

    def forward(self, task):
        return dspy.Prediction(answers=[self.shout(text=text).shouted for text in task.test])


def shouts(request):
    usage = {"prompt_tokens": 100, "completion_tokens": 1000}  # $0.0041
    return Reply("<shouted>CEDAR0</shouted>", usage=usage)


def test_the_metric_and_the_attempts_make_the_score():
    def score(**options):
        return abduce.evaluate(TASKS, plan=Cases(["title", "upper"]), **options).summary["score"]

    assert (score(), score(attempts=1), score(attempts=1, metric="ignore-case")) == (1, 0, 1)
    assert score(attempts=1, metric=lambda wanted, got: 0.25 * (wanted[0] == got[0])) == 0.25


def test_a_metric_that_cannot_grade_is_refused_before_anything_is_bought(serve):
    server = serve(knows_even_tasks)
    with pytest.raises(InputError, match=r"metric\(wanted, got\)"):
        abduce.evaluate(
            TASKS, plan=PLAN, config=server.config(), budget=1, metric=lambda a, b, trace: True
        )
    assert not server.requests


def test_a_report_keeps_the_grades_of_a_metric_that_it_cannot_run(cli):
    abduce.evaluate(TASKS, plan=Cases(["title"]), out="run", metric=lambda wanted, got: 0.5)
    assert read_jsonl("run/results.jsonl")[0]["inputs"][0]["grades"].popitem()[1] == 0.5
    assert cli("report", "run", "--html", "run.html", "--json").json["score"] == 0.5
    assert "by the metric lambda" in cli("report", "run").stdout


def test_a_plain_dspy_module_runs_under_the_cap_and_resumes(serve):
    server = serve(shouts)
    options = {"config": server.config(), "out": "run"}
    stopped = abduce.evaluate(TASKS, plan=Asks(), budget=0.012, **options)
    assert stopped.halt and 0 < stopped.summary["spent_usd"] <= 0.012
    summary = abduce.evaluate(TASKS, plan=Asks(), budget=1, **options).summary
    assert (summary["score"], summary["unfinished"], len(server.requests)) == (0.25, 0, 4)
    assert summary["cost_usd"] == pytest.approx(4 * 0.0041)


@pytest.mark.parametrize("configured", [False, True])
def test_a_users_lm_serves_the_run_from_the_cache(serve, configured):
    server = serve(shouts)
    lm = dspy.LM("hosted_vllm/mine", api_base=server.url, cache=False)
    with dspy.context(lm=lm if configured else None):
        for _ in range(2):
            run = abduce.evaluate(TASKS, plan=Asks(), model=None if configured else lm)
    assert (run.summary["score"], len(server.requests)) == (0.25, 4)


def test_an_exception_costs_its_task_unless_the_module_raises_on_most(serve):
    class Picky(Asks):
        def forward(self, task):
            answers = super().forward(task).answers
            return dspy.Prediction(answers={"t0": answers, "t1": answers}[task.id])

    options = {"plan": Picky(), "config": serve(shouts).config(), "budget": 1}
    run = abduce.evaluate(TASKS, **options)
    assert (run.summary["score"], run.summary["unfinished"]) == (0.25, 2)
    assert run.summary["cost_usd"] == pytest.approx(4 * 0.0041)
    assert "KeyError in test_api.py" in str(run.halt) and type(run.halt.__cause__) is KeyError
    with pytest.raises(KeyError):
        abduce.evaluate(map(task, range(12)), **options)


def test_repeats_are_independent_for_predictors_and_for_bare_calls(serve):
    class Both(Asks):
        def forward(self, task):
            dspy.settings.lm("Any thoughts?")
            return super().forward(task)

    server = serve(shouts)
    for _ in range(2):
        abduce.evaluate(TASKS[:1], plan=Both(), config=server.config(), budget=1, repeats=3)
    assert len(server.requests) == 6 and "rollout" not in str(server.requests)


def test_a_subclass_of_solver_is_run_as_it_is(serve):
    class Whispers(Solver):
        def forward(self, task):
            result = super().forward(task)
            result.answers = [text.lower() for text in result.answers]
            return result

    options = {"config": serve(knows_even_tasks).config(), "budget": 1}
    assert abduce.evaluate(TASKS[:1], plan=Whispers(PLAN), **options).summary["score"] == 0
    assert abduce.evaluate(TASKS[:1], plan=Solver(PLAN), **options).summary["score"] == 1


@pytest.mark.parametrize(
    ("named", "first", "second"),
    [
        ("program", {"plan": Cases()}, {"plan": Cases(["lower"])}),
        ("program", {"plan": Asks()}, {"plan": Asks("text -> reason, shouted")}),
        ("program", {"plan": Cases()}, {"plan": PLAN}),
        ("metric", {"metric": lambda a, b: a == b}, {"metric": lambda a, b: a <= b}),
        ("number of attempts", {}, {"attempts": 1}),
        ("data set or context", {}, {"context": "Trees"}),
    ],
)
def test_a_folder_never_mixes_two_runs(serve, named, first, second):
    options = {"plan": Cases(), "config": serve(shouts).config(), "budget": 1, "out": "run"}
    for _ in range(2):
        assert not abduce.evaluate(TASKS[:1], **options | first).halt
    with pytest.raises(InputError, match=f"different {named}"):
        abduce.evaluate(TASKS[:1], **options | second)


def test_context_reaches_the_model_and_the_folder_and_its_effect_can_be_compared(cli, serve):
    server = serve(knows_even_tasks)
    tasks = {"context": "Trees.", "tasks": [task(0) | {"context": "In capitals."}]}
    options = {"plan": PLAN, "config": server.config(), "budget": 1}
    abduce.evaluate(tasks, context="A survey.", out="told", **options)
    abduce.evaluate([task(0)], out="untold", **options)
    assert ["A survey.\nTrees.\nIn capitals." in r.text for r in server.requests] == [True, False]
    assert read_jsonl("told/tasks.jsonl")[0]["context"].endswith("In capitals.")
    [comparison] = cli("report", "untold", "told", "--json").json["comparisons"]
    assert (comparison["same_dataset"], comparison["tasks"]) == (True, 1)


def test_a_run_of_format_1_resumes_with_the_preset_and_prompts_that_it_began_with(
    serve, monkeypatch
):
    server = serve(lambda r: "FIRST: A" if r.step == "judge" else knows_even_tasks(r))
    shutil.copytree(ROOT / "tests/eval/samples/run-1", "run")
    results, path = Path("run/results.jsonl"), Path("run/run.json")
    results.write_text(results.read_text().splitlines(keepends=True)[0])
    manifest = json.loads(path.read_text())
    manifest["models"]["scripted"]["identity"] = server.models().profile("scripted").identity
    manifest["prompts"]["answer"]["instructions"] = "As it was then."
    path.write_text(json.dumps(manifest))
    options = {"config": server.config(), "budget": 1, "out": "run"}
    with pytest.raises(InputError, match="different plan"):
        abduce.evaluate(TASKS[:2], **options)
    monkeypatch.setitem(upgrading._PRESETS_OF_FORMAT_1, "auto", digest(manifest["plan"])[:16])
    summary = abduce.evaluate(TASKS[:2], **options).summary
    assert not summary["unfinished"] and "Another release" in summary["notes"][0]
    assert sorted(server.steps)[0] == "answer" and len(server.requests) <= 3
    assert any("As it was then." in request.text for request in server.requests)


def test_a_note_about_one_task_names_it():
    names = ["Ada Lovelace", "Alan Turing", "Emmy Noether", "Kurt Godel", "Mary Somerville"]
    train = [{"input": name, "output": name.split()[1]} for name in names]
    test = [{"input": "Grace Hopper", "output": "Hopper"}]
    slipped = [*train[:4], train[4] | {"output": "Somervile"}]
    tasks = [
        {"id": "clean", "train": train, "test": test},
        {"id": "typed", "train": slipped, "test": test},
    ]
    (note,) = abduce.evaluate(tasks, plan="search").summary["notes"]
    assert note.startswith("Task typed: Example 5 may hold a slip")
