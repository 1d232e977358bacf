"""Casts between dense storage, compressed sparse rows (CSR), and whole rows with their indices."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.api import ALL, Array, Call, Draw, Family, Shape, Tensor, call, exact


def _with_holes(draw: Draw, shape: Shape) -> Array:
    """Scattered zeros and rows of zeros; the recipe `zeros` leaves nothing else."""
    x = draw.tensor(shape, draw.types[0])
    kept = draw.rng.random(shape) < 0.5
    kept[draw.rng.random(shape[0]) < 0.4] = False
    if x.size and draw.recipe != "zeros":
        place = draw.rng.integers(x.size)
        kept.flat[place], x.flat[place] = True, x.flat[place] or 1
    return np.where(kept & (draw.recipe != "zeros"), x, np.zeros_like(x))


# A sparse form drops -0 like any other zero, so signs of zeros are not compared.
casting = Family(
    "shape",
    shapes=[(), (1,), (0, 3), (3, 5), (1025,), (2, 1, 7), (2, 3, 4, 5, 7), (67, 130)],
    dtypes=ALL,
    accuracy=exact,
    data=("normal", "zeros", "wide", "special", "large"),
    inputs=lambda draw: [_with_holes(draw, draw.shapes[0])],
    differentiable=False,
)


def _matrices(shape: Shape) -> list[Shape]:
    return [(shape[0], math.prod(shape[1:]))] if shape else []


@casting(
    calls=lambda shape: map(call, _matrices(shape)),
    types="T->T,int64",
    outputs=("values", "columns", "row_starts"),
)
def dense_to_csr(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    rows, columns = np.nonzero(x)
    return x[rows, columns], columns, np.searchsorted(rows, np.arange(len(x) + 1))


@casting(
    calls=lambda shape: [call(shape)] if shape else [],
    types="T->T,int64",
    outputs=("values", "rows"),
)
def dense_to_row_sparse(x: Tensor) -> tuple[Tensor, Tensor]:
    rows = np.flatnonzero(np.any(x != 0, axis=tuple(range(1, x.ndim))))
    return x[rows], rows


@casting(
    calls=lambda shape: (call(matrix, shape=matrix) for matrix in _matrices(shape)),
    types="T,int64->T",
    inputs=lambda draw: dense_to_csr.reference(_with_holes(draw, draw.shapes[0])),
)
def csr_to_dense(values: Tensor, columns: Tensor, row_starts: Tensor, *, shape: Shape) -> Tensor:
    x = np.zeros(shape, values.dtype)
    x[np.repeat(np.arange(shape[0]), np.diff(row_starts)), columns] = values
    return x


@casting(
    calls=lambda shape: [call(shape, shape=shape)] if shape else [],
    types="T,int64->T",
    inputs=lambda draw: dense_to_row_sparse.reference(_with_holes(draw, draw.shapes[0])),
)
def row_sparse_to_dense(values: Tensor, rows: Tensor, *, shape: Shape) -> Tensor:
    x = np.zeros(shape, values.dtype)
    x[rows] = values
    return x


def _routes(shape: Shape) -> Iterator[Call]:
    if shape:
        yield from (call(shape, through=("row_sparse",) * times) for times in (1, 2))
    if len(shape) == 2:
        yield from (call(shape, through=("csr",) * times) for times in (1, 2))


@casting(calls=_routes, differentiable=True)
def storage_round_trip(x: Tensor, *, through: tuple[str, ...]) -> Tensor:
    """Casts to each storage in turn, and back to dense."""
    return x
