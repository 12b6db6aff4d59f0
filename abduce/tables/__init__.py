"""Fills a table's column from a few examples, and applies the rule to other tables."""

from abduce.tables.api import apply, fill
from abduce.tables.result import Filled
from abduce.tables.several import FilledColumns

__all__ = ["Filled", "FilledColumns", "apply", "fill"]
