import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from abduce.errors import StoppedError
from abduce.sandbox import Limits, Outcome, Sandbox
from tests.data import ROOT

IDENTITY = "def transform(x): return x"
SPIN = "def transform(x):\n    while True: pass"
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def processes(servers):
    """The CPU ticks of each live process in these servers' sessions."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if int(fields[3]) in servers and fields[0] != "Z":
                found[int(path.parent.name)] = int(fields[11])
    return found


def is_busy(servers):
    return any(ticks > 2 for pid, ticks in processes(servers).items() if pid not in servers)


def pids(sandbox):
    return [server.process.pid for server in sandbox._pool._servers]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def caller(code):
    """Starts a process that uses the shared sandbox. Returns it, and its servers' pids."""
    start = f"""import os, signal, sys
from abduce.sandbox import shared
signal.signal(signal.SIGINT, signal.default_int_handler)
ask = lambda value: shared().run({IDENTITY!r}, [value])[0].value
ask(0)
print(*[server.process.pid for server in shared()._pool._servers], flush=True)
"""
    process = subprocess.Popen(
        [sys.executable, "-c", start + code],
        cwd=ROOT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    return process, list(map(int, process.stdout.readline().split()))


def test_threads_get_their_own_answers_from_a_few_servers():
    sandbox = Sandbox()
    sandbox.warm()
    with ThreadPoolExecutor(16) as threads:
        answers = list(threads.map(lambda n: sandbox.run(IDENTITY, [n]), range(100)))
    assert answers == [[Outcome(n)] for n in range(100)]
    assert len(pids(sandbox)) <= os.cpu_count()


def test_a_server_killed_while_idle_is_replaced():
    sandbox = Sandbox()
    sandbox.require_confinement()
    os.kill(*pids(sandbox), signal.SIGKILL)
    assert sandbox.run(IDENTITY, [1]) == [Outcome(1)]


@needs_proc
def test_a_job_is_retried_when_its_server_is_killed():
    sandbox = Sandbox()
    sandbox.require_confinement()
    first = pids(sandbox)
    program = (
        "import time\ndef transform(x):\n    while time.process_time() < x: pass\n    return x"
    )
    with ThreadPoolExecutor() as threads:
        job = threads.submit(sandbox.run, program, [0, 0.5])
        wait_until(lambda: is_busy(first))
        os.kill(*first, signal.SIGKILL)
        assert job.result() == [Outcome(0), Outcome(0.5)]
    assert pids(sandbox) != first
    wait_until(lambda: not processes(first))


def test_a_server_that_cannot_start_is_not_the_programs_fault(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/usr/bin/false")
    [outcome] = Sandbox().run(IDENTITY, [1])
    assert outcome.transient
    with pytest.raises(StoppedError, match="could not start"):
        Sandbox().map(IDENTITY, [1])


@needs_proc
def test_closing_ends_running_jobs_and_leaves_the_sandbox_usable():
    sandbox = Sandbox(Limits(cpu_seconds=60, wall_seconds=60))
    sandbox.require_confinement()
    servers = pids(sandbox)
    with ThreadPoolExecutor() as threads:
        job = threads.submit(sandbox.run, SPIN, [1, 2])
        wait_until(lambda: is_busy(servers))
        sandbox.close()
        assert job.result() == [Outcome(error="The sandbox was closed.", transient=True)] * 2
    wait_until(lambda: not processes(servers))
    assert sandbox.run(IDENTITY, [1]) == [Outcome(1)]


@needs_proc
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_no_process_outlives_its_caller(number):
    tireless = "import signal\nsignal.setitimer(signal.ITIMER_PROF, 0)\n" + SPIN
    process, servers = caller(f"shared().run({tireless!r}, [1])")
    with process:
        wait_until(lambda: is_busy(servers))
        process.send_signal(number)
        process.communicate()
    wait_until(lambda: not processes(servers))


def test_ctrl_c_reaches_only_the_caller():
    process, servers = caller("""
import time
try:
    os.killpg(0, signal.SIGINT)
    time.sleep(30)
except KeyboardInterrupt:
    print(ask(7), *[server.process.pid for server in shared()._pool._servers])""")
    with process:
        assert process.stdout.read() == f"7 {servers[0]}\n"


@needs_proc
def test_a_forked_caller_neither_uses_nor_holds_its_parents_servers():
    process, servers = caller("""
if os.fork():
    assert [ask(n) for n in range(20)] == list(range(20))
    os.kill(os.getpid(), signal.SIGKILL)
print(sum(ask(-n) for n in range(20)), flush=True)
sys.stdin.read()""")
    with process:
        assert process.stdout.readline() == "-190\n"
        assert process.wait() == -signal.SIGKILL
        wait_until(lambda: not processes(servers))
