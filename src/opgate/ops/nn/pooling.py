"""Pooling and upsampling. A pooling with no `kernel` takes each channel as one window.

`dilate` spreads a window's taps. `pad_end` is the padding at the far end, if that is not `pad`.
"""

import math
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from opgate.api import (
    FLOATS,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    dtypes,
    exact,
    plain,
)
from opgate.ops import families
from opgate.ops.nn.layer_inputs import LAYER
from opgate.ops.nn.windows import PerAxis, Windows, last, taps_in
from opgate.ops.sizes import SMALL_IMAGE_BATCH, TILED_SMALL_IMAGES


def _poolings(shape: Shape) -> Iterator[Call]:
    if not 0 < (rank := len(shape) - 2) <= 3 or not all(shape[2:]):
        return
    channels_last = shape[0], *shape[2:], shape[1]
    yield call(shape)
    yield call(channels_last, channels_last=True)
    uneven = last(rank, kernel=(2, 3, 3), stride=(1, 2, 3), pad=(1, 0, 1))
    settings: dict[str, Any]
    for settings in (
        last(rank, kernel=(3, 3, 3), pad=(1, 1, 1)),
        last(rank, kernel=(2, 2, 2), stride=(2, 2, 2)),
        {**last(rank, kernel=(3, 2, 2), stride=(2, 2, 2)), "rounding": "ceil"},
        {**last(rank, kernel=(3, 4, 4), stride=(2, 2, 3), pad=(1, 1, 1)), "rounding": "ceil"},
        uneven,
    ):
        windows = Windows(shape[2:], **settings)
        # A window of nothing but padding has no agreed value.
        if windows.fit and windows.inside().any(0).all():
            yield call(shape, **settings)
            if settings is uneven:
                yield call(channels_last, channels_last=True, **settings)


def _dilated_and_lopsided(shape: Shape) -> Iterator[Call]:
    if not 0 < (rank := len(shape) - 2) <= 3 or not all(shape[2:]):
        return
    dilated = last(rank, kernel=(2, 3, 2), stride=(1, 1, 2), pad=(0, 1, 1), dilate=(3, 2, 3))
    settings: dict[str, Any]
    for settings in (
        {**dilated, "rounding": "ceil"},
        last(rank, kernel=(2, 3, 3), stride=(1, 2, 2), pad=(0, 1, 0), pad_end=(1, 0, 2)),
    ):
        windows = Windows(shape[2:], **settings)
        if windows.fit and windows.inside().any(0).all():
            yield call(shape, **settings)


def _every_pooling(shape: Shape) -> list[Call]:
    return [*_poolings(shape), *_dilated_and_lopsided(shape)]


def _terms(draw: Draw) -> list[Array]:
    shape, first = draw.shapes[0], 1 if draw.attrs["channels_last"] else 2
    axes = tuple(range(first, first + len(shape) - 2))
    return [draw.terms(shape, draw.types[0], axes, power=draw.attrs.get("p", 1))]


pooling = families.nn.but(
    accuracy=carried,
    dtypes=FLOATS,
    data=LAYER,
    optional=("dilate", "pad_end"),
    inputs=_terms,
    overlap=taps_in,
)
picking = pooling.but(
    accuracy=exact,
    data=("normal", "negative", "ties", "wide", "inf", "nan", "special"),
    gradient_data=("distinct", "ties"),
    inputs=Draw.tensors,
)


def _pooled(
    combine: Callable[[Tensor, Windows], Tensor],
    x: Tensor,
    channels_last: bool,
    kernel: PerAxis,
    *sliding: Any,
) -> Tensor:
    x = np.moveaxis(x, -1, 1) if channels_last else x
    windows = Windows(x.shape[2:], kernel or x.shape[2:], *sliding)
    y = np.reshape(combine(x, windows), x.shape[:2] + windows.counts)
    return np.moveaxis(y, 1, -1) if channels_last else y


def _max_poolings(shape: Shape) -> Iterator[Call]:
    yield from _poolings(shape)
    if len(shape) == 3 and shape[2] > 2:
        yield call(shape, kernel=(3,), stride=(2,), rounding="same")
    yield from _dilated_and_lopsided(shape)


@picking(calls=_max_poolings, tiled=TILED_SMALL_IMAGES)
def max_pool(
    x: Tensor,
    *,
    kernel: PerAxis = None,
    stride: PerAxis = None,
    pad: PerAxis = None,
    rounding: str = "floor",
    channels_last: bool = False,
    dilate: PerAxis = None,
    pad_end: PerAxis = None,
) -> Tensor:
    """`dilate` spreads the taps. `pad_end` is the far end's padding, if that is not `pad`."""

    def largest(x: Tensor, windows: Windows) -> Tensor:
        return np.max(windows.gather(x, -math.inf), 2)

    return _pooled(largest, x, channels_last, kernel, stride, pad, dilate, rounding, pad_end)


@pooling(calls=_every_pooling)
def sum_pool(
    x: Tensor,
    *,
    kernel: PerAxis = None,
    stride: PerAxis = None,
    pad: PerAxis = None,
    rounding: str = "floor",
    channels_last: bool = False,
    dilate: PerAxis = None,
    pad_end: PerAxis = None,
) -> Tensor:
    def total(x: Tensor, windows: Windows) -> Tensor:
        return np.sum(windows.gather(x), 2)

    return _pooled(total, x, channels_last, kernel, stride, pad, dilate, rounding, pad_end)


def _average_poolings(shape: Shape) -> Iterator[Call]:
    for base in _every_pooling(shape):
        yield base
        if "pad" in base.attrs:
            yield call(*base.shapes, **base.attrs, count_padding=False)


@pooling(calls=_average_poolings, tiled=TILED_SMALL_IMAGES)
def average_pool(
    x: Tensor,
    *,
    kernel: PerAxis = None,
    stride: PerAxis = None,
    pad: PerAxis = None,
    rounding: str = "floor",
    channels_last: bool = False,
    count_padding: bool = True,
    dilate: PerAxis = None,
    pad_end: PerAxis = None,
) -> Tensor:
    """What overhangs the padding never counts, as in Caffe and PyTorch."""

    def mean(x: Tensor, windows: Windows) -> Tensor:
        # Dividing first rounds more, so its bound admits both orders.
        return np.sum(windows.gather(x) / np.sum(windows.inside(padded=count_padding), 0), 2)

    return _pooled(mean, x, channels_last, kernel, stride, pad, dilate, rounding, pad_end)


def _lp_poolings(shape: Shape) -> Iterator[Call]:
    for place, base in enumerate(_every_pooling(shape)):
        yield call(*base.shapes, **base.attrs, p=(2, 3, 2, 1)[(place + len(shape)) % 4])


@pooling(calls=_lp_poolings)
def lp_pool(
    x: Tensor,
    *,
    p: int,
    kernel: PerAxis = None,
    stride: PerAxis = None,
    pad: PerAxis = None,
    rounding: str = "floor",
    channels_last: bool = False,
    dilate: PerAxis = None,
    pad_end: PerAxis = None,
) -> Tensor:
    """(Σ xᵖ)^(1/p), for p up to 3. Odd powers keep their sign."""

    def norm(x: Tensor, windows: Windows) -> Tensor:
        total = np.sum(reduce(np.multiply, [windows.gather(x)] * p), 2)
        return (np.positive, np.sqrt, np.cbrt)[p - 1](total)

    return _pooled(norm, x, channels_last, kernel, stride, pad, dilate, rounding, pad_end)


def _region_calls(shape: Shape) -> Iterator[Call]:
    # With bins and scales that are powers of two, no edge depends on rounding.
    if len(shape) == 4 and all(shape[2:]):
        for count, bins, scale in [(5, (2, 2), 1.0), (3, (1, 4), 0.5), (1, (4, 2), 0.25)]:
            yield call(shape, (count if shape[0] else 0, 5), bins=bins, scale=scale)
        yield call(shape, (0, 5), bins=(2, 2))


def _image_and_regions(draw: Draw) -> list[Array]:
    """The first region is the whole image. Others may reach past its far edges."""
    (shape, (count, _)), rng = draw.shapes, draw.rng
    size = np.array(shape[:1:-1])
    corners = np.sort(rng.integers(0, size + 2, (count, 2, 2)), 1).reshape(count, 4)
    corners[:1] = 0, 0, *(size - 1)
    corners = np.abs(corners + rng.choice([-0.25, 0, 0.25], corners.shape)) / draw.attrs["scale"]
    regions = np.column_stack([rng.integers(0, max(shape[0], 1), count), corners])
    return [draw.tensor(shape, draw.types[0]), dtypes.convert(regions, draw.types[1])]


@picking(
    calls=_region_calls,
    inputs=_image_and_regions,
    indices=("regions",),
    optional=(),
    overlap=lambda problem: len(problem.inputs[1]) * math.prod(problem.attrs["bins"]),
    any_order=False,
)
def roi_max_pool(x: Tensor, regions: Tensor, *, bins: Shape, scale: float = 1.0) -> Tensor:
    """Fast R-CNN's layer. A region is (image, left, top, right, bottom), its ends included.

    A bin that lies outside the image gives 0.
    """
    images = plain(regions)[:, 0].astype(np.int64)
    left, top, right, bottom = np.floor(plain(regions)[:, 1:].T[..., None, None] * scale + 0.5)

    def members(first: Array, final: Array, count: int, length: int) -> Array:
        """(regions, bins, length): whether a place belongs to a bin."""
        step, bin_ = np.maximum(final - first + 1, 1) / count, np.arange(count)[:, None]
        at = np.arange(length) - first
        return np.asarray((at >= np.floor(bin_ * step)) & (at < np.ceil((bin_ + 1) * step)))

    rows = members(top, bottom, bins[0], x.shape[2])[:, None, :, None, :, None]
    inside = rows & members(left, right, bins[1], x.shape[3])[:, None, None, :, None, :]
    # Each bin gathers its image, since a library adds each bin's gradient to the buffer by itself.
    gathered = np.moveaxis(x[np.broadcast_to(images[:, None, None], (len(images), *bins))], 3, 1)
    largest = np.max(np.where(inside, gathered, -math.inf), (4, 5))
    return np.where(inside.any((4, 5)), largest, 0)


def _upsamplings(shape: Shape) -> Iterator[Call]:
    if len(shape) == 4 and all(shape[2:]):
        n, c, height, width = shape
        yield from (call(shape, scale=scale) for scale in (1, 2, 3))
        yield call((n, 1, 2 * height, 2 * width), shape, scale=2)
        yield call((n, c, 2 * height, 2 * width), shape, shape, scale=1, add=True)


@pooling(
    calls=_upsamplings,
    inputs=Draw.tensors,
    data=("normal", "ties", "inf", "nan"),
    overlap=None,
    optional=(),
    bench_shapes=SMALL_IMAGE_BATCH,
)
def upsample_nearest(*xs: Tensor, scale: int, add: bool = False) -> Tensor:
    """Each is enlarged to `scale` times the first; then they are added, or joined by channel."""
    factors = [scale * xs[0].shape[2] // x.shape[2] for x in xs]
    larger = [np.repeat(np.repeat(x, n, 2), n, 3) for x, n in zip(xs, factors, strict=True)]
    return reduce(np.add, larger) if add else np.concatenate(larger, 1)
