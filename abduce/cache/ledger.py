"""The spend ledger: money is reserved on disk before it can be spent."""

import math
import uuid
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from abduce.cache.store import cache_dir, open_store

_UNITS_PER_USD = 10**9  # whole numbers, so that a million settlements leave no drift


def dollars(usd: float) -> str:
    """To the cent, or to two significant digits below ten cents."""
    places = 2 if usd <= 0 or usd >= 0.1 else 1 - math.floor(math.log10(usd))
    whole, _, fraction = f"{usd:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


class Balance(NamedTuple):
    spent: float
    """Paid for replies that arrived."""
    unconfirmed: float
    """Reserved for calls that may have been billed but gave no reply: dropped, or abandoned."""
    reserved: float
    """Reserved for calls in flight."""


class Ledger:
    """One account, shared by every process that opens the same `account` and `directory`."""

    def __init__(self, account: str, directory: Path | None = None) -> None:
        self._account = f"account:{account}"
        self._store = open_store(directory or cache_dir() / "ledger")
        self._owner = uuid.uuid4().hex

    def balance(self) -> Balance:
        return self._change(lambda book: None)

    def try_reserve(self, usd: float, cap: float) -> tuple[bool, Balance]:
        """Reserve `usd` if the account then stays within `cap`."""
        granted = False

        def reserve(book: dict[str, Any]) -> None:
            nonlocal granted
            holds = book["holds"]
            committed = book["spent"] + book["unconfirmed"] + sum(holds.values())
            if granted := committed + _units(usd) <= cap * _UNITS_PER_USD + 0.5:
                # Held for as long as we last: its release tells others that we are gone.
                if self._store.locks.try_acquire(self._owner):
                    weakref.finalize(self, self._store.locks.release, self._owner).atexit = False
                holds[self._owner] = holds.get(self._owner, 0) + _units(usd)

        balance = self._change(reserve)
        return granted, balance

    def settle(self, reserved: float, paid: float | None) -> None:
        """Turn a reservation into what was `paid`. With None, all of it counts as unconfirmed."""

        def settle(book: dict[str, Any]) -> None:
            holds = book["holds"]
            holds[self._owner] = max(0, holds.get(self._owner, 0) - _units(reserved))
            if paid is None:
                book["unconfirmed"] += _units(reserved)
            else:
                book["spent"] += _units(paid)

        self._change(settle)

    def _change(self, change: Callable[[dict[str, Any]], None]) -> Balance:
        def changed(book: dict[str, Any] | None) -> dict[str, Any]:
            book = book or {"spent": 0, "unconfirmed": 0, "holds": {}}
            for owner in list(book["holds"]):
                if not self._store.locks.is_held(owner):
                    book["unconfirmed"] += book["holds"].pop(owner)
            change(book)
            return book

        book = self._store.update(self._account, changed)
        amounts = book["spent"], book["unconfirmed"], sum(book["holds"].values())
        return Balance(*(amount / _UNITS_PER_USD for amount in amounts))


def clear_idle_accounts() -> None:
    """A running job keeps its account, or it could spend its budget again."""
    store = open_store(cache_dir() / "ledger")
    store.clear(keep=lambda book: any(map(store.locks.is_held, book["holds"])))


def _units(usd: float) -> int:
    return math.ceil(round(usd * _UNITS_PER_USD, 3))
