"""JSON in which every character can be seen."""

import json
import re
from typing import Any

_NOT_PLAIN_ASCII = re.compile(r"[^ -~]")
# Python counts these as printable, but they draw nothing: joiners, fillers and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def visible_json(value: Any) -> str:
    """Letters of any script stay as they are. A no-break space or the like becomes its escape."""
    return _NOT_PLAIN_ASCII.sub(_escaped, json.dumps(value, ensure_ascii=False))


def _escaped(match: re.Match[str]) -> str:
    character = match[0]
    if character.isprintable() and not _BLANK.match(character):
        return character
    return json.dumps(character)[1:-1]
