"""Prints what a run says about its models, on standard error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from abduce.cli.terminal import say


class _EachOnce(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self._said:
            self._said.add(text)
            say(text.replace("\n", " "), stderr=True)


@contextmanager
def showing_notices() -> Iterator[None]:
    log, handler = logging.getLogger("abduce.models"), _EachOnce()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
