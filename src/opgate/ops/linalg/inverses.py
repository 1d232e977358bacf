"""Inverses, linear systems and determinants. A shape of the matrix is read as (batch..., M, N)."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from opgate.api import (
    INDICES,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    exact,
    plain,
    pseudo_inverse,
    singular,
    transposed,
)
from opgate.ops import families
from opgate.ops.linalg.matrices import first_is, general, rectangles, squares, symmetric, triangular

# A bound in terms of the condition number says nothing at the precision of 16 bits.
WIDE_FLOATS = ("float32", "float64")

linalg = families.linalg.but(
    accuracy=carried,
    dtypes=WIDE_FLOATS,
    calls=squares,
    inputs=first_is(general),
    data=("normal", "pivoting", "tiny", "huge"),
    gradient_data=("normal", "pivoting"),
)
of_any_number = linalg.but(dtypes=INDICES + WIDE_FLOATS, types="T->real")
of_a_triangle = linalg.but(
    inputs=first_is(triangular), data=("normal", "tiny", "huge"), gradient_data=("normal",)
)


@of_any_number()
def inv(a: Tensor) -> Tensor:
    return np.linalg.inv(a)


@linalg(data=("normal", "pivoting", "singular", "nan"))
def det(a: Tensor) -> Tensor:
    return np.linalg.det(a)


@linalg(
    outputs=("sign", "logarithm"),
    data=("normal", "pivoting", "singular", "tiny", "huge"),
)
def slogdet(a: Tensor) -> tuple[Tensor, Tensor]:
    sign, logarithm = np.linalg.slogdet(a)
    return sign, logarithm


def _systems(shape: Shape) -> Iterator[Call]:
    for (a,), _ in squares(shape):
        yield call(a, shape)
        yield call(a, shape[:-1])
        if len(shape) > 2:
            yield call(a, (*[1] * (len(shape) - 2), *shape[-2:]))


@of_any_number(calls=_systems)
def solve(a: Tensor, b: Tensor) -> Tensor:
    """b is a stack of vectors if it has one axis fewer than a."""
    if b.ndim == a.ndim - 1:
        return (np.linalg.inv(a) @ b[..., None])[..., 0]
    return np.linalg.inv(a) @ b


def _folded(shape: Shape) -> Iterator[tuple[Shape, Shape]]:
    """Two shapes of one size."""
    if len(shape) >= 2 and (size := math.prod(shape[:-1])) <= 40:
        yield shape[:-1], shape[:-1][::-1]
        yield (size,), (1, *shape[:-1])
        yield (*shape[:-1], 1), (size,)


def _square_tensors(shape: Shape) -> Iterator[Call]:
    return (call(rows + columns, ind=len(rows)) for rows, columns in _folded(shape))


def _folded_matrix(draw: Draw, shape: Shape) -> Array:
    size = math.isqrt(math.prod(shape))
    matrix, axes = general(draw, (size, size)), draw.attrs.get("axes") or ()
    last = range(-len(axes), 0)
    unfolded = np.moveaxis(np.empty(shape), axes, last).shape
    return np.moveaxis(matrix.reshape(unfolded), last, axes)


@of_any_number(calls=_square_tensors, inputs=first_is(_folded_matrix))
def tensorinv(a: Tensor, *, ind: int = 2) -> Tensor:
    size = math.prod(a.shape[:ind])
    return np.reshape(np.linalg.inv(np.reshape(a, (size, size))), a.shape[ind:] + a.shape[:ind])


def _tensor_systems(shape: Shape) -> Iterator[Call]:
    for place, (rows, columns) in enumerate(_folded(shape)):
        yield call(rows + columns, rows)
        if place == 1:
            yield call((*columns[1:], *rows, 1), rows, axes=tuple(range(len(columns) - 1)))
        if place == 2:
            yield call(columns + rows, rows, axes=(-len(rows) - 1,))


@of_any_number(calls=_tensor_systems, inputs=first_is(_folded_matrix))
def tensorsolve(a: Tensor, b: Tensor, *, axes: tuple[int, ...] | None = None) -> Tensor:
    """`axes` of a are first moved to the end."""
    a = np.moveaxis(a, axes, range(-len(axes), 0)) if axes else a
    return np.reshape(
        np.linalg.inv(np.reshape(a, (b.size, b.size))) @ np.ravel(b), a.shape[b.ndim :]
    )


def _cutoffs(shape: Shape) -> Iterator[Call]:
    yield from rectangles(shape)
    for (a,), _ in squares(shape):
        yield call(a, hermitian=True)
        yield call(shape, rcond=0.5)
        yield call(a, rcond=0.5, hermitian=True)


def _around_the_cutoff(draw: Draw, shape: Shape) -> Array:
    """With a cutoff of a half, the singular values are well to either side of it."""
    a = (symmetric if draw.attrs["hermitian"] else general)(draw, shape)
    if draw.attrs["rcond"] < 0.5:
        return a
    u, s, vh = np.linalg.svd(a, full_matrices=False)
    s = np.where(s > 0.7 * s[..., :1], s, s / 4)
    a = u * s[..., None, :] @ vh
    return np.asarray((a + transposed(a)) / 2 if draw.attrs["hermitian"] else a)


@linalg(
    calls=_cutoffs,
    inputs=first_is(_around_the_cutoff),
    data=("normal", "repeated", "tiny", "huge"),
    gradient_data=("normal",),
)
def pinv(a: Tensor, *, rcond: float = 1e-15, hermitian: bool = False) -> Tensor:
    """`hermitian` promises that a is symmetric. What the cutoff drops has no gradient."""
    return pseudo_inverse((a + transposed(a)) / 2 if hermitian else a, rcond)


def _overdetermined(shape: Shape) -> Iterator[Call]:
    if len(shape) == 2:
        for (a,), _ in rectangles(shape):
            yield call(a, (a[0], 2))
            yield call(a, a[:1])


@linalg(calls=_overdetermined, differentiable=False)
def lstsq(a: Tensor, b: Tensor) -> Tensor:
    """The solution of least residual, and of least norm among those."""
    return pseudo_inverse(a, 1e-15) @ b


def _powers(shape: Shape) -> Iterator[Call]:
    return (call(a, n=n) for (a,), _ in squares(shape) for n in (3, 0, 1, -2))


@linalg(calls=_powers, data=("normal", "pivoting"))
def matrix_power(a: Tensor, *, n: int) -> Tensor:
    base, power = np.linalg.inv(a) if n < 0 else a, np.broadcast_to(np.eye(a.shape[-1]), a.shape)
    for _ in range(abs(n)):
        power = power @ base
    return power


def _nonempty(shape: Shape) -> Iterator[Call]:
    return rectangles(shape) if all(shape[-2:]) else iter(())


@linalg(accuracy=exact, types="T->int64", calls=_nonempty, data=("normal", "singular"))
def matrix_rank(a: Tensor, *, tol: float = 2.0**-12) -> Tensor:
    """The number of singular values above `tol`."""
    return np.sum(singular(plain(a))[1] > tol, -1)


@linalg(calls=_nonempty, differentiable=False)
def cond(a: Tensor) -> Tensor:
    values = singular(a)[1]
    return values[..., 0] / values[..., -1]


def _triangle(a: Tensor, lower: bool, transpose: bool = False) -> Tensor:
    triangle = np.tril(a) if lower else np.triu(a)
    return transposed(triangle) if transpose else triangle


def either_triangle(shape: Shape) -> Iterator[Call]:
    return (call(a, lower=lower) for (a,), _ in squares(shape) for lower in (True, False))


@of_a_triangle(calls=either_triangle)
def cholesky_inverse(a: Tensor, *, lower: bool = True) -> Tensor:
    """The inverse of the matrix whose Cholesky factor a is."""
    inverse = np.linalg.inv(_triangle(a, lower, transpose=not lower))
    return transposed(inverse) @ inverse


def _sides(shape: Shape) -> Iterator[Call]:
    for (a,), _ in squares(shape):
        for transpose, right, lower in product((False, True), repeat=3):
            b = (*shape[:-2], shape[-1], shape[-2]) if right else shape
            alpha = 1.0 if transpose == lower else -0.3
            yield call(a, b, transpose=transpose, right=right, lower=lower, alpha=alpha)


@of_a_triangle(calls=_sides)
def triangular_matmul(
    a: Tensor,
    b: Tensor,
    *,
    transpose: bool = False,
    right: bool = False,
    lower: bool = True,
    alpha: float = 1.0,
) -> Tensor:
    """BLAS's trmm. `right` is the side of b on which the triangle stands."""
    a = _triangle(a, lower, transpose)
    return alpha * (b @ a if right else a @ b)


@of_a_triangle(calls=_sides)
def triangular_solve(
    a: Tensor,
    b: Tensor,
    *,
    transpose: bool = False,
    right: bool = False,
    lower: bool = True,
    alpha: float = 1.0,
) -> Tensor:
    """BLAS's trsm."""
    inverse = np.linalg.inv(_triangle(a, lower, transpose))
    return alpha * (b @ inverse if right else inverse @ b)
