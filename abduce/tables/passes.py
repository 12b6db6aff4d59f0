"""The loops over a table. Each reads it once, however many columns are being filled."""

import os
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import compress, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abduce.tables.answering import Answering, Pending
from abduce.tables.doubt_file import Recorder
from abduce.tables.report import Example
from abduce.tables.table import Changes

if TYPE_CHECKING:
    from abduce.tables.sampling import Sampling
    from abduce.tables.stencils import Stencils

MAX_IN_FLIGHT = 4
"""Reading and writing are one thread's work, and it cannot keep more sandboxes busy."""


def sample(samplings: Sequence["Sampling"]) -> None:
    for batch in samplings[0].table.batches([at for own in samplings for at in own.columns]):
        for sampling in samplings:
            sampling.add(batch)


def fetch(sampling: "Sampling", rows: Collection[Any]) -> Iterator[Example]:
    """These rows in full, with what the column holds."""
    for batch in sampling.table.batches(sampling.columns):
        at = [*compress(count(), map(rows.__contains__, batch.numbers))]
        yield from sampling.rows(batch, at)


def write(answerings: Sequence[Answering], path: Path | None, record: Recorder | None) -> None:
    """Batches go through the sandbox, on every core, and into the copy."""
    for answering in answerings:
        answering.rule.require_runnable()
    targets = [answering.target for answering in answerings]
    answerings[0].table.save(_changes(answerings, record), targets, path)  # type: ignore[arg-type]


def _changes(answerings: Sequence[Answering], record: Recorder | None) -> Iterator[Changes]:
    def finished(started: list[Pending]) -> Changes:
        batch, columns = started[0].batch, []
        for answering, pending in zip(answerings, started, strict=True):
            cells, doubts = answering.finish(pending)
            columns.append(cells)
            if record and doubts:
                record(batch, answering.target.name, doubts)
        return batch, columns

    @cache
    def stencils() -> list["Stencils"]:
        made = [own for answering in answerings if (own := answering.stencils())]
        return made if len(made) == len(answerings) else []

    waiting: deque[list[Pending]] = deque()
    table, needed = answerings[0].table, [at for own in answerings for at in own.columns]
    needs_whole_rows = record or any(own.rule.reads_blanks or own.typed for own in answerings)
    for batch in table.batches(needed) if needs_whole_rows else table.condensed(needed, stencils):
        waiting.append([answering.start(batch) for answering in answerings])
        if (len(waiting) - 1) * len(answerings) >= min(os.cpu_count() or 1, MAX_IN_FLIGHT):
            yield finished(waiting.popleft())
    while waiting:
        yield finished(waiting.popleft())
