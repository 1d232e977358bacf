"""Bessel functions and their kin. They are named as in NumPy, or else as in PyTorch."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opgate.api import Array, Tails, Tensor, above, conditioned, plain, special
from opgate.ops.elementwise.special_functions import by_ranges, spread_to

positive = by_ranges.but(domain=above(0))
growing = by_ranges.but(inputs=spread_to(3.5), gradient_data=("normal", "ties", "spread"))


def _over_x(y: Tensor, x: Tensor, at_zero: float) -> Tensor:
    return np.where(plain(x) == 0, at_zero, y / x)


def _wave(function: Any, x: Tensor, slope: Any, *orders: Any) -> Tensor:
    """The orders 0 and 1 are a quarter of a wave apart, so together they give its height."""
    return conditioned(
        function, x, slope=slope, sensitivity=lambda x: x * np.hypot(*(one(x) for one in orders))
    )


# Far out, a few ULPs of x are a whole wave, and no value is wrong.
waves = by_ranges.but(
    inputs=spread_to(8), data=("normal", "ties", "spread", "nan"), gradient_data=("normal", "ties")
)


@waves()
def bessel_j0(x: Tensor) -> Tensor:
    return _wave(special.j0, x, lambda y, x: -bessel_j1.reference(x), special.j0, special.j1)


@waves()
def bessel_j1(x: Tensor) -> Tensor:
    def slope(y: Tensor, x: Tensor) -> Tensor:
        return bessel_j0.reference(x) - _over_x(y, x, 0.5)

    return _wave(special.j1, x, slope, special.j0, special.j1)


@waves(domain=above(0))
def bessel_y0(x: Tensor) -> Tensor:
    return _wave(special.y0, x, lambda y, x: -bessel_y1.reference(x), special.y0, special.y1)


@waves(domain=above(0))
def bessel_y1(x: Tensor) -> Tensor:
    return _wave(special.y1, x, lambda y, x: bessel_y0.reference(x) - y / x, special.y0, special.y1)


def _sine_over(x: Tensor, scale: float) -> Tensor:
    def function(x: Array) -> Array:
        return np.where(x == 0, 1, np.sin(scale * x) / (scale * x))

    def slope(y: Tensor, x: Tensor) -> Tensor:
        return _over_x(np.cos(scale * x) - y, x, 0)

    return conditioned(function, x, slope=slope, sensitivity=lambda x: np.fmin(abs(scale * x), 1))


def _slope_near_zero(x: Array) -> Tensor:
    """Of sin(x) / x, up to π, by its series."""
    terms = (2 * k * (-x * x) ** (k - 1) / math.factorial(2 * k + 1) for k in range(16, 0, -1))
    return -x * sum(terms)


@waves(tails=Tails(lambda x: np.pi * _slope_near_zero(np.pi * x), largest=1))
def sinc(x: Tensor) -> Tensor:
    """sin(πx) / (πx), and 1 at 0."""
    return _sine_over(x, math.pi)


@waves(tails=Tails(_slope_near_zero, largest=1))
def spherical_bessel_j0(x: Tensor) -> Tensor:
    """sin(x) / x, and 1 at 0."""
    return _sine_over(x, 1)


def _airy(x: Tensor, order: int) -> Tensor:
    def sensitivity(x: Array) -> Array:
        value, slope, *_ = special.airy(x)
        return np.asarray(np.abs(x) ** (1 + order / 2) * np.hypot(slope, np.sqrt(abs(x)) * value))

    return conditioned(
        lambda x: special.airy(x)[order], x, slope=lambda y, x: _airy(x, 1), sensitivity=sensitivity
    )


@waves(inputs=spread_to(5))
def airy_ai(x: Tensor) -> Tensor:
    return _airy(x, 0)


def _growing(scaled: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """In two halves, since exp(x) overflows before the result does. SciPy has NaN at infinity."""

    def function(x: Array) -> Array:
        half = np.exp(np.abs(x) / 2)
        far = np.copysign(np.inf, scaled(np.sign(x)))
        return np.where(np.isinf(x), far, scaled(x) * half * half)

    return function


@growing()
def i0(x: Tensor) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""
    return conditioned(_growing(special.i0e), x, slope=lambda y, x: i1.reference(x))


@growing()
def i1(x: Tensor) -> Tensor:
    return conditioned(
        _growing(special.i1e), x, slope=lambda y, x: i0.reference(x) - _over_x(y, x, 0.5)
    )


@by_ranges()
def i0e(x: Tensor) -> Tensor:
    """exp(-|x|)·i0(x)."""
    return conditioned(special.i0e, x, slope=lambda y, x: i1e.reference(x) - np.sign(x) * y)


@by_ranges()
def i1e(x: Tensor) -> Tensor:
    """exp(-|x|)·i1(x)."""

    def slope(y: Tensor, x: Tensor) -> Tensor:
        return i0e.reference(x) - np.sign(x) * y - _over_x(y, x, 0.5)

    return conditioned(special.i1e, x, slope=slope)


def _logarithmic(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """SciPy halves x, which rounds a subnormal number. There the first term is the whole series."""
    return lambda x: np.where(x < 1e-300, math.log(2) - np.euler_gamma - np.log(x), function(x))


@positive()
def modified_bessel_k0(x: Tensor) -> Tensor:
    """The modified Bessel function of the second kind, of order 0."""
    return conditioned(
        _logarithmic(special.k0), x, slope=lambda y, x: -modified_bessel_k1.reference(x)
    )


@positive()
def modified_bessel_k1(x: Tensor) -> Tensor:
    return conditioned(special.k1, x, slope=lambda y, x: -modified_bessel_k0.reference(x) - y / x)


@positive()
def scaled_modified_bessel_k0(x: Tensor) -> Tensor:
    """exp(x)·modified_bessel_k0(x)."""
    return conditioned(
        _logarithmic(special.k0e), x, slope=lambda y, x: y - scaled_modified_bessel_k1.reference(x)
    )


@positive()
def scaled_modified_bessel_k1(x: Tensor) -> Tensor:
    """exp(x)·modified_bessel_k1(x)."""
    return conditioned(
        special.k1e, x, slope=lambda y, x: y - scaled_modified_bessel_k0.reference(x) - y / x
    )
