"""JSON Lines: one object a line. Answers are spliced in, so other values keep their spelling."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.tables.cells import parsed
from abduce.tables.formats.text import TextFile, lines_of
from abduce.tables.table import Batch, Changes, Table, Target, folded
from abduce.tasks.files import parse_json

_GAP = re.compile(r"[\s:,]*")
_COMPACT = re.compile(r'\s*\{"[^"]*":\S')


def _fraction(text: str) -> float | Decimal:
    """A float, unless the number is written with more digits than a float is sure to keep."""
    is_long = len(text.rstrip("0")) > 16 and "e" not in text.lower()
    return Decimal(text.rstrip("0")) if is_long else float(text)


_DECODER = json.JSONDecoder(parse_float=_fraction)


@dataclass
class Objects(Batch):
    rows: list[dict[str, Any]]
    raw: list[str]
    names: list[str]

    def values(self, column: int, at: Sequence[int] | None = None) -> list[Any]:
        name = self.names[column]
        return [row.get(name) for row in (self.rows if at is None else (self.rows[i] for i in at))]

    def size(self) -> int:
        return sum(map(bool, self.rows))


class Lines(Table):
    def __init__(
        self, path: Path, label: str, wanted: Sequence[str], encoding: str | None = None
    ) -> None:
        super().__init__(label, [])
        self._file = TextFile(path, label, encoding)
        for batch in self.batches([]):  # An object may leave out a key, so read until all are seen.
            self.names[:] = dict.fromkeys(chain(self.names, *batch.rows))
            if set(map(folded, wanted)) <= set(map(folded, self.names)):
                break

    def batches(self, columns: Sequence[int]) -> Iterator[Objects]:
        start = 1
        for raw in map(lines_of, self._file.blocks()):
            numbers = range(start, start := start + len(raw))
            yield Objects(numbers, [*map(self._object, raw, numbers)], raw, self.names)

    def cell(self, answer: str, target: Target) -> str:
        if target.type == "boolean":
            return json.dumps(parsed(answer, target.type))
        if target.type == "number":
            parsed(answer, target.type)
            return answer
        return json.dumps(answer, ensure_ascii=not self._file.holds(answer))

    def takes_as_they_are(self, answers: list[str], target: Target) -> bool:
        return False

    def save(self, changes: Iterable[Changes], targets: Sequence[Target], path: Path) -> None:
        with self._file.copy(path) as file:
            for batch, columns in changes:
                lines = list(batch.raw)
                for target, cells in zip(targets, columns, strict=True):
                    is_new = target.place >= len(self.names)
                    name = target.name if is_new else self.names[target.place]
                    key = self.cell(name, target._replace(type="text"))
                    for at, cell in enumerate(cells):
                        if cell != "" and name in batch.rows[at]:
                            lines[at] = _replaced(lines[at], name, cell or "null")
                        elif cell:
                            lines[at] = _added(lines[at], key, cell)
                file.writelines(lines)

    def _object(self, line: str, number: int) -> dict[str, Any]:
        try:
            row = _DECODER.decode(line)
        except (ValueError, RecursionError):  # a blank line, or one to name in an error
            row = parse_json(line.rstrip() or "{}", f"line {number} of {self.label}")
        if not isinstance(row, dict):
            raise InputError(f"line {number} of {self.label} is not a JSON object")
        return row


def _added(line: str, key: str, cell: str) -> str:
    end = len(line[: line.rindex("}")].rstrip())
    space = "" if _COMPACT.match(line) else " "
    comma = "" if line[:end].strip() == "{" else f",{space}"
    return f"{line[:end]}{comma}{key}:{space}{cell}{line[end:]}"


def _replaced(line: str, name: str, cell: str) -> str:
    def item(after: int) -> tuple[Any, int, int]:
        start = _GAP.match(line, after).end()  # type: ignore[union-attr]
        value, end = _DECODER.raw_decode(line, start)
        return value, start, end

    end, closing, span = line.index("{") + 1, len(line[: line.rindex("}")].rstrip()), (0, 0)
    while end < closing:
        key, _, end = item(end)
        _, start, end = item(end)
        if key == name:  # of a repeated key, readers keep the last
            span = start, end
    return f"{line[: span[0]]}{cell}{line[span[1] :]}"


read = Lines
