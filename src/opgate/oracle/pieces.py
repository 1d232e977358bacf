"""Cutting a large case into independent pieces, so that its reference fits in memory."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opgate.dtypes import Array, Shape

PIECE = 1 << 18  # elements to aim for: the reference's temporaries then stay in cache


class Split(NamedTuple):
    """An axis along which results are independent, as each tensor numbers it."""

    length: int
    inputs: Sequence[int | None]  # None: every piece needs the whole tensor
    outputs: Sequence[int]  # the last repeats
    least: int = 1  # thinner pieces would be slow
    most: int | None = None  # 1 lets neighbours share a place of a shorter input, as heads do

    def output_axis(self, place: int) -> int:
        return self.outputs[min(place, len(self.outputs) - 1)]

    def input_piece(self, x: Array, axis: int | None, span: slice) -> Array:
        if axis is not None and self.most == 1:
            start = span.start * x.shape[axis] // self.length
            span = slice(start, start + 1)
        return cut(x, axis, span)

    def spans(self, size: int) -> Iterator[slice]:
        step = min(max(self.least, PIECE * self.length // size), self.most or self.length)
        return (slice(start, start + step) for start in range(0, self.length, step))


Splitter = Callable[[Sequence[Array], Mapping[str, Any]], Split | None]


def cut(tensor: Array, axis: int | None, span: slice) -> Array:
    if axis is None:
        return tensor
    return np.ascontiguousarray(tensor[(slice(None),) * (axis % tensor.ndim) + (span,)])


def _best(shape: Shape, axes: Sequence[int]) -> int:
    """The outermost axis that gives small pieces, or else the longest."""
    small = (axis for axis in axes if math.prod(shape) <= shape[axis] * 4 * PIECE)
    return next(small, max(axes, key=lambda axis: shape[axis]))


def by_element(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
    shape = np.broadcast_shapes(*(x.shape for x in inputs))
    axis = _best(shape, range(len(shape))) - len(shape)
    along = [axis if x.ndim >= -axis and x.shape[axis] > 1 else None for x in inputs]
    return Split(shape[axis], along, [axis])


def by_kept_axis(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split | None:
    (x,) = inputs
    reduced = normalize_axis_tuple(
        range(x.ndim) if attrs["axis"] is None else attrs["axis"], x.ndim
    )
    kept = [axis for axis in range(x.ndim) if axis not in reduced]
    if not kept:
        return None
    axis = _best(x.shape, kept)
    return Split(x.shape[axis], [axis], [axis if attrs["keepdims"] else kept.index(axis)])
