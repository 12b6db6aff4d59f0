"""Reads what a program's process sent. The program can forge any of it."""

import json
import math
import re
import time
from itertools import chain

from abduce.sandbox.connection import Job
from abduce.sandbox.limits import LATE, Limits, ProgramError
from abduce.sandbox.worker import MAX_ERROR
from abduce.tasks import Value
from abduce.tasks.value import MAX_DEPTH

Batch = tuple[list[Value], dict[int, str]]
"""The values for some consecutive inputs, and by position the errors of those that failed."""

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_MODULE_PATH = re.compile(r"(?<=') (?:\(/[^()\n]*\)|from '/[^'\n]*')")


def read_batch(line: bytes, at_most: int) -> Batch:
    try:
        text = line.decode()
        values, errors = json.loads(text, parse_float=_finite, parse_constant=_finite)
        if re.search(r"\\u[dD]", text):
            json.dumps([values, errors], ensure_ascii=False).encode()  # Refuses lone surrogates.
        errors = {int(index): _tidy(error[:MAX_ERROR]) for index, error in errors.items()}
        if (
            isinstance(values, list)
            and 0 < len(values) <= at_most
            and all(index >= 0 and values[index] is None for index in errors)
            and _is_shallow(values)
        ):
            return values, errors
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
        pass
    raise ProgramError(
        f"Bad result: it must be JSON with valid Unicode, nested at most {MAX_DEPTH} deep."
    )


def read_printed(job: Job, limits: Limits) -> str:
    """The start and end of a script's output, then the limit that it reached, if any."""
    deadline = time.monotonic() + limits.wall_seconds
    half = (limits.printed_bytes + 1) // 2
    kept, cut, ending = bytearray(), False, ""
    try:
        while more := job.read(deadline):
            kept += more
            cut |= len(kept) > 2 * half
            del kept[half:-half]
            if time.monotonic() > deadline:
                raise ProgramError(LATE)
    except ProgramError as error:
        ending = str(error)
    if cut:
        kept[half:half] = b"\n[... output cut ...]\n"
    return "\n".join(filter(None, [_tidy(kept.decode(errors="replace")).rstrip("\n"), ending]))


def _tidy(text: str) -> str:
    """Drops terminal controls, and what would differ between runs or machines."""
    return _MODULE_PATH.sub("", _ADDRESS.sub("", _UNPRINTABLE.sub("", text)))


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _is_shallow(level: list[Value]) -> bool:
    """Goes level by level, so that the cells of grids and tables are passed over at C speed."""
    for _ in range(MAX_DEPTH + 1):
        if {list, dict}.isdisjoint(map(type, level)):
            return True
        nested = (item for item in level if isinstance(item, list | dict))
        level = list(chain.from_iterable(x.values() if type(x) is dict else x for x in nested))
    return not level
