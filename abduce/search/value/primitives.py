"""What expressions may call. An exported rule holds a copy of those that it uses."""

from collections import Counter  # noqa: F401
from itertools import accumulate, groupby, pairwise  # noqa: F401
from math import prod  # noqa: F401
from typing import Any


def grouped(items: list[Any], key: str) -> dict[Any, list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for item in items:
        groups.setdefault(item[key], []).append(item)
    return groups


def flattened(record: dict[str, Any], separator: str) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, item in record.items():
        if isinstance(item, dict) and item:
            flat |= {key + separator + k: v for k, v in flattened(item, separator).items()}
        else:
            flat[key] = item
    return flat


def swapped(items: list[int], one: int, other: int) -> list[int]:
    copy = list(items)
    if max(one, other) < len(items) > 0:
        copy[one], copy[other] = copy[other], copy[one]
    return copy
