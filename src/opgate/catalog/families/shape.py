"""Operators that only rearrange their input."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.catalog.accuracy import identical
from opgate.catalog.forms import single_axes
from opgate.catalog.operator import Family, Form, Tensor, form
from opgate.dtypes import ALL, Shape

rearranging = Family(
    "shape",
    accuracy=identical,
    dtypes=ALL,
    exhaustive=True,
    recipes=("normal", "wide", "special", "large"),
)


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
