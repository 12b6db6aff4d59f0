"""Runs calls at once, on threads: DSPy's optimizers need a synchronous `forward`."""

import contextvars
import threading
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

MAX_THREADS = 128

T = TypeVar("T")
R = TypeVar("R")


def each(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on every item at once, with the results in the items' order.

    The threads carry DSPy's context, and are daemons so that an interrupt can abandon them.
    """
    numbered = list(enumerate(items))
    if len(numbered) <= 1:
        return [work(item) for _, item in numbered]
    pending = iter(numbered)
    results: dict[int, Any] = {}
    errors: list[BaseException] = []

    def drain() -> None:
        for index, item in pending:
            if errors:
                return
            try:
                results[index] = work(item)
            except BaseException as error:
                errors.append(error)

    threads = [
        threading.Thread(target=contextvars.copy_context().run, args=(drain,), daemon=True)
        for _ in numbered[:MAX_THREADS]
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]
    return [results[index] for index, _ in numbered]
