"""Operators that copy an element to several places, so that its gradient is a sum."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from opgate.api import (
    NUMBERS,
    Call,
    Shape,
    Tensor,
    broadcasting,
    call,
    exact,
    rearranged,
    single_axes,
)
from opgate.ops.shape.reordering import as_images
from opgate.ops.shape.shape import moving, shaped_like
from opgate.ops.sizes import IMAGES, RANK_7


def _repeats(shape: Shape) -> Iterator[Call]:
    yield call(shape, repeats=2)
    yield from (call(shape, repeats=3, axis=axis) for axis in single_axes(len(shape)))
    if len(shape) == 2:
        yield call(shape, repeats=1, axis=1)
        yield call(shape, repeats=0, axis=0)


@moving(calls=_repeats, extra_shapes=RANK_7)
def repeat(x: Tensor, *, repeats: int, axis: int | None = None) -> Tensor:
    return np.repeat(x, repeats, axis)


def _new_sizes(shape: Shape) -> Iterator[Call]:
    size = math.prod(shape)
    yield from (call(shape, shape=new) for new in ((2, size + 1), size // 2 + 1, (), (2, 0)))


@moving(calls=_new_sizes)
def resize(x: Tensor, *, shape: int | Shape) -> Tensor:
    return np.resize(x, shape)


def _collapsed(shape: Shape) -> Iterator[tuple[Shape, Shape]]:
    """Some axes, and the shape with those at size 1."""
    rank = len(shape)
    choices: list[Shape] = [(axis % rank,) for axis in single_axes(rank)]
    for axes in choices + [(-1,), (rank - 1, 0)][:rank]:
        yield axes, tuple(1 if i in axes or i - rank in axes else n for i, n in enumerate(shape))


def _stretches(shape: Shape) -> Iterator[Call]:
    for axes, small in _collapsed(shape):
        yield call(small, axes=axes, sizes=tuple(shape[i] for i in axes))


@moving(calls=_stretches, extra_shapes=RANK_7)
def broadcast_axis(x: Tensor, *, axes: Shape, sizes: Shape) -> Tensor:
    shape = np.array(x.shape)
    shape[list(axes)] = sizes
    return np.broadcast_to(x, tuple(shape))


def _targets(shape: Shape) -> Iterator[Call]:
    yield call(shape, shape)
    for axes, small in _collapsed(shape):
        if axes == (-1,):
            yield call(small, (2, shape[-1], 3), axes=axes, like_axes=(-2,))
        else:
            yield call(small, shape)


@shaped_like(calls=_targets, extra_shapes=RANK_7)
def broadcast_like(
    x: Tensor, like: Tensor, *, axes: Shape | None = None, like_axes: Shape | None = None
) -> Tensor:
    if axes is None or like_axes is None:
        return np.broadcast_to(x, like.shape)
    return broadcast_axis.reference(x, axes=axes, sizes=[like.shape[i] for i in like_axes])


@moving(calls=broadcasting, outputs=("first", "second"))
def broadcast_arrays(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    shape = np.broadcast_shapes(a.shape, b.shape)
    return np.broadcast_to(a, shape), np.broadcast_to(b, shape)


def _grids(shape: Shape) -> Iterator[Call]:
    if len(shape) <= 3:
        lengths = (*shape, 2, 3, 4)[:3]
        for indexing in ("xy", "ij"):
            yield call(*((length,) for length in lengths), indexing=indexing)


@moving(calls=_grids, outputs=("first", "second", "third"))
def meshgrid(a: Tensor, b: Tensor, c: Tensor, *, indexing: Any = "xy") -> Tensor:
    return rearranged(lambda *vectors: np.meshgrid(*vectors, indexing=indexing), a, b, c)


# Padding


def _widths(rank: int) -> tuple[tuple[int, int], ...]:
    return tuple([(1, 2), (2, 0), (0, 1)][axis % 3] for axis in range(rank))


def _paddings(shape: Shape) -> Iterator[Call]:
    if not shape:
        return
    width = _widths(len(shape))
    yield call(shape, width=width)
    yield call(shape, width=width, value=3)
    if math.prod(shape):
        yield from (call(shape, width=width, fill=one) for one in ("edge", "reflect", "symmetric"))
    if 1 < math.prod(shape) < 100:
        yield call(shape, width=width, value=0.1)
        yield from (call(shape, width=short) for short in (1, (1, 2), ((2, 1),)))
        # Wider than the array, which is then mirrored more than once.
        wide = tuple((size + 1, 2 * size) for size in shape)
        yield from (call(shape, width=wide, fill=fill) for fill in ("reflect", "symmetric"))


padding = moving.but(
    admits=lambda variables, call: (
        "float" in variables[0] or not isinstance(call.attrs.get("value"), float)
    )
)


@padding(calls=_paddings)
def pad(x: Tensor, *, width: Any, fill: Any = "constant", value: float = 0) -> Tensor:
    return np.pad(x, width, constant_values=value) if fill == "constant" else np.pad(x, width, fill)


def _spatial_paddings(shape: Shape) -> Iterator[Call]:
    if shape:
        images = as_images(shape, 5 if len(shape) in (3, 5) else 4)
        width = _widths(len(images) - 2)
        yield from (call(images, width=width, value=value) for value in (0, 3, 0.1))
        if math.prod(shape):
            yield call(images, width=width, fill="edge")
            within = [
                (min(size - 1, before), min(size - 1, after))
                for size, (before, after) in zip(images[2:], width, strict=True)
            ]
            yield call(images, width=tuple(within), fill="reflect")


@padding(calls=_spatial_paddings, extra_shapes=IMAGES)
def pad_spatial(x: Tensor, *, width: Any, fill: str = "constant", value: float = 0) -> Tensor:
    """Pads the axes after batch and channel."""
    return pad.reference(x, width=((0, 0), (0, 0), *width), fill=fill, value=value)


def _extreme_paddings(shape: Shape) -> Iterator[Call]:
    for fill in ("maximum", "minimum") if shape and all(shape) else ():
        yield call(shape, width=_widths(len(shape)), fill=fill)


@moving(
    calls=_extreme_paddings,
    accuracy=exact,
    dtypes=NUMBERS,
    data=("normal", "negative", "inf", "nan", "large"),
    gradient_data=("distinct",),
)
def pad_extreme(x: Tensor, *, width: Any, fill: str) -> Tensor:
    """NumPy's `pad` in the modes maximum and minimum."""
    for axis, (before, after) in enumerate(width):
        edge = (np.max if fill == "maximum" else np.min)(x, axis, keepdims=True)
        x = np.concatenate([*[edge] * before, x, *[edge] * after], axis)
    return x
