import os
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from abduce.cache import cache_dir
from abduce.errors import ProviderError, StoppedError, StorageError
from abduce.models import Budget, CallFailed, Config, Models
from tests.models import wires as w
from tests.models.callers import at_once, in_processes, outcomes, until
from tests.scripted import Reply

STORED = Path(__file__).parent / "stored-cache-1"


def numbered(request):
    return f"Reply {request.number}"


def test_going_from_4_samples_to_8_buys_4(serve):
    server = serve(numbered)
    first = at_once(server.models().lm("scripted"), range(4))
    assert at_once(server.models().lm("scripted"), range(8))[:4] == first
    assert len(server.requests) == 8


def test_identical_requests_in_flight_are_sent_once(serve):
    server = serve(numbered, latency=0.05)
    models = server.models()
    assert at_once(models.lm("scripted"), [0] * 16) == ["Reply 0"] * 16
    assert len(server.requests) == models.budget.calls == 1


def test_identical_requests_from_two_processes_are_sent_once(serve):
    server = serve(numbered, latency=0.2)
    first, second = map(outcomes, in_processes(server, 1, range(8), range(8)))
    assert first == second and len(set(first)) == len(server.requests) == 8


def test_two_servers_with_one_model_name_share_nothing(serve):
    replies = [serve(text).models().lm("scripted")("Question") for text in ("First", "Second")]
    assert replies == [["First"], ["Second"]]


def test_only_what_shapes_a_reply_is_in_its_cache_key(serve, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "another-key")
    server = serve(numbered)

    def reply(**more):
        return server.models(**more).lm("scripted")("Question")[0]

    price = {"input": 9, "output": 9}
    assert reply() == reply(api_key_env="OTHER_KEY", timeout=5, stream=False, price=price)
    assert reply() == reply(max_tokens=999, headers={"X-Team": "a"})
    changes = [{}, {"extra_body": {"top_k": 5}}, {"temperature": 1}, {"reasoning_effort": "low"}]
    assert len({reply(**change) for change in changes}) == len(changes)


def test_a_cached_reply_needs_no_key_money_or_server(serve):
    server = serve("Kept")
    server.models().lm("scripted")("Question")
    lm = Models(config=server.config(api_key_env="UNSET"), budget=0, offline=True).lm("scripted")
    assert lm("Question") == ["Kept"]
    with pytest.raises(StoppedError, match="offline"):
        lm("Another question")
    assert len(server.requests) == 1


def test_the_concurrency_limit_is_reached_and_never_passed(serve):
    three = threading.Barrier(3, timeout=60)
    server = serve(lambda request: str(three.wait()), latency=0.01)
    at_once(server.models(concurrency=3).lm("scripted"), range(12))
    assert server.most_at_once == 3


def test_a_retry_waits_as_long_as_it_is_told(serve):
    waited = threading.Event()

    def script(request):
        if request.number:
            return f"Waited: {waited.is_set()}"
        threading.Timer(0.4, waited.set).start()
        return Reply("Slow down", status=429, headers={"retry-after": "0.7"})

    assert serve(script).models().lm("scripted")("Question") == ["Waited: True"]


def test_retries_are_bounded_and_a_model_that_is_down_stops_the_job(serve):
    server = serve(Reply("Down", status=503))
    models = server.models(retries=1)
    kinds = [type(result) for result in at_once(models.lm("scripted"), range(3))]
    assert (kinds.count(CallFailed), kinds.count(ProviderError)) == (2, 1)
    assert len(server.requests) == 6 and models.budget.halted


def test_a_bad_key_stops_calls_that_have_yet_to_be_sent(serve):
    server = serve(Reply("Bad key", status=401))
    results = at_once(server.models(concurrency=2).lm("scripted"), range(16))
    assert all("rejected the API key" in str(result) for result in results)
    assert len(server.requests) <= 2


def test_an_unreachable_server_is_named_and_costs_nothing(serve):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/v1"
        models = serve("").models(api_base=url)
        with pytest.raises(ProviderError, match=f"cannot reach scripted at {url}"):
            models.lm("scripted")("Question")
    assert models.budget.balance() == (0, 0, 0)


def test_silence_past_the_timeout_may_have_been_billed(serve):
    models = serve("Late", latency=0.5).models(timeout=0.05, retries=0)
    with pytest.raises(CallFailed, match=r"no bytes for 0\.05s"):
        models.lm("scripted")("Question")
    assert models.budget.balance().unconfirmed > 0


def test_a_halt_keeps_the_reply_in_flight_and_sends_no_other(serve):
    halted = threading.Event()
    server = serve(lambda request: halted.wait(60) and "Paid for")
    models = server.models(concurrency=1)

    def interrupt():
        until(lambda: server.requests)
        models.budget.halt(StoppedError("interrupted"))
        halted.set()

    threading.Thread(target=interrupt).start()
    results = at_once(models.lm("scripted"), range(4))
    assert sorted(map(str, results)) == ["Paid for", *["interrupted"] * 3]
    assert server.models().lm("scripted")("Question", rollout_id=results.index("Paid for"))
    assert len(server.requests) == 1


@pytest.mark.parametrize("store", ["replies", "ledger"])
def test_nothing_is_bought_while_a_store_is_damaged(serve, store):
    (cache_dir() / store).mkdir()
    (cache_dir() / store / "cache.db").write_bytes(b"not a database" * 100)
    server = serve("Hello")
    with pytest.raises(StorageError, match=f"{store} is damaged"):
        server.models().lm("scripted")("Question")
    assert not server.requests


FULL_DISK = """
import json, resource, sys
from abduce.errors import StorageError
from abduce.models import Config, Models
lm = Models(config=Config.model_validate_json(sys.argv[1])).lm("scripted")
lm("Short")
resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, resource.RLIM_INFINITY))
print(len(lm("Long")[0]))
try:
    lm("Another")
except StorageError as error:
    print(error)
"""


def test_a_full_disk_stops_the_job_but_the_reply_in_hand_is_used(serve):
    server = serve(lambda request: os.urandom(900_000).hex() if request.number else "Hello")
    command = [sys.executable, "-c", FULL_DISK, server.config().model_dump_json()]
    length, error = subprocess.check_output(command, text=True, timeout=60).splitlines()
    assert length == "1800000" and "free some space" in error
    assert server.models().lm("scripted")("Short") == ["Hello"]
    assert len(server.requests) == 2


def test_a_cache_and_ledger_of_format_1_are_opened_and_hit():
    shutil.copytree(STORED, cache_dir(), dirs_exist_ok=True)
    settings = w.VLLM | {"api_base": "http://127.0.0.1:8000/v1", "temperature": 0.5}
    call = w.Caller(Models(config=Config(models={"m": settings}), offline=True))
    assert call(picture=True, sample="0") == ("Héllo", "stop")
    assert (call.receipt.cost_usd, call.receipt.cached) == (0.005, True)
    assert Budget(1, "job").balance() == (0.005, 0.25 + 0.125, 0)


FILLS_IN_FLIGHT = """
import os, subprocess, threading
subprocess.check_call(["mount", "-ttmpfs", "-osize=4m", "none", os.environ["ABDUCE_CACHE_DIR"]])
from abduce.cache import cache_dir
from tests.models.callers import at_once
from tests.scripted import ScriptedModel

def fill():
    with open(cache_dir() / "filler", "wb", buffering=0) as filler:
        filler.write(bytes(5_000_000))

everyone = threading.Barrier(16, fill, timeout=30)
server = ScriptedModel(lambda request: f"{everyone.wait()} {os.urandom(1900).hex()}")
models = server.models(budget=100, concurrency=16)
bought = at_once(models.lm("scripted"), range(16))
print(models.budget.halted)
os.remove(cache_dir() / "filler")
print(at_once(server.models().lm("scripted"), range(16)) == bought, len(server.requests))
"""


def test_replies_in_flight_are_kept_when_the_disk_fills():
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    probe = [*own_mounts, "mount", "-t", "tmpfs", "none", "."]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("a small disk needs Linux user namespaces")
    command = [*own_mounts, sys.executable, "-c", FILLS_IN_FLIGHT]
    said = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True, timeout=60)
    error, rerun = said.splitlines()
    assert "disk is full" in error and rerun == "True 16"
