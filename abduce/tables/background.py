"""Work on other threads, which Ctrl-C does not wait for, as it would for an executor's."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def started(work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def ahead(items: Iterator[T]) -> Iterator[T]:
    """Makes each item while the one before it is in use. NumPy and Arrow then use another core."""

    def following() -> T | None:
        return next(items, None)

    coming = started(following)
    while (item := coming.result()) is not None:
        coming = started(following)
        yield item
