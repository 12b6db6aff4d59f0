"""Primitives on dates."""
