"""What a synthesizer returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """A program that reproduces every training example, or all but the `odd` one.

    A synthesizer returns its rules best first: the simplest, then the near-best rivals that
    answer some test input differently from every rule before them.
    """

    sentence: str
    """The rule in words."""
    program: str
    """Standalone Python that defines `transform`."""
    cost: float
    """Its description length: lower is simpler. Comparable only within one task."""
    sure: tuple[bool, ...] = ()
    """Per test input, whether the evidence is strong enough to ask no model. Empty for a rival."""
    odd: int | None = None
    """The index of the one example that it contradicts, which may hold a slip."""
