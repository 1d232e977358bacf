"""Operators that keep a regular part of their input: a box, a diagonal or a triangle."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.api import SCATTERED_ROWS, Call, Shape, Tensor, call, past, scattered_rows, single_axes
from opgate.ops.shape.reordering import as_images
from opgate.ops.shape.shape import moving, shaped_like, two_axes
from opgate.ops.sizes import IMAGES, LONG_AXES, RANK_7

Bounds = tuple[int | None, ...]


def _halved(shape: Shape) -> Shape:
    return tuple(size - size // 2 for size in shape)


def _boxes(shape: Shape) -> Iterator[Call]:
    if not (rank := len(shape)):
        return
    whole = (None,) * rank
    yield call(shape, begin=tuple(size // 3 for size in shape), end=shape)
    yield call(shape, begin=(-1,), end=(None,))
    yield call(shape, begin=whole, end=whole, step=(-1, 2, None, -2, 3, 1, -1, *whole)[:rank])
    yield call(shape, begin=(*whole[1:], -1), end=(*whole[1:], 0), step=(*whole[1:], -2))
    if rank < 3:
        yield call(shape, begin=(-shape[0] - 2,), end=(shape[0] + 2,))
        yield call(shape, begin=(2,), end=(1,))


@moving(calls=_boxes, extra_shapes=IMAGES, long=LONG_AXES)
def slice_(x: Tensor, *, begin: Bounds, end: Bounds, step: Bounds | None = None) -> Tensor:
    """Python's slices, on the leading axes."""
    return x[tuple(map(slice, begin, end, step or [None] * len(begin)))]


def _ranges(shape: Shape) -> Iterator[Call]:
    for axis in single_axes(len(shape)):
        size = shape[axis]
        yield call(shape, axis=axis, begin=size // 3, end=size - size // 4)
        if axis == -1:
            yield call(shape, axis=axis, begin=-min(size, 2), end=None)
            yield call(shape, axis=axis, begin=0, end=-1)


@moving(
    calls=_ranges,
    large=[
        scattered_rows(
            "int8",
            call(past(32), axis=0, begin=past(32)[0] - 3, end=past(32)[0]),
            begin=SCATTERED_ROWS - 3,
            end=SCATTERED_ROWS,
        )
    ],
)
def slice_axis(x: Tensor, *, axis: int, begin: int, end: int | None) -> Tensor:
    return np.take(x, np.arange(x.shape[axis])[begin:end], axis)


def _corners(shape: Shape) -> Iterator[Call]:
    if shape:
        yield call(shape, _halved(shape))
        yield call(shape, _halved(shape), axes=(-1,))
    if len(shape) > 1:
        yield call(shape, _halved(shape)[:-1], axes=(0,))


@shaped_like(calls=_corners)
def slice_like(x: Tensor, like: Tensor, *, axes: Shape | None = None) -> Tensor:
    """The leading corner of `x`, as long as `like` on these axes."""
    box = [slice(None)] * x.ndim
    for axis in axes or range(x.ndim):
        box[axis] = slice(like.shape[axis])
    return x[tuple(box)]


def _windows(shape: Shape) -> Iterator[Call]:
    if shape and all(shape):
        images = as_images(shape)
        size, offset = _halved(images[2:]), (images[2] // 2, images[3] // 3)
        yield call(images, size=size, offset=offset)
        yield call(images, size=size, centred=True)
        yield call(images, (1, 1, *size), offset=offset)


@moving(calls=_windows, extra_shapes=IMAGES)
def crop(
    x: Tensor,
    like: Tensor = None,
    *,
    size: Shape = (0, 0),
    offset: Shape = (0, 0),
    centred: bool = False,
) -> Tensor:
    """A window of NCHW images, of the given size or that of `like`."""
    h, w = size if like is None else like.shape[2:]
    top, left = ((x.shape[2] - h) // 2, (x.shape[3] - w) // 2) if centred else offset
    return x[:, :, top : top + h, left : left + w]


def _offsets(shape: Shape) -> Iterator[Call]:
    """The main diagonal, one on each side, and one outside a small matrix."""
    return (call(shape, k=k) for k in (0, 1, -2, 6))


def _short(shape: Shape) -> Shape:
    """A vector that becomes a matrix is kept short."""
    return shape if math.prod(shape) <= 64 else (33,)


def _vectors_and_matrices(shape: Shape) -> Iterator[Call]:
    if len(shape) in (1, 2):
        yield from _offsets(shape if len(shape) == 2 else _short(shape))


@moving(calls=_vectors_and_matrices)
def diag(x: Tensor, *, k: int = 0) -> Tensor:
    return np.diag(x, k)


@moving(calls=lambda shape: _offsets(_short(shape)))
def diagflat(x: Tensor, *, k: int = 0) -> Tensor:
    return np.diagflat(x, k)


def _planes(shape: Shape) -> Iterator[Call]:
    planes = two_axes(len(shape))
    for place, k in enumerate((0, 1, -1, 0, -6) if planes else ()):
        axis1, axis2 = planes[place % len(planes)]
        yield call(shape, k=k, axis1=axis1, axis2=axis2)


@moving(calls=_planes, extra_shapes=RANK_7)
def diagonal(x: Tensor, *, k: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    return np.diagonal(x, k, axis1, axis2)


triangle = moving.but(
    calls=lambda shape: _offsets(_short(shape) if len(shape) == 1 else shape) if shape else (),
    extra_shapes=RANK_7,
)


@triangle()
def tril(x: Tensor, *, k: int = 0) -> Tensor:
    return np.tril(x, k)


@triangle()
def triu(x: Tensor, *, k: int = 0) -> Tensor:
    """Zeros below the k-th diagonal of the last two axes. A vector stands for every row."""
    return np.triu(x, k)
