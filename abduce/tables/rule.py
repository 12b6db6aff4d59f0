"""A table's rule: a function, the columns that it reads, and what it takes to doubt it."""

import ast
import inspect
import pprint
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import decode_source
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, Self, get_args

from abduce import sandbox
from abduce.errors import InputError
from abduce.tables import guard
from abduce.tables.cells import CellType
from abduce.tables.shapes import go_by_shape
from abduce.tasks.files import read_limited
from abduce.tasks.syntax import parse_source

VERSION = 1
RECORD = "ABDUCE_TABLE"
MAX_RULE_BYTES = 2**22
_RECORD_COMMENT = "# For `abduce apply`: the columns that it reads, and when to doubt its answer."
_TAKES = re.compile(r"^# It takes (text|a number|a row of (\d{1,4}) texts?|.*)\.$", re.MULTILINE)
_HINTS_A_ROW = re.compile(r"def transform\(\s*(?:row\b|\w+\s*:\s*list)")


class Doubt(NamedTuple):
    """Why one row's answer is not to be trusted."""

    reason: str
    answer: str = ""
    """The best guess, if there is one."""
    details: Sequence[str] = ()
    """The rivals' answers, or the error."""


class Answers(NamedTuple):
    sure: list[str]
    """For each input; empty where it is in doubt."""
    doubts: dict[int, Doubt]

    def best(self, at: int) -> str:
        return self.doubts[at].answer if at in self.doubts else self.sure[at]


@dataclass(frozen=True)
class TableRule:
    program: str
    """Python that defines `transform`, under a comment that states the rule."""
    columns: tuple[str, ...]
    """With one, `transform` takes its text; with more, a list of theirs."""
    type: CellType = "text"
    rivals: tuple[str, ...] = ()
    """Equally good programs."""
    checks: tuple[str, ...] = ()
    """Programs that define `familiar(input, answer)`. An answer is sure only if all hold."""
    takes: str = "text"
    """For one column: text, a number, or a row."""
    trusted: bool = False
    """Made just now by the built-in search. Nothing read from a file is."""

    def answers(self, inputs: Sequence[Any]) -> Answers:
        """Runs it in the sandbox. An input is a text, or a tuple of one for each column."""
        distinct = dict.fromkeys(inputs)
        repeats = len(distinct) < 0.8 * len(inputs)
        values, errors = self._map([*distinct] if repeats else inputs)
        for at, error in errors.items():
            values[at] = [guard.FAILS, "", error]
        if repeats:
            values = [*map(dict(zip(distinct, values, strict=True)).__getitem__, inputs)]
        doubts = {}
        if set(map(type, values)) - {str}:
            for at in compress(range(len(values)), [type(value) is not str for value in values]):
                doubts[at], values[at] = _doubt(values[at]), ""
        return Answers(values, doubts)

    def require_runnable(self) -> None:
        if errors := self._map([None]).errors:
            raise InputError(f"the rule cannot be run: {errors[0].splitlines()[0]}")

    def file(self) -> str:
        """The program, which runs anywhere, then a record of the rest."""
        record = {"version": VERSION, "columns": self.columns, "type": self.type}
        record |= {"rivals": self.rivals, "checks": self.checks}
        literal = pprint.pformat(record, width=100, sort_dicts=False)
        return f"{self.program}\n\n{_RECORD_COMMENT}\n{RECORD} = {literal}\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        """A file from `fill` or `solve`, which is parsed and never run."""
        try:
            source = decode_source(read_limited(path, MAX_RULE_BYTES))
            record = _record(parse_source(source), path)
        except InputError:
            raise
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
            raise InputError(f"{path} is not a rule in Python: {error}") from None
        if not sandbox.entry_point(source):
            raise InputError(f"{path} defines no function: export one with fill or solve")
        return cls(source, **(record or _signature(source, path)))

    def reading(self, columns: Sequence[str]) -> Self:
        """The rule with `columns`, if any are given, in the place of its own."""
        if not columns and not any(self.columns):
            raise InputError(
                "the rule does not name the columns that it reads: give them with --from"
            )
        if columns and len(self.columns) not in (0, len(columns)):
            raise InputError(
                f"--from must name as many columns as the rule reads: {len(self.columns)}"
            )
        return replace(self, columns=tuple(columns) or self.columns)

    def _map(self, inputs: Sequence[Any]) -> sandbox.Mapped:
        return sandbox.shared().map(self._guarded, inputs, trusted=self.trusted)

    @cached_property
    def _guarded(self) -> str:
        def function(source: str) -> str:
            return f"loaded({source!r}, {sandbox.entry_point(source) or 'transform'!r})"

        best = function(self.program)
        if self.takes == "a number":
            best = f"on_numbers({best})"
        elif self.takes == "a row" and len(self.columns) == 1:
            best = f"lambda text, function={best}: function([text])"
        rivals = ", ".join(map(function, self.rivals))
        checks = ", ".join(f"loaded({source!r}, 'familiar')" for source in self.checks)
        numeric = self.type == "number"  # whether two spellings are one number is not in the shape
        transform = f"guarded(best, [{rivals}], [{checks}], {numeric})"
        if self.checks and not numeric and go_by_shape([self.program, *self.rivals], self.checks):
            transform = f"by_shape(best, {transform})"
        return f"{inspect.getsource(guard)}\nbest = {best}\ntransform = {transform}\n"


def _doubt(value: Any) -> Doubt:
    match value:
        case [str(reason), str(answer), *details]:
            return Doubt(reason, answer, [*map(str, details)])
    return Doubt(guard.FAILS, "", ["it did not return text"])


def _record(tree: ast.Module, path: Path) -> dict[str, Any]:
    record: Any = None
    for node in tree.body:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) if name == RECORD:
                record = ast.literal_eval(node.value)
    if record is None:
        return {}
    match record:
        case {"version": int(version)} if version > VERSION:
            raise InputError(f"{path} is in format {version}, from a newer abduce: upgrade abduce")
        case {"version": 1, "columns": [*names], "rivals": [*rivals], "checks": [*checks]} if (
            names
            and all(isinstance(item, str) for item in [*names, *rivals, *checks])
            and record.get("type") in get_args(CellType)
        ):
            programs = {"rivals": tuple(rivals), "checks": tuple(checks)}
            return {"columns": tuple(names), "type": record["type"], **programs}
    raise InputError(f"{path}: {RECORD} is damaged: export the rule again")


def _signature(source: str, path: Path) -> dict[str, Any]:
    """What the rule of a `solve`, or a person's own, takes. Its columns have no names."""
    if not (stated := _TAKES.search(source)):
        return {"columns": (), "takes": "a row" if _HINTS_A_ROW.search(source) else "text"}
    if stated[2]:
        return {"columns": ("",) * int(stated[2]), "takes": "a row"}
    if stated[1] not in ("text", "a number"):
        raise InputError(f"{path} takes {stated[1]}, and a table's cells are text or numbers")
    return {"columns": ("",), "takes": stated[1]}
