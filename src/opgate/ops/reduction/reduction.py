"""Reductions over one axis, several, or all (`axis=None`). Results keep the input's dtype."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from opgate.api import (
    ACCUMULATING,
    AT_KINKS,
    COMPUTE_FLOATS,
    FLOATS,
    NUMBERS,
    SELECTING,
    Array,
    Axes,
    Call,
    Draw,
    Shape,
    Tensor,
    by_kept_axis,
    call,
    carried,
    dtypes,
    exact,
    past,
    plain,
    position,
    probes,
    reducing,
    repeated_rows,
    scattered_rows,
)
from opgate.ops import families
from opgate.ops.sizes import HALF_AND_SINGLE, NINE_DEEP, TILED_ROWS


def _terms(draw: Draw, power: int = 1) -> list[Array]:
    return [probes.terms(draw, draw.attrs["axis"], power)]


_non_empty = partial(reducing, empty=False)

accumulation = families.reduction.but(
    accuracy=carried,
    dtypes=FLOATS,
    calls=_non_empty,
    data=ACCUMULATING,
    inputs=_terms,
    split=by_kept_axis,
    exhaustive=True,
)
selection = families.reduction.but(
    accuracy=exact,
    dtypes=NUMBERS,
    calls=_non_empty,
    data=SELECTING,
    gradient_data=AT_KINKS,
    split=by_kept_axis,
    exhaustive=True,
)


def _kept_or_not(shape: Shape, *axes: int | None) -> list[Call]:
    return [call(shape, axis=axis, keepdims=keep) for axis in axes for keep in (False, True)]


@accumulation(
    dtypes=NUMBERS,
    calls=reducing,
    probes=probes.OF_SUMS,
    tiled=TILED_ROWS,
    model_sizes={
        HALF_AND_SINGLE: _kept_or_not((256, 256), 1),
        "float32": _kept_or_not(NINE_DEEP, None, 2),
        "float16": _kept_or_not((9, 1024), None, 1),
    },
    large=[scattered_rows("int8", call(past(32)))],
)
def sum_(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.sum(x, axis, keepdims=keepdims)


@accumulation(probes=(*probes.OF_SUMS, "far"), tiled=TILED_ROWS)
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
    top = np.max(plain(x), axis, keepdims=True, initial=-np.inf)
    return np.where(np.isfinite(top), top, 0)


@accumulation(
    dtypes=COMPUTE_FLOATS,
    inputs=_logits,
    data=("normal", "offset", "exact", "inf", "nan"),
    tiled=TILED_ROWS,
)
def logsumexp(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    shift = _shift(x, axis)
    result = shift + np.log(np.sum(np.exp(x - shift), axis, keepdims=True))
    return result if keepdims else np.squeeze(result, axis)


def _with_cotangent(shape: Shape) -> Iterator[Call]:
    for base in _non_empty(shape):
        yield call(shape, np.sum(np.zeros(shape, bool), **base.attrs).shape, **base.attrs)


@accumulation(
    accuracy=carried,
    calls=_with_cotangent,
    dtypes=COMPUTE_FLOATS,
    inputs=_logits,
    data=("normal", "offset", "exact", "nan"),
    split=None,
    differentiable=False,
    any_order=False,
)
def logsumexp_grad(x: Tensor, dy: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The gradient of logsumexp: dy times the softmax of x."""
    weights = np.exp(x - np.max(x, axis, keepdims=True))
    total = np.sum(weights, axis, keepdims=True)
    return np.reshape(dy, total.shape) * weights / total


@selection(
    tiled=TILED_ROWS,
    model_sizes={HALF_AND_SINGLE: [call(NINE_DEEP, axis=axis) for axis in (None, 2)]},
    large=[scattered_rows("int8", call(past(32)))],
)
def max_(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.max(x, axis, keepdims=keepdims)


@selection(
    model_sizes={HALF_AND_SINGLE: [call(NINE_DEEP, axis=axis) for axis in (None, 2)]},
    large=[repeated_rows("int8", call(past(32, 128), axis=1))],
)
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
finder = families.reduction.but(
    accuracy=position,
    dtypes=NUMBERS,
    types="T->int64",
    calls=_one_axis,
    inputs=_extreme_last,
    split=by_kept_axis,
    exhaustive=True,
)


@finder(
    data=(*SELECTING, "highest_last"),
    large=[
        scattered_rows("int8", call(past(32), axis=0), finds_place=True),
        # An index that the input's own dtype holds, since some libraries give it in that.
        repeated_rows("int8", call(past(31, 128), axis=1)),
    ],
)
def argmax(x: Tensor, *, axis: int, keepdims: bool = False) -> Tensor:
    """The first place of the largest value; a NaN beats every number."""
    return np.argmax(x, axis, keepdims=keepdims)


@finder(data=(*SELECTING, "lowest_last"))
def argmin(x: Tensor, *, axis: int, keepdims: bool = False) -> Tensor:
    """The first place of the smallest value; a NaN beats every number."""
    return np.argmin(x, axis, keepdims=keepdims)
