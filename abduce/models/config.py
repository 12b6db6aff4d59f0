"""abduce.toml: which models there are, and which role each plays."""

import re
from pathlib import Path
from typing import Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    field_validator,
    model_validator,
)

from abduce.cache import cache_dir, digest
from abduce.tasks.files import read_limited
from abduce.tasks.settings import MAX_TOML_BYTES, Settings, read_toml, validated
from abduce.tasks.writing import write_atomically

DEFAULT_PATH = Path("abduce.toml")
ROLES = ("default", "propose", "summarize", "implement", "repair", "judge", "reflect")

Effort = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)

VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[A-Za-z0-9_-]+")
# Fields of a request's body, in any provider's spelling.
_OUR_FIELDS = re.compile(
    r"models?|messages|input|contents|stream|tools|n|best_of|candidate_?count"
    r"|max_?(output_?|completion_?)?tokens",
    re.I,
)
_PRICED_FIELDS = re.compile(r"service_?tier|speed|inference_geo", re.I)


class Price(Settings):
    """USD per million tokens. Reasoning tokens are output."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class ModelConfig(Settings):
    """Whatever is left out comes from the bundled tables of models, or is a safe default."""

    model: str = Field(min_length=1)
    api_base: str | None = None
    api_key_env: str | None = None
    api: Literal["chat", "responses"] | None = None
    price: Price | None = None
    max_tokens: PositiveInt | None = None
    context: PositiveInt | None = None
    vision: bool | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    reasoning_effort: Effort | None = None
    flex: bool = False
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    headers: dict[str, str] = Field(default_factory=dict)
    concurrency: int = Field(default=32, ge=1, le=1024)
    requests_per_minute: PositiveFloat | None = None
    retries: int = Field(default=7, ge=0, le=20)
    timeout: PositiveFloat | None = None
    stream: bool | None = None

    @property
    def header_variables(self) -> list[str]:
        return VARIABLE.findall(" ".join(self.headers.values()))

    @field_validator("api_base")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        return None if url is None else plain_url(url)

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not (name.isidentifier() and name == name.upper()):
            raise ValueError("must be an environment variable's name in capitals, not the key")
        return name

    @field_validator("headers")
    @classmethod
    def _plain_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise ValueError("each must have a plain name, and a value of one ASCII line")
            if name.lower() in ("host", "content-length", "transfer-encoding"):
                raise ValueError(f"{name} cannot be set")
        return headers

    @model_validator(mode="after")
    def _extra_body_keeps_to_the_cap(self) -> Self:
        nested = [self.extra_body.get(key) for key in ("generationConfig", "generation_config")]
        for table in (self.extra_body, *nested):
            for name in table if isinstance(table, dict) else []:
                if _OUR_FIELDS.fullmatch(name):
                    raise ValueError(f"extra_body cannot set {name}: the budget relies on it")
                if _PRICED_FIELDS.fullmatch(name) and not self.price:
                    raise ValueError(f"extra_body sets {name}, so give the price that it has")
        return self

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


class Config(Settings):
    models: dict[str, ModelConfig] = Field(default_factory=dict)
    roles: dict[str, str] = Field(default_factory=dict)
    _path: Path | None = PrivateAttr(None)
    _approval: Path | None = PrivateAttr(None)

    @property
    def path(self) -> Path | None:
        """The file that it was read from."""
        return self._path

    @property
    def is_trusted(self) -> bool:
        """False for a file that was found and not named, until its very content is approved."""
        return self._approval is None or self._approval.exists()

    def set_trusted(self, trusted: bool) -> None:
        if self._approval and trusted:
            write_atomically(self._approval, f"{self._path}\n")
        elif self._approval:
            self._approval.unlink(missing_ok=True)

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
    file = Path(path or DEFAULT_PATH)
    config = validated(Config, read_toml(file), str(file))
    config._path = file.absolute()
    if not path:
        content = read_limited(file, MAX_TOML_BYTES).hex(), config.model_dump(exclude_unset=True)
        config._approval = cache_dir() / "trusted" / digest(str(config.path), *content)
    return config


def plain_url(url: str) -> str:
    parts = urlsplit(url := url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be a URL such as http://127.0.0.1:8000/v1")
    if not (url.isascii() and url.isprintable()) or " " in url:
        raise ValueError("must be plain ASCII with no spaces")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise ValueError("must hold no password or query: name the key with api_key_env")
    return url.rstrip("/")
