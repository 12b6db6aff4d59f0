"""What is kept on disk between runs: model replies, program runs and the spend ledger."""

from abduce.cache.ledger import Balance, Ledger, clear_idle_accounts, dollars
from abduce.cache.store import Store, cache_dir, digest, open_store

__all__ = [
    "Balance",
    "Ledger",
    "Store",
    "cache_dir",
    "clear_idle_accounts",
    "digest",
    "dollars",
    "open_store",
]
