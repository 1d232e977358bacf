"""NumPy functions that are written in other steps, and so need no rules of their own."""

import math
import string
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opgate.oracle.error_bounds.bounded import lift, plain, step


def _axes(x: Any, axis: Any) -> tuple[int, ...]:
    return normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)


step("positive")(lambda x: x)
step("square")(lambda x: x * x)
step("reciprocal")(lambda x: 1 / x)
step("clip")(lambda x, low, high: np.minimum(np.maximum(x, low), high))
step("copysign")(lambda x, y: np.where(np.signbit(y), -np.abs(x), np.abs(x)))
step("sort")(lambda x, axis=-1: np.take_along_axis(x, np.argsort(plain(x), axis, "stable"), axis))
step("trace")(lambda x, *args, **kwargs: np.sum(np.diagonal(x, *args, **kwargs), -1))
step("outer")(lambda a, b: np.reshape(a, (np.size(a), 1)) * np.ravel(b))


@step("mean")
def _mean(x: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sum(x, axis, keepdims=keepdims) / math.prod(x.shape[i] for i in _axes(x, axis))


@step("prod")
def _prod(x: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    """By halves, so that its gradient divides by nothing and is right at zeros too."""
    # Factors near 1 all round the same way in a running product, so only the worst case holds.
    x.arithmetic.with_noise = False
    axes = _axes(x, axis)
    kept = [size for i, size in enumerate(x.shape) if i not in axes]
    length = math.prod(x.shape[i] for i in axes)
    factors = np.reshape(np.moveaxis(x, axes, range(len(axes))), (length, *kept))
    while len(factors) > 1:
        half = len(factors) // 2
        factors = np.concatenate([factors[:half] * factors[half : 2 * half], factors[2 * half :]])
    product = factors[0, ...] if length else lift(x, np.ones(kept))[1]
    return np.expand_dims(product, axes) if keepdims else product


@step("diff")
def _diff(x: Any, n: int = 1, axis: int = -1) -> Any:
    for _ in range(n):
        before = (slice(None),) * (axis % x.ndim)
        x = x[(*before, slice(1, None))] - x[(*before, slice(None, -1))]
    return x


@step("einsum")
def _einsum(equation: str, *operands: Any) -> Any:
    """Every product, and then one sum. Tensors of the quick tier are small enough for that."""
    terms, output = _spelled_out(equation, [np.ndim(x) for x in operands])
    letters = output + "".join(sorted(set("".join(terms)) - set(output)))
    aligned = []
    for term, x in zip(terms, lift(*operands), strict=True):
        present = "".join(letter for letter in letters if letter in term)
        # With nothing summed, this only transposes and takes diagonals.
        places = np.einsum(f"{term}->{present}", np.arange(x.size).reshape(x.shape))
        absent = [n for n, letter in enumerate(letters) if letter not in term]
        aligned.append(np.ravel(x)[np.expand_dims(places, absent)])
    products = reduce(np.multiply, aligned)
    summed = tuple(range(len(output), len(letters)))
    return np.sum(products, summed) if summed else products


def _spelled_out(equation: str, ranks: list[int]) -> tuple[list[str], str]:
    """Each operand's letters and the output's, with no ellipsis and nothing left implicit."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    spare = "".join(letter for letter in string.ascii_letters if letter not in equation)
    terms = left.split(",")
    hidden = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    batch = spare[: max(hidden)]
    if not arrow:
        right = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    spelled = [
        t.replace("...", batch[len(batch) - n :]) for t, n in zip(terms, hidden, strict=True)
    ]
    return spelled, right.replace("...", batch)


@step("tensordot")
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    left, right = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    left, right = normalize_axis_tuple(left, a.ndim), normalize_axis_tuple(right, b.ndim)
    a, b = np.moveaxis(a, left, range(-len(left), 0)), np.moveaxis(b, right, range(len(right)))
    rows, columns = a.shape[: a.ndim - len(left)], b.shape[len(right) :]
    length = math.prod(b.shape[: len(right)])
    matrices = np.reshape(a, (math.prod(rows), length)), np.reshape(b, (length, math.prod(columns)))
    return np.reshape(np.matmul(*matrices), rows + columns)


@step("dot")
def _dot(a: Any, b: Any) -> Any:
    return _tensordot(a, b, (-1, max(b.ndim - 2, 0))) if np.ndim(a) and np.ndim(b) else a * b


@step("inner")
def _inner(a: Any, b: Any) -> Any:
    return _tensordot(a, b, (-1, -1)) if np.ndim(a) and np.ndim(b) else a * b
