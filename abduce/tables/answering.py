"""Fills one column, a batch at a time: the rule runs in the sandbox, and the report grows."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from abduce.errors import NoRuleError
from abduce.tables.background import started
from abduce.tables.cells import UnfitError
from abduce.tables.report import Contradiction, Report, as_answer
from abduce.tables.rule import Answers, Doubt, TableRule
from abduce.tables.table import CLEAR, Batch, Table, Target

if TYPE_CHECKING:
    from abduce.tables.stencils import Stencils

TRIAL_ROWS = 8
"""A rule that hangs on each of so many first rows is given up: every row would cost as much."""


class Pending(NamedTuple):
    """A batch whose answers are being worked out."""

    batch: Batch
    at: Sequence[int]
    """The positions of the rows that have an input."""
    inputs: list[Any]
    answers: Future[Answers]


class Answered(NamedTuple):
    cells: list[Any]
    """For each row of the batch, as `Table.save` takes them."""
    doubts: dict[int, Doubt]
    """By position in the batch."""


@dataclass
class Answering:
    table: Table
    rule: TableRule
    target: Target
    guess: bool = False
    typed: Mapping[Any, str] = field(default_factory=dict)
    """Answers given at the terminal, by row."""
    report: Report = field(default_factory=Report)
    _tried: bool = False
    _seen: dict[Any, Any] = field(default_factory=dict)

    @property
    def columns(self) -> list[int]:
        """Those that it needs in full."""
        return [*self._sources, *[self.target.place] * (not self._is_new)]

    def stencils(self) -> "Stencils | None":
        """None unless the rule's answers can be copied from its inputs by their shapes."""
        from abduce.tables.stencils import Stencils

        table, target = self.table, self.target
        if not (self.rule.only_moves and all(map(table.is_own, self._sources))):
            return None
        held = target.place if table.is_own(target.place) else None
        return Stencils(self.rule, self._sources, held, partial(table.written, target=target))

    def start(self, batch: Batch) -> Pending:
        columns = [*map(batch.texts, self._sources)]
        inputs: list[Any] = columns[0] if len(columns) == 1 else [*zip(*columns, strict=True)]
        at: Sequence[int] = range(len(inputs))
        if held := self._with_input(batch, columns[: self.rule.reads or None]):
            at, inputs = [*compress(at, held)], [*compress(inputs, held)]
        if inputs and not self._tried:
            self._try(inputs[:TRIAL_ROWS])
            self._tried = True
        answers = started(partial(self.rule.answers, inputs, self._seen, batch.count(at)))
        return Pending(batch, at, inputs, answers)

    def finish(self, pending: Pending) -> Answered:
        """Batches must be finished in their order."""
        batch, inputs, report = pending.batch, pending.inputs, self.report
        cells, doubts = pending.answers.result()
        if (size := len(batch.numbers)) != len(cells):
            cells, inputs = _spread(cells, pending.at, size), _spread(inputs, pending.at, size)
            doubts = {pending.at[index]: doubt for index, doubt in doubts.items()}
        faults = batch.faults(self._sources, self.target.place)
        for at, fault in faults.items():
            cells[at], doubts[at] = "", Doubt(fault)
        cleared = self._keep(batch, inputs, cells, doubts, faults)
        if self.guess:
            for at, doubt in doubts.items():
                cells[at] = doubt.answer
        for row, answer in self.typed.items():
            if row in batch.numbers:
                cells[at := batch.numbers.index(row)] = as_answer(answer)
                doubts.pop(at, None)
        if self.target.cleans:  # A sure blank answer replaces the old value too.
            cleared += [at for at in pending.at if not (cells[at] or at in doubts)]
        report.show(batch.numbers, inputs, cells)
        self._convert(cells, doubts)
        report.add_doubts(batch, inputs, doubts)
        report.rows += batch.size()
        report.filled += batch.count_filled(cells)
        for at in cleared:
            cells[at] = CLEAR  # type: ignore[call-overload]
        return Answered(cells, doubts)

    def _keep(
        self,
        batch: Batch,
        inputs: list[Any],
        cells: list[str],
        doubts: dict[int, Doubt],
        faults: dict[int, str],
    ) -> list[int]:
        """Drops the answers and doubts of rows that have a value. Returns those typed as blank."""
        existing = [] if self._is_new else batch.texts(self.target.place)
        if not any(existing):
            return []
        held = compress(range(len(cells)), existing)
        kept = {
            at: as_answer(existing[at]) for at in held if existing[at].strip() and at not in faults
        }
        against = {}
        for at, value in kept.items():
            answer = doubts.pop(at).answer if at in doubts else cells[at]
            if answer not in (value, value.strip()) and inputs[at]:
                against[at] = answer
            cells[at] = ""
        self.report.kept += batch.count(kept)
        for row, at in batch.rows_at(against):
            self.report.contradict(Contradiction(row, kept[at], against[at]))
        return [at for at, value in kept.items() if not value]

    @cached_property
    def _sources(self) -> list[int]:
        return [*map(self.table.find, self.rule.columns)]

    @property
    def _is_new(self) -> bool:
        return self.target.place >= len(self.table.names)

    def _with_input(self, batch: Batch, columns: list[list[str]]) -> list[str]:
        """For each row, a text that is empty if it is to be left alone. [] if no row is."""
        if any(all(map(str.strip, column)) for column in columns):
            return []
        held = [*map(str.strip, map("".join, zip(*columns, strict=True)))]
        if not self.rule.reads_blanks:
            return held
        if len(self.table.names) <= 2 - self._is_new:
            return []
        empty = [at for at, text in enumerate(held) if not text]
        rows = zip(*(batch.texts(c, empty) for c in range(len(self.table.names))), strict=True)
        for at, row in zip(empty, rows, strict=True):
            held[at] = "".join(row).strip()
        return held

    def _try(self, inputs: list[Any]) -> None:
        doubts = self.rule.answers(inputs).doubts.values()
        if sum("".join(doubt.details).startswith("Timeout:") for doubt in doubts) == TRIAL_ROWS:
            raise NoRuleError(
                f"the rule hangs on each of the first {TRIAL_ROWS} rows, so nothing was written"
            )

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
