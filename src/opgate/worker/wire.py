"""The protocol's encoding. Python workers get a copy, so this needs only Python 3.8 and NumPy.

A frame is `OPG1`, a length, and one value. Numbers are 64 bits, little-endian. A value is a tag
and what the tag calls for:

    N, T, F   None, True, False
    i, d      an integer, a double
    s         a length, and that many bytes of UTF-8
    l         a count, and that many values
    t         a tensor: its dtype (a length and bytes), rank, sizes, a length, and that many bytes

A tensor's byte length is stated, not derived, so its storage may differ from its logical dtype.
opgate's worker/protocol.py lists the messages.
"""

from __future__ import annotations

import re
import struct
from functools import lru_cache
from typing import IO, Any, NamedTuple

import numpy as np

MAGIC = b"OPG1"
MAX_DEPTH = 8

_COUNT, _INTEGER, _REAL = struct.Struct("<Q"), struct.Struct("<q"), struct.Struct("<d")
_NOT_IN_NUMPY = re.compile(r"bfloat(16)|float(8)_\w+")
_CONSTANTS = dict(zip(b"NTF", (None, True, False)))
_NUMBERS = dict(zip(b"id", (_INTEGER, _REAL)))
_LIST, _TENSOR = b"lt"
_CUT_SHORT = "a frame ends in the middle of a value"


class ProtocolError(Exception):
    """The bytes are not a frame."""


class Tensor(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    data: memoryview

    @classmethod
    def of(cls, array: Any, dtype: str | None = None) -> Tensor:
        flat = np.ascontiguousarray(array).reshape(-1)
        return cls(dtype or _name(array.dtype), array.shape, flat.view(np.uint8).data)

    def array(self) -> Any:
        return np.frombuffer(self.data, _dtype(self.dtype)).reshape(self.shape)


@lru_cache(None)  # NumPy works a name out afresh each time
def _name(dtype: Any) -> str:
    return str(dtype.names[0] if dtype.names else dtype.name)


@lru_cache(256)
def _dtype(name: str) -> Any:
    """Without ml_dtypes, a float that NumPy lacks is a record whose one field has its bits."""
    match = _NOT_IN_NUMPY.fullmatch(name)
    if not match:
        return name
    try:
        import ml_dtypes
    except ImportError:
        return np.dtype([(name, f"<u{int(match[1] or match[2]) // 8}")])
    return getattr(ml_dtypes, name)


def encode(value: Any) -> list[Any]:
    """One frame, in parts, so that large tensors are not copied."""
    parts: list[Any] = []
    _encode([value], parts)
    return [MAGIC + _COUNT.pack(sum(map(len, parts))), *parts]


def _encode(values: Any, parts: list[Any]) -> None:
    for value in values:
        if value is None or value is True or value is False:
            parts.append(b"N" if value is None else b"T" if value else b"F")
        elif isinstance(value, Tensor):
            rank = len(value.shape)
            sizes = struct.pack(f"<Q{rank}qQ", rank, *value.shape, len(value.data))
            parts += [b"t" + _text(value.dtype) + sizes, value.data]
        elif not isinstance(value, (int, float, str)):
            parts.append(b"l" + _COUNT.pack(len(value)))
            _encode(value, parts)
        elif isinstance(value, str):
            parts.append(b"s" + _text(value))
        elif isinstance(value, int):
            parts.append(b"i" + _INTEGER.pack(value))
        else:
            parts.append(b"d" + _REAL.pack(value))


def _text(text: str) -> bytes:
    data = text.encode("utf-8", "replace")
    return _COUNT.pack(len(data)) + data


def send(stream: IO[bytes], value: Any) -> None:
    stream.writelines(encode(value))
    stream.flush()


def receive(stream: IO[bytes], limit: Any = None, magic: bytes | None = None) -> Any:
    """The next value, or None if the stream ends. `limit()` is the most bytes to accept."""
    magic = magic or stream.read(len(MAGIC))
    if len(magic) == len(MAGIC) and magic != MAGIC:
        raise ProtocolError(f"a frame starts with {magic!r}")
    header = stream.read(_COUNT.size)
    if len(header) < _COUNT.size:
        return None
    (length,) = _COUNT.unpack(header)
    if limit and length > limit():
        raise ProtocolError(f"a frame of {length:,} bytes, far more than the answer needs")
    body = stream.read(length)
    if len(body) < length:
        return None
    try:
        (value,), end = _values(memoryview(body), 0, 1, 0)
    except (IndexError, OverflowError, struct.error):
        raise ProtocolError(_CUT_SHORT) from None
    if end != length or value is None:
        raise ProtocolError(_CUT_SHORT if end > length else "a frame does not hold one value")
    return value


def _values(body: memoryview, at: int, count: int, depth: int) -> tuple[list[Any], int]:
    """So many values from `at` on, and where they end. It is one loop, since calls cost most."""
    found: list[Any] = []
    for _ in range(count):
        tag, at = body[at], at + 1
        if tag in _CONSTANTS:
            found.append(_CONSTANTS[tag])
            continue
        if tag not in b"idslt" or (tag == _LIST and depth >= MAX_DEPTH):
            raise ProtocolError(f"a value has the tag {bytes([tag])!r}")
        (value,), at = _NUMBERS.get(tag, _COUNT).unpack_from(body, at), at + 8
        if tag == _LIST:
            value, at = _values(body, at, value, depth + 1) if value else ([], at)
        elif tag not in _NUMBERS:
            at += value
            value = str(body[at - value : at], "utf-8", "replace")
        if tag == _TENSOR:
            (rank,) = _COUNT.unpack_from(body, at)
            *shape, size = struct.unpack_from(f"<{rank}qQ", body, at + 8)
            at += 8 * rank + 16 + size
            value = Tensor(value, tuple(shape), body[at - size : at])
        found.append(value)
    return found, at
