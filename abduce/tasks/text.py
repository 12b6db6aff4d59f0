"""The text kind: a string, or a row of strings, to a string."""

import json
import re
from collections.abc import Sequence

from abduce.tasks.endings import MAX_TAIL, ending, stated_answer, wrapped_answer
from abduce.tasks.kind import Kind, Value

_QUOTED = re.compile(r'(?<!\\)"(?:[^"\\\n]|\\.)*+"')
_LABELLED_BLOCK = re.compile(
    r'(?:\{\s*+")?(?:rule|output|answer|(?:test )?input)"?:', re.IGNORECASE
)
_RULE_LABEL = re.compile(r"^rule:", re.IGNORECASE | re.MULTILINE)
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
        if (stated := _last_stated(lines)) is not None:
            return stated
        if block is not None:
            return _in_block(block, reply)
        *earlier, last = lines or [""]
        if quoted_values := _QUOTED.findall(last):
            return _unquoted(quoted_values[-1])
        if backticked := _BACKTICKED.findall(last):
            return backticked[-1]
        bare = stated_answer(last)
        if bare and "```" not in bare and (bare != last or not earlier or earlier[-1][-1] == ":"):
            return bare
        raise ValueError("the reply does not end with an answer")


def _last_stated(lines: Sequence[str]) -> str | None:
    """The last line that is a quoted text, with or without a label such as "Output:"."""
    for line in reversed(lines):
        if _QUOTED.fullmatch(stated := stated_answer(line.strip()).removesuffix(".")):
            return _unquoted(stated)
    return None


def _in_block(block: str, reply: str) -> str:
    """Small models put labels and JSON objects around the text that was asked for."""
    text = block.strip()
    if _QUOTED.fullmatch(text):
        return _unquoted(text)
    if isinstance(wrapped := wrapped_answer(text), str):
        return wrapped
    if not _LABELLED_BLOCK.match(text):
        return block
    # What they quote after "Rule:" is often the input, so a stated output comes first.
    outputs = [line for line in reply[-MAX_TAIL:].split("\n") if stated_answer(line) != line]
    for lines in (outputs, _RULE_LABEL.sub("", text).split("\n")):
        if (stated := _last_stated(lines)) is not None:
            return stated
    if (last := text.rpartition("\n")[2]) != (bare := stated_answer(last)) and bare:
        return bare
    raise ValueError("the reply's last block holds no answer")


def _unquoted(text: str) -> str:
    if _QUOTED.fullmatch(text.strip()):
        try:
            return str(json.loads(text, strict=False))
        except ValueError:
            return text.strip()[1:-1]
    return text
