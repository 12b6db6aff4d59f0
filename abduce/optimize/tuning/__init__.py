"""Searches for the most accurate plan at a given price, and measures it on other tasks."""

from abduce.optimize.tuning.api import tune
from abduce.optimize.tuning.outcome import Point, Tuned

__all__ = ["Point", "Tuned", "tune"]
