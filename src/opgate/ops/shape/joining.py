"""Operators that join tensors, or split one. A split always has three parts."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from opgate.api import (
    ALL,
    FLOATS,
    INDICES,
    SCALARS,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    past,
    rearranged,
    repeated_rows,
    single_axes,
)
from opgate.ops.shape.shape import MIXED, moving
from opgate.ops.sizes import IMAGES, LONG_AXES, RANK_7

Forms = Callable[[Shape], Iterable[Call]]


def resized(shape: Shape, axis: int, size: int) -> Shape:
    sizes = list(shape)
    sizes[axis] = size
    return tuple(sizes)


def _along(shape: Shape, at: int, /, **attrs: Any) -> Iterator[Call]:
    """Parts of different lengths, with an empty one, and a part alone."""
    yield call(shape, resized(shape, at, 2), resized(shape, at, 1), **attrs)
    if at != -1 or len(shape) == 1:
        yield call(resized(shape, at, 0), shape, **attrs)
        yield call(shape, **attrs)


def _concatenations(shape: Shape) -> Iterator[Call]:
    yield call(shape, (2, 1), (), axis=None)
    for axis in single_axes(len(shape)):
        yield from _along(shape, axis, axis=axis)


@moving(
    calls=_concatenations,
    extra_shapes=[*RANK_7, *IMAGES],
    long=LONG_AXES,
    large=[repeated_rows("int8", call(past(30, 128), past(30, 128), axis=1))],
)
def concatenate(*xs: Tensor, axis: int | None = 0) -> Tensor:
    return np.concatenate(xs, axis)


@moving(
    calls=lambda shape: [call(shape, resized(shape, 0, 2))] if 0 < len(shape) < 3 else [],
    types="T,U->promoted",
    other_dtypes=ALL,
    admits=lambda variables, call: tuple(variables) in MIXED[1:],
    data=("normal",),
)
def concatenate_mixed(a: Tensor, b: Tensor) -> Tensor:
    return np.concatenate([a, b])


def _appendices(shape: Shape) -> Iterator[Call]:
    yield call(shape, (2, 3))
    yield call((0,), shape)
    for axis in single_axes(len(shape)):
        yield call(shape, resized(shape, axis, 2), axis=axis)


@moving(calls=_appendices)
def append(x: Tensor, values: Tensor, *, axis: int | None = None) -> Tensor:
    return np.concatenate([x, values], axis)


def _stacks(shape: Shape) -> Iterator[Call]:
    for place, axis in enumerate(single_axes(len(shape) + 1)):
        yield call(*[shape] * (3 - place % 2), axis=axis)
    yield call(shape)


@moving(calls=_stacks)
def stack(*xs: Tensor, axis: int = 0) -> Tensor:
    return np.stack(xs, axis)


def _stacked(axis: int, *, ranks: Sequence[int] = range(17), lower: bool = False) -> Forms:
    """For a join along `axis` that raises lower ranks first. With `lower`, ranks may differ."""

    def calls(shape: Shape) -> Iterator[Call]:
        if len(shape) in ranks:
            yield call(shape, shape)
            if len(shape) > axis:
                yield from _along(shape, axis)
            if lower and len(shape) == max(axis + 1, 2):
                yield call(shape, (*shape[:axis], *shape[axis + 1 :]))

    return calls


def _rows(shape: Shape) -> Iterable[Call]:
    return _stacked(0, lower=True)(shape) if len(shape) > 1 else [call(shape, shape, shape)]


@moving(calls=_rows)
def vstack(*xs: Tensor) -> Tensor:
    return np.vstack(xs)


@moving(calls=lambda shape: _stacked(int(len(shape) > 1))(shape))
def hstack(*xs: Tensor) -> Tensor:
    return np.hstack(xs)


@moving(calls=_stacked(2, lower=True))
def dstack(*xs: Tensor) -> Tensor:
    return np.dstack(xs)


@moving(calls=_stacked(1, ranks=(0, 1, 2), lower=True))
def column_stack(*xs: Tensor) -> Tensor:
    return np.column_stack(xs)


# Splitting

splitting = moving.but(outputs=("first", "second", "third"))


def _thirds(shape: Shape, axis: int) -> Shape:
    return resized(shape, axis, -(-shape[axis] // 3) * 3)


def _cuts(length: int) -> list[tuple[int, int]]:
    """Ordinary places, ones that leave a part empty, a negative one, and one past the end."""
    return [(length // 3, length - length // 4), (0, length), (length // 4, -1), (1, length + 2)]


def _equal_parts(shape: Shape) -> Iterator[Call]:
    return (call(_thirds(shape, axis), axis=axis) for axis in single_axes(len(shape)))


@splitting(calls=_equal_parts, extra_shapes=RANK_7)
def split(x: Tensor, *, axis: int = 0) -> Tensor:
    return np.split(x, 3, axis)


@splitting(calls=lambda shape: (call(shape, axis=axis) for axis in single_axes(len(shape))))
def array_split(x: Tensor, *, axis: int = 0) -> Tensor:
    return np.array_split(x, 3, axis)


def _given_places(shape: Shape) -> Iterator[Call]:
    axes = single_axes(len(shape))
    for place in range(4 if shape else 0):
        axis = axes[place % len(axes)]
        yield call(shape, at=_cuts(shape[axis])[place], axis=axis)


@splitting(calls=_given_places)
def split_at(x: Tensor, *, at: tuple[int, int], axis: int = 0) -> Tensor:
    return np.split(x, at, axis)


def _three_slices(shape: Shape) -> Iterator[Call]:
    rank = len(shape)
    for axis in single_axes(rank + 1):
        place = axis % (rank + 1)
        yield call((*shape[:place], 3, *shape[place:]), axis=axis)


@splitting(calls=_three_slices)
def unstack(x: Tensor, *, axis: int = 0) -> Tensor:
    return [np.take(x, place, axis) for place in range(3)]


def _sections(axis: int) -> Forms:
    def calls(shape: Shape) -> Iterator[Call]:
        if len(shape) > axis:
            yield call(_thirds(shape, axis), at=3)
            yield from (call(shape, at=at) for at in _cuts(shape[axis])[:2])

    return calls


@splitting(calls=lambda shape: _sections(0)(shape) if len(shape) > 1 else ())
def vsplit(x: Tensor, *, at: int | tuple[int, int]) -> Tensor:
    return np.vsplit(x, at)


@splitting(calls=lambda shape: _sections(int(len(shape) > 1))(shape))
def hsplit(x: Tensor, *, at: int | tuple[int, int]) -> Tensor:
    return np.hsplit(x, at)


# It needs three axes, so it is timed on as many elements as 1024 x 1024.
@splitting(calls=_sections(2), bench_shapes=[(32, 32, 1024)])
def dsplit(x: Tensor, *, at: int | tuple[int, int]) -> Tensor:
    return np.dsplit(x, at)


# Inserting and deleting. `at` is an index, or the start, stop and step of a slice.

Places = int | tuple[int | None, int | None, int | None]


def _index(at: Places) -> int | slice:
    return at if isinstance(at, int) else slice(*at)


def _length(shape: Shape, axis: int | None) -> int:
    return math.prod(shape) if axis is None else shape[axis]


def _insertions(shape: Shape) -> Iterator[Call]:
    yield call(shape, (), at=math.prod(shape))
    yield call(shape, (2,), at=0)
    if shape:
        yield call(shape, shape[1:], at=-min(shape[0], 1), axis=0)
        count = len(range(shape[-1])[::2])
        yield call(shape, resized(shape, -1, count), at=(None, None, 2), axis=-1)
        yield call(shape, (), at=(None, 0, -3), axis=len(shape) // 2)


def _fits(variables: Sequence[str], call: Call) -> bool:
    """Values of the tensor's dtype, of a few others, and Python numbers that it can hold."""
    own, other = variables
    scalar = "pyfloat" if own in FLOATS else "pyint"
    return other in (own, scalar) or (own, other) in MIXED[::2]


inserting = moving.but(other_dtypes=(*ALL, *SCALARS), admits=_fits)


@inserting(calls=_insertions, types="T,U->T")
def insert(x: Tensor, values: Tensor, *, at: Places, axis: int | None = None) -> Tensor:
    return rearranged(lambda old, new: np.insert(old, _index(at), new, axis), x, values)


def _with_places(draw: Draw) -> list[Array]:
    """The second input gets indices along the axis: unordered, from both ends, and repeated."""
    tensors = draw.tensors()
    length = _length(draw.shapes[0], draw.attrs["axis"])
    low = -length if draw.recipe == "from_end" else 0
    # To insert at `length` is to append.
    high = length + (len(tensors) > 2)
    tensors[1] = draw.rng.integers(low, max(high, 1), draw.shapes[1]).astype(draw.types[1])
    return tensors


def _indexed_insertions(shape: Shape) -> Iterator[Call]:
    yield call(shape, (4,), (4,))
    yield call(shape, (3,), ())
    if shape:
        yield call(shape, (), shape[1:], axis=0)
        yield call(shape, (1,), resized(shape, 0, 2), axis=0)
        yield call(shape, (3,), resized(shape, -1, 3), axis=-1)


_BY_INDEX = ("normal", "from_end", "special", "large")


@inserting(
    calls=_indexed_insertions,
    types="T,int64,U->T",
    inputs=_with_places,
    data=_BY_INDEX,
    # MXNet's time grows with the square of the size.
    bench_shapes=[(100, 100)],
)
def insert_indexed(x: Tensor, at: Tensor, values: Tensor, *, axis: int | None = None) -> Tensor:
    return rearranged(lambda old, new: np.insert(old, at, new, axis), x, values)


def _deletions(shape: Shape) -> Iterator[Call]:
    yield call(shape, at=(1, None, 2))
    if math.prod(shape):
        yield call(shape, at=-1, axis=0 if shape else None)
    if shape and shape[-1]:
        yield call(shape, at=shape[-1] // 2, axis=-1)
    if shape:
        yield call(shape, at=(-2, None, -3), axis=-1)
        yield call(shape, at=(2, 1, None), axis=len(shape) // 2)


@moving(calls=_deletions, bench_shapes=[(100, 100)])
def delete(x: Tensor, *, at: Places, axis: int | None = None) -> Tensor:
    return np.delete(x, _index(at), axis)


def _indexed_deletions(shape: Shape) -> Iterator[Call]:
    for axis, count in ((None, (3,)), (0, ()), (-1, (2,)), (-1, (0,)))[: 4 if shape else 1]:
        if _length(shape, axis):
            yield call(shape, count, axis=axis)


@moving(
    calls=_indexed_deletions,
    types="T,U->T",
    other_dtypes=INDICES,
    indices=("at",),
    inputs=_with_places,
    data=_BY_INDEX,
    bench_shapes=[(100, 100)],
)
def delete_indexed(x: Tensor, at: Tensor, *, axis: int | None = None) -> Tensor:
    return np.delete(x, at, axis)
