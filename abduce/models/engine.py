"""The one path to a model: cache, single flight, concurrency limit, budget, retries."""

import random
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

from dspy.lm15 import Request

from abduce.errors import ProviderError, StoppedError, StorageError
from abduce.models.batches.rounds import Rounds
from abduce.models.budget import Budget, Reservation
from abduce.models.conduct import Overruns, Truncations
from abduce.models.delegate import Delegate
from abduce.models.endpoint import THROUGH_DSPY
from abduce.models.failures import AttemptFailed, CallFailed, Unusable
from abduce.models.notices import announce
from abduce.models.prefixes import Prefix, Prefixes
from abduce.models.profile import Profile
from abduce.models.replies import Call, Replies, Reply
from abduce.models.wire import Wire

FIRST_DELAY_SECONDS = 0.25
FIRST_FLEX_DELAY_SECONDS = 8
"""A flex tier turns calls away for minutes at a time."""
MAX_DELAY_SECONDS = 30
MAX_FLEX_DELAY_SECONDS = 300
MAX_RETRY_AFTER_SECONDS = 900
ATTEMPTS_PER_RETRY = 4
"""While other calls succeed, a call may try this many times `retries`: the model is only busy."""
ATTEMPTS_TO_CONNECT = 3
FAILED_CALLS_WHEN_DOWN = 3
SPARE_BYTES_PER_CALL = 2**16


class Engine:
    """Serves one configured model, for tasks of every kind."""

    def __init__(
        self, profile: Profile, budget: Budget, offline: bool = False, others: Sequence[Budget] = ()
    ) -> None:
        self.profile = profile
        self._budget = budget
        self._budgets = [budget, *others]
        self._offline = offline
        self._replies = Replies()
        self._slots = threading.Semaphore(profile.config.concurrency)
        self._prefixes = Prefixes()
        self._overruns = Overruns(profile)
        self._truncations = Truncations()
        self._senders: dict[str | None, Wire | Delegate] = {}
        self._rounds: Rounds | None = None
        self._guard = threading.Lock()
        self._pacing = threading.Lock() if profile.config.requests_per_minute else nullcontext()
        self._next_turn = 0.0
        self._free_spare: Callable[[], object] = _nothing_to_free
        self._successes = 0
        self._failed_calls_in_a_row = 0

    def reply(self, profile: Profile, request: Request, sample: Any) -> tuple[Reply, bool]:
        """Sample `sample` of `request`, and whether it came from the cache.

        Raises `CallFailed` if this call is lost, and a `StoppedError` if all are.
        """
        call = Call(profile, request, sample)
        reply = self._replies.find(call)
        if self._offline and not reply:
            raise StoppedError(f"offline, and a reply of {profile.name} is not in the cache")
        if not reply or (_is_paused(reply, profile) and not self._offline):
            with self._replies.store.locks.holding(call.key, self._budget.check):
                reply = self._replies.find(call)
                if not reply or _is_paused(reply, profile):
                    try:
                        return self._batched(call) if profile.is_batched else self._buy(call), False
                    except (ProviderError, StorageError) as error:
                        self._budget.halt(error)
                        raise
        self._truncations.note(profile, reply)
        return reply, True

    def is_under(self, budget: Budget) -> bool:
        return budget is self._budget

    def also_under(self, budget: Budget, offline: bool) -> "Engine":
        """An engine whose calls count against `budget` as well as against this one's."""
        others = [other for other in self._budgets if not other.has_account_of(budget)]
        offline |= self._offline
        if self.is_under(budget) and offline == self._offline:
            return self
        return Engine(self.profile, budget, offline, others)

    def _batched(self, call: Call) -> Reply:
        with self._guard:
            if not self._rounds:
                self._rounds = Rounds(self.profile, self._budget)
                announce(self.profile)
        with self._slots:
            self._truncations.check(call.profile)
            reply = self._rounds.reply(call)
        self._note_finish(call.profile, reply)
        return reply

    def _buy(self, call: Call) -> Reply:
        self._set_aside_room()
        reply = next((item for item in self._replies.all_of(call.key) if item.continuation), None)
        while not reply or _is_paused(reply, call.profile):
            try:
                reply = self._retrying(call, reply)
            except CallFailed as failure:
                if not reply or failure.transient:
                    raise
                self._keep(call.key, reply := replace(reply, continuation=""))
        return reply

    def _retrying(self, call: Call, beginning: Reply | None) -> Reply:
        config = self.profile.config
        attempts = in_a_row = 0
        successes = self._successes
        while True:
            try:
                return self._attempt(call, beginning)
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
            if in_a_row > config.retries or attempts > config.retries * ATTEMPTS_PER_RETRY:
                raise self._given_up(f"{failure} (tried {attempts} times)", failure)
            first = FIRST_FLEX_DELAY_SECONDS if config.flex else FIRST_DELAY_SECONDS
            longest = MAX_FLEX_DELAY_SECONDS if config.flex else MAX_DELAY_SECONDS
            backoff = min(first * 2 ** (in_a_row - 1), longest)
            self._budget.pause(max(failure.retry_after or 0, backoff * random.uniform(0.5, 1)))

    def _given_up(self, message: str, failure: AttemptFailed) -> Exception:
        self._failed_calls_in_a_row += 1
        retried = self.profile.config.retries > 0
        is_down = retried and self._failed_calls_in_a_row >= FAILED_CALLS_WHEN_DOWN
        if is_down or failure.unreachable:
            return ProviderError(message)
        return CallFailed(message, transient=True)

    def _attempt(self, call: Call, beginning: Reply | None) -> Reply:
        sender, system = self._sender(call.profile), call.request.system or ""
        prefix = self._prefixes.take_turn(system) if call.profile.caches(system) else Prefix()
        try:
            with self._slots:
                self._truncations.check(call.profile)
                reply = self._metered(sender, call, beginning, prefix)
        finally:
            prefix.release()
        self._successes += 1
        self._failed_calls_in_a_row = 0
        return reply

    def _sender(self, profile: Profile) -> Wire | Delegate:
        with self._guard:
            if profile.kind not in self._senders:
                is_through_dspy = profile.endpoint.route == THROUGH_DSPY
                self._senders[profile.kind] = (Delegate if is_through_dspy else Wire)(profile)
                announce(profile)
            return self._senders[profile.kind]

    def _metered(
        self, sender: Wire | Delegate, call: Call, beginning: Reply | None, prefix: Prefix
    ) -> Reply:
        profile = call.profile
        # What has been said so far may be billed again, as input.
        input_bound = call.input_bound + (beginning.tokens.output if beginning else 0)
        most = profile.most(input_bound)
        reservations = self._reserve(most)
        paid: float | None = None
        replied = False
        try:
            prefix.sent.set()
            if beginning and isinstance(sender, Wire):
                reply = sender.send(call.request, prefix.release, beginning.continuation)
            else:
                reply = sender.send(call.request, prefix.release)
            paid, replied = reply.reported_usd or reply.cost(profile, input_bound), True
            self._overruns.note(reply, paid, most)
            reply = beginning.followed_by(reply) if beginning else reply
            self._keep(call.key, reply)
            self._note_finish(profile, reply)
            return reply
        except (AttemptFailed, Unusable) as failure:
            paid = None if failure.maybe_billed else 0
            if isinstance(failure, Unusable):
                self._budget.halt(failure)  # before the slot frees, so nothing else is sent
            raise
        finally:
            self._settle(reservations, paid, replied)

    def _reserve(self, most: float) -> list[Reservation]:
        def worst_case() -> Reservation:
            return Reservation(most + self._overruns.largest_usd, self._overruns.margin_usd())

        reservations: list[Reservation] = []
        with self._pacing:
            if (wait := self._next_turn - time.monotonic()) > 0:
                self._budget.pause(wait)
            try:
                for budget in self._budgets:
                    reservations.append(budget.reserve(worst_case))
            except BaseException:
                self._settle(reservations, 0, replied=False)
                raise
            if rate := self.profile.config.requests_per_minute:
                self._next_turn = time.monotonic() + 60 / rate
        return reservations

    def _note_finish(self, profile: Profile, reply: Reply) -> None:
        if not _is_paused(reply, profile):
            self._truncations.note(profile, reply)
            try:
                self._truncations.check(profile)
            except ProviderError as error:
                self._budget.halt(error)

    def _set_aside_room(self) -> None:
        """So that replies in flight can still be kept if the disk fills while they are written."""
        with self._guard:
            if self._free_spare is _nothing_to_free:
                size = SPARE_BYTES_PER_CALL * self.profile.config.concurrency
                self._free_spare = weakref.finalize(self, self._replies.store.set_aside(size))

    def _keep(self, key: str, reply: Reply) -> None:
        try:
            self._replies.add(key, reply)
        except StorageError as error:
            self._budget.halt(error)
            with self._guard:
                self._free_spare()
            with suppress(StorageError):  # this reply is paid for, so it is used even so
                self._replies.add(key, reply)

    def _settle(self, reservations: list[Reservation], paid: float | None, replied: bool) -> None:
        for budget, reservation in zip(self._budgets, reservations, strict=False):
            try:
                budget.settle(reservation, paid, replied=replied)
            except StorageError as error:
                self._budget.halt(error)

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.profile, self._budget, self._offline, self._budgets[1:])

    def __deepcopy__(self, memo: dict[int, Any]) -> "Engine":
        return self


def _is_paused(reply: Reply, profile: Profile) -> bool:
    """Whether the provider stopped it short of our limit, and can go on with it."""
    has_room = reply.tokens.output < (profile.max_tokens or 0)
    return bool(reply.continuation) and has_room and not profile.is_batched


def _nothing_to_free() -> None:
    pass
