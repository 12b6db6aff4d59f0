"""The models that one job may use, by name and by role."""

import threading
from pathlib import Path
from typing import Any

from abduce import DEFAULT_BUDGET_USD
from abduce.errors import InputError
from abduce.models.budget import Budget
from abduce.models.config import Config, ModelConfig, load_config
from abduce.models.engine import Engine
from abduce.models.lm import MeteredLM
from abduce.models.profile import Profile


class Models:
    """Holds only models that the user named: in `config`, as `model`, or in a plan.

    `model` is a name in the config or a DSPy model string, and takes every role.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        config: Config | Path | str | None = None,
        budget: Budget | float = DEFAULT_BUDGET_USD,
        offline: bool = False,
    ) -> None:
        if not isinstance(model, str | None):
            raise InputError(
                'model must be a name, such as "ollama_chat/qwen3". To use a dspy.LM, which no '
                "budget can hold, call abduce.Solver under dspy.configure(lm=...)"
            )
        self._model = model
        self.config = config if isinstance(config, Config) else load_config(config)
        self.budget = budget if isinstance(budget, Budget) else Budget(budget)
        self.offline = offline
        self._roles = {"default": model} if model else self.config.roles
        listed = [*self._roles.values()] if model else [*self.config.models, *self._roles.values()]
        default = [self._roles["default"]] if "default" in self._roles else []
        self.names: list[str] = list(dict.fromkeys([*default, *listed]))
        """Every model on offer, the default first."""
        self._profiles: dict[str, Profile] = {}
        self._lms: dict[tuple[ModelConfig, Budget], MeteredLM] = {}
        self._guard = threading.RLock()

    def open_account(self, account: str, directory: Path | None = None) -> None:
        """Share the cap with every run that opens this account. Later `lm`s draw on it."""
        self.budget = Budget(self.budget.usd, account, directory)

    def cached_only(self) -> "Models":
        """The same models and roles, offline."""
        return Models(self._model, config=self.config, budget=0, offline=True)

    def name_for(self, role: str) -> str:
        return self._roles.get(role) or self.names[0]

    def profile(self, name: str) -> Profile:
        """Raises `InputError` for a model that is unknown or has no price."""
        with self._guard:
            if name not in self._profiles:
                listed = self.config.models
                by_string = next((item for item in listed.values() if item.model == name), None)
                config = listed.get(name) or by_string or ModelConfig(model=name)
                self._profiles[name] = Profile.of(name, config)
            return self._profiles[name]

    def lm(self, name: str) -> MeteredLM:
        with self._guard:
            profile = self.profile(name)
            # By config, so that a model's name and its string share one concurrency limit.
            key = profile.config, self.budget
            if key not in self._lms:
                self._lms[key] = MeteredLM(Engine(profile, self.budget, offline=self.offline))
            return self._lms[key]

    def __deepcopy__(self, memo: dict[int, Any]) -> "Models":
        return self
