"""Answers whole arrays of rows by copying bytes, for a rule that only moves characters about.

"Ada Lovelace" and "Eva Thompson" have one shape, "Aaa Aaaaaaaa", so such a rule takes their answers
from the same places. For each shape, the sandbox runs the rule with its doubt on a stand-in whose
characters all differ. A sure answer then shows where each of its characters came from. That list
of places is the shape's stencil. It is only data, so none of the rule's code runs here.
"""

import struct
import unicodedata
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow.compute as pc

from abduce.search import guard
from abduce.tables.buffers import coded, cut, firsts, flags, packed, taken, uncut
from abduce.tables.rule import TableRule

MAX_SHAPES = 2**16
MAX_INPUT_BYTES = 2**10
ROWS_FOR_EACH_SHAPE = 16
"""Among fewer rows than this for each new shape, only the shapes that recur get a stencil."""
CHUNK_ROWS = 2**14
"""So many rows' bytes fit in the processor's cache."""

_JOINT = "\x1f"
_STEP = np.dtype([("place", "<u2"), ("kept", "u1"), ("flipped", "u1")])
"""One byte of an answer: of the input's byte at `place`, the bits `kept`, with some `flipped`."""
_step = struct.Struct("<HBB").pack
_CASE_BIT = ord("a") ^ ord("A")


class Stencils:
    """For one rule and one pass. Its `sources` are places in the table."""

    def __init__(
        self,
        rule: TableRule,
        sources: Sequence[int],
        target: int | None,
        written: Callable[[str], str | None],
    ) -> None:
        """`written` gives an answer as the table stores it, or None if that takes more care."""
        self.sources, self.target = sources, target
        self._rule, self._written = rule, written
        self._by_shape: dict[bytes, bytes] = {}
        """Empty for a shape whose rows have to be run one by one."""
        typed = (cell for cells, _ in rule.confidence.known for cell in cells[:1])
        self._special = packed(
            [text.encode(errors="surrogatepass") for text in {*guard.MISSING, *typed}]
        )

    def answers(self, columns: Sequence[Any]) -> tuple[Any, Any]:
        """For arrays of UTF-8 bytes, the answers and which rows have one."""
        joint = packed([_JOINT.encode()])[0]
        inputs = pc.binary_join_element_wise(*columns, joint) if columns[1:] else columns[0]
        data, edges = uncut(inputs)
        codes, shapes = coded(cut(data.tobytes().translate(guard.SHAPES), edges))
        stencils = packed(self._stencils(inputs, codes, shapes.to_pylist()))
        sizes = (np.diff(uncut(stencils)[1]) // _STEP.itemsize)[codes]
        parts = [
            _copied(data, edges[:-1][rows], sizes[rows], taken(stencils, codes[rows]))
            for rows in (slice(at, at + CHUNK_ROWS) for at in range(0, len(codes), CHUNK_ROWS))
        ]
        answers = cut(np.concatenate(parts), np.concatenate([[0], np.cumsum(sizes)]))
        is_special = reduce(pc.or_, (pc.is_in(column, self._special) for column in columns))
        return answers, (sizes > 0) & ~flags(is_special)

    def _stencils(self, inputs: Any, codes: Any, shapes: list[bytes]) -> list[bytes]:
        if len(self._by_shape) > MAX_SHAPES:
            self._by_shape.clear()
        new = np.flatnonzero([shape not in self._by_shape for shape in shapes])
        if len(new) * ROWS_FOR_EACH_SHAPE > len(codes):
            new = new[np.bincount(codes)[new] > 2]
        if len(new):
            examples = taken(inputs, firsts(codes)[new]).to_pylist()
            self._by_shape.update(
                zip([shapes[at] for at in new], self._traced(examples), strict=True)
            )
        return [self._by_shape.get(shape, b"") for shape in shapes]

    def _traced(self, examples: list[bytes]) -> list[bytes]:
        """The stencil for each example's shape, if it gives the example what the rule does."""
        pairs = {at: pair for at, own in enumerate(examples) if (pair := self._with_stand_in(own))}
        stencils = [b""] * len(examples)
        for at, answers in zip(pairs, self._rule.traced([*pairs.values()]), strict=True):
            real, traced = (answer and self._written(answer) for answer in answers)
            if real and traced:
                example, stand_in = (v if isinstance(v, str) else _JOINT.join(v) for v in pairs[at])
                stencils[at] = _stencil(example, stand_in, real, traced)
        return stencils

    def _with_stand_in(self, example: bytes) -> tuple[Any, Any] | None:
        """The rule's input and its stand-in. None if rows of that shape may be read differently."""
        text = example.decode(errors="replace")
        cells = text.split(_JOINT)
        if (
            len(example) > MAX_INPUT_BYTES
            or len(cells) != len(self.sources)
            or not "".join(cells[: self._rule.reads or None]).strip()
            or not (text.isascii() or _is_settled(text))
        ):
            return None
        value = cells if cells[1:] else text
        return (value, other) if (other := guard.stand_in(value)) else None


def _is_settled(text: str) -> bool:
    """Whether it was valid UTF-8, has nothing to compose, and none of a stand-in's characters."""
    has_marks = any(map(unicodedata.combining, text))
    return max(text) < "\ufffd" and not has_marks and unicodedata.is_normalized("NFC", text)


def _stencil(example: str, stand_in: str, real: str, traced: str) -> bytes:
    """From the answers for an example and for its stand-in. Empty unless it gives them both."""
    steps, made = [], []
    for char in traced:
        if (at := stand_in.find(char)) >= 0 and char != example[at]:
            steps.append(_step(len(example[:at].encode()), 0xFF, 0))
            made.append(example[at])
        elif (at := stand_in.find(char.swapcase())) >= 0 and stand_in[at] != example[at]:
            steps.append(_step(len(example[:at].encode()), 0xFF, _CASE_BIT))
            made.append(example[at].swapcase())
        else:
            steps += [_step(0, 0, byte) for byte in char.encode()]
            made.append(char)
    return b"".join(steps) if "".join(made) == real else b""


def _copied(data: Any, starts: Any, sizes: Any, stencils: Any) -> Any:
    """The bytes of the answers, for the inputs that begin at `starts` in `data`."""
    steps = uncut(stencils)[0].view(_STEP)
    places = np.repeat(starts, sizes)
    places += steps["place"]
    return data.take(places) & steps["kept"] ^ steps["flipped"]
