"""Operators that only rearrange their input."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opgate.data.draw import Draw
from opgate.dtypes import ALL, Array, Shape
from opgate.oracle.accuracy import identical
from opgate.spec.calls import single_axes
from opgate.spec.operator import Family, Form, Tensor, form

rearranging = Family(
    "shape",
    accuracy=identical,
    dtypes=ALL,
    exhaustive=True,
    recipes=("normal", "wide", "special", "large"),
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


def _mostly_alike(variables: Sequence[str], call: Form) -> bool:
    return variables[0] == variables[1] or tuple(variables) in MIXED


# The second input lends only its shape, so its dtype is free and its gradient is zero.
shaped_like = moving.but(types="T,U->T", other_dtypes=ALL, admits=_mostly_alike)


def two_axes(rank: int) -> list[tuple[int, int]]:
    """Pairs of different axes, in both orders and counted from both ends."""
    return [(0, 1), (-1, 0), (-2, -1), (2, 1)][: 0 if rank < 2 else 2 if rank == 2 else 4]


def _new_shapes(shape: Shape) -> Iterator[Form]:
    yield form(shape, shape=(*reversed(shape), 1))
    if math.prod(shape):
        yield form(shape, shape=(-1, *shape[2:]))
    if math.prod(shape) == 1:
        yield form(shape, shape=())


@rearranging(forms=_new_shapes)
def reshape(x: Tensor, *, shape: Shape) -> Tensor:
    return np.reshape(x, shape)


def _new_axes(shape: Shape) -> Iterator[Form]:
    return (form(shape, axis=axis) for axis in single_axes(len(shape) + 1))


@rearranging(forms=_new_axes)
def expand_dims(x: Tensor, *, axis: int) -> Tensor:
    return np.expand_dims(x, axis)


def _permutations(shape: Shape) -> Iterator[Form]:
    rank = len(shape)
    yield form(shape)
    if rank > 1:
        # A rotation is not its own inverse, so it tells a permutation from its inverse.
        yield form(shape, axes=(*range(1, rank), 0))
        yield form(shape, axes=(*range(rank - 2), -1, -2))
    if rank > 2:
        yield form(shape, axes=(1, 0, *range(2, rank)))


@rearranging(forms=_permutations)
def transpose(x: Tensor, *, axes: tuple[int, ...] | None = None) -> Tensor:
    return np.transpose(x, axes)


def _repetitions(shape: Shape) -> Iterator[Form]:
    yield form(shape, reps=(3,))
    yield form(shape, reps=(2, *[1] * len(shape)))
    if len(shape) > 1:
        yield form(shape, reps=(3, *[1] * (len(shape) - 2), 2))
    if len(shape) == 2:
        yield form(shape, reps=(2, 0))


@rearranging(forms=_repetitions)
def tile(x: Tensor, *, reps: tuple[int, ...]) -> Tensor:
    return np.tile(x, reps)


# Reshaping


def _regroupings(shape: Shape) -> Iterator[Form]:
    if not shape or not math.prod(shape):
        yield form(shape, steps=("rest", 1))
        return
    yield form(shape, steps=("keep", "infer"))
    yield form(shape, steps=("infer", "keep"), from_right=True)
    yield form(shape, steps=((1, "infer"), "rest"))
    yield form(shape, steps=("rest", ("infer", 1)), from_right=True)
    if len(shape) > 1:
        yield form(shape, steps=("merge", "rest", 1))
        yield form(shape, steps=("rest", "merge"), from_right=True)
    if shape[1:2] == (1,):
        yield form(shape, steps=("keep", "drop", "rest"))
    if shape[2:3] == (4,):
        yield form(shape, steps=("merge", (2, "infer"), "merge"))


@moving(forms=_regroupings)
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


def _models(shape: Shape) -> Iterator[Form]:
    yield form(shape, (*reversed(shape), 1))
    if math.prod(shape) == 1:
        yield form(shape, ())
    if len(shape) > 1:
        yield form(shape, (2, shape[0] * shape[1], 3), span=(0, 2), like_span=(1, 2))
        yield form(shape, (2, 1, shape[-1]), span=(-1, None), like_span=(-2, None))


@shaped_like(forms=_models)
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


@moving(forms=lambda shape: [form(shape)] if shape else [])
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


measuring = moving.but(types="T->int64", recipes=("normal",), differentiable=False)


@measuring()
def shape_of(x: Tensor) -> Tensor:
    return np.array(x.shape, np.int64)


@measuring()
def size_of(x: Tensor) -> Tensor:
    return np.array([x.size])
