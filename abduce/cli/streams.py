"""Standard streams that cannot cut a command short, so that its files are still written."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from abduce.errors import InputError


class _Forgiving:
    """A stream that notes a failure to write, and drops the rest."""

    def __init__(self, stream: Any, failures: list[OSError]) -> None:
        self._stream, self._failures = stream, failures

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @property
    def buffer(self) -> "_Forgiving":
        return _Forgiving(self._stream.buffer, self._failures)

    def write(self, data: Any) -> int:
        with self._noting():
            self._stream.write(data)
        return len(data)

    def flush(self) -> None:
        with self._noting():
            self._stream.flush()

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._failures.append(error)
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())  # Python flushes it once more as it exits
            os.close(nowhere)


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """Reports a full or closed standard output once the command is done."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the shell closed it
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    with suppress(AttributeError):
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    failures: list[OSError] = []
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = _Forgiving(sys.stdout, failures), _Forgiving(sys.stderr, [])
    try:
        yield
    except SystemExit as done:
        sys.stdout.flush()
        if done.code or not failures:
            raise
        if isinstance(failures[0], BrokenPipeError):
            sys.exit(128 + signal.SIGPIPE)  # quietly, as other commands do before `head`
        raise InputError(f"cannot write to standard output: {failures[0].strerror}") from None
    finally:
        sys.stdout.flush()
        sys.stdout, sys.stderr = streams
