"""Typed signatures, their adapter, and every word that is sent to a model."""

from abduce.signatures.adapter import FreeForm, UnreadableReply
from abduce.signatures.forms import Form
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

__all__ = [
    "Answer",
    "Choice",
    "Form",
    "FreeForm",
    "Hypothesis",
    "Move",
    "Outline",
    "Picture",
    "Program",
    "UnreadableReply",
    "Verdict",
]
