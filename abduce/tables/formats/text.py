"""A text file, gzipped or not, read in blocks of whole lines and written in the same encoding."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import chardetng_py

from abduce.errors import InputError

BLOCK = 2**20
MAX_ROW_CHARACTERS = 2**24
SAMPLE_BYTES = 2**16
GZIP_MAGIC = b"\x1f\x8b"
_BOM = "\ufeff"
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class TextFile:
    def __init__(self, path: Path, label: str, encoding: str | None) -> None:
        self._path, self._label = path, label
        with path.open("rb") as file:
            self._open: Any = gzip.open if file.read(2) == GZIP_MAGIC else open
        with self._opened("rb") as file:
            marked = _UTF16.get(file.read(2))
        try:
            self.encoding = codecs.lookup(encoding or marked or self._detected()).name
            "".encode(self.encoding)
        except LookupError:
            raise InputError(f"unknown encoding {encoding!r}: try utf-8 or cp1252") from None
        # These two codecs would drop the mark that they find, and write one of their own.
        if self.encoding == "utf-16":
            self.encoding = marked or "utf-16-le"
        self.encoding = self.encoding.removesuffix("-sig")
        with self._opened("rt", encoding=self.encoding) as file:
            self._bom = _BOM if file.read(1) == _BOM else ""

    @property
    def size(self) -> int:
        """In bytes, on disk."""
        return self._path.stat().st_size

    def blocks(self, top: str = "") -> Iterator[str]:
        """The text after `top`, which is how it starts."""
        with self._opened("rt", encoding=self.encoding, newline="") as file:
            file.read(len(self._bom + top))
            while block := file.read(BLOCK):
                yield block + self._whole_line(file.readline(MAX_ROW_CHARACTERS))

    def utf8_blocks(self, top: str) -> Iterator[bytes]:
        """The same in UTF-8, for lines that end in LF. They may be invalid until `decoded`."""
        if self.encoding != "utf-8":
            yield from map(str.encode, self.blocks(top))
            return
        with self._opened("rb") as file:
            file.read(len((self._bom + top).encode()))
            while block := file.read(BLOCK):
                rest = file.readline(4 * MAX_ROW_CHARACTERS)
                self._whole_line(rest.decode(errors="ignore"))
                yield block + rest

    def decoded(self, block: bytes) -> str:
        with self._explaining():
            return block.decode()

    @contextmanager
    def copy(self, path: Path) -> Iterator[TextIO]:
        with path.open("w", encoding=self.encoding, newline="") as file:
            file.write(self._bom)
            yield file

    def write_utf8(self, copy: TextIO, data: Any) -> None:
        """Adds the text that `data`, a buffer, holds in UTF-8."""
        if self.encoding != "utf-8":
            copy.write(str(data, "utf-8"))
            return
        start = copy.tell()  # It flushes too.
        copy.buffer.write(data)
        if hasattr(os, "posix_fadvise"):  # Linux starts on the disk now, not at the final sync.
            os.posix_fadvise(copy.fileno(), start, len(data), os.POSIX_FADV_DONTNEED)

    def holds(self, text: str) -> bool:
        try:
            text.encode(self.encoding)
        except UnicodeError:
            return False
        return True

    def _detected(self) -> str:
        """UTF-8 or Windows-1252. Any other verdict is too often wrong on names to go by."""
        sample = b""
        with self._opened("rb") as file:
            while len(sample) < SAMPLE_BYTES and (block := file.read(SAMPLE_BYTES)):
                if not (block := block + file.readline(4 * MAX_ROW_CHARACTERS)).isascii():
                    sample += b"".join(
                        line for line in block.splitlines(True) if not line.isascii()
                    )
        verdict = chardetng_py.detect(sample, allow_utf8=True).lower().replace("windows-", "cp")
        if verdict == "utf-8":
            return "utf-8"
        for line in sample.splitlines():
            for word in line.replace(b",", b" ").replace(b";", b" ").split():
                one, other = (word.decode(name, "replace") for name in (verdict, "cp1252"))
                if one != other:
                    raise InputError(
                        f"{self._label} is not UTF-8, so name its encoding: it has {one[:40]!r} "
                        f"with --encoding {verdict}, or {other[:40]!r} with --encoding cp1252"
                    )
        return "cp1252"

    def _whole_line(self, line: str) -> str:
        if len(line) >= MAX_ROW_CHARACTERS:
            raise InputError(f"{self._label} has a line of over {MAX_ROW_CHARACTERS:,} characters")
        return line

    @contextmanager
    def _opened(self, mode: str, **options: str) -> Iterator[Any]:
        with self._explaining(), self._open(self._path, mode, **options) as file:
            yield file

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise InputError(
                f"{self._label} is not all {self.encoding} text: name its encoding with --encoding"
            ) from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self._label} is a damaged gzip file: {error}") from None


def lines_of(text: str) -> list[str]:
    """With their ends, and split at nothing but CR and LF."""
    return io.StringIO(text, newline="").readlines()
