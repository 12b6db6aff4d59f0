"""What `fill` and `apply` return."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from abduce.errors import InputError, StoppedError
from abduce.tables.cells import composed, parsed, text_of
from abduce.tables.notebook import as_html
from abduce.tables.report import Contradiction, Group, Report
from abduce.tables.rule import TableRule
from abduce.tables.table import folded
from abduce.tasks.writing import export_rule

DRIFTED = (
    "Some dates here have day and month in the other order than the examples, so those that "
    "could be read either way are in doubt."
)


@dataclass(repr=False)
class Filled:
    """Call it on a row's cells, or on a mapping of them by name, to apply its rule."""

    table: Any
    """The filled copy of a DataFrame, or the path that was written."""
    column: str
    function: TableRule
    report: Report
    rule: str | None = None
    """In words, if it was learned just now."""
    notes: list[str] = field(default_factory=list)
    calls: int = 0
    cost_usd: float = 0.0
    spent_usd: float = 0.0
    halt: StoppedError | None = None
    """Why learning was cut short, though a rule was found."""

    @property
    def rows(self) -> int:
        return self.report.rows

    @property
    def filled(self) -> int:
        return self.report.filled

    @property
    def doubtful(self) -> int:
        return self.report.doubtful

    @property
    def doubts(self) -> list[Group]:
        return self.report.doubts

    @property
    def contradictions(self) -> list[Contradiction]:
        return self.report.contradictions

    @property
    def columns(self) -> tuple[str, ...]:
        return self.function.columns

    @property
    def program(self) -> str:
        return self.function.program

    def __call__(self, *cells: Any, guess: bool = False) -> Any:
        """The answer, in the examples' type. None where a cell would be left empty."""
        if self.function.lookups:
            raise InputError("the rule needs its look-up table: use apply(..., lookup=)")
        if len(cells) == 1 and hasattr(cells[0], "keys"):
            cells = self._by_name(cells[0])
        elif len(cells) == 1 and isinstance(cells[0], list | tuple):
            cells = tuple(cells[0])
        if len(cells) != len(self.columns):
            raise InputError(f"give one value for each of {', '.join(self.columns)}")
        texts = composed([*map(text_of, cells)])
        if not (self.function.reads_blanks or "".join(texts).strip()):
            return None
        answers = self.function.answers([tuple(texts) if len(texts) > 1 else texts[0]])
        answer = answers.best(0) if guess else answers.sure[0]
        return parsed(answer, self.function.type) if answer else None

    def file(self) -> str:
        """The text that `export` saves."""
        return self.function.file()

    def export(self, path: Path | str) -> None:
        """Saves the rule as a Python file, for `apply` or for `import`."""
        export_rule(Path(path), self.file())

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        keys = "rows filled doubtful column columns rule program calls cost_usd spent_usd notes"
        return {key: getattr(self, key) for key in keys.split()} | {
            "kept": self.report.kept,
            "doubts": [*map(asdict, self.doubts)],
            "contradicted": self.report.contradicted,
            "contradictions": [item._asdict() for item in self.contradictions],
            "stopped": self.halt and str(self.halt),
        }

    def _by_name(self, row: Mapping[Any, Any]) -> tuple[Any, ...]:
        cells = {folded(str(name)): value for name, value in row.items()}
        if missing := [name for name in self.columns if folded(name) not in cells]:
            raise InputError(f"the row has no {missing[0]!r}")
        return tuple(cells[folded(name)] for name in self.columns)

    def _repr_html_(self) -> str:
        return as_html(self)

    def __repr__(self) -> str:
        keys = "rows", "filled", "doubtful", "rule"
        return f"Filled({', '.join(f'{key}={getattr(self, key)!r}' for key in keys)})"
