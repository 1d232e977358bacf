"""Gathering and scattering along one axis: each index stands for one element, in its own line.

The indices have the rank of x. On the other axes they may be shorter, and then reach only x's first
lines. With `broadcast`, a length of 1 there stands for all of x's lines, as in NumPy.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opgate.api import (
    ACCUMULATING,
    ALL,
    AT_KINKS,
    COMPUTE_FLOATS,
    FLOATS,
    INDICES,
    NUMBERS,
    SELECTING,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    dtypes,
    exact,
    identical,
    rearranged,
    single_axes,
)
from opgate.ops import families
from opgate.ops.indexing.gathering import source, whole
from opgate.ops.reduction.totals import factors_along
from opgate.ops.sizes import LONG


def _with(shape: Shape, axis: int, length: int) -> Shape:
    return tuple(length if i == axis % len(shape) else size for i, size in enumerate(shape))


def _reached(x: Shape, indices: Shape, axis: int, broadcast: bool) -> Shape:
    """The shape of what is read or written."""
    return _with(x, axis, indices[axis]) if broadcast else indices


def _flat_places(x: Shape, indices: Tensor, axis: int, broadcast: bool) -> Array:
    """Where each index points in the flattened x. A negative one counts from the end."""
    places = list(np.indices(_reached(x, indices.shape, axis, broadcast), sparse=True))
    places[axis] = whole(indices) % max(x[axis], 1)
    return np.asarray(sum(place * math.prod(x[i + 1 :]) for i, place in enumerate(places)))


def _impossible(
    x: Shape, indices: Shape, values: Shape | None = None, *, axis: int, broadcast: bool, **_: Any
) -> Iterator[str]:
    if len(indices) != len(x):
        yield f"the indices have rank {len(indices)}, and x has rank {len(x)}"
    elif not -len(x) <= axis < len(x):
        yield f"x has no axis {axis}"
    else:
        for given, size in zip(_with(indices, axis, x[axis]), x, strict=True):
            if given not in (1, size) if broadcast else given > size:
                yield f"off the axis, the indices have a length of {given} where x has {size}"
        reached = _reached(x, indices, axis, broadcast)
        if math.prod(reached) and not x[axis]:
            yield "no index can point into an axis of length 0"
        if values not in (None, reached):
            yield f"the values must have the shape {reached}"


def _forms(shape: Shape, counts: Callable[[int], tuple[int, int]]) -> Iterator[Call]:
    """`counts` takes the length of an axis, and gives a large and a small number of indices."""
    for place, axis in enumerate(single_axes(len(shape))):
        many, few = counts(shape[axis]) if shape[axis] else (0, 0)
        yield call(shape, _with(shape, axis, many), axis=axis)
        if len(shape) > 1 and place == 0:
            yield call(shape, _with((1,) * len(shape), axis, many), axis=axis, broadcast=True)
        elif len(shape) > 1:
            shorter = tuple(size - size // 3 for size in shape)
            yield call(shape, _with(shorter, axis, few), axis=axis)


def _repeating(length: int) -> tuple[int, int]:
    """A short axis is hit many times over. A long one would only make the case large."""
    return (8 * length + 1 if length < 8 else min(length + 3, 300)), 3


def _with_values(form: Call, **attrs: Any) -> Call:
    axis, broadcast = form.attrs["axis"], form.attrs.get("broadcast", False)
    x, indices = form.shapes
    return call(x, indices, _reached(x, indices, axis, broadcast), **form.attrs, **attrs)


def _signed(draw: Draw, indices: Array) -> Array:
    if draw.recipe != "from_the_end":
        return indices
    length = draw.shapes[0][draw.attrs["axis"]]
    return np.where(draw.rng.random(indices.shape) < 0.7, indices - length, indices)


def _crowded(draw: Draw) -> Array:
    """Half of the indices are the same one, so that parallel writes collide."""
    length, shape = draw.shapes[0][draw.attrs["axis"]], draw.shapes[1]
    indices = draw.indices(shape, "int64", length)
    return _signed(draw, np.where(draw.rng.random(shape) < 0.5, length - 1, indices))


along_axis = families.indexing.but(
    accuracy=identical,
    dtypes=ALL,
    other_dtypes=INDICES,
    types="T,U,T->T",
    indices=("indices",),
    optional=("broadcast",),
    impossible=_impossible,
    admits=lambda types, _: types[1] == "int64" or types[0] in ("int8", "float16", "float32"),
    data=("normal", "special", "large", "from_the_end"),
    shapes=[(3, 5), (1,), (0, 3), (2, 3, 4), (21, 33)],
    long=[(LONG,)],
    bench_shapes=[(1024, 1024), (10000, 100)],
)


@along_axis(
    types="T,U->T",
    calls=lambda shape: _forms(shape, _repeating),
    inputs=lambda draw: [source(draw), _crowded(draw)],
    gradient_data=("normal", "from_the_end"),
)
def take_along_axis(
    x: Tensor, indices: Tensor, *, axis: int = -1, broadcast: bool = False
) -> Tensor:
    """Also called gather: out[i, j] = x[i, indices[i, j]], for axis 1. Off the axis, the indices
    may be shorter than x or, with `broadcast`, have length 1 and serve every line."""
    return np.ravel(x)[_flat_places(x.shape, indices, axis, broadcast)]


def _apart(draw: Draw) -> list[Array]:
    (shape, wanted, values), axis, dtype = draw.shapes, draw.attrs["axis"], draw.types[0]
    orders = np.argsort(draw.rng.random(_with(wanted, axis, shape[axis])), axis)
    indices = np.take(orders, np.arange(wanted[axis]), axis)
    return [draw.tensor(shape, dtype), _signed(draw, indices), draw.tensor(values, dtype)]


def _impossible_apart(
    x: Shape, indices: Shape, values: Shape, *, axis: int, broadcast: bool
) -> Iterator[str]:
    if reasons := list(_impossible(x, indices, values, axis=axis, broadcast=broadcast)):
        yield from reasons
    elif indices[axis] > x[axis]:
        yield f"{indices[axis]} different indices cannot point into {x[axis]} places"


@along_axis(
    calls=lambda shape: map(_with_values, _forms(shape, lambda n: (n - n // 3, 1))),
    inputs=_apart,
    impossible=_impossible_apart,
)
def put_along_axis(
    x: Tensor, indices: Tensor, values: Tensor, *, axis: int = -1, broadcast: bool = False
) -> Tensor:
    """Also called scatter: x, with values where take_along_axis would read. No index repeats."""

    def put(x: Array, values: Array) -> Array:
        result = x.copy()
        result.flat[_flat_places(x.shape, indices, axis, broadcast)] = values
        return result

    return rearranged(put, x, values)


def _scattered(
    reduce: Callable[..., Tensor], x: Tensor, places: Array, values: Tensor, include_self: bool
) -> Tensor:
    """Reduce the terms of each place. Places with equally many terms make one table."""
    own = np.arange(x.size)
    own = own if include_self else np.setdiff1d(own, places)
    terms = np.concatenate([np.ravel(x)[own], np.ravel(values)])
    places = np.concatenate([own, np.ravel(places)])
    counts = np.bincount(places, minlength=x.size)
    order = np.lexsort((places, counts[places]))
    tables = [order[counts[places[order]] == n].reshape(-1, n) for n in np.unique(counts)]
    if not tables:
        return x
    results = np.concatenate([reduce(terms[table], 1) for table in tables])
    return np.reshape(
        results[np.argsort(places[np.concatenate([t[:, 0] for t in tables])])], x.shape
    )


# One place gets more terms than bfloat16 or float16 can count, in this shape.
_THRONGED, _THRONG = (2, 2), 3001


def _reducing(shape: Shape) -> Iterator[Call]:
    if shape == _THRONGED:
        forms = list(_forms(shape, lambda length: (_THRONG, _THRONG)))[:2]
        yield from (_with_values(form, include_self=own) for form in forms for own in (True, False))
        return
    for place, form in enumerate(_forms(shape, _repeating)):
        yield _with_values(form)
        if len(shape) == 1 or (len(shape) == 2 and place % 2):
            yield _with_values(form, include_self=False)


def _operands(lines: Callable[[Draw, Shape, int], Array]) -> Callable[[Draw], list[Array]]:
    """x and the values are cut from one tensor, in which any part of a line can be reduced."""

    def inputs(draw: Draw) -> list[Array]:
        (shape, _, reached), axis = draw.shapes, draw.attrs["axis"]
        joined = lines(draw, _with(shape, axis, shape[axis] + reached[axis]), axis)
        values, x = np.split(joined, [reached[axis]], axis)
        return [x.copy(), _crowded(draw), values[tuple(map(slice, reached))].copy()]

    return inputs


def _any_values(draw: Draw, shape: Shape, axis: int) -> Array:
    return draw.tensor(shape, draw.types[0])


def _summands(draw: Draw, shape: Shape, axis: int) -> Array:
    dtype = draw.types[0]
    if draw.recipe == "exact" and dtype in ("float32", "float64"):
        # These hold the total of a whole line, so no term need be zero.
        return dtypes.convert(draw.rng.choice([-1, 1, 2, 3], shape), dtype)
    return draw.terms(shape, dtype, axis)


scatter = along_axis.but(
    accuracy=carried,
    dtypes=[dtype for dtype in NUMBERS if dtype in COMPUTE_FLOATS or dtype not in FLOATS],
    optional=("broadcast", "include_self"),
    calls=_reducing,
    extra_shapes=[_THRONGED],
    inputs=_operands(_summands),
    data=(*ACCUMULATING, "from_the_end"),
)
extreme = scatter.but(
    accuracy=exact,
    inputs=_operands(_any_values),
    data=SELECTING,
    gradient_data=AT_KINKS,
)


def _reducer(name: str, reduce: Callable[..., Tensor], what: str) -> Callable[..., Tensor]:
    def reference(
        x: Tensor,
        indices: Tensor,
        values: Tensor,
        *,
        axis: int = -1,
        include_self: bool = True,
        broadcast: bool = False,
    ) -> Tensor:
        places = _flat_places(x.shape, indices, axis, broadcast)
        return _scattered(reduce, x, places, values, include_self)

    reference.__name__ = name
    reference.__doc__ = (
        f"As put_along_axis, but indices repeat, and a place gets the {what} of its values and,"
        " with `include_self`, of x's own element. A place that no index names keeps that element."
    )
    return reference


scatter_add = scatter()(_reducer("scatter_add", np.sum, "sum"))
scatter_mean = scatter(dtypes=COMPUTE_FLOATS)(_reducer("scatter_mean", np.mean, "mean"))
scatter_max = extreme()(_reducer("scatter_max", np.max, "largest"))
scatter_min = extreme()(_reducer("scatter_min", np.min, "smallest"))
scatter_prod = scatter(
    inputs=_operands(lambda draw, shape, axis: factors_along(draw, shape, (axis % len(shape),))),
    data=("normal", "exact", "zeros", "inf", "nan", "large"),
    gradient_data=("normal", "zeros"),
)(_reducer("scatter_prod", np.prod, "product"))
