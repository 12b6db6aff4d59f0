"""The files that hold tables. Each format's library is loaded only when it is needed."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from abduce.errors import InputError
from abduce.tables.table import Table

_FORMATS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".tab": "delimited",
    ".txt": "delimited",
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".jsonl": "lines",
    ".ndjson": "lines",
}
_SYNONYMS = {".tab": ".tsv", ".pq": ".parquet", ".ndjson": ".jsonl"}


def open_table(
    path: Path, wanted: Sequence[str], *, encoding: str | None = None, sheet: str | None = None
) -> Table:
    """The table in a file. `wanted` names some of its columns, by which its header is found."""
    if not (module := _FORMATS.get(path.suffix.lower())):
        raise InputError(
            f"cannot tell the format of {path}: save it as .csv, .tsv, .xlsx, .parquet or .jsonl"
        )
    if not path.is_file():
        raise InputError(
            f"cannot read {path}: " + ("not a file" if path.exists() else "no such file")
        )
    if sheet and module != "workbook":
        raise InputError(f"--sheet is for workbooks, and {path} is not one")
    if encoding and module in ("workbook", "parquet"):
        raise InputError(f"--encoding is for text files, and {path} is not one")
    options = {name: value for name, value in (("encoding", encoding), ("sheet", sheet)) if value}
    try:
        table: Table = import_module(f"{__name__}.{module}").read(
            path, str(path), wanted, **options
        )
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    return table


def require_same_format(path: Path, out: Path) -> None:
    """The output is a copy of the input, so its name must not promise another format."""
    given, promised = (_SYNONYMS.get(p.suffix.lower(), p.suffix.lower()) for p in (path, out))
    is_plain = ".txt" in (given, promised) and _FORMATS.get(given) == _FORMATS.get(promised)
    if promised in _FORMATS and promised != given and not is_plain:
        raise InputError(f"the output keeps the format of {path}: end its name in {path.suffix}")
