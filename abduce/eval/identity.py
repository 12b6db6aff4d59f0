"""Names a user's program or metric by what it is made of, so that two are never taken for one."""

import inspect
from collections.abc import Mapping
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType
from typing import Any

from pydantic import BaseModel

from abduce.cache import digest

_PLAIN = str, int, float, bool, bytes, PurePath, type(None)
_LIBRARIES = {"abduce", "builtins", "dspy", "pydantic"}
"""Their code changes only with their versions."""
_NOT_SETTINGS = {"runtime", "history", "traces", "train", "callbacks", "stage", "seen"}
"""Attributes of DSPy's modules and of abduce's that differ between two runs of one program."""


def identity(thing: object) -> str:
    """The same in every process for a function or object with the same code and settings.

    It covers code, signatures, demos, public attributes, and the constants and functions that the
    code refers to. It cannot see a file that the code reads, or a list or dict that it shares.
    """
    return digest(_described(thing, ()))


def _described(thing: Any, parents: tuple[int, ...]) -> Any:
    if isinstance(thing, _PLAIN):
        return repr(thing)
    if id(thing) in parents:
        return "itself"
    inner = partial(_described, parents=(*parents, id(thing)))
    if isinstance(thing, list | tuple):
        return [*map(inner, thing)]
    if isinstance(thing, set | frozenset):
        return sorted(digest(inner(item)) for item in thing)
    return inner(_parts(thing)) if not isinstance(thing, Mapping) else inner([*thing.items()])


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
    attributes = getattr(thing, "__dict__", {})
    names = [name for name in attributes if name not in _NOT_SETTINGS and name[0] != "_"]
    return type(thing), {name: attributes[name] for name in sorted(names)}


def _function_parts(function: FunctionType) -> Any:
    function = inspect.unwrap(function)
    if _is_library(function) or not isinstance(function, FunctionType):
        return function.__name__
    used = inspect.getclosurevars(function)
    referred = {
        name: value
        for name, value in sorted({**used.globals, **used.nonlocals}.items())
        if isinstance(value, (*_PLAIN, tuple))
        or (isinstance(value, FunctionType) and value.__module__ == function.__module__)
    }
    return function.__code__, function.__defaults__, function.__kwdefaults__, referred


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
