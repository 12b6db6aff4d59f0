"""Typed signatures, their adapter, and every word that is sent to a model."""

from abduce.signatures.adapter import FreeForm, UnreadableReply
from abduce.signatures.outputs import (
    Answer,
    Choice,
    Hypothesis,
    Move,
    Outline,
    Picture,
    Program,
    Verdict,
)
from abduce.signatures.steps import SIGNATURES

__all__ = [
    "SIGNATURES",
    "Answer",
    "Choice",
    "FreeForm",
    "Hypothesis",
    "Move",
    "Outline",
    "Picture",
    "Program",
    "UnreadableReply",
    "Verdict",
]
