"""The models that one job may use, by name and by role."""

import threading
from itertools import chain, count
from pathlib import Path
from typing import Any

import dspy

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
        model: str | dspy.BaseLM | None = None,
        *,
        config: Config | Path | str | None = None,
        budget: Budget | float = DEFAULT_BUDGET_USD,
        offline: bool = False,
    ) -> None:
        self.config = config if isinstance(config, Config) else load_config(config)
        self.budget = budget if isinstance(budget, Budget) else Budget(budget)
        self.offline = offline
        self._adopted: dict[str, Any] = {}
        self._profiles: dict[str, Profile] = {}
        self._engines: dict[tuple[ModelConfig, Budget], Engine] = {}
        self._lms: dict[tuple[str, str | None, Budget], MeteredLM] = {}
        self._guard = threading.RLock()
        self._model = model
        if isinstance(model, dspy.BaseLM):
            model = self.adopt(model)
        elif not isinstance(model, str | None):
            raise InputError('model must be a name, such as "ollama_chat/qwen3", or a dspy.LM')
        self._roles = {"default": model} if model else self.config.roles
        listed = [*self._roles.values()] if model else [*self.config.models, *self._roles.values()]
        default = [self._roles["default"]] if "default" in self._roles else []
        self.names: list[str] = list(dict.fromkeys([*default, *listed]))
        """Every model on offer, the default first."""

    def open_account(self, account: str, directory: Path | None = None) -> None:
        """Share the cap with every run that opens this account. Later `lm`s draw on it."""
        self.budget = Budget(self.budget.usd, account, directory)

    def cached_only(self) -> "Models":
        """The same models and roles, offline."""
        return Models(self._model, config=self.config, budget=0, offline=True)

    def name_for(self, role: str) -> str:
        return self._roles.get(role) or self.names[0]

    def adopt(self, lm: dspy.BaseLM) -> str:
        """The name under which `Models.lm` serves your own `lm`, with our cache and cap.

        A `MeteredLM` keeps its own budget. Adopting an LM again gives the same name.
        """
        with self._guard:
            for name, adopted in self._adopted.items():
                if adopted is lm:
                    return name
            own = lm.profile.name if isinstance(lm, MeteredLM) else str(lm.model)
            names = chain([own], (f"{own}#{number}" for number in count(2)))
            taken = {*self._adopted, *self._profiles, *self.config.models}
            name = next(name for name in names if name not in taken)
            if isinstance(lm, MeteredLM):
                self._profiles[name] = lm.profile
            else:
                given = {key: lm.kwargs.get(key) for key in ("api_base", "max_tokens")}
                self._profiles[name] = Profile.of(name, ModelConfig(model=lm.model, **given))
            self._adopted[name] = lm
            return name

    def profile(self, name: str, kind: str | None = None) -> Profile:
        """The model's settings for tasks of `kind`, which sets its default limit and effort.

        Raises `InputError` for a model that is unknown or has no price.
        """
        with self._guard:
            if name not in self._profiles:
                listed = self.config.models
                by_string = next((item for item in listed.values() if item.model == name), None)
                config = listed.get(name) or by_string or ModelConfig(model=name)
                self._profiles[name] = Profile.of(name, config)
            return self._profiles[name]

    def lm(self, name: str, kind: str | None = None) -> MeteredLM:
        """The model as a DSPy LM, with the default limit and effort for tasks of `kind`."""
        with self._guard:
            if isinstance(adopted := self._adopted.get(name), MeteredLM):
                return adopted
            profile = self.profile(name, kind)
            if (name, kind, self.budget) not in self._lms:
                # By config, so that a model's name and its string share one concurrency limit.
                key = profile.config, self.budget
                if key not in self._engines:
                    self._engines[key] = Engine(profile, self.budget, self.offline)
                self._lms[name, kind, self.budget] = MeteredLM(self._engines[key], profile)
            return self._lms[name, kind, self.budget]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_guard": None, "_adopted": {}, "_model": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _guard=threading.RLock())

    def __deepcopy__(self, memo: dict[int, Any]) -> "Models":
        return self
