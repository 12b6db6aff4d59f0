"""Lends servers to threads: one at a time per core, started on demand, replaced when lost."""

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import TypeVar

from abduce.errors import StoppedError
from abduce.sandbox.connection import Server, ServerLostError
from abduce.sandbox.limits import Limits, ProgramError

T = TypeVar("T")
ATTEMPTS = 3


class Pool:
    def __init__(self, limits: Limits, libraries: tuple[str, ...] = ()) -> None:
        self._limits, self._libraries = limits, libraries
        self._servers: set[Server] = set()
        self._reset()
        _POOLS.add(self)

    def warm(self, modules: Sequence[str]) -> None:
        with self._lock:
            if not self._servers:
                self._idle.append(self._start(modules))

    def use(self, work: Callable[[Server], T], modules: Sequence[str]) -> T:
        """Calls `work` with a server, and again with a new one if that is lost."""
        closings = self._closings
        with self._slots:
            for attempt in range(ATTEMPTS):
                with self._lock:
                    if closings != self._closings:
                        raise StoppedError("The sandbox was closed.")
                    server = self._start(modules) if attempt else self._take(modules)
                try:
                    result = work(server)
                except ProgramError:
                    self._give_back(server)
                    raise
                except BaseException as error:
                    self._discard(server)  # It may be halfway through an exchange.
                    if not isinstance(error, ServerLostError):
                        raise
                else:
                    self._give_back(server)
                    return result
        raise ServerLostError

    def close(self) -> None:
        with self._lock:
            self._closings += 1
            for server in self._servers:
                server.kill()
            for server in self._idle:
                server.control.close()
            self._servers.clear()
            self._idle.clear()

    def _take(self, modules: Sequence[str]) -> Server:
        # SciPy doubles the cost of a fork, so the few programs that use it get their own servers.
        for server in reversed(self._idle):
            if server.has_scipy == ("scipy" in modules):
                self._idle.remove(server)
                return server
        return self._start(modules)

    def _start(self, modules: Sequence[str]) -> Server:
        try:
            server = Server(self._limits, modules, self._libraries)
        except OSError as error:
            raise StoppedError(f"The sandbox's server could not start: {error.strerror}.") from None
        self._servers.add(server)
        return server

    def _give_back(self, server: Server) -> None:
        with self._lock:
            if server in self._servers:
                self._idle.append(server)
            else:
                server.control.close()

    def _discard(self, server: Server) -> None:
        with self._lock:
            self._servers.discard(server)
        server.kill()
        server.control.close()

    def _reset(self) -> None:
        """Also run in a forked child, which must neither use its parent's servers nor hold them."""
        for server in self._servers:
            server.control.close()
            server.process.poll()  # Not our child: this only quiets a ResourceWarning.
        self._servers = set()
        self._idle: list[Server] = []
        self._closings = 0
        self._lock = threading.Lock()
        self._slots = threading.Semaphore(usable_cores())


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _reset_pools() -> None:
    for pool in _POOLS:
        pool._reset()


_POOLS: weakref.WeakSet[Pool] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_pools)
