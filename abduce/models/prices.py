"""What tokens cost, by the config or by the two bundled tables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from abduce.models import catalog
from abduce.models.config import Price
from abduce.models.dialects import Tokens

Tiers = dict[int, Price]
"""Prices by the number of input tokens above which they hold."""

FREE = Price(input=0, output=0)
LOOK_AHEAD_HOURS = 48
"""A price that rises this soon is reserved already: a job or a batch may run into it."""

_DSPY_RATES = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached_input": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}
_GENAI_RATES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached_input": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
}
_DSPY_TIER = re.compile(r"_above_(\d+)k_tokens$")


@dataclass(frozen=True)
class Prices:
    charged: Tiers
    reserved: Tiers
    """The dearest that could apply."""
    share: float = 1.0
    """Of those prices, what is paid: half in a batch or on a flex tier."""
    write_surcharge: float = 1.0
    """On input that is written to the provider's cache, where no rate is given for that."""

    @classmethod
    def flat(cls, price: Price) -> "Prices":
        return cls({0: price}, {0: price})

    @classmethod
    def listed(cls, provider: str, model: str, now: datetime | None = None) -> "Prices | None":
        """The higher of the tables' prices, unless genai-prices records a change of price."""
        now = now or datetime.now(UTC)
        dspy_tiers = _dspy_tiers(catalog.facts(provider, model))
        if not (listing := catalog.listing(provider, model)):
            return cls(dspy_tiers, dspy_tiers) if dspy_tiers else None
        # Hour by hour, so that an off-peak discount is never counted on.
        midnight = now.replace(hour=0, minute=0)
        hours = [midnight + timedelta(hours=hour) for hour in range(24 + LOOK_AHEAD_HOURS)]
        today, soon = _dearest_at(listing, hours[:24]), _dearest_at(listing, hours)
        at_first = _dearest_at(listing, [hour.replace(year=2000) for hour in hours[:24]])
        charged = today if today and today != at_first else _dearest([today, dspy_tiers])
        return cls(charged, _dearest([soon, dspy_tiers])) if charged else None

    @property
    def is_free(self) -> bool:
        return not any(price.input or price.output for price in self.charged.values())

    def cost(self, tokens: Tokens) -> float:
        price = tier_for(self.charged, tokens.input)
        written = min(tokens.cache_write, tokens.input)
        read = min(tokens.cache_read, tokens.input - written)
        micro_usd = (
            (tokens.input - read - written) * price.input
            + read * (price.input if price.cached_input is None else price.cached_input)
            + written * self._write_rate(price)
            + tokens.output * price.output
        )
        return self.share * micro_usd / 1e6

    def most(self, input_tokens: int, output_tokens: int) -> float:
        price = tier_for(self.reserved, input_tokens)
        input_rate = max(price.input, price.cached_input or 0, self._write_rate(price))
        return self.share * (input_tokens * input_rate + output_tokens * price.output) / 1e6

    def _write_rate(self, price: Price) -> float:
        if price.cache_write is not None:
            return price.cache_write
        return price.input * self.write_surcharge


def tier_for(tiers: Tiers, input_tokens: int) -> Price:
    return tiers[max((above for above in tiers if input_tokens > above), default=0)]


def _dearest_at(listing: Any, times: list[datetime]) -> Tiers:
    distinct = {id(prices): prices for prices in map(listing.get_prices, times)}
    return _dearest(map(_genai_tiers, distinct.values()))


def _dearest(tables: Iterable[Tiers]) -> Tiers:
    known = [tiers for tiers in tables if tiers]
    dearest = {}
    for above in sorted({above for tiers in known for above in tiers}):
        prices = {tier_for(tiers, above + 1) for tiers in known}
        given = [price.model_dump(exclude_none=True) for price in prices]
        names = {name for rates in given for name in rates}
        dearest[above] = Price(**{name: max(r.get(name, 0) for r in given) for name in names})
    return dearest


def _dspy_tiers(entry: catalog.Facts) -> Tiers:
    if entry.get(_DSPY_RATES["input"]) is None or entry.get(_DSPY_RATES["output"]) is None:
        return {}
    thresholds = {int(found[1]) for key in entry if (found := _DSPY_TIER.search(key))}
    tiers, rates = {}, dict[str, float]()
    for thousands in sorted({0, *thresholds}):
        suffix = f"_above_{thousands}k_tokens" if thousands else ""
        rates |= {
            name: round(entry[key + suffix] * 1e6, 9)
            for name, key in _DSPY_RATES.items()
            if entry.get(key + suffix) is not None
        }
        tiers[thousands * 1000] = Price(**rates)
    return tiers


def _genai_tiers(prices: Any) -> Tiers:
    """Each rate there is a number, or a base with tiers of its own."""
    steps: dict[str, dict[int, float]] = {}
    for name, key in _GENAI_RATES.items():
        if (rate := getattr(prices, key, None)) is not None:
            steps[name] = {0: float(getattr(rate, "base", rate))}
            steps[name] |= {tier.start: float(tier.price) for tier in getattr(rate, "tiers", [])}
    if "input" not in steps or "output" not in steps:
        return {}
    tiers, rates = {}, dict[str, float]()
    for above in sorted({above for step in steps.values() for above in step}):
        rates |= {name: step[above] for name, step in steps.items() if above in step}
        tiers[above] = Price(**rates)
    return tiers
