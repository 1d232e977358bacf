"""Operators that put the same elements in another order."""

from collections.abc import Iterator

import numpy as np

from opgate.api import Axes, Call, Shape, Tensor, call, single_axes
from opgate.ops.shape.shape import moving, two_axes
from opgate.ops.sizes import IMAGES, LONG_AXES, RANK_6, RANK_7


def _swaps(shape: Shape) -> Iterator[Call]:
    for first, second in [*two_axes(len(shape)), (0, 0)] if shape else ():
        yield call(shape, axis1=first, axis2=second)


@moving(calls=_swaps, extra_shapes=RANK_7)
def swapaxes(x: Tensor, *, axis1: int, axis2: int) -> Tensor:
    return np.swapaxes(x, axis1, axis2)


def _moves(shape: Shape) -> Iterator[Call]:
    if not shape:
        yield call(shape, source=(), destination=())
        return
    yield call(shape, source=0, destination=-1)
    yield call(shape, source=-1, destination=len(shape) // 3)
    if len(shape) > 1:
        yield call(shape, source=(0, -1), destination=(1, 0))


@moving(calls=_moves, extra_shapes=RANK_6)
def moveaxis(x: Tensor, *, source: int | Shape, destination: int | Shape) -> Tensor:
    return np.moveaxis(x, source, destination)


def _flips(shape: Shape) -> Iterator[Call]:
    yield call(shape)
    yield from (call(shape, axis=axis) for axis in single_axes(len(shape)))
    if len(shape) > 1:
        yield call(shape, axis=len(shape) // 2)
        yield call(shape, axis=(len(shape) - 1, 0))


@moving(calls=_flips, extra_shapes=RANK_7, long=LONG_AXES)
def flip(x: Tensor, *, axis: Axes = None) -> Tensor:
    return np.flip(x, axis)


@moving(calls=lambda shape: [call(shape)] if shape else [])
def flipud(x: Tensor) -> Tensor:
    return np.flipud(x)


@moving(calls=lambda shape: [call(shape)] if len(shape) > 1 else [])
def fliplr(x: Tensor) -> Tensor:
    return np.fliplr(x)


def _shifts(shape: Shape) -> Iterator[Call]:
    yield call(shape, shift=2)
    if shape:
        yield call(shape, shift=-shape[-1] - 2, axis=-1)
        yield call(shape, shift=2 * shape[0] + 1, axis=0)
    if len(shape) > 1:
        yield call(shape, shift=(1, -2), axis=(0, -1))
        yield call(shape, shift=1, axis=(1, 0))
        # The shifts of an axis that is named twice add up.
        yield call(shape, shift=(1, 2), axis=(-1, -1))


@moving(calls=_shifts, extra_shapes=RANK_7)
def roll(x: Tensor, *, shift: int | Shape, axis: Axes = None) -> Tensor:
    return np.roll(x, shift, axis)


def _turns(shape: Shape) -> Iterator[Call]:
    planes = two_axes(len(shape))
    for place, k in enumerate((1, -1, 2, 4, 7) if planes else ()):
        yield call(shape, k=k, axes=planes[place % len(planes)])


@moving(calls=_turns, extra_shapes=RANK_6)
def rot90(x: Tensor, *, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Tensor:
    return np.rot90(x, k, axes)


def as_images(shape: Shape, rank: int = 4) -> Shape:
    """The shape with ones put before it, or with its leading axes dropped."""
    return (*[1] * rank, *shape)[-rank:]


def _blocks(shape: Shape) -> Iterator[tuple[Shape, int]]:
    for block in (2, 3, 1) if 0 < len(shape) < 5 else ():
        yield as_images(shape), block


def _deep(shape: Shape) -> Iterator[Call]:
    return (call((n, c * b * b, h, w), block=b) for (n, c, h, w), b in _blocks(shape))


def _wide(shape: Shape) -> Iterator[Call]:
    return (call((n, c, h * b, w * b), block=b) for (n, c, h, w), b in _blocks(shape))


@moving(calls=_deep, extra_shapes=IMAGES, bench_shapes=[(1, 4, 2, 4), (10, 25, 10, 100)])
def depth_to_space(x: Tensor, *, block: int) -> Tensor:
    """NCHW, with the place in a block as the slow part of the channel (ONNX's DCR order)."""
    n, depth, h, w = x.shape
    c = depth // block**2
    parts = np.reshape(x, (n, block, block, c, h, w))
    return np.reshape(np.transpose(parts, (0, 3, 4, 1, 5, 2)), (n, c, h * block, w * block))


@moving(calls=_wide, extra_shapes=IMAGES, bench_shapes=[(1, 4, 2, 4), (10, 25, 10, 100)])
def space_to_depth(x: Tensor, *, block: int) -> Tensor:
    n, c, height, width = x.shape
    h, w = height // block, width // block
    parts = np.reshape(x, (n, c, h, block, w, block))
    return np.reshape(np.transpose(parts, (0, 3, 5, 1, 2, 4)), (n, c * block**2, h, w))
