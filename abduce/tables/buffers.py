"""Between Arrow, NumPy and lists by way of buffers, since Arrow's own ways all import pandas."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

BYTES = pa.large_binary()


def cut(data: Any, edges: Any) -> Any:
    """The array of the byte strings between consecutive `edges` of `data`, which is not copied."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(edges, np.int64)), pa.py_buffer(data)]
    return pa.Array.from_buffers(BYTES, len(edges) - 1, buffers)


def uncut(array: Any) -> tuple[Any, Any]:
    """The data and the edges, from 0, of an array of `BYTES`."""
    _, offsets, data = array.buffers()
    edges = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    return np.frombuffer(data or b"", np.uint8)[edges[0] : edges[-1]], edges - edges[0]


def packed(items: Sequence[bytes]) -> Any:
    return cut(b"".join(items), [0, *accumulate(map(len, items))])


def taken(array: Any, positions: Any) -> Any:
    return array.take(from_numpy(positions))


def from_numpy(numbers: Any) -> Any:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def flags(array: Any) -> Any:
    """An array of booleans with no nulls, as NumPy's."""
    return np.from_dlpack(array.cast(pa.uint8())).astype(bool)


def coded(array: Any) -> tuple[Any, Any]:
    """A number for each item, from 0 and shared by equal ones, and the item for each number."""
    encoded = array.dictionary_encode(null_encoding="encode")
    return np.from_dlpack(encoded.indices), encoded.dictionary


def firsts(codes: Any) -> Any:
    """Where each number of `coded` first comes, which is where their running maximum reaches it."""
    highest = np.maximum.accumulate(codes)
    return np.searchsorted(highest, np.arange(highest[-1] + 1, dtype=codes.dtype))
