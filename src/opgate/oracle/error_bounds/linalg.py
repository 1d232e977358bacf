"""Inverses, determinants and factorisations.

A stable algorithm gives the exact answer for a matrix near the given one. Each rule here is the
first-order change that so near a matrix can cause, which follows from the singular values or from
the gaps between eigenvalues. Such a bound is on a norm, so a matrix's elements all share it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opgate.dtypes import Array, Shape
from opgate.oracle.error_bounds.bounded import Bounded, derivative, plain, result, rounded, step


def backward_error(shape: Shape, ulp: float) -> float:
    """How near that matrix is, relative to the norm: a few roundings for each row or column."""
    return 8 * max(*shape[-2:], 1) * ulp


def transposed(x: Any) -> Any:
    return np.swapaxes(x, -1, -2)


def _spectrum(a: Bounded) -> tuple[Array, Array]:
    """The singular values, and how far the matrix may be off. Both keep a last axis."""
    values = np.linalg.svd(np.where(np.isfinite(a.value), a.value, 0), compute_uv=False)
    largest = np.max(values, -1, keepdims=True, initial=0)
    carried = np.sqrt(np.sum(a.errors**2, (-1, -2)))[..., None]
    return values, backward_error(a.shape, a.arithmetic.ulp) * largest + carried


def _smallest(values: Array) -> Array:
    return np.asarray(np.min(values, -1, keepdims=True, initial=np.inf))


def _gaps(values: Array) -> Array:
    """From each value to the nearest other."""
    apart = np.abs(values[..., None] - values[..., None, :])
    others = ~np.eye(values.shape[-1], dtype=bool)
    return np.asarray(np.min(apart, -1, where=others, initial=np.inf))


def _within(value: Array, error: Array, a: Bounded) -> Bounded:
    return rounded(value, np.broadcast_to(error, value.shape), 1, a.arithmetic)


@step("inv")
def _inverse(a: Bounded) -> Bounded:
    values, off = _spectrum(a)
    least = _smallest(values)
    return _within(np.linalg.inv(a.value), (off / least / np.maximum(least - off, 0))[..., None], a)


derivative("inv")(lambda g, y, a: [-transposed(y) @ g @ transposed(y)])


@step("det")
def _determinant(a: Bounded) -> Bounded:
    values, off = _spectrum(a)
    error = np.prod(values + off, -1) - np.prod(values, -1)
    return _within(np.asarray(np.linalg.det(a.value)), error, a)


derivative("det")(lambda g, y, a: [(g * y)[..., None, None] * transposed(np.linalg.inv(a))])


def _factors(
    a: Bounded, values: Sequence[Array], errors: Sequence[Array], *backs: Callable[..., Any]
) -> list[Any]:
    """A step with several results. Each has its way back, given its cotangent and all of them."""
    ys = [_within(*pair, a) for pair in zip(values, errors, strict=True)]
    if not a.traced:
        return ys
    return [
        y.following([a], lambda g, back=back: [back(g, *ys)])
        for y, back in zip(ys, backs, strict=True)
    ]


@step("slogdet")
def _log_determinant(a: Bounded) -> tuple[Array, Bounded]:
    (sign, logarithm), (values, off) = np.linalg.slogdet(a.value), _spectrum(a)
    # The pivots' logarithms are rounded and summed, and are of the size of the singular values'.
    own = backward_error(a.shape, a.arithmetic.ulp) * np.abs(np.log(values))
    y = result(logarithm, np.sum(off / np.maximum(values - off, 0) + own, -1), a.arithmetic)
    if a.traced:
        matrix = Bounded(a.value, a.error, a.arithmetic)
        y = y.following([a], lambda g: [g[..., None, None] * transposed(np.linalg.inv(matrix))])
    return sign, y


@step("cholesky")
def _cholesky(a: Bounded) -> Bounded:
    values, off = _spectrum(a)
    error = off * np.sqrt(values[..., :1]) / _smallest(values)
    return _within(np.linalg.cholesky(a.value), error[..., None] * np.tri(a.shape[-1]), a)


@derivative("cholesky")
def _cholesky_back(g: Any, y: Any, a: Any) -> Sequence[Any]:
    n, inverse = y.shape[-1], np.linalg.inv(y)
    lower = (transposed(y) @ g) * (np.tri(n) - np.eye(n) / 2)
    return [transposed(inverse) @ ((lower + transposed(lower)) / 2) @ inverse]


@step("qr")
def _qr(a: Bounded) -> list[Any]:
    """For matrices with no more columns than rows."""

    def through(inner: Any, q: Any, r: Any, direct: Any = 0) -> Any:
        mirrored = np.tril(inner) + transposed(np.tril(inner, -1))
        return (direct + q @ mirrored) @ transposed(np.linalg.inv(r))

    values, off = _spectrum(a)
    turn = (2 * off / _smallest(values))[..., None]
    return _factors(
        a,
        np.linalg.qr(a.value),
        [turn, turn * values[..., :1, None] * np.tri(a.shape[-1]).T],
        lambda g, q, r: through(-transposed(g) @ q, q, r, g),
        lambda g, q, r: through(r @ transposed(g), q, r),
    )


def _over_gaps(x: Any, values: Any) -> Any:
    """x[i, j] / (values[j] - values[i]), and 0 on the diagonal."""
    same = np.eye(values.shape[-1], dtype=bool)
    return np.where(same, 0, x / np.where(same, 1, values[..., None, :] - values[..., None]))


def _leading_signs(columns: Array) -> Array:
    """The sign of each column's largest element, as a row."""
    if not columns.size:
        return np.ones((*columns.shape[:-2], 1, columns.shape[-1]))
    places = np.argmax(np.abs(columns), -2, keepdims=True)
    return np.asarray(np.sign(np.take_along_axis(columns, places, -2)))


def singular(a: Any) -> list[Any]:
    """The reduced u, s and vh. The largest element in each row of vh is positive."""
    u, s, vh = np.linalg.svd(plain(a), full_matrices=False)
    signs = _leading_signs(transposed(vh))
    u, vh = u * signs, vh * transposed(signs)
    if not isinstance(a, Bounded):
        return [u, s, vh]

    def side(g: Any, u: Any, s: Any, vh: Any) -> Any:
        """The way back from u: a turn within its columns' span, and one out of it."""
        along, row = transposed(u) @ g, s[..., None, :]
        within = u @ (_over_gaps(along - transposed(along), s * s) * row)
        return (within + (g - u @ along) / row) @ vh

    off = _spectrum(a)[1]
    turn = 2 * off / np.minimum(_gaps(s), s)
    return _factors(
        a,
        [u, s, vh],
        [turn[..., None, :], off, turn[..., None]],
        side,
        lambda g, u, s, vh: (u * g[..., None, :]) @ vh,
        lambda g, u, s, vh: transposed(side(transposed(g), transposed(vh), s, transposed(u))),
    )


def eigen(a: Any, *, symmetric: bool) -> list[Any]:
    """Real eigenvalues in ascending order, and unit vectors whose largest element is positive."""
    w, v = map(np.real, (np.linalg.eigh if symmetric else np.linalg.eig)(plain(a)))
    order = np.argsort(w, -1)
    w, v = np.take_along_axis(w, order, -1), np.take_along_axis(v, order[..., None, :], -1)
    v = v * _leading_signs(v)
    if not isinstance(a, Bounded):
        return [w, v]

    def dual(v: Any) -> Any:
        return v if symmetric else transposed(np.linalg.inv(v))

    def from_vectors(g: Any, w: Any, v: Any) -> Any:
        # A vector keeps its length, so the part of the cotangent along it does nothing.
        across = g - v * np.sum(g * v, -2, keepdims=True)
        return dual(v) @ _over_gaps(transposed(v) @ across, w) @ transposed(v)

    # Eigenvalues are as much more sensitive as their vectors are far from orthogonal.
    spread = np.linalg.svd(v, compute_uv=False)
    off = _spectrum(a)[1] * spread[..., :1] / _smallest(spread)
    turn = 2 * off / _gaps(w)
    return _factors(
        a,
        [w, v],
        [off, turn[..., None, :]],
        lambda g, w, v: (dual(v) * g[..., None, :]) @ transposed(v),
        from_vectors,
    )


def _across_the_cutoff(a: Bounded, cotangent: Any, kept: Array, turn: Array) -> Any:
    """What dropped singular values add to pinv's gradient, where they are not zero.

    A change of a turns kept singular vectors towards dropped ones, the more so the closer their
    values are. `turn` is how far rounding turns them.
    """
    left, values, right = np.linalg.svd(a.value, full_matrices=False)
    u: Any = Bounded(left, turn[..., None], a.arithmetic)
    vt: Any = Bounded(right, turn[..., None], a.arithmetic)
    across = kept[..., :, None] != kept[..., None, :]
    high = np.maximum(values[..., :, None], values[..., None, :])
    low = np.minimum(values[..., :, None], values[..., None, :])
    even, odd = (
        np.where(across, (1 / (high + sign * low) - 1 / high) / high, 0) for sign in (-1, 1)
    )
    inner = transposed(u) @ cotangent @ transposed(vt)
    return u @ (inner * ((even + odd) / 2) + transposed(inner) * ((even - odd) / 2)) @ vt


def pseudo_inverse(a: Any, rcond: float) -> Any:
    """Singular values up to `rcond` times the largest count as zero."""
    inverse = np.linalg.pinv(plain(a), rcond)
    if not isinstance(a, Bounded):
        return inverse
    values, off = _spectrum(a)
    kept = values > rcond * values[..., :1]
    least = _smallest(np.where(kept, values, np.inf))
    gap = least - np.max(values, -1, keepdims=True, where=~kept, initial=0)
    matrix = Bounded(a.value, a.error, a.arithmetic)

    def back(g: Any, y: Any) -> Any:
        """At constant rank."""
        gt, yt = transposed(g), transposed(y)
        rows, columns = gt @ y @ yt, yt @ y @ gt
        whole = rows - matrix @ (y @ rows) + columns - (columns @ y) @ matrix - yt @ g @ yt
        return whole if kept.all() else whole + _across_the_cutoff(matrix, gt, kept, off / gap)

    return _factors(a, [inverse], [(3 * off / least / gap)[..., None]], back)[0]
