"""A user's own `dspy.LM`, and what it says of itself."""

import json
import re
import uuid
from typing import Any

import dspy

from abduce.cache import digest
from abduce.dspy_private import CLIENT_KEYS
from abduce.models.config import EFFORTS, ModelConfig
from abduce.models.prices import FREE
from abduce.tasks.settings import validated

LIMITS = ("max_tokens", "max_completion_tokens")
SET_BY_US = (*LIMITS, "n", "num_generations")
_SECRET = re.compile(r"key|secret|credential|headers|_token(?!s)")


class UsersLM:
    def __init__(self, lm: Any) -> None:
        self.lm = lm
        """None in a pickled copy, if it has an engine of its own."""
        shaping = {
            name: value
            for name, value in lm.kwargs.items()
            if not (value is None or name in (*CLIENT_KEYS, *SET_BY_US) or _SECRET.search(name))
        }
        which = type(lm.engine).__qualname__
        if isinstance(lm, dspy.utils.DummyLM):  # they all have one name, and each its own answers
            which = vars(lm.engine).setdefault("name_in_abduce", uuid.uuid4().hex)
        self.identity = digest(lm.model, which, json.dumps(shaping, sort_keys=True, default=repr))
        self.has_stock_engine = isinstance(lm, dspy.LM) and isinstance(lm.engine, str)

    def is_copy_of(self, other: "UsersLM | None") -> bool:
        if not (other and other.lm):
            return False
        return other.identity == self.identity and bool(other.lm.kwargs == self.lm.kwargs)

    def config(self, listed: ModelConfig | None) -> ModelConfig:
        """The LM's address and sampling. `listed` adds what a `dspy.LM` has no place for."""
        own = self.lm.kwargs
        effort = "off" if own.get("reasoning_effort") == "none" else own.get("reasoning_effort")
        kept = {"price", "context", "vision", "concurrency", "requests_per_minute", "retries"}
        settings = listed.model_dump(include=kept) if listed else {}
        settings |= {
            "model": self.lm.model,
            "api_base": own.get("api_base") or own.get("base_url"),
            "max_tokens": own.get(LIMITS[0]) or own.get(LIMITS[1]),
            "temperature": own.get("temperature"),
            "reasoning_effort": effort if effort in EFFORTS else None,
        }
        if isinstance(self.lm, dspy.utils.DummyLM):
            settings["price"] = settings.get("price") or FREE
        return validated(ModelConfig, settings, self.lm.model)

    def secrets(self) -> list[str]:
        values = [value for name, value in self.lm.kwargs.items() if _SECRET.search(name)]
        values += [item for value in values if isinstance(value, dict) for item in value.values()]
        return [value for value in values if isinstance(value, str)]

    def __getstate__(self) -> dict[str, Any]:
        """Without keys. An engine of the user's could hold one anywhere, so it is left out."""
        lm = None
        if self.has_stock_engine:
            lm = self.lm.copy(**dict.fromkeys(filter(_SECRET.search, self.lm.kwargs)))
        return vars(self) | {"lm": lm}
