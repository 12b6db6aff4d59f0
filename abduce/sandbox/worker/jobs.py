"""What a confined process does with its request."""

import json
import os
import signal
import sys
import time
from typing import Any

from . import MAX_BATCH
from .program import FILENAME, Program

BATCH_SECONDS = 0.005
"""Batches of rows grow until they take about this long."""


def serve(channel: int) -> None:
    request = json.loads(b"".join(iter(lambda: os.read(channel, 2**16), b"")).decode())
    _send(channel, b".")
    program = Program(request["source"], request["as_array"])
    {"run": _run, "map": _map, "script": _script}[request["mode"]](program, request, channel)


def _allow(seconds: float) -> None:
    """SIGPROF kills by default, so no `except` and no long call into C can outlast it."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _send(channel: int, data: bytes) -> None:
    while data:
        data = data[os.write(channel, data) :]


def _run(program: Program, request: dict[str, Any], channel: int) -> None:
    for value in request["inputs"]:
        _allow(request["seconds"])
        if request["afresh"]:
            program.function = None
        _send(channel, program.answer([value]))


def _map(program: Program, request: dict[str, Any], channel: int) -> None:
    _allow(request["seconds"])
    errors = {}
    try:
        program.load()
    except BaseException as error:
        errors[0] = program.describe(error)
    _send(channel, json.dumps([[None], errors]).encode() + b"\n")
    rows, start, size = request["inputs"], 0, 1
    largest = 1 if request["singly"] else MAX_BATCH
    while not errors and start < len(rows):
        _allow(request["row_seconds"])
        began = time.perf_counter()
        line = program.answer(rows[start : start + size])
        quick = time.perf_counter() - began < BATCH_SECONDS
        _send(channel, line)
        start += size
        grow = quick and 4 * len(line) < request["output_bytes"]
        size = min(2 * size, largest) if grow else max(size // 2, 1)


def _script(program: Program, request: dict[str, Any], channel: int) -> None:
    import ast

    _allow(request["seconds"])
    # Sent line by line, so that what was printed before a timeout is not lost.
    sys.stdout = sys.stderr = out = os.fdopen(
        channel, "w", buffering=1, errors="backslashreplace", closefd=False
    )
    try:
        namespace = program.new_globals("__main__")
        for name, values in request["inputs"].items():
            namespace[name] = list(map(program.argument, values))
        tree = ast.parse(program.source, FILENAME)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, FILENAME, "exec"), namespace)
        if last:
            exec(compile(ast.Interactive([last]), FILENAME, "single"), namespace)
    except MemoryError:
        raise
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            print(program.describe(error), file=out)
    finally:
        out.flush()
