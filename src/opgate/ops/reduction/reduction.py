"""Reductions over one axis, several, or all (`axis=None`). Results keep the input's dtype."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from opgate import dtypes
from opgate.data import probes
from opgate.data.draw import Draw
from opgate.data.recipes import ACCUMULATING, AT_KINKS, SELECTING
from opgate.dtypes import FLOATS, NUMBERS, Array, Shape
from opgate.oracle.accuracy import carried, exact, position
from opgate.oracle.error_bounds import plain
from opgate.oracle.pieces import by_kept_axis
from opgate.spec.calls import reducing
from opgate.spec.operator import Axes, Family, Form, Tensor, form


def _terms(draw: Draw, power: int = 1) -> list[Array]:
    return [probes.terms(draw, draw.attrs["axis"], power)]


_non_empty = partial(reducing, empty=False)

accumulation = Family(
    "reduction",
    accuracy=carried,
    dtypes=FLOATS,
    forms=_non_empty,
    recipes=ACCUMULATING,
    inputs=_terms,
    split=by_kept_axis,
    exhaustive=True,
)
selection = Family(
    "reduction",
    accuracy=exact,
    dtypes=NUMBERS,
    forms=_non_empty,
    recipes=SELECTING,
    gradient_recipes=AT_KINKS,
    split=by_kept_axis,
    exhaustive=True,
)


@accumulation(dtypes=NUMBERS, forms=reducing, probes=probes.OF_SUMS)
def sum_(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.sum(x, axis, keepdims=keepdims)


@accumulation(probes=(*probes.OF_SUMS, "far"))
def mean(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.mean(x, axis, keepdims=keepdims)


@accumulation(inputs=partial(_terms, power=2))
def mean_square(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.mean(np.square(x), axis, keepdims=keepdims)


def _logits(draw: Draw) -> list[Array]:
    (shape, *rest), dtype = draw.shapes, draw.types[0]
    if draw.recipe == "exact":
        # exp gives exactly 1 or 0 here, so the sum counts the zeros.
        (marks,) = _terms(draw)
        x = np.where(marks != 0, 0, -np.inf)
    elif draw.recipe == "offset":
        # exp overflows or vanishes at ±800 in every dtype, unless the maximum is taken out.
        x = draw.tensor(shape, "float64", "normal") * 4 + draw.rng.choice([-800, 800])
    else:
        x = draw.tensor(shape, "float64") * 3
    return [dtypes.convert(x, dtype), *(draw.tensor(one, dtype, "normal") for one in rest)]


def _shift(x: Tensor, axis: Axes) -> Tensor:
    top = np.max(plain(x), axis, keepdims=True)
    return np.where(np.isfinite(top), top, 0)


@accumulation(inputs=_logits, recipes=("normal", "offset", "exact", "inf", "nan"))
def logsumexp(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    shift = _shift(x, axis)
    result = shift + np.log(np.sum(np.exp(x - shift), axis, keepdims=True))
    return result if keepdims else np.squeeze(result, axis)


def _with_cotangent(shape: Shape) -> Iterator[Form]:
    for call in _non_empty(shape):
        yield form(shape, np.sum(np.zeros(shape, bool), **call.attrs).shape, **call.attrs)


@accumulation(
    accuracy=carried,
    forms=_with_cotangent,
    inputs=_logits,
    recipes=("normal", "offset", "exact", "nan"),
    split=None,
    differentiable=False,
)
def logsumexp_grad(x: Tensor, dy: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The gradient of logsumexp: dy times the softmax of x."""
    weights = np.exp(x - np.max(x, axis, keepdims=True))
    total = np.sum(weights, axis, keepdims=True)
    return np.reshape(dy, total.shape) * weights / total


@selection()
def max_(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.max(x, axis, keepdims=keepdims)


@selection()
def min_(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.min(x, axis, keepdims=keepdims)


def _extreme_last(draw: Draw) -> list[Array]:
    """A long axis's last index is the one that a narrow index type cannot hold."""
    (shape,), dtype, axis = draw.shapes, draw.types[0], draw.attrs["axis"]
    if draw.recipe not in ("highest_last", "lowest_last"):
        return draw.tensors()
    x = draw.tensor(shape, dtype, "positive", limit=100)
    np.moveaxis(x, axis, 0)[-1] = 101 if draw.recipe == "highest_last" else 0
    return [x]


_one_axis = partial(reducing, several=False, empty=False)
finder = Family(
    "reduction",
    accuracy=position,
    dtypes=NUMBERS,
    types="T->int64",
    forms=_one_axis,
    inputs=_extreme_last,
    split=by_kept_axis,
    exhaustive=True,
)


@finder(recipes=(*SELECTING, "highest_last"))
def argmax(x: Tensor, *, axis: int, keepdims: bool = False) -> Tensor:
    """The first place of the largest value; a NaN beats every number."""
    return np.argmax(x, axis, keepdims=keepdims)


@finder(recipes=(*SELECTING, "lowest_last"))
def argmin(x: Tensor, *, axis: int, keepdims: bool = False) -> Tensor:
    """The first place of the smallest value; a NaN beats every number."""
    return np.argmin(x, axis, keepdims=keepdims)
