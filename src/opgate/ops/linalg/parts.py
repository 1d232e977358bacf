"""Diagonals and triangles of stacked matrices. A shape is read as (batch..., M, N)."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    Array,
    Call,
    Shape,
    Tensor,
    above,
    call,
    carried,
    identical,
    rearranged,
)
from opgate.ops import families
from opgate.ops.linalg.matrices import squares

Places = tuple[Array, ...]  # rows and columns

parts = families.linalg.but(
    accuracy=identical, dtypes=COMPUTE_FLOATS, data=("normal", "wide", "special")
)


def _diagonals(shape: Shape) -> Iterator[Call]:
    for (a,), _ in squares(shape):
        yield from (call(a, offset=k) for k in (0, 1, -2) if abs(k) < max(a[-1], 1))


@parts(calls=_diagonals)
def extract_diagonal(a: Tensor, *, offset: int = 0) -> Tensor:
    return np.diagonal(a, offset, -2, -1)


def _placed(x: Tensor, n: int, places: Places) -> Tensor:
    """Matrices of zeros, with x's last axis at these rows and columns."""

    def place(values: Array) -> Array:
        matrices = np.zeros((*values.shape[:-1], n, n), values.dtype)
        matrices[..., places[0], places[1]] = values
        return matrices

    return rearranged(place, x)


@parts(calls=lambda shape: (call(shape[:-1], offset=k) for k in (0, 1, -2) if len(shape) > 1))
def make_diagonal(x: Tensor, *, offset: int = 0) -> Tensor:
    n = x.shape[-1] + abs(offset)
    return _placed(x, n, np.nonzero(np.eye(n, k=offset)))


def _triangle(n: int, offset: int, lower: bool) -> Places:
    """A lower triangle row by row, or an upper one column by column.

    An offset chooses the side by its sign; `lower` does only where there is none.
    """
    places = np.tril_indices(n, -abs(offset))
    return places if offset < 0 or (offset == 0 and lower) else places[::-1]


_TRIANGLES = ((0, True), (0, False), (1, True), (-2, False))


def _triangles(shape: Shape) -> Iterator[Call]:
    for (a,), _ in squares(shape):
        for offset, lower in _TRIANGLES:
            if abs(offset) < max(a[-1], 1):
                yield call(a, offset=offset, lower=lower)


@parts(calls=_triangles)
def extract_triangle(a: Tensor, *, offset: int = 0, lower: bool = True) -> Tensor:
    return a[(..., *_triangle(a.shape[-1], offset, lower))]


def _packed(shape: Shape) -> Iterator[Call]:
    for offset, lower in _TRIANGLES if len(shape) > 1 else ():
        yield call((*shape[:-2], math.comb(shape[-2] + 1, 2)), offset=offset, lower=lower)


@parts(calls=_packed)
def make_triangle(x: Tensor, *, offset: int = 0, lower: bool = True) -> Tensor:
    n = math.isqrt(2 * x.shape[-1]) + abs(offset)
    return _placed(x, n, _triangle(n, offset, lower))


@parts(accuracy=carried, calls=squares, domain=above(0), data=("normal", "ties", "nan"))
def sum_log_diagonal(a: Tensor) -> Tensor:
    return np.sum(np.log(np.diagonal(a, 0, -2, -1)), -1)
