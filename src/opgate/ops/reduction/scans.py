"""Running sums, their inverse the differences, and sums along diagonals."""

import math
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from opgate.api import (
    ACCUMULATING,
    ALL,
    NUMBERS,
    Array,
    Call,
    Domain,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    plain,
    single_axes,
)
from opgate.ops import families
from opgate.ops.reduction.totals import AS_DTYPE, terms
from opgate.ops.sizes import RANK_6_TO_REDUCE, TILED_ROWS


def along_one_axis(shape: Shape) -> Iterator[Call]:
    """None stands for the flattened tensor."""
    last = [len(shape) - 1] if len(shape) == 2 else []
    return (call(shape, axis=axis) for axis in (*single_axes(len(shape)), None, *last))


def turned(shape: Shape) -> Iterator[Call]:
    """Reversed and exclusive scans. Two ranks are enough for them."""
    if len(shape) in (2, 3):
        yield call(shape, axis=-1, reverse=True)
        yield call(shape, axis=1, exclusive=True)
        yield call(shape, axis=0, exclusive=True, reverse=True)


def no_such_axis(x: Shape, *, axis: int | None, **_: Any) -> Iterator[str]:
    if axis is not None and not -len(x) <= axis < len(x):
        yield f"x has no axis {axis}"


def scanned(
    run: Callable[[Tensor, int], Tensor],
    empty: float,
    x: Tensor,
    axis: int | None,
    exclusive: bool,
    reverse: bool,
) -> Tensor:
    """Any kind of scan, from the plain one and its result for no elements."""
    x, axis = (np.ravel(x), 0) if axis is None else (x, axis)
    found = run(np.flip(x, axis) if reverse else x, axis)
    if exclusive:
        first = np.indices(x.shape, sparse=True)[axis] == 0
        found = np.where(first, empty, np.roll(found, 1, axis))
    return np.flip(found, axis) if reverse else found


scan = families.reduction.but(
    accuracy=carried,
    dtypes=NUMBERS,
    calls=along_one_axis,
    data=ACCUMULATING,
    inputs=terms,
)
difference = families.reduction.but(
    accuracy=carried,
    dtypes=NUMBERS,
    data=("normal", "inf", "nan", "large"),
    # A third difference is up to 8 times its terms. Unsigned ones wrap around, as in subtraction.
    domain=Domain(headroom=lambda largest: largest // 8),
)


def _plain_and_turned(shape: Shape) -> Iterator[Call]:
    return chain(along_one_axis(shape), turned(shape) if math.prod(shape) < 1 << 14 else ())


@scan(
    calls=_plain_and_turned,
    optional=("exclusive", "reverse"),
    impossible=no_such_axis,
    extra_shapes=RANK_6_TO_REDUCE,
    tiled=TILED_ROWS,
)
def cumsum(
    x: Tensor, *, axis: int | None = None, exclusive: bool = False, reverse: bool = False
) -> Tensor:
    """An `exclusive` sum leaves out the element at its own place. `reverse` starts at the end."""
    return scanned(np.cumsum, 0, x, axis, exclusive, reverse)


@scan(**AS_DTYPE)
def cumsum_as(x: Tensor, *, axis: int | None = None) -> Tensor:
    return np.cumsum(x, axis)


def _orders(shape: Shape) -> Iterator[Call]:
    return (call(shape, n=n, axis=axis) for axis in single_axes(len(shape)) for n in (1, 2, 3, 0))


@difference(dtypes=ALL, calls=_orders, extra_shapes=RANK_6_TO_REDUCE)
def diff(x: Tensor, *, n: int = 1, axis: int = -1) -> Tensor:
    return np.diff(x, n, axis)


def _ends(shape: Shape) -> Iterator[Call]:
    yield call(shape)
    yield call(shape, (2,))
    yield call(shape, (1,), (2, 3))
    yield call(shape, first=7, last=9)
    yield call(shape, (3,), last=5)


@difference(calls=_ends)
def ediff1d(
    x: Tensor,
    to_begin: Tensor = None,
    to_end: Tensor = None,
    *,
    first: int | None = None,
    last: int | None = None,
) -> Tensor:
    """Differences of the flattened x. Each end may get a tensor's elements, or one number."""
    # NumPy would join uint64 and a Python integer as floats.
    kind = np.uint64 if plain(x).dtype == np.uint64 else np.int64
    start, end = (None if one is None else np.array(one).astype(kind) for one in (first, last))
    parts = start, to_begin, np.diff(np.ravel(x)), to_end, end
    return np.concatenate([np.ravel(part) for part in parts if part is not None])


def _diagonals(shape: Shape) -> Iterator[Call]:
    if len(shape) == 1:
        yield call((min(shape[0], 67), shape[0]))
    elif shape:
        yield call(shape)
        yield call(shape, offset=1, axis1=-1, axis2=0)
        yield call(shape, offset=-1, axis1=-2, axis2=-1)
        yield call(shape, offset=shape[1] + 1)


def _diagonal_terms(draw: Draw) -> list[Array]:
    (shape,), dtype, attrs = draw.shapes, draw.types[0], draw.attrs
    x = draw.tensor(shape, dtype, "normal")
    places = np.diagonal(np.arange(x.size).reshape(shape), **attrs)
    x.flat[places.ravel()] = draw.terms(places.shape, dtype, -1).ravel()
    return [x]


@scan(calls=_diagonals, inputs=_diagonal_terms, extra_shapes=RANK_6_TO_REDUCE)
def trace(x: Tensor, *, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    return np.trace(x, offset, axis1, axis2)
