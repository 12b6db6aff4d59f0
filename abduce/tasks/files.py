"""Task files: {"train": [{"input", "output"}], "test": [{"input"}]}."""

import json
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.tasks.kind import Kind
from abduce.tasks.task import Task, make_task

MAX_FILE_BYTES = 64 * 2**20


def read_task(path: Path, kind: str | None = None) -> Task:
    """The task in a file. Any test outputs in it are left behind."""
    data = read_json(path)
    try:
        return parse_task(data, id=path.stem, kind=kind)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_task(
    data: Any, *, id: str, kind: Kind | str | None = None, allow_contradictions: bool = False
) -> Task:
    if not isinstance(data, dict) or "train" not in (fields := folded_keys(data)):
        raise InputError('a task is a JSON object with a "train" list of examples')
    train, test = fields["train"], fields.get("test") or []
    for name, items in (("train", train), ("test", test)):
        if not isinstance(items, list):
            raise InputError(f'"{name}" must be a list')
    test = [folded_keys(item) for item in test]
    for number, item in enumerate(test, 1):
        if not isinstance(item, dict) or "input" not in item:
            raise InputError(f'test {number} must be an object with an "input"')
    return make_task(
        map(folded_keys, train),
        [item["input"] for item in test],
        kind=kind,
        id=id,
        context=fields.get("context"),
        allow_contradictions=allow_contradictions,
    )


def folded_keys(item: Any) -> Any:
    """An object with its own keys in lower case and trimmed. Anything else is left alone."""
    if isinstance(item, dict):
        return {key.strip().lower(): value for key, value in item.items()}
    return item


def read_json(path: Path) -> Any:
    return parse_json(read_limited(path), str(path))


def parse_json(content: bytes | str, where: str) -> Any:
    """JSON from text, or from bytes in any Unicode encoding. `where` starts the error message."""
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{where} is not valid JSON: {error.msg} at {place}") from None
    except UnicodeDecodeError:
        raise InputError(f"{where} is not Unicode text: save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{where} is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{where} is not valid JSON: {error}") from None


def read_limited(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB")
    return content
