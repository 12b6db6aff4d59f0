"""The settings sent with a request. They keep the bill within what was reserved for it."""

from typing import Any

from dspy import lm15

from abduce.dspy_private import EFFORT_THINKING_BUDGETS, anthropic_adaptive_class
from abduce.models.failures import Unusable
from abduce.models.profile import Profile

MIN_THINKING_BUDGET = 1024  # Anthropic refuses less


def options_for(profile: Profile, request: lm15.Request) -> lm15.Config:
    marked = profile.marks_prefix and profile.caches(request.system or "")
    return lm15.Config(
        temperature=profile.config.temperature,
        cache=lm15.CacheConfig(prefix="stable") if marked else None,
        **_limits(profile),
        **_terms(profile, request),
    )


def _limits(profile: Profile) -> dict[str, Any]:
    limit, effort = profile.max_tokens, profile.config.reasoning_effort
    takes_budget = profile.dialect == "anthropic" and not anthropic_adaptive_class(
        profile.wire_model
    )
    if not (takes_budget and limit and effort and effort != "off"):
        return {"max_tokens": limit, "reasoning": effort and lm15.Reasoning(effort=effort)}
    # DSPy adds a thinking budget to max_tokens, so it is carved out of ours first.
    thinking = min(EFFORT_THINKING_BUDGETS[effort], limit * 3 // 4)
    if thinking < MIN_THINKING_BUDGET:
        raise Unusable(f"{profile.name} cannot reason in {limit} tokens: raise its max_tokens")
    reasoning = lm15.Reasoning(effort=effort, thinking_budget=thinking)
    return {"max_tokens": limit - thinking, "reasoning": reasoning}


def _terms(profile: Profile, request: lm15.Request) -> dict[str, Any]:
    if profile.route in ("openai", "openai-chat"):
        # Otherwise a project's default tier may cost double, and OpenAI keeps the examples.
        return {"service_tier": "default", "store": False}
    if profile.route == "openrouter":
        # One model has many hosts, each with its own price.
        price = profile.price(profile.input_bound(request))
        most = {"prompt": f"{price.input:.10g}", "completion": f"{price.output:.10g}"}
        return {"extensions": {"provider": {"max_price": most}}}
    return {}
