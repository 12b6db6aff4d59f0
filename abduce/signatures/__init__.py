"""Typed signatures, their adapter, and every word that is sent to a model."""

from typing import TYPE_CHECKING

from abduce.lazy import on_first_use

if TYPE_CHECKING:
    from abduce.signatures.adapter import FreeForm as FreeForm
    from abduce.signatures.adapter import UnreadableReply as UnreadableReply
    from abduce.signatures.forms import Form as Form
    from abduce.signatures.outputs import Answer as Answer
    from abduce.signatures.outputs import Choice as Choice
    from abduce.signatures.outputs import Hypothesis as Hypothesis
    from abduce.signatures.outputs import Move as Move
    from abduce.signatures.outputs import Outline as Outline
    from abduce.signatures.outputs import Picture as Picture
    from abduce.signatures.outputs import Program as Program
    from abduce.signatures.outputs import Verdict as Verdict

# Imported on first use, so that the modules here that need no DSPy can be used without it.
_HOMES = {
    "FreeForm": "adapter",
    "UnreadableReply": "adapter",
    "Form": "forms",
    "Answer": "outputs",
    "Choice": "outputs",
    "Hypothesis": "outputs",
    "Move": "outputs",
    "Outline": "outputs",
    "Picture": "outputs",
    "Program": "outputs",
    "Verdict": "outputs",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
