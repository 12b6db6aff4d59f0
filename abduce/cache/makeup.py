"""Names a user's program or metric by what it is made of, so that two are never taken for one."""

import inspect
import re
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType
from typing import Any

from pydantic import BaseModel

from abduce.cache.store import digest

_PLAIN = str, int, float, bool, bytes, PurePath, type(None)
_LIBRARIES = {"abduce", "builtins", "dspy", "pydantic", "typing"}
"""Their code changes only with their versions."""
_NOT_SETTINGS = {"runtime", "history", "callbacks", "seen", "fitted_with"}
"""Attributes of DSPy's modules and of abduce's that differ between two runs of one program."""
_MAX_DEPTH = 64


def makeup(thing: object) -> str:
    """A digest, the same in every process for a function or object with the same code and settings.

    It covers code, signatures, demos, public attributes, and the constants and functions that the
    code refers to. It cannot see a file that the code reads, or a list or dict that it shares.
    """
    return digest(_described(thing, ()))


def _described(thing: Any, parents: tuple[int, ...]) -> Any:
    if isinstance(thing, _PLAIN):
        return repr(thing)
    if id(thing) in parents or len(parents) > _MAX_DEPTH:
        return None
    inner = partial(_described, parents=(*parents, id(thing)))
    if isinstance(thing, list | tuple):
        return [*map(inner, thing)]
    if isinstance(thing, set | frozenset):
        return sorted(digest(inner(item)) for item in thing)
    return inner([*thing.items()] if isinstance(thing, Mapping) else _parts(thing))


def _parts(thing: Any) -> Any:
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_consts, thing.co_names
    if isinstance(thing, FunctionType):
        return _function_parts(thing)
    if isinstance(thing, MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, type):
        return _class_parts(thing)
    if inspect.isroutine(thing) or inspect.ismodule(thing):
        return thing.__name__
    if isinstance(thing, BaseModel):
        return type(thing), dict(thing)
    if hasattr(thing, "toDict"):  # a dspy.Example, as a demo
        return thing.toDict()
    if hasattr(thing, "model_type"):  # a dspy.LM, whose key may change and must not be kept
        return thing.model, [thing.kwargs.get(name) for name in ("temperature", "max_tokens")]
    if hasattr(thing, "tolist"):
        return thing.tolist()
    if isinstance(thing, Enum) or not hasattr(thing, "__dict__"):  # such as a date or a pattern
        return re.sub(" at 0x[0-9a-f]+", "", repr(thing))
    names = {name for name in vars(thing) if name[0] != "_"} - _NOT_SETTINGS
    if "demos" in names:  # a dspy.Predict
        names -= {"stage", "traces", "train"}
    return type(thing), {name: vars(thing)[name] for name in sorted(names)}


def _function_parts(function: FunctionType) -> Any:
    function = inspect.unwrap(function)
    if _is_library(function) or not isinstance(function, FunctionType):
        return function.__name__
    names = _names_in(function.__code__)
    scope = {name: function.__globals__.get(name) for name in names}
    scope |= inspect.getclosurevars(function).nonlocals
    referred = {
        name: value
        for name, value in sorted(scope.items())
        if isinstance(value, (*_PLAIN, tuple, re.Pattern))
        or (isinstance(value, FunctionType | type) and value.__module__ == function.__module__)
    }
    return function.__code__, function.__defaults__, function.__kwdefaults__, referred


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _class_parts(kind: type[Any]) -> Any:
    if issubclass(kind, BaseModel) and hasattr(kind, "instructions"):  # a dspy.Signature
        fields = kind.model_fields.items()
        return kind.instructions, [
            (name, str(field.annotation), field.json_schema_extra) for name, field in fields
        ]
    members = [
        (name, getattr(member, "__func__", member))
        for base in kind.__mro__
        if not _is_library(base)
        for name, member in sorted(vars(base).items())
        if isinstance(member, FunctionType | staticmethod | classmethod)
        or (isinstance(member, _PLAIN) and name[0] != "_")
    ]
    return kind.__name__, members


def _is_library(thing: Any) -> bool:
    return str(thing.__module__).partition(".")[0] in _LIBRARIES
