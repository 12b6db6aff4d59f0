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
    prompts: dict[str, Any] = {}
    models: dict[str, dict[str, Any]] = {}
    roles: dict[str, str] = {}
    hypotheses_sha256: str | None = None
    undescribed: int = 0
    """How many tasks have no description, in a run where some do."""
    replay_sha256: str | None = None
    metric: str = "exact"
    attempts: int = 2
    seed: int = 0
    shard: tuple[int, int] = (1, 1)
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

    def terms(self, *, whole_run: bool = False) -> dict[str, Any]:
        """All that shapes the results, by its name in an error message.

        With `whole_run`, only what the shards of one run share: each may have its own server.
        """
        ignored = {"identity"} if whole_run else set()
        return {
            "data set or context": self.dataset_sha256,
            "recording": self.replay_sha256,
            "plan": self.plan | {"description": ""},
            "set of prompts": self.prompts,
            "model": {
                name: {key: model[key] for key in model.keys() - ignored}
                for name, model in self.models.items()
            },
            "choice of roles": self.roles,
            "set of descriptions": self.hypotheses_sha256,
            "metric": self.metric,
            "number of attempts": self.attempts,
            "seed": self.seed,
            "shard": self.shard[1] if whole_run else self.shard,
            "version of abduce": self.versions.get("abduce"),
        }
