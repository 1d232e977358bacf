"""Operators that put the same elements in another order."""

from collections.abc import Iterator

import numpy as np

from opgate.dtypes import Shape
from opgate.ops.shape.shape import moving, two_axes
from opgate.spec.calls import single_axes
from opgate.spec.operator import Axes, Form, Tensor, form


def _swaps(shape: Shape) -> Iterator[Form]:
    for first, second in [*two_axes(len(shape)), (0, 0)] if shape else ():
        yield form(shape, axis1=first, axis2=second)


@moving(forms=_swaps)
def swapaxes(x: Tensor, *, axis1: int, axis2: int) -> Tensor:
    return np.swapaxes(x, axis1, axis2)


def _moves(shape: Shape) -> Iterator[Form]:
    if not shape:
        yield form(shape, source=(), destination=())
        return
    yield form(shape, source=0, destination=-1)
    yield form(shape, source=-1, destination=len(shape) // 3)
    if len(shape) > 1:
        yield form(shape, source=(0, -1), destination=(1, 0))


@moving(forms=_moves)
def moveaxis(x: Tensor, *, source: int | Shape, destination: int | Shape) -> Tensor:
    return np.moveaxis(x, source, destination)


def _flips(shape: Shape) -> Iterator[Form]:
    yield form(shape)
    yield from (form(shape, axis=axis) for axis in single_axes(len(shape)))
    if len(shape) > 1:
        yield form(shape, axis=len(shape) // 2)
        yield form(shape, axis=(len(shape) - 1, 0))


@moving(forms=_flips)
def flip(x: Tensor, *, axis: Axes = None) -> Tensor:
    return np.flip(x, axis)


@moving(forms=lambda shape: [form(shape)] if shape else [])
def flipud(x: Tensor) -> Tensor:
    return np.flipud(x)


@moving(forms=lambda shape: [form(shape)] if len(shape) > 1 else [])
def fliplr(x: Tensor) -> Tensor:
    return np.fliplr(x)


def _shifts(shape: Shape) -> Iterator[Form]:
    yield form(shape, shift=2)
    if shape:
        yield form(shape, shift=-shape[-1] - 2, axis=-1)
        yield form(shape, shift=2 * shape[0] + 1, axis=0)
    if len(shape) > 1:
        yield form(shape, shift=(1, -2), axis=(0, -1))
        yield form(shape, shift=1, axis=(1, 0))
        # The shifts of an axis that is named twice add up.
        yield form(shape, shift=(1, 2), axis=(-1, -1))


@moving(forms=_shifts)
def roll(x: Tensor, *, shift: int | Shape, axis: Axes = None) -> Tensor:
    return np.roll(x, shift, axis)


def _turns(shape: Shape) -> Iterator[Form]:
    planes = two_axes(len(shape))
    for place, k in enumerate((1, -1, 2, 4, 7) if planes else ()):
        yield form(shape, k=k, axes=planes[place % len(planes)])


@moving(forms=_turns)
def rot90(x: Tensor, *, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Tensor:
    return np.rot90(x, k, axes)


def as_images(shape: Shape, rank: int = 4) -> Shape:
    """The shape with ones put before it, or with its leading axes dropped."""
    return (*[1] * rank, *shape)[-rank:]


def _blocks(shape: Shape) -> Iterator[tuple[Shape, int]]:
    for block in (2, 3, 1) if 0 < len(shape) < 5 else ():
        yield as_images(shape), block


def _deep(shape: Shape) -> Iterator[Form]:
    return (form((n, c * b * b, h, w), block=b) for (n, c, h, w), b in _blocks(shape))


def _wide(shape: Shape) -> Iterator[Form]:
    return (form((n, c, h * b, w * b), block=b) for (n, c, h, w), b in _blocks(shape))


@moving(forms=_deep)
def depth_to_space(x: Tensor, *, block: int) -> Tensor:
    """NCHW, with the place in a block as the slow part of the channel (ONNX's DCR order)."""
    n, depth, h, w = x.shape
    c = depth // block**2
    parts = np.reshape(x, (n, block, block, c, h, w))
    return np.reshape(np.transpose(parts, (0, 3, 4, 1, 5, 2)), (n, c, h * block, w * block))


@moving(forms=_wide)
def space_to_depth(x: Tensor, *, block: int) -> Tensor:
    n, c, height, width = x.shape
    h, w = height // block, width // block
    parts = np.reshape(x, (n, c, h, block, w, block))
    return np.reshape(np.transpose(parts, (0, 3, 5, 1, 2, 4)), (n, c * block**2, h, w))
