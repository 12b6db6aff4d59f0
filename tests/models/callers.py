"""Calls to a scripted model from many threads, or from a process of their own."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tests.scripted import Reply

AT_THE_LIMIT = Reply("Cut", "length", {"prompt_tokens": 50, "completion_tokens": 1000})
COST_AT_THE_LIMIT = (50 * 1 + 1000 * 4) / 1e6
RESERVATION = ((128 + len("Question")) * 1 + 1000 * 4) / 1e6

_CHILD = """
import json, sys
from concurrent.futures import ThreadPoolExecutor
from abduce.models import Budget, Config, Models
settings, usd, samples = json.loads(sys.argv[1])
lm = Models(config=Config(models={"m": settings}), budget=Budget(usd, "shared")).lm("m")
print("ready", flush=True)
sys.stdin.readline()
with ThreadPoolExecutor(len(samples)) as pool:
    calls = [pool.submit(lm, "Question", rollout_id=sample) for sample in samples]
print(json.dumps([type(c.exception()).__name__ if c.exception() else c.result()[0] for c in calls]))
"""


def at_once(lm, samples):
    """Each sample's text, or the exception that it raised."""
    with ThreadPoolExecutor(len(samples)) as pool:
        calls = [pool.submit(lm, "Question", rollout_id=sample) for sample in samples]
    return [call.exception() or call.result()[0] for call in calls]


def in_processes(server, usd, *sample_lists):
    """Starts a process for each list on the account "shared", and lets them go together."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jobs = [json.dumps([server.settings(), usd, list(samples)]) for samples in sample_lists]
    children = [subprocess.Popen([sys.executable, "-c", _CHILD, job], **pipes) for job in jobs]
    for child in children:
        assert child.stdout.readline() == "ready\n"
    for child in children:
        print(file=child.stdin, flush=True)
    return children


def outcomes(child):
    return json.loads(child.communicate(timeout=60)[0])


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
