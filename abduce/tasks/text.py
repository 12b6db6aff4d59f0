"""The text kind: a string, or a row of strings, to a string."""

import json
import re
from collections.abc import Sequence

from abduce.tasks.fences import fences
from abduce.tasks.kind import Kind, Value

_QUOTED = re.compile(r'(?<!\\)"(?:[^"\\\n]|\\.)*+"')
_BACKTICKED = re.compile(r"`([^`\n]+)`")
_ANSWER_LABEL = re.compile(r"\b(?:answer|output|result)(?: is)?\**:\**", re.IGNORECASE)
MAX_TAIL = 20_000
"""How much of an unfenced reply's end is searched for its answer."""


class TextKind(Kind):
    name = "text"
    introduction = "Inputs and outputs are text, written as JSON so that every space shows."
    answer_format = "a JSON string, in its double quotes, in a fenced block"

    def claims(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> bool:
        return not any(map(self.output_fault, outputs)) and not any(
            self.input_fault(value, inputs[0]) for value in inputs
        )

    def output_fault(self, value: Value) -> str | None:
        return None if isinstance(value, str) else "is not a string"

    def input_fault(self, value: Value, first: Value) -> str | None:
        if not isinstance(first, list):
            return self.output_fault(value)
        is_row = isinstance(value, list) and all(isinstance(cell, str) for cell in value)
        if is_row and len(value) == len(first) > 0:
            return None
        return f"is not a row of {len(first)} strings"

    def signature(self, example_input: Value) -> str:
        argument = "row: list[str]" if isinstance(example_input, list) else "text: str"
        return f"def transform({argument}) -> str"

    def takes(self, inputs: Sequence[Value]) -> str:
        return f"a row of {len(inputs[0])} texts" if isinstance(inputs[0], list) else "text"

    def read(self, reply: str) -> Value:
        if blocks := [block for block in fences(reply) if block.language not in ("python", "py")]:
            return _unquoted(blocks[-1].body)
        lines = [line.strip() for line in reply[-MAX_TAIL:].split("\n") if line.strip()]
        for at in reversed(range(len(lines))):
            *label, rest = _ANSWER_LABEL.split(lines[at])
            is_last = at == len(lines) - 1
            # Before a closing remark, only what is set out as the answer counts.
            if not (is_last or label or _QUOTED.fullmatch(rest)):
                continue
            if quoted := _QUOTED.findall(rest):
                return _unquoted(quoted[-1])
            if backticked := _BACKTICKED.findall(rest):
                return backticked[-1]
            if rest.strip() and (label or len(lines) == 1 or lines[at - 1].endswith(":")):
                return rest.strip().removeprefix("**").removesuffix("**")
        raise ValueError("the reply does not end with an answer")


def _unquoted(text: str) -> str:
    if _QUOTED.fullmatch(text.strip()):
        try:
            return str(json.loads(text, strict=False))
        except ValueError:
            return text.strip()[1:-1]
    return text
