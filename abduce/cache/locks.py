"""Named locks between threads and processes, which the system frees when their holder dies."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

POLL_SECONDS = 0.02


class Locks:
    """Each name is one byte of one file, so any number of locks costs one descriptor.

    POSIX drops a process's locks when it closes the file, so keep one `Locks` per path.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None
        self._held: set[str] = set()
        self._guard = threading.RLock()  # the garbage collector may call `release`

    def try_acquire(self, name: str) -> bool:
        import fcntl

        with self._guard:
            if name in self._held or not self._set(name, fcntl.LOCK_EX | fcntl.LOCK_NB):
                return False
            self._held.add(name)
            return True

    def release(self, name: str) -> None:
        import fcntl

        with self._guard:
            self._set(name, fcntl.LOCK_UN)
            self._held.remove(name)

    def is_held(self, name: str) -> bool:
        if free := self.try_acquire(name):
            self.release(name)
        return not free

    @contextmanager
    def holding(self, name: str, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Wait for the lock, calling `check` meanwhile so that it can raise to give up."""
        while not self.try_acquire(name):
            check()
            time.sleep(POLL_SECONDS)
        try:
            yield
        finally:
            self.release(name)

    def _set(self, name: str, operation: int) -> bool:
        import fcntl

        if self._descriptor is None:
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        offset = int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
        try:
            fcntl.lockf(self._descriptor, operation, 1, offset)
        except (BlockingIOError, PermissionError):
            return False
        return True
