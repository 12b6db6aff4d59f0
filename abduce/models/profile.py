"""A model's config completed: where it lives, its limits, and what its tokens cost."""

import ipaddress
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any
from urllib.parse import urlsplit

from dspy.lm15 import LM15Error, Request, RouterConfig

from abduce.cache import digest
from abduce.dspy_private import LM15Engine, lookup, openai_model_has_cache_options
from abduce.errors import InputError
from abduce.models import catalog
from abduce.models.config import ModelConfig, Price
from abduce.models.dialects import DIALECTS, Tokens
from abduce.models.tokens import estimate_tokens

REASONING_TOKENS = 32_000
PLAIN_TOKENS = 8_000
UNKNOWN_CONTEXT = 32_000
FRAMING_TOKENS = 64
"""Per message: more than any chat template adds."""
PICTURE_TOKENS = 50_000
"""The dearest known: gpt-4o-mini counts 2,833 and up to eight tiles of 5,667."""
CACHE_WRITE_SURCHARGE = 1.25

_FREE = {0: Price(input=0, output=0)}
# Their own clients take a bare host and add this, so that is what people write.
_API_PATHS = {"ollama": "/v1", "anthropic": "/v1", "gemini": "/v1beta"}


def texts_of(request: Request) -> list[str]:
    parts = [part for message in request.messages for part in message.parts]
    return [request.system or "", *(part.text for part in parts if part.type == "text")]


@dataclass(frozen=True)
class Profile:
    name: str
    config: ModelConfig
    provider: str
    wire_model: str
    route: str
    """The provider in DSPy's registry whose form of request is sent."""
    is_local: bool
    tiers: dict[int, Price]
    max_tokens: int | None
    context: int
    vision: bool
    stream: bool
    min_cached_tokens: int

    @classmethod
    def of(cls, name: str, config: ModelConfig) -> "Profile":
        """Raises `InputError` for a model with no route or no known price."""
        route = _resolved(config.model, "auto")
        facts = catalog.facts(route.provider, route.model)
        is_local = _is_loopback(config.api_base or lookup(route.provider).access.base_url)
        tiers = {0: config.price} if config.price else catalog.price_tiers(facts)
        if not tiers and not is_local:
            raise InputError(_no_price(name, config))
        tiers = tiers or _FREE
        context = config.context or facts.get("max_input_tokens")
        max_tokens = config.max_tokens
        # A free local model needs no limit, and its server may refuse one beyond its context.
        if max_tokens is None and not (is_local and tiers[0].output == 0):
            thinks = facts.get("supports_reasoning", not facts)
            practical = REASONING_TOKENS if thinks else PLAIN_TOKENS
            ceilings = [facts.get("max_output_tokens"), context and context // 4]
            max_tokens = min([practical, *filter(None, ceilings)])
        streams = facts.get("supports_native_streaming", True)
        return cls(
            name=name,
            config=config,
            provider=route.provider,
            wire_model=route.model,
            route=_route(config, route.provider, known=bool(facts)),
            is_local=is_local,
            tiers=tiers,
            max_tokens=max_tokens,
            context=context or UNKNOWN_CONTEXT + (max_tokens or 0),
            vision=bool(facts.get("supports_vision")) if config.vision is None else config.vision,
            # Streaming keeps a half-hour call from looking idle to proxies on the way.
            stream=streams if config.stream is None else config.stream,
            min_cached_tokens=int(facts.get("prompt_cache_min_tokens", 1024)),
        )

    @classmethod
    @cache
    def unmetered(cls, model: str) -> "Profile":
        """The context and vision of an LM that the caller configured in DSPy itself."""
        try:
            return cls.of(model, ModelConfig(model=model, price=_FREE[0]))
        except InputError:
            return cls.of(model, ModelConfig(model=f"hosted_vllm/{model}"))

    @cached_property
    def identity(self) -> str:
        """Equal for two models exactly when one's reply can stand for the other's."""
        config = self.config
        sampling = self.max_tokens, config.temperature, config.reasoning_effort
        return digest(self.provider, config.api_base, self.wire_model, sampling)

    @property
    def dialect(self) -> str:
        return str(lookup(self.route).dialect)

    @property
    def base_url(self) -> str | None:
        url = self.config.api_base
        return url + _API_PATHS.get(self.route, "") if url and not urlsplit(url).path else url

    @property
    def may_use_proxy(self) -> bool:
        """Only TLS keeps the key from a proxy, and a proxy has no business with a local model."""
        return not self.is_local and urlsplit(self.base_url or "https:").scheme == "https"

    @property
    def marks_prefix(self) -> bool:
        """Whether the provider caches a prefix where a request marks it, for a surcharge."""
        maker, _, model = self.wire_model.rpartition("/")
        maker = maker if self.route == "openrouter" else self.route.removesuffix("-chat")
        return maker == "anthropic" or (maker == "openai" and openai_model_has_cache_options(model))

    @property
    def is_free(self) -> bool:
        return not any(price.input or price.output for price in self.tiers.values())

    @property
    def prompt_room(self) -> int:
        """The tokens that a prompt may take and still leave room for the reply."""
        return self.context - min(self.max_tokens or self.context // 4, self.context // 2)

    def key(self) -> str | None:
        """The API key, if this endpoint is to get one. Raises `InputError` if it is not set."""
        if self.config.api_key_env:
            variables: Sequence[str] = [self.config.api_key_env]
        else:
            variables = [] if self.config.api_base else lookup(self.provider).access.env_keys
        key = next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)
        if variables and not key:
            raise InputError(f"model {self.name} needs a key: set {' or '.join(variables)}")
        if key and not (key.isascii() and key.isprintable()):
            raise InputError(f"the key in {variables[0]} holds a character that no key has")
        return key

    def price(self, input_tokens: int) -> Price:
        return self.tiers[max((above for above in self.tiers if input_tokens > above), default=0)]

    def cost(self, tokens: Tokens) -> float:
        price = self.price(tokens.input)
        written = min(tokens.cache_write, tokens.input)
        read = min(tokens.cache_read, tokens.input - written)
        micro_usd = (
            (tokens.input - read - written) * price.input
            + read * (price.input if price.cached_input is None else price.cached_input)
            + written * self._write_rate(price)
            + tokens.output * price.output
        )
        return micro_usd / 1e6

    def most(self, input_tokens: int) -> float:
        """The most that one call with so many input tokens can cost."""
        price = self.price(input_tokens)
        input_rate = max(price.input, price.cached_input or 0, self._write_rate(price))
        return (input_tokens * input_rate + (self.max_tokens or 0) * price.output) / 1e6

    def most_for(self, request: Request) -> float:
        return self.most(self.input_bound(request))

    def input_bound(self, request: Request) -> int:
        """No tokenizer makes more than one token of a byte."""
        pictures = sum(part.type != "text" for turn in request.messages for part in turn.parts)
        framing = FRAMING_TOKENS * (len(request.messages) + 1)
        return framing + len("".join(texts_of(request)).encode()) + pictures * PICTURE_TOKENS

    def caches(self, prefix: str) -> bool:
        """Whether the provider would charge less for seeing `prefix` again."""
        price = self.tiers[0]
        cheaper = price.cached_input is not None and price.cached_input < price.input
        return cheaper and estimate_tokens(prefix) >= self.min_cached_tokens

    def _write_rate(self, price: Price) -> float:
        if price.cache_write is not None:
            return price.cache_write
        return price.input * (CACHE_WRITE_SURCHARGE if self.marks_prefix else 1)


def _resolved(model: str, api: str) -> Any:
    try:
        route = LM15Engine(RouterConfig(env={}), model_type=api).resolve(model)
        if lookup(route.provider).dialect in DIALECTS:
            return route
    except LM15Error:
        if api != "auto":
            raise InputError(f"{model} has no {api} API: leave api out") from None
    raise InputError(
        f"unknown model {model!r}: give a name from abduce.toml, or PROVIDER/MODEL with openai, "
        "anthropic, gemini, openrouter, ollama_chat or, for any OpenAI-compatible server, "
        "hosted_vllm with an api_base"
    )


def _route(config: ModelConfig, provider: str, *, known: bool) -> str:
    if config.api:
        return str(_resolved(config.model, config.api).provider)
    # Servers that borrow OpenAI's prefix for their own models speak plain chat. Many would ignore
    # OpenAI's newer name for the token limit, and so outrun the reservation.
    return "vllm" if provider == "openai" and config.api_base and not known else provider


def _is_loopback(url: str | None) -> bool:
    host = urlsplit(url or "").hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _no_price(name: str, config: ModelConfig) -> str:
    table = f"[models.{name}]" if name != config.model else f'[models.mine]\n  model = "{name}"'
    return (
        f"the price of {config.model} is not known, so no budget could hold it. Give it in "
        f"abduce.toml, in USD per million tokens (0 for a server of your own):\n"
        f"  {table}\n  price = {{ input = 1.00, output = 4.00 }}"
    )
