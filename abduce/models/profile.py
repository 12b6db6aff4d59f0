"""A model's config completed: where it lives, its limits, and what its tokens cost."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from dspy.lm15 import Request

from abduce.cache import digest
from abduce.dspy_private import openai_model_has_cache_options
from abduce.errors import InputError
from abduce.models import catalog, limits, trust
from abduce.models.config import Effort, ModelConfig, Price
from abduce.models.effort import Thinking, claude_budget
from abduce.models.endpoint import THROUGH_DSPY, Endpoint
from abduce.models.prices import FREE, Prices, Tiers
from abduce.models.tokens import estimate_tokens, most_input_tokens
from abduce.models.users_lm import UsersLM

UNKNOWN_CONTEXT = 32_000
CACHE_WRITE_SURCHARGE = 1.25
DISCOUNT = 0.5
"""The share of the usual price that is paid in a batch, and on a flex tier."""
BATCH_PROVIDERS = ("openai", "openai-chat", "anthropic", "gemini")
BATCH_CONCURRENCY = 10_000
MIN_TIMEOUT_SECONDS = 3600
SLOWEST_TOKENS_PER_SECOND = 20


@dataclass(frozen=True)
class Profile:
    name: str
    endpoint: Endpoint
    prices: Prices
    facts: catalog.Facts = field(repr=False)
    kind: str | None = None
    """Of the tasks that it serves. It sets the default limit and effort."""
    overrides: dict[str, Any] = field(default_factory=dict)
    """Settings of this run that outrank the config's."""
    source: Path | None = None
    """The file that configures it."""
    is_trusted: bool = True
    users_lm: UsersLM | None = None
    is_batched: bool = False

    @classmethod
    def of(cls, name: str, config: ModelConfig, **fields: Any) -> "Profile":
        """Raises `InputError` for a model with no route or no known price."""
        endpoint = Endpoint.of(config, is_users_lm="users_lm" in fields)
        facts = catalog.abilities(endpoint.provider, endpoint.model)
        prices = replace(
            _prices(name, endpoint),
            share=DISCOUNT if config.flex else 1.0,
            write_surcharge=CACHE_WRITE_SURCHARGE if _marks_prefix(endpoint) else 1.0,
        )
        has_flex = endpoint.route == "gemini" or (
            endpoint.route in ("openai", "openai-chat")
            and "output_cost_per_token_flex" in catalog.facts(endpoint.provider, endpoint.model)
        )
        if config.flex and not has_flex:
            raise InputError(f"{config.model} has no flex tier: leave flex out")
        return cls(name, endpoint, prices, facts, **fields)

    @classmethod
    @cache
    def unmetered(cls, model: str) -> "Profile":
        """The context and vision of an LM that the caller configured in DSPy itself."""
        try:
            return cls.of(model, ModelConfig(model=model, price=FREE))
        except InputError:
            return cls.of(model, ModelConfig(model=f"hosted_vllm/{model}", price=FREE))

    def batched(self) -> "Profile":
        """At half price, through its provider's batch API. A free model is called as usual."""
        endpoint = self.endpoint
        if self.is_free:
            return self
        if endpoint.provider not in BATCH_PROVIDERS or endpoint.route == THROUGH_DSPY:
            raise InputError(
                f"--batch cannot halve the price of {self.name}: that takes an openai/, "
                "anthropic/ or gemini/ model, named by --model or in the config"
            )
        is_limited = "concurrency" in endpoint.config.model_fields_set
        overrides = self.overrides | ({} if is_limited else {"concurrency": BATCH_CONCURRENCY})
        prices = replace(self.prices, share=DISCOUNT)
        return replace(self, prices=prices, overrides=overrides, is_batched=True)

    def for_kind(self, kind: str | None) -> "Profile":
        return self if kind == self.kind else replace(self, kind=kind)

    @cached_property
    def config(self) -> ModelConfig:
        return self.endpoint.config.model_copy(update=self.overrides)

    @cached_property
    def identity(self) -> str:
        """Names the model and all its settings, whatever the kind: for accounts and runs."""
        return self.identity_at(self.config.max_tokens or self.first_default_limit)

    @cached_property
    def reply_identity(self) -> str:
        """Equal for models that share replies: `identity`, whatever the token limit."""
        return self.identity_at("any limit")

    def identity_at(self, limit: int | str | None) -> str:
        config, endpoint = self.config, self.endpoint
        sampling = limit, config.temperature, config.reasoning_effort
        extras = filter(None, [config.extra_body, self.users_lm and self.users_lm.identity])
        return digest(endpoint.provider, endpoint.url, endpoint.model, sampling, *extras)

    @cached_property
    def first_default_limit(self) -> int | None:
        return limits.first_default(self.endpoint)

    @cached_property
    def max_tokens(self) -> int | None:
        """The limit on one reply. A free local model needs none, and its server may refuse one."""
        if given := self.config.max_tokens:
            ceiling = "max_tokens" in self.overrides and self.facts.get("max_output_tokens")
            return min(given, ceiling or given)
        if self.is_free and self.endpoint.is_local:
            return None
        asked = self.config.reasoning_effort
        thinks = self.thinking.is_possible and not (asked and self.thinking.nearest(asked) == "off")
        facts = self.facts or self.thinking.facts
        return limits.default(self.kind, facts, self._known_context, thinks=thinks, effort=asked)

    @cached_property
    def thinking(self) -> Thinking:
        model = self.endpoint.model
        return Thinking(model.lower(), catalog.makers_abilities(model) or self.facts)

    @cached_property
    def effort(self) -> Effort | None:
        """The level that is sent: the nearest that the model has to the one asked for."""
        asked = self.config.reasoning_effort
        # Providers refuse a temperature along with thinking.
        if not asked and self.kind == "grid" and self.config.temperature is None:
            asked = self.thinking.for_grids(self.max_tokens)
        return self.thinking.nearest(asked) if asked else None

    @cached_property
    def is_self_hosted(self) -> bool:
        """Whether it is on a server such as Ollama or vLLM, and no maker's model by its name."""
        is_own_server = self.endpoint.is_local or self.endpoint.route in ("ollama", "vllm")
        return is_own_server and not catalog.makers_abilities(self.endpoint.model)

    @cached_property
    def may_be_greedy(self) -> bool:
        """Whether a request may set temperature 0. Hosted reasoning models refuse it."""
        facts, config = self.thinking.facts, self.config
        thinks = config.reasoning_effort or facts.get("supports_reasoning")
        return config.temperature is None and bool(facts or self.is_self_hosted) and not thinks

    def is_greedy(self, request: Request) -> bool:
        return request.config.temperature == 0 and self.may_be_greedy

    @property
    def context(self) -> int:
        return self._known_context or UNKNOWN_CONTEXT + (self.max_tokens or 0)

    @property
    def prompt_room(self) -> int:
        """The tokens that a prompt may take and still leave room for the reply."""
        if not self._known_context and self.max_tokens:
            return UNKNOWN_CONTEXT
        return self.context - min(self.max_tokens or self.context // 4, self.context // 2)

    @property
    def vision(self) -> bool:
        given = self.config.vision
        return bool(self.facts.get("supports_vision")) if given is None else given

    @property
    def stream(self) -> bool:
        """Streaming keeps a half-hour call from looking idle to proxies on the way."""
        given = self.config.stream
        return bool(self.facts.get("supports_native_streaming", True)) if given is None else given

    @property
    def timeout(self) -> float:
        """Some models think in silence up to their limit."""
        slowest = (self.max_tokens or 0) / SLOWEST_TOKENS_PER_SECOND
        return self.config.timeout or max(MIN_TIMEOUT_SECONDS, slowest)

    @cached_property
    def tiers(self) -> Tiers:
        """With any discount."""
        share = self.prices.share
        return {
            above: Price(**{name: rate and share * rate for name, rate in price})
            for above, price in self.prices.charged.items()
        }

    @property
    def is_free(self) -> bool:
        return self.prices.is_free

    @property
    def marks_prefix(self) -> bool:
        """Whether the provider caches a prefix where a request marks it, for a surcharge."""
        return _marks_prefix(self.endpoint)

    @cached_property
    def needs_trust(self) -> list[str]:
        """What it would do that its config has not been trusted with."""
        return [] if self.is_trusted else trust.needs_trust(self.name, self.endpoint)

    def key(self) -> str | None:
        """The API key, if there is to be one. Raises `InputError` if the model may not be called.

        That is so while a variable is not set, and while a config that needs trust has none.
        """
        if self.needs_trust:
            raise trust.refusal(self.name, self.needs_trust, self.source)
        self.endpoint.headers()
        return self.endpoint.key()

    def most(self, input_tokens: int) -> float:
        """The most that one call with so many input tokens can cost."""
        output = self.max_tokens or 0
        if self.endpoint.route == THROUGH_DSPY and self.thinking.takes_budget:
            # DSPy adds the budget for thinking to the limit.
            effort = self.effort
            output += claude_budget(effort, None) if effort and effort != "off" else 0
        return self.prices.most(input_tokens, output)

    def most_for(self, request: Request) -> float:
        return self.most(self.input_bound(request))

    def input_bound(self, request: Request) -> int:
        return most_input_tokens(request, self.endpoint.model)

    def caches(self, prefix: str) -> bool:
        """Whether the provider would charge less for seeing `prefix` again."""
        price, least = self.tiers[0], int(self.facts.get("prompt_cache_min_tokens", 1024))
        cheaper = price.cached_input is not None and price.cached_input < price.input
        return cheaper and estimate_tokens(prefix) >= least

    @cached_property
    def _known_context(self) -> int | None:
        if known := self.config.context or self.facts.get("max_input_tokens"):
            return int(known)
        endpoint = self.endpoint
        listing = not endpoint.is_local and catalog.listing(endpoint.provider, endpoint.model)
        return listing.context_window if listing else None


def _marks_prefix(endpoint: Endpoint) -> bool:
    maker, _, model = endpoint.model.rpartition("/")
    maker = maker if endpoint.route == "openrouter" else endpoint.route.removesuffix("-chat")
    return maker == "anthropic" or (maker == "openai" and openai_model_has_cache_options(model))


def _prices(name: str, endpoint: Endpoint) -> Prices:
    config = endpoint.config
    if config.price:
        return Prices.flat(config.price)
    # A local server is a gateway if it has a paid model's name, unless anyone can run that model.
    is_own = endpoint.is_local and (endpoint.provider == "vllm" or "gpt-oss" in endpoint.model)
    # LiteLLM reads some names as addresses, and a plan may name any model.
    may_be_listed = not is_own and "://" not in config.model
    if may_be_listed and (listed := Prices.listed(endpoint.provider, endpoint.model)):
        return listed
    if endpoint.is_local:
        return Prices.flat(FREE)
    table = f"[models.{name}]" if name != config.model else f'[models.mine]\n  model = "{name}"'
    raise InputError(
        f"the price of {config.model} is not known, so no budget could hold it. Give it in "
        f"abduce.toml, in USD per million tokens (0 for a server of your own):\n"
        f"  {table}\n  price = {{ input = 1.00, output = 4.00 }}"
    )
