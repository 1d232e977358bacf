"""Shifts, division to a whole quotient, and the remainder of a truncating division."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from opgate.api import (
    FLOATS,
    FORMATS,
    INTEGERS,
    Accuracy,
    Allowance,
    Array,
    Draw,
    Expected,
    Problem,
    Tensor,
    dtypes,
    exact,
    plain,
    ulp,
)
from opgate.ops.elementwise.binary_functions import function
from opgate.ops.elementwise.inputs import between

whole = function.but(shapes=[(3, 5), (), (0, 3), (67,), (2, 3, 7, 5), (1025,)])


def _with_distances(draw: Draw) -> list[Array]:
    """C leaves a distance undefined that is negative, or the dtype's width or more."""
    (shape, distances), dtype = draw.shapes, draw.types[0]
    most = np.iinfo(dtype).bits - 1 if draw.recipe == "large" else 3
    return [draw.tensor(shape, dtype), between(draw, distances, dtype, 0, most)]


shift = whole.but(
    accuracy=exact, dtypes=INTEGERS, inputs=_with_distances, data=("normal", "large", "ties")
)


@shift()
def left_shift(x: Tensor, y: Tensor) -> Tensor:
    """Bits that leave the dtype are lost. y is less than its width, and not negative."""
    return x << y


@shift()
def right_shift(x: Tensor, y: Tensor) -> Tensor:
    """A signed number keeps its sign. y is less than the dtype's width, and not negative."""
    return x >> y


def _with_divisors(draw: Draw) -> list[Array]:
    """No integer is divided by zero. Ordinary divisors are small, so that quotients are not 0."""
    x, y = draw.tensors()
    if (dtype := draw.types[0]) in FLOATS:
        with np.errstate(over="ignore"):
            return [dtypes.convert(x * 8.0, dtype) if draw.recipe == "normal" else x, y]
    small = between(draw, y.shape, dtype, -7, 7)
    y = np.where(draw.rng.random(y.shape) < (0.5 if draw.recipe == "large" else 1), small, y)
    if draw.recipe == "normal":
        x.reshape(-1)[:1], y.reshape(-1)[:1] = 23, 5
    return [x, np.where(y == 0, 3, y)]


@dataclass(frozen=True)
class _WholeQuotient(Accuracy):
    """The exact quotient made whole, or else the rounded one: 1 ÷ 0.1 may give 9 or 10."""

    to_whole: Callable[[Array], Array]

    def evaluate(self, problem: Problem) -> list[Expected]:
        (found,) = ulp(2.5).evaluate(problem)
        if found.dtype not in FLOATS:
            return [found]
        quotient = FORMATS[problem.working].nearest(np.asarray(np.divide(*problem.widened())))
        other = dtypes.convert(self.to_whole(quotient), found.dtype)
        return [replace(found, allowances=(Allowance(value=other),))]

    def __str__(self) -> str:
        return "exact for integers; 2.5 ULP of the exact or the rounded quotient, made whole"


dividing = whole.but(inputs=_with_divisors)


@dividing(accuracy=_WholeQuotient(np.floor))
def floor_divide(x: Tensor, y: Tensor) -> Tensor:
    """x ÷ y, rounded down, as Python's // does. `mod` is its remainder. Its gradient is zero.
    An infinite x gives NaN, as in Python, or infinity."""
    return plain(x) // plain(y)


@dividing(accuracy=_WholeQuotient(np.trunc))
def trunc_divide(x: Tensor, y: Tensor) -> Tensor:
    """x ÷ y, rounded towards zero, as C's / does. `fmod` is its remainder. Its gradient is zero."""
    x, y = plain(x), plain(y)
    size = np.abs(x) // np.abs(y)
    size = np.where(np.isinf(x), np.abs(x / y), size) if x.dtype.kind == "f" else size
    return np.where((x < 0) != np.signbit(y), -size, size)


@dividing(accuracy=ulp(0))
def fmod(x: Tensor, y: Tensor) -> Tensor:
    """It has the sign of x, as C's % and fmod do. A float divisor of zero gives NaN."""
    return np.fmod(x, y)
