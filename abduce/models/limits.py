"""The default limit on a reply's tokens. Every call reserves it, so it is no more than needed."""

from abduce.models import catalog
from abduce.models.config import Effort
from abduce.models.endpoint import Endpoint

# By the kind of task. None stands for other kinds, and for calls that are about no task.
THINKING_TOKENS = {"grid": 128_000, "value": 16_000, "text": 8_000, None: 32_000}
PLAIN_TOKENS = {"grid": 16_000, "value": 4_000, "text": 4_000, None: 8_000}
UNKNOWN_CEILING = 32_000
"""A provider refuses a limit above the model's ceiling, and nearly all take this much."""
_TIMES_FOR_EFFORT = {"high": 2, "xhigh": 4, "max": 4}


def default(
    kind: str | None,
    facts: catalog.Facts,
    context: int | None,
    *,
    thinks: bool,
    effort: Effort | None,
) -> int:
    table = THINKING_TOKENS if thinks else PLAIN_TOKENS
    wanted = table.get(kind, table[None])
    if thinks and kind in ("text", "value"):
        wanted *= _TIMES_FOR_EFFORT.get(effort or "", 1)
    ceiling = facts.get("max_output_tokens") or UNKNOWN_CEILING
    room = context and context // (2 if thinks and facts else 4)
    return int(min(wanted, ceiling, room or wanted))


def first_default(endpoint: Endpoint) -> int | None:
    """The default of version 0.1, which is part of the names of its replies, accounts and runs."""
    config, facts = endpoint.config, catalog.facts(endpoint.provider, endpoint.model)
    price = config.price.output if config.price else facts.get("output_cost_per_token")
    if endpoint.is_local and not price:
        return None
    context = config.context or facts.get("max_input_tokens")
    wanted = 32_000 if facts.get("supports_reasoning", not facts) else 8_000
    return int(
        min([wanted, *filter(None, [facts.get("max_output_tokens"), context and context // 4])])
    )
