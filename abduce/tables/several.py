"""What `fill` and `apply` return for several columns."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from abduce.errors import StoppedError
from abduce.tables import bundles
from abduce.tables.result import Filled
from abduce.tasks.writing import export_rule


class FilledColumns(Mapping[str, Filled]):
    """Each column's `Filled`, by its name. `filled` and `doubtful` count the cells of them all.

    Example:
        result = abduce.fill(people, ["first", "last"])
        result.table, result["last"].rule, result["last"]("Ada Lovelace")
    """

    def __init__(self, results: Sequence[Filled]) -> None:
        self._results = {result.column: result for result in results}
        self.table: Any = results[0].table
        self.rows = results[0].rows
        self.filled = sum(result.filled for result in results)
        self.doubtful = sum(result.doubtful for result in results)
        self.calls = sum(result.calls for result in results)
        self.cost_usd = math.fsum(result.cost_usd for result in results)
        self.spent_usd = math.fsum(result.spent_usd for result in results)
        self.halt: StoppedError | None = next((r.halt for r in results if r.halt), None)

    def __getitem__(self, column: str) -> Filled:
        return self._results[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def file(self) -> str:
        """The text that `export` saves."""
        return bundles.joined({name: result.file() for name, result in self.items()})

    def export(self, path: Path | str) -> None:
        """Saves all the rules in one Python file, for `apply` or for `import`."""
        export_rule(Path(path), self.file())

    def summary(self) -> dict[str, Any]:
        """What `--json` prints: the totals, and under "by_column" each column's own summary."""
        own = {name: result.summary() for name, result in self.items()}
        keys = "rows filled doubtful calls cost_usd spent_usd"
        return {key: getattr(self, key) for key in keys.split()} | {
            "kept": sum(item["kept"] for item in own.values()),
            "doubts": [
                {"column": n, **group} for n, item in own.items() for group in item["doubts"]
            ],
            "stopped": self.halt and str(self.halt),
            "by_column": own,
        }

    def __repr__(self) -> str:
        return f"FilledColumns({self._results!r})"

    def _repr_html_(self) -> str:
        return "".join(result._repr_html_() for result in self.values())
