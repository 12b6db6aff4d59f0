"""The hard cap: no call is sent until its worst case is reserved in the ledger."""

import math
import threading
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from abduce.cache import Balance, Ledger, dollars
from abduce.errors import BudgetError, InputError, StoppedError

OTHER_PROCESS_POLL_SECONDS = 0.1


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
        self._account = account or uuid.uuid4().hex, directory
        self._ledger = Ledger(*self._account)
        self._reason: StoppedError | None = None
        self._halted = threading.Event()
        self._queue = threading.Lock()
        self._settled = threading.Condition()

    def balance(self) -> Balance:
        """The whole account's, over all processes and reruns."""
        return self._ledger.balance()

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

    def reserve(self, worst_case: Callable[[], float]) -> float:
        """Reserve `worst_case()` dollars, asked again after each wait, and return that amount.

        Waits while calls in flight might still leave room; raises `BudgetError` if none can.
        """
        self.check()
        if usd := worst_case():
            # One waiter at a time, so that small calls do not starve a large one.
            with self._queue, self._settled:
                while not self._has_reserved(usd := worst_case()):
                    self._settled.wait(OTHER_PROCESS_POLL_SECONDS)
        with self._settled:
            self.in_flight += 1
        return usd

    def settle(self, reserved: float, paid: float | None, *, replied: bool = False) -> None:
        """`paid` is None when the provider may have billed a call that gave no reply."""
        try:
            if reserved or paid:
                self._ledger.settle(reserved, paid)
        finally:
            with self._settled:
                self.in_flight -= 1
                self.calls += replied
                self.spent_usd += paid or 0
                self._settled.notify_all()

    def _has_reserved(self, usd: float) -> bool:
        self.check()
        granted, balance = self._ledger.try_reserve(usd, self.usd)
        lasting = round(balance.spent + balance.unconfirmed + usd, 9)
        if not granted and (not balance.reserved or lasting > self.usd):
            raise BudgetError(self._shortfall(balance, usd))
        return granted

    def _shortfall(self, balance: Balance, usd: float) -> str:
        needed = sum(balance) + usd
        places = max(2, 1 - math.floor(math.log10(needed)))
        enough = math.ceil(needed * 10**places) / 10**places
        used = f"{dollars(balance.spent)} is spent, earlier runs of this job included"
        if balance.unconfirmed:
            used += f", {dollars(balance.unconfirmed)} is unconfirmed"
        state = f"{used}, and the next call" if any(balance) else "one call"
        return (
            f"the budget of {dollars(self.usd)} is too small: {state} may cost up to "
            f"{dollars(usd)}. A budget of ${enough:.{places}f} would fit it"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Budget, (self.usd, *self._account)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Budget":
        return self  # DSPy's optimizers copy programs, and a copied cap would be a second cap
