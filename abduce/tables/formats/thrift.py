"""Thrift's compact protocol, in which Parquet writes its footer.

Fields are kept by number and with no schema, so those of newer writers pass through unchanged.
"""

from io import BytesIO
from typing import Any, NamedTuple

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)


class Struct(dict[int, Any]):
    """Values by field number. A new field needs its entry in `types` too."""

    def __init__(self) -> None:
        super().__init__()
        self.types: dict[int, int] = {}


class Items(NamedTuple):
    type: int
    values: list[Any]


def loads(data: bytes) -> Struct:
    """Raises `ValueError` or `IndexError` if it is damaged."""
    found: Struct = _read(BytesIO(data), STRUCT)
    return found


def dumps(struct: Struct) -> bytes:
    _write(out := bytearray(), STRUCT, struct)
    return bytes(out)


def _read(source: BytesIO, kind: int) -> Any:
    if kind in (TRUE, FALSE, BYTE, DOUBLE):
        return source.read(8 if kind == DOUBLE else 1)
    if kind in (I16, I32, I64):
        zigzag = _read_varint(source)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == BINARY:
        return source.read(_read_varint(source))
    if kind in (LIST, SET):
        size, inner = divmod(source.read(1)[0], 16)
        size = _read_varint(source) if size == 15 else size
        return Items(inner, [_read(source, inner) for _ in range(size)])
    if kind != STRUCT:
        raise ValueError(f"a footer has no fields of type {kind}")
    struct, number = Struct(), 0
    while head := source.read(1)[0]:
        step, inner = divmod(head, 16)
        number = number + step if step else _read(source, I16)
        struct.types[number] = inner
        struct[number] = b"" if inner in (TRUE, FALSE) else _read(source, inner)  # the type says it
    return struct


def _write(out: bytearray, kind: int, value: Any) -> None:
    if kind in (I16, I32, I64):
        _write_varint(out, (value << 1) ^ (value >> 63))
    elif kind == BINARY:
        _write_varint(out, len(value))
        out += value
    elif kind in (LIST, SET):
        out.append(min(len(value.values), 15) * 16 + value.type)
        if len(value.values) >= 15:
            _write_varint(out, len(value.values))
        for item in value.values:
            _write(out, value.type, item)
    elif kind == STRUCT:
        previous = 0
        for number in sorted(value):
            step = number - previous if 0 < number - previous < 16 else 0
            out.append(step * 16 + value.types[number])
            if not step:
                _write(out, I16, number)
            _write(out, value.types[number], value[number])
            previous = number
        out.append(0)
    else:
        out += value


def _read_varint(source: BytesIO) -> int:
    number = shift = 0
    while (byte := source.read(1)[0]) >= 128:
        number, shift = number | (byte - 128) << shift, shift + 7
    return number | byte << shift


def _write_varint(out: bytearray, number: int) -> None:
    while number >= 128:
        out.append(number % 128 + 128)
        number >>= 7
    out.append(number)
