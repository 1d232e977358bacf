"""Inputs that are not dense: the same values, as part of a larger buffer or of a smaller one."""

import math
import random
from typing import NamedTuple

import numpy as np

from opgate.dtypes import Array, Shape

SPACED = ("offset", "padded", "strided", "transposed", "permuted")
REORDERED = ("channels_last", "shuffled")
REPEATING = ("broadcast", "overlapping")  # elements share memory, so the values must repeat
VIEWS = (*SPACED, *REORDERED, *REPEATING)


class Viewed(NamedTuple):
    buffer: Array  # flat. It ends with the last element, so that a guard page can follow it
    strides: Shape  # in elements
    offset: int


def viewed(x: Array, view: str, junk: Array, alignment: int = 1, place: int = 0) -> Viewed:
    """`junk` fills the gaps. Rows and the offset keep to the `alignment`, in bytes.

    A `shuffled` tensor's order follows from its shape and its `place` among the inputs. Under a
    repeating view, a tensor whose values do not repeat stays dense.
    """
    unit = max(alignment // x.itemsize, 1)
    # As bits, since `as_strided` loses a dtype that is not NumPy's own.
    bits = x.view(f"u{x.itemsize}")
    strides = _sharing(bits, view) if view in REPEATING else _strides(x.shape, view, unit, place)
    offset = unit if view == "offset" else 0
    last = sum((size - 1) * stride for size, stride in zip(x.shape, strides, strict=True))
    buffer = np.resize(junk, offset + last + 1).view(bits.dtype)
    strided(buffer[offset:], x.shape, strides)[...] = bits
    return Viewed(buffer.view(x.dtype), strides, offset)


def strided(buffer: Array, shape: Shape, strides: Shape) -> Array:
    steps = [stride * buffer.itemsize for stride in strides]
    return np.lib.stride_tricks.as_strided(buffer, shape, steps)


def _strides(shape: Shape, view: str, unit: int = 1, place: int = 0) -> Shape:
    strides, step = [0] * len(shape), 2 if view == "strided" else 1
    for axis in _fastest_first(shape, view, place):
        strides[axis] = step
        step *= shape[axis]
        if view in ("padded", "strided"):
            step = math.ceil((step + 3) / unit) * unit
    return tuple(strides)


def _fastest_first(shape: Shape, view: str, place: int) -> list[int]:
    order = sorted(range(len(shape)), reverse=view != "transposed")
    if view == "permuted":
        order[1:3] = order[1:3][::-1]
    if view == "channels_last" and len(shape) > 2:
        order.insert(0, order.pop(-2))
    if view == "shuffled":
        # Only `random` is promised to give the same numbers in every version of Python.
        number = random.Random(f"{shape} {place}").random
        dense = [axis for axis in order if shape[axis] > 1]
        while len(dense) > 1 and [axis for axis in order if shape[axis] > 1] == dense:
            order.sort(key=lambda _: number())
    return order


def _sharing(bits: Array, view: str) -> Shape:
    """Strides that hold each repeated value once."""
    if view == "broadcast":
        same = [(bits == bits.take([0], axis)).all() for axis in range(bits.ndim)]
        kept = tuple(1 if one else size for size, one in zip(bits.shape, same, strict=True))
        dense = zip(_strides(kept, "dense"), same, strict=True)
        return tuple(0 if one else stride for stride, one in dense)
    if bits.ndim < 2 or (bits[..., 1:, :-1] != bits[..., :-1, 1:]).any():
        return _strides(bits.shape, "dense")
    return (*_strides((*bits.shape[:-2], sum(bits.shape[-2:]) - 1), "dense"), 1)


def repeated(x: Array, view: str, rng: np.random.Generator | None) -> Array:
    """Some of the tensor's own values, repeated as the view repeats them.

    A broadcast is along one long axis or, with no `rng` to choose it, along all.
    """
    if not differs(view, (x.shape,)):
        return x
    if view == "broadcast":
        long_axes = [axis for axis, size in enumerate(x.shape) if size > 1]
        axes = [rng.choice(long_axes)] if rng else long_axes
        first = tuple(slice(1 if axis in axes else None) for axis in range(x.ndim))
        return np.broadcast_to(x[first], x.shape).copy()
    rows, columns = x.shape[-2:]
    windows = np.add.outer(np.arange(rows), np.arange(columns))
    return np.ascontiguousarray(x.reshape(*x.shape[:-2], -1)[..., windows])


def differs(view: str, shapes: tuple[Shape, ...]) -> bool:
    """Whether some input would not be just as it is when dense."""
    filled = [one for one in shapes if all(one)]
    if view == "permuted":
        return any(len(one) > 2 and min(one[-3:-1]) > 1 for one in filled)
    if view == "channels_last":
        return any(len(one) > 2 and one[1] > 1 and max(one[2:]) > 1 for one in filled)
    if view == "overlapping":
        return any(len(one) > 1 and min(one[-2:]) > 1 for one in filled)
    long_axes = max((sum(size > 1 for size in one) for one in filled), default=0)
    return long_axes >= (2 if view in ("padded", "transposed", "shuffled") else 1)
