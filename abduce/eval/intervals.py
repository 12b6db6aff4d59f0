"""Uncertainty, always by task: the inputs of one task stand or fall together."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.random import Generator

RESAMPLES = 10_000
TAIL = 0.025
_MOST_DRAWS_AT_ONCE = 2_000_000


class Gain:
    """By how much one program beats another on the same tasks, and whether that could be chance.

    Args:
        scores: One program's score on each task, which may be any number.
        baseline: The other's, in the same order.

    Example:
        >>> Gain([1, 0.5, 1, 1, 0.9, 1], [0] * 6).is_clear()
        True
    """

    def __init__(self, scores: Iterable[float], baseline: Iterable[float]) -> None:
        pairs = zip(scores, baseline, strict=True)
        self.gaps = [round(ours - theirs, 12) for ours, theirs in pairs]
        self.mean = round(statistics.fmean(self.gaps), 12)
        self.better = sum(gap > 0 for gap in self.gaps)
        self.worse = sum(gap < 0 for gap in self.gaps)

    @cached_property
    def interval(self) -> list[float]:
        """The mean's 95% interval."""
        return bootstrap((gap, 1) for gap in self.gaps)

    @cached_property
    def p_value(self) -> float:
        """How often a mean this far from zero, either way, arises if each gap's sign is chance."""
        import numpy as np

        sizes = sorted(Counter(abs(gap) for gap in self.gaps if gap).items())
        if not sizes:
            return 1.0
        values, counts = (np.array(column) for column in zip(*sizes, strict=True))
        chance, observed, extreme = _chance(0), abs(math.fsum(self.gaps)) - 1e-9, 0
        for rows in _batches(len(counts)):
            positive = chance.binomial(counts, 0.5, (rows, len(counts)))
            extreme += int((np.abs((2 * positive - counts) @ values) >= observed).sum())
        return (extreme + 1) / (RESAMPLES + 1)

    def is_clear(self, risk: float = TAIL) -> bool:
        """Whether it is above zero, by more than luck gives with probability `risk`."""
        return self.mean > 0 and self.p_value / 2 <= risk

    def figures(self) -> dict[str, object]:
        """As JSON. Over a few tasks the interval alone is too sure, so `noise` asks both."""
        low, high = self.interval
        return {
            "difference": self.mean,
            "interval": [low, high],
            "noise": low <= 0 <= high or self.p_value > 2 * TAIL,
            "p_value": self.p_value,
            "better": self.better,
            "worse": self.worse,
        }


def bootstrap(parts: Iterable[tuple[float, float]], seed: int = 0) -> list[float]:
    """The 95% percentile interval of sum(part) / sum(whole), from each task's (part, whole)."""
    import numpy as np

    # Tasks mostly fall into few distinct pairs, so a resample is one multinomial draw over those.
    pairs, counts = zip(*sorted(Counter(parts).items()), strict=True)
    size, chance, table = sum(counts), _chance(seed), np.array(pairs, float)
    shares = np.array(counts) / size
    totals = [chance.multinomial(size, shares, rows) @ table for rows in _batches(len(pairs))]
    part, whole = np.concatenate(totals).T
    return [round(float(end), 12) for end in np.quantile(part / whole, [TAIL, 1 - TAIL])]


def share_interval(parts: Sequence[tuple[float, float]], seed: int = 0) -> list[float]:
    """Likewise for a share. At 0 or 1 resampling shows no doubt, so the exact bound is used."""
    low, high = bootstrap(parts, seed)
    bound = TAIL ** (1 / len(parts))
    if all(part == whole for part, whole in parts):
        return [bound, high]
    return [low, high if any(part for part, _ in parts) else 1 - bound]


def _batches(width: int) -> Iterator[int]:
    """How many resamples to draw at a time, so that memory stays flat with many distinct scores."""
    rows = max(1, _MOST_DRAWS_AT_ONCE // width)
    return (min(rows, RESAMPLES - done) for done in range(0, RESAMPLES, rows))


def _chance(seed: int) -> "Generator":
    from numpy.random import default_rng

    return default_rng(abs(seed))
