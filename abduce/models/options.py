"""The settings sent with a request. They keep the bill within what was reserved for it."""

from typing import Any

from dspy import lm15

from abduce.models.effort import MIN_CLAUDE_BUDGET, claude_budget
from abduce.models.failures import Unusable
from abduce.models.prices import tier_for
from abduce.models.profile import Profile


def options_for(profile: Profile, request: lm15.Request) -> lm15.Config:
    """What DSPy writes into the body."""
    marked = profile.marks_prefix and profile.caches(request.system or "")
    effort = None if _effort_fields(profile) else profile.effort
    return lm15.Config(
        temperature=0.0 if profile.is_greedy(request) else profile.config.temperature,
        cache=lm15.CacheConfig(prefix="stable") if marked else None,
        max_tokens=profile.max_tokens,
        reasoning=effort and lm15.Reasoning(effort=effort),
    )


def completed(body: dict[str, Any], profile: Profile, request: lm15.Request) -> dict[str, Any]:
    """`body` with the fields that abduce writes itself, and then the config's."""
    for fields in (_effort_fields(profile), _terms(profile, request), profile.config.extra_body):
        body = _merged(body, fields)
    return body


def _effort_fields(profile: Profile) -> dict[str, Any]:
    """DSPy goes by these makers' model names, and is wrong about the newer ones."""
    effort, thinking, route = profile.effort, profile.thinking, profile.endpoint.route
    if effort and route == "gemini":
        return thinking.gemini_fields(effort)
    if not (effort and route in ("anthropic", "azure-anthropic")):
        return {}
    limit = profile.max_tokens
    if (
        effort != "off"
        and thinking.takes_budget
        and claude_budget(effort, limit) < MIN_CLAUDE_BUDGET
    ):
        raise Unusable(f"{profile.name} cannot reason in {limit} tokens: raise its max_tokens")
    return thinking.claude_fields(effort, limit)


def _terms(profile: Profile, request: lm15.Request) -> dict[str, Any]:
    route, flex = profile.endpoint.route, profile.config.flex
    if route in ("openai", "openai-chat"):
        # Otherwise a project's default tier may cost double, and OpenAI keeps the examples.
        return {"service_tier": "flex" if flex else "default", "store": False}
    if route == "openrouter":
        # One model has many hosts, each with its own price.
        price = tier_for(profile.prices.reserved, profile.input_bound(request))
        most = {"prompt": f"{price.input:.10g}", "completion": f"{price.output:.10g}"}
        return {"provider": {"max_price": most}}
    return {"serviceTier": "flex"} if flex else {}


def _merged(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {name: _merged(base.get(name), value) for name, value in over.items()}
