"""Primitives on numbers."""
