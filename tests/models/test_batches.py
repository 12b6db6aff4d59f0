import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from abduce.cache import cache_dir, open_store
from abduce.cache.journal import Journal
from abduce.errors import BudgetError, InputError, ProviderError, StoppedError
from abduce.models import Budget, CallFailed, Models
from abduce.models.batches import desk, rounds
from tests.models import wires as w
from tests.models.batch_server import FULL_USD, MODELS, BatchServer
from tests.models.callers import at_once, until
from tests.scripted import _toml, program

HALF_USD = FULL_USD / 2
every_provider = pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])


@pytest.fixture
def start(monkeypatch):
    """start(provider) starts a `BatchServer`. Nobody waits for long."""
    for name, seconds in {
        "QUIET": 0.1,
        "TICK": 0.005,
        "FIRST_POLL": 0.01,
        "MAX_POLL": 0.02,
    }.items():
        monkeypatch.setattr(rounds, f"{name}_SECONDS", seconds)
    monkeypatch.setattr(desk, "LISTING_DELAY_SECONDS", 0.05)
    started = []
    yield lambda *given: started.append(BatchServer(*given)) or started[-1]
    for server in started:
        server.close()


@pytest.mark.parametrize("provider", MODELS)
def test_a_batch_costs_half_and_its_replies_serve_ordinary_runs(start, provider, monkeypatch):
    monkeypatch.setenv("CANARY_KEY", w.KEY)
    server = start(provider, lambda body: json.dumps(body).partition("Say ")[2][0])
    models = server.models(api_key_env="CANARY_KEY")
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(models.lm("m"), [f"Say {letter}" for letter in "abcd"]))
    assert replies == [["a"], ["b"], ["c"], ["d"]]
    assert models.budget.balance() == pytest.approx((4 * HALF_USD, 0, 0))
    assert (models.budget.calls, models.budget.spent_usd) == (4, pytest.approx(4 * HALF_USD))
    assert server.models(budget=0, batch=False).lm("m")("Say c") == ["c"]
    assert [key.removeprefix("Bearer ") for key in server.keys] == [w.KEY]
    assert sum(server.sizes) == 4 and not Journal().labels()


def test_a_small_budget_makes_more_rounds_and_is_never_passed(start):
    server = start("anthropic")
    models = server.models(budget=0.02)
    results = at_once(models.lm("m"), range(12))
    assert max(server.sizes) <= 3 and results.count("Hello") == sum(server.sizes) == 6
    assert sum(isinstance(result, BudgetError) for result in results) == 6
    assert models.budget.balance() == pytest.approx((6 * HALF_USD, 0, 0))


@every_provider
def test_only_what_failed_or_expired_is_sent_again(start, provider):
    server = start(provider)
    # Gemini returns nothing at all of a batch that expires.
    fates = ["busy", "too long", "busy" if provider == "gemini" else "expired", "reply"]
    order = lambda batch, position: sum(server.sizes[:batch]) + position  # noqa: E731
    server.fate = lambda *place: fates[order(*place)] if order(*place) < 4 else "reply"
    models = server.models()
    results = at_once(models.lm("m"), range(4))
    (lost,) = [result for result in results if result != "Hello"]
    assert isinstance(lost, CallFailed) and "overflows" in str(lost) and not lost.transient
    assert sum(server.sizes) == 6
    assert models.budget.balance() == pytest.approx((3 * HALF_USD, 0, 0))


@every_provider
def test_a_call_that_keeps_expiring_is_given_up_and_costs_nothing(start, provider):
    server = start(provider)
    server.fate = lambda batch, position: "expired"
    models = server.models(retries=1)
    with pytest.raises(CallFailed) as failure:
        models.lm("m")("Question")
    assert failure.value.transient and server.sizes == [1, 1]
    assert models.budget.balance() == (0, 0, 0)


@every_provider
@pytest.mark.parametrize("arrives", [True, False])
def test_a_submission_with_no_answer_is_sent_again_only_if_it_never_arrived(
    start, provider, arrives
):
    server = start(provider)
    server.models().lm("m")("Someone else's batch, of the same size")
    server.on_submit, server.refusals = lambda: not arrives, [] if arrives else [503]
    models = server.models()
    assert models.lm("m")("Question") == ["Hello"]
    assert server.sizes == [1, 1]
    assert models.budget.balance() == pytest.approx((HALF_USD, 0, 0))


@pytest.mark.parametrize("statuses", [[401], [400], [503] * 4])
def test_a_provider_that_takes_no_batch_stops_the_job_and_costs_nothing(start, statuses):
    server = start("openai")
    server.refusals = statuses
    models = server.models()
    with pytest.raises(ProviderError, match="Not now"):
        models.lm("m")("Question")
    assert models.budget.balance() == (0, 0, 0) and not Journal().labels()


def leave_one_running(server, budget):
    server.is_running = True
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(server.models(budget).lm("m"), "Question")
        until(lambda: any(Journal().get(label).id for label in Journal().labels()))
        budget.halt(StoppedError("interrupted"))
    assert isinstance(call.exception(), StoppedError)
    server.is_running = False


def test_a_reservation_outlives_its_job_and_the_cache_being_cleared(start, cli):
    server = start("gemini")
    leave_one_running(server, Budget(0.012, "job"))
    cli("cache", "clear", "--yes")
    assert cli("cache", "--json").json["batches"]["entries"] == 1
    with pytest.raises(BudgetError, match="held for batches that --batch will collect"):
        server.models(Budget(0.012, "job"), batch=False).lm("m")("Another")
    assert server.models(budget=0).lm("m")("Question") == ["Hello"]
    assert Budget(0.012, "job").balance() == pytest.approx((HALF_USD, 0, 0))


def test_a_batch_that_the_provider_does_not_know_is_kept_until_it_is_given_up(start, cli):
    server = start("anthropic")
    leave_one_running(server, Budget(1, "job"))
    server.batches.clear()
    with pytest.raises(ProviderError, match="abduce cache release --batches"):
        server.models(Budget(1, "job")).lm("m")("Question")
    assert "Nothing" in cli("cache", "release").stdout
    assert cli("cache", "release", "--batches", "--yes").returncode == 0
    assert server.models(Budget(1, "job")).lm("m")("Question") == ["Hello"]


def test_a_journal_of_version_1_is_read():
    entry = {"version": 1, "model": "m", "label": "abduce-0", "items": [["key", 1000, 150, 0.25]]}
    entry |= {"account": "job", "ledger": None, "created": 1.0, "id": "batch_0"}
    open_store(cache_dir() / "batches").put("abduce-0", entry)
    assert Journal().get("abduce-0").items[0].reserved_usd == 0.25


def test_a_priced_model_with_no_batch_api_is_refused_and_a_free_one_is_called(serve):
    server = serve("Hello")
    with pytest.raises(InputError, match="--batch cannot halve the price of scripted"):
        Models(config=server.config(), batch=True).profile("scripted")
    assert Models(config=server.config(price=None), batch=True).lm("scripted")("Hi") == ["Hello"]


def test_an_eval_killed_before_it_learns_its_batchs_id_collects_it_on_a_rerun(start, cli, spawn):
    server = start("anthropic", lambda body: program("text + '!'"))
    settings = [f"{name} = {_toml(value)}" for name, value in server.settings().items()]
    Path("abduce.toml").write_text("\n".join(["[models.m]", *settings]))
    pairs = [{"input": word, "output": f"{word}!"} for word in "abcdefg"]
    tasks = [{"id": str(n), "train": pairs[n : n + 2], "test": [pairs[n + 2]]} for n in range(5)]
    Path("tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    Path("plan.toml").write_text('[[stage]]\nsources = [{ channel = "code", samples = 2 }]')
    command = [
        "eval",
        "tasks.jsonl",
        "--plan",
        "plan.toml",
        "--batch",
        "--budget",
        1,
        "--out",
        "run",
    ]

    killed = threading.Event()
    server.on_submit = lambda: killed.wait(60) and False
    process = spawn(*command)
    until(lambda: server.batches)
    process.kill()
    process.communicate()
    server.on_submit = lambda: True
    killed.set()

    summary = cli(*command, "--json").json
    assert (summary["score"], sum(server.sizes)) == (1, 10)
    assert summary["run_spent_usd"] == pytest.approx(10 * HALF_USD)
    assert summary["unconfirmed_usd"] == 0


def test_tune_buys_its_samples_in_batches(start, cli):
    server = start("anthropic", lambda body: program("text + '!'"))
    settings = [f"{name} = {_toml(value)}" for name, value in server.settings().items()]
    Path("abduce.toml").write_text("\n".join(["[models.m]", *settings]))
    pairs = [{"input": f"w{n}", "output": f"w{n}!"} for n in range(18)]
    tasks = [{"id": n, "train": pairs[n : n + 2], "test": [pairs[n + 2]]} for n in range(0, 18, 3)]
    Path("tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    Path("plan.toml").write_text('[[stage]]\nsources = [{ channel = "code" }]')
    options = (
        "--plan plan.toml --channels code --trials 2 --cost-per-task 1 --budget 9 --out t.json"
    )
    tuned = cli("tune", "tasks.jsonl", *options.split(), "--batch", "--json").json
    assert tuned["held_out"]["score"] == 1
    assert tuned["spent_usd"] == pytest.approx(sum(server.sizes) * HALF_USD)
