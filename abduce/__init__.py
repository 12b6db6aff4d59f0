"""Find the rule behind a few examples, in words and as a verified Python function."""

__version__ = "0.1.0"
