"""What the two bundled tables say of a model. Neither is ever downloaded afresh.

DSPy's table has limits, abilities and prices. That of genai-prices has newer models, and prices
with the dates on which they change.
"""

import gzip
import json
import re
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from abduce.dspy_private import MODEL_TABLE

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

Facts = dict[str, Any]
"""An entry of DSPy's table; empty for a model that it lacks."""

MAKERS = ("anthropic", "openai", "gemini")

# Where a table's name for a provider is not the router's.
_DSPY_NAMES = {
    "together": "together_ai",
    "fireworks": "fireworks_ai",
    "moonshotai": "moonshot",
    "vertex": "vertex_ai",
}
_GENAI_NAMES = {
    "gemini": "google",
    "vertex": "google",
    "vertex_ai": "google",
    "bedrock": "aws",
    "xai": "x-ai",
    "together_ai": "together",
    "fireworks_ai": "fireworks",
}
_VERSION = re.compile(r"(?<=-)\d(?:[.-]\d)?(?=-|$)")


def facts(provider: str, model: str) -> Facts:
    """DSPy's entry, with the price changes that have fallen due."""
    table = _table()
    provider = provider.removesuffix("-chat")
    provider = _DSPY_NAMES.get(provider, provider)
    for key in (f"{provider}/{model}", model):
        entry = table.get(table.get(key, {}).get("alias_of", key), {})
        owner = entry.get("litellm_provider", "")
        if owner in (provider, f"{provider}_converse") or owner.startswith(f"{provider}-"):
            now = datetime.now(UTC).isoformat()
            for change in sorted(entry.get("scheduled_pricing", []), key=_effective):
                entry = entry | change if _effective(change) <= now else entry
            return dict(entry)
    return {}


def listing(provider: str, model: str) -> "ModelInfo | None":
    """The entry of genai-prices, whose names match loosely."""
    if "://" in model or "arn:" in model:  # LiteLLM reads it as an address, which may be anyone's
        return None
    from genai_prices.data import providers

    provider = provider.removesuffix("-chat")
    name = _GENAI_NAMES.get(provider, provider)
    found = next((item for item in providers if item.id == name), None)
    return found.find_model(model, all_providers=providers) if found else None


def abilities(provider: str, model: str) -> Facts:
    """The limits and abilities of a model. A new one has those of its previous version."""
    if known := facts(provider, model):
        return known
    is_makers = provider.removesuffix("-chat") in MAKERS and _version(model)
    if not (is_makers and listing(provider, model)):
        return {}
    family, version = _VERSION.sub("#", model), _version(model)
    names = [key.removeprefix(f"{provider}/") for key in _table()]
    kin = [name for name in names if _VERSION.sub("#", name) == family]
    earlier = [name for name in kin if _version(name) < version and facts(provider, name)]
    if not earlier:
        return {}
    # New versions tend to lose the ways to turn thinking off.
    lost = {"supports_between_tools_thinking": False, "supports_none_reasoning_effort": False}
    return facts(provider, max(earlier, key=_version)) | lost


def makers_abilities(model: str) -> Facts:
    """Those of the model behind a host's name for it, such as "us.anthropic.claude-opus-4-8"."""
    name = model.rpartition("/")[2].rpartition("anthropic.")[2]
    name = name.replace(".", "-") if name.startswith("claude") else name
    return next(filter(None, (abilities(maker, name) for maker in MAKERS)), {})


def has_provider(provider: str) -> bool:
    return any(entry.get("litellm_provider") == provider for entry in _table().values())


def _version(model: str) -> str:
    found = _VERSION.search(model)
    return found[0].replace("-", ".") if found else ""


def _effective(change: dict[str, Any]) -> str:
    return str(change.get("effective_at", "never"))


@cache
def _table() -> dict[str, Any]:
    package, path = MODEL_TABLE
    return dict(json.loads(gzip.decompress((files(package) / path).read_bytes())))
