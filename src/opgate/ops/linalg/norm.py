"""Norms of vectors and matrices, as `numpy.linalg.norm` defines them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    INDICES,
    Array,
    Axes,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    singular,
)
from opgate.ops import families

_SPECTRAL = (2, -2, "nuc")


def _summed_axes(rank: int, axis: Axes) -> tuple[int, ...]:
    return tuple(range(rank)) if axis is None else (axis,) if isinstance(axis, int) else axis


def _is_spectral(shape: Shape, attrs: Any) -> bool:
    return len(_summed_axes(len(shape), attrs["axis"])) == 2 and attrs["ord"] in _SPECTRAL


def _orders(shape: Shape) -> Iterator[Call]:
    rank = len(shape)
    calls: list[tuple[Any, Axes]] = [(None, None)]
    if rank:
        ends = (None, None) if rank == 1 else (-1, 0)
        orders = (None, 2, 1, 3, 0, -1, math.inf, -math.inf, "-inf", "inf")
        calls += [(order, ends[place % 2]) for place, order in enumerate(orders)]
    if rank > 1:
        pairs = (None, (1, 0)) if rank == 2 else ((-2, -1), (2, 0))
        kinds = (None, "fro", 1, -1, "inf", "-inf", math.inf, *_SPECTRAL)
        calls += [(kind, pairs[place % 2]) for place, kind in enumerate(kinds)]
        calls += [(kind, pairs[1 - place % 2]) for place, kind in enumerate(kinds) if rank == 2]
    for place, (order, axis) in enumerate(calls):
        # Only the norms that are plain sums have a value over no elements.
        axes = _summed_axes(rank, axis)
        sums = order in (None, "fro") or (len(axes) == 1 and order in (0, 1, 2, 3))
        if sums or all(shape[i] for i in axes):
            yield call(shape, ord=order, axis=axis, keepdims=(place + sum(shape)) % 3 == 0)


def _elements(draw: Draw) -> list[Array]:
    shape, dtype, order = draw.shapes[0], draw.types[0], draw.attrs["ord"]
    if _is_spectral(shape, draw.attrs) or dtype not in COMPUTE_FLOATS or order == -1:
        return [draw.tensor(shape, dtype, "normal")]
    return [draw.terms(shape, dtype, draw.attrs["axis"], power=3 if order == 3 else 2)]


def _admits(variables: Sequence[str], call: Call) -> bool:
    return variables[0] in ("float32", "float64") or not _is_spectral(call.shapes[0], call.attrs)


@families.linalg.but(accuracy=carried, dtypes=INDICES + COMPUTE_FLOATS, types="T->real")(
    calls=_orders,
    inputs=_elements,
    admits=_admits,
    data=("normal", "exact", "inf", "nan"),
    extra_shapes=[(), (7,), (4097,)],
)
def linalg_norm(x: Tensor, *, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Libraries spell an infinite order as a number or as a word, so here it may be either."""
    ord = float(ord) if ord in ("inf", "-inf") else ord
    axes, size = _summed_axes(x.ndim, axis), np.abs(x)
    if ord in (None, "fro") or (ord == 2 and len(axes) == 1):
        norm = np.sqrt(np.sum(x * x, axes))
    elif len(axes) == 2:
        norm = _of_matrices(np.moveaxis(x, axes, (-2, -1)), ord)
    elif math.isinf(ord):
        norm = (np.max if ord > 0 else np.min)(size, axes)
    elif ord in (0, 1):
        norm = np.sum(size if ord else x != 0, axes)
    else:
        norm = np.sum(size**ord, axes) ** (1 / ord)
    return np.expand_dims(norm, axes) if keepdims else norm


def _of_matrices(x: Tensor, order: Any) -> Tensor:
    if order == "nuc":
        return np.sum(singular(x)[1], -1)
    sizes = singular(x)[1] if abs(order) == 2 else np.sum(np.abs(x), -2 if abs(order) == 1 else -1)
    return (np.max if order > 0 else np.min)(sizes, -1)
