"""Factorisations, judged by residuals and structure. A shape is read as (batch..., M, N).

Any valid signs and order pass. A gradient depends on them, so its cotangents are for the factors
as the reference gives them.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    FORMATS,
    INDICES,
    Array,
    ByProperties,
    Call,
    Draw,
    Problem,
    Property,
    Shape,
    Tensor,
    backward_error,
    call,
    eigen,
    singular,
    transposed,
)
from opgate.ops.linalg import matrices
from opgate.ops.linalg.inverses import either_triangle, linalg
from opgate.ops.linalg.matrices import first_is, rectangles, squares

factorisation = linalg.but(
    data=("normal", "repeated", "singular", "tiny", "huge"), gradient_data=("normal",)
)
spectral = factorisation.but(dtypes=(*INDICES, "float32", "float64"), types="T->real")


def _relative(problem: Problem) -> float:
    # The residual is itself computed in float64.
    ulp = FORMATS[problem.working].epsilon + FORMATS["float64"].epsilon
    return backward_error(problem.inputs[0].shape, ulp)


def _absolute(problem: Problem, a: Array) -> Array:
    """The backward error of each matrix, with a last axis of length 1."""
    norm = np.max(np.linalg.svd(a, compute_uv=False), -1, keepdims=True, initial=0)
    return np.asarray(_relative(problem) * norm)


def _restores(problem: Problem, product: Array, a: Array) -> Property:
    return Property("product of the factors", product, a, _absolute(problem, a)[..., None])


def _orthonormal(problem: Problem, name: str, columns: Array) -> Property:
    gram = transposed(columns) @ columns
    return Property(f"Gram matrix of {name}", gram, np.eye(gram.shape[-1]), _relative(problem))


def _is_lower(name: str, x: Array) -> Property:
    return Property(f"other triangle of {name}", np.triu(x, 1), 0.0)


def _cholesky_holds(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    (a,), (factor,) = problem.widened(), outputs
    factor = factor if problem.attrs["lower"] else transposed(factor)
    yield _restores(problem, factor @ transposed(factor), a)
    yield _is_lower("the factor", factor)
    yield Property("sign of the diagonal", np.sign(np.diagonal(factor, 0, -2, -1)), 1.0)


@factorisation(
    accuracy=ByProperties(_cholesky_holds, "residual, triangle and positive diagonal"),
    calls=either_triangle,
    inputs=first_is(matrices.positive_definite),
    data=("normal", "repeated", "tiny", "huge"),
)
def cholesky(a: Tensor, *, lower: bool = True) -> Tensor:
    """a is symmetric, and so is its gradient."""
    factor = np.linalg.cholesky(a)
    return factor if lower else transposed(factor)


def _qr_holds(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    (a,), (q, r) = problem.widened(), outputs
    yield _restores(problem, q @ r, a)
    yield _orthonormal(problem, "q", q)
    yield _is_lower("r", transposed(r))


def _lq_holds(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    (a,), (q, lower) = problem.widened(), outputs
    yield _restores(problem, lower @ q, a)
    yield _orthonormal(problem, "q", transposed(q))
    yield _is_lower("l", lower)


@factorisation(
    accuracy=ByProperties(_qr_holds, "residual, orthogonality and triangle"),
    outputs=("q", "r"),
    calls=rectangles,
    differentiable=False,
)
def qr(a: Tensor) -> tuple[Tensor, Tensor]:
    q, r = np.linalg.qr(a)
    return q, r


def _wide(shape: Shape) -> Iterator[Call]:
    return (base for base in rectangles(shape) if base.shapes[0][-2] <= base.shapes[0][-1])


@factorisation(
    accuracy=ByProperties(_lq_holds, "residual, orthogonality and triangle"),
    outputs=("q", "l"),
    calls=_wide,
    data=("normal", "repeated", "tiny", "huge"),
)
def lq(a: Tensor) -> tuple[Tensor, Tensor]:
    """a = l q, with the signs that Householder reflections give."""
    q, r = np.linalg.qr(transposed(a))
    return transposed(q), transposed(r)


def _svd_holds(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    (a,), (u, s, vh) = problem.widened(), outputs
    yield Property("s", s, singular(a)[1], _absolute(problem, a))
    yield Property("s is sorted and not negative", np.diff(s, append=0) <= 0, True)
    yield _restores(problem, u * s[..., None, :] @ vh, a)
    yield _orthonormal(problem, "u", u)
    yield _orthonormal(problem, "vh", transposed(vh))


@factorisation(
    accuracy=ByProperties(_svd_holds, "values, residual and orthogonality"),
    outputs=("u", "s", "vh"),
    calls=rectangles,
)
def svd(a: Tensor) -> list[Tensor]:
    return singular(a)


def _read(a: Tensor, triangle: str | None) -> Tensor:
    """The symmetric matrix that a stands for: by one triangle, "L" or "U", or by both."""
    if triangle is None:
        return (a + transposed(a)) / 2
    a = a if triangle == "L" else transposed(a)
    return np.tril(a) + transposed(np.tril(a, -1))


def _triangles(shape: Shape) -> Iterator[Call]:
    return (call(a, triangle=one) for (a,), _ in squares(shape) for one in (None, "L", "U"))


def _in_one_triangle(draw: Draw, shape: Shape) -> Array:
    """The triangle that must not be read holds other values."""
    a, triangle = matrices.symmetric(draw, shape), draw.attrs["triangle"]
    if triangle is None:
        return a
    unread = np.tri(shape[-1], k=-1, dtype=bool)
    other = -2 * a + (draw.types[0] not in COMPUTE_FLOATS)
    return np.where(unread if triangle == "U" else unread.T, other, a)


def _eigh_holds(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    a, (w, *vectors) = _read(problem.widened()[0], problem.attrs["triangle"]), outputs
    yield Property("w", w, np.linalg.eigvalsh(a), _absolute(problem, a))
    yield Property("w is sorted", np.diff(w) >= 0, True)
    for v in vectors:
        yield _restores(problem, v * w[..., None, :] @ transposed(v), a)
        yield _orthonormal(problem, "v", v)


of_symmetric = spectral.but(
    accuracy=ByProperties(_eigh_holds, "values, residual and orthogonality"),
    calls=_triangles,
    inputs=first_is(_in_one_triangle),
)


@of_symmetric(outputs=("w", "v"))
def eigh(a: Tensor, *, triangle: str | None = None) -> list[Tensor]:
    return eigen(_read(a, triangle), symmetric=True)


@of_symmetric()
def eigvalsh(a: Tensor, *, triangle: str | None = None) -> Tensor:
    return eigen(_read(a, triangle), symmetric=True)[0]


def _eig_holds(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    (a,), (w, *vectors) = problem.widened(), outputs
    (values, basis), off = eigen(a, symmetric=False), _absolute(problem, a)
    sensitivity = np.linalg.cond(basis)[..., None] if basis.size else 1
    yield Property("w, sorted", np.sort(w), values, off * sensitivity)
    for v in vectors:
        yield Property("a v", a @ v, v * w[..., None, :], off[..., None])
        yield Property("length of v", np.linalg.norm(v, axis=-2), 1.0, _relative(problem))


of_diagonalisable = spectral.but(
    accuracy=ByProperties(_eig_holds, "values in any order, residual and length"),
    inputs=first_is(matrices.diagonalisable),
    data=("normal", "tiny", "huge"),
)


@of_diagonalisable(outputs=("w", "v"))
def eig(a: Tensor) -> list[Tensor]:
    """For matrices whose eigenvalues are real."""
    return eigen(a, symmetric=False)


@of_diagonalisable()
def eigvals(a: Tensor) -> Tensor:
    return eigen(a, symmetric=False)[0]
