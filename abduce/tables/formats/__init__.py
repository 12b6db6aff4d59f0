"""The files and data frames that hold tables. Each one's library is loaded only when needed."""

import re
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.tables.formats.text import TextFile
from abduce.tables.table import Table

_FORMATS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "delimited",
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".parquet": "parquet",
    ".jsonl": "lines",
}
_SYNONYMS = {".tab": ".tsv", ".pq": ".parquet", ".ndjson": ".jsonl"}
_TEXT_FORMATS = ("delimited", "lines")
_OBJECT = re.compile(r'^[ \[]*\{\s*"[^"]', re.MULTILINE)
_MAGIC = {b"PAR1": ".parquet", b"PK\x03\x04": ".xlsx"}


def open_table(
    path: Path,
    wanted: Sequence[str],
    *,
    label: str | None = None,
    ending: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """The table in a file. `wanted` names some of its columns, by which its header is found.

    `label` and `ending` stand in for the name of a file that has none worth going by.
    """
    label, ending = label or str(path), ending or ending_of(path)
    if not (module := _FORMATS.get(ending)):
        raise InputError(
            f"cannot tell the format of {label}: save it as .csv, .tsv, .xlsx, .parquet or .jsonl"
        )
    if not path.is_file():
        raise InputError(
            f"cannot read {label}: " + ("not a file" if path.exists() else "no such file")
        )
    if sheet and module != "workbook":
        raise InputError(f"--sheet is for workbooks, and {label} is not one")
    if encoding and module not in _TEXT_FORMATS:
        raise InputError(f"--encoding is for text files, and {label} is not one")
    given = {"encoding": encoding, "sheet": sheet, "prefers_tabs": ending == ".tsv"}
    options = {name: value for name, value in given.items() if value}
    try:
        table: Table = import_module(f"{__name__}.{module}").read(path, label, wanted, **options)
    except OSError as error:
        raise InputError(f"cannot read {label}: {error.strerror or error}") from None
    return table


def open_frame(frame: Any) -> Table:
    """The table in a data frame. After `save`, its `copy` is a frame of the same library."""
    pandas = sys.modules.get("pandas")
    module = "pandas_frame" if pandas and isinstance(frame, pandas.DataFrame) else "arrow_frame"
    table: Table = import_module(f"{__name__}.{module}").Frame(frame)
    return table


def ending_of(path: Path) -> str:
    """Such as ".csv", for a.CSV and for a.csv.gz."""
    ending = (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()
    return _SYNONYMS.get(ending, ending)


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def ending_by_content(path: Path, label: str, encoding: str | None) -> str:
    """For what came through a pipe, and so has no name."""
    with path.open("rb") as file:
        if ending := _MAGIC.get(file.read(4)):
            return ending
    top = next(TextFile(path, label, encoding).blocks(), "")
    return ".jsonl" if _OBJECT.search(top[:1000]) else ".txt"


def require_same_format(label: str, ending: str, out: Path) -> None:
    """The output is a copy of the input, so its name must not promise another format."""
    promised = ending_of(out)
    is_plain = ".txt" in (ending, promised) and _FORMATS.get(ending) == _FORMATS.get(promised)
    if promised in _FORMATS and promised != ending and not is_plain:
        raise InputError(f"the output keeps the format of {label}: end its name in {ending}")
    if is_gzipped(out) and _FORMATS[ending] not in _TEXT_FORMATS:
        raise InputError(f"only text is gzipped, and {label} is not text: leave out the .gz")
