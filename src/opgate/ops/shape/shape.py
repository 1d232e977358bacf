"""Operators that only rearrange their input."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opgate.api import (
    ALL,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    identical,
    past,
    repeated_rows,
    single_axes,
)
from opgate.ops import families
from opgate.ops.sizes import DEEP, HALF_AND_SINGLE, LONG_AXES, RANK_6, RANK_7

rearranging = families.shape.but(
    accuracy=identical,
    dtypes=ALL,
    exhaustive=True,
    data=("normal", "wide", "special", "large"),
)


def _true_at_the_end(draw: Draw) -> list[Array]:
    """A short bool tensor, or the one element taken from its end, could otherwise be all False."""
    tensors = draw.tensors()
    for x in tensors:
        if x.dtype == bool and x.size:
            x.flat[-1] = True
    return tensors


moving = rearranging.but(exhaustive=False, inputs=_true_at_the_end)

MIXED = (("float32", "int32"), ("int32", "int64"), ("float64", "float32"), ("float16", "float32"))


def _mostly_alike(variables: Sequence[str], call: Call) -> bool:
    return variables[0] == variables[1] or tuple(variables) in MIXED


# The second input lends only its shape, so its dtype is free and its gradient is zero.
shaped_like = moving.but(types="T,U->T", other_dtypes=ALL, admits=_mostly_alike)


def two_axes(rank: int) -> list[tuple[int, int]]:
    """Pairs of different axes, in both orders and counted from both ends."""
    return [(0, 1), (-1, 0), (-2, -1), (2, 1)][: 0 if rank < 2 else 2 if rank == 2 else 4]


def _new_shapes(shape: Shape) -> Iterator[Call]:
    yield call(shape, shape=(*reversed(shape), 1))
    if math.prod(shape):
        yield call(shape, shape=(-1, *shape[2:]))
    if math.prod(shape) == 1:
        yield call(shape, shape=())


@rearranging(
    calls=_new_shapes,
    long=LONG_AXES,
    model_sizes={HALF_AND_SINGLE: [call((64, 128, 1024), shape=(8192, 1024))]},
    large=[repeated_rows("int8", call(past(32, 16), shape=(-1, 2, 8)))],
)
def reshape(x: Tensor, *, shape: Shape) -> Tensor:
    return np.reshape(x, shape)


def _new_axes(shape: Shape) -> Iterator[Call]:
    return (call(shape, axis=axis) for axis in single_axes(len(shape) + 1))


@rearranging(
    calls=_new_axes,
    long=LONG_AXES,
    model_sizes={HALF_AND_SINGLE: [call(DEEP, axis=axis) for axis in (1, 2)]},
)
def expand_dims(x: Tensor, *, axis: int) -> Tensor:
    return np.expand_dims(x, axis)


def _permutations(shape: Shape) -> Iterator[Call]:
    rank = len(shape)
    yield call(shape)
    if rank > 1:
        # A rotation is not its own inverse, so it tells a permutation from its inverse.
        yield call(shape, axes=(*range(1, rank), 0))
        yield call(shape, axes=(*range(rank - 2), -1, -2))
    if rank > 2:
        yield call(shape, axes=(1, 0, *range(2, rank)))


@rearranging(
    calls=_permutations,
    extra_shapes=RANK_6,
    long=LONG_AXES,
    model_sizes={HALF_AND_SINGLE: [call((8, 24, 38, 38), axes=(0, 2, 1, 3))]},
    large=[repeated_rows("int8", call(past(31, 4)), axis=1)],
)
def transpose(x: Tensor, *, axes: tuple[int, ...] | None = None) -> Tensor:
    return np.transpose(x, axes)


def _repetitions(shape: Shape) -> Iterator[Call]:
    yield call(shape, reps=(3,))
    yield call(shape, reps=(2, *[1] * len(shape)))
    if len(shape) > 1:
        yield call(shape, reps=(3, *[1] * (len(shape) - 2), 2))
    if len(shape) == 2:
        yield call(shape, reps=(2, 0))


@rearranging(
    calls=_repetitions,
    extra_shapes=RANK_7,
    long=LONG_AXES,
    model_sizes={HALF_AND_SINGLE: [call((1024, 4096), reps=(3,))]},
    large=[repeated_rows("int8", call(past(27, 64), reps=(1, 16)))],
)
def tile(x: Tensor, *, reps: tuple[int, ...]) -> Tensor:
    return np.tile(x, reps)


# Reshaping


def _regroupings(shape: Shape) -> Iterator[Call]:
    if not shape or not math.prod(shape):
        yield call(shape, steps=("rest", 1))
        return
    yield call(shape, steps=("keep", "infer"))
    yield call(shape, steps=("infer", "keep"), from_right=True)
    yield call(shape, steps=((1, "infer"), "rest"))
    yield call(shape, steps=("rest", ("infer", 1)), from_right=True)
    if len(shape) > 1:
        yield call(shape, steps=("merge", "rest", 1))
        yield call(shape, steps=("rest", "merge"), from_right=True)
    if shape[1:2] == (1,):
        yield call(shape, steps=("keep", "drop", "rest"))
    if shape[2:3] == (4,):
        yield call(shape, steps=("merge", (2, "infer"), "merge"))


@moving(calls=_regroupings)
def regroup(x: Tensor, *, steps: tuple[Any, ...], from_right: bool = False) -> Tensor:
    """A reshape whose steps each use up the next axes of the input.

    A step is a size, "infer", "keep", "drop" (an axis of size 1), "merge" (two axes), "rest",
    or a pair of sizes to split an axis into, of which one may be "infer".
    """
    way = -1 if from_right else 1
    left, sizes = list(x.shape[::way]), []
    for step in steps[::way]:
        used = {"merge": 2, "rest": len(left)}.get(step, 1)
        axes, left = left[:used], left[used:]
        if step in ("keep", "rest"):
            sizes += axes
        elif step == "merge":
            sizes.append(math.prod(axes))
        elif isinstance(step, tuple):
            given = math.prod(size for size in step if size != "infer")
            sizes += [axes[0] // given if size == "infer" else size for size in step[::way]]
        elif step != "drop":
            sizes.append(-1 if step == "infer" else step)
    return np.reshape(x, sizes[::way])


def _models(shape: Shape) -> Iterator[Call]:
    yield call(shape, (*reversed(shape), 1))
    if math.prod(shape) == 1:
        yield call(shape, ())
    if len(shape) > 1:
        yield call(shape, (2, shape[0] * shape[1], 3), span=(0, 2), like_span=(1, 2))
        yield call(shape, (2, 1, shape[-1]), span=(-1, None), like_span=(-2, None))


@shaped_like(calls=_models)
def reshape_like(
    x: Tensor,
    like: Tensor,
    *,
    span: tuple[int | None, int | None] = (None, None),
    like_span: tuple[int | None, int | None] = (None, None),
) -> Tensor:
    """The axes of `x` in `span` are replaced by those of `like` in `like_span`."""
    shape = list(x.shape)
    shape[slice(*span)] = like.shape[slice(*like_span)]
    return np.reshape(x, shape)


@moving()
def ravel(x: Tensor) -> Tensor:
    return np.ravel(x)


@moving(calls=lambda shape: [call(shape)] if shape else [])
def batch_flatten(x: Tensor) -> Tensor:
    return np.reshape(x, (x.shape[0], math.prod(x.shape[1:])))


@moving()
def atleast_1d(x: Tensor) -> Tensor:
    return np.atleast_1d(x)


@moving()
def atleast_2d(x: Tensor) -> Tensor:
    return np.atleast_2d(x)


@moving()
def atleast_3d(x: Tensor) -> Tensor:
    return np.atleast_3d(x)


@moving()
def copy(x: Tensor) -> Tensor:
    return np.copy(x)


measuring = moving.but(types="T->int64", data=("normal",), differentiable=False)


@measuring()
def shape_of(x: Tensor) -> Tensor:
    return np.array(x.shape, np.int64)


@measuring()
def size_of(x: Tensor) -> Tensor:
    return np.array([x.size])
