"""Gathers the calls that are waiting into batches. Each stage of a plan thus becomes a round."""

import json
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field

from abduce.cache.journal import Item
from abduce.models.batches.desk import Desk, Failures
from abduce.models.budget import Budget
from abduce.models.dialects import Frame
from abduce.models.failures import AttemptFailed, CallFailed
from abduce.models.profile import Profile
from abduce.models.replies import Call, Replies, Reply

QUIET_SECONDS = 3.0
"""A round is sent once no call has joined it for this long."""
TICK_SECONDS = 0.05
FIRST_POLL_SECONDS = 1.0
MAX_POLL_SECONDS = 60.0
MAX_RETRIES = 2
"""Each may take a day."""
# Within every provider's limits, of which Gemini's 20 MB is the lowest.
MAX_CALLS = 10_000
MAX_BYTES = 16_000_000


@dataclass
class _Waiting:
    call: Call
    reply: Future[Reply] = field(default_factory=Future)
    failures: int = 0


class Rounds:
    """Callers wait while one thread of its own does the work, for as long as any is waiting."""

    def __init__(self, profile: Profile, budget: Budget) -> None:
        self._profile, self._budget = profile, budget
        self._desk, self._replies = Desk(profile, budget), Replies()
        self._waiting: dict[str, _Waiting] = {}
        self._last_change = 0.0
        self._is_working = False
        self._guard = threading.Lock()

    def reply(self, call: Call) -> Reply:
        """The caller holds the lock on the call's key. Raises what `Engine.reply` does."""
        with self._guard:
            self._waiting[call.key] = waiting = _Waiting(call)
            self._last_change = time.monotonic()
            if not self._is_working:
                self._is_working = True
                threading.Thread(target=self._work, name="abduce-batches", daemon=True).start()
        return waiting.reply.result()

    def _work(self) -> None:
        poll_at, interval, sent_after = 0.0, FIRST_POLL_SECONDS, 0.0
        while self._has_work():
            try:
                self._budget.pause(TICK_SECONDS)
                now, last_change = time.monotonic(), self._last_change
                is_due = now >= poll_at
                if is_due:
                    self._collect()
                    interval = min(1.5 * interval, MAX_POLL_SECONDS)
                    poll_at = time.monotonic() + interval
                is_quiet = now - self._last_change >= QUIET_SECONDS
                if is_quiet and (is_due or last_change > sent_after):
                    sent_after = last_change
                    if self._submit():
                        interval = FIRST_POLL_SECONDS
                        poll_at = time.monotonic() + interval
            except Exception as error:
                for key in self._keys():
                    self._end(key, error)

    def _has_work(self) -> bool:
        with self._guard:
            if not self._waiting:
                self._desk.leave()
                self._is_working = False
            return self._is_working

    def _keys(self) -> set[str]:
        with self._guard:
            return set(self._waiting)

    def _collect(self) -> None:
        failures: Failures = {}
        for batch in self._desk.open_batches(self._keys()):
            failures |= self._desk.collect(batch.label)
        for key in self._keys() & set(failures):
            waiting, failure = self._waiting[key], failures[key]
            waiting.failures += 1
            self._last_change = time.monotonic()
            if not isinstance(failure, AttemptFailed):
                self._end(key, failure)
            elif not failure.retryable:
                self._end(key, CallFailed(str(failure), transient=False))
            elif waiting.failures > min(self._profile.config.retries, MAX_RETRIES):
                self._end(key, CallFailed(str(failure), transient=True))
        self._unsent()

    def _unsent(self) -> list[Call]:
        """The calls in no batch, having answered those whose replies have come."""
        keys = self._keys()
        sent = {item.key for batch in self._desk.open_batches(keys) for item in batch.items}
        keys -= sent
        with self._guard:
            calls = [item.call for key, item in self._waiting.items() if key in keys]
        unsent = []
        for call in calls:
            if reply := self._replies.find(call):
                self._end(call.key, reply)
            else:
                unsent.append(call)
        return unsent

    def _submit(self) -> bool:
        """As many of the unsent calls as the budget has room for. Whether there were any."""
        unsent, has_sent = self._unsent(), False
        while requests := self._next_batch(unsent):
            self._budget.check()
            if not self._desk.submit(requests):
                break
            unsent, has_sent = unsent[len(requests) :], True
        if unsent and not has_sent and not self._desk.may_get_money_back():
            # Asked again, since a batch may have been settled in the meantime.
            for call in [] if self._next_batch(unsent) else unsent:
                self._end(call.key, self._budget.shortfall(call.profile.most(call.input_bound)))
        return has_sent

    def _next_batch(self, calls: list[Call]) -> list[tuple[Item, Frame]]:
        room = self._budget.usd - sum(self._budget.balance())
        requests: list[tuple[Item, Frame]] = []
        size = 0
        for call in calls[:MAX_CALLS]:
            usd = call.profile.most(call.input_bound)
            if (room := room - usd) < 0:
                break
            body = self._desk.api.body(call.profile, call.request)
            if (size := size + len(json.dumps(body))) > MAX_BYTES and requests:
                break
            requests.append((Item(call.key, call.profile.max_tokens, call.input_bound, usd), body))
        return requests

    def _end(self, key: str, outcome: Reply | Exception) -> None:
        with self._guard:
            future = self._waiting.pop(key).reply
            self._last_change = time.monotonic()  # the calls that follow from it are on their way
        if isinstance(outcome, Reply):
            future.set_result(outcome)
        else:
            future.set_exception(outcome)
