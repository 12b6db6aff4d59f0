"""The text synthesizer: from a string, or a row of strings, to a string."""

from abduce.search.text.findings import Findings, examine, synthesize

__all__ = ["Findings", "examine", "synthesize"]
