"""The built-in search on every core, in processes that end when their caller does.

Not `multiprocessing`: it would run the caller's script again in each worker, and its workers
outlive a caller that is killed.
"""

import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, replace
from typing import Any, Self

from abduce.cache import digest
from abduce.cache.runs import recall, remember
from abduce.errors import StoppedError
from abduce.eval.dataset import Problem
from abduce.sandbox.pool import usable_cores
from abduce.search import Rule, edition, synthesize
from abduce.tasks import KINDS, Task


class Searchers:
    """A context manager to pass as `Runtime(search=...)`. Any thread may call it.

    `check` is called before each search, so that it can raise to drop those still waiting.
    """

    def __init__(self, check: Callable[[], None] = lambda: None) -> None:
        self._check = check
        self._turns = threading.Semaphore(usable_cores())
        self._guard = threading.Lock()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._started: list[subprocess.Popen[bytes]] = []
        self._closed = False

    def __call__(self, task: Task) -> list[Rule]:
        """What `synthesize` returns, cached. Raises `StoppedError` if the search dies or fails."""
        if task.kind.name not in KINDS.built_in:
            return synthesize(task)  # a worker could not find a kind that was passed as an object
        request = Problem(replace(task, context=""), None).content() | {"columns": task.columns}
        key = digest(edition(), request)
        if (found := recall(key)) is None:
            remember(key, found := self._search(request))
        return [replace(rule := Rule(*fields), sure=tuple(rule.sure)) for fields in found]

    def _search(self, request: dict[str, Any]) -> Any:
        with self._turns:
            self._check()
            worker = self._worker()
            assert worker.stdin and worker.stdout
            try:
                worker.stdin.write(json.dumps(request).encode() + b"\n")
                worker.stdin.flush()
                reply = json.loads(worker.stdout.readline())
            except (OSError, ValueError):
                raise StoppedError("the built-in search's process was stopped") from None
            self._idle.append(worker)
        if isinstance(reply, str):
            raise StoppedError(f"the built-in search failed: {reply}")
        return reply

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._guard:
            self._closed = True
        for worker in self._started:
            with suppress(OSError), worker:  # which closes its pipes and waits for it
                worker.kill()

    def _worker(self) -> subprocess.Popen[bytes]:
        with self._guard:
            if self._closed:
                raise StoppedError("interrupted")
            if self._idle:
                return self._idle.pop()
            settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
            self._started.append(
                subprocess.Popen(
                    [sys.executable, "-Pc", f"from {__name__} import serve; serve()"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | settings,
                    start_new_session=True,  # out of reach of the terminal's Ctrl-C
                )
            )
            return self._started[-1]


def serve() -> None:
    """A worker. Its input is read on a thread, so that the caller's death ends a search at once."""
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin.buffer:
            requests.put(line)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        request = json.loads(requests.get())
        task = replace(Problem.restore("task", request).task, columns=tuple(request["columns"]))
        try:
            reply = json.dumps([astuple(rule) for rule in synthesize(task)])
        except Exception as error:  # one odd task must not end a run of thousands
            reply = json.dumps(repr(error))
        print(reply, flush=True)
