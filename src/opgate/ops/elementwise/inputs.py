"""Inputs that the elementwise families share, beyond the plain recipes."""

import math
from collections.abc import Callable, Sequence

from opgate.api import FLOATS, UNSIGNED, Array, Call, Draw, Shape, dtypes


def integers_at_one_size(variables: Sequence[str], call: Call) -> bool:
    """What matters of integers is how they are converted, which a middling vector shows."""
    return variables[0] in FLOATS or 24 <= max(map(math.prod, call.shapes)) < 100


def between(draw: Draw, shape: Shape, dtype: str, low: int, high: int) -> Array:
    """Whole numbers from `low` to `high`, as far as the dtype has them."""
    if dtype == "bool":
        return draw.tensor(shape, dtype)
    low = max(low, 0) if dtype in UNSIGNED else low
    values = draw.rng.integers(low, high, shape, endpoint=True)
    if values.size and not values.any():
        values = values + high
    return dtypes.convert(values, dtype)


def small_integers(low: int, high: int) -> Callable[[Draw], list[Array]]:
    """Floats by the recipe, and integers from a range where even int8 holds the result."""

    def inputs(draw: Draw) -> list[Array]:
        return [
            draw.tensor(shape, dtype)
            if dtype in (*FLOATS, "pyfloat")
            else between(draw, shape, dtype, low, high)
            for shape, dtype in zip(draw.shapes, draw.types, strict=False)
        ]

    return inputs


def starting_with(value: float) -> Callable[[Draw], list[Array]]:
    """For functions that are zero on much of the line: ordinary data begins where they are not."""

    def inputs(draw: Draw) -> list[Array]:
        x, *others = draw.tensors()
        if draw.recipe == "normal" and (math.isfinite(value) or draw.types[0] in FLOATS):
            x.reshape(-1)[:1] = dtypes.convert(value, draw.types[0])
        return [x, *others]

    return inputs
