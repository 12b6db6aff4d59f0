"""What a program needs from outside. It is shared between copies, and never saved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import dspy

from abduce import sandbox as sandboxes
from abduce.errors import InputError
from abduce.models import Models, Profile
from abduce.sandbox import Sandbox
from abduce.search import Rule, synthesize
from abduce.tasks import Task

if TYPE_CHECKING:
    from abduce.programs.recording import Recording

Picker = Callable[[Task, Sequence[str]], Sequence[str] | None]
"""Chooses among proposed hypotheses. None means that the choice has yet to be made."""


@dataclass(frozen=True)
class Runtime:
    models: Models | None = None
    """With None, every step uses DSPy's configured LM, on DSPy's own cache and with no budget."""
    recording: "Recording | None" = None
    """With one, sources draw recorded candidates and no model is called."""
    seed: int = 0
    pick: Picker | None = None
    search: Callable[[Task], Sequence[Rule]] = synthesize
    sandbox: Sandbox = field(default_factory=sandboxes.shared)

    def model_names(self, channel: str = "", *, default: bool = False) -> list[str]:
        """The models on offer. A recording offers those that it holds for `channel`."""
        if self.recording:
            return self.recording.models(channel, default=default)
        if self.models:
            return self.models.names
        return [dspy.settings.lm.model] if dspy.settings.lm else []

    def model_for(self, role: str, named: str | None) -> str:
        if self.models:
            return named or self.models.name_for(role)
        if named not in (None, dspy.settings.lm.model):
            raise InputError(f"the plan names the model {named}: pass Runtime(models=Models(...))")
        return str(dspy.settings.lm.model)

    def lm(self, name: str) -> Any:
        return self.models.lm(name) if self.models else dspy.settings.lm

    def profile(self, name: str) -> Profile:
        if self.models:
            return self.models.profile(name)
        return getattr(dspy.settings.lm, "profile", None) or Profile.unmetered(name)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Runtime":
        return self
