"""Answers that come from a second table: which key leads to them, and from which column."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Self

from abduce.errors import InputError
from abduce.search.confidence import Confidence, Rival
from abduce.tables.place import Place, is_same
from abduce.tables.records import Lookup
from abduce.tables.report import Example
from abduce.tables.rule import TableRule
from abduce.tables.table import Batch, folded
from abduce.tables.widened import Extra, Widened

EXAMPLES_COMPARED = 200
SLIPS = 0.1
"""So many of the examples may differ from the column that they come from."""
MAX_KEYS = 3
"""How many ways to find a row are kept, where the examples do not tell them apart."""
_REPEATED = -1


class Found(NamedTuple):
    lookups: list[Lookup]
    is_copy: bool
    """Whether each of these columns holds the answers as they are. If not, a rule may use them."""


class LookupTable:
    """The second table, which is held in memory as text."""

    def __init__(self, source: Any, encoding: str | None = None, sheet: str | None = None) -> None:
        try:
            place = Place(source, [], encoding=encoding, sheet=sheet)
            self.path, self.table = place.path, place.table
            self.columns: list[list[str]] = [[] for _ in self.table.names]
            self._read()
        except InputError as error:
            own = str(error).replace("--encoding", "--lookup-encoding")
            raise InputError(own.replace("--sheet", "--lookup-sheet")) from None
        self._indexes: dict[tuple[int, bool], dict[str, int]] = {}

    def beside(self, place: Place, doubts: Path | str | None) -> Self:
        """Itself, unless the job would overwrite it. The table to fill may share its workbook."""
        is_shared = self.path and place.path and is_same(self.path, place.path)
        for path in (None if is_shared else place.out, doubts):
            if path and self.path and is_same(Path(path), self.path):
                raise InputError(f"{path} is the look-up table: write to another file")
        return self

    def index(self, column: int, loose: bool) -> dict[str, int]:
        """The row of each key."""
        if (column, loose) not in self._indexes:
            keys = [*map(_loosened if loose else str.strip, self.columns[column])]
            rows = {key: row for row, key in enumerate(keys) if key}
            rows |= {key: _REPEATED for key, times in Counter(keys).items() if key and times > 1}
            self._indexes[column, loose] = rows
        return self._indexes[column, loose]

    def add_to(self, table: Widened, lookup: Lookup) -> "LookedUp":
        rows = self.index(self.table.find(lookup.other_key), lookup.loose)
        values = self.columns[self.table.find(lookup.other_column)]
        extra = LookedUp(lookup.name, table.find(lookup.key), None, rows, values, lookup.loose)
        table.add(extra)
        return extra

    def find(self, names: Sequence[str], examples: Sequence[Example]) -> Found:
        """The look-ups that fit `examples`, whose cells are those of the columns `names`."""
        examples = examples[:EXAMPLES_COMPARED]
        own = [name.strip() for name in self.table.names]
        named = [at for at, name in enumerate(own) if name]
        copies, joins = [], []
        for (place, name), key in product(enumerate(names), named):
            rows, loose = self._rows([item.cells[place] for item in examples], key)
            if not rows or len(rows) < len(examples) / 2:
                continue
            others = {at: Lookup.of(name, own[key], own[at], loose) for at in named if at != key}
            merit = _named_alike(name, own[key]), len(rows)
            joins.append((merit, [*others.values()]))
            for at, lookup in others.items():
                values = self.columns[at]
                wrong = sum(
                    values[r].strip() != examples[i].output.strip() for i, r in rows.items()
                )
                if wrong <= SLIPS * len(rows):
                    copies.append(((len(rows) - wrong, *merit), lookup))
        if copies:
            copies.sort(key=lambda pair: pair[0], reverse=True)
            return Found([lookup for merit, lookup in copies if merit[0] == copies[0][0][0]], True)
        best = max((merit for merit, _ in joins), default=None)
        likeliest = [lookups for merit, lookups in joins if merit == best][:MAX_KEYS]
        return Found([lookup for lookups in likeliest for lookup in lookups], False)

    def _rows(self, keys: Sequence[str], column: int) -> tuple[dict[int, int], bool]:
        """By example, the one row that has its key. Keys are loosened only if that finds more."""
        found = []
        for loose, tidy in ((False, str.strip), (True, _loosened)):
            rows = (self.index(column, loose).get(tidy(key), _REPEATED) for key in keys)
            found.append(({at: row for at, row in enumerate(rows) if row != _REPEATED}, loose))
            if len(found[0][0]) == len(keys):
                break
        return max(found, key=lambda pair: len(pair[0]))

    def _read(self) -> None:
        """A row that cannot be read is left out, so that its key counts as missing."""
        places = range(len(self.columns))
        for batch in self.table.batches(places):
            unreadable = batch.faults(places, len(places))
            for place, column in enumerate(self.columns):
                column += (
                    text for at, text in enumerate(batch.texts(place)) if at not in unreadable
                )
        if len(self.columns) < 2 or not self.columns[0]:
            raise InputError(
                f"{self.table.label} needs rows with a key and a value to look up. "
                + self.table.listing()
            )


@dataclass
class LookedUp(Extra):
    rows: dict[str, int] = field(default_factory=dict)
    column: list[str] = field(default_factory=list)
    loose: bool = False

    def row(self, key: str) -> int | None:
        return self.rows.get(_loosened(key) if self.loose else key.strip())

    def value(self, key: str) -> str:
        row = self.row(key)
        return "" if row is None or row == _REPEATED else self.column[row]

    def values(self, batch: Batch, at: Sequence[int] | None) -> list[Any]:
        assert self.reads is not None
        keys = batch.texts(self.reads, at)
        return [*map({key: self.value(key) for key in set(keys)}.__getitem__, keys)]

    def faults(self, batch: Batch) -> dict[int, str]:
        assert self.reads is not None
        keys = batch.texts(self.reads)
        reasons = {
            None: "the key is not in the look-up table",
            _REPEATED: "the key is in the look-up table more than once",
        }
        bad = {key: why for key in set(keys) if key.strip() and (why := reasons.get(self.row(key)))}
        return {at: bad[key] for at, key in enumerate(keys) if key in bad} if bad else {}


def copying(lookups: Sequence[Lookup]) -> tuple[TableRule, str]:
    """The rule that copies the first of `lookups`, with the others as rivals, and its sentence."""
    sentences = [
        f"Copy {item.other_column!r} from the row of the look-up table whose {item.other_key!r} "
        f"is this row's {item.key!r}."
        for item in lookups
    ]
    rivals = tuple(
        Rival(f"def transform(row):\n    return row[{at}]\n", sentences[at])
        for at in range(1, len(lookups))
    )
    program = (
        "# Found by abduce, with its built-in search.\n"
        "# `abduce apply --lookup` looks the value up, and this function only passes it on.\n"
        f"#\n# {sentences[0]}\n\n\ndef transform(text: str) -> str:\n    return text\n"
    )
    names = tuple(item.name for item in lookups)
    confidence = Confidence(rivals)
    rule = TableRule(
        program, names, confidence=confidence, reads=1, lookups=tuple(lookups), trusted=True
    )
    return rule, sentences[0]


def _loosened(key: str) -> str:
    """Whatever its case, its spacing and the zeros that a spreadsheet drops from a number."""
    key = " ".join(key.split()).casefold()
    return (key.lstrip("0") or "0") if key.isdigit() else key


def _named_alike(one: str, other: str) -> bool:
    return folded(one).endswith(folded(other)) or folded(other).endswith(folded(one))
