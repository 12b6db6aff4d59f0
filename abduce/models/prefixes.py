"""Lets one call on a shared prefix go first, so that the rest read it from the provider's cache."""

import threading
import time
from collections.abc import Callable

from abduce.cache import digest

WARM_SECONDS = 240
"""Providers keep a prefix for five minutes after its last use."""
MAX_WAIT_SECONDS = 20
"""A model that thinks in silence has read its prompt long before its first output."""


class Prefixes:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[float, threading.Event]] = {}
        self._guard = threading.Lock()

    def take_turn(self, prefix: str) -> Callable[[], None]:
        """Wait for the first call on `prefix`, unless this is it.

        Call the result once the provider has begun to answer, or has failed.
        """
        key, now = digest(prefix), time.monotonic()
        with self._guard:
            self._seen = {k: v for k, v in self._seen.items() if now - v[0] < WARM_SECONDS}
            is_first = key not in self._seen
            cached = threading.Event() if is_first else self._seen[key][1]
            self._seen[key] = now, cached
        if not is_first:
            cached.wait(MAX_WAIT_SECONDS)
        return cached.set
