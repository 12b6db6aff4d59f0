import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from abduce.errors import StoppedError
from abduce.eval.searchers import Searchers
from abduce.search import synthesize
from abduce.tasks import make_task
from tests.eval.support import wait_for

TASK = make_task([("Mira Okafor", "Okafor"), ("Li Wen", "Wen")], ["Ana de Luz"])
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

UNGUARDED = """
import random
from abduce.eval.searchers import Searchers
from abduce.tasks import make_task

print("started", flush=True)
noise = lambda: [random.choices(range(10), k=30) for _ in range(30)]
with Searchers() as search:
    print(len(search(make_task([("ab", "AB"), ("cd", "CD")]))) > 0, flush=True)
    while True:
        search(make_task([(noise(), noise()) for _ in range(5)]))
"""


def workers_of(pid):
    listed = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    children = [int(child) for text in listed for child in text.split()]
    return [pid for pid in children if b"searchers" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@needs_proc
def test_a_lost_worker_costs_one_search_and_none_outlives_the_pool():
    with Searchers() as search:
        assert search(TASK) == synthesize(TASK) != []
        [worker] = workers_of(os.getpid())
        os.kill(worker, signal.SIGKILL)
        other = replace(TASK, test=("Bo Ek",))
        with pytest.raises(StoppedError, match="stopped"):
            search(other)
        assert search(other) == synthesize(other)
    assert not workers_of(os.getpid())


@needs_proc
def test_a_task_searched_before_starts_no_worker():
    with Searchers() as search:
        found = search(TASK)
    with Searchers() as search:
        assert search(TASK) == found
        assert not workers_of(os.getpid())


@needs_proc
def test_an_unguarded_script_runs_once_and_its_workers_die_with_it():
    Path("script.py").write_text(UNGUARDED)
    with subprocess.Popen([sys.executable, "script.py"], stdout=subprocess.PIPE, text=True) as user:
        try:
            assert [user.stdout.readline(), user.stdout.readline()] == ["started\n", "True\n"]
            [worker] = workers_of(user.pid)
        finally:
            user.kill()
    wait_for(lambda: not is_running(worker), 10)
