"""Tensors that are read as truth values, where any non-zero is true."""

import math

import numpy as np

from opgate import dtypes
from opgate.data.draw import Draw
from opgate.dtypes import FLOATS, FORMATS, INTEGERS, UNSIGNED, Array, Shape


def _plainly_true(dtype: str) -> list[float]:
    """These catch tests for `> 0`, for `== 1` and for the low bit, and a cast to an integer."""
    if dtype in FLOATS or dtype == "pyfloat":
        return [1, -1, 2, 0.5]
    return [1, 2, 200] if dtype in UNSIGNED else [1, -1, 2]


def _faintly_true(dtype: str) -> list[float]:
    """These turn false in a narrower dtype, or under a comparison of sizes."""
    if dtype in FLOATS:
        return [FORMATS[dtype].smallest_normal, -FORMATS[dtype].smallest, math.nan, -math.inf]
    if dtype not in INTEGERS or (half := dtypes.info(dtype).bits // 2) < 8:
        return _plainly_true(dtype)
    return [1 << half, (3 if dtype in UNSIGNED else -1) << half, 1 << 2 * half - 2]


def spelled(draw: Draw, truth: Array, dtype: str, *, faint: bool = False) -> Array:
    """Booleans as a dtype's zeros, of either sign, and its non-zeros."""
    true = draw.rng.choice((_faintly_true if faint else _plainly_true)(dtype), truth.shape)
    false = draw.rng.choice([0.0, -0.0], truth.shape) if dtype in FLOATS else 0
    return dtypes.convert(np.where(truth, true, false), dtype)


def coins(draw: Draw, shape: Shape) -> Array:
    """Half true in a random order, so that even two elements have one of each."""
    return np.asarray(draw.rng.permutation(math.prod(shape)) % 2 == 0).reshape(shape)


def mask(draw: Draw, shape: Shape, dtype: str) -> Array:
    """A mask for other tensors, which is hard to read when the recipe makes those hard."""
    return spelled(draw, coins(draw, shape), dtype, faint=draw.recipe in ("special", "large"))


def truths(draw: Draw, shape: Shape, dtype: str) -> Array:
    """By the recipe: `normal`, `faint`, `all_true`, `all_false`, `last_true` or `last_false`."""
    extent, _, value = draw.recipe.partition("_")
    truth = np.full(shape, value == "true") if value else np.asarray(coins(draw, shape))
    if extent == "last":
        truth.reshape(-1)[:-1] ^= True
    return spelled(draw, truth, dtype, faint=draw.recipe == "faint")
