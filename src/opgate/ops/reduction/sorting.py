"""Orderings and distinct values. NaN counts as larger than every number."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from opgate.api import (
    ALL,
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
    exact,
    plain,
)
from opgate.ops import families
from opgate.ops.reduction.scans import along_one_axis
from opgate.ops.sizes import LONG_VECTOR

ordering = families.sorting.but(
    accuracy=exact,
    dtypes=ALL,
    calls=along_one_axis,
    data=("normal", "ties", "wide", "inf", "nan", "large"),
    gradient_data=("distinct",),
)


def _sorted(x: Tensor, axis: int | None, descending: bool) -> Tensor:
    ascending = np.sort(np.ravel(x) if axis is None else x, axis or 0)
    return np.flip(ascending, axis) if descending else ascending


@ordering()
def sort(x: Tensor, *, axis: int | None = -1) -> Tensor:
    return _sorted(x, axis, descending=False)


@ordering()
def sort_descending(x: Tensor, *, axis: int | None = -1) -> Tensor:
    return _sorted(x, axis, descending=True)


def _an_order(problem: Problem, outputs: Sequence[Array], descending: bool) -> Iterator[Property]:
    (x,), (order,), axis = problem.widened(), outputs, problem.attrs["axis"]
    x, axis = (np.ravel(x), 0) if axis is None else (x, axis)
    yield Property("sorted indices", np.sort(order, axis), np.indices(x.shape)[axis])
    places = np.clip(np.nan_to_num(order), 0, x.shape[axis] - 1).astype(np.int64)
    yield Property("values", np.take_along_axis(x, places, axis), _sorted(x, axis, descending))


def _any_order(descending: bool) -> ByProperties:
    return ByProperties(partial(_an_order, descending=descending), "any order of equal elements")


_places = ordering.but(types="T->int64", extra_shapes=[(3, 2, 7)])


@_places(accuracy=_any_order(descending=False))
def argsort(x: Tensor, *, axis: int | None = -1) -> Tensor:
    return np.argsort(x, axis)


@_places(accuracy=_any_order(descending=True))
def argsort_descending(x: Tensor, *, axis: int | None = -1) -> Tensor:
    return np.flip(np.argsort(x, axis), axis)


def _with_repeats(draw: Draw) -> list[Array]:
    """Few distinct values or, along an axis, few distinct slices that differ in few places."""
    (x,), axis = draw.tensors(), draw.attrs["axis"]
    if draw.recipe == "ties" or x.size < 2:
        return [x]
    items = x.ravel() if axis is None else np.moveaxis(x, axis, 0).copy()
    if axis is not None:
        rows = items.reshape(len(items), -1)
        rows[:, : rows.shape[1] // 2] = rows[0, : rows.shape[1] // 2]
    items = items[draw.rng.integers(0, len(items), len(items))]
    return [items.reshape(x.shape) if axis is None else np.moveaxis(items, 0, axis).copy()]


distinct = ordering.but(
    inputs=_with_repeats,
    data=("normal", "ties", "wide", "inf", "large"),
    gradient_data=("normal",),
)
described = distinct.but(types="T->T,int64", differentiable=False)


def _unique(x: Array, axis: int | None) -> tuple[Array, Array, Array, Array]:
    values, index, inverse, counts = np.unique(x, True, True, True, axis)
    return values, index, np.ravel(inverse), counts


@distinct(long=LONG_VECTOR)
def unique(x: Tensor, *, axis: int | None = None) -> Tensor:
    """The distinct elements, or slices along an axis, in order. Its gradient is zero."""
    return np.unique(plain(x), axis=axis)


@described(outputs=("values", "index", "inverse", "counts"), long=LONG_VECTOR)
def unique_all(x: Tensor, *, axis: int | None = None) -> tuple[Tensor, ...]:
    """With each one's first place, the place in `values` of each item of x, and the counts."""
    return _unique(x, axis)


@described(outputs=("values", "inverse"), data=("normal",), long=LONG_VECTOR)
def unique_inverse(x: Tensor, *, axis: int | None = None) -> tuple[Tensor, ...]:
    return _unique(x, axis)[::2]


@described(outputs=("values", "counts"), data=("normal",), long=LONG_VECTOR)
def unique_counts(x: Tensor, *, axis: int | None = None) -> tuple[Tensor, ...]:
    return _unique(x, axis)[::3]


def _non_empty(shape: Shape) -> Iterator[Call]:
    if math.prod(shape):
        yield call(shape)


finder = families.reduction.but(
    accuracy=exact, dtypes=ALL, types="T->int64", calls=_non_empty, data=SELECTING
)


@finder()
def flat_argmax(x: Tensor) -> Tensor:
    """The first place of the largest value in the flattened tensor."""
    return np.asarray(np.argmax(x))


@finder()
def flat_argmin(x: Tensor) -> Tensor:
    return np.asarray(np.argmin(x))


def _as_matrix(shape: Shape) -> Iterator[Call]:
    if shape and shape[-1]:
        yield call((math.prod(shape[:-1]), shape[-1]))


@finder(dtypes=NUMBERS, calls=_as_matrix)
def row_argmax(x: Tensor) -> Tensor:
    return np.argmax(x, 1)
