"""A text file read in blocks of whole lines, and written back in the same encoding."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

import charset_normalizer

from abduce.errors import InputError

BLOCK = 2**20
MAX_ROW_CHARACTERS = 2**24
_BOM = "\ufeff"


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        try:
            self.encoding = codecs.lookup(encoding or _detected(path)).name
            "".encode(self.encoding)
        except LookupError:
            raise InputError(f"unknown encoding {encoding!r}: try utf-8 or cp1252") from None
        # These two codecs would drop the mark that they find, and write one of their own.
        if self.encoding == "utf-16":
            with path.open("rb") as file:
                self.encoding += "-be" if file.read(2) == codecs.BOM_UTF16_BE else "-le"
        self.encoding = self.encoding.removesuffix("-sig")
        with self._reading() as file:
            self._bom = _BOM if file.read(1) == _BOM else ""

    def blocks(self) -> Iterator[str]:
        with self._reading() as file:
            file.read(len(self._bom))
            while block := file.read(BLOCK):
                if len(rest := file.readline(MAX_ROW_CHARACTERS)) == MAX_ROW_CHARACTERS:
                    raise InputError(
                        f"{self.path} has a line of over {MAX_ROW_CHARACTERS:,} characters"
                    )
                yield block + rest

    @contextmanager
    def copy(self, path: Path) -> Iterator[TextIO]:
        with path.open("w", encoding=self.encoding, newline="") as file:
            file.write(self._bom)
            yield file

    def holds(self, text: str) -> bool:
        try:
            text.encode(self.encoding)
        except UnicodeError:
            return False
        return True

    @contextmanager
    def _reading(self) -> Iterator[TextIO]:
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                yield file
        except UnicodeError:
            raise InputError(
                f"{self.path} is not all {self.encoding} text: name its encoding with --encoding"
            ) from None


def lines_of(text: str) -> list[str]:
    """With their ends, and split at nothing but CR and LF."""
    return io.StringIO(text, newline="").readlines()


def _detected(path: Path) -> str:
    """Judged on the first block that is not ASCII, since nothing before it tells them apart."""
    with path.open("rb") as file:
        blocks = iter(partial(file.read, 2**16), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
        while not sample[-2:].isascii() and len(sample) < BLOCK and (more := file.read(2)):
            sample += more  # so as not to end inside a character
    # A table is not prose, so no reading is dismissed for looking untidy.
    matches = charset_normalizer.from_bytes(
        sample,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=1e9,
        preemptive_behaviour=False,
    )
    if not matches:
        raise InputError(
            f"{path} is not UTF-8, UTF-16 or Windows-1252 text: name its encoding with --encoding"
        )
    return min(matches, key=lambda match: match.encoding == "cp1252").encoding
