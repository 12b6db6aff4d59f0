"""TOML files checked against a pydantic model, with errors that a person can act on."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from abduce.errors import InputError
from abduce.tasks.files import read_limited

MAX_TOML_BYTES = 2**20


class Settings(BaseModel):
    """Refuses unknown keys, so that a misspelt limit is never silently no limit."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        _KNOWN_KEYS.update(field.alias or name for name, field in cls.model_fields.items())


_KNOWN_KEYS: set[str] = set()
M = TypeVar("M", bound=BaseModel)


def added(default: Any) -> Any:
    """An option that earlier releases lack. It is not written out while it has its default, so
    that what they stored keeps its digest, and with it its budget and its progress.
    """
    return Field(default=default, exclude_if=lambda value: value == default)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_limited(path, MAX_TOML_BYTES).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, which TOML requires") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None


def validated(model: type[M], data: Any, where: str) -> M:
    """`data` as a `model`, or an `InputError` for its first fault. Values are never echoed."""
    try:
        return model.model_validate(data)
    except ValidationError as invalid:
        faults = invalid.errors()
    # A misspelt key also shows as a missing one; the misspelling is the cause.
    fault = next((item for item in faults if item["type"] == "extra_forbidden"), faults[0])
    path = [f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]]
    place = "".join(path).lstrip(".")
    if fault["type"] == "extra_forbidden":
        close = difflib.get_close_matches(
            str(fault["loc"][-1]), _KNOWN_KEYS - {fault["loc"][-1]}, 1
        )
        hint = f" (did you mean {close[0]}?)" if close else ""
        raise InputError(f"{where}: unknown key {place}{hint}")
    message = fault["msg"].removeprefix("Value error, ")
    raise InputError(": ".join(filter(None, [where, place, message])))
