"""The hard cap: no call is sent until its worst case is reserved in the ledger."""

import math
import shlex
import threading
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from abduce.cache import Balance, Ledger, dollars
from abduce.errors import BudgetError, InputError, StoppedError

OTHER_PROCESS_POLL_SECONDS = 0.1


class Reservation(NamedTuple):
    usd: float
    margin: float = 0.0
    """Room that later calls leave for this one, in case its server ignores the token limit."""


class Budget:
    """A cap on one ledger account, and the switch that stops all further calls.

    Processes and reruns that name the same `account` in the same `directory` (by default the
    cache) share the cap. With no account, the cap covers this object alone.
    """

    def __init__(
        self, usd: float, account: str | None = None, directory: Path | None = None
    ) -> None:
        if not (math.isfinite(usd) and usd >= 0):
            raise InputError(f"the budget must be a number of dollars, 0 or more, not {usd}")
        self.usd = usd
        self.spent_usd = 0.0
        """What this object has paid for replies."""
        self.calls = 0
        """How many replies it has received."""
        self.in_flight = 0
        self.account, self.directory = account or uuid.uuid4().hex, directory
        self.ledger = Ledger(self.account, directory)
        self._reason: StoppedError | None = None
        self._halted = threading.Event()
        self._queue = threading.Lock()
        self._settled = threading.Condition()

    def balance(self) -> Balance:
        """The whole account's, over all processes and reruns."""
        return self.ledger.balance()

    def has_account_of(self, other: "Budget") -> bool:
        return (self.account, self.directory) == (other.account, other.directory)

    def halt(self, reason: StoppedError) -> None:
        """Send nothing more: waiting and later calls raise `reason`. Calls in flight finish."""
        self._reason = self._reason or reason
        self._halted.set()

    @property
    def halted(self) -> StoppedError | None:
        return self._reason

    def check(self) -> None:
        if self._reason:
            raise type(self._reason)(*self._reason.args)

    def pause(self, seconds: float) -> None:
        self._halted.wait(seconds)
        self.check()

    def reserve(self, worst_case: Callable[[], Reservation]) -> Reservation:
        """Reserve `worst_case()`, asked again after each wait, and return it.

        Waits while calls in flight might still leave room; raises `BudgetError` if none can.
        """
        self.check()
        if (reservation := worst_case()).usd:
            # One waiter at a time, so that small calls do not starve a large one.
            with self._queue, self._settled:
                while not self._has_reserved(reservation := worst_case()):
                    self._settled.wait(OTHER_PROCESS_POLL_SECONDS)
        with self._settled:
            self.in_flight += 1
        return reservation

    def settle(self, reserved: Reservation, paid: float | None, *, replied: bool = False) -> None:
        """`paid` is None when the provider may have billed a call that gave no reply."""
        try:
            if reserved.usd or paid:
                self.ledger.settle(reserved.usd, paid, reserved.margin)
        finally:
            with self._settled:
                self.in_flight -= 1
                self.count(int(replied), paid or 0)

    def count(self, replies: int, paid: float) -> None:
        """Add to this object's own totals what the ledger has already settled."""
        with self._settled:
            self.calls += replies
            self.spent_usd += paid
            self._settled.notify_all()

    @property
    def release_command(self) -> str:
        run = f" {shlex.quote(str(self.directory.parent))}" if self.directory else ""
        return f"abduce cache release{run}"

    def unconfirmed_advice(self) -> str:
        return f"If the provider's bill does not show it, `{self.release_command}` frees it"

    def shortfall(self, usd: float) -> BudgetError:
        """The error for a call of up to `usd` that cannot be made to fit."""
        balance, batched = self.balance(), sum(self.ledger.batches().values())
        needed = sum(balance) + usd
        places = max(2, 1 - math.floor(math.log10(needed)))
        enough = math.ceil(needed * 10**places) / 10**places
        used = f"{dollars(balance.spent)} is spent, earlier runs of this job included"
        if balance.unconfirmed:
            used += f", {dollars(balance.unconfirmed)} is unconfirmed"
        if batched:
            used += f", {dollars(batched)} is held for batches that --batch will collect"
        state = f"{used}, and the next call" if any(balance) else "one call"
        advice = f". {self.unconfirmed_advice()}" if balance.unconfirmed else ""
        return BudgetError(
            f"the budget of {dollars(self.usd)} is too small: {state} may cost up to "
            f"{dollars(usd)}. A budget of ${enough:.{places}f} would fit it, and a lower "
            f"--max-tokens reserves less{advice}"
        )

    def _has_reserved(self, wanted: Reservation) -> bool:
        self.check()
        granted, balance = self.ledger.try_reserve(wanted.usd, self.usd, wanted.margin)
        if not granted:
            # A batch may take a day, so a call does not wait for one.
            batched = sum(self.ledger.batches().values())
            lasting = round(balance.spent + balance.unconfirmed + batched + wanted.usd, 9)
            if round(balance.reserved - batched, 9) == 0 or lasting > self.usd:
                raise self.shortfall(wanted.usd)
        return granted

    def __reduce__(self) -> tuple[Any, ...]:
        return Budget, (self.usd, self.account, self.directory)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Budget":
        return self  # DSPy's optimizers copy programs, and a copied cap would be a second cap
