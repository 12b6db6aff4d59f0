"""Asks for the outputs of several inputs at once, and reads them from numbered lines."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, Self

import dspy
from pydantic import BaseModel

from abduce.signatures import reading
from abduce.tasks import Kind, Task, Value
from abduce.tasks.fences import fenced, fences

_NUMBER = re.compile(r"^[-*` \t]*+(\d{1,4})[.:)](?!\d)[*` \t]*+", re.MULTILINE)
_ARROW = re.compile(r"[` \t]*+(?:->|=>|→)[` \t]*+")
_LINE_END = re.compile(r"[*`,; \t\r]*+(?:$|#|//)", re.MULTILINE)


def fits_a_line(kind: Kind) -> bool:
    """Whether its values are written as one line of JSON, so that many can share a reply."""
    return kind.name in ("text", "value")


def numbered(kind: Kind, values: Iterable[Value]) -> str:
    return lines(kind, dict(enumerate(values, 1)))


def lines(kind: Kind, values: Mapping[int, Value]) -> str:
    return "\n".join(f"{number}. {kind.show(value)}" for number, value in values.items())


def line_format(kind: Kind) -> str:
    written = "a JSON string in its double quotes" if kind.name == "text" else "JSON"
    return f"its number, a full stop, and its output as {written}"


def read_lines(text: str, kind: Kind) -> dict[int, Value]:
    """The values on lines such as `2. "out"` or `2. "in" -> "out"`. Other lines are skipped."""
    decoder, found, end = json.JSONDecoder(), {}, 0
    while number := _NUMBER.search(text, end):
        try:
            value, end = decoder.raw_decode(text, number.end())
            if arrow := _ARROW.match(text, end):
                value, end = decoder.raw_decode(text, arrow.end())
        except (ValueError, RecursionError):
            end = number.end()
            continue
        if _LINE_END.match(text, end) and not kind.output_fault(value):
            found[int(number[1])] = value
    return found


class Answers(BaseModel):
    outputs: dict[int, Any]
    """By the inputs' numbers, from 1. Some may be missing."""
    rule: str = ""

    @staticmethod
    def request(task: Task) -> str:
        return (
            'End with a paragraph that starts "Rule:" and states the rule, then one fenced block '
            f"with a line for each test input: {line_format(task.kind)}."
        )

    @classmethod
    def read(cls, reply: str, kind: Kind) -> Self:
        blocks = [block.body for block in fences(reply) if block.language not in ("python", "py")]
        if not (outputs := read_lines(blocks[-1] if blocks else reply, kind)):
            raise ValueError("the reply holds no numbered outputs")
        return cls(outputs=outputs, rule=reading.labelled_rule(reply) or reading.prose(reply))

    @property
    def values(self) -> list[Value]:
        return list(self.outputs.values())

    def reply(self, kind: Kind) -> str:
        return (f"Rule: {self.rule}\n\n" if self.rule else "") + fenced(lines(kind, self.outputs))


class AnswerAllSignature(dspy.Signature):
    """Work out the one rule that fits the examples and suits all of these inputs. Give the output
    for each test input."""

    puzzle: str = dspy.InputField()
    others: str = dspy.InputField(desc="Other inputs, which need no answer", default="")
    tests: str = dspy.InputField(desc="Test inputs")
    advice: str = dspy.InputField(desc="Advice", default="")
    answers: Answers = dspy.OutputField()
