"""Operators that pick or place elements by a mask or by indices."""

from collections.abc import Iterator, Sequence

import numpy as np

from opgate.api import (
    ALL,
    FLOATS,
    INDICES,
    NUMBERS,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    broadcasting,
    call,
    dtypes,
    exact,
    identical,
    mask,
    past,
    plain,
    repeated_rows,
    single_axes,
    truths,
)
from opgate.ops import families

indexing = families.indexing.but(
    accuracy=identical, dtypes=ALL, other_dtypes=INDICES, exhaustive=True
)


def _floats_with_floats(variables: Sequence[str], call: Call) -> bool:
    """A mask or index is a float only where a graph has one dtype throughout."""
    return variables[1] not in FLOATS or variables[0] == variables[1]


def _conditions(shape: Shape) -> Iterator[Call]:
    yield call(shape, shape, shape)
    if len(shape) > 1:
        yield call(shape[:1], shape, shape)


def _choices(draw: Draw) -> list[Array]:
    # Any non-zero is true: -1 and 2 catch tests for `> 0` and for the low bit.
    condition = draw.rng.choice([0, 0, 0, 1, -1, 2], draw.shapes[0])
    x, y = (draw.tensor(shape, draw.types[1]) for shape in draw.shapes[1:])
    return [dtypes.convert(condition, draw.types[0]), x, y]


@indexing(
    other_dtypes=("bool", "int8", "float32"),
    admits=_floats_with_floats,
    types="U,T->T",
    indices=("condition",),
    calls=_conditions,
    inputs=_choices,
    data=("normal", "special", "large"),
    model_sizes={"float16+int8": [call((2,), (2, 2, 2), (2, 2, 2))]},
)
def select(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """x where the condition is non-zero, else y. A vector condition chooses whole rows."""
    rows = condition.shape + (1,) * (x.ndim - condition.ndim)
    return np.where(np.reshape(plain(condition) != 0, rows), x, y)


def _masked(draw: Draw) -> list[Array]:
    condition = mask(draw, draw.shapes[0], draw.types[0])
    return [condition, *(draw.tensor(shape, draw.types[1]) for shape in draw.shapes[1:])]


def _three_ways(shape: Shape) -> Iterator[Call]:
    for place, base in enumerate(broadcasting(shape)):
        left, right = base.shapes
        yield call(*[(left, right, left), (right, left, right), (left, left, right)][place % 3])
    if shape:
        yield call(shape, shape[-1:], ())


choosing = indexing.but(
    exhaustive=False,
    other_dtypes=("bool", "uint8", "int32", "int64", "float16", "float32", "float64"),
    types="U,T->T",
    indices=("condition",),
    inputs=_masked,
    data=("normal", "special", "large"),
)


@choosing(calls=_three_ways)
def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """x where the condition is non-zero, else y. All three broadcast."""
    return np.where(plain(condition) != 0, x, y)


def _with_a_scalar(shape: Shape) -> Iterator[Call]:
    yield call(shape, shape, value=3.0, value_if=True)
    for place, base in enumerate(broadcasting(shape)):
        if place < 4:
            yield call(*base.shapes, value=[7.0, 0.0][place // 2], value_if=place % 2 == 1)


@choosing(dtypes=NUMBERS, other_dtypes=("bool", "int32", "float32"), calls=_with_a_scalar)
def where_scalar(condition: Tensor, x: Tensor, *, value: float, value_if: bool = False) -> Tensor:
    """`value` where the condition's truth is `value_if`, else x."""
    return np.where((plain(condition) != 0) == value_if, int(value) if value % 1 == 0 else value, x)


@choosing(
    dtypes=("float32",),
    types="U->T",
    calls=lambda shape: [call(shape, x=1.5, y=-2.0)],
    data=("normal",),
)
def where_constants(condition: Tensor, *, x: float, y: float) -> Tensor:
    return np.where(condition != 0, x, y)


@indexing(
    exhaustive=False,
    accuracy=exact,
    other_dtypes=(),
    types="T->int64",
    inputs=lambda draw: [truths(draw, draw.shapes[0], draw.types[0])],
    data=("normal", "faint", "all_true", "all_false", "last_true"),
)
def nonzero(x: Tensor) -> Tensor:
    """A row of coordinates for each non-zero element, in order. Rank 0 counts as one element."""
    return np.argwhere(np.atleast_1d(x))


def _encodings(shape: Shape) -> Iterator[Call]:
    *others, last = single_axes(len(shape) + 1)
    yield call(shape, depth=16, axis=last)
    yield call(shape, depth=3, axis=last, on_value=5.0, off_value=2.0)
    for axis in others:
        yield call(shape, depth=7, axis=axis, on_value=3.0, off_value=1.0)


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
    other_dtypes=(*INDICES, "float32"),
    admits=_floats_with_floats,
    types="U->T",
    indices=("indices",),
    calls=_encodings,
    inputs=_labels,
    data=("normal", "outside"),
    model_sizes={
        "int32+int32, float32+int32": [call((length,), depth=16, axis=0) for length in (1024, 32)]
    },
    large=[repeated_rows("int8+int32", call(past(31, 256)[:1], depth=256))],
)
def one_hot(
    indices: Tensor, *, depth: int, axis: int = -1, on_value: float = 1.0, off_value: float = 0.0
) -> Tensor:
    """`axis` is the new axis's place in the result. An index outside [0, depth) is all off."""
    hot = indices[..., None] == np.arange(depth)
    return np.moveaxis(np.where(hot, on_value, off_value), -1, axis)
