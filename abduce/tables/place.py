"""Where a table comes from and where its copy goes: files, pipes, or a data frame in memory."""

import gzip
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.tables import formats
from abduce.tables.table import Table, folded
from abduce.tasks.writing import replacing, require_writable, scratch_file

STANDARD = Path("-")
"""Standard input or output."""
GZIP_LEVEL = 6


class Place:
    def __init__(
        self,
        source: Any,
        wanted: Sequence[str],
        *,
        out: Path | str | None = None,
        in_place: bool = False,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> None:
        self.table: Table
        self.path: Path | None = None
        """The table's own file, which a pipe or a data frame lacks."""
        self.out = Path(out) if out else None
        self._is_frame = not isinstance(source, str | os.PathLike)
        if not all(name.strip() for name in wanted):
            raise InputError("a column's name cannot be empty")
        if self._is_frame:
            if out or in_place or encoding or sheet:
                raise InputError("out, in_place, encoding and sheet are for files, not data frames")
            self.table = formats.open_frame(source)
            return
        given = Path(source)
        if given == STANDARD or given.is_fifo() or given.is_char_device():
            if in_place:
                raise InputError("a pipe cannot be changed in place: use --out")
            self.out = self.out or (STANDARD if given == STANDARD else None)
            label = "standard input" if given == STANDARD else str(given)
            file = self._spooled(given, label)
            ending = formats.ending_by_content(file, label, encoding)
        else:
            self.path, self.out = given, self.out or (given if in_place else None)
            if self.out and is_same(self.out, given) != in_place:
                raise InputError(
                    "give --out or --in-place, not both"
                    if in_place
                    else f"--out would overwrite {given}: name another file, or use --in-place"
                )
            label, file, ending = str(given), given, formats.ending_of(given)
        wanted = [*wanted, *(part for name in wanted for part in name.split(",") if part.strip())]
        self.table = formats.open_table(
            file, wanted, label=label, ending=ending, encoding=encoding, sheet=sheet
        )
        self._opened_as = _state(file)
        if self.out and self.out != STANDARD:
            formats.require_same_format(label, ending, self.out)
            require_writable(self.out)

    def split(self, names: Sequence[str]) -> list[str]:
        """A name with commas is a list of names, unless a column has it."""
        return [p for name in names for p in ([name] if self.table.has(name) else name.split(","))]

    def targets(self, names: Sequence[str]) -> list[str]:
        """The columns to fill. A name with commas is a list of names if columns have those."""
        found = []
        for name in names:
            parts = [*map(str.strip, self.split([name]))]
            found += parts if parts[1:] and all(map(self.table.has, parts)) else [name]
        if not found or len({*map(folded, found)}) < len(found):
            raise InputError("name each column to fill, and only once")
        return found

    def require_output(self) -> None:
        if not (self._is_frame or self.out):
            raise InputError("name the file to write with --out, or use --in-place")

    def protect(self, path: Path | None, what: str) -> None:
        """Raises if `path`, another file of this job, is also the table or its copy."""
        for own in (self.path, self.out):
            if path and own and is_same(path, own):
                raise InputError(f"{own} cannot be both {what} and a table")

    @contextmanager
    def draft(self) -> Iterator[Path | None]:
        """Where to write, as often as need be. It becomes the output only if nothing is raised."""
        if not self.out:
            yield None
            return
        with delivering(self.out, made_from=self.path) as draft:
            yield draft
            if self.path and _state(self.path) != self._opened_as:
                raise InputError(f"{self.path} changed meanwhile, so nothing was written")

    @property
    def result(self) -> Any:
        return self.out or getattr(self.table, "copy", None)

    def _spooled(self, pipe: Path, label: str) -> Path:
        """A pipe can be read only once, and the examples may be in its last rows."""
        if pipe == STANDARD and sys.stdin.isatty():
            raise InputError("standard input is a terminal: pipe a table in, or name a file")
        weakref.finalize(self, (held := ExitStack()).close)
        with _temporary(f"read {label}"):
            file = held.enter_context(scratch_file())
            with (
                nullcontext(sys.stdin.buffer) if pipe == STANDARD else pipe.open("rb") as source,
                file.open("wb") as copy,
            ):
                shutil.copyfileobj(source, copy)
        if not file.stat().st_size:
            raise InputError(f"{label} is empty")
        return file


@contextmanager
def delivering(out: Path, made_from: Path | None) -> Iterator[Path]:
    """A plain file to write. Once it is whole it goes to `out`, gzipped if the name says so."""
    if out == STANDARD:
        with _temporary("write the table"), scratch_file() as plain:
            yield plain
            with plain.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.flush()
    elif formats.is_gzipped(out):
        with replacing(out, made_from=made_from) as draft, scratch_file() as plain:
            yield plain
            with (
                plain.open("rb") as file,
                draft.open("wb") as packed,
                gzip.GzipFile("", "wb", GZIP_LEVEL, packed, mtime=0) as packer,
            ):
                shutil.copyfileobj(file, packer)
    else:
        with replacing(out, made_from=made_from) as draft:
            yield draft


@contextmanager
def _temporary(job: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = tempfile.gettempdir()
        raise InputError(f"cannot {job} by way of {folder}: {error.strerror or error}") from None


def _state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def is_same(one: Path, other: Path) -> bool:
    both_exist = one.exists() and other.exists()
    return one.samefile(other) if both_exist else one.resolve() == other.resolve()
