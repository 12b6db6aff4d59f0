"""Calls a program's function and words its results and errors. It confines nothing."""

import json
import re
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from json.encoder import encode_basestring
from types import CodeType, ModuleType
from typing import Any

FILENAME = "<program>"
MAX_MESSAGE = 300
MAX_LINE = 160
MAX_CELLS = 2**22


class UnusableError(Exception):
    """The program has no function, or that returned something other than JSON."""


class Program:
    def __init__(self, source: str, as_array: bool) -> None:
        self.source = source
        self.as_array = as_array
        self.function: Callable[[Any], Any] | None = None

    def load(self) -> Callable[[Any], Any]:
        """Executes the source in new globals, and returns its function."""
        namespace = self.new_globals("__program__")
        exec(self._code, namespace)
        if not callable(function := namespace.get("transform") or namespace.get(self._entry)):
            raise UnusableError("The program defines no function named transform.")
        self.function = function
        return function  # type: ignore[no-any-return]

    def new_globals(self, name: str) -> dict[str, Any]:
        """Also resets the random generators, so that a program gives the same result each time."""
        module = sys.modules[name] = ModuleType(name)  # Where dataclasses looks for it.
        if self._uses_np:
            import numpy

            vars(module)["np"] = numpy
        if "random" in self.source:
            for generator in filter(None, map(sys.modules.get, ("random", "numpy.random"))):
                generator.seed(0)
        return vars(module)

    def argument(self, value: Any) -> Any:
        if not self.as_array:
            return value
        import numpy

        return numpy.array(value)

    def answer(self, inputs: Sequence[Any]) -> bytes:
        """A line of JSON: the values, and the errors by position. Raises only `MemoryError`."""
        parts: list[str] = []
        errors = {}
        function, as_array, quote = self.function, self.as_array, encode_basestring
        for value in inputs:
            try:
                function = function or self.load()
                result = function(self.argument(value) if as_array else value)
                parts.append(quote(result) if type(result) is str else _encode(result))
            except MemoryError:
                raise
            except BaseException as error:
                errors[len(parts)] = self.describe(error)
                parts.append("null")
        return f"[[{','.join(parts)}],{json.dumps(errors)}]\n".encode(errors="backslashreplace")

    def describe(self, error: BaseException) -> str:
        """The error's type and message, and the innermost line of the program that led to it."""
        if isinstance(error, UnusableError):
            return str(error)
        message, number = str(error), None
        if isinstance(error, SyntaxError) and error.filename == FILENAME:
            message, number = error.msg, error.lineno
        frame = error.__traceback__
        while frame:
            if frame.tb_frame.f_code.co_filename == FILENAME:
                number = frame.tb_lineno
            frame = frame.tb_next
        text = f"{type(error).__name__}: {message[:MAX_MESSAGE]}".removesuffix(": ")
        if number and number <= len(self._lines):
            text += f"\nline {number}: {self._lines[number - 1].strip()[:MAX_LINE]}"
        return text.encode(errors="backslashreplace").decode()

    @cached_property
    def _code(self) -> CodeType:
        return compile(self.source, FILENAME, "exec", dont_inherit=True)

    @cached_property
    def _entry(self) -> str:
        return _main_function(self._code) or "transform"

    @cached_property
    def _uses_np(self) -> bool:
        return bool(_NP.search(self.source))

    @cached_property
    def _lines(self) -> list[str]:
        return _NEWLINE.split(self.source)


def entry_point(program: str) -> str | None:
    """The name of the function that the sandbox calls. The program is compiled but not run."""
    try:
        code = Program(program, as_array=False)._code
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return "transform" if "transform" in code.co_names else _main_function(code)


def _main_function(module: CodeType) -> str | None:
    # Callers that take no argument are left out: they are tests, or a `main`.
    functions = [code for code in _children(module) if code.co_argcount and code.co_name[0] != "<"]
    called = {name for code in functions for name in _names(code) - {code.co_name}}

    def rank(code: CodeType) -> tuple[bool, bool, bool, int]:
        named = code.co_name.startswith(("transform", "solve"))
        return code.co_name not in called, named, code.co_argcount == 1, code.co_firstlineno

    return max(functions, key=rank).co_name if functions else None


def _children(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*map(_names, _children(code)))


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"it holds a {type(value).__name__}")
    if getattr(value, "size", 0) > MAX_CELLS:
        raise UnusableError(f"Too large: the result has {value.size:,} cells.")
    return value.tolist()


def _plain_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key.item() if hasattr(key, "item") else key: _plain_keys(item)
            for key, item in value.items()
        }
    return list(map(_plain_keys, value)) if isinstance(value, list | tuple) else value


def _encode(value: Any) -> str:
    try:
        try:
            return _ENCODER.encode(value)
        except TypeError:  # The encoder does not offer NumPy keys to its `default`.
            return _ENCODER.encode(_plain_keys(value))
    except (TypeError, ValueError, RecursionError) as error:
        raise UnusableError(f"Bad result: it is not JSON: {error}.") from None


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
)
_NP = re.compile(r"\bnp\b")
_NEWLINE = re.compile(r"\r\n?|\n")
