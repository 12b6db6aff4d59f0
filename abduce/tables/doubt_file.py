"""The doubtful rows, in a file of their own."""

import csv
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from abduce.errors import InputError
from abduce.tables.cells import FORMULA
from abduce.tables.formats import ending_of
from abduce.tables.rule import Doubt
from abduce.tables.table import Batch
from abduce.tasks.writing import require_writable

Recorder: TypeAlias = Callable[[Batch, str, Mapping[int, Doubt]], None]
"""Takes a batch, the name of a filled column, and its doubts by position."""

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": ",", ".jsonl": ""}
_ADDED = ("doubt_row", "doubt_column", "doubt_reason", "doubt_guess", "doubt_details")


def require_doubt_file(name: Path) -> None:
    if ending_of(name) not in _SEPARATORS:
        raise InputError(f"doubtful rows are written as text: end {name} in .csv, .tsv or .jsonl")
    require_writable(name)


@contextmanager
def recording(name: Path, draft: Path, columns: Sequence[str]) -> Iterator[Recorder]:
    """Writes to `draft`, in the format that `name` promises: each row's cells, then its doubt."""
    header, separator = [*columns, *_ADDED], _SEPARATORS[ending_of(name)]
    with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:

        def write(row: Sequence[str]) -> None:
            if separator:
                cells = (f"'{cell}" if FORMULA.match(cell) else cell for cell in row)
                csv.writer(file, delimiter=separator).writerow(cells)
            else:
                file.write(json.dumps(dict(zip(header, row, strict=True))) + "\n")

        def record(batch: Batch, column: str, doubts: Mapping[int, Doubt]) -> None:
            positions = sorted(doubts)
            cells = (batch.texts(place, positions) for place in range(len(columns)))
            for at, *row in zip(positions, *cells, strict=True):
                doubt, number = doubts[at], str(batch.numbers[at])
                write([*row, number, column, doubt.reason, doubt.answer, " | ".join(doubt.details)])

        if separator:
            write(header)
        yield record
