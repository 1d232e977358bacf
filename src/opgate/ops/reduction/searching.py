"""Binary search in sorted lines. NaN counts as larger than every number."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.api import NUMBERS, Array, Call, Draw, Shape, Tensor, call, dtypes, exact
from opgate.ops import families
from opgate.ops.sizes import LONG_VECTOR


def _searches(shape: Shape) -> Iterator[Call]:
    if shape:
        wanted = (*shape[:-1], 37) if len(shape) > 1 else (3, 11)
        yield from (call(shape, wanted, side=side) for side in ("left", "right"))
        yield call(shape, wanted, shape, side="right" if len(shape) % 2 else "left")
    if len(shape) == 1:
        yield call(shape, (), side="right")


def _impossible(a: Shape, v: Shape, sorter: Shape | None = None, *, side: str) -> Iterator[str]:
    if not a:
        yield "a has rank 0, so it has no line to search"
    if len(a) > 1 and a[:-1] != v[:-1]:
        yield f"a has {a[:-1]} lines, and v has {v[:-1]}"
    if sorter not in (None, a):
        yield "sorter must have the shape of a"
    if side not in ("left", "right"):
        yield "side is left or right"


def _lines_and_values(draw: Draw) -> list[Array]:
    """Half of the values are in their line, where the two sides differ."""
    (shape, wanted, *sorter), dtype = draw.shapes, draw.types[0]
    a, v = (dtypes.widened(draw.tensor(one, dtype)) for one in (shape, wanted))
    if a.size and v.size:
        lines = a.reshape(-1, shape[-1])
        places = draw.rng.integers(0, shape[-1], (len(lines), v.size // len(lines)))
        present = np.take_along_axis(lines, places, 1).reshape(wanted)
        v = np.where(draw.rng.random(wanted) < 0.5, present, v)
    return [a, v, np.argsort(a)] if sorter else [np.sort(a), v]


@families.sorting(
    accuracy=exact,
    dtypes=NUMBERS,
    types="T,T,int64->int64",
    optional=("sorter",),
    differentiable=False,
    calls=_searches,
    impossible=_impossible,
    inputs=_lines_and_values,
    data=("normal", "ties", "wide", "inf", "nan", "large"),
    shapes=[(3, 9), (1,), (0,), (64,), (2, 3, 5), (2, 1025)],
    long=LONG_VECTOR,
    any_order=False,
)
def searchsorted(a: Tensor, v: Tensor, sorter: Tensor = None, *, side: str = "left") -> Tensor:
    """Where each value would go in the sorted last axis of a: left or right of its equals. With a
    vector it is also called bucketize. `sorter` has the order of an `a` that is not sorted."""
    if sorter is not None and sorter.shape != a.shape:
        raise ValueError("the sorter has another shape")
    a = a if sorter is None else np.take_along_axis(a, sorter, -1)
    count = math.prod(a.shape[:-1])
    pairs = zip(
        a.reshape(count, a.shape[-1]), v.reshape(count, v.size // max(count, 1)), strict=True
    )
    right = side == "right"
    found = [np.searchsorted(line, values, "right" if right else "left") for line, values in pairs]
    return np.array(found, np.int64).reshape(v.shape)
