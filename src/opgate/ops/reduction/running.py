"""Running products, extremes and log-sum-exps."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    FLOATS,
    NUMBERS,
    SELECTING,
    Array,
    ByProperties,
    Call,
    Draw,
    Problem,
    Property,
    Shape,
    Tensor,
    call,
    dtypes,
    logcumsumexp,
    plain,
    single_axes,
)
from opgate.ops.reduction.scans import no_such_axis, scan, scanned, turned
from opgate.ops.reduction.totals import axes_of, factors_along
from opgate.ops.sizes import LONG_VECTOR


def _every_way(shape: Shape, exclusive: bool = True) -> Iterator[Call]:
    yield from (call(shape, axis=axis) for axis in single_axes(len(shape)))
    if len(shape) != 1:
        yield call(shape, axis=None)
    yield from (one for one in turned(shape) if exclusive or "exclusive" not in one.attrs)


running = scan.but(
    calls=_every_way,
    optional=("exclusive", "reverse"),
    impossible=no_such_axis,
    shapes=[(3, 5), (), (1,), (0, 3), (2, 9, 4), (2, 1025)],
    long=LONG_VECTOR,
)


def _factors(draw: Draw) -> list[Array]:
    (shape,) = draw.shapes
    return [factors_along(draw, shape, axes_of(draw.attrs["axis"], len(shape)))]


@running(
    dtypes=[dtype for dtype in NUMBERS if dtype in COMPUTE_FLOATS or dtype not in FLOATS],
    inputs=_factors,
    data=("normal", "exact", "zeros", "inf", "nan", "large"),
    gradient_data=("normal", "zeros"),
)
def cumprod(
    x: Tensor, *, axis: int | None = None, exclusive: bool = False, reverse: bool = False
) -> Tensor:
    """The running product. The attributes are those of cumsum."""
    return scanned(np.cumprod, 1, x, axis, exclusive, reverse)


def _logits(draw: Draw) -> list[Array]:
    """`rising` logits start so far below their largest that no one shift serves a whole line."""
    (shape,), (dtype,) = draw.shapes, draw.types
    x = draw.tensor(shape, dtype).astype(np.float64)
    if draw.recipe == "rising":
        x = x + np.linspace(-900, 900, x.size).reshape(shape)
    elif draw.recipe == "masked":
        x = np.where(draw.rng.random(shape) < 0.4, -np.inf, x)
    return [dtypes.convert(x, dtype)]


@running(dtypes=COMPUTE_FLOATS, inputs=_logits, data=("normal", "rising", "masked", "inf", "nan"))
def logcumsumexp_(
    x: Tensor, *, axis: int | None = None, exclusive: bool = False, reverse: bool = False
) -> Tensor:
    """log(cumsum(exp(x))). The attributes are those of cumsum."""
    return scanned(logcumsumexp, -np.inf, x, axis, exclusive, reverse)


def _lines(x: Tensor, axis: int | None, reverse: bool) -> Tensor:
    """x with each line along the first axis, in the order of the scan."""
    lines = np.ravel(x) if axis is None else np.swapaxes(x, axis, 0)
    return lines[::-1] if reverse else lines


def _extremes(pick: np.ufunc, x: Tensor, axis: int | None, reverse: bool) -> tuple[Tensor, Array]:
    lines = _lines(plain(x), axis, reverse)
    records = (lines == pick.accumulate(lines, 0)) | np.isnan(lines)
    places = np.maximum.accumulate(np.where(records, np.indices(lines.shape)[0], 0), 0)
    places = np.swapaxes(len(lines) - 1 - places[::-1] if reverse else places, 0, axis or 0)
    return np.take_along_axis(np.ravel(x) if axis is None else x, places, axis or 0), places


def _any_tie(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    (x,), (values, indices), axis = problem.widened(), outputs, problem.attrs["axis"]
    best = problem.reference(x)[0]
    x, axis = (np.ravel(x), 0) if axis is None else (x, axis)
    here = np.indices(x.shape)[axis]
    seen = (here, x.shape[axis] - 1) if problem.attrs["reverse"] else (0, here)
    places = np.clip(indices, *seen).astype(np.int64)
    yield Property("values", values, best)
    yield Property("indices", indices, places)
    yield Property("values at the indices", np.take_along_axis(x, places, axis), best)


def _drifting(sign: int) -> Callable[[Draw], list[Array]]:
    """Random values soon stop setting records. `drifting` ones go on to the end of a line."""

    def inputs(draw: Draw) -> list[Array]:
        (x,), dtype = draw.tensors(), draw.types[0]
        if draw.recipe != "drifting":
            return [x]
        rising = np.sort(dtypes.widened(x), None)[:: -sign if draw.attrs["reverse"] else sign]
        order = np.argsort(np.arange(x.size) + draw.rng.uniform(0, 6, x.size))
        return [dtypes.convert(rising[order].reshape(x.shape), dtype)]

    return inputs


extreme = running.but(
    accuracy=ByProperties(_any_tie, "the place of any of equal elements", picks=True),
    types="T->T,int64",
    outputs=("values", "indices"),
    optional=("reverse",),
    calls=partial(_every_way, exclusive=False),
    data=("drifting", *SELECTING),
    gradient_data=("distinct",),
    long=[],
    tiled=[(3, 4097)],
)


@extreme(inputs=_drifting(1))
def cummax(x: Tensor, *, axis: int | None = None, reverse: bool = False) -> tuple[Tensor, Tensor]:
    """The largest element so far, and its place along the axis. After a NaN it is NaN."""
    return _extremes(np.maximum, x, axis, reverse)


@extreme(inputs=_drifting(-1))
def cummin(x: Tensor, *, axis: int | None = None, reverse: bool = False) -> tuple[Tensor, Tensor]:
    """The smallest element so far, and its place along the axis. After a NaN it is NaN."""
    return _extremes(np.minimum, x, axis, reverse)
