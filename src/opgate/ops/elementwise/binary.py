"""Elementwise arithmetic with NumPy's broadcasting."""

import math
from collections.abc import Iterator

import numpy as np

from opgate import dtypes
from opgate.data.draw import Draw
from opgate.data.recipes import ACCUMULATING, AT_KINKS, Domain, above
from opgate.dtypes import FLOATS, NUMBERS, Array, Shape
from opgate.oracle.accuracy import carried, exact, ulp
from opgate.oracle.pieces import by_element
from opgate.spec.calls import broadcasting
from opgate.spec.operator import Family, Form, Tensor, form

binary = Family("binary", dtypes=NUMBERS, forms=broadcasting, split=by_element, exhaustive=True)

_SUMMANDS = Domain(headroom=lambda largest: largest // 2)


@binary(accuracy=ulp(0.5), domain=_SUMMANDS)
def add(x: Tensor, y: Tensor) -> Tensor:
    return x + y


@binary(accuracy=ulp(0.5), domain=_SUMMANDS)
def subtract(x: Tensor, y: Tensor) -> Tensor:
    return x - y


@binary(accuracy=ulp(0.5), domain=Domain(headroom=math.isqrt))
def multiply(x: Tensor, y: Tensor) -> Tensor:
    return x * y


@binary(accuracy=ulp(2.5), dtypes=FLOATS)
def divide(x: Tensor, y: Tensor) -> Tensor:
    return x / y


@binary(accuracy=exact, gradient_recipes=AT_KINKS)
def maximum(x: Tensor, y: Tensor) -> Tensor:
    return np.maximum(x, y)


@binary(accuracy=exact, gradient_recipes=AT_KINKS)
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


@binary(accuracy=ulp(16), inputs=_base_and_exponent, gradient_recipes=AT_KINKS)
def power(x: Tensor, y: Tensor) -> Tensor:
    """Integer exponents are never negative."""
    # NumPy takes the square root for a lone exponent of 0.5, which differs at -inf.
    return np.where(np.isneginf(x) & (y == 0.5), -x, np.power(x, y))


def _counts(shape: Shape) -> Iterator[Form]:
    return (form(*[shape] * count) for count in (1, 2, 5))


def _summands(draw: Draw) -> list[Array]:
    stacked = draw.terms((len(draw.shapes), *draw.shapes[0]), draw.types[0], 0)
    return [stacked[place, ...] for place in range(len(stacked))]


@binary(accuracy=carried, forms=_counts, inputs=_summands, recipes=ACCUMULATING)
def add_n(*xs: Tensor) -> Tensor:
    return np.sum(np.stack(xs), 0)
