"""Elementwise arithmetic with NumPy's broadcasting."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.api import (
    ACCUMULATING,
    AT_KINKS,
    FLOATS,
    NUMBERS,
    Array,
    Call,
    Domain,
    Draw,
    Shape,
    Tails,
    Tensor,
    above,
    broadcasting,
    call,
    carried,
    dtypes,
    exact,
    past,
    repeated_rows,
    ulp,
)
from opgate.ops import families
from opgate.ops.sizes import DEEP, HALF_AND_SINGLE, NINE_DEEP, SQUARE

binary = families.binary.but(dtypes=NUMBERS, calls=broadcasting, elementwise=True, exhaustive=True)

_DEEP_PAIRS = [call(DEEP, DEEP), call(DEEP, (1, 1024, 1024))]
_SUMMANDS = Domain(headroom=lambda largest: largest // 2)


@binary(
    accuracy=ulp(0.5),
    domain=_SUMMANDS,
    model_sizes={"float32": [call((1, 1024), (1, 1024)), call(*[(2, 32, 256, 32, 32)] * 2)]},
    large=[repeated_rows("int8", call(past(31), past(31)))],
)
def add(x: Tensor, y: Tensor) -> Tensor:
    return x + y


@binary(
    accuracy=ulp(0.5),
    domain=_SUMMANDS,
    model_sizes={HALF_AND_SINGLE: [*_DEEP_PAIRS, call((4, 4, 4), (1, 4, 4))]},
    large=[repeated_rows("int8", call(past(32, 1 << 16), (1, 1 << 16)))],
)
def subtract(x: Tensor, y: Tensor) -> Tensor:
    return x - y


@binary(
    accuracy=ulp(0.5),
    domain=Domain(headroom=math.isqrt),
    model_sizes={"float32": [call((1024, 4096), (1024, 4096))]},
)
def multiply(x: Tensor, y: Tensor) -> Tensor:
    return x * y


@binary(
    accuracy=ulp(2.5),
    dtypes=FLOATS,
    model_sizes={HALF_AND_SINGLE: [call(SQUARE, SQUARE)]},
    tails=Tails(lambda x, y: (1 / y, -x / y / y)),
)
def divide(x: Tensor, y: Tensor) -> Tensor:
    return x / y


@binary(
    accuracy=exact,
    gradient_data=AT_KINKS,
    model_sizes={HALF_AND_SINGLE: [*_DEEP_PAIRS, call((32, 32, 32, 256), (32, 32, 1, 256))]},
)
def maximum(x: Tensor, y: Tensor) -> Tensor:
    return np.maximum(x, y)


@binary(
    accuracy=exact,
    gradient_data=AT_KINKS,
    model_sizes={HALF_AND_SINGLE: [*_DEEP_PAIRS, call((32, 32, 32, 256), (32, 32, 1, 256))]},
)
def minimum(x: Tensor, y: Tensor) -> Tensor:
    return np.minimum(x, y)


def _base_and_exponent(draw: Draw) -> list[Array]:
    (base, exponent), dtype = draw.shapes, draw.types[0]
    if dtype not in FLOATS:
        # Small bases with exponents that fill the dtype, or large ones squared.
        largest = int(np.iinfo(dtype).max)
        most = 2 if draw.recipe == "large" else int(math.log(largest, 3))
        limit = math.isqrt(largest) if draw.recipe == "large" else 3
        powers = draw.rng.integers(0, most, exponent, endpoint=True)
        return [draw.tensor(base, dtype, limit=limit), dtypes.convert(powers, dtype)]
    # A negative base has a power only for whole exponents, which `ties` supplies.
    x = draw.tensor(base, dtype, domain=Domain() if draw.recipe == "ties" else above(0))
    if draw.recipe != "wide":
        return [x, draw.tensor(exponent, dtype)]
    # Two wide operands would give little but zero and infinity.
    moderate = draw.rng.random(exponent) < 0.8
    y = np.where(moderate, draw.tensor(exponent, dtype, "normal"), draw.tensor(exponent, dtype))
    return [x, y]


@binary(
    accuracy=ulp(16),
    inputs=_base_and_exponent,
    gradient_data=AT_KINKS,
    model_sizes={
        HALF_AND_SINGLE: [
            call(NINE_DEEP, y) for y in (NINE_DEEP, (9, 1024, 1), (9, 1, 1), (1, 1, 1))
        ]
    },
)
def power(x: Tensor, y: Tensor) -> Tensor:
    """Integer exponents are never negative."""
    # NumPy takes the square root for a lone exponent of 0.5, which differs at -inf.
    return np.where(np.isneginf(x) & (y == 0.5), -x, np.power(x, y))


def _counts(shape: Shape) -> Iterator[Call]:
    return (call(*[shape] * count) for count in (1, 2, 5))


def _summands(draw: Draw) -> list[Array]:
    stacked = draw.terms((len(draw.shapes), *draw.shapes[0]), draw.types[0], 0)
    return [stacked[place, ...] for place in range(len(stacked))]


@binary(
    accuracy=carried,
    calls=_counts,
    inputs=_summands,
    data=ACCUMULATING,
    model_sizes={HALF_AND_SINGLE: [call((1, 1024, 1024), (1, 1024, 1024))]},
)
def add_n(*xs: Tensor) -> Tensor:
    return np.sum(np.stack(xs), 0)
