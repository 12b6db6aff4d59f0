"""abduce.toml: which models there are, and which role each plays."""

from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, PositiveInt, field_validator, model_validator

from abduce.tasks.settings import Settings, read_toml, validated

DEFAULT_PATH = Path("abduce.toml")
ROLES = ("default", "propose", "summarize", "implement", "repair", "judge", "reflect")


class Price(Settings):
    """USD per million tokens. Reasoning tokens are output."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class ModelConfig(Settings):
    """Whatever is left out comes from DSPy's table of models, or is a safe default."""

    model: str = Field(min_length=1)
    api_base: str | None = None
    api_key_env: str | None = None
    api: Literal["chat", "responses"] | None = None
    price: Price | None = None
    max_tokens: PositiveInt | None = None
    context: PositiveInt | None = None
    vision: bool | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    reasoning_effort: Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"] | None = (
        None
    )
    concurrency: int = Field(default=32, ge=1, le=1024)
    retries: int = Field(default=7, ge=0, le=20)
    timeout: float = Field(default=3600, gt=0)
    stream: bool | None = None

    @field_validator("api_base")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url := url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be a URL such as http://127.0.0.1:8000/v1")
        if not (url.isascii() and url.isprintable()) or " " in url:
            raise ValueError("must be plain ASCII with no spaces")
        if parts.username or parts.password or parts.query or parts.fragment:
            raise ValueError("must hold no password or query: name the key with api_key_env")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not (name.isidentifier() and name == name.upper()):
            raise ValueError("must be an environment variable's name in capitals, not the key")
        return name


class Config(Settings):
    models: dict[str, ModelConfig] = Field(default_factory=dict)
    roles: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _known_roles(self) -> Self:
        for role, name in self.roles.items():
            if role not in ROLES:
                raise ValueError(f"unknown key roles.{role}: the roles are {', '.join(ROLES)}")
            if name not in self.models and "/" not in name:
                raise ValueError(f"roles.{role} names {name!r}, but there is no [models.{name}]")
        return self


def load_config(path: Path | str | None = None) -> Config:
    """The named file; else ./abduce.toml if there is one; else no models."""
    if path is None and not DEFAULT_PATH.exists():
        return Config()
    path = Path(path or DEFAULT_PATH)
    return validated(Config, read_toml(path), str(path))
