"""The data that follows the program in a rule's file. It is parsed, and never run."""

import ast
import hashlib
import pprint
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, get_args

from abduce.errors import InputError
from abduce.search.confidence import Check, Confidence, Rival
from abduce.tables.cells import CellType
from abduce.tasks.syntax import parse_source

if TYPE_CHECKING:
    from abduce.tables.rule import TableRule

VERSION = 3
RECORD = "ABDUCE_TABLE"
_COMMENT = "# For `abduce apply`: the columns that it reads, and when to doubt its answer."


class Lookup(NamedTuple):
    """A column of a second table, as one of a rule's columns."""

    name: str
    """What the rule calls it."""
    key: str
    """The column of the first table by which its row is found."""
    other_key: str
    other_column: str
    loose: bool
    """Whether keys match whatever their case, spacing and leading zeros."""

    @classmethod
    def of(cls, key: str, other_key: str, other_column: str, loose: bool) -> Self:
        return cls(
            f"{other_column} where {other_key} is {key}", key, other_key, other_column, loose
        )


def written(rule: "TableRule") -> str:
    confidence = rule.confidence
    record = {
        "version": VERSION,
        "columns": rule.columns,
        "type": rule.type,
        "reads": rule.reads,
        "reads_blanks": rule.reads_blanks,
        "cleans": rule.cleans,
        "lookups": [lookup._asdict() for lookup in rule.lookups],
        **vars(confidence),
        "rivals": [rival._asdict() for rival in confidence.rivals],
        "checks": [check._asdict() for check in confidence.checks],
        "digest": _digest(parse_source(rule.program)) if rule.trusted or rule.is_unedited else "",
    }
    return f"{_COMMENT}\n{RECORD} = {pprint.pformat(record, width=100, sort_dicts=False)}\n"


def read(tree: ast.Module, path: Path) -> dict[str, Any]:
    """The fields of the `TableRule` that a file records, if it records one."""
    record: Any = None
    for value in filter(None, map(_recorded, tree.body)):
        record = ast.literal_eval(value)
    if record is None:
        return {}
    try:
        return _fields(record, path) | {"is_unedited": record.get("digest") == _digest(tree)}
    except InputError:
        raise
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path}: {RECORD} is damaged: export the rule again") from None


def _recorded(node: ast.stmt) -> ast.expr | None:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) if name == RECORD:
            return node.value
    return None


def _digest(tree: ast.Module) -> str:
    """Of the code alone, so that comments and layout may change."""
    code = "\n".join(ast.unparse(node) for node in tree.body if not _recorded(node))
    return hashlib.sha256(code.encode(errors="backslashreplace")).hexdigest()[:16]


def _fields(record: dict[str, Any], path: Path) -> dict[str, Any]:
    if (version := record["version"]) > VERSION:
        raise InputError(f"{path} is in format {version}, from a newer abduce: upgrade abduce")
    if version == 1:  # Rivals and checks were bare programs.
        record |= {key: [{"program": item} for item in record[key]] for key in ("rivals", "checks")}
    confidence = Confidence(
        rivals=tuple(_rival(Rival(**item)) for item in record["rivals"]),
        checks=tuple(Check(*_texts(Check(**item))) for item in record["checks"]),
        known=tuple((_texts(cells), *_texts([to])) for cells, to in record.get("known", ())),  # type: ignore[misc]
        missing=_texts(record.get("missing", ())),
        other_order=str(record.get("other_order", "")),
        accepted=(*dict(map(_texts, record.get("accepted", ()))).items(),),  # type: ignore[arg-type]
        by_shape=bool(record.get("by_shape")),
    )
    columns = _texts(record["columns"])
    if not columns or record["type"] not in get_args(CellType) or not all(dict(confidence.known)):
        raise ValueError(record)
    return {
        "columns": columns,
        "type": record["type"],
        "confidence": confidence,
        "cleans": bool(record.get("cleans")),
        "lookups": tuple(_lookup(Lookup(**item)) for item in record.get("lookups", ())),
        "reads": int(record.get("reads", 0)),
        "reads_blanks": bool(record.get("reads_blanks")),
    }


def _rival(rival: Rival) -> Rival:
    program, sentence = _texts(rival[:2])
    return Rival(program, sentence, bool(rival.insists))


def _lookup(lookup: Lookup) -> Lookup:
    _texts(lookup[:-1])
    return lookup


def _texts(items: Any) -> tuple[str, ...]:
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise TypeError(items)
    return tuple(items)
