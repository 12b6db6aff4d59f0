"""Opens a workbook with openpyxl, and mends the two things that it misreads."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from abduce.tasks.writing import scratch_file

_STRICT = re.compile(rb"""(=\s*["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_USUAL = rb"\1http://schemas.openxmlformats.org/\2/2006/"


def load(file: Any) -> Any:
    """A read-only workbook with the saved results of its formulas. Its text is still escaped."""
    reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
    reader.read_strings = partial(_read_strings, reader)
    reader.read()
    return reader.wb


def unescaped(text: str) -> str:
    """A workbook spells a character that XML cannot hold as _x000D_, by its UTF-16 code."""
    return str(unescape(text)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _read_strings(reader: Any) -> None:
    """openpyxl's own drops the escape by which a typed "_x000D_" differs from a line break."""
    if part := reader.package.find(SHARED_STRINGS):
        with reader.archive.open(part.PartName[1:]) as strings:
            for _, node in iterparse(strings):
                if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                    reader.shared_strings.append(Text.from_tree(node).content)
                    node.clear()


@contextmanager
def readable(path: Path) -> Iterator[Path]:
    """`path`, or for a Strict workbook a copy with the usual namespaces, which openpyxl needs."""
    with zipfile.ZipFile(path) as source:
        links = [name for name in source.namelist() if name.endswith("workbook.xml.rels")]
        is_strict = any(_STRICT.search(source.read(name)) for name in links)
    if not is_strict:
        yield path
        return
    with scratch_file() as copy:
        with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as usual:
            for name in source.namelist():
                with source.open(name) as old, usual.open(name, "w", force_zip64=True) as new:
                    rest = b""
                    while more := old.read(2**20):
                        tags, end, rest = (rest + more).rpartition(b">")
                        new.write(_STRICT.sub(_USUAL, tags) + end)
                    new.write(rest)
        yield copy
