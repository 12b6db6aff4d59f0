"""The text kind: a string, or a row of strings, to a string."""

import json
import re
from collections.abc import Sequence

from abduce.tasks.endings import ending, stated_answer
from abduce.tasks.kind import Kind, Value

_QUOTED = re.compile(r'(?<!\\)"(?:[^"\\\n]|\\.)*+"')
_BACKTICKED = re.compile(r"`([^`\n]+)`")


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
        block, lines = ending(reply)
        for line in reversed(lines):
            if _QUOTED.fullmatch(stated := stated_answer(line).removesuffix(".")):
                return _unquoted(stated)
        if block is not None:
            return _unquoted(block)
        *earlier, last = lines or [""]
        if quoted_values := _QUOTED.findall(last):
            return _unquoted(quoted_values[-1])
        if backticked := _BACKTICKED.findall(last):
            return backticked[-1]
        bare = stated_answer(last)
        if bare and "```" not in bare and (bare != last or not earlier or earlier[-1][-1] == ":"):
            return bare
        raise ValueError("the reply does not end with an answer")


def _unquoted(text: str) -> str:
    if _QUOTED.fullmatch(text.strip()):
        try:
            return str(json.loads(text, strict=False))
        except ValueError:
            return text.strip()[1:-1]
    return text
