"""Where a free-form reply keeps its final answer."""

import json
import re

from abduce.tasks.fences import fences

MAX_TAIL = 20_000
"""How much unfenced text at a reply's end is searched."""

_LABEL = re.compile(r"\b(?:answer|output|result)(?:\**:| is\b\**:?)", re.IGNORECASE)


def ending(reply: str) -> tuple[str | None, list[str]]:
    """The last fenced block that is not a program, and the lines of text after it."""
    blocks = [block for block in fences(reply) if block.language not in ("python", "py")]
    tail = reply[blocks[-1].end if blocks else 0 :][-MAX_TAIL:]
    lines = [line.strip() for line in tail.split("\n") if line.strip()]
    return blocks[-1].body if blocks else None, lines


def stated_answer(line: str) -> str:
    """What follows "Answer:" or the like; with no such label, the line itself."""
    *label, rest = _LABEL.split(line, maxsplit=1)
    return rest.strip(" *") if label and not line.startswith('"') else line


def wrapped_answer(text: str) -> object:
    """The value in a JSON object such as {"Rule": "…", "Output": "x"}; None for any other text."""
    try:
        wrapper = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    fields = wrapper.items() if isinstance(wrapper, dict) else ()
    return next((value for key, value in fields if _LABEL.search(f"{key}:")), None)
