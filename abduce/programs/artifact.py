"""A compiled or tuned program as one JSON file: no keys, endpoints or pickle."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from abduce.errors import InputError
from abduce.programs.channels.base import EVERY_MODEL
from abduce.programs.plan import Plan
from abduce.programs.prompts import Prompts, PromptState
from abduce.programs.runtime import Runtime
from abduce.programs.solver import Solver
from abduce.tasks import read_json
from abduce.tasks.files import write_atomically
from abduce.tasks.settings import Settings, validated

VERSION = 1


class Artifact(Settings):
    format: Literal["abduce-program"] = "abduce-program"
    version: int = VERSION
    plan: Plan
    prompts: dict[str, PromptState] = Field(default_factory=dict)
    figures: dict[str, Any] = Field(default_factory=dict)
    """What compile and tune measured on held-out tasks."""
    seen: tuple[str, ...] = ()
    """Fingerprints of the tasks that it was fitted to."""

    @classmethod
    def of(cls, solver: Solver, **figures: Any) -> "Artifact":
        seen = tuple(sorted(solver.seen))
        return cls(plan=solver.plan, prompts=solver.prompts.state(), figures=figures, seen=seen)

    @classmethod
    def read(cls, path: Path) -> "Artifact":
        data = read_json(path)
        if not isinstance(data, dict) or data.get("format") != "abduce-program":
            raise InputError(f"{path} is not a program saved by abduce compile or abduce tune")
        if data.get("version") != VERSION:
            raise InputError(f"{path} has format version {data.get('version')}: upgrade abduce")
        return validated(cls, data, str(path))

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1) + "\n")

    def solver(self, runtime: Runtime) -> Solver:
        """A model that it names and the user does not is replaced by the config's own."""
        plan = self.plan
        if not runtime.recording:
            plan = plan.with_models({EVERY_MODEL, *runtime.model_names()})
        solver = Solver(plan, runtime, Prompts(self.prompts))
        solver.seen = frozenset(self.seen)
        return solver
