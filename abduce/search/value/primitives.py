"""What expressions may call. An exported rule holds a copy of those that it uses."""

from collections import Counter  # noqa: F401
from collections.abc import Callable
from itertools import accumulate, groupby, pairwise, takewhile, zip_longest  # noqa: F401
from math import prod  # noqa: F401
from typing import Any


def grouped(items: list[Any], key: Callable[[Any], Any]) -> dict[Any, list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def interleaved(first: list[Any], second: list[Any]) -> list[Any]:
    return [item for pair in zip_longest(first, second) for item in pair if item is not None]


def without_first(items: list[Any], unwanted: Any) -> list[Any]:
    at = items.index(unwanted) if unwanted in items else len(items)
    return items[:at] + items[at + 1 :]


def flattened(record: dict[str, Any], separator: str) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, item in record.items():
        if isinstance(item, dict) and item:
            flat |= {key + separator + k: v for k, v in flattened(item, separator).items()}
        else:
            flat[key] = item
    return flat
