"""The loops over a table: one to sample it, and one to write its copy."""

import os
from collections import deque
from collections.abc import Collection, Iterator
from itertools import compress, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abduce.tables.answering import Answering, Pending
from abduce.tables.report import Example, Report
from abduce.tables.table import Changes

if TYPE_CHECKING:
    from abduce.tables.sampling import Sampling

MAX_IN_FLIGHT = 4
"""Reading and writing are one thread's work, and it cannot keep more sandboxes busy."""


def sample(sampling: "Sampling") -> None:
    for batch in sampling.table.batches(sampling.columns):
        sampling.add(batch)


def fetch(sampling: "Sampling", rows: Collection[Any]) -> Iterator[Example]:
    """These rows in full, with what the column holds."""
    for batch in sampling.table.batches(sampling.columns):
        at = [*compress(count(), map(rows.__contains__, batch.numbers))]
        yield from sampling.rows(batch, at)


def write(answering: Answering, path: Path | None) -> Report:
    """Batches go through the sandbox, on every core, and into the copy."""
    answering.rule.require_runnable()
    answering.table.save(_changes(answering), [answering.target], path)  # type: ignore[arg-type]
    return answering.report


def _changes(answering: Answering) -> Iterator[Changes]:
    def finished(pending: Pending) -> Changes:
        return pending.batch, [answering.finish(pending).cells]

    waiting: deque[Pending] = deque()
    for batch in answering.table.batches(answering.columns):
        waiting.append(answering.start(batch))
        if len(waiting) > min(os.cpu_count() or 1, MAX_IN_FLIGHT):
            yield finished(waiting.popleft())
    while waiting:
        yield finished(waiting.popleft())
