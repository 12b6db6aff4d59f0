"""Estimates that stay sane on a few dozen tasks."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Priors, in right answers: a model's record outweighs its prior sooner than one channel's does.
MODEL_PRIOR = 2
SOURCE_PRIOR = 10
LEAST_WEIGHT = 0.01
THRIFT = 0.01
"""The score that the sampler would give up to save the whole price: it only breaks ties."""


def standard_error(values: ArrayLike) -> Floats:
    """Of the mean along the last axis, which counts tasks."""
    array = np.asarray(values, float)
    return np.asarray(array.std(axis=-1) / np.sqrt(max(1, array.shape[-1] - 1)))


def safe_price(costs: ArrayLike) -> Floats:
    """The mean cost a task plus half a standard error, since other tasks will not cost the same."""
    return np.asarray(np.asarray(costs).mean(axis=-1) + standard_error(costs) / 2)


def merit(scores: ArrayLike, costs: ArrayLike, price: float) -> float:
    """What the sampler maximizes."""
    return float(np.asarray(scores).mean() - THRIFT * np.asarray(costs).mean() / (price or 1))


def gain_in_errors(scores: ArrayLike, others: ArrayLike) -> float:
    """By how many standard errors `scores` beat `others` on the same tasks."""
    gaps = np.subtract(scores, others)
    return float(round(gaps.mean(), 9) / max(float(standard_error(gaps)), 1e-9))


def skills(right: Floats, votes: Floats, models: Sequence[Hashable]) -> Floats:
    """How many times more often each source is right than the others are on the same inputs.

    Rows are sources, and columns count their votes on one input. Comparing within an input is
    fair to sources that only ran on hard ones. A source is shrunk towards its model, and a
    model towards 1.
    """
    ease = right.sum(axis=0) / np.maximum(votes.sum(axis=0), 1)
    observed, expected = right.sum(axis=1), votes @ ease
    kin = np.array([[model == other for other in models] for model in models], float)
    of_model = (kin @ observed + MODEL_PRIOR) / (kin @ expected + MODEL_PRIOR)
    return np.asarray((observed + SOURCE_PRIOR * of_model) / (expected + SOURCE_PRIOR))


def as_weight(skill: float) -> float:
    """In hundredths, so that a plan reads well and a vote adds up exactly."""
    return max(LEAST_WEIGHT, round(float(skill), 2))
