"""Products, sums that skip NaN, norms, and reductions with a chosen dtype or chosen kept axes."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opgate.api import (
    ACCUMULATING,
    ALL,
    AT_KINKS,
    FLOATS,
    FORMATS,
    NUMBERS,
    SELECTING,
    Array,
    Axes,
    Call,
    Draw,
    Shape,
    Tensor,
    Traits,
    call,
    carried,
    dtypes,
    exact,
    plant,
    probes,
    reducing,
)
from opgate.ops import families
from opgate.ops.sizes import RANK_6_TO_REDUCE, TILED_ROWS


def axes_of(axis: Axes, rank: int) -> tuple[int, ...]:
    return normalize_axis_tuple(range(rank) if axis is None else axis, rank)


def length_of(shape: Shape, axis: Axes) -> int:
    """How many elements go into each result."""
    return math.prod(shape[i] for i in axes_of(axis, len(shape)))


def _others(kept: Axes, rank: int) -> tuple[int, ...]:
    return tuple(i for i in range(rank) if i not in axes_of(kept, rank))


def _reduced(draw: Draw, kept: bool) -> tuple[int, ...]:
    return (_others if kept else axes_of)(draw.attrs["axis"], len(draw.shapes[0]))


def any_axes(shape: Shape, *, empty: bool = True) -> Iterator[Call]:
    """The usual reductions, those over no axis, and over axes that cannot be merged."""
    yield from reducing(shape, empty=empty)
    if len(shape) == 3:
        yield call(shape, axis=())
    if len(shape) > 4:
        yield call(shape, axis=tuple(range(0, len(shape), 2)))


def _keeping(shape: Shape, *, empty: bool = True) -> Iterator[Call]:
    for base in reducing(shape):
        kept = () if base.attrs["axis"] is None else base.attrs["axis"]
        if empty or length_of(shape, _others(kept, len(shape))):
            yield call(shape, axis=kept, keepdims=base.attrs["keepdims"])


def terms(draw: Draw, power: int = 1, kept: bool = False) -> list[Array]:
    """Terms whose sum fits the result's dtype, though it may not fit their own."""
    (shape, *_), dtype, axes = draw.shapes, draw.types[0], _reduced(draw, kept)
    result = draw.variables[-1]
    if dtype == "bool":
        few = draw.sparse(shape, "uint8", axes, 100) != 0
        return [few if length_of(shape, axes) > 100 else draw.tensor(shape, dtype)]
    if draw.recipe == "far" and "order" in draw.attrs:
        # The squares overflow float16, and their root does not.
        room = FORMATS[dtype].largest / 2048 / length_of(shape, axes) ** (1 / draw.attrs["order"])
        return [dtypes.convert(probes.terms(draw, axes) * min(room, 1), dtype)]
    if dtype in FLOATS or dtype == result or draw.recipe == "exact":
        return [probes.terms(draw, axes, power)]
    room = int(FORMATS[result].largest / 8 if result in FLOATS else np.iinfo(result).max)
    limit = min(int((room // max(length_of(shape, axes), 1)) ** (1 / power) / 2), 1 << 62)
    if not limit:
        return [draw.sparse(shape, dtype, axes, 100, power=power)]
    return [draw.tensor(shape, dtype, limit=min(limit, int(np.iinfo(dtype).max)))]


def _factors(draw: Draw, kept: bool = False) -> list[Array]:
    return [factors_along(draw, draw.shapes[0], _reduced(draw, kept), draw.variables[-1])]


def factors_along(draw: Draw, shape: Shape, axes: tuple[int, ...], result: str = "") -> Array:
    """Factors of which no subset overflows or vanishes, in the dtype `result` or their own."""
    dtype, length = draw.types[0], max(length_of(shape, axes), 1)
    if dtype == "bool":
        # One false factor in all, so that the other products are 1.
        size = math.prod(shape)
        return np.asarray((draw.rng.permutation(size) > 0) | (size == length)).reshape(shape)
    if dtype in FLOATS and draw.recipe != "exact":
        x = draw.tensor(shape, "float64")
        near_one = np.copysign(np.exp(np.tanh(x) * min(1, 4 / length)), draw.rng.normal(size=shape))
        x = np.where(np.isfinite(x), near_one, x)
    else:
        # Ones, but for a few where kernels lose elements. An odd base needs every bit of a result.
        count, base, result = min(length, 4), 3, result or dtype
        if draw.recipe == "large" and result not in FLOATS:
            root = int(np.iinfo(result).max ** (1 / count) * 0.99)
            most = min(np.iinfo(dtype).max, np.iinfo(np.int64).max)  # the marks are int64
            base = max((min(root, most) - 1) | 1, base)
        marks = draw.sparse(shape, dtype, axes, count).astype(np.int64)
        x = np.where(marks, marks * base, 1)
    if draw.recipe == "zeros" and x.size:
        x = plant(draw.rng, x.flatten(), [0], min(0.5, 1 / length)).reshape(shape)
        x.flat[-1] = 0
    return dtypes.convert(x, dtype)


def widening(variables: Sequence[str], call: Call) -> bool:
    """A narrower result would leave open whether its inputs are rounded first."""
    source, result = variables
    if result in FLOATS:
        return source == result or source not in FLOATS or _bytes(source) < _bytes(result)
    return source not in FLOATS and np.can_cast(source, result)


def _bytes(dtype: str) -> int:
    return dtypes.numpy_dtype(dtype).itemsize


# The result, and the arithmetic on the way to it, have the dtype U.
AS_DTYPE = Traits(
    dtypes=ALL,
    other_dtypes=("int32", "int64", *FLOATS),
    types="T->U",
    admits=widening,
    data=("normal", "exact", "large"),
)

total = families.reduction.but(
    accuracy=carried,
    dtypes=NUMBERS,
    calls=any_axes,
    data=ACCUMULATING,
    inputs=terms,
)
product = total.but(
    inputs=_factors,
    data=("normal", "exact", "zeros", "inf", "nan", "large"),
    gradient_data=("normal", "zeros"),
)
extreme = families.reduction.but(
    accuracy=exact,
    dtypes=NUMBERS,
    calls=partial(_keeping, empty=False),
    data=SELECTING,
    gradient_data=AT_KINKS,
)


@product(extra_shapes=RANK_6_TO_REDUCE)
def prod(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.prod(x, axis, keepdims=keepdims)


@product(gradient_data=("normal", "zeros", "nan"))
def nanprod(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.prod(np.where(np.isnan(x), 1, x), axis, keepdims=keepdims)


@total(gradient_data=("normal", "nan"), probes=probes.OF_SUMS, extra_shapes=RANK_6_TO_REDUCE)
def nansum(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.sum(np.where(np.isnan(x), 0, x), axis, keepdims=keepdims)


@total(dtypes=("bool",), types="T->int64", inputs=Draw.tensors)
def count_true(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The sum of truth values."""
    return np.sum(x, axis, keepdims=keepdims)


def _orders(shape: Shape) -> Iterator[Call]:
    for base in reducing(shape):
        yield from (call(shape, **base.attrs, order=order) for order in (2, 1))


def _norm(x: Tensor, order: int, axis: Axes, keepdims: bool) -> Tensor:
    if order == 1:
        return np.sum(np.abs(x), axis, keepdims=keepdims)
    return np.sqrt(np.sum(np.square(x), axis, keepdims=keepdims))


norm = total.but(calls=_orders, inputs=partial(terms, power=2), gradient_data=AT_KINKS)


@norm(dtypes=FLOATS, probes=("far",), extra_shapes=RANK_6_TO_REDUCE, tiled=TILED_ROWS)
def lp_norm(x: Tensor, *, order: int = 2, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The L1 or L2 norm of the elements along the axes, taken as one vector."""
    return _norm(x, order, axis, keepdims)


@norm.but(**AS_DTYPE)(dtypes=("int32", "float16", "float32"), other_dtypes=("float32",))
def lp_norm_as(x: Tensor, *, order: int = 2, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return _norm(x, order, axis, keepdims)


@total.but(**AS_DTYPE)(probes=probes.OF_SUMS, extra_shapes=RANK_6_TO_REDUCE)
def sum_as(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.sum(x, axis, keepdims=keepdims)


@total.but(**AS_DTYPE)(other_dtypes=FLOATS, extra_shapes=RANK_6_TO_REDUCE)
def mean_as(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.mean(x, axis, keepdims=keepdims)


@product.but(**AS_DTYPE)(gradient_data=("normal",))
def prod_as(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.prod(x, axis, keepdims=keepdims)


@total(
    calls=_keeping,
    inputs=partial(terms, kept=True),
    probes=probes.OF_SUMS,
    extra_shapes=RANK_6_TO_REDUCE,
)
def sum_except(x: Tensor, *, axis: Axes = (), keepdims: bool = False) -> Tensor:
    """The sum over every axis but those given."""
    return np.sum(x, _others(axis, x.ndim), keepdims=keepdims)


@total(
    dtypes=FLOATS, calls=_keeping, inputs=partial(terms, kept=True), probes=(*probes.OF_SUMS, "far")
)
def mean_except(x: Tensor, *, axis: Axes = (), keepdims: bool = False) -> Tensor:
    return np.mean(x, _others(axis, x.ndim), keepdims=keepdims)


@product(calls=_keeping, inputs=partial(_factors, kept=True))
def prod_except(x: Tensor, *, axis: Axes = (), keepdims: bool = False) -> Tensor:
    return np.prod(x, _others(axis, x.ndim), keepdims=keepdims)


@extreme(extra_shapes=RANK_6_TO_REDUCE)
def max_except(x: Tensor, *, axis: Axes = (), keepdims: bool = False) -> Tensor:
    return np.max(x, _others(axis, x.ndim), keepdims=keepdims)


@extreme()
def min_except(x: Tensor, *, axis: Axes = (), keepdims: bool = False) -> Tensor:
    return np.min(x, _others(axis, x.ndim), keepdims=keepdims)


def _groups(shape: Shape) -> Iterator[Call]:
    yield call(shape)
    yield call((3,), shape, (2, 5))


def _each_summable(draw: Draw) -> list[Array]:
    return [draw.terms(shape, draw.types[0], None, power=2) for shape in draw.shapes]


@total(dtypes=FLOATS, calls=_groups, inputs=_each_summable, differentiable=False)
def multi_sum_sq(*xs: Tensor) -> Tensor:
    """Each tensor's sum of squares."""
    return np.stack([np.sum(np.square(x)) for x in xs])


def _one_spoiled(draw: Draw) -> list[Array]:
    """Finite values but for one, so that missing that one changes the answer."""
    finite = "wide" if draw.recipe == "wide" else "normal"
    xs = [draw.tensor(shape, draw.types[0], finite) for shape in draw.shapes]
    x = xs[draw.rng.integers(len(xs))]
    if x.size and draw.recipe != finite:
        place = -1 if draw.recipe == "inf" else draw.rng.integers(x.size)
        x.flat[place] = float(draw.recipe) * draw.rng.choice([-1, 1])
    return xs


finiteness = families.reduction.but(
    accuracy=exact,
    dtypes=FLOATS,
    types="T->bool",
    data=("normal", "wide", "inf", "nan"),
    inputs=_one_spoiled,
)


@finiteness()
def all_finite(x: Tensor) -> Tensor:
    return np.asarray(np.all(np.isfinite(x)))


@finiteness(calls=_groups)
def multi_all_finite(*xs: Tensor) -> Tensor:
    return np.asarray(all(np.all(np.isfinite(x)) for x in xs))
