"""Casts between dense storage, compressed sparse rows (CSR), and whole rows with their indices."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.data.draw import Draw
from opgate.dtypes import Array, Shape
from opgate.ops.shape.shape import moving
from opgate.oracle.accuracy import exact
from opgate.spec.operator import Form, Tensor, form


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
casting = moving.but(
    accuracy=exact,
    recipes=("normal", "zeros", "wide", "special", "large"),
    inputs=lambda draw: [_with_holes(draw, draw.shapes[0])],
    differentiable=False,
)


def _matrices(shape: Shape) -> list[Shape]:
    return [(shape[0], math.prod(shape[1:]))] if shape else []


@casting(
    forms=lambda shape: map(form, _matrices(shape)),
    types="T->T,int64",
    outputs=("values", "columns", "row_starts"),
)
def dense_to_csr(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    rows, columns = np.nonzero(x)
    return x[rows, columns], columns, np.searchsorted(rows, np.arange(len(x) + 1))


@casting(
    forms=lambda shape: [form(shape)] if shape else [],
    types="T->T,int64",
    outputs=("values", "rows"),
)
def dense_to_row_sparse(x: Tensor) -> tuple[Tensor, Tensor]:
    rows = np.flatnonzero(np.any(x != 0, axis=tuple(range(1, x.ndim))))
    return x[rows], rows


@casting(
    forms=lambda shape: (form(matrix, shape=matrix) for matrix in _matrices(shape)),
    types="T,int64->T",
    inputs=lambda draw: dense_to_csr.reference(_with_holes(draw, draw.shapes[0])),
)
def csr_to_dense(values: Tensor, columns: Tensor, row_starts: Tensor, *, shape: Shape) -> Tensor:
    x = np.zeros(shape, values.dtype)
    x[np.repeat(np.arange(shape[0]), np.diff(row_starts)), columns] = values
    return x


@casting(
    forms=lambda shape: [form(shape, shape=shape)] if shape else [],
    types="T,int64->T",
    inputs=lambda draw: dense_to_row_sparse.reference(_with_holes(draw, draw.shapes[0])),
)
def row_sparse_to_dense(values: Tensor, rows: Tensor, *, shape: Shape) -> Tensor:
    x = np.zeros(shape, values.dtype)
    x[rows] = values
    return x


def _routes(shape: Shape) -> Iterator[Form]:
    if shape:
        yield from (form(shape, through=("row_sparse",) * times) for times in (1, 2))
    if len(shape) == 2:
        yield from (form(shape, through=("csr",) * times) for times in (1, 2))


@casting(forms=_routes, differentiable=True)
def storage_round_trip(x: Tensor, *, through: tuple[str, ...]) -> Tensor:
    """Casts to each storage in turn, and back to dense."""
    return x
