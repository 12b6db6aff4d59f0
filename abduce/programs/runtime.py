"""What a program needs from outside. Copies of a program share it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from abduce import sandbox as sandboxes
from abduce.models import Models
from abduce.programs.backends import Backend, Metered
from abduce.programs.recording import Recording
from abduce.programs.replaying import Replayed
from abduce.sandbox import Sandbox
from abduce.search import Rule, synthesize
from abduce.tasks import Task

Picker = Callable[[Task, Sequence[str]], Sequence[str] | None]
"""Chooses among proposed hypotheses. None means that the choice has yet to be made."""


@dataclass(frozen=True)
class Runtime:
    """The models, seed and sandbox that a program runs with.

    Example:
        solver = abduce.Solver("direct", abduce.Runtime(abduce.Models(budget=2)))
    """

    models: Models | None = None
    """With None, every step uses DSPy's configured LM, on DSPy's own cache and with no budget."""
    recording: Recording | None = None
    """With one, sources draw recorded candidates, and only a judge asks `models`."""
    seed: int = 0
    pick: Picker | None = None
    search: Callable[[Task], Sequence[Rule]] = synthesize
    sandbox: Sandbox = field(default_factory=sandboxes.shared)
    repeat: int = 0
    """Each number has samples of its own, which no other repeat reuses."""

    @cached_property
    def backend(self) -> Backend:
        if self.recording:
            return Replayed(self.recording, self.models)
        return Metered(self.models) if self.models else Backend()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Runtime":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A saved program keeps its models and seed. The rest belongs to one process."""
        return Runtime, (self.models, self.recording, self.seed)
