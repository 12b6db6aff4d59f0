"""A table's rule: a function, the columns that it reads, and what it takes to doubt it."""

import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import decode_source
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, Self

from abduce import sandbox
from abduce.errors import InputError
from abduce.search import guard
from abduce.search.confidence import Confidence
from abduce.tables import bundles, doubting, records
from abduce.tables.cells import CellType
from abduce.tasks.files import read_limited
from abduce.tasks.syntax import parse_source

MAX_RULE_BYTES = 2**22
MAX_ROWS_SENT = 2**16
"""One call of the sandbox has a limit on its memory and its output."""
MAX_SEEN = 100_000
MAX_SEEN_CHARACTERS = 300
_ON_PAIRS = "transform = lambda pair, careful=transform: [best(pair[0]), careful(pair[1])]\n"
_TAKES = re.compile(r"^# It takes (text|a number|a row of (\d{1,4}) texts?|.*)\.$", re.MULTILINE)
_HINTS_A_ROW = re.compile(r"def transform\(\s*(?:row\b|\w+\s*:\s*list)")


class Doubt(NamedTuple):
    """Why one row's answer is not to be trusted."""

    reason: str
    answer: str = ""
    """The best guess, if there is one."""
    details: Sequence[str] = ()
    """The rivals' answers, or the error."""
    cause: str = ""
    """Such as "rival 2" or "check 0", by place in `confidence`. Empty for a fault of the file."""


class Answers(NamedTuple):
    sure: list[str]
    """For each input; empty where it is in doubt, or where the answer is blank."""
    doubts: dict[int, Doubt]

    def best(self, at: int) -> str:
        return self.doubts[at].answer if at in self.doubts else self.sure[at]


@dataclass(frozen=True)
class TableRule:
    program: str
    """Python that defines `transform`, under a comment that states the rule."""
    columns: tuple[str, ...]
    """Those that the program reads, then those that only its rivals and checks do."""
    type: CellType = "text"
    confidence: Confidence = Confidence()  # noqa: RUF009
    reads: int = 0
    """How many of the columns `transform` takes, or 0 for all: one as text, more as a list."""
    reads_blanks: bool = False
    """Whether it is also run on rows in which those cells are all empty."""
    takes: str = "text"
    """For one column: text, a number, or a row."""
    cleans: bool = False
    """Whether it was made to replace the values of a column that it reads."""
    lookups: tuple[records.Lookup, ...] = ()
    """Those of its columns that come from a second table."""
    trusted: bool = False
    """Made just now by the built-in search. Nothing read from a file is."""
    is_unedited: bool = False
    """Read from a file whose code is still what the built-in search wrote."""

    @property
    def own_columns(self) -> tuple[str, ...]:
        """The columns that a table must have: in the place of one that is looked up, its key."""
        keys = {lookup.name: lookup.key for lookup in self.lookups}
        names = [keys.get(name, name) for name in self.columns]
        return tuple(dict.fromkeys(names) if keys else names)

    @property
    def only_moves(self) -> bool:
        """Whether its answer is known to depend on nothing but where letters and digits are."""
        is_as_found = self.trusted or self.is_unedited
        return is_as_found and self.confidence.by_shape and self.type == "text"

    def answers(
        self, inputs: Sequence[Any], seen: dict[Any, Any] | None = None, rows: int = 0
    ) -> Answers:
        """Runs it in the sandbox. An input is a text, or a tuple of one for each column.

        Where inputs repeat, or stand for more `rows`, `seen` keeps their results for later calls.
        """
        distinct, seen = dict.fromkeys(inputs), {} if seen is None else seen
        repeats = len(distinct) < 0.8 * max(len(inputs), rows)
        asked = [value for value in distinct if value not in seen] if repeats else inputs
        values, errors = self._map(self._guarded, asked)
        for at, error in errors.items():
            values[at] = [guard.FAILS, "fails", "", error]
        results: Iterable[Any] = values
        if repeats:
            new = dict(zip(asked, values, strict=True))
            if not errors and len(seen) < MAX_SEEN:
                seen.update(pair for pair in new.items() if len(str(pair)) < MAX_SEEN_CHARACTERS)
            found = {value: new[value] if value in new else seen[value] for value in distinct}
            values, results = [*map(found.__getitem__, inputs)], found.values()
        doubts = {}
        if set(map(type, results)) - {str}:
            for at in compress(range(len(values)), [type(value) is not str for value in values]):
                doubts[at], values[at] = _doubt(values[at]), ""
        return Answers(values, doubts)

    def traced(self, pairs: Sequence[tuple[Any, Any]]) -> list[tuple[str, str]]:
        """For inputs and their stand-ins, the answers. Empty where the stand-in's is not sure."""
        general = replace(self, confidence=replace(self.confidence, known=(), accepted=()))
        values, _ = self._map(general._guarded + _ON_PAIRS, pairs)
        return [*map(_both_texts, values)]

    def require_runnable(self) -> None:
        if errors := sandbox.shared().map(self._loading, [None], trusted=self.trusted).errors:
            cause = errors[0].splitlines()[0]
            advice = ": allow it with --allow" * cause.startswith("ModuleNotFoundError")
            raise InputError(f"the rule cannot be run: {cause}{advice}")

    def file(self) -> str:
        """The program, which runs anywhere, a record of the rest, and the two put together."""
        careful = doubting.written(self, _name_in(self.program))
        return f"{self.program}\n\n{records.written(self)}\n\n{careful}"

    @classmethod
    def read_all(cls, path: Path) -> dict[str, Self]:
        """The rules in a file from `fill` or `solve`, by column. It is parsed and never run."""
        try:
            source = decode_source(read_limited(path, MAX_RULE_BYTES))
            sources = bundles.separated(source) or {"": source}
            return {
                column: cls._parsed(doubting.without(own), path) for column, own in sources.items()
            }
        except InputError:
            raise
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
            raise InputError(f"{path} is not a rule in Python: {error}") from None

    @classmethod
    def _parsed(cls, source: str, path: Path) -> Self:
        record = records.read(parse_source(source), path)
        if not sandbox.entry_point(source):
            raise InputError(f"{path} defines no function: export one with fill or solve")
        return cls(source, **(record or _signature(source, path)))

    def reading(self, columns: Sequence[str]) -> Self:
        """The rule with `columns`, if any are given, in the place of its own."""
        if not columns and not any(self.columns):
            raise InputError(
                "the rule does not name the columns that it reads: give them with --from"
            )
        if columns and len(self.own_columns) not in (0, len(columns)):
            raise InputError(
                f"--from must name as many columns as the rule reads: {len(self.own_columns)}"
            )
        if not (columns and self.lookups):
            return replace(self, columns=tuple(columns) or self.columns)
        names = dict(zip(self.own_columns, columns, strict=True))
        return replace(
            self,
            columns=tuple(names.get(name, name) for name in self.columns),
            lookups=tuple(item._replace(key=names[item.key]) for item in self.lookups),
        )

    def drifted(self) -> Self:
        """For a table whose dates are in the other order."""
        return replace(self, confidence=self.confidence.drifted())

    def _map(self, program: str, inputs: Sequence[Any]) -> sandbox.Mapped:
        whole = sandbox.Mapped([], {})
        for start in range(0, len(inputs), MAX_ROWS_SENT):
            part = inputs[start : start + MAX_ROWS_SENT]
            values, errors = sandbox.shared().map(program, part, trusted=self.trusted)
            whole.values.extend(values)
            whole.errors.update({start + at: error for at, error in errors.items()})
        return whole

    @property
    def _loading(self) -> str:
        """A program that only loads the rule's sources."""
        return f"{self._guarded}transform = str\n"

    @cached_property
    def _guarded(self) -> str:
        best = f"loaded({self.program!r}, {_name_in(self.program)!r})"
        return f"{inspect.getsource(guard)}\n{self.judging(best)}"

    def judging(
        self, best: str, name: str = "transform", quoted: Callable[[str], str] = repr
    ) -> str:
        """Python that defines the function with its doubt, given an expression for it without."""
        if self.takes == "a number":
            best = f"on_numbers({best})"
        elif self.takes == "a row" and len(self.columns) == 1:
            best = f"lambda text, function={best}: function([text])"
        elif 0 < self.reads < len(self.columns):
            best = f"on_first({best}, {self.reads})"
        numeric = self.type == "number"
        return self.confidence.source(best, _name_in, numeric, name=name, quoted=quoted)


def _name_in(source: str) -> str:
    return sandbox.entry_point(source) or "transform"


def _doubt(value: Any) -> Doubt:
    match value:
        case [str(reason), str(cause), str(answer), *details]:
            return Doubt(reason, answer, [*map(str, details)], cause)
    return Doubt(guard.FAILS, "", ["it did not return text"], "fails")


def _both_texts(value: Any) -> tuple[str, str]:
    match value:
        case [str(one), str(other)]:
            return one, other
    return "", ""


def _signature(source: str, path: Path) -> dict[str, Any]:
    """What the rule of a `solve`, or a person's own, takes. Its columns have no names."""
    if not (stated := _TAKES.search(source)):
        return {"columns": (), "takes": "a row" if _HINTS_A_ROW.search(source) else "text"}
    if stated[2]:
        return {"columns": ("",) * int(stated[2]), "takes": "a row"}
    if stated[1] not in ("text", "a number"):
        raise InputError(f"{path} takes {stated[1]}, and a table's cells are text or numbers")
    return {"columns": ("",), "takes": stated[1]}
