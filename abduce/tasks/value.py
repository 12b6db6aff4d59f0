"""The value kind: any JSON to any JSON."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress

from abduce.tasks.endings import ending, stated_answer
from abduce.tasks.kind import Kind, Value

MAX_DEPTH = 64

_VALUE_START = re.compile(r'[\[{]|(?<!\\)"|(?<![\w.])-?\d|\b(?:true|false|null)\b')


class ValueKind(Kind):
    name = "value"
    introduction = "Inputs and outputs are JSON values."
    answer_format = "JSON in a fenced block"

    def claims(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> bool:
        return True

    def output_fault(self, value: Value) -> str | None:
        return json_fault(value)

    def signature(self, example_input: Value) -> str:
        return "def transform(value)"

    def takes(self, inputs: Sequence[Value]) -> str:
        types = set(map(type, inputs))
        return "a number" if types <= {int, float} else "text" if types == {str} else "JSON"

    def read(self, reply: str) -> Value:
        block, lines = ending(reply)
        for line in reversed(lines) if block is not None else []:
            with suppress(ValueError, RecursionError):
                if not json_fault(value := json.loads(stated_answer(line).removesuffix("."))):
                    return value
        text = "\n".join(lines) if block is None else block
        decoder, found, position = json.JSONDecoder(), [], 0
        while start := _VALUE_START.search(text, position):
            try:
                value, position = decoder.raw_decode(text, start.start())
            except RecursionError:
                raise ValueError("the reply's value is nested too deeply") from None
            except ValueError as error:
                if block is not None:
                    raise ValueError("the reply's last block is not JSON") from None
                position = max(start.end(), getattr(error, "pos", len(text)))
            else:
                found = [value]
        if not found or json_fault(found[0]):
            raise ValueError("the reply holds no JSON value")
        return found[0]

    def key(self, value: Value) -> str:
        return json.dumps(_rounded(value), sort_keys=True, separators=(",", ":"))


def json_fault(value: Value, depth: int = 0) -> str | None:
    if depth > MAX_DEPTH:
        return f"is nested more than {MAX_DEPTH} deep"
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            return "has a key that is not a string"
        value = list(value.values())
    if isinstance(value, list):
        return next(filter(None, (json_fault(item, depth + 1) for item in value)), None)
    if isinstance(value, float) and not math.isfinite(value):
        return f"holds {value}, which JSON does not allow"
    if value is None or isinstance(value, str | int | float):
        return None
    return f"holds a {type(value).__name__}, which is not JSON"


def _rounded(value: Value) -> Value:
    """2.0 is 2, and 0.1 + 0.2 is 0.3: arithmetic noise does not make another answer."""
    if isinstance(value, float):
        near = value if value.is_integer() else float(f"{value:.14g}")
        return int(near) if near.is_integer() else near
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return value
