"""Operators that merge, drop, add or stretch several axes at once."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.api import ALL, Axes, Call, Shape, Tensor, call, identical
from opgate.ops import families
from opgate.ops.sizes import LONG_AXES

changing = families.shape.but(
    long=LONG_AXES, accuracy=identical, dtypes=ALL, data=("normal", "special", "large")
)


def _ranges(shape: Shape) -> Iterator[Call]:
    for start, stop in [(0, -1), (-1, -1), (0, 1), (1, -2), (-3, 3)][: len(shape)]:
        yield call(shape, start=start, stop=stop)


@changing(calls=_ranges)
def flatten_range(x: Tensor, *, start: int = 0, stop: int = -1) -> Tensor:
    """The axes from `start` to `stop`, both included, as one."""
    first, end = start % x.ndim, stop % x.ndim + 1
    return np.reshape(x, (*x.shape[:first], math.prod(x.shape[first:end]), *x.shape[end:]))


def _squeezings(shape: Shape) -> Iterator[Call]:
    yield call(shape)
    yield call((*shape, 1), axis=-1)
    if len(shape) < 4:
        padded = (1, *shape[:1], 1, *shape[1:], 1)
        yield call(padded)
        yield call(padded, axis=0)
        yield call(padded, axis=(-1, 1 + len(shape[:1])) if shape else (-1, 0))


@changing(calls=_squeezings)
def squeeze(x: Tensor, *, axis: Axes = None) -> Tensor:
    return np.squeeze(x, axis)


def _insertions(shape: Shape) -> Iterator[Call]:
    yield call(shape, axes=(-1, 0))
    if shape:
        yield call(shape, axes=(2, 1))
        yield call(shape, axes=(-2,))


@changing(calls=_insertions)
def unsqueeze(x: Tensor, *, axes: tuple[int, ...]) -> Tensor:
    """`axes` are the places of new axes of size 1, in the result."""
    return np.expand_dims(x, axes)


def _stretchings(shape: Shape) -> Iterator[Call]:
    sources = [shape, (1,) * len(shape), (), shape[1:]]
    sources += [
        tuple(size if axis % 2 == odd else 1 for axis, size in enumerate(shape)) for odd in (0, 1)
    ]
    return (call(source, shape=shape) for source in dict.fromkeys(sources))


@changing(calls=_stretchings)
def broadcast_to(x: Tensor, *, shape: Shape) -> Tensor:
    return np.broadcast_to(x, shape)
