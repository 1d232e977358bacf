"""Pooling that is told the size of its result: adaptive pooling, and unpooling."""

import math
from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np

from opgate.api import (
    FLOATS,
    INDICES,
    Array,
    Call,
    Draw,
    Problem,
    Shape,
    Tensor,
    call,
    identical,
    plain,
    rearranged,
)
from opgate.ops import families
from opgate.ops.nn.pooling import picking, pooling
from opgate.ops.nn.windows import PerAxis, Windows, last, wrong_lengths
from opgate.ops.sizes import SMALL_IMAGE_BATCH

_SHAPES = [(2, 4, 5, 7), (2, 4, 9), (1, 1, 1, 1), (0, 2, 5, 4), (2, 2, 4, 5, 6), (1, 2, 1025)]
_TILED = [(1, 34, 9, 11)]


def _adaptive_calls(shape: Shape) -> Iterator[Call]:
    """One bin, bins that overlap, bins that may divide the axis, and more bins than pixels."""
    if not 0 < (rank := len(shape) - 2) <= 3 or not all(shape[1:]):
        return
    uneven = (3, 2, 4)[-rank:]
    halved = tuple(-(-n // 2) for n in shape[2:])
    for size in dict.fromkeys([(1,) * rank, uneven, halved, (*shape[2:-1], shape[-1] + 2)]):
        yield call(shape, size=size)
    yield call((shape[0], *shape[2:], shape[1]), size=uneven, channels_last=True)


def _no_bins(x: Shape, *, size: Shape, channels_last: bool) -> Iterator[str]:
    yield from wrong_lengths(x, size=size)
    if min((*size, *(x[1:-1] if channels_last else x[2:])), default=1) < 1:
        yield "a spatial axis needs at least one pixel, before and after"


def _bins_of_a_pixel(problem: Problem) -> int:
    shape = problem.inputs[0].shape
    lengths = shape[1:-1] if problem.attrs["channels_last"] else shape[2:]
    return math.prod(bins // n + 2 for bins, n in zip(problem.attrs["size"], lengths, strict=True))


def _binned(
    combine: Callable[[Tensor, Array], Tensor], x: Tensor, size: Shape, channels_last: bool
) -> Tensor:
    """`combine` gets (N, C, taps, bins), and which taps are in their bin: some bins are short."""
    x = np.moveaxis(x, -1, 1) if channels_last else x
    lengths, bins = np.reshape(x.shape[2:], (-1, 1)), np.indices(size).reshape(len(size), -1)
    counts = np.reshape(size, (-1, 1))
    starts, ends = bins * lengths // counts, -(-(bins + 1) * lengths // counts)
    taps = np.indices(np.max(ends - starts, 1)).reshape(len(size), -1, 1)
    places = starts[:, None] + taps
    inside = reduce(np.logical_and, places < ends[:, None])
    gathered = x[(..., *np.minimum(places, lengths[:, None] - 1))]
    y = np.reshape(combine(gathered, inside), (*x.shape[:2], *size))
    return np.moveaxis(y, 1, -1) if channels_last else y


_adaptive = {
    "calls": _adaptive_calls,
    "impossible": _no_bins,
    "optional": ("channels_last",),
    "overlap": _bins_of_a_pixel,
    "shapes": _SHAPES,
    "tiled": _TILED,
}


@pooling(**_adaptive)  # type: ignore[arg-type]
def adaptive_avg_pool(x: Tensor, *, size: Shape, channels_last: bool = False) -> Tensor:
    """The mean of each bin. Of m bins on n pixels, bin i spans ⌊i·n/m⌋ to before ⌈(i + 1)·n/m⌉."""

    def mean(taps: Tensor, inside: Array) -> Tensor:
        # Dividing first rounds more, so its bound admits both orders.
        return np.sum(np.where(inside, taps, 0) / np.sum(inside, 0), 2)

    return _binned(mean, x, size, channels_last)


@picking(**_adaptive)  # type: ignore[arg-type]
def adaptive_max_pool(x: Tensor, *, size: Shape, channels_last: bool = False) -> Tensor:
    """The largest of each bin. The bins are those of adaptive_avg_pool."""

    def largest(taps: Tensor, inside: Array) -> Tensor:
        return np.max(np.where(inside, taps, -math.inf), 2)

    return _binned(largest, x, size, channels_last)


def _unpooled_size(x: Shape, kernel: Shape, stride: PerAxis, pad: PerAxis) -> Shape:
    """The least size that pooling takes to that of x."""
    spread = (np.array(x[2:]) - 1) * (stride or 1) + kernel - 2 * np.array(pad or 0)
    return tuple(map(int, spread))


def _unpoolings(shape: Shape) -> Iterator[Call]:
    """The shape is that of the tensor which was pooled."""
    if not 0 < (rank := len(shape) - 2) <= 3 or not all(shape[1:]):
        return
    for settings, sized in (
        (last(rank, kernel=(2, 2, 2), stride=(2, 2, 2)), False),
        (last(rank, kernel=(2, 2, 3), stride=(2, 2, 3)), True),
        (last(rank, kernel=(1, 3, 3), stride=(1, 2, 2), pad=(0, 1, 1)), True),
    ):
        if (windows := Windows(shape[2:], **settings)).fit:  # type: ignore[arg-type]
            pooled = (*shape[:2], *windows.counts)
            yield call(pooled, pooled, **settings, size=shape[2:] if sized else None)


def _maxima_and_places(draw: Draw) -> list[Array]:
    """Each place is in its window, and in the part of it that no later place can be in."""
    shape, (kernel, stride, pad) = draw.shapes[0], map(draw.attrs.get, ("kernel", "stride", "pad"))
    size = draw.attrs["size"] or _unpooled_size(shape, draw.attrs["kernel"], stride, pad)
    steps = np.broadcast_to(stride or 1, len(size))
    room = np.clip(np.subtract(kernel or 1, pad or 0), 1, steps)
    along = zip(np.indices(shape)[2:], steps, room, strict=True)
    places = [window * step + draw.rng.integers(0, most, shape) for window, step, most in along]
    return [draw.tensor(shape, draw.types[0]), np.ravel_multi_index(places, size, mode="clip")]


def _no_places(
    x: Shape, indices: Shape, *, kernel: Shape, stride: PerAxis, pad: PerAxis, size: PerAxis
) -> Iterator[str]:
    if x != indices:
        yield "x and the indices need one shape"
    if reasons := list(wrong_lengths(x, kernel=kernel, stride=stride, pad=pad, size=size)):
        yield from reasons
    elif min(*kernel, *(stride or [1])) < 1 or min(pad or [0]) < 0:
        yield "a kernel and a stride are at least 1, and padding is at least 0"
    else:
        windows = Windows(size or _unpooled_size(x, kernel, stride, pad), kernel, stride, pad)
        starts = (np.array(x[2:]) - 1) * (stride or 1)
        if min(windows.size) < 1 or (starts >= windows.size).any():
            yield f"a result of size {windows.size} has no room for {x[2:]} windows"


@families.nn(
    accuracy=identical,
    dtypes=FLOATS,
    other_dtypes=INDICES,
    types="T,U->T",
    indices=("indices",),
    calls=_unpoolings,
    impossible=_no_places,
    inputs=_maxima_and_places,
    data=("normal", "special"),
    shapes=_SHAPES,
    tiled=_TILED,
    bench_shapes=SMALL_IMAGE_BATCH,
)
def max_unpool(
    x: Tensor,
    indices: Tensor,
    *,
    kernel: Shape,
    stride: PerAxis = None,
    pad: PerAxis = None,
    size: PerAxis = None,
) -> Tensor:
    """Zeros, with each element of x at its index: a flat place in its own channel.

    No place is named twice. The result has `size`, or the least size that max_pool with these
    settings takes to that of x.
    """
    size = size or _unpooled_size(x.shape, kernel, stride, pad)
    flat = (*x.shape[:2], math.prod(x.shape[2:]))

    def put(values: Array) -> Array:
        y = np.zeros((*x.shape[:2], math.prod(size)), values.dtype)
        np.put_along_axis(y, plain(indices).reshape(flat), values.reshape(flat), 2)
        return y.reshape(*x.shape[:2], *size)

    return rearranged(put, x)
