"""JSON Lines as people save them: any Unicode encoding, blank lines, gzipped or not."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.tasks.files import MAX_FILE_BYTES, parse_json


def read_jsonl(path: Path) -> Iterator[tuple[str, Any]]:
    """Each line's place, worded for an error message, and its value."""
    for number, line in read_lines(path):
        where = f"{path}, line {number}"
        yield where, _parsed(line, where)


def read_lines(path: Path, errors: str = "strict") -> Iterator[tuple[int, str]]:
    """The number and text of each line that is not blank. `errors` is as for `open`."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as binary:
            text = io.TextIOWrapper(binary, json.detect_encoding(binary.peek(4)[:4]), errors)
            for number, line in enumerate(iter(lambda: text.readline(MAX_FILE_BYTES), ""), 1):
                if len(line) == MAX_FILE_BYTES:
                    most = f"{MAX_FILE_BYTES // 2**20} MB"
                    raise InputError(f"{path}, line {number} is over the limit of {most}")
                if line.strip():
                    yield number, line.rstrip()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not Unicode text: save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}") from None


def _parsed(line: str, where: str) -> Any:
    try:
        return parse_json(line, where)
    except InputError as error:
        cause = str(error).replace(" at line 1, column ", " at column ")
        raise InputError(f"{cause}. Each line must be one whole JSON object") from None
