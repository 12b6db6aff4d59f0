"""The spend ledger: money is reserved on disk before it can be spent."""

import math
import uuid
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from abduce.cache.store import cache_dir, open_store

VERSION = 2
"""Of an account. One of version 1 has no margins and no batches."""
_UNITS_PER_USD = 10**9  # whole numbers, so that a million settlements leave no drift
_PREFIX = "account:"

Book = dict[str, Any]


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
    """Reserved for calls in flight, and for batches that have yet to be collected."""


class Ledger:
    """One account, shared by every process that opens the same `account` and `directory`."""

    def __init__(self, account: str, directory: Path | None = None) -> None:
        self._account = _PREFIX + account
        self._store = open_store(directory or cache_dir() / "ledger")
        self._owner = uuid.uuid4().hex

    def balance(self) -> Balance:
        return _balance(self._change(lambda book: None))

    def try_reserve(self, usd: float, cap: float, margin: float = 0) -> tuple[bool, Balance]:
        """Reserve `usd` if the account then stays within `cap`.

        Until it is settled, later reservations must also leave room for its `margin`.
        """
        granted = False

        def reserve(book: Book) -> None:
            nonlocal granted
            if granted := _fits(book, usd, cap):
                # Held for as long as we last: its release tells others that we are gone.
                if self._store.locks.try_acquire(self._owner):
                    weakref.finalize(self, self._store.locks.release, self._owner).atexit = False
                self._add(book["holds"], _units(usd))
                self._add(book["margins"], _units(margin))

        balance = _balance(self._change(reserve))
        return granted, balance

    def settle(self, reserved: float, paid: float | None, margin: float = 0) -> None:
        """Turn a reservation into what was `paid`. With None, all of it counts as unconfirmed."""

        def settle(book: Book) -> None:
            self._add(book["holds"], -_units(reserved))
            self._add(book["margins"], -_units(margin))
            if paid is None:
                book["unconfirmed"] += _units(reserved)
            else:
                book["spent"] += _units(paid)

        self._change(settle)

    def try_reserve_batch(self, label: str, usd: float, cap: float) -> bool:
        """Like `try_reserve`, but the reservation outlives this process."""

        def reserve(book: Book) -> None:
            if _fits(book, usd, cap):
                book["batches"][label] = _units(usd)

        return label in self._change(reserve)["batches"]

    def settle_batch(self, label: str, paid: float, unconfirmed: float = 0) -> None:
        """A second settlement of the same batch changes nothing."""

        def settle(book: Book) -> None:
            if book["batches"].pop(label, None) is not None:
                book["spent"] += _units(paid)
                book["unconfirmed"] += _units(unconfirmed)

        self._change(settle)

    def batches(self) -> dict[str, float]:
        """What is reserved for each batch that has yet to be collected, by its label."""
        held = self._change(lambda book: None)["batches"]
        return {label: units / _UNITS_PER_USD for label, units in held.items()}

    def release_unconfirmed(self, usd: float) -> None:
        self._change(
            lambda book: book.update(unconfirmed=max(0, book["unconfirmed"] - _units(usd)))
        )

    def _add(self, by_owner: dict[str, int], units: int) -> None:
        by_owner[self._owner] = max(0, by_owner.get(self._owner, 0) + units)

    def _change(self, change: Callable[[Book], None]) -> Book:
        def changed(stored: Book | None) -> Book:
            book: Book = {"spent": 0, "unconfirmed": 0, "holds": {}, "margins": {}, "batches": {}}
            book |= (stored or {}) | {"version": VERSION}
            for owner in list(book["holds"]):
                if not self._store.locks.is_held(owner):
                    book["unconfirmed"] += book["holds"].pop(owner)
                    book["margins"].pop(owner, None)
            change(book)
            return book

        return self._store.update(self._account, changed)


def accounts_in(directory: Path) -> list[Ledger]:
    names = [key.removeprefix(_PREFIX) for key in open_store(directory).names()]
    return [Ledger(name, directory) for name in names]


def clear_idle_accounts() -> None:
    """A running job keeps its account, or it could spend its budget again."""
    store = open_store(cache_dir() / "ledger")
    store.clear(
        keep=lambda book: book.get("batches") or any(map(store.locks.is_held, book["holds"]))
    )


def _fits(book: Book, usd: float, cap: float) -> bool:
    held = sum(sum(book[name].values()) for name in ("holds", "margins", "batches"))
    return bool(
        book["spent"] + book["unconfirmed"] + held + _units(usd) <= cap * _UNITS_PER_USD + 0.5
    )


def _balance(book: Book) -> Balance:
    reserved = sum(book["holds"].values()) + sum(book["batches"].values())
    return Balance(
        *(units / _UNITS_PER_USD for units in (book["spent"], book["unconfirmed"], reserved))
    )


def _units(usd: float) -> int:
    return math.ceil(round(usd * _UNITS_PER_USD, 3))
