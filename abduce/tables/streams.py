"""Runs a rule from `solve` on each record of a JSON Lines file, and writes a line for each."""

import gzip
import json
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import Path
from typing import IO, Any

from abduce import sandbox
from abduce.errors import InputError
from abduce.tables.place import STANDARD
from abduce.tables.records import RECORD
from abduce.tables.rule import MAX_RULE_BYTES, TableRule
from abduce.tasks.files import parse_json, read_limited
from abduce.tasks.jsonl import read_lines
from abduce.tasks.writing import replacing

BATCH_RECORDS, BATCH_CHARACTERS = 5000, 2**21
MAX_FAILURES_KEPT = 100
_UNDECODED = re.compile("[\udc80-\udcff]")  # What is read in place of a byte that is no text.


@dataclass
class Streamed:
    """What `apply` did to a stream of records."""

    records: int = 0
    failed: int = 0
    failures: dict[int, str] = field(default_factory=dict)
    """Why, by line number, for the first hundred."""


@dataclass(frozen=True)
class StreamRule:
    program: str
    takes_grid: bool

    @classmethod
    def read(cls, path: Any, table: Any, has_columns: bool) -> "StreamRule | None":
        """The rule, if it is one for whole records and `table` is a JSON Lines file."""
        if not (isinstance(path, Path | str) and isinstance(table, Path | str)):
            return None
        name = Path(table).name.lower().removesuffix(".gz")
        with suppress(SyntaxError, UnicodeDecodeError):  # The reader of table rules explains it.
            source = decode_source(read_limited(Path(path), MAX_RULE_BYTES))
            lines = source.splitlines()
            takes_grid = "# It takes a grid." in lines
            if takes_grid or "# It takes JSON." in lines:
                is_meant = name == "-" or name.endswith((".jsonl", ".ndjson"))
            else:
                is_meant = name.endswith((".jsonl", ".ndjson")) and not has_columns
            return cls(source, takes_grid) if is_meant and RECORD not in source else None
        return None

    def write(self, path: Path, out: Path | None, key: str | None = None) -> Streamed:
        """Each record's result, or with `key` the record with it added. A failure is null."""
        TableRule(self.program, ("",)).require_runnable()
        report = Streamed()
        with ExitStack() as stack:
            file: IO[bytes] | gzip.GzipFile = sys.stdout.buffer
            if out and out != STANDARD:
                made_from = path if path.is_file() else None
                file = stack.enter_context(
                    stack.enter_context(replacing(out, made_from=made_from)).open("wb")
                )
                if out.suffix.lower() == ".gz":
                    file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, 0))
            for batch in _batches(Path("/dev/stdin") if path == STANDARD else path):
                file.write(b"\n".join(self._results(batch, key, report)) + b"\n")
            file.flush()
        return report

    def _results(self, batch: dict[int, str], key: str | None, report: Streamed) -> Iterator[bytes]:
        records, errors = {}, {}
        for number, line in batch.items():
            try:
                if not line.isascii() and _UNDECODED.search(line):
                    raise InputError("the line is not Unicode text")
                records[number] = parse_json(line, "the line")
                if key is not None and not isinstance(records[number], dict):
                    del records[number]
                    raise InputError("the line is not an object, so it can take no key")
            except InputError as error:
                errors[number] = str(error).replace(" at line 1, column ", " at column ")
        numbers, inputs = [*records], [*records.values()]
        if self.takes_grid:
            outcomes = sandbox.shared().run(self.program, inputs, as_array=True, afresh=False)
            values = [outcome.value for outcome in outcomes]
            failed = {at: own.error for at, own in enumerate(outcomes) if own.error}
        else:
            values, failed = sandbox.shared().map(self.program, inputs)
        errors |= {numbers[at]: error.splitlines()[0] for at, error in failed.items()}
        report.records += len(batch)
        report.failed += len(errors)
        report.failures.update(sorted(errors.items())[: MAX_FAILURES_KEPT - len(report.failures)])
        results = dict(zip(numbers, values, strict=True))
        for number, line in batch.items():
            if key is None:
                yield _dumped(results.get(number))
            elif number not in records or records[number].get(key) is not None:
                yield line.encode(errors="surrogateescape")  # What the file holds is never lost.
            elif key in records[number] or not records[number]:
                yield _dumped(records[number] | {key: results[number]})
            else:
                yield line[:-1].encode() + b", " + _dumped({key: results[number]})[1:]


def _dumped(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def _batches(path: Path) -> Iterator[dict[int, str]]:
    batch, size = dict[int, str](), 0
    for number, line in read_lines(path, "surrogateescape"):
        batch[number], size = line, size + len(line)
        if len(batch) == BATCH_RECORDS or size > BATCH_CHARACTERS:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def streamed(
    rule: StreamRule, table: Path | str, columns: list[str], out: Any = None, in_place: bool = False
) -> Streamed:
    path, target = Path(table), out and Path(out)
    if len(columns) > 1 or (in_place and target):
        raise InputError(
            "a rule for whole records takes one --column at most, and --out or --in-place"
        )
    is_same = bool(target and target.exists() and path.exists() and target.samefile(path))
    if (in_place or is_same) and not columns:
        raise InputError(
            "the results would replace the records: give --out another file, or --column"
        )
    return rule.write(path, path if in_place else target, *columns)
