"""One pass over a table: batches go through the sandbox, on every core, and into the copy."""

import os
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from abduce.errors import NoRuleError
from abduce.tables.cells import UnfitError
from abduce.tables.report import Contradiction, Report
from abduce.tables.rule import Answers, Doubt, TableRule
from abduce.tables.table import Batch, Change, Table, Target

TRIAL_ROWS = 8
"""A rule that hangs on each of so many first rows is given up: every row would cost as much."""
MAX_IN_FLIGHT = 4
"""Reading and writing are one thread's work, and it cannot keep more sandboxes busy."""


class _Work(NamedTuple):
    batch: Batch
    at: Sequence[int]
    """The positions of the rows that have an input."""
    inputs: list[Any]
    existing: list[str]
    faults: dict[int, str]


@dataclass
class Sweep:
    table: Table
    rule: TableRule
    target: Target
    guess: bool = False
    typed: Mapping[Any, str] = field(default_factory=dict)
    """Answers given at the terminal, by row."""
    report: Report = field(default_factory=Report)

    def write(self, path: Path | None) -> Report:
        self.rule.require_runnable()
        self.table.write(self._changes(), self.target, path)  # type: ignore[arg-type]
        return self.report

    def _changes(self) -> Iterator[Change]:
        sources = [*map(self.table.find, self.rule.columns)]
        waiting: deque[tuple[_Work, Future[Answers]]] = deque()
        tried = False
        existing = [self.target.place] * (self.target.place < len(self.table.names))
        for batch in self.table.batches([*sources, *existing]):
            work = self._work(batch, sources)
            if work.inputs and not tried:
                self._try(work.inputs[:TRIAL_ROWS])
                tried = True
            waiting.append((work, self._started(work.inputs)))
            if len(waiting) > min(os.cpu_count() or 1, MAX_IN_FLIGHT):
                yield self._finished(*waiting.popleft())
        while waiting:
            yield self._finished(*waiting.popleft())

    def _work(self, batch: Batch, sources: list[int]) -> _Work:
        columns = [*map(batch.texts, sources)]
        inputs: list[Any] = columns[0] if len(columns) == 1 else [*zip(*columns, strict=True)]
        at: Sequence[int] = range(len(inputs))
        if not any(all(map(str.strip, column)) for column in columns):
            held = [*map(str.strip, map("".join, zip(*columns, strict=True)))]
            at, inputs = [*compress(at, held)], [*compress(inputs, held)]
        is_new = self.target.place == len(self.table.names)
        existing = [] if is_new else batch.texts(self.target.place)
        return _Work(batch, at, inputs, existing, batch.faults(sources, self.target.place))

    def _try(self, inputs: list[Any]) -> None:
        doubts = self.rule.answers(inputs).doubts.values()
        if sum("".join(doubt.details).startswith("Timeout:") for doubt in doubts) == TRIAL_ROWS:
            raise NoRuleError(
                f"the rule hangs on each of the first {TRIAL_ROWS} rows, so nothing was written"
            )

    def _started(self, inputs: list[Any]) -> Future[Answers]:
        future: Future[Answers] = Future()

        def run() -> None:
            try:
                future.set_result(self.rule.answers(inputs))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()  # Ctrl-C must not wait for it.
        return future

    def _finished(self, work: _Work, future: Future[Answers]) -> Change:
        batch, report = work.batch, self.report
        cells, doubts = future.result()
        inputs = work.inputs
        if (size := len(batch.numbers)) != len(cells):
            cells, inputs = _spread(cells, work.at, size), _spread(inputs, work.at, size)
            doubts = {work.at[index]: doubt for index, doubt in doubts.items()}
        for at, fault in work.faults.items():
            cells[at], doubts[at] = "", Doubt(fault)
        for at in compress(range(size), work.existing):
            if (value := work.existing[at]).strip() and at not in work.faults:
                answer = doubts.pop(at).answer if at in doubts else cells[at]
                report.kept += 1
                if answer not in (value, value.strip()) and inputs[at]:
                    report.contradict(Contradiction(batch.numbers[at], value, answer))
                cells[at] = ""
        if self.guess:
            for at, doubt in doubts.items():
                cells[at] = doubt.answer
        for row, answer in self.typed.items():
            if row in batch.numbers:
                cells[at := batch.numbers.index(row)] = answer
                doubts.pop(at, None)
        self._convert(cells, doubts)
        for at in sorted(doubts):
            report.doubt(batch.numbers[at], inputs[at], doubts[at])
        report.rows += batch.size()
        report.filled += size - cells.count("")
        return batch, cells

    def _convert(self, cells: list[Any], doubts: dict[int, Doubt]) -> None:
        """Turns answers into cells, in place. One that the file cannot hold becomes a doubt."""
        if self.table.takes_as_they_are(cells, self.target):
            return
        for at, answer in enumerate(cells):
            try:
                cells[at] = answer and self.table.cell(answer, self.target)
            except UnfitError as unfit:
                cells[at] = unfit.instead if self.guess else ""
                doubts[at] = Doubt(str(unfit), answer)


def _spread(items: list[Any], at: Sequence[int], size: int) -> list[Any]:
    spread = [""] * size
    for place, item in zip(at, items, strict=True):
        spread[place] = item
    return spread
