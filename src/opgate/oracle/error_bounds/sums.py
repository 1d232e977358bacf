"""The error rules of sums and of matrix products, which hold for any order of adding."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from opgate.dtypes import FORMATS, Array
from opgate.oracle.error_bounds.arithmetic import small_integers, stored_in
from opgate.oracle.error_bounds.bounded import (
    OVERFLOWED,
    Arithmetic,
    Bounded,
    apply,
    lift,
    result,
    step,
)
from opgate.oracle.error_bounds.noise import SILENT, Noise, with_share

Total = Callable[[Array], Any]


def _accumulation(additions: Any, arithmetic: Arithmetic) -> Any:
    """The worst error of a sum, relative to the sum of its terms' sizes (Jeannerod and Rump)."""
    return additions * (arithmetic.accumulator.epsilon + FORMATS["float64"].epsilon) / 2


def _in_turn(additions: Any, arithmetic: Arithmetic) -> Any:
    """How many of a sum's additions one term can go through."""
    if not arithmetic.pairwise:
        return additions
    return np.minimum(additions, np.ceil(np.log2(additions + 1)) + 1)


def _accumulated(
    value: Array,
    size: Array,
    squares: Array,
    terms: Any,
    additions: Any,
    arithmetic: Arithmetic,
    share: float,
    exact_terms: bool = False,
    reach: Array | None = None,
) -> Noise:
    """The noise of a running sum, which no other order exceeds.

    Each addition rounds a partial sum. Terms of one sign may also all round one way, as small
    terms do once the sum has outgrown them, so that part grows with their number. `reach` is
    how large the partial sums get, if that is more than the result.
    """
    unit, mean = arithmetic.accumulator.epsilon / 2, value / terms
    walk = additions * (np.square(value if reach is None else reach) + squares) * (unit * unit / 6)
    drift = np.minimum(additions * unit / 12, 0.5) * np.where(size > 0, value * value / size, 0)
    if exact_terms:
        # Inputs of about one size that differ by more than the sum's last place have no such bias.
        spread = squares / terms - mean * mean
        drift = drift * ~((spread < mean * mean / 10) & (spread > np.square(2 * unit * value)))
    # Small terms of any sign are lost beside a few large ones, even if those then cancel.
    uneven = (squares * terms > 5 * size * size) | (squares > 256 * value * value)
    drift = drift + uneven * np.minimum(additions * unit * np.sqrt(squares) / 12, np.abs(value) / 6)
    noise = with_share(walk, share if arithmetic.accumulator.narrow else 1)
    return noise + Noise.systematic(drift)


def _repeats(x: Array) -> bool:
    """Whether neighbours are often equal, as in a broadcast tensor. Their errors are equal too."""
    for axis in (axis for axis, length in enumerate(x.shape) if length > 1):
        rows = np.moveaxis(x, axis, 0)[:9]
        if 4 * np.count_nonzero((rows[1:] == rows[:-1]) & (rows[1:] != 0)) > np.count_nonzero(rows):
            return True
    return False


def _total(x: Bounded, total: Total, *, running: bool = False, scattered: bool = False) -> Bounded:
    """Any way of adding up elements. The results of a `running` sum have their errors in common."""
    arithmetic = (
        replace(x.arithmetic, accumulator=x.arithmetic.scattered) if scattered else x.arithmetic
    )
    value, size = total(x.value), total(np.abs(x.value))
    if small_integers((size + np.abs(value)) / 2, x):
        return Bounded(value, 0.0, x.arithmetic)
    # Adding a zero rounds nothing, so the bound of a sparse sum is tight however long it is.
    terms = total(x.value != 0)
    # An accumulator that is narrower than its terms rounds the first of them too.
    narrower = arithmetic.accumulator.digits < arithmetic.working.digits and not x.errorless
    additions = np.maximum(terms - (not narrower), 0)
    additions = additions if scattered else _in_turn(additions, arithmetic)
    carried = 0.0 if x.errorless else total(x.errors)
    own = _accumulation(additions, arithmetic) * (size + carried)
    floor = terms * arithmetic.floor
    if arithmetic.accumulator == FORMATS["float16"]:
        floor = floor + (np.abs(value) * 1.01 > arithmetic.accumulator.largest) * OVERFLOWED

    def noise() -> Noise:
        share = 1.0 if running else 1 / max(int(np.count_nonzero(size)), 1)
        if equal := _repeats(x.value):
            found = Noise.systematic(_accumulation(additions, arithmetic) * size / 8)
        else:
            found = _accumulated(
                value, size, total(x.value**2), terms, additions, arithmetic, share, x.errorless
            )
        if not x.errorless:
            variance = np.broadcast_to(x.noise.variance, x.shape)
            alike = [np.sqrt(variance)] if equal else _alike(x)
            variance = reduce(np.fmax, (total(one) ** 2 for one in alike), total(variance))
            found += with_share(variance, max(share, x.noise.share))
        return found + Noise.systematic(floor / 4)

    found = result(value, carried + own + floor, x.arithmetic, noise)
    return found if scattered and arithmetic.accumulator.narrow else _stored(found)


def _stored(total: Bounded) -> Bounded:
    """A finished sum goes from the accumulator to the format of the steps."""
    working = total.arithmetic.working
    narrower = working.digits < total.arithmetic.accumulator.digits
    return stored_in(total, working) if narrower else total


@step("sum")
def _sum(x: Bounded, axis: Any = None, *, keepdims: bool = False) -> Bounded:
    return _total(x, lambda array: np.sum(array, axis, keepdims=keepdims))


@step("cumsum")
def _cumsum(x: Bounded, axis: int | None = None) -> Bounded:
    return _total(x, lambda array: np.cumsum(array, axis), running=True)


def scatter_add(x: Any, places: Array, size: int) -> Any:
    """A vector of `size` sums: each element of x is added at its place."""
    if isinstance(x, Bounded):
        return apply("scatter_add", x, places, size)
    sums = np.zeros(size, np.result_type(x, np.int64))
    np.add.at(sums, np.ravel(places), np.ravel(x).astype(sums.dtype, copy=False))
    return sums


@step("scatter_add")
def _scatter_add(x: Bounded, places: Array, size: int) -> Bounded:
    def total(array: Array) -> Any:
        return scatter_add(array, places, size)

    apart = np.bincount(np.ravel(places), minlength=1).max() <= 1
    return Bounded.moved(total, [x]) if apart else _total(x, total, scattered=True)


def _terms(a: Array, b: Array) -> Any:
    """No more products than this are non-zero in each sum."""
    if min(a.ndim, b.ndim) < 2 or (a.all() and b.all()):
        return a.shape[-1]
    return np.minimum(
        np.count_nonzero(a, -1, keepdims=True), np.count_nonzero(b, -2, keepdims=True)
    )


def _reach(a: Array, b: Array, value: Array, squares: Array) -> Array:
    """The size of each sum or, if its terms change sign halfway, of its partial sum there.

    What terms of random signs would reach is left out, since `squares` stands for that.
    """
    half = a.shape[-1] // 2
    halfway = a[..., :half] @ (b[..., :half, :] if b.ndim > 1 else b[:half])
    return np.asarray(np.sqrt(np.fmax(value * value, halfway * halfway - 4 * squares)))


@step("matmul")
def _matmul(left: Any, right: Any) -> Bounded:
    a, b = lift(left, right)
    arithmetic = a.arithmetic
    value, size = a.value @ b.value, np.abs(a.value) @ np.abs(b.value)
    if small_integers((size + np.abs(value)) / 2, a, b):
        return Bounded(value, 0.0, arithmetic)
    carried: Any = 0.0
    if not a.errorless:
        carried = a.errors @ (np.abs(b.value) + b.errors)
    if not b.errorless:
        carried = carried + np.abs(a.value) @ b.errors
    terms, inner = _terms(a.value, b.value), arithmetic.inner
    additions = _in_turn(terms, arithmetic)
    product = inner.epsilon / 2 if inner.narrow else inner.epsilon * (1 + (inner.digits == 53))
    floor = a.shape[-1] * arithmetic.floor

    def noise() -> Noise:
        squares, share = a.value**2 @ b.value**2, 1 / max(value.size, 1)
        reach = _reach(a.value, b.value, value, squares)
        found = _accumulated(value, size, squares, terms, additions, arithmetic, share, reach=reach)
        found += with_share(squares * (product / 2) ** 2, share if inner.narrow else 1)
        if not arithmetic.accumulator.narrow:
            # Tensor cores may truncate a partial sum, once for each block of four or more terms.
            partial = reach + np.sqrt(squares)
            found += Noise.systematic(terms * arithmetic.accumulator.epsilon / 48 * partial)
        return found + _through_product(a, b, share) + Noise.systematic(floor / 4)

    error = carried + (_accumulation(additions, arithmetic) + product) * (size + carried) + floor
    return _stored(result(value, error, arithmetic, noise))


def _through_product(a: Bounded, b: Bounded, share: float) -> Noise:
    """The operands' noise in their product: each error by itself, or all alike."""
    found = SILENT
    if not a.errorless:
        apart = np.broadcast_to(a.noise.variance, a.shape) @ (b.value**2 + b.noise.variance)
        found += with_share(
            reduce(np.fmax, ((e @ b.value) ** 2 for e in _alike(a)), apart), _shared(a, share)
        )
    if not b.errorless:
        apart = a.value**2 @ np.broadcast_to(b.noise.variance, b.shape)
        found += with_share(
            reduce(np.fmax, ((a.value @ e) ** 2 for e in _alike(b)), apart), _shared(b, share)
        )
    return found


def _alike(x: Bounded) -> Iterator[Array]:
    """Errors that do not average out: one that scales all terms, and one that shifts them."""
    yield x.noise.deviation * np.sign(x.value)
    if x.noise.shift is not None:
        yield np.broadcast_to(x.noise.shift, x.shape)


def _shared(operand: Bounded, least: float) -> float:
    """One element's error reaches a whole row or column of the product."""
    return max(operand.noise.share, least, 1 / max(math.prod(operand.shape[-2:]), 1))
