"""Elementwise comparisons with NumPy's broadcasting. A NaN is unequal to everything."""

import numpy as np

from opgate.data.draw import Draw
from opgate.dtypes import NUMBERS, Array
from opgate.oracle.accuracy import exact
from opgate.oracle.pieces import by_element
from opgate.spec.calls import broadcasting
from opgate.spec.operator import Family, Tensor


def _close_calls(draw: Draw) -> list[Array]:
    """Operands that often are equal, or differ in the last bit: independent ones seldom do."""
    x, y = draw.tensors()
    count = min(x.size, y.size)
    left, right = x.reshape(-1)[:count], y.reshape(-1)[:count]
    dice = draw.rng.integers(0, 4, count, dtype=np.uint8)
    right[dice < 2] = left[dice < 2]
    if draw.recipe != "special":
        right.view(f"u{y.itemsize}")[dice == 1] ^= 1
    return [x, y]


comparison = Family(
    "comparison",
    accuracy=exact,
    dtypes=NUMBERS,
    types="T->bool",
    forms=broadcasting,
    inputs=_close_calls,
    split=by_element,
    exhaustive=True,
)


@comparison()
def equal(x: Tensor, y: Tensor) -> Tensor:
    return np.equal(x, y)


@comparison()
def less_equal(x: Tensor, y: Tensor) -> Tensor:
    return x <= y


@comparison()
def greater_equal(x: Tensor, y: Tensor) -> Tensor:
    return x >= y


@comparison(exhaustive=False)
def not_equal(x: Tensor, y: Tensor) -> Tensor:
    return np.not_equal(x, y)


@comparison(exhaustive=False)
def less(x: Tensor, y: Tensor) -> Tensor:
    return x < y


@comparison(exhaustive=False)
def greater(x: Tensor, y: Tensor) -> Tensor:
    return x > y
