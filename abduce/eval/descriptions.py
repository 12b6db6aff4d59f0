"""Rules that people wrote for a data set's tasks, such as LARC's."""

from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.tasks.files import folded_keys
from abduce.tasks.jsonl import read_jsonl

_LARC_PARTS = ("input_description", "grid_description", "output_description")


def read_descriptions(path: Path | str) -> dict[str, tuple[str, ...]]:
    """From JSON Lines of {"task": id, "descriptions": [text, or LARC's object, …]}.

    A task gets one rule: the one that most people built the right output from, else the first.
    """
    rules: dict[str, tuple[str, ...]] = {}
    for where, line in read_jsonl(Path(path)):
        row = folded_keys(line) if isinstance(line, dict) else {}
        id, given = row.get("task", row.get("id")), row.get("descriptions")
        if id is None or not isinstance(given, list):
            raise InputError(f'{where} must be an object with "task" and a list of "descriptions"')
        described = [_described(folded_keys(item), where) for item in given]
        if described:
            rules[str(id)] = (max(described, key=lambda pair: pair[0])[1],)
    return rules


def _described(item: Any, where: str) -> tuple[int, str]:
    """How many people it led to the right output, and its words."""
    if isinstance(item, str):
        return 0, item
    if not isinstance(item, dict) or not any(item.get(part) for part in _LARC_PARTS):
        raise InputError(f"{where}: a description is text, or has {', '.join(_LARC_PARTS)}")
    # LARC's form joins its prompt to the answer with an ellipsis.
    parts = [str(item.get(part) or "").replace("...", " ", 1).split() for part in _LARC_PARTS]
    builds = item.get("successful_builds")
    return builds if isinstance(builds, int) else 0, "\n".join(" ".join(p) for p in parts if p)
