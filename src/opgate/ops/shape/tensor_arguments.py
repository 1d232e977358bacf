"""Operators whose axis, k or shape arrives in a tensor, so that the data decides their shape."""

from collections.abc import Iterator

import numpy as np

from opgate.api import (
    ALL,
    INDICES,
    NUMBERS,
    Array,
    Call,
    Draw,
    Family,
    Shape,
    Tensor,
    call,
    dtypes,
    identical,
    single_axes,
)
from opgate.ops import families
from opgate.ops.indexing.gathering import places
from opgate.ops.reduction.ranking import ANY_OF_TIES, best_places, values_at
from opgate.ops.sizes import LONG_AXES


def _dynamic(family: Family) -> Family:
    return family.but(
        long=LONG_AXES,
        accuracy=identical,
        dtypes=ALL,
        other_dtypes=INDICES,
        types="T,U->T",
        indices=("indices", "axis", "k", "shape", "reps"),
        data=("normal", "special", "large"),
    )


def _with_argument(draw: Draw, values: Array) -> list[Array]:
    x = draw.tensor(draw.shapes[0], draw.types[0])
    return [x, dtypes.convert(values, draw.types[1]).reshape(draw.shapes[-1])]


def _axes(shape: Shape) -> Iterator[Call]:
    if shape and all(shape):
        yield call(shape, (4,), (1,))
        yield call(shape, (2, 3), ())


def _some_axis(draw: Draw) -> list[Array]:
    shape, wanted, _ = draw.shapes
    axis = draw.rng.integers(-len(shape), len(shape))
    x, given = _with_argument(draw, np.asarray(axis))
    return [x, places(draw, shape[axis], wanted, draw.types[1]), given]


@_dynamic(families.indexing)(calls=_axes, inputs=_some_axis)
def take_dynamic(x: Tensor, indices: Tensor, axis: Tensor) -> Tensor:
    return np.take(x, indices, axis.item())


def _lines(shape: Shape) -> Iterator[Call]:
    for place, axis in enumerate(single_axes(len(shape))):
        if shape[axis]:
            yield call(shape, (1,), axis=axis, largest=place % 2 == 0)


def _some_k(draw: Draw) -> list[Array]:
    length = draw.shapes[0][draw.attrs["axis"]]
    return _with_argument(draw, draw.rng.integers(1, length, 1, endpoint=True))


@_dynamic(families.sorting)(
    accuracy=ANY_OF_TIES,
    dtypes=NUMBERS,
    types="T,U->T,int64",
    outputs=("values", "indices"),
    calls=_lines,
    inputs=_some_k,
    data=("normal", "ties", "large"),
    gradient_data=("distinct",),
    shapes=families.ROWS,
)
def top_k_dynamic(
    x: Tensor, k: Tensor, *, axis: int = -1, largest: bool = True
) -> tuple[Tensor, Tensor]:
    indices = best_places(x, k.item(), axis, largest)
    return values_at(x, indices, axis), indices


def _lists(shape: Shape) -> Iterator[Call]:
    yield call(shape, (len(shape),))
    yield call(shape, (len(shape) + 1,))


def _some_shape(draw: Draw) -> list[Array]:
    shape, (rank,) = draw.shapes
    padded = np.array((1,) * (rank - len(shape)) + shape, np.int64)
    return _with_argument(draw, np.where(padded == 1, draw.rng.integers(2, 5, rank), padded))


@_dynamic(families.shape)(calls=_lists, inputs=_some_shape)
def broadcast_to_dynamic(x: Tensor, shape: Tensor) -> Tensor:
    return np.broadcast_to(x, shape.tolist())


@_dynamic(families.shape)(
    calls=_lists, inputs=lambda draw: _with_argument(draw, draw.rng.integers(1, 3, draw.shapes[1]))
)
def tile_dynamic(x: Tensor, reps: Tensor) -> Tensor:
    return np.tile(x, reps.tolist())
