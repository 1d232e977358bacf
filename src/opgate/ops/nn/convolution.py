"""Layers that weigh their input: dense, convolution and their kin. Data is (N, C, ...)."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from opgate.api import (
    BENCH_SHAPES,
    FLOATS,
    INDICES,
    INTEGERS,
    Array,
    Call,
    Draw,
    Problem,
    Shape,
    Tensor,
    call,
    carried,
    dtypes,
    identical,
    plain,
    probes,
)
from opgate.ops import families
from opgate.ops.nn.layer_inputs import LAYER, weighted
from opgate.ops.nn.windows import PerAxis, Windows, last, taps_in
from opgate.ops.sizes import SMALL_IMAGE_BATCH, TILED_IMAGES, TILED_ROWS, TILED_SMALL_IMAGES

nn = families.nn.but(accuracy=carried, dtypes=FLOATS, data=LAYER, inputs=weighted)

_WIDE = 64  # a layer with so many inputs gets many outputs too, which takes a library's tiled path


def _dense_calls(shape: Shape) -> Iterator[Call]:
    for flatten, (units, bias) in product((True, False), [(3, True), (17, False), (1, True)]):
        if len(shape) > flatten:
            features = math.prod(shape[1:]) if flatten else shape[-1]
            units = 2 * _WIDE + units if len(shape) == 2 and min(shape) >= _WIDE else units
            yield call(shape, (units, features), *[(units,)] * bias, flatten=flatten)


@nn(
    calls=_dense_calls,
    probes=probes.OF_PRODUCTS,
    extra_shapes=[*families.LOW_RANKS, (5, 128)],  # rows of whole blocks, for packed weights
    tiled=TILED_ROWS,
)
def linear(x: Tensor, w: Tensor, bias: Tensor | None = None, *, flatten: bool = False) -> Tensor:
    """x·wᵀ + bias, over the last axis or with `flatten` over all but the first."""
    x = np.reshape(x, (len(x), w.shape[1])) if flatten else x
    return x @ np.transpose(w) if bias is None else x @ np.transpose(w) + bias


def _slidings(shape: Shape) -> Iterator[tuple[Shape, dict[str, Any]]]:
    """Kernels with their settings. Libraries have separate code for kernels of 1 and of 3."""
    if not 0 < (rank := len(shape) - 2) <= 3:
        return
    for settings in (
        last(rank, kernel=(1, 1, 1)),
        last(rank, kernel=(3, 3, 3), pad=(1, 1, 1)),
        last(rank, kernel=(2, 3, 2), stride=(1, 2, 3), pad=(1, 0, 1)),
        last(rank, kernel=(2, 2, 3), dilate=(3, 1, 2)),
        last(rank, kernel=(1, 1, 1), stride=(2, 2, 2), pad=(0, 2, 1)),
        last(rank, kernel=(1, 3, 2), stride=(2, 1, 2), pad=(0, 2, 1), dilate=(1, 2, 3)),
    ):
        if Windows(shape[2:], **settings).fit:  # type: ignore[arg-type]
            yield settings.pop("kernel"), settings


def _filters(shape: Shape) -> Iterator[tuple[Shape, dict[str, Any], int, int, bool]]:
    """Each sliding with its groups, its filters in a group, and whether it has a bias."""
    for place, (kernel, settings) in enumerate(_slidings(shape)):
        filters = shape[1] - 2 if shape[1] >= _WIDE else (3, 5, 1)[place % 3]
        yield kernel, settings, 1, filters, place % 2 == 0
        if place == 1 and shape[1] > 1:
            yield kernel, settings, shape[1], 1, True
        if place in (2, 3) and shape[1] % 2 == 0:
            yield kernel, settings, 2, 3, place == 3


def _lopsided(shape: Shape) -> Iterator[tuple[Shape, dict[str, Any]]]:
    """More padding at the far end, which keeps the size under an even kernel; and less."""
    if not 0 < (rank := len(shape) - 2) <= 3:
        return
    for settings in (
        last(rank, kernel=(2, 3, 4), pad=(0, 1, 1), pad_end=(1, 1, 2)),
        last(rank, kernel=(2, 3, 3), stride=(1, 2, 2), pad=(1, 0, 2), pad_end=(0, 1, 0)),
    ):
        if Windows(shape[2:], **settings).fit:  # type: ignore[arg-type]
            yield settings.pop("kernel"), settings


def convolutions(shape: Shape) -> Iterator[Call]:
    for kernel, settings, groups, filters, bias in _filters(shape):
        w = (groups * filters, shape[1] // groups, *kernel)
        yield call(shape, w, *[w[:1]] * bias, groups=groups, **settings)
    for kernel, settings in _lopsided(shape):
        yield call(shape, (3, shape[1], *kernel), **settings)


def _biased(y: Tensor, bias: Tensor | None) -> Tensor:
    return y if bias is None else y + np.reshape(bias, (len(bias), *[1] * (y.ndim - 2)))


@nn(
    calls=convolutions,
    optional=("pad_end",),
    probes=probes.OF_PRODUCTS,
    overlap=lambda problem: math.prod(problem.inputs[1].shape[2:]),
    tiled=TILED_IMAGES,
)
def convolution(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    *,
    stride: PerAxis = None,
    pad: PerAxis = None,
    dilate: PerAxis = None,
    groups: int = 1,
    pad_end: PerAxis = None,
) -> Tensor:
    """Cross-correlation with w of (filters, C / groups, kernel...).

    `pad` is on both sides, unless `pad_end` gives the far side a width of its own.
    """
    windows = Windows(x.shape[2:], w.shape[2:], stride, pad, dilate, pad_end=pad_end)
    depth = math.prod(w.shape[1:])
    columns = np.reshape(windows.gather(x), (len(x), groups, depth, math.prod(windows.counts)))
    y = np.reshape(w, (groups, len(w) // groups, depth)) @ columns
    return _biased(np.reshape(y, (len(x), len(w), *windows.counts)), bias)


def _spread_size(size: Shape, kernel: Shape, **settings: PerAxis) -> Shape:
    """The size that a convolution would take to `size`."""
    stride, dilate = (np.array(settings.get(name) or 1) for name in ("stride", "dilate"))
    pad, extra = (np.array(settings.get(name) or 0) for name in ("pad", "extra"))
    padding = pad + np.array(settings.get("pad_end") or pad)
    spread = (np.array(size) - 1) * stride + dilate * (np.array(kernel) - 1) + 1 - padding + extra
    return tuple(map(int, spread))


def _transposed_convolutions(shape: Shape) -> Iterator[Call]:
    for kernel, settings, groups, filters, bias in _filters(shape):
        shapes = shape, (shape[1], filters, *kernel), *[(groups * filters,)] * bias
        if min(_spread_size(shape[2:], kernel, **settings)) < 1:
            continue
        yield call(*shapes, groups=groups, **settings)
        if groups == 1 and "stride" in settings and max(kernel) > 1:
            extra = tuple(step - 1 for step in settings["stride"])
            yield call(*shapes, extra=extra, **settings)
            if "dilate" not in settings:
                size = _spread_size(shape[2:], kernel, stride=settings["stride"])
                yield call(*shapes, stride=settings["stride"], size=(*size[:-1], size[-1] - 3))
    for kernel, settings in _lopsided(shape):
        if min(_spread_size(shape[2:], kernel, **settings)) > 0:
            yield call(shape, (shape[1], 3, *kernel), **settings)


def _spread(x: Tensor, w: Tensor, windows: Windows, groups: int) -> Tensor:
    (n, c), taps, places = x.shape[:2], math.prod(w.shape[2:]), math.prod(x.shape[2:])
    filters = np.swapaxes(np.reshape(w, (groups, c // groups, w.shape[1] * taps)), 1, 2)
    columns = filters @ np.reshape(x, (n, groups, c // groups, places))
    return windows.scatter(np.reshape(columns, (n, groups * w.shape[1], taps, places)))


@nn(
    calls=_transposed_convolutions,
    optional=("pad_end",),
    probes=probes.OF_PRODUCTS,
    tiled=TILED_SMALL_IMAGES,
)
def transposed_convolution(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    *,
    stride: PerAxis = None,
    pad: PerAxis = None,
    dilate: PerAxis = None,
    extra: PerAxis = None,
    size: PerAxis = None,
    groups: int = 1,
    pad_end: PerAxis = None,
) -> Tensor:
    """Convolution's adjoint, with w of (C, filters / groups, kernel...).

    `extra` lengthens the far end. `size` replaces it and `pad`: the result is cropped to that
    size evenly, and an odd element goes from the near end. `pad_end` is what is cropped from the
    far end, if that is not `pad`.
    """
    kernel = w.shape[2:]
    sliding = {"stride": stride, "pad": pad, "pad_end": pad_end, "dilate": dilate}
    whole = _spread_size(x.shape[2:], kernel, extra=extra, **sliding)
    if size:
        pad = tuple((have - want + 1) // 2 for have, want in zip(whole, size, strict=True))
        pad_end = None
    windows = Windows(size or whole, kernel, stride, pad, dilate, pad_end=pad_end)
    return _biased(_spread(x, w, windows, groups), bias)


def _upsampling_filters(shape: Shape) -> Iterator[Call]:
    for scale in (1, 2, 3) if len(shape) == 4 and shape[1] else ():
        width = 2 * scale - scale % 2
        yield call(shape, (shape[1], 1, width, width), scale=scale)


@nn(calls=_upsampling_filters, bench_shapes=SMALL_IMAGE_BATCH)
def upsample_filtered(x: Tensor, w: Tensor, *, scale: int) -> Tensor:
    """Each channel is enlarged `scale` times through its own filter, often a bilinear one."""
    size = tuple(scale * length for length in x.shape[2:])
    return _spread(x, w, Windows(size, w.shape[2:], (scale,) * 2, (scale // 2,) * 2), x.shape[1])


def _unfoldings(shape: Shape) -> Iterator[Call]:
    return (call(shape, kernel=kernel, **settings) for kernel, settings in _slidings(shape))


@nn(
    accuracy=identical,
    calls=_unfoldings,
    data=("normal", "special"),
    inputs=Draw.tensors,
    overlap=taps_in,
    bench_shapes=SMALL_IMAGE_BATCH,
)
def im2col(
    x: Tensor, *, kernel: Shape, stride: PerAxis = None, pad: PerAxis = None, dilate: PerAxis = None
) -> Tensor:
    """Each window as a column: (N, C·taps, windows)."""
    columns = Windows(x.shape[2:], kernel, stride, pad, dilate).gather(x)
    n, c, taps, count = columns.shape
    return np.reshape(columns, (n, c * taps, count))


def _foldings(shape: Shape) -> Iterator[Call]:
    for _, attrs in _unfoldings(shape):
        count = math.prod(Windows(shape[2:], **attrs).counts)
        columns = shape[0], shape[1] * math.prod(attrs["kernel"]), count
        yield call(columns, size=shape[2:], **attrs)


@nn(accuracy=carried, calls=_foldings, bench_shapes=SMALL_IMAGE_BATCH)
def col2im(
    x: Tensor,
    *,
    size: Shape,
    kernel: Shape,
    stride: PerAxis = None,
    pad: PerAxis = None,
    dilate: PerAxis = None,
) -> Tensor:
    """The adjoint of im2col."""
    (n, rows, count), taps = x.shape, math.prod(kernel)
    columns = np.reshape(x, (n, rows // taps, taps, count))
    return Windows(size, kernel, stride, pad, dilate).scatter(columns)


def _comparisons(shape: Shape) -> Iterator[Call]:
    settings: dict[str, Any]
    for settings in (
        {"reach": 0},
        {"reach": 1, "pad": 1},
        {"reach": 1, "pad": 2, "patch": 3, "stride": 2},
        {"reach": 3, "pad": 2, "reach_stride": 2},
    ):
        span = 2 * (settings["reach"] - settings.get("pad", 0)) + settings.get("patch", 1)
        if len(shape) == 4 and shape[1] and min(shape[2:]) >= span:
            yield from (call(shape, shape, multiply=one, **settings) for one in (True, False))


def _comparisons_of_a_pixel(problem: Problem) -> int:
    shifts = 2 * (problem.attrs["reach"] // problem.attrs["reach_stride"]) + 1
    return int(shifts * -(-problem.attrs["patch"] // problem.attrs["stride"])) ** 2


@nn(calls=_comparisons, overlap=_comparisons_of_a_pixel, bench_shapes=SMALL_IMAGE_BATCH)
def patch_correlation(
    a: Tensor,
    b: Tensor,
    *,
    reach: int,
    patch: int = 1,
    stride: int = 1,
    reach_stride: int = 1,
    pad: int = 0,
    multiply: bool = True,
) -> Tensor:
    """FlowNet's layer: the mean of a·b, or of |a - b|, over patches up to `reach` apart.

    The result has a channel for each displacement.
    """
    a, b = (np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)]) for x in (a, b))
    height, width = (length - 2 * reach for length in a.shape[2:])
    windows = Windows((height, width), (patch, patch), (stride, stride))

    def patches(x: Tensor, down: int, right: int) -> Tensor:
        top, left = reach + down, reach + right
        return windows.gather(x[..., top : top + height, left : left + width])

    furthest = reach // reach_stride * reach_stride
    shifts = list(product(range(-furthest, furthest + 1, reach_stride), repeat=2))
    fixed, moved = patches(a, 0, 0), np.stack([patches(b, *shift) for shift in shifts])
    means = np.mean(fixed * moved if multiply else np.abs(fixed - moved), (2, 3))
    return np.reshape(np.swapaxes(means, 0, 1), (len(a), len(shifts), *windows.counts))


def _tables(shape: Shape) -> Iterator[Call]:
    if len(shape) < 5:
        yield from (call(table, shape) for table in [(7, 3), (1, 1), (100, 5)])


def _table_and_rows(draw: Draw) -> list[Array]:
    """With `beyond`, some rows lie past the table's end."""
    (table, shape), beyond = draw.shapes, draw.recipe == "beyond"
    rows = draw.rng.integers(0, table[0] + 3 * beyond, shape)
    rows.reshape(-1)[-1:] = table[0] - 1 + beyond
    return [draw.tensor(table, draw.types[0]), dtypes.convert(rows, draw.types[1])]


def _most_repeats(problem: Problem) -> int:
    table, rows = problem.inputs
    places = np.minimum(rows.astype(np.int64), len(table) - 1)
    return int(np.bincount(places.ravel(), minlength=1).max())


@nn(
    accuracy=identical,
    dtypes=INTEGERS + FLOATS,
    other_dtypes=("uint8", *INDICES, *FLOATS),
    types="T,U->T",
    indices=("rows",),
    calls=_tables,
    inputs=_table_and_rows,
    data=("normal", "special", "large", "beyond"),
    gradient_data=("normal", "beyond"),
    overlap=_most_repeats,
    extra_shapes=families.LOW_RANKS,
    bench_shapes=BENCH_SHAPES,
)
def embedding(table: Tensor, rows: Tensor) -> Tensor:
    """A row past the end stands for the last one."""
    return table[np.minimum(plain(rows).astype(np.int64), len(table) - 1)]
