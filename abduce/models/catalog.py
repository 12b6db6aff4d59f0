"""What DSPy's bundled table says of a model. DSPy's own look-up would download a newer one."""

import gzip
import json
import re
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from abduce.dspy_private import MODEL_TABLE
from abduce.models.config import Price

# Where the table's name for a provider is not the router's.
_TABLE_NAMES = {"together": "together_ai", "fireworks": "fireworks_ai", "moonshotai": "moonshot"}
_RATES = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached_input": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}


def facts(provider: str, model: str) -> dict[str, Any]:
    """The table's entry, with price changes that have fallen due; empty for an unknown model."""
    table = _table()
    provider = _TABLE_NAMES.get(provider, provider).removesuffix("-chat")
    for key in (f"{provider}/{model}", model):
        entry = table.get(table.get(key, {}).get("alias_of", key), {})
        if entry.get("litellm_provider") == provider:
            now = datetime.now(UTC).isoformat()
            for change in sorted(entry.get("scheduled_pricing", []), key=_effective):
                entry = entry | change if _effective(change) <= now else entry
            return dict(entry)
    return {}


def price_tiers(entry: dict[str, Any]) -> dict[int, Price]:
    """Prices by the number of input tokens above which they hold; empty if there are none."""
    if entry.get(_RATES["input"]) is None or entry.get(_RATES["output"]) is None:
        return {}
    thresholds = {int(found[1]) for key in entry if (found := _TIER.search(key))}
    tiers, rates = {}, dict[str, float]()
    for thousands in sorted({0, *thresholds}):
        suffix = f"_above_{thousands}k_tokens" if thousands else ""
        rates |= {
            name: entry[key + suffix] * 1e6
            for name, key in _RATES.items()
            if entry.get(key + suffix) is not None
        }
        tiers[thousands * 1000] = Price(**rates)
    return tiers


_TIER = re.compile(r"_above_(\d+)k_tokens$")


def _effective(change: dict[str, Any]) -> str:
    return str(change.get("effective_at", "never"))


@cache
def _table() -> dict[str, Any]:
    package, path = MODEL_TABLE
    return dict(json.loads(gzip.decompress((files(package) / path).read_bytes())))
