"""What is kept on disk between runs: model replies, program runs and the spend ledger."""

from abduce.cache.ledger import Balance, Ledger, accounts_in, clear_idle_accounts, dollars
from abduce.cache.store import Store, cache_dir, digest, open_store

__all__ = [
    "Balance",
    "Ledger",
    "Store",
    "accounts_in",
    "cache_dir",
    "clear_idle_accounts",
    "digest",
    "dollars",
    "open_store",
]
