"""The best few elements of an axis, and the distinct ones. A NaN ranks above every number."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from opgate.api import (
    INDICES,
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
    position,
    reducing,
    single_axes,
)
from opgate.ops import families
from opgate.ops.sizes import LONG_VECTOR


def _selections(shape: Shape) -> Iterator[Call]:
    for place, axis in enumerate([*single_axes(len(shape)), None] if shape else ()):
        length = math.prod(shape) if axis is None else shape[axis]
        if length:
            yield call(shape, k=min(length, 3), axis=axis, largest=place % 2 == 0)
            k = [None, 1, length - length // 4][(place + len(shape)) % 3]
            yield call(shape, k=k, axis=axis, largest=place % 2 == 1)


def _lines(x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    return (np.ravel(x), 0) if axis is None else (x, axis)


def best_places(x: Tensor, k: int | None, axis: int | None, largest: bool) -> Array:
    values, axis = _lines(plain(x), axis)
    order = np.argsort(values, axis, kind="stable")
    order = np.flip(order, axis) if largest else order
    return np.take(order, np.arange(values.shape[axis] if k is None else k), axis)


def values_at(x: Tensor, indices: Array, axis: int | None) -> Tensor:
    lines, axis = _lines(x, axis)
    return np.take_along_axis(lines, indices, axis)


def _index_properties(x: Array, got: Array, best: Array, axis: int | None) -> Iterator[Property]:
    lines, axis = _lines(x, axis)
    indices = np.clip(np.nan_to_num(got), 0, lines.shape[axis] - 1).astype(np.int64)
    yield Property("indices", got, indices)
    yield Property("indexed_values", values_at(lines, indices, axis), values_at(lines, best, axis))
    yield Property("repeated_indices", np.diff(np.sort(indices, axis), axis=axis) == 0, False)


def _of_indices(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    inputs = problem.widened()
    best = problem.reference(*inputs)[-1]
    return _index_properties(inputs[0], outputs[-1], best, problem.attrs["axis"])


def _of_both(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    yield Property("values", outputs[0], problem.reference(*problem.widened())[0])
    yield from _of_indices(problem, outputs)


def _of_mask(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    (x,), (got,), attrs = problem.widened(), outputs, problem.attrs
    (marks, axis), best = _lines(got, attrs["axis"]), best_places(x, **attrs)
    count = best.shape[axis]
    yield Property("mask", got, got != 0)
    yield Property("marks", np.count_nonzero(marks, axis), count)
    marked = best_places(marks != 0, count, axis, True)
    found, want = (np.sort(values_at(x, one, attrs["axis"]), axis) for one in (marked, best))
    yield Property("marked_values", found, want)


ANY_OF_TIES = ByProperties(_of_both, "exact, but tied elements may come in any order")

ranking = families.sorting.but(
    shapes=families.ROWS,
    accuracy=ANY_OF_TIES,
    dtypes=NUMBERS,
    calls=_selections,
    data=("normal", "distinct", "ties", "wide", "inf", "nan", "large"),
    gradient_data=("distinct",),
)


@ranking(types="T->T,int64", outputs=("values", "indices"))
def top_k(
    x: Tensor, *, k: int | None = 1, axis: int | None = -1, largest: bool = True
) -> tuple[Tensor, Tensor]:
    """The best first. A `k` of None is the whole axis, and an `axis` of None the flattened x."""
    indices = best_places(x, k, axis, largest)
    return values_at(x, indices, axis), indices


@ranking(accuracy=exact)
def top_k_values(
    x: Tensor, *, k: int | None = 1, axis: int | None = -1, largest: bool = True
) -> Tensor:
    return values_at(x, best_places(x, k, axis, largest), axis)


@ranking(accuracy=ByProperties(_of_indices, ANY_OF_TIES.about), types="T->int64")
def top_k_indices(
    x: Tensor, *, k: int | None = 1, axis: int | None = -1, largest: bool = True
) -> Tensor:
    return best_places(x, k, axis, largest)


@ranking(accuracy=ByProperties(_of_mask, ANY_OF_TIES.about), differentiable=False)
def top_k_mask(
    x: Tensor, *, k: int | None = 1, axis: int | None = -1, largest: bool = True
) -> Tensor:
    """1 at the places of top_k's elements, and 0 elsewhere."""
    marks = np.zeros(x.shape)
    lines, along = _lines(marks, axis)
    np.put_along_axis(lines, best_places(x, k, axis, largest), 1, along)
    return marks


def _highest_last(draw: Draw) -> list[Array]:
    """The last index is the one furthest from zero, and the hardest for a narrow type."""
    if draw.recipe != "highest_last":
        return draw.tensors()
    x = draw.tensor(draw.shapes[0], draw.types[0], "positive", limit=100)
    np.moveaxis(x, draw.attrs["axis"], 0)[-1] = 101
    return [x]


@families.reduction(
    accuracy=position,
    dtypes=NUMBERS,
    types="T->int32",
    calls=partial(reducing, several=False, empty=False),
    inputs=_highest_last,
    data=("highest_last", *SELECTING),
)
def argmax_int32(x: Tensor, *, axis: int, keepdims: bool = False) -> Tensor:
    return np.argmax(x, axis, keepdims=keepdims)


def _with_repeats(draw: Draw) -> list[Array]:
    (x,) = draw.tensors()
    return [x if draw.recipe == "distinct" else draw.rng.choice(x[: (len(x) + 1) // 2], len(x))]


@ranking(
    accuracy=exact,
    other_dtypes=INDICES,
    types="T->T,U",
    outputs=("values", "inverse", "counts"),
    calls=lambda shape: [call((math.prod(shape),))],
    inputs=_with_repeats,
    data=("normal", "distinct", "ties", "inf", "large"),
    differentiable=False,
    long=LONG_VECTOR,
)
def unique_with_counts(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A vector's distinct values by first appearance, which one each element is, and how many."""
    values, first, inverse, counts = np.unique(x, True, True, True)
    order = np.argsort(first)
    return values[order], np.argsort(order)[inverse], counts[order]
