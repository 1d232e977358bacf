"""Elementwise functions of two tensors, beyond the four operations."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.api import (
    AT_KINKS,
    FLOATS,
    INTEGERS,
    Array,
    Call,
    Domain,
    Draw,
    Shape,
    Tails,
    Tensor,
    call,
    carried,
    exact,
    identical,
    ulp,
)
from opgate.ops.elementwise.binary import binary
from opgate.ops.elementwise.inputs import between, integers_at_one_size, small_integers

function = binary.but(exhaustive=False)
real = function.but(types="T->real", admits=integers_at_one_size, inputs=small_integers(-80, 80))
bitwise = function.but(accuracy=exact, dtypes=("bool", *INTEGERS))


@function(accuracy=ulp(0.5))
def mod(x: Tensor, y: Tensor) -> Tensor:
    """It has the sign of y. A zero divisor gives NaN, or 0 among integers."""
    return np.remainder(x, y)


@real(accuracy=ulp(4), tails=Tails(lambda x, y: (x / np.hypot(x, y), y / np.hypot(x, y))))
def hypot(x: Tensor, y: Tensor) -> Tensor:
    return np.hypot(x, y)


def _slopes_of_angle(x: Array, y: Array) -> tuple[Array, Array]:
    length = np.hypot(x, y)
    return y / length / length, -x / length / length


@real(accuracy=ulp(6), tails=Tails(_slopes_of_angle))
def arctan2(x: Tensor, y: Tensor) -> Tensor:
    return np.arctan2(x, y)


@real(accuracy=identical, gradient_data=AT_KINKS)
def copysign(x: Tensor, y: Tensor) -> Tensor:
    return np.copysign(x, y)


def _with_whole_exponents(draw: Draw) -> list[Array]:
    x, _ = small_integers(-7, 7)(draw)
    reach = 160 if draw.recipe == "wide" and draw.types[1] in FLOATS else 4
    return [x, between(draw, draw.shapes[1], draw.types[1], -reach, reach)]


@real(accuracy=ulp(0.5), inputs=_with_whole_exponents, any_order=False)
def ldexp(x: Tensor, y: Tensor) -> Tensor:
    """x·2^y, for whole y."""
    return x * np.power(2, y)


@function(accuracy=exact, dtypes=INTEGERS, domain=Domain(headroom=math.isqrt))
def lcm(x: Tensor, y: Tensor) -> Tensor:
    return np.lcm(x, y)


@bitwise()
def bitwise_and(x: Tensor, y: Tensor) -> Tensor:
    return x & y


@bitwise()
def bitwise_or(x: Tensor, y: Tensor) -> Tensor:
    return x | y


@bitwise()
def bitwise_xor(x: Tensor, y: Tensor) -> Tensor:
    return x ^ y


def _degrees(shape: Shape) -> Iterator[Call]:
    return (call((count,), shape) for count in (4, 1, 0))


@function(
    accuracy=carried,
    calls=_degrees,
    inputs=small_integers(-2, 2),
    data=("normal", "ties"),
    gradient_data=AT_KINKS,
    elementwise=False,
)
def polyval(p: Tensor, x: Tensor) -> Tensor:
    """The polynomial whose coefficients are p, from the highest power down."""
    value = np.zeros_like(x)
    for place in range(len(p)):
        value = value * x + p[place]
    return value
