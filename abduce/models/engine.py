"""The one path to a model: cache, single flight, concurrency limit, budget, retries."""

import random
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from typing import Any

from dspy.lm15 import Request

from abduce.cache import cache_dir, digest, open_store
from abduce.errors import InputError, ProviderError, StoppedError, StorageError
from abduce.models.budget import Budget
from abduce.models.failures import AttemptFailed, Unusable
from abduce.models.prefixes import Prefix, Prefixes
from abduce.models.profile import Profile
from abduce.models.wire import Reply, Wire

FIRST_DELAY_SECONDS = 0.25
MAX_DELAY_SECONDS = 30
MAX_RETRY_AFTER_SECONDS = 900
ATTEMPTS_PER_RETRY = 4
"""While other calls succeed, a call may try this many times `retries`: the model is only busy."""
ATTEMPTS_TO_CONNECT = 3
FAILED_CALLS_WHEN_DOWN = 3
SPARE_BYTES_PER_CALL = 2**16


class CallFailed(Exception):
    """One sample is lost; the task goes on."""

    def __init__(self, message: str, *, transient: bool) -> None:
        super().__init__(message)
        self.transient = transient


class Engine:
    def __init__(self, profile: Profile, budget: Budget, offline: bool = False) -> None:
        self.profile = profile
        self._budget = budget
        self._offline = offline
        self._replies = open_store(cache_dir() / "replies")
        self._slots = threading.Semaphore(profile.config.concurrency)
        self._prefixes = Prefixes()
        self._guard = threading.Lock()
        self._free_spare: Callable[[], object] = _nothing_to_free
        self._overrun = 0.0
        """The most by which a server has outrun a reservation, by ignoring the token limit."""
        self._successes = 0
        self._failed_calls_in_a_row = 0

    def reply(self, request: Request, sample: Any) -> tuple[Reply, bool]:
        """Sample `sample` of `request`, and whether it came from the cache.

        Raises `CallFailed` if this call is lost, and a `StoppedError` if all are.
        """
        key = digest(self.profile.identity, _content(request), sample)
        if stored := self._replies.get(key):
            return Reply(**stored), True
        if self._offline:
            raise StoppedError(f"offline, and a reply of {self.profile.name} is not in the cache")
        with self._replies.locks.holding(key, self._budget.check):
            if stored := self._replies.get(key):
                return Reply(**stored), True
            try:
                return self._buy(request, key), False
            except (ProviderError, StorageError) as error:
                self._budget.halt(error)
                raise

    @cached_property
    def wire(self) -> Wire:
        return Wire(self.profile)

    def _buy(self, request: Request, key: str) -> Reply:
        self._set_aside_room()
        retries = self.profile.config.retries
        attempts = in_a_row = 0
        successes = self._successes
        while True:
            try:
                return self._attempt(request, key)
            except AttemptFailed as error:
                failure = error
            if not failure.retryable:
                raise CallFailed(str(failure), transient=False)
            attempts += 1
            in_a_row = in_a_row + 1 if successes == self._successes else 1
            successes = self._successes
            if failure.unreachable and not successes and attempts >= ATTEMPTS_TO_CONNECT:
                raise ProviderError(str(failure))
            if (failure.retry_after or 0) > MAX_RETRY_AFTER_SECONDS:
                raise ProviderError(
                    f"{failure} (it asks for a wait of {failure.retry_after:.0f} s)"
                )
            if in_a_row > retries or attempts > retries * ATTEMPTS_PER_RETRY:
                raise self._given_up(f"{failure} (tried {attempts} times)", failure)
            backoff = min(FIRST_DELAY_SECONDS * 2 ** (in_a_row - 1), MAX_DELAY_SECONDS)
            self._budget.pause(max(failure.retry_after or 0, backoff * random.uniform(0.5, 1)))

    def _given_up(self, message: str, failure: AttemptFailed) -> Exception:
        self._failed_calls_in_a_row += 1
        retried = self.profile.config.retries > 0
        is_down = retried and self._failed_calls_in_a_row >= FAILED_CALLS_WHEN_DOWN
        if is_down or failure.unreachable:
            return ProviderError(message)
        return CallFailed(message, transient=True)

    def _attempt(self, request: Request, key: str) -> Reply:
        wire, system = self.wire, request.system or ""
        prefix = self._prefixes.take_turn(system) if self.profile.caches(system) else Prefix()
        try:
            with self._slots:
                reply = self._metered(wire, request, key, prefix)
        finally:
            prefix.release()
        self._successes += 1
        self._failed_calls_in_a_row = 0
        return reply

    def _metered(self, wire: Wire, request: Request, key: str, prefix: Prefix) -> Reply:
        most = self.profile.most_for(request)
        reserved = self._budget.reserve(lambda: most + self._overrun)
        paid: float | None = None
        replied = False
        try:
            prefix.sent.set()
            reply = wire.send(request, prefix.release)
            paid, replied = reply.cost_usd, True
            self._overrun = max(self._overrun, paid - most)
            self._keep(key, reply)
            return reply
        except (AttemptFailed, Unusable) as failure:
            paid = None if failure.maybe_billed else 0
            if isinstance(failure, Unusable):
                self._budget.halt(failure)  # before the slot frees, so nothing else is sent
            raise
        finally:
            self._settle(reserved, paid, replied)

    def _set_aside_room(self) -> None:
        """So that replies in flight can still be kept if the disk fills while they are written."""
        with self._guard:
            if self._free_spare is _nothing_to_free:
                size = SPARE_BYTES_PER_CALL * self.profile.config.concurrency
                self._free_spare = weakref.finalize(self, self._replies.set_aside(size))

    def _keep(self, key: str, reply: Reply) -> None:
        try:
            self._replies.put(key, asdict(reply))
        except StorageError as error:
            self._budget.halt(error)
            with self._guard:
                self._free_spare()
            with suppress(StorageError):  # this reply is paid for, so it is used even so
                self._replies.put(key, asdict(reply))

    def _settle(self, reserved: float, paid: float | None, replied: bool) -> None:
        try:
            self._budget.settle(reserved, paid, replied=replied)
        except StorageError as error:
            self._budget.halt(error)

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.profile, self._budget, self._offline)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Engine":
        return self


def _nothing_to_free() -> None:
    pass


def _content(request: Request) -> list[Any]:
    """The request in our own terms, so that cache keys outlive changes to DSPy's types."""
    turns = [[message.role, *map(_part, message.parts)] for message in request.messages]
    return [request.system, *turns]


def _part(part: Any) -> str:
    if part.type == "text":
        return str(part.text)
    if part.type == "image" and part.data:
        return str(part.data)
    raise InputError("a metered model takes only text and inline pictures, whose cost it can bound")
