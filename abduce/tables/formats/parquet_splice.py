"""Copies a Parquet file with some columns taken from others. The rest keep their bytes.

Decoding and encoding a column again would change it wherever Arrow has no type to match, as with
INT96 timestamps, intervals and enums.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from abduce.tables.formats import thrift
from abduce.tables.formats.thrift import Struct

MAGIC = b"PAR1"
# Field numbers from the format's parquet.thrift, by structure.
FILE_SCHEMA, FILE_GROUPS, FILE_METADATA, FILE_ORDERS = 2, 4, 5, 7
ELEMENT_TYPE, ELEMENT_CHILDREN = 1, 5
GROUP_CHUNKS, GROUP_SIZE, GROUP_ROWS, GROUP_SORTING, GROUP_START, GROUP_STORED = 1, 2, 3, 4, 5, 6
CHUNK_OFFSET, CHUNK_ABOUT, CHUNK_INDEXES = 2, 3, (4, 5, 6, 7)
ABOUT_SIZE, ABOUT_STORED, ABOUT_PAGES, ABOUT_BLOOM = 6, 7, (9, 10, 11), (14, 15)
PAIR_KEY, PAIR_VALUE = 1, 2


def splice(
    source: Path, columns: Mapping[int, Path], amend: Callable[[bytes, bytes], bytes], path: Path
) -> None:
    """Writes `source` to `path`, with `columns` in their places, or after the last.

    Each of those is a file of one column, with the rows of `source` in the same groups.
    `amend(key, value)` gives each entry of the metadata its new value.
    """
    footer = _footer(source)
    groups = [group for group in footer[FILE_GROUPS].values if group[GROUP_ROWS]]
    chunks = [[(source, chunk) for chunk in group[GROUP_CHUNKS].values] for group in groups]
    for place, file in sorted(columns.items()):
        own = _footer(file)
        leaves = _put_column(footer, own, place)
        for held, group in zip(chunks, own[FILE_GROUPS].values, strict=True):
            held[leaves] = [(file, chunk) for chunk in group[GROUP_CHUNKS].values]
    for pair in footer[FILE_METADATA].values if FILE_METADATA in footer else ():
        if PAIR_VALUE in pair:
            pair[PAIR_VALUE] = amend(pair[PAIR_KEY], pair[PAIR_VALUE])
    footer[FILE_GROUPS].values[:] = groups
    with path.open("wb") as out:
        out.write(MAGIC)
        for group, held in zip(groups, chunks, strict=True):
            _copy_group(group, held, out)
        ending = thrift.dumps(footer)
        out.write(ending + len(ending).to_bytes(4, "little") + MAGIC)


def _footer(path: Path) -> Struct:
    with path.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        size = int.from_bytes(file.read(4), "little")
        file.seek(-8 - size, os.SEEK_END)
        return thrift.loads(file.read(size))


def _put_column(footer: Struct, own: Struct, place: int) -> slice:
    """Puts the column of `own` in the schema. Returns which chunks of a row group it replaces."""
    root, *elements = footer[FILE_SCHEMA].values
    start = end = 0
    for _ in range(place + 1):  # The schema is a tree, listed depth first.
        start, waiting = end, int(end < len(elements))
        while waiting:
            waiting += elements[end].get(ELEMENT_CHILDREN, 0) - 1
            end += 1
    is_leaf = [ELEMENT_TYPE in item and not item.get(ELEMENT_CHILDREN) for item in elements]
    leaves = slice(sum(is_leaf[:start]), sum(is_leaf[:end]))
    root[ELEMENT_CHILDREN] += start == end
    footer[FILE_SCHEMA].values[1 + start : 1 + end] = own[FILE_SCHEMA].values[1:]
    if FILE_ORDERS in footer:
        footer[FILE_ORDERS].values[leaves] = own[FILE_ORDERS].values
    if start < end:  # The rows may have been sorted by it.
        for group in footer[FILE_GROUPS].values:
            group.pop(GROUP_SORTING, None)
    return leaves


def _copy_group(group: Struct, chunks: list[tuple[Path, Any]], out: BinaryIO) -> None:
    start = out.tell()
    for file, chunk in chunks:
        _copy_chunk(file, chunk, out)
    group[GROUP_CHUNKS].values[:] = [chunk for _, chunk in chunks]
    group[GROUP_SIZE] = sum(chunk[CHUNK_ABOUT][ABOUT_SIZE] for _, chunk in chunks)
    for field, value in ((GROUP_START, start), (GROUP_STORED, out.tell() - start)):
        if field in group:
            group[field] = value


def _copy_chunk(path: Path, chunk: Struct, out: BinaryIO) -> None:
    """Page indexes and Bloom filters lie elsewhere in the file. They are optional, and left out."""
    about = chunk[CHUNK_ABOUT]
    pages = [field for field in ABOUT_PAGES if about.get(field, 0) > 0]
    start = min(about[field] for field in pages)
    for field in pages:
        about[field] += out.tell() - start
    chunk[CHUNK_OFFSET] = out.tell()
    for field in CHUNK_INDEXES:
        chunk.pop(field, None)
    for field in ABOUT_BLOOM:
        about.pop(field, None)
    with path.open("rb") as file:
        file.seek(start)
        for left in range(about[ABOUT_STORED], 0, -(2**20)):
            out.write(file.read(min(left, 2**20)))
