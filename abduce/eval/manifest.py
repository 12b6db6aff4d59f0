"""run.json: what was run. It is written once, and a resume has to match it."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from abduce import __version__
from abduce.errors import InputError
from abduce.tasks import read_json
from abduce.tasks.settings import validated

VERSION = 2
_METHOD = "recording", "program", "plan", "set of prompts", "model", "choice of roles"


def _versions() -> dict[str, str]:
    return {"abduce": __version__, "dspy": version("dspy"), "python": platform.python_version()}


class Manifest(BaseModel):
    """It holds no key and no endpoint, so a run folder can be published."""

    format: Literal["abduce-run"] = "abduce-run"
    version: int = VERSION
    versions: dict[str, str] = Field(default_factory=_versions)
    dataset: str
    dataset_sha256: str
    """Of the tasks chosen, over all shards."""
    plan: dict[str, Any]
    program: str | None = None
    """The name and identity of a program from Python, which its plan alone does not describe."""
    prompts: dict[str, Any] = {}
    models: dict[str, dict[str, Any]] = {}
    roles: dict[str, str] = {}
    libraries: tuple[str, ...] = ()
    """Those that the user allowed programs to import."""
    hypotheses_sha256: str | None = None
    undescribed: int = 0
    """How many tasks have no description, in a run where some do."""
    replay_sha256: str | None = None
    metric: str = "exact"
    attempts: int = 2
    seed: int = 0
    shard: tuple[int, int] = (1, 1)
    repeat: int = 0
    """Which of the run's independent repeats this folder holds, from 0."""
    left_out: dict[str, int] = {}
    """How many tasks or inputs are in no figure, by cause."""

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        data = read_json(path)
        if not isinstance(data, dict) or data.get("format") != "abduce-run":
            raise InputError(f"{path} was not written by abduce eval")
        if data.get("version") not in (1, VERSION):  # version 1 lacks only fields with defaults
            raise InputError(f"{path} has format version {data.get('version')}: upgrade abduce")
        return validated(cls, data, str(path))

    @property
    def release(self) -> tuple[str | None, int]:
        return self.versions.get("abduce"), self.version

    def method(self) -> list[Any]:
        """How a task is solved, whichever task it is and however it is scored."""
        terms = self.terms()
        return [terms[name] for name in _METHOD]

    def terms(self, *, whole_run: bool = False) -> dict[str, Any]:
        """All that shapes the results, by its name in an error message.

        With `whole_run`, only what the shards of one run share: each may have its own server.
        """
        # The identity covers a limit that the user set, and a default one changes with releases.
        ignored = {"identity"} if whole_run else {"max_tokens"}
        return {
            "data set or context": self.dataset_sha256,
            "recording": self.replay_sha256,
            "program": self.program,
            "plan": self.plan | {"description": ""},
            "set of prompts": self.prompts,
            "model": {
                name: {key: model[key] for key in model.keys() - ignored}
                for name, model in self.models.items()
            },
            "choice of roles": self.roles,
            "set of libraries": self.libraries,
            "set of descriptions": self.hypotheses_sha256,
            "metric": self.metric,
            "number of attempts": self.attempts,
            "seed": self.seed,
            "shard": self.shard[1] if whole_run else self.shard,
            "repeat number": self.repeat,
        }
