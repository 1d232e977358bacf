"""Elementwise comparisons with NumPy's broadcasting. A NaN is unequal to everything."""

import numpy as np

from opgate.api import NUMBERS, Array, Draw, Tensor, broadcasting, call, exact, past, repeated_rows
from opgate.ops import families
from opgate.ops.sizes import HALF_AND_SINGLE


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


comparison = families.comparison.but(
    accuracy=exact,
    dtypes=NUMBERS,
    types="T->bool",
    calls=broadcasting,
    inputs=_close_calls,
    elementwise=True,
    exhaustive=True,
)


@comparison(model_sizes={HALF_AND_SINGLE: [call((1, 1024), (1, 1024))]})
def equal(x: Tensor, y: Tensor) -> Tensor:
    return np.equal(x, y)


@comparison(
    model_sizes={HALF_AND_SINGLE: [call((1, 1024), (1, 1024))]},
    large=[repeated_rows("int8", call(past(31, 128), (128,)))],
)
def less_equal(x: Tensor, y: Tensor) -> Tensor:
    return x <= y


@comparison(model_sizes={HALF_AND_SINGLE: [call((1, 1024), (1, 1024))]})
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
