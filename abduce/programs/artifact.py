"""A compiled or tuned program as one JSON file: no keys, endpoints or pickle."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from abduce.errors import InputError
from abduce.programs.channels import CHANNELS
from abduce.programs.plan import Plan
from abduce.programs.prompts import Prompts, PromptState, checked
from abduce.programs.runtime import Runtime
from abduce.programs.solver import Solver
from abduce.programs.steps.base import STEPS
from abduce.programs.swaps import FittedModel, Use, fitted_models, swapped
from abduce.tasks import read_json
from abduce.tasks.settings import Settings, validated
from abduce.tasks.writing import write_atomically

VERSION = 2
"""Version 1 lacks `models`, and the forms of the prompts."""

Fingerprint = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


def _checked(prompts: dict[str, PromptState]) -> dict[str, PromptState]:
    if prompts.keys() - STEPS.keys():
        list(CHANNELS.values())  # another package's steps are known once its channels are loaded
    return checked(prompts)


class Artifact(Settings):
    format: Literal["abduce-program"] = "abduce-program"
    version: int = VERSION
    plan: Plan
    prompts: Annotated[dict[str, PromptState], AfterValidator(_checked)] = Field(
        default_factory=dict
    )
    models: dict[str, FittedModel] = Field(default_factory=dict)
    """By name, those that it was fitted with."""
    figures: dict[str, Any] = Field(default_factory=dict)
    """What compile and tune measured on held-out tasks."""
    seen: tuple[Fingerprint, ...] = ()
    """Fingerprints of the tasks that it was fitted to."""

    @classmethod
    def of(cls, solver: Solver, **figures: Any) -> "Artifact":
        """Raises `InputError` for a solver that this format could not give back."""
        if not solver.prompts.holds_all_of(solver):
            raise InputError(
                "a program file holds only abduce's own predictors, and this solver has others: "
                "save it with DSPy's solver.save()"
            )
        seen = tuple(sorted(solver.seen))
        prompts, models = solver.prompts.state(), fitted_models(solver)
        return cls(plan=solver.plan, prompts=prompts, models=models, figures=figures, seen=seen)

    @classmethod
    def read(cls, path: Path) -> "Artifact":
        """Raises `InputError`, naming the place, for a file that is damaged or too new."""
        data = read_json(path)
        if not isinstance(data, dict) or data.get("format") != "abduce-program":
            raise InputError(f"{path} is not a program saved by abduce compile or abduce tune")
        version = data.get("version")
        if isinstance(version, int) and version > VERSION:
            raise InputError(f"{path} has format version {version}: upgrade abduce")
        if version not in (1, VERSION):
            raise InputError(f'{path} is damaged: its "version" must be 1 or {VERSION}')
        artifact = validated(cls, data | {"version": VERSION}, str(path))
        try:
            artifact.model_dump(mode="json")
        except ValueError:
            raise InputError(f"{path} is nested too deeply") from None
        return artifact

    def write(self, path: Path) -> None:
        # Not pydantic's writer, which refuses a lone surrogate in a demo.
        text = json.dumps(self.model_dump(mode="json"), indent=1, ensure_ascii=False)
        write_atomically(path, text + "\n")

    def solver(self, runtime: Runtime, use: Use = None) -> Solver:
        """On the runtime's models. Raises `InputError` where `use` has to say which."""
        solver = Solver(self.plan, runtime, Prompts(self.prompts))
        solver.seen, solver.fitted_with = frozenset(self.seen), self.models
        return swapped(solver, use, is_fitted=True)
