"""The models that one job may use, by name and by role."""

import copy
import threading
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

import dspy

from abduce import DEFAULT_BUDGET_USD
from abduce.errors import InputError
from abduce.models import trust
from abduce.models.budget import Budget
from abduce.models.config import Config, ModelConfig, load_config
from abduce.models.engine import Engine
from abduce.models.lm import MeteredLM
from abduce.models.notices import announce
from abduce.models.profile import Profile
from abduce.models.users_lm import UsersLM
from abduce.tasks.settings import validated


class Models:
    """Holds only models that the user named: in `config`, as `model`, or in a plan.

    Args:
        model: A name in the config, a DSPy model string or your own `dspy.LM`. It takes every role.
        config: A `Config` or its file. By default ./abduce.toml, if there is one.
        budget: The hard cap, in dollars or as a `Budget`.
        offline: Use cached replies only.
        max_tokens: The limit on a reply, for every model.
        effort: The `reasoning_effort`, for every model.
        batch: Pay half, by the providers' batch APIs. A call may then wait for a day.

    Example:
        models = Models("anthropic/claude-sonnet-5-5", budget=2.00, effort="low")
        models.lm(models.name_for("default"))("Say hello.")
    """

    def __init__(
        self,
        model: str | dspy.BaseLM | None = None,
        *,
        config: Config | Path | str | None = None,
        budget: Budget | float = DEFAULT_BUDGET_USD,
        offline: bool = False,
        max_tokens: int | None = None,
        effort: str | None = None,
        batch: bool = False,
    ) -> None:
        self.config = config if isinstance(config, Config) else load_config(config)
        self.budget = budget if isinstance(budget, Budget) else Budget(budget)
        self.offline = offline
        self.batch = batch
        given = {"max_tokens": max_tokens, "reasoning_effort": effort}
        self._overrides = {name: value for name, value in given.items() if value is not None}
        validated(ModelConfig, {"model": "any", **self._overrides}, "")
        self._profiles: dict[tuple[str, str | None], Profile] = {}
        self._metered: dict[str, MeteredLM] = {}
        self._engines: dict[tuple[object, Budget], Engine] = {}
        self._lms: dict[tuple[str, str | None, Budget], MeteredLM] = {}
        self._guard = threading.RLock()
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
        with self._guard:
            twin = copy.copy(self)
            twin._profiles, twin._metered = dict(self._profiles), dict(self._metered)
        twin.budget, twin.offline = Budget(0), True
        twin._engines, twin._lms = {}, {}
        return twin

    def name_for(self, role: str) -> str:
        return self._roles.get(role) or self.names[0]

    def announce(self, names: Iterable[str]) -> None:
        """Log which of these models may be called, where, and from which file."""
        for name in [] if self.offline else names:
            with suppress(InputError):  # such a model is refused when it is first needed
                announce(self.profile(name))

    def check(self, name: str) -> None:
        """Announce the model, or raise `InputError` if it lacks a key or its config needs trust."""
        if not self.offline:
            self.profile(name).key()
            self.announce([name])

    def adopt(self, lm: dspy.BaseLM) -> str:
        """The name under which `Models.lm` serves your own `lm`, with our cache and cap.

        Copies of one LM get one name. A `MeteredLM` stays under its own budget as well.
        """
        is_metered = isinstance(lm, MeteredLM)
        own = None if is_metered else UsersLM(lm)
        is_elsewhere = is_metered and not lm.metered_engine.is_under(self.budget)
        if is_elsewhere and not lm.profile.is_free and (self.batch or lm.profile.is_batched):
            raise InputError(
                f"a batch has one budget: give {lm.profile.name} by name, not as an LM"
            )
        with self._guard:
            for (name, _), known in self._profiles.items():
                metered = self._metered.get(name)
                if metered.is_copy_of(lm) if metered else own and own.is_copy_of(known.users_lm):
                    return name
            first = lm.profile.name if is_metered else str(lm.model)
            names = chain([first], (f"{first}#{number}" for number in count(2)))
            taken = {*self.config.models, *(name for name, _ in self._profiles)}
            name = next(name for name in names if name not in taken)
            self._profiles[name, None] = self._adopted(name, own) if own else lm.profile
            if is_metered:
                self._metered[name] = lm
            return name

    def profile(self, name: str, kind: str | None = None) -> Profile:
        """The model's settings for tasks of `kind`, which sets its default limit and effort.

        Raises `InputError` for a model that is unknown or has no price.
        """
        with self._guard:
            if (name, kind) not in self._profiles:
                made = self.profile(name).for_kind(kind) if kind else self._configured(name)
                self._profiles[name, kind] = made
            return self._profiles[name, kind]

    def lm(self, name: str, kind: str | None = None) -> MeteredLM:
        """The model as a DSPy LM, with the default limit and effort for tasks of `kind`."""
        with self._guard:
            profile = self.profile(name, kind)
            if (name, kind, self.budget) not in self._lms:
                if metered := self._metered.get(name):
                    made = metered.using(self._shared_engine(metered.metered_engine), profile)
                else:
                    made = MeteredLM(self._engine(self.profile(name)), profile)
                self._lms[name, kind, self.budget] = made
            return self._lms[name, kind, self.budget]

    def _engine(self, profile: Profile) -> Engine:
        # By config, so that a model's name and its string share one concurrency limit.
        key = profile.users_lm or profile.config, self.budget
        if key not in self._engines:
            self._engines[key] = Engine(profile, self.budget, self.offline)
        return self._engines[key]

    def _shared_engine(self, engine: Engine) -> Engine:
        if (engine, self.budget) not in self._engines:
            self._engines[engine, self.budget] = engine.also_under(self.budget, self.offline)
        return self._engines[engine, self.budget]

    def _listed(self, model: str) -> ModelConfig | None:
        return next((item for item in self.config.models.values() if item.model == model), None)

    def _configured(self, name: str) -> Profile:
        listed = self.config.models.get(name) or self._listed(name)
        is_role = self._roles is self.config.roles and name in self._roles.values()
        is_from_file = listed or is_role
        profile = Profile.of(
            name,
            listed or validated(ModelConfig, {"model": name}, ""),
            overrides=self._overrides,
            source=self.config.path if is_from_file else None,
            is_trusted=not is_from_file or self.config.is_trusted,
        )
        return profile.batched() if self.batch else profile

    def _adopted(self, name: str, users_lm: UsersLM) -> Profile:
        listed = self._listed(users_lm.lm.model)
        config = users_lm.config(listed)
        profile = Profile.of(name, config, overrides=self._overrides, users_lm=users_lm)
        # The address and the key are the user's own. Only a price can have come from the file.
        endpoint, is_found = (
            profile.endpoint,
            listed and listed.price and not self.config.is_trusted,
        )
        if is_found and not (endpoint.is_local or trust.is_price_confirmed(endpoint)):
            raise trust.refusal(name, [trust.UNCONFIRMED_PRICE], self.config.path)
        return profile.batched() if self.batch else profile

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_guard": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _guard=threading.RLock())

    def __deepcopy__(self, memo: dict[int, Any]) -> "Models":
        return self
