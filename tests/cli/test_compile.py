"""Plumbing tests against a scripted model: no score here says anything about a real one."""

import json
import threading
from collections import Counter
from pathlib import Path

import pytest

from abduce.eval import load_dataset
from abduce.optimize.splits import fingerprints, split
from abduce.programs import Artifact, Solver
from tests.optimize.compiling import pupil as world
from tests.optimize.compiling.pupil import HINT, factor_in, is_reflection, pupil, stubborn
from tests.scripted import Reply

PLANS = {"fewshot": world.TEXT, "bootstrap": world.CODE, "mipro": world.CODE, "gepa": world.CODE}
every_optimizer = pytest.mark.parametrize("optimizer", PLANS)
OUT = Path("program.json")


@pytest.fixture
def classroom(serve):
    """Writes tasks, a plan and a config. Returns the server and the command's arguments."""

    def prepare(script, optimizer="bootstrap", plan=None, **settings):
        server = serve(script)
        Path("abduce.toml").write_text(server.toml(**{"max_tokens": 100} | settings))
        Path("plan.toml").write_text(plan or PLANS[optimizer])
        arguments = "--plan", "plan.toml", "--out", OUT, "--optimizer", optimizer, "--trials", 4
        return server, ("compile", world.write_tasks(), *arguments)

    return prepare


def is_helped(request):
    return not is_reflection(request) and (HINT in request.text or "<other_puzzle>" in request.text)


def warnings(run):
    return [line for line in run.stderr.splitlines() if not line.startswith("Model: ")]


def bodies(requests):
    return Counter(json.dumps(request.body, sort_keys=True) for request in requests)


def at_a_cent_a_call(script):
    usage = {"prompt_tokens": 0, "completion_tokens": 100}
    return lambda request: Reply(script(request), usage=usage)


A_CENT = {"input": 0, "output": 100}


@every_optimizer
def test_each_optimizer_improves_the_held_out_score(cli, classroom, optimizer):
    _, command = classroom(pupil, optimizer)
    run = cli(*command, "--budget", 5, "--json")
    assert (run.returncode, warnings(run)) == (0, [])
    assert run.json["improved"]
    assert run.json["baseline"]["score"] < run.json["held_out"]["score"] == 1
    assert run.json["held_out"]["tasks"] == 6
    assert run.json["spent_usd"] > run.json["held_out"]["cost_usd"] > 0
    assert Artifact.read(OUT).figures["held_out"]["score"] == 1
    assert sorted(path.name for path in Path().iterdir()) == [
        "abduce.toml", "plan.toml", "program.json", "tasks.jsonl"
    ]  # fmt: skip


@every_optimizer
def test_the_start_is_kept_when_nothing_beats_it(cli, classroom, optimizer):
    server, command = classroom(stubborn, optimizer)
    most = cli(*command, "--dry-run", "--json").json
    assert not server.requests and not OUT.exists()
    run = cli(*command, "--budget", 5)
    assert run.returncode == 0
    # Direct answers have a cheaper form, which is as accurate.
    assert ("Nothing beats the starting program" in run.stdout) == (optimizer != "fewshot")
    assert "Cost a task" in run.stdout
    [prompt] = Artifact.read(OUT).prompts.values()
    assert not prompt.demos and "Try harder" not in prompt.instructions
    assert 6 + 7 < len(server.requests) <= most["max_calls"]


@every_optimizer
def test_the_cap_holds_across_reruns_and_a_resume_buys_nothing_twice(
    cli, classroom, optimizer, monkeypatch, tmp_path_factory
):
    server, command = classroom(at_a_cent_a_call(stubborn), optimizer, price=A_CENT)
    for _ in range(2):
        stopped = cli(*command, "--budget", 0.3, "--json")
        assert stopped.returncode == 3 and "--budget" in stopped.stderr
        assert len(server.requests) <= 30
    assert stopped.json["spent_usd"] == 0
    assert stopped.json["baseline"]["tasks"] == 6, "enough was kept back to measure"
    assert cli(*command, "--budget", 5).returncode == 0
    resumed, in_pieces = OUT.read_text(), bodies(server.requests)

    server.requests.clear()
    monkeypatch.setenv("ABDUCE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    assert cli(*command, "--budget", 5).returncode == 0
    assert bodies(server.requests) == in_pieces
    assert OUT.read_text() == resumed


def test_a_task_that_the_budget_cut_short_is_not_scored(cli, classroom):
    _, command = classroom(at_a_cent_a_call(pupil), price=A_CENT)
    run = cli(*command, "--budget", 0.04, "--json")
    assert run.returncode == 3
    assert run.json["held_out"] is run.json["baseline"] is run.json["validation"]["start"] is None
    assert not Artifact.read(OUT).figures["compile"]["finished"]


@pytest.mark.parametrize("optimizer", ["mipro", "gepa"])
def test_a_killed_compile_resumes_in_another_process(
    cli, classroom, spawn, optimizer, monkeypatch, tmp_path_factory
):
    waiting, killed = threading.Event(), threading.Event()

    def script(request):
        if not killed.is_set() and is_helped(request):
            waiting.set()
            killed.wait(30)
            return Reply(drop=True)
        answered.append(request)
        return pupil(request)

    answered = []
    _, command = classroom(script, optimizer)
    process = spawn(*command, "--budget", 5)
    assert waiting.wait(60)
    process.kill()
    process.wait()
    killed.set()
    assert not Artifact.read(OUT).figures["compile"]["improved"], "nothing is confirmed yet"
    assert cli(*command, "--budget", 5, "--json").json["improved"]
    in_pieces = len(answered)
    assert sum(map(is_reflection, answered)) == {"mipro": 5, "gepa": 1}[optimizer]
    assert cli(*command, "--offline").returncode == 0 and len(answered) == in_pieces
    monkeypatch.setenv("ABDUCE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    assert cli(*command, "--budget", 5).returncode == 0 and len(answered) == 2 * in_pieces


def test_the_artifact_sends_identical_requests_from_a_new_process(
    cli, classroom, spawn, monkeypatch, tmp_path_factory
):
    server, command = classroom(pupil, "mipro", world.HYPOTHESIS)
    assert cli(*command, "--budget", 5, "--json").json["improved"]
    while_compiling = bodies(server.requests)
    server.requests.clear()
    factor = split(load_dataset("tasks.jsonl")).held_out[0].task.id.removeprefix("times-")
    Path("task.json").write_text(json.dumps(world.task(int(factor))))
    monkeypatch.setenv("ABDUCE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    assert spawn("solve", "task.json", "--plan", OUT).wait() == 0
    assert server.steps == ["propose", "implement"]
    assert bodies(server.requests) <= while_compiling


def test_the_artifact_names_no_key_or_endpoint_and_runs_on_another_model(
    cli, classroom, serve, monkeypatch
):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    plan = world.CODE.replace('"code"', '"code", model = "scripted"')
    _, command = classroom(pupil, plan=plan, api_key_env="MY_KEY")
    cli("trust")
    assert cli(*command, "--budget", 5).returncode == 0
    assert not any(word in OUT.read_text() for word in ("sk-secret", "127.0.0.1", "MY_KEY"))
    other = serve(pupil)
    Path("other.toml").write_text(other.toml("other"))
    Path("task.json").write_text(json.dumps(world.task(50)))
    run = cli("solve", "task.json", "--plan", OUT, "--config", "other.toml", "--json")
    assert run.json["attempts"] == [[107 * 50]] and len(other.requests) == 1


@every_optimizer
def test_held_out_tasks_reach_no_demo_and_no_reflection(cli, classroom, optimizer):
    server, command = classroom(stubborn, optimizer)
    assert cli(*command, "--budget", 5).returncode == 0
    fit, held_out = split(load_dataset("tasks.jsonl"))
    assert set(Artifact.read(OUT).seen) == fingerprints(fit)
    unseen = [*held_out, *split(fit, share=0.5).held_out]
    outputs = [f"Output: {problem.task.train[0].output}" for problem in unseen]
    for request in server.requests:
        taught = request.text if is_reflection(request) else request.demos
        assert not any(f"{output}{end}" in taught for output in outputs for end in ("\n", "\\n"))


def test_labelled_rules_become_demos_of_the_proposal(cli, classroom):
    _, command = classroom(pupil, "fewshot", world.HYPOTHESIS)
    run = cli(*command, "--demos", world.write_rules(), "--budget", 5, "--json")
    assert run.json["baseline"]["score"] < run.json["held_out"]["score"]
    [demo] = Artifact.read(OUT).prompts["propose"].demos
    assert demo["hypothesis"] == {"text": f"Take {factor_in(demo['puzzle'])} of it."}


def test_gepa_is_told_what_the_failing_program_did(cli, classroom):
    server, command = classroom(pupil, "gepa")
    assert cli(*command, "--budget", 5).returncode == 0
    [asked] = filter(is_reflection, server.requests)
    assert "reproduces 0 of 2 examples" in asked.text and "It returned: 101" in asked.text
    assert Artifact.read(OUT).prompts["write"].instructions == HINT


def test_mipro_finds_an_instruction_where_no_demo_can_be_had(cli, classroom):
    def script(request):
        helped = is_reflection(request) or HINT in request.text
        return pupil(request) if helped else world.reply(request, 1)

    server, command = classroom(script, "mipro")
    assert cli(*command, "--budget", 5).returncode == 0
    assert Artifact.read(OUT).prompts["write"].instructions == HINT
    assert sum(map(is_reflection, server.requests)) == 2 + 3  # a summary, then the proposals


@pytest.mark.parametrize("optimizer", ["mipro", "gepa"])
def test_the_reflect_role_has_its_own_model_and_may_talk_nonsense(cli, classroom, serve, optimizer):
    server, command = classroom(stubborn, optimizer)
    sage = serve("I would rather not.")
    roles = '[roles]\ndefault = "scripted"\nreflect = "sage"\n'
    Path("abduce.toml").write_text(server.toml() + sage.toml("sage") + roles)
    run = cli(*command, "--budget", 5, "--json")
    assert (run.returncode, warnings(run), run.json["improved"]) == (0, [], False)
    assert sage.requests and not any(map(is_reflection, server.requests))


def test_a_second_compile_holds_out_the_same_tasks_and_starts_from_the_first(cli, classroom):
    _, command = classroom(pupil)
    first = cli(*command, "--budget", 5, "--json").json
    again = "--plan", OUT, "--out", "second.json", "--optimizer", "gepa", "--seed", 7
    second = cli("compile", "tasks.jsonl", *again, "--budget", 5, "--json").json
    assert second["baseline"] | {"spent_usd": 0} == first["held_out"] | {"spent_usd": 0}
    assert Artifact.read(Path("second.json")).prompts == Artifact.read(OUT).prompts


def test_compile_and_tune_chain_in_either_order_on_the_same_held_out_tasks(cli, classroom):
    classroom(pupil)
    price = "--cost-per-task", 0.01, "--trials", 2
    plan, reported = "plan.toml", []
    for number, (command, *options) in enumerate(
        [("tune", *price), ("compile",), ("tune", *price)]
    ):
        start, plan = plan, f"{number}.json"
        options += ["--plan", start, "--out", plan, "--budget", 5, "--json"]
        reported.append(cli(command, "tasks.jsonl", *options).json["held_out"])
    tuned, compiled, both = (Artifact.read(Path(f"{number}.json")) for number in range(3))
    assert compiled.plan == tuned.plan and compiled.prompts.items() <= both.prompts.items()
    evaluated = cli("eval", "tasks.jsonl", "--plan", plan, "--budget", 5, "--json").json
    assert [figures["tasks"] for figures in (*reported, evaluated)] == [6] * 4


def test_a_program_that_has_seen_every_task_is_compiled_and_the_figures_say_so(cli, classroom):
    _, command = classroom(pupil)
    options = "--limit", 8, "--trials", 1, "--budget", 5, "--json"
    folds = "--folds", 2, "--cost-per-task", 0.01, "--plan", "plan.toml"
    cli("tune", "tasks.jsonl", "--out", "tuned.json", *folds, *options)
    compiled = cli(*command, "--plan", "tuned.json", *options).json
    assert sum(compiled["split"].values()) == len(Artifact.read(OUT).seen) == 8
    assert "fitted to 2 of the 2 held-out tasks" in compiled["notes"][0]


@pytest.mark.parametrize(
    ("plan", "cause"), [(world.CODE, "neither"), (world.HYPOTHESIS, "--demos")]
)
def test_fewshot_with_no_labelled_demo_bootstraps_and_says_so(cli, classroom, plan, cause):
    _, command = classroom(pupil, "fewshot", plan)
    compiled = cli(*command, "--budget", 5, "--trials", 1, "--json").json
    assert compiled["optimizer"] == "bootstrap" and compiled["improved"]
    assert cause in compiled["notes"][0]


def test_tasks_that_the_free_search_settles_are_not_trained_on(cli, classroom):
    server, _ = classroom(pupil)
    words = "Ann Lee", "Robert Stone", "Cy Young", "Dee Marsh"
    tasks = [[{"input": word, "output": f"{word}-{n}"} for word in words] for n in range(4)]
    lines = [{"id": n, "train": pairs[:3], "test": pairs[3:]} for n, pairs in enumerate(tasks)]
    Path("easy.jsonl").write_text("\n".join(map(json.dumps, lines)))
    run = cli("compile", "easy.jsonl", "--out", OUT, "--budget", 5)
    assert run.returncode == 0 and "Too few tasks reach a model" in run.stdout
    assert not server.requests and not Artifact.read(OUT).seen


def test_a_provider_that_fails_stops_the_search_and_spares_an_earlier_program(cli, classroom):
    server, command = classroom(pupil, retries=0)
    cli(*command, "--budget", 5)
    earlier = OUT.read_text()
    server.script = lambda r: Reply("busy", status=503) if is_reflection(r) else pupil(r)
    run = cli(*command, "--optimizer", "gepa", "--budget", 5)
    assert run.returncode == 3 and "busy" in run.stderr
    assert OUT.read_text() == earlier and "as it was" in run.stdout


def test_only_a_priced_model_needs_a_budget(cli, classroom):
    server, command = classroom(pupil)
    refused = cli(*command)
    assert refused.returncode == 2 and "needs --budget" in refused.stderr and not server.requests
    _, command = classroom(pupil, price={"input": 0, "output": 0})
    assert cli(*command, "--json").json["improved"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--optimizer", "simba"), "choose from fewshot, bootstrap, mipro, gepa"),
        (("--trials", 0), "at least one trial"),
        (("--plan", "search"), "no prompts to compile"),
        (("--plan", "human-selected"), "waits for a person"),
        (("--plan", "parsel"), "waits for a person"),
        (("--demos", "other.json", "--plan", "direct"), "describes none of the training tasks"),
        (("--out", "tasks.jsonl"), "must end in .json"),
        (("--out", "other.json"), "would overwrite another file"),
        (("--plan", "start.json", "--out", "start.json"), "must differ from --plan"),
        (("--out", "empty.toml/program.json"), "cannot write"),
        (("--config", "empty.toml"), "needs a model"),
    ],
)
def test_bad_input_is_refused_before_anything_is_sent(cli, classroom, arguments, message):
    server, command = classroom(pupil)
    Path("other.json").write_text(other := '{"task": "unknown", "descriptions": ["A rule."]}')
    Path("empty.toml").write_text("")
    Artifact.of(Solver("direct")).write(Path("start.json"))
    run = cli(*command, "--budget", 5, *arguments)
    assert run.returncode == 2 and message in run.stderr
    assert not server.requests and not OUT.exists() and Path("other.json").read_text() == other
