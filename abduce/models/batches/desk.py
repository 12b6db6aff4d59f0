"""Submits and collects one model's batches, so that a kill at any point loses no money.

A batch is written to the journal, then reserved in the ledger, then submitted, and then its id is
written. Its replies are cached, then it is settled, and then it leaves the journal. Each of these
steps can be repeated.
"""

import time
import uuid
from collections.abc import Collection

from abduce.cache import Ledger
from abduce.cache.journal import Batch, Item, Journal
from abduce.errors import ProviderError
from abduce.models.batches.apis import APIS, Ended, Undecided
from abduce.models.budget import Budget
from abduce.models.dialects import Frame
from abduce.models.failures import AttemptFailed, Unusable
from abduce.models.notices import log
from abduce.models.profile import Profile
from abduce.models.replies import Replies, Reply
from abduce.models.wire import MALFORMED

LISTING_DELAY_SECONDS = 20.0
"""How long a provider may take to list a batch that it has been sent."""
LOST_SUBMISSIONS_TO_STOP = 4
FAILED_POLLS_TO_STOP = 12

Failures = dict[str, Exception]
"""By the key of the reply that was not had."""


class Desk:
    """For one thread."""

    def __init__(self, profile: Profile, budget: Budget) -> None:
        self.api = APIS[profile.endpoint.provider](profile)
        self._profile, self._budget = profile, budget
        self._journal, self._replies = Journal(), Replies()
        self._held: set[str] = set()
        self._unanswered: dict[str, float] = {}
        """When each batch with no id was first seen."""
        self._lost_submissions = self._failed_polls = 0
        self._last_refusal = ""

    def open_batches(self, keys: Collection[str]) -> list[Batch]:
        """The model's that hold one of `keys`, or that hold money of this job's."""
        batches = filter(None, map(self._journal.get, self._journal.labels()))
        ours = self._budget.ledger.batches()
        return [
            batch
            for batch in batches
            if batch.model == self._profile.reply_identity
            and (batch.label in ours or any(item.key in keys for item in batch.items))
        ]

    def may_get_money_back(self) -> bool:
        """Whether anyone is waiting for a call or a batch that holds part of the budget."""
        held, locks = self._budget.ledger.batches(), self._journal.locks
        is_any_live = round(self._budget.balance().reserved - sum(held.values()), 9) > 0
        return is_any_live or any(map(locks.is_held, held))

    def submit(self, requests: list[tuple[Item, Frame]]) -> bool:
        """False if the budget has no room for them after all."""
        budget, items = self._budget, [item for item, _ in requests]
        ledger = str(budget.directory.absolute()) if budget.directory else None
        label = f"abduce-{uuid.uuid4().hex}"
        batch = Batch(
            self._profile.reply_identity, label, items, budget.account, ledger, time.time()
        )
        self._hold(label)
        self._journal.put(batch)
        usd = sum(item.reserved_usd for item in items)
        if not budget.ledger.try_reserve_batch(label, usd, budget.usd):
            self._close(batch)
            return False
        bodies = {batch.name_of(position): body for position, (_, body) in enumerate(requests)}
        try:
            batch.id = self.api.submit(label, bodies)
        except (AttemptFailed, Unusable, *MALFORMED) as failure:
            self._last_refusal = str(failure)
            if isinstance(failure, Unusable) or not getattr(failure, "retryable", True):
                self._close(batch)
                raise ProviderError(f"a batch was refused: {failure}") from None
            if getattr(failure, "unreachable", False):
                self._count_lost(batch)
            return True  # it may have arrived: `collect` looks for it
        self._journal.put(batch)
        log.info(
            "Sent %s a batch of %d (%s). It may take a day: you can stop, and run the same "
            "command later to collect it.", self._profile.name, len(items), batch.id
        )  # fmt: skip
        return True

    def collect(self, label: str) -> Failures:
        """If the batch has ended, cache its replies and settle it."""
        # Read again under the lock: another process may have just collected it.
        if not (self._hold(label) and (batch := self._journal.get(label))):
            return {}
        try:
            if not (batch.id or self._recover(batch)):
                return {}
            ended = self.api.ended(str(batch.id))
        except Undecided:
            return {}
        except (AttemptFailed, Unusable, *MALFORMED) as failure:
            self._failed_polls += 1
            if isinstance(failure, Unusable) or self._failed_polls >= FAILED_POLLS_TO_STOP:
                raise ProviderError(
                    f"batch {batch.id or label} cannot be collected ({failure}). Run the same "
                    "command again, with the key that sent it, or give it up with "
                    f"`{self._budget.release_command} --batches`"
                ) from None
            return {}
        self._failed_polls = 0
        return self._settle(batch, ended) if ended else {}

    def leave(self) -> None:
        """Let others collect what is still open."""
        while self._held:
            self._journal.locks.release(self._held.pop())

    def _hold(self, label: str) -> bool:
        if label not in self._held and self._journal.locks.try_acquire(label):
            self._held.add(label)
        return label in self._held

    def _recover(self, batch: Batch) -> bool:
        """Look for a batch whose submission got no answer, and drop it if it never arrived."""
        waited = time.monotonic() - self._unanswered.setdefault(batch.label, time.monotonic())
        batch.id = self.api.find(batch.label, len(batch.items), batch.created)
        if batch.id:
            self._journal.put(batch)
        elif waited >= LISTING_DELAY_SECONDS:
            self._count_lost(batch)
        return bool(batch.id)

    def _count_lost(self, batch: Batch) -> None:
        self._close(batch)
        self._lost_submissions += 1
        if self._lost_submissions >= LOST_SUBMISSIONS_TO_STOP:
            raise ProviderError(f"{self._profile.name} takes no batch: {self._last_refusal}")

    def _settle(self, batch: Batch, ended: Ended) -> Failures:
        failures: Failures = {}
        paid = unconfirmed = 0.0
        for position, item in enumerate(batch.items):
            try:
                reply = self._reply(ended, batch.name_of(position), item)
            except (AttemptFailed, Unusable) as failure:
                failures[item.key] = failure
                unconfirmed += item.reserved_usd * failure.maybe_billed
            else:
                self._replies.add(item.key, reply)
                paid += reply.cost(self._profile, item.input_bound)
        self._close(batch, paid, unconfirmed)
        self._budget.count(len(batch.items) - len(failures), paid)
        self._lost_submissions = 0
        return failures

    def _reply(self, ended: Ended, name: str, item: Item) -> Reply:
        wire, model = self.api.wire, self._profile.name
        if outcome := ended.outcomes.get(name):
            if outcome.body:
                return wire.whole_reply(outcome.body, item.limit)
            raise wire.meaning(outcome.error, outcome.status)
        if ended.error:
            raise Unusable(f"a batch was refused: {wire.meaning(ended.error, 200)}")
        message = f"a batch of {model} ended without this reply: it is {ended.state}"
        raise AttemptFailed(message, maybe_billed=ended.may_have_billed_the_rest)

    def _close(self, batch: Batch, paid: float = 0, unconfirmed: float = 0) -> None:
        ledger = self._budget.ledger
        # Another job may have sent it, and that job's folder may be gone.
        if batch.label not in ledger.batches() and (
            not batch.directory or batch.directory.is_dir()
        ):
            ledger = Ledger(batch.account, batch.directory)
        ledger.settle_batch(batch.label, paid, unconfirmed)
        self._journal.remove(batch.label)
        self._held.remove(batch.label)
        self._journal.locks.release(batch.label)
