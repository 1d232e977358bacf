"""Well-conditioned matrices, made from a chosen spectrum. A shape is read as (batch..., M, N).

Their recipes:

    normal     singular values from 1 to 4, evenly apart
    pivoting   a zero where elimination would start, so that rows must be exchanged
    repeated   only two distinct singular values, so that the vectors are not unique
    singular   a column of zeros, and half of the other singular values zero
    tiny, huge as `normal`, but so scaled that a determinant leaves the dtype's range
"""

from collections.abc import Callable, Iterator

import numpy as np

from opgate.api import FLOATS, FORMATS, Array, Call, Draw, Shape, call, dtypes, transposed

Maker = Callable[[Draw, Shape], Array]


def squares(shape: Shape) -> Iterator[Call]:
    if len(shape) >= 2:
        yield call((*shape[:-1], shape[-2]))


def rectangles(shape: Shape) -> Iterator[Call]:
    """Wide, square and tall."""
    if len(shape) >= 2:
        short, long = sorted(shape[-2:])
        for sides in ((short, long), (short, short), (long, short)):
            yield call((*shape[:-2], *sides))


def first_is(make: Maker) -> Callable[[Draw], list[Array]]:
    """An `inputs` function: such a matrix, and then ordinary tensors."""

    def inputs(draw: Draw) -> list[Array]:
        (shape, *others), dtype = draw.shapes, draw.types[0]
        rest = [draw.tensor(other, dtype, "normal") for other in others]
        return [dtypes.convert(make(draw, shape), dtype), *rest]

    return inputs


def _orthonormal(draw: Draw, shape: Shape) -> Array:
    columns = np.linalg.qr(draw.rng.standard_normal(shape))[0]
    # Householder's signs would give every determinant of one size the same sign.
    return np.asarray(columns * draw.rng.choice([-1, 1], (*shape[:-2], 1, shape[-1])))


def _spectrum(draw: Draw, shape: Shape) -> Array:
    """A row of positive values for each matrix."""
    count = min(shape[-2:])
    places = np.arange(count) + draw.rng.uniform(0, 0.25, (*shape[:-2], 1, count))
    values = 1 + 3 * places / max(count, 1)
    if draw.recipe == "repeated":
        return np.where(values < 2.5, 1.0, 3.0)
    if draw.recipe == "singular":
        return np.where(np.arange(count) % 2, 0, values)
    if draw.recipe in ("tiny", "huge") and draw.types[0] in FLOATS:
        exponent = FORMATS[draw.types[0]].max_exponent // 3
        return np.ldexp(values, exponent if draw.recipe == "huge" else -exponent)
    return np.asarray(values)


def _dominant(draw: Draw, shape: Shape) -> Array:
    """Symmetric integers, whose diagonal keeps the eigenvalues apart and away from zero."""
    n = max(shape[-2:])
    upper = np.triu(draw.rng.integers(-1, 2, (*shape[:-2], n, n)), 1)
    whole = upper + transposed(upper) + np.diag(3 * n * (n + draw.rng.permutation(n)))
    return np.asarray(whole[..., : shape[-2], : shape[-1]])


def general(draw: Draw, shape: Shape) -> Array:
    *batch, m, n = shape
    if draw.types[0] not in FLOATS:
        return np.roll(_dominant(draw, shape), 1, -2)
    if draw.recipe == "pivoting" and m == n > 1:
        noise = draw.rng.uniform(-0.5, 0.5, shape) * (1 - np.eye(n)) / n
        return np.asarray(noise + np.roll(np.eye(n) * _spectrum(draw, shape), 1, -2))
    left, right = (_orthonormal(draw, (*batch, side, min(m, n))) for side in (m, n))
    a = left * _spectrum(draw, shape) @ transposed(right)
    if draw.recipe == "singular":
        a[..., :1] = 0
    if draw.recipe == "nan" and a.size:
        a.reshape(-1)[draw.rng.integers(a.size)] = np.nan
    return np.asarray(a)


def _symmetric(draw: Draw, shape: Shape, values: Array) -> Array:
    if draw.types[0] not in FLOATS:
        return _dominant(draw, shape)
    basis = _orthonormal(draw, shape)
    a = basis * values @ transposed(basis)
    return np.asarray((a + transposed(a)) / 2)


def positive_definite(draw: Draw, shape: Shape) -> Array:
    return _symmetric(draw, shape, _spectrum(draw, shape))


def _eigenvalues(draw: Draw, shape: Shape) -> Array:
    return np.asarray(_spectrum(draw, shape) * (-1) ** np.arange(shape[-1]))


def symmetric(draw: Draw, shape: Shape) -> Array:
    """With eigenvalues of both signs."""
    return _symmetric(draw, shape, _eigenvalues(draw, shape))


def diagonalisable(draw: Draw, shape: Shape) -> Array:
    """Not symmetric, but with real eigenvalues and a well-conditioned basis of eigenvectors."""
    if draw.types[0] not in FLOATS:
        return np.triu(_dominant(draw, shape), -1)
    stretch = np.linspace(1, 2, shape[-1])
    basis = _orthonormal(draw, shape) * stretch @ _orthonormal(draw, shape)
    return np.asarray(basis * _eigenvalues(draw, shape) @ np.linalg.inv(basis))


def triangular(draw: Draw, shape: Shape) -> Array:
    """A Cholesky factor: on the side that the attribute `lower` names, its diagonal positive."""
    factor = np.linalg.cholesky(positive_definite(draw, shape))
    return np.asarray(factor if draw.attrs.get("lower", True) else transposed(factor))
