"""SyGuS problems given by examples, in the syntax of version 1 or 2. The grammar is not used."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

from abduce.errors import InputError
from abduce.tasks import Value
from abduce.tasks.value import MAX_DEPTH

Expression: TypeAlias = str | list["Expression"]

_TOKEN = re.compile(r'\s++|;[^\n]*+|([()]|"(?:[^"]|"")*+"|\|[^|]*+\||[^\s()";|]++)|(.)', re.DOTALL)
# SMT-LIB's theory of strings has these escapes and no others: a backslash is itself.
_ESCAPE = re.compile(r"\\u(?:\{([0-2]?[0-9a-fA-F]{1,4})\}|([0-9a-fA-F]{4}))")
_INTEGER = re.compile(r"-?[0-9]{1,100}")
_BIT_VECTOR = re.compile(r"#x[0-9a-fA-F]{1,100}|#b[01]{1,400}")


def parse_sygus(text: str) -> dict[str, Any]:
    """The problem as a task file's JSON: each distinct example once, and no tests.

    Several arguments make a row. Raises `InputError` for a constraint that is not an example.
    """
    commands = list(_commands(text))
    functions = [command[1:2] for _, command in commands if command[:1] == ["synth-fun"]]
    if len(functions) != 1:
        raise InputError(f"a SyGuS task has one synth-fun, and this has {len(functions)}")
    examples: dict[str, dict[str, Value]] = {}
    for line, command in commands:
        if command[:1] == ["constraint"]:
            try:
                example = _example(command, functions[0])
            except ValueError:
                raise InputError(
                    f"line {line}: only examples can be read, "
                    'such as (constraint (= (f "input") "output"))'
                ) from None
            examples.setdefault(repr(example), example)
    return {"train": list(examples.values())}


def _commands(text: str) -> Iterator[tuple[int, list[Expression]]]:
    """Each top-level list, with the line that it starts on."""
    unclosed: list[list[Expression]] = []
    line = start = 1
    for match in _TOKEN.finditer(text):
        token = match[1]
        if match[2]:
            raise InputError(f"line {line}: a {match[2]} is never closed")
        if token == "(":
            start = start if unclosed else line
            unclosed.append([])
            if len(unclosed) > MAX_DEPTH:
                raise InputError(f"line {line} is nested more than {MAX_DEPTH} deep")
        elif token and not unclosed:
            raise InputError(f"line {line}: {token[:40]} stands outside any command")
        elif token == ")" and len(unclosed) == 1:
            yield start, unclosed.pop()
        elif token:
            item = unclosed.pop() if token == ")" else token
            unclosed[-1].append(item)
        line += match[0].count("\n")
    if unclosed:
        raise InputError(f"line {start}: a ( is never closed")


def _example(constraint: list[Expression], function: list[Expression]) -> dict[str, Value]:
    match constraint:
        case [_, ["=", left, right]]:
            for call, output in ((left, right), (right, left)):
                if isinstance(call, list) and call[:1] == function and call[1:]:
                    row = [_literal(argument) for argument in call[1:]]
                    return {"input": row if row[1:] else row[0], "output": _literal(output)}
    raise ValueError


def _literal(expression: Expression) -> Value:
    match expression:
        case "true" | "false":
            return expression == "true"
        case ["-", str(number)] if _INTEGER.fullmatch(number):
            return -int(number)
        case str(number) if _INTEGER.fullmatch(number):
            return int(number)
        case str(bits) if _BIT_VECTOR.fullmatch(bits):
            return int("0" + bits[1:], 0)
        case str(quoted) if quoted.startswith('"'):
            text = quoted[1:-1].replace('""', '"')
            return _ESCAPE.sub(lambda code: chr(int(code[1] or code[2], 16)), text)
    raise ValueError
