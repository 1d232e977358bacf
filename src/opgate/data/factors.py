"""Operands of sums of products, which overflow in no order of evaluation."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from opgate import dtypes
from opgate.data import probes
from opgate.data.draw import Draw, exact_total
from opgate.dtypes import INTEGERS, UNSIGNED, Array


def factors(draw: Draw, axes: Sequence[int], length: int | None = None) -> list[Array]:
    """`axes` of the first operand are summed over. `length` counts all the terms of one sum."""
    (first, *others), dtype = draw.shapes, draw.types[0]
    if draw.recipe in probes.OF_PRODUCTS:
        return probes.factors(draw, axes)
    own = max(math.prod(first[axis] for axis in axes), 1)
    length = max(length or own, own)
    if draw.recipe == "exact":
        room = exact_total(dtype) // (length // own)
        largest = 3 if room >= 8 * 3 ** len(others) else 1
        sizes = [size for size in (-2, -1, 1, 2, 3) if abs(size) <= largest]
        dense = [draw.rng.choice(sizes, shape) for shape in others]
        return [
            draw.sparse(
                first, dtype, [n % len(first) for n in axes], room // largest ** len(dense)
            ),
            *(dtypes.convert(np.abs(x) if dtype in UNSIGNED else x, dtype) for x in dense),
        ]
    limit = None
    if dtype in INTEGERS:
        # Just under the root, which a float64 may round up.
        root = (int(np.iinfo(dtype).max) // length) ** (1 / len(draw.shapes))
        limit = max(int(root * 0.999), 1)
    operands = [draw.tensor(shape, dtype, limit=limit) for shape in draw.shapes]
    if draw.recipe == "inf" and len(operands) > 2:
        # With both signs, the order of contraction would decide: ∞·(a - b) is not ∞·a - ∞·b.
        return [np.asarray(np.abs(x)) for x in operands]
    return operands


def summed_over(axes: Callable[[Draw], Sequence[int]]) -> Callable[[Draw], list[Array]]:
    """An `inputs` function, from one that names the first operand's summed axes."""
    return lambda draw: factors(draw, axes(draw))
