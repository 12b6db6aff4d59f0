"""Where a table comes from and where its copy goes: files, or a DataFrame in memory."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.tables.formats import open_table, require_same_format
from abduce.tables.table import Table
from abduce.tasks.writing import replacing, require_writable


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
        self.path = Path(source) if isinstance(source, str | os.PathLike) else None
        self.out = Path(out) if out else self.path if in_place else None
        if not all(name.strip() for name in wanted):
            raise InputError("a column's name cannot be empty")
        if not self.path:
            from abduce.tables.formats.frame import Frame

            if out or in_place or encoding or sheet:
                raise InputError("out, in_place, encoding and sheet are for files, not DataFrames")
            self.table = Frame(source)
            return
        if self.out and is_same(self.out, self.path) != in_place:
            raise InputError(
                "give --out or --in-place, not both"
                if in_place
                else f"--out would overwrite {self.path}: name another file, or use --in-place"
            )
        wanted = [*wanted, *(part for name in wanted for part in name.split(",") if part.strip())]
        self.table = open_table(self.path, wanted, encoding=encoding, sheet=sheet)
        self._opened_as = _state(self.path)
        if self.out:
            require_same_format(self.path, self.out)
            require_writable(self.out)

    def split(self, names: Sequence[str]) -> list[str]:
        """A name with commas is a list of names, unless a column has it."""
        return [p for name in names for p in ([name] if self.table.has(name) else name.split(","))]

    def require_output(self) -> None:
        if self.path and not self.out:
            raise InputError("name the file to write with --out, or use --in-place")

    def protect(self, path: Path | None, what: str) -> None:
        """Raises if `path`, a rule's file, is also the table or its copy."""
        for own in (self.path, self.out):
            if path and own and is_same(path, own):
                raise InputError(f"{own} cannot be both {what} and a table")

    @contextmanager
    def draft(self) -> Iterator[Path | None]:
        """Where to write, as often as need be. It becomes the output only if nothing is raised."""
        if not self.out:
            yield None
            return
        with replacing(self.out, made_from=self.path) as draft:
            yield draft
            if self.path and _state(self.path) != self._opened_as:
                raise InputError(f"{self.path} changed meanwhile, so nothing was written")

    @property
    def result(self) -> Any:
        return self.out or getattr(self.table, "copy", None)


def _state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def is_same(one: Path, other: Path) -> bool:
    both_exist = one.exists() and other.exists()
    return one.samefile(other) if both_exist else one.resolve() == other.resolve()
