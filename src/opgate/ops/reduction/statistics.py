"""Means, variances, quantiles and histograms. Integers and truth values give floats."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from opgate.api import (
    ALL,
    FLOATS,
    INTEGERS,
    NARROW_FLOATS,
    NUMBERS,
    UNSIGNED,
    Array,
    Axes,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    dtypes,
    exact,
    is_traced,
    plain,
    probes,
    reducing,
    scatter_add,
    ulp,
)
from opgate.ops import families
from opgate.ops.reduction.totals import AS_DTYPE, any_axes, axes_of, length_of
from opgate.ops.sizes import RANK_6_TO_REDUCE, TILED_LONG_AND_SHORT_ROWS


def _sample(draw: Draw) -> list[Array]:
    """Integers whose sum overflows their own dtype, or floats whose squares' sum does not."""
    (shape, *_), dtype = draw.shapes, draw.types[0]
    if dtype not in FLOATS and draw.recipe != "exact":
        limit = None if dtype == "bool" else min(int(np.iinfo(dtype).max), 1 << 40)
        return [draw.tensor(shape, dtype, limit=limit)]
    x = probes.terms(draw, draw.attrs["axis"], 2)
    if draw.recipe == "exact" and dtype in FLOATS and length_of(shape, draw.attrs["axis"]) > 2**15:
        # With a mean of 0, the zeros stay exact. So many rounded terms would hide a lost one.
        x = x - np.flip(x, draw.attrs["axis"])
    # Far from zero, the mean of squares less the squared mean cancels to nothing.
    return [dtypes.convert(x + 1000, dtype) if draw.recipe == "offset" and x.itemsize > 2 else x]


statistic = families.reduction.but(
    accuracy=carried,
    dtypes=ALL,
    types="T->real",
    calls=any_axes,
    data=("normal", "offset", "exact", "inf", "nan", "large"),
    inputs=_sample,
    probes=("far",),
)


@statistic(dtypes=("bool", *INTEGERS))
def integer_mean(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.mean(x, axis, keepdims=keepdims)


def _degrees_of_freedom(shape: Shape) -> Iterator[Call]:
    for base in any_axes(shape):
        yield base
        if length_of(shape, base.attrs["axis"]) > 1:
            yield call(shape, **base.attrs, ddof=1)


def _variance(x: Tensor, axis: Axes, keepdims: bool, ddof: int = 0) -> Tensor:
    squares = np.square(x - np.mean(x, axis, keepdims=True))
    return np.sum(squares, axis, keepdims=keepdims) / (length_of(x.shape, axis) - ddof)


@statistic(
    calls=_degrees_of_freedom,
    extra_shapes=RANK_6_TO_REDUCE,
    tiled=TILED_LONG_AND_SHORT_ROWS,
)
def var(x: Tensor, *, axis: Axes = None, keepdims: bool = False, ddof: int = 0) -> Tensor:
    return _variance(x, axis, keepdims, ddof)


@statistic(calls=_degrees_of_freedom)
def std(x: Tensor, *, axis: Axes = None, keepdims: bool = False, ddof: int = 0) -> Tensor:
    return np.sqrt(_variance(x, axis, keepdims, ddof))


@statistic.but(**AS_DTYPE)(
    other_dtypes=("float32", "float64"),
    calls=partial(reducing, empty=False),
    differentiable=False,
)
def var_as(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return _variance(x, axis, keepdims)


@statistic(dtypes=FLOATS, outputs=("mean", "variance"), extra_shapes=RANK_6_TO_REDUCE)
def moments(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    return np.mean(x, axis, keepdims=keepdims), _variance(x, axis, keepdims)


def _weightings(shape: Shape) -> Iterator[Call]:
    for axis in (base.attrs["axis"] for base in reducing(shape)):
        yield call(shape, axis=axis)
        if length_of(shape, axis):
            yield call(shape, shape, axis=axis)
            if isinstance(axis, int) and len(shape) > 1:
                yield call(shape, (shape[axis],), axis=axis)


def _weighted_sample(draw: Draw) -> list[Array]:
    """Positive weights, whose sum cannot cancel, and which float16 can total."""
    (shape, *weighted), dtype = draw.shapes, draw.types[0]
    if not weighted:
        return _sample(draw)
    if dtype in FLOATS and draw.recipe != "exact":
        weights: Array = draw.rng.uniform(0.25, 1.25, weighted[0])
    else:
        weights = draw.rng.integers(1, 3, weighted[0])
    if dtype in FLOATS and length_of(shape, draw.attrs["axis"]) > 1000:
        weights = weights / 4
    return [*_sample(draw), dtypes.convert(weights, dtype)]


def _also_normalised(weights: Tensor) -> Tensor:
    """A backward pass may store weight ÷ total, so that all rows share its rounding error."""
    total = np.sum(plain(weights))
    return weights / total * total if weights.arithmetic.working.narrow else weights


def _average(x: Tensor, weights: Tensor, axis: Axes) -> tuple[Tensor, Tensor]:
    if weights is None:
        mean = np.mean(x, axis)
        return mean, np.full(mean.shape, length_of(x.shape, axis))
    factors = weights
    if weights.shape != x.shape:
        others = tuple(i for i in range(x.ndim) if i not in axes_of(axis, x.ndim))
        factors = _also_normalised(weights) if is_traced(x) else weights
        weights, factors = (
            np.broadcast_to(np.expand_dims(one, others), x.shape) for one in (weights, factors)
        )
    total = np.sum(weights, axis)
    return np.sum(x * factors, axis) / total, total


weighted = statistic.but(
    probes=(),
    calls=_weightings,
    inputs=_weighted_sample,
    data=("normal", "exact", "inf", "nan", "large"),
)


@weighted(extra_shapes=RANK_6_TO_REDUCE)
def average(x: Tensor, weights: Tensor = None, *, axis: Axes = None) -> Tensor:
    """Weights have x's shape, or are a vector along the axis."""
    return _average(x, weights, axis)[0]


@weighted(dtypes=FLOATS, outputs=("out", "total_weight"), data=("normal",), differentiable=False)
def average_and_weight(
    x: Tensor, weights: Tensor = None, *, axis: Axes = None
) -> tuple[Tensor, Tensor]:
    return _average(x, weights, axis)


_METHODS = ("linear", "lower", "higher", "midpoint", "nearest")


def _quantile_calls(shape: Shape) -> Iterator[Call]:
    for place, base in enumerate(reducing(shape, empty=False)):
        yield call(shape, (5,), **base.attrs)
        method = _METHODS[(place + len(shape)) % len(_METHODS)]
        yield call(shape, (5,) if (place + sum(shape)) % 3 else (), **base.attrs, method=method)


def _ranks(draw: Draw, whole: int) -> list[Array]:
    """Both ends, and places that no rounding moves to another side of an element or a midpoint."""
    (shape, wanted), (dtype, kind) = draw.shapes, draw.types
    last = length_of(shape, draw.attrs["axis"]) - 1
    # Further along, a place computed in a 16-bit float is off by more than that.
    reach = min(1, 16 / max(last, 1)) if kind in NARROW_FLOATS else 1
    q = dtypes.convert(draw.rng.random(256) * whole * reach, kind)
    quarter = q.astype(np.float64) / whole * last % 0.5
    q = q[(abs(quarter - 0.25) < 0.15) | (last == 0)][: math.prod(wanted)]
    if wanted:
        q[1], q[-1] = whole, 0
    limit = min(int(np.iinfo(dtype).max), 1 << 40) if dtype in INTEGERS else None
    return [draw.tensor(shape, dtype, limit=limit), q.reshape(wanted)]


def _q_like_x(variables: Sequence[str], call: Call) -> bool:
    return variables[1] == (variables[0] if variables[0] in FLOATS else "float32")


def _quantile(x: Tensor, q: Tensor, axis: Axes, keepdims: bool, method: str) -> Tensor:
    axes, length = axes_of(axis, x.ndim), length_of(x.shape, axis)
    kept = tuple(size for i, size in enumerate(x.shape) if i not in axes)
    rows = np.sort(np.reshape(np.moveaxis(x, axes, range(len(axes))), (length, *kept)), 0)
    place = q * (length - 1)
    choose = {"higher": np.ceil, "nearest": np.rint}.get(method, np.floor)
    index = choose(plain(place)).astype(np.int64)
    result = np.take(rows, index, 0)
    if method in ("linear", "midpoint"):
        above = np.take(rows, np.ceil(plain(place)).astype(np.int64), 0)
        share = np.reshape(place - index, q.shape + (1,) * len(kept)) if method == "linear" else 0.5
        result = result + (above - result) * share
    result = np.where(np.isnan(rows[-1]), np.nan, result)
    return np.expand_dims(result, [q.ndim + i for i in axes]) if keepdims else result


ranked = families.sorting.but(
    long=(),
    accuracy=carried,
    dtypes=NUMBERS,
    other_dtypes=FLOATS,
    types="T,U->real",
    admits=_q_like_x,
    calls=_quantile_calls,
    data=("normal", "ties", "nan", "large"),
    differentiable=("x",),
    gradient_data=("distinct",),
    any_order=False,
)


@ranked(inputs=partial(_ranks, whole=1))
def quantile(
    x: Tensor, q: Tensor, *, axis: Axes = None, keepdims: bool = False, method: str = "linear"
) -> Tensor:
    return _quantile(x, q, axis, keepdims, method)


@ranked(inputs=partial(_ranks, whole=100))
def percentile(
    x: Tensor, q: Tensor, *, axis: Axes = None, keepdims: bool = False, method: str = "linear"
) -> Tensor:
    return _quantile(x, q / 100, axis, keepdims, method)


def _binnings(shape: Shape) -> Iterator[Call]:
    yield call(shape, bins=8, low=-2, high=2)
    yield call(shape, bins=5, low=-2, high=2)
    yield call(shape, bins=3, low=0, high=3)
    yield call(shape, bins=1, low=0.5, high=2.5)


def _on_a_grid(draw: Draw) -> list[Array]:
    """Each value is on an edge or clear of it, so that no rounding changes its bin."""
    (shape, *edges), dtype = draw.shapes, draw.types[0]
    if dtype in FLOATS:
        x = np.rint(draw.tensor(shape, "float64") * 16) / 16
    else:
        x = draw.rng.integers(0 if dtype in UNSIGNED else -3, 5, shape)
    x = np.array(x)
    if draw.recipe == "normal" and x.size:
        x.flat[0] = 1
    uneven = [[1, 3], [0, 1, 3, 4]] if dtype in INTEGERS else [[0.5, 2], [-1.5, -0.25, 1, 2.5]]
    given = (one for one in uneven if (len(one),) in edges)
    return [dtypes.convert(np.asarray(one), dtype) for one in (x, *given)]


counting = families.reduction.but(
    accuracy=exact,
    dtypes=NUMBERS,
    inputs=_on_a_grid,
    data=("normal", "ties", "inf", "nan"),
    differentiable=False,
)


def _counts(x: Array, edges: Array) -> Array:
    """Bins are open above, but for the last."""
    column = np.reshape(x, (-1, 1))
    inside = (column >= edges[:-1]) & (column < edges[1:])
    inside[:, -1] |= column[:, 0] == edges[-1]
    return np.asarray(np.sum(inside, 0))


# An edge is low + i·width, whose roundings are relative to `low`: five times the smallest edge.
@counting(accuracy=ulp(10), types="T->int64,real", outputs=("counts", "edges"), calls=_binnings)
def histogram(x: Tensor, *, bins: int, low: float, high: float) -> tuple[Tensor, Tensor]:
    steps = np.zeros_like(x, shape=bins + 1) + np.arange(bins + 1)  # as precise as x
    edges = low + steps * (high - low) / bins
    return _counts(x, edges), edges


@counting(
    types="T->int64",
    calls=lambda shape: (call(shape, (count,)) for count in (4, 2)),
    any_order=False,
)
def histogram_by_edges(x: Tensor, edges: Tensor) -> Tensor:
    return _counts(x, edges)


def _bin_calls(shape: Shape, inputs: int) -> Iterator[Call]:
    vectors = [(math.prod(shape),)] * inputs
    return (call(*vectors, minlength=minlength) for minlength in (0, 3, 130))


def _bin_numbers(draw: Draw) -> list[Array]:
    shape, top = draw.shapes[0], 3 if draw.recipe == "ties" else 127
    x = dtypes.convert(draw.rng.integers(0, top, shape, endpoint=True), draw.types[0])
    return [x, *(draw.terms(one, draw.types[1], None) for one in draw.shapes[1:])]


binning = counting.but(dtypes=INTEGERS, inputs=_bin_numbers, indices=("x",))


@binning(types="T->int64", calls=partial(_bin_calls, inputs=1), data=("normal", "ties"))
def bincount(x: Tensor, *, minlength: int = 0) -> Tensor:
    return np.bincount(x, minlength=minlength)


@binning(
    accuracy=carried,
    other_dtypes=NUMBERS,
    types="T,U->U",
    calls=partial(_bin_calls, inputs=2),
    data=("normal", "ties", "exact"),
    differentiable=("weights",),
)
def weighted_bincount(x: Tensor, weights: Tensor, *, minlength: int = 0) -> Tensor:
    return scatter_add(weights, x, max(int(np.max(x, initial=-1)) + 1, minlength))
