"""Inputs that are not dense: the same values, as part of a larger buffer."""

import math
from typing import NamedTuple

import numpy as np

from opgate.dtypes import Array, Shape

VIEWS = ("offset", "padded", "strided", "transposed", "permuted")


class Viewed(NamedTuple):
    buffer: Array  # flat. It ends with the last element, so that a guard page can follow it
    strides: Shape  # in elements
    offset: int


def viewed(x: Array, view: str, junk: Array, alignment: int = 1) -> Viewed:
    """`junk` fills the gaps. Rows and the offset keep to the `alignment`, in bytes."""
    unit = max(alignment // x.itemsize, 1)
    order = sorted(range(x.ndim), reverse=view != "transposed")  # from the fastest axis
    if view == "permuted":
        order[1:3] = order[1:3][::-1]
    strides, step = [0] * x.ndim, 2 if view == "strided" else 1
    for axis in order:
        strides[axis] = step
        step *= x.shape[axis]
        if view in ("padded", "strided"):
            step = math.ceil((step + 3) / unit) * unit
    offset = unit if view == "offset" else 0
    last = sum((size - 1) * stride for size, stride in zip(x.shape, strides, strict=True))
    # As bits, since `as_strided` loses a dtype that is not NumPy's own.
    bits = f"u{x.itemsize}"
    buffer = np.resize(junk, offset + last + 1).view(bits)
    steps = [stride * x.itemsize for stride in strides]
    np.lib.stride_tricks.as_strided(buffer[offset:], x.shape, steps)[...] = x.view(bits)
    return Viewed(buffer.view(x.dtype), tuple(strides), offset)


def differs(view: str, shapes: tuple[Shape, ...]) -> bool:
    """Whether some input would not be just as it is when dense."""
    if view == "permuted":
        return any(len(one) > 2 and all(one) and min(one[-3:-1]) > 1 for one in shapes)
    long_axes = max((sum(size > 1 for size in one) for one in shapes if all(one)), default=0)
    return long_axes >= (2 if view in ("padded", "transposed") else 1)
