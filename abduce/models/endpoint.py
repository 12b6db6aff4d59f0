"""Where a model's requests go, and with which key and headers."""

import ipaddress
import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from dspy.lm15 import LM15Error, RouterConfig

from abduce.dspy_private import LM15Engine, lookup
from abduce.errors import InputError
from abduce.models import catalog
from abduce.models.config import VARIABLE, ModelConfig, plain_url
from abduce.models.dialects import DIALECTS

THROUGH_DSPY = "dspy"
"""The route of a model whose requests DSPy sends, where abduce has no client of its own."""

# DSPy's registry leaves these to its adapters.
_HOMES = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com/v1",
    "gemini": "https://generativelanguage.googleapis.com/v1beta",
}
# Their own clients take a bare host and add this, so that is what people write.
_API_PATHS = {"ollama": "/v1", "anthropic": "/v1", "gemini": "/v1beta"}


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    """As the provider names it."""
    route: str
    """The provider in DSPy's registry whose form of request is sent, or `THROUGH_DSPY`."""
    url: str | None
    """Where the config or the environment moves it. None is the provider's own address."""
    url_variable: str | None
    home: str | None
    """The provider's own address, if it has one for all of its users."""
    usual_keys: tuple[str, ...]
    """The variables in which the provider's key is usually kept."""
    config: ModelConfig

    @classmethod
    def of(cls, config: ModelConfig, *, is_users_lm: bool = False) -> "Endpoint":
        """Raises `InputError` for a model that DSPy could not serve."""
        resolution = _resolved(config.model, "auto")
        if resolution:
            provider, model = resolution.provider, resolution.model
            definition = lookup(provider)
        else:
            provider, _, model = config.model.partition("/")
            definition = None
            if not (is_users_lm or (model and (config.price or catalog.has_provider(provider)))):
                raise InputError(
                    f"unknown model {config.model!r}: give a name from abduce.toml, or "
                    "PROVIDER/MODEL with openai, anthropic, gemini, openrouter, ollama_chat, "
                    "another provider that DSPy serves or, for any OpenAI-compatible server, "
                    "hosted_vllm with an api_base"
                )
        access = definition and definition.access
        url, variable = (config.api_base, None) if config.api_base else _moved(config, provider)
        is_ours = not is_users_lm and definition and _has_client(definition)
        if is_ours and access.host and not url:
            url, variable = _azure_endpoint(access.host, config.model)
        keys = (*access.env_keys,) if access else ()
        return cls(
            provider=provider,
            model=model,
            route=_route(config, provider, model, url) if is_ours else THROUGH_DSPY,
            url=url,
            url_variable=variable,
            home=_HOMES.get(provider.removesuffix("-chat"), access and access.base_url),
            usual_keys=(*keys, "AZURE_API_KEY") if provider.startswith("azure") else keys,
            config=config,
        )

    @property
    def dialect(self) -> str:
        return self.route if self.route == THROUGH_DSPY else str(lookup(self.route).dialect)

    @property
    def base_url(self) -> str | None:
        url = self.url
        return url + _API_PATHS.get(self.route, "") if url and not urlsplit(url).path else url

    @property
    def address(self) -> str:
        """For people to read."""
        return self.base_url or self.home or f"{self.provider}, through DSPy"

    @property
    def is_home(self) -> bool:
        """Whether this is the provider's own address."""
        if not self.url:
            return True
        return bool(self.home) and urlsplit(self.url)[:2] == urlsplit(self.home or "")[:2]

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url or self.home or "").hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host == "localhost"
        return address.is_loopback or address.is_unspecified

    @property
    def may_use_proxy(self) -> bool:
        """Only TLS keeps the key from a proxy, and a proxy has no business with a local model."""
        return not self.is_local and urlsplit(self.url or "https:").scheme == "https"

    @property
    def key_variables(self) -> tuple[str, ...]:
        """The usual key follows an address from the environment, but none from a config."""
        if self.config.api_key_env:
            return (self.config.api_key_env,)
        # DSPy finds a cloud's credentials itself, and they need not be a key.
        return () if self.config.api_base or self.route == THROUGH_DSPY else self.usual_keys

    def key(self) -> str | None:
        """The API key, if this endpoint is to get one. Raises `InputError` if it is not set."""
        variables = self.key_variables
        key = next(filter(None, map(_secret, variables)), None)
        if variables and not key and (self.config.api_key_env or not self.is_local):
            raise InputError(f"{self.config.model} needs a key: set {' or '.join(variables)}")
        return key

    def headers(self) -> dict[str, str]:
        """The config's, with each ${VARIABLE} filled in. Raises `InputError` if one is not set."""

        def filled(found: Any) -> str:
            if not (value := _secret(found[1])):
                raise InputError(f"a header of {self.config.model} needs {found[1]}: set it")
            return value

        return {name: VARIABLE.sub(filled, value) for name, value in self.config.headers.items()}

    def secrets(self) -> list[str]:
        """All that is sent from the environment."""
        return [*filter(None, [self.key(), *map(_secret, self.config.header_variables)])]


def _secret(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"the key in {variable} holds a character that no key has")
    return value


def _resolved(model: str, api: str) -> Any:
    try:
        return LM15Engine(RouterConfig(env={}), model_type=api).resolve(model)
    except LM15Error:
        return None


def _has_client(definition: Any) -> bool:
    """Other clouds sign their requests, and subscriptions log in: DSPy does both."""
    if definition.hosted:
        return bool(definition.id.startswith("azure"))
    return definition.dialect in DIALECTS and definition.access.credential_policy != "oauth"


def _moved(config: ModelConfig, provider: str) -> tuple[str | None, str | None]:
    """The address that the environment gives, as DSPy reads it, and its variable."""
    prefixes = [config.model.partition("/")[0]] if "/" in config.model else []
    prefixes.append(provider.removesuffix("-chat"))
    names = [f"{prefix.upper()}_{end}" for prefix in prefixes for end in ("API_BASE", "BASE_URL")]
    return _first_url(names)


def _azure_endpoint(host: Any, model: str) -> tuple[str | None, str | None]:
    url, variable = _first_url(host.endpoint_env)
    resource = next(setting for setting in host.settings if setting.name == "resource")
    for name in resource.env:
        if not url and (value := os.environ.get(name, "").strip()):
            url, variable = host.base_url.format(resource=value), name
    if not url:
        raise InputError(f"{model} needs an address: set {host.endpoint_env[0]}, or give api_base")
    return url, variable


def _first_url(variables: list[str]) -> tuple[str | None, str | None]:
    for name in variables:
        if url := os.environ.get(name, "").strip():
            try:
                return plain_url(url), name
            except ValueError as error:
                raise InputError(f"{name} {error}") from None
    return None, None


def _route(config: ModelConfig, provider: str, model: str, url: str | None) -> str:
    if config.api:
        if not (resolution := _resolved(config.model, config.api)):
            raise InputError(f"{config.model} has no {config.api} API: leave api out")
        return str(resolution.provider)
    # Servers that borrow OpenAI's prefix for their own models speak plain chat. Many would ignore
    # OpenAI's newer name for the token limit, and so outrun the reservation.
    borrows = provider == "openai" and url and not catalog.abilities(provider, model)
    return "vllm" if borrows else provider
