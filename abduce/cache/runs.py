"""Results that cost only time: program runs and searches. A cache that fails is passed over."""

from contextlib import suppress
from typing import Any

from abduce.cache.store import cache_dir, open_store
from abduce.errors import StorageError


def recall(key: str) -> Any:
    with suppress(StorageError):
        return open_store(cache_dir() / "runs").get(key)


def remember(key: str, value: Any) -> None:
    with suppress(StorageError):
        open_store(cache_dir() / "runs").put(key, value)
