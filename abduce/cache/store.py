"""A JSON key-value store that many threads and processes can share."""

import hashlib
import json
import os
import sqlite3
import tempfile
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import diskcache
import platformdirs

from abduce.cache.locks import Locks
from abduce.errors import StorageError

FORMAT = 1
_FORMAT_KEY = "format"

T = TypeVar("T")


def cache_dir() -> Path:
    chosen = os.environ.get("ABDUCE_CACHE_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("abduce")


def digest(*parts: Any) -> str:
    """A stable name for JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def open_store(directory: Path) -> "Store":
    """This process's one `Store` for a directory."""
    return _stores(_resolved(directory.absolute()), os.getpid())


class _Disk(diskcache.JSONDisk):  # type: ignore[misc]
    """Values are compressed JSON, and never pickles.

    Keys stay plain text: builds of zlib compress differently, so would miss each other's.
    """

    put, get = diskcache.Disk.put, diskcache.Disk.get

    def fetch(self, mode: int, filename: Any, value: Any, read: bool) -> Any:
        if mode != diskcache.core.MODE_RAW or not isinstance(value, bytes):
            raise sqlite3.DatabaseError("an entry is not compressed JSON")
        return super().fetch(mode, filename, value, read)


class Store:
    """Nothing is ever evicted. Every failure is a `StorageError`.

    SQLite waits up to a minute for another writer. diskcache's `retry` is never asked for, since
    it would loop for ever on a database that cannot be written.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.locks = Locks(directory / "locks")
        # diskcache opens a connection per thread, and callers are hundreds of short threads.
        self._thread = ThreadPoolExecutor(1, "abduce-store")
        self._cache: Any = None

    def get(self, key: str) -> Any:
        return self._use(lambda cache: cache.get(key))

    def put(self, key: str, value: Any) -> None:
        self._use(lambda cache: cache.set(key, value))

    def delete(self, key: str) -> None:
        self._use(lambda cache: cache.delete(key))

    def names(self) -> list[str]:
        """The keys of all entries."""
        return self._use(lambda cache: [key for key in cache if key != _FORMAT_KEY])

    def update(self, key: str, change: Callable[[Any], T]) -> T:
        """Replace the value, or None, with `change(value)`, atomically across processes."""

        def transact(cache: Any) -> T:
            with cache.transact():
                cache.set(key, value := change(cache.get(key)))
            return value

        return self._use(transact)

    def set_aside(self, size: int) -> Callable[[], None]:
        """Hold `size` bytes of the disk, until the result is called or the process ends."""

        def hold(cache: Any) -> Callable[[], None]:
            with ExitStack() as stack:
                spare = stack.enter_context(tempfile.TemporaryFile(dir=self.directory))
                spare.write(os.urandom(size))  # zeros might take no room
                spare.flush()
                return stack.pop_all().close

        return self._use(hold)

    def size(self) -> tuple[int, int]:
        """How many entries there are, and their bytes on disk."""
        return self._use(lambda cache: (len(cache) - 1, cache.volume()))

    def clear(self, keep: Callable[[Any], bool] | None = None) -> None:
        """Delete every entry, or those whose value `keep` rejects."""

        def transact(cache: Any) -> None:
            with cache.transact():
                for key in [key for key in cache if key != _FORMAT_KEY]:
                    if not (keep and keep(cache.get(key))):
                        cache.delete(key)

        self._use(transact)

    def _use(self, action: Callable[[Any], T]) -> T:
        try:
            return self._thread.submit(lambda: action(self._opened())).result()
        except (sqlite3.Error, diskcache.Timeout, OSError, zlib.error, ValueError) as error:
            raise _explained(error, self.directory) from None

    def _opened(self) -> Any:
        if self._cache is None:
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            # diskcache retries a locked database only once the database has been set up.
            with self.locks.holding("opening"):
                opened = diskcache.Cache(
                    str(self.directory),
                    disk=_Disk,
                    eviction_policy="none",
                    disk_min_file_size=2**30,  # all in the database, so that each write is atomic
                )
                opened.add(_FORMAT_KEY, FORMAT)
            if (found := opened.get(_FORMAT_KEY)) != FORMAT:
                raise StorageError(f"{self.directory} has format {found}: upgrade abduce to use it")
            self._cache = opened
        return self._cache


_resolved = lru_cache(Path.resolve)  # it costs a system call for each part of the path


@cache
def _stores(directory: Path, pid: int) -> Store:
    return Store(directory)


def _explained(error: BaseException, directory: Path) -> StorageError:
    while isinstance(error.__context__, sqlite3.Error):  # under a Timeout, or a failed rollback
        error = error.__context__
    if isinstance(error, OSError | sqlite3.OperationalError):
        cause = getattr(error, "strerror", None) or error
        return StorageError(
            f"cannot write to {directory} ({cause}): free some space or make it writable, "
            "or set ABDUCE_CACHE_DIR to move the cache"
        )
    return StorageError(
        f"{directory} is damaged ({error}). It was left as it is: restore it, or move it aside "
        "to start an empty one"
    )
