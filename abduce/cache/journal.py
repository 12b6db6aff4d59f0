"""Batches that have been, or are about to be, submitted to a provider and are not yet collected."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from abduce.cache.locks import Locks
from abduce.cache.store import cache_dir, open_store

VERSION = 1


class Item(NamedTuple):
    """One request of a batch."""

    key: str
    """Of its reply in the cache."""
    limit: int | None
    input_bound: int
    reserved_usd: float


@dataclass
class Batch:
    model: str
    """The identity of the model's replies."""
    label: str
    items: list[Item]
    account: str
    ledger: str | None
    """The folder of the account's ledger, unless it is in the cache."""
    created: float
    id: str | None = None
    """The provider's. None until it has answered the submission, which it may never do."""

    def name_of(self, position: int) -> str:
        return f"{self.label}-{position}"

    @property
    def directory(self) -> Path | None:
        return Path(self.ledger) if self.ledger else None


class Journal:
    def __init__(self) -> None:
        self._store = open_store(cache_dir() / "batches")

    @property
    def locks(self) -> Locks:
        """Whoever holds a batch's label submits it and collects it."""
        self._store.names()  # which makes the folder
        return self._store.locks

    def labels(self) -> list[str]:
        return self._store.names()

    def get(self, label: str) -> Batch | None:
        if not (entry := self._store.get(label)):
            return None
        entry.pop("version")
        return Batch(**entry | {"items": [Item(*item) for item in entry["items"]]})

    def put(self, batch: Batch) -> None:
        self._store.put(batch.label, asdict(batch) | {"version": VERSION})

    def remove(self, label: str) -> None:
        self._store.delete(label)
