"""Lets one call on a shared prefix go first, so that the rest read it from the provider's cache."""

import threading
import time
from dataclasses import dataclass, field

from abduce.cache import digest

WARM_SECONDS = 240
"""Providers keep a prefix for at least five minutes after its last use."""
MAX_WAIT_SECONDS = 20
"""A model that thinks in silence has read its prompt long before its first output."""


@dataclass
class Prefix:
    """Whoever holds one sets `sent`, and then `read` once the provider has answered or failed."""

    sent: threading.Event = field(default_factory=threading.Event)
    read: threading.Event = field(default_factory=threading.Event)
    used: float = 0.0

    def release(self) -> None:
        self.sent.set()
        self.read.set()


class Prefixes:
    def __init__(self) -> None:
        self._seen: dict[str, Prefix] = {}
        self._guard = threading.Lock()

    def take_turn(self, text: str) -> Prefix:
        """Wait for the first call on this prefix, unless this is it."""
        key, now = digest(text), time.monotonic()
        with self._guard:
            self._seen = {
                name: seen
                for name, seen in self._seen.items()
                if now - seen.used < WARM_SECONDS or not seen.sent.is_set()
            }
            is_first = key not in self._seen
            prefix = self._seen.setdefault(key, Prefix())
            prefix.used = now
        if not is_first:
            prefix.sent.wait()  # the first may itself be waiting for a slot or for money
            prefix.read.wait(MAX_WAIT_SECONDS)
        return prefix
