"""Uncertainty, always by task: the inputs of one task stand or fall together."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.random import Generator

RESAMPLES = 10_000
TAIL = 0.025


def bootstrap(parts: Iterable[tuple[float, float]], seed: int = 0) -> list[float]:
    """The 95% percentile interval of sum(part) / sum(whole), from each task's (part, whole)."""
    import numpy as np

    # Tasks fall into few distinct pairs, so a resample is one multinomial draw over those.
    pairs, counts = zip(*sorted(Counter(parts).items()), strict=True)
    size = sum(counts)
    draws = _chance(seed).multinomial(size, np.array(counts) / size, RESAMPLES)
    part, whole = (draws @ np.array(pairs, float)).T
    return [round(float(end), 12) for end in np.quantile(part / whole, [TAIL, 1 - TAIL])]


def share_interval(parts: Sequence[tuple[float, float]], seed: int = 0) -> list[float]:
    """Likewise for a share. At 0 or 1 resampling shows no doubt, so the exact bound is used."""
    low, high = bootstrap(parts, seed)
    bound = TAIL ** (1 / len(parts))
    if all(part == whole for part, whole in parts):
        return [bound, high]
    return [low, high if any(part for part, _ in parts) else 1 - bound]


def sign_flip_p(differences: Iterable[float], seed: int = 0) -> float:
    """How often a total this far from zero would arise if each difference's sign were chance."""
    import numpy as np

    signed = [round(difference, 12) for difference in differences]
    sizes = sorted(Counter(abs(difference) for difference in signed if difference).items())
    if not sizes:
        return 1.0
    values, counts = (np.array(column) for column in zip(*sizes, strict=True))
    positive = _chance(seed).binomial(counts, 0.5, (RESAMPLES, len(counts)))
    extreme = np.abs((2 * positive - counts) @ values) >= abs(sum(signed)) - 1e-9
    return float((extreme.sum() + 1) / (RESAMPLES + 1))


def _chance(seed: int) -> "Generator":
    from numpy.random import default_rng

    return default_rng(abs(seed))
