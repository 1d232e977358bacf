"""Recipes that probe a library's precision. They need no statistics, so they work at any size.

- `sparse`: each sum has a few terms, with every digit in use. Any rounding of inputs shows.
- `cancelling`: large terms that cancel hide small ones from an accumulator with too few digits.
- `far`: a large mean with a small spread. E[x²] - E[x]² cancels, and sums overflow float16.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opgate import dtypes
from opgate.data.draw import Draw
from opgate.dtypes import FLOATS, FORMATS, Array, Shape

OF_SUMS = ("cancelling",)
OF_PRODUCTS = ("sparse", "cancelling")
OF_ANY = ("offset", "far")  # for an operator of which nothing is known

# As far from zero as leaves a spread of 1 a few of the dtype's own steps.
_FAR = {"float16": 1000, "bfloat16": 100, "float32": 2000, "float64": 1e7}
# The large terms are 2^12 times the small ones: past 16-bit floats, and well within float32.
_LARGE, _SMALL = 64, 1 / 64
_PAIRS = 3


def far(draw: Draw, shape: Shape, dtype: str) -> Array:
    return dtypes.convert(draw.tensor(shape, "float64", "normal") + _far(dtype), dtype)


def _far(dtype: str) -> float:
    return _FAR.get(dtype) or 2.0 ** (FORMATS[dtype].digits - 2)


def cancelling(draw: Draw, shape: Shape, dtype: str, axes: Sequence[int]) -> Array:
    """Small terms, and in each sum over `axes` a few pairs of large ones with opposite signs."""
    reduced = [shape[axis] for axis in axes]
    kept = [size for axis, size in enumerate(shape) if axis not in axes]
    x = draw.sparse((math.prod(kept), math.prod(reduced)), "float64", [1], 48) * _SMALL
    rows, length = x.shape
    pairs = min(_PAIRS, (length - 1) // 2)
    if rows and pairs > 0:
        # Each row has them elsewhere, so that no order of adding meets every pair together.
        places = draw.rng.choice(length, 2 * pairs, replace=False)
        places = (places + draw.rng.integers(0, length, (rows, 1))) % length
        np.put_along_axis(x, places, np.resize([_LARGE, -_LARGE], 2 * pairs), 1)
    ordered = np.moveaxis(x.reshape(kept + reduced), range(len(kept), len(shape)), axes)
    return dtypes.convert(ordered, dtype)


def terms(draw: Draw, axis: Any, power: int = 1) -> Array:
    """The first tensor of a reduction over `axis`, by a probe or by any other recipe."""
    shape, dtype = draw.shapes[0], draw.types[0]
    if draw.recipe == "far":
        return far(draw, shape, dtype)
    if draw.recipe == "cancelling":
        axes = normalize_axis_tuple(range(len(shape)) if axis is None else axis, len(shape))
        return cancelling(draw, shape, dtype, axes)
    return draw.terms(shape, dtype, axis, power=power)


def of_any(
    draw: Draw, ordinary: list[Array], reference: Callable[[list[Array]], Any]
) -> list[Array]:
    """The first tensor moves away from zero, unless the reference then overflows in float32."""
    if not ordinary or (dtype := draw.types[0]) not in FLOATS:
        return ordinary
    shift = _far(dtype) if draw.recipe == "far" else 4
    moved = [dtypes.convert(ordinary[0].astype(np.float64) + shift, dtype), *ordinary[1:]]
    try:
        with np.errstate(all="raise", under="ignore"):
            reference(moved)
    except FloatingPointError:
        return ordinary
    return moved


def factors(draw: Draw, axes: Sequence[int]) -> list[Array]:
    """Operands of a sum of products, in which the first one's `axes` are summed over."""
    (first, *others), dtype = draw.shapes, draw.types[0]
    axes = [axis % len(first) for axis in axes]
    if draw.recipe == "cancelling":
        # The large terms cancel only if their partners are equal.
        equal = [dtypes.convert(np.full(shape, 0.5), dtype) for shape in others]
        return [cancelling(draw, first, dtype, axes), *equal]
    x, *rest = (draw.tensor(shape, dtype, "normal") for shape in draw.shapes)
    return [np.asarray(np.where(draw.sparse(first, dtype, axes, 4) != 0, x, x * 0), x.dtype), *rest]


def opposed(x: Array) -> Array:
    """The sizes of x: positive in the first half of its last axis but one, and then negative."""
    rows = x.shape[-2] if x.ndim > 1 else 1
    signs = np.sign((rows - 1) / 2 - np.arange(rows)) if rows > 1 else np.ones(1)
    return np.asarray(abs(x) * signs[:, None]).reshape(x.shape)
