"""Operators that pick or place elements by a mask or by indices."""

from collections.abc import Iterator

import numpy as np

from opgate import dtypes
from opgate.catalog.accuracy import exact, identical
from opgate.catalog.data import Draw
from opgate.catalog.forms import single_axes
from opgate.catalog.operator import Family, Form, Tensor, form
from opgate.dtypes import ALL, INDICES, NUMBERS, Array, Shape

indexing = Family("indexing", accuracy=identical, dtypes=ALL, other_dtypes=INDICES, exhaustive=True)


def _conditions(shape: Shape) -> Iterator[Form]:
    yield form(shape, shape, shape)
    if len(shape) > 1:
        yield form(shape[:1], shape, shape)


def _choices(draw: Draw) -> list[Array]:
    # Any non-zero is true: -1 and 2 catch tests for `> 0` and for the low bit.
    condition = draw.rng.choice([0, 0, 0, 1, -1, 2], draw.shapes[0])
    x, y = (draw.tensor(shape, draw.types[1]) for shape in draw.shapes[1:])
    return [dtypes.convert(condition, draw.types[0]), x, y]


@indexing(
    other_dtypes=("bool", "int8"),
    types="U,T->T",
    indices=("condition",),
    forms=_conditions,
    inputs=_choices,
    recipes=("normal", "special", "large"),
)
def select(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """x where the condition is non-zero, else y. A vector condition chooses whole rows."""
    rows = condition.shape + (1,) * (x.ndim - condition.ndim)
    return np.where(np.reshape(condition != 0, rows), x, y)


def _encodings(shape: Shape) -> Iterator[Form]:
    *others, last = single_axes(len(shape) + 1)
    yield form(shape, depth=16, axis=last)
    yield form(shape, depth=3, axis=last, on_value=5.0, off_value=2.0)
    for axis in others:
        yield form(shape, depth=7, axis=axis, on_value=3.0, off_value=1.0)


def _labels(draw: Draw) -> list[Array]:
    (shape,), depth = draw.shapes, draw.attrs["depth"]
    labels = draw.rng.integers(0, depth, shape)
    if draw.recipe == "outside":
        # The last wraps to a valid index if it is narrowed.
        beyond = [-1, depth, -depth, 1 << 4 * dtypes.numpy_dtype(draw.types[0]).itemsize]
        labels = np.where(draw.rng.random(shape) < 0.5, draw.rng.choice(beyond, shape), labels)
    return [dtypes.convert(labels, draw.types[0])]


@indexing(
    accuracy=exact,
    dtypes=NUMBERS,
    types="U->T",
    indices=("indices",),
    forms=_encodings,
    inputs=_labels,
    recipes=("normal", "outside"),
)
def one_hot(
    indices: Tensor, *, depth: int, axis: int = -1, on_value: float = 1.0, off_value: float = 0.0
) -> Tensor:
    """`axis` is the new axis's place in the result. An index outside [0, depth) is all off."""
    hot = indices[..., None] == np.arange(depth)
    return np.moveaxis(np.where(hot, on_value, off_value), -1, axis)
