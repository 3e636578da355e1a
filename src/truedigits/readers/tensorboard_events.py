"""The scalars of a TensorBoard event file: TFRecord framing around protobuf `Event` messages."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import cache
from io import BytesIO

# Checksums are slow in Python, so those of images and histograms, which we skip, go unchecked.
_CHECKED_BYTES = 1024

# Field numbers of event.proto, summary.proto and tensor.proto.
_STEP, _SUMMARY = 2, 5
_VALUE = 1
_TAG, _SIMPLE_VALUE, _TENSOR = 1, 2, 8
_DTYPE, _SHAPE, _CONTENT = 1, 2, 4
_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5

# By dtype: the struct code of one element, and the field that holds it unless `_CONTENT` does.
_DTYPES = {1: ("<f", 5), 2: ("<d", 6), 3: ("<i", 7), 9: ("<q", 10), 19: ("<e", 13)}


class DamagedError(ValueError):
    """The bytes are no event file, or not a whole one."""


def scalars(data: bytes) -> Iterator[tuple[str, int, float]]:
    """Tag, step and value of each scalar, in the order of writing."""
    stream, offset = BytesIO(data), 0
    while head := stream.read(12):
        if len(head) < 12:
            raise DamagedError(f"it ends inside the record at byte {offset:,}")
        size, check = struct.unpack("<QI", head)
        if check != _length_checksum(size):
            raise DamagedError(f"the record at byte {offset:,} fails its checksum")
        record, tail = stream.read(min(size, len(data))), stream.read(4)
        if len(tail) < 4:
            raise DamagedError(f"it ends inside the record at byte {offset:,}")
        yield from _checked_scalars(record, int.from_bytes(tail, "little"), offset)
        offset += size + 16


def _checked_scalars(record: bytes, check: int, offset: int) -> list[tuple[str, int, float]]:
    try:
        found = list(_event_scalars(record))
    except (IndexError, ValueError, struct.error):
        raise DamagedError(f"the record at byte {offset:,} is no event") from None
    if (found or len(record) <= _CHECKED_BYTES) and check != _checksum(record):
        raise DamagedError(f"the record at byte {offset:,} fails its checksum")
    return found


def _event_scalars(record: bytes) -> Iterator[tuple[str, int, float]]:
    event = dict(_fields(record))
    step = _signed(event.get(_STEP, b"\0"))
    for number, body in _fields(event.get(_SUMMARY, b"")):
        if number != _VALUE:
            continue
        value = dict(_fields(body))
        if _SIMPLE_VALUE in value:
            scalar = struct.unpack("<f", value[_SIMPLE_VALUE])[0]
        else:
            scalar = _tensor_scalar(value.get(_TENSOR, b""))
        if scalar is not None:
            yield value.get(_TAG, b"").decode(), step, scalar


def _tensor_scalar(body: bytes) -> float | None:
    """The value of a numeric tensor of rank 0, as TensorFlow 2 and Keras write scalars."""
    tensor = dict(_fields(body))
    dtype = _DTYPES.get(_signed(tensor.get(_DTYPE, b"\0")))
    if dtype is None or tensor.get(_SHAPE):
        return None
    code, own_field = dtype
    if _CONTENT in tensor:
        return float(struct.unpack(code, tensor[_CONTENT])[0])
    if own_field not in tensor:
        return None
    if code in ("<f", "<d"):
        return float(struct.unpack(code, tensor[own_field])[0])
    whole = _signed(tensor[own_field])
    return float(struct.unpack(code, struct.pack("<H", whole))[0] if code == "<e" else whole)


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """Number and undecoded bytes of each field."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        wire = key & 7
        if wire == _VARINT:
            end = _varint(message, at)[1]
        elif wire == _DELIMITED:
            size, at = _varint(message, at)
            end = at + size
        elif wire in (_FIXED32, _FIXED64):
            end = at + (4 if wire == _FIXED32 else 8)
        else:
            raise ValueError("unknown wire type")
        if end > len(message):
            raise ValueError("field past the end")
        yield key >> 3, message[at:end]
        at = end


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    raise ValueError("varint too long")


def _signed(data: bytes) -> int:
    value = _varint(data, 0)[0] % (1 << 64)
    return value - (1 << 64) if value >= 1 << 63 else value


@cache
def _crc_table() -> list[int]:
    table = []
    for crc in range(256):
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 if crc & 1 else 0)
        table.append(crc)
    return table


def _checksum(data: bytes) -> int:
    """CRC-32C, masked as TFRecord stores it."""
    table, crc = _crc_table(), 0xFFFFFFFF
    for byte in data:
        crc = table[(crc ^ byte) & 0xFF] ^ (crc >> 8)
    crc ^= 0xFFFFFFFF
    return (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF


@cache
def _length_checksum(size: int) -> int:
    return _checksum(size.to_bytes(8, "little"))
