"""Fills a table's column from a few examples, and applies the rule to other tables."""

from abduce.tables.api import apply, fill
from abduce.tables.outcome import Filled

__all__ = ["Filled", "apply", "fill"]
