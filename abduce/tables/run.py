"""Writes a table's copy, again if need be, until no column has more to learn or to ask."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from abduce.tables import passes
from abduce.tables.cells import text_of
from abduce.tables.choices import Asker, Choosing, Column, accept_by_row
from abduce.tables.doubt_file import recording, require_doubt_file
from abduce.tables.given import split_at_arrow
from abduce.tables.place import Place, delivering
from abduce.tables.result import Filled
from abduce.tables.several import FilledColumns


class Run:
    """Make it first: it refuses what cannot be written before anything is spent."""

    def __init__(
        self,
        place: Place,
        *,
        guess: bool = False,
        accept: Mapping[Any, Any] | Iterable[Any] = (),
        doubts: Path | str | None = None,
    ) -> None:
        self._place, self._guess, self._accepted = place, guess, _by_row(accept)
        self._doubts = Path(doubts) if doubts else None
        self._columns: list[Choosing] = []
        self._is_writing = False
        if self._doubts:
            place.protect(self._doubts, "--doubts")
            require_doubt_file(self._doubts)

    def status(self) -> str:
        """Empty between passes."""
        return self._columns[0].current.report.progress() if self._is_writing else ""

    def write(
        self, columns: Sequence[Column], asker: Asker | None = None
    ) -> Filled | FilledColumns:
        place, accepted = self._place, self._accepted
        self._columns = [*map(Choosing, columns)]
        doubts = delivering(self._doubts, place.path) if self._doubts else nullcontext()
        with doubts as doubts_draft, place.draft() as draft:
            while True:
                self._pass(draft, doubts_draft)
                # Every column is reviewed, so that one more pass serves them all.
                if any([column.review(None if accepted else asker) for column in self._columns]):  # noqa: C419
                    continue
                if not accepted:
                    break
                accept_by_row(self._columns, accepted)
                accepted = {}
        results = [replace(column.result(), table=place.result) for column in self._columns]
        return FilledColumns(results) if results[1:] else results[0]

    def _pass(self, draft: Path | None, doubts_draft: Path | None) -> None:
        answerings = [column.answering(self._guess) for column in self._columns]
        self._is_writing = True
        if self._doubts and doubts_draft:
            with recording(self._doubts, doubts_draft, self._place.table.names) as record:
                passes.write(answerings, draft, record)
        else:
            passes.write(answerings, draft, None)
        self._is_writing = False


def _by_row(accept: Mapping[Any, Any] | Iterable[Any]) -> dict[Any, str | None]:
    """From a mapping, or from rows and texts such as "7 => M.A.C."."""
    if isinstance(accept, Mapping):
        return {row: None if answer is None else text_of(answer) for row, answer in accept.items()}
    items = [accept] if isinstance(accept, str) else accept
    pairs = (split_at_arrow(item) if isinstance(item, str) else [item] for item in items)
    return {row: rest[0] if rest else None for row, *rest in pairs}
