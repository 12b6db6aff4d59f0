"""Output fields that a user adds to a signature, such as the reasoning of `dspy.ChainOfThought`.

Each is asked for and read as a labelled paragraph, before the output that the step wants.
"""

import inspect
import re
from typing import Any

import dspy

from abduce.dspy_private import parse_value


def described(name: str, field: Any) -> str:
    """A field's `desc`. DSPy fills in a placeholder where there is none."""
    text: str = field.json_schema_extra["desc"]
    return "" if text == f"${{{name}}}" else text


def request(fields: dict[str, Any]) -> str:
    if not fields:
        return ""
    lines = [f"{name}: {_wanted(name, field)}" for name, field in fields.items()]
    return "\n".join(["Begin with these paragraphs, each starting with its label:", *lines])


def written(fields: dict[str, Any], demo: Any) -> list[str]:
    return [f"{name}: {demo[name]}" for name in fields if demo.get(name) is not None]


def read(fields: dict[str, Any], reply: str) -> dict[str, Any]:
    """A field that is missing or unreadable is None, since the rest of the reply is still good."""
    labels = "|".join(map(re.escape, fields))
    values = {}
    for name, field in fields.items():
        label = rf"^[*#\s]*+{re.escape(name)}\**+:[* \t]*+"
        gap = "\n\n" if _is_text(field) else "\n"
        end = rf"(?={gap}|\n```|\n[*#\s]*+(?:{labels}|rule)\**+:|\Z)"
        found = re.search(f"{label}(.*?){end}", reply, re.IGNORECASE | re.MULTILINE | re.DOTALL)
        try:
            values[name] = found and parse_value(found[1].strip(), field.annotation)
        except ValueError:
            values[name] = None
    return values


def _is_text(field: Any) -> bool:
    return field.annotation in (str, dspy.Reasoning)


def _wanted(name: str, field: Any) -> str:
    if _is_text(field):
        return described(name, field) or "…"
    type_name = inspect.formatannotation(field.annotation)
    return f"{described(name, field)} (one line, of type {type_name})".strip()
