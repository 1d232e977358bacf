"""Operators that read or write elements at given indices, and convert between kinds of index."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from opgate.api import (
    ALL,
    INDICES,
    SCATTERED_ROWS,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    dtypes,
    exact,
    identical,
    past,
    plain,
    rearranged,
    repeated_rows,
    scattered_rows,
    single_axes,
)
from opgate.ops import families

gathering = families.indexing.but(
    accuracy=identical,
    dtypes=ALL,
    other_dtypes=(*INDICES, "float32"),
    # One dtype of data is enough for the indices that few libraries take.
    admits=lambda variables, call: variables[1] in INDICES or variables[0] == "float32",
    types="T,U->T",
    indices=("indices",),
    data=("normal", "special", "large", "outside"),
    gradient_data=("normal", "outside"),
)


def places(draw: Draw, length: int, shape: Shape, dtype: str, mode: str = "raise") -> Array:
    """Indices into an axis, its last among them. `outside` ones count from the end, or miss."""
    reach = min(length, 127) if dtype == "int8" else length
    found = draw.indices(shape, "int64", reach)
    if draw.recipe == "outside":
        beyond = [-1, -reach]
        if mode != "raise" and reach < 50:
            beyond += [reach, -reach - 1, 2 * reach + 1, -2 * reach]
        found = np.where(draw.rng.random(shape) < 0.7, draw.rng.choice(beyond, shape), found)
    elif draw.recipe == "large" and mode != "raise" and dtype == "int64":
        found = found + draw.rng.choice([0, 1 << 32, -1 << 32], shape)
    return dtypes.convert(found, dtype)


def source(draw: Draw) -> Array:
    """The tensor to read from. A few bools may all be false, so the last, much read, is true."""
    x = draw.tensor(draw.shapes[0], draw.types[0])
    if x.dtype == bool:
        x.reshape(-1)[-1:] = True
    return x


def whole(indices: Tensor) -> Array:
    return np.asarray(plain(indices)).astype(np.int64)


def _within(indices: Tensor, length: int, mode: str) -> Array:
    found = whole(indices)
    if mode == "raise" and ((found >= length) | (found < -length)).any():
        raise IndexError("an index lies outside the axis")
    return np.asarray(np.clip(found, 0, length - 1) if mode == "clip" else found % max(length, 1))


def _takings(shape: Shape) -> Iterator[Call]:
    modes = ("raise", "clip", "wrap")
    calls: list[tuple[int | None, str]] = list(product(single_axes(len(shape)), modes))
    if len(shape) != 1:
        calls.append((None, modes[sum(shape) % 3]))
    index_shapes: list[Shape] = [(4,), (2, 3), (), (9,), (1,)]
    for place, (axis, mode) in enumerate(calls):
        length = math.prod(shape) if axis is None else shape[axis]
        wanted = index_shapes[(place + len(shape)) % len(index_shapes)]
        if length or mode == "raise":
            yield call(shape, wanted if length else (0,), axis=axis, mode=mode)
    if len(shape) == 2 and all(shape):
        yield call(shape, (2, 0), axis=0, mode="clip")


def _taken(draw: Draw) -> list[Array]:
    (shape, wanted), axis = draw.shapes, draw.attrs["axis"]
    length = math.prod(shape) if axis is None else shape[axis]
    indices = places(draw, length, wanted, draw.types[1], draw.attrs["mode"])
    return [source(draw), indices]


@gathering(
    other_dtypes=("int8", *INDICES, "float32"),
    calls=_takings,
    inputs=_taken,
    large=[
        scattered_rows("int8+int64", call(past(32), (SCATTERED_ROWS,), axis=0)),
        repeated_rows("int8+int32", call(past(32, 128), (4,), axis=1)),
    ],
)
def take(x: Tensor, indices: Tensor, *, axis: int | None = None, mode: str = "raise") -> Tensor:
    """Also called gather and index_select. Under `raise`, indices lie in [-length, length)."""
    # NumPy's own `wrap` subtracts in a loop, which takes seconds on a large index.
    return np.take(x, _within(indices, x.size if axis is None else x.shape[axis], mode), axis)


def _picks(shape: Shape) -> Iterator[Call]:
    for place, axis in enumerate(single_axes(len(shape))):
        rest = tuple(np.delete(shape, axis).tolist())
        for turn, mode in enumerate(("clip", "wrap") if shape[axis] else ()):
            yield call(shape, rest, axis=axis, keepdims=(place + turn) % 2 == 1, mode=mode)


@gathering(calls=_picks, inputs=_taken)
def pick(
    x: Tensor, indices: Tensor, *, axis: int = -1, keepdims: bool = False, mode: str = "clip"
) -> Tensor:
    """One element of each line along the axis. The indices have the shape of the other axes."""
    chosen = np.expand_dims(_within(indices, x.shape[axis], mode), axis)
    picked = np.take_along_axis(x, chosen, axis)
    return picked if keepdims else np.squeeze(picked, axis)


def _rows(shape: Shape, vectors: int) -> Iterator[Call]:
    if shape and shape[-1]:
        rows = math.prod(shape[:-1])
        yield call((rows, shape[-1]), *[(rows,)] * vectors)


def _row_places(draw: Draw) -> list[Array]:
    rows, length = draw.shapes[0]
    return [*draw.tensors()[:-1], places(draw, length, (rows,), draw.variables[1])]


per_row = gathering.but(
    inputs=_row_places, data=("normal", "special", "large"), gradient_data=("normal",)
)


@per_row(other_dtypes=("int32",), calls=lambda shape: _rows(shape, 1))
def take_per_row(x: Tensor, indices: Tensor) -> Tensor:
    return x[np.arange(len(x)), whole(indices)]


@per_row(
    other_dtypes=("int32", "float32"),
    # Indices are floats only where a graph has one dtype throughout.
    admits=lambda variables, call: variables.count("float32") != 1,
    types="T,T,U->T",
    calls=lambda shape: _rows(shape, 2),
)
def put_per_row(x: Tensor, values: Tensor, indices: Tensor) -> Tensor:
    """x, with x[i, indices[i]] = values[i]."""
    chosen = whole(indices)[:, None] == np.arange(x.shape[1])
    return np.where(chosen, values[:, None], x)


def _gatherings(shape: Shape) -> Iterator[Call]:
    rank = len(shape)
    if not all(shape):
        yield call(shape, (1, 0))
    elif rank:
        yield call(shape, (rank, 6))
        yield call(shape, (1, 2, 3))
        if rank == 3:
            yield call(shape, (rank,))
        yield call(shape, (4, 1, max(rank - 1, 1)), index_axis=-1)
        if rank == 2:
            yield call(shape, (0, 2), index_axis=-1)


def _coordinates(draw: Draw) -> list[Array]:
    (shape, wanted), axis = draw.shapes, draw.attrs["index_axis"]
    points = tuple(np.delete(wanted, axis).tolist())
    each = [places(draw, length, points, draw.types[1]) for length in shape[: wanted[axis]]]
    return [source(draw), np.ascontiguousarray(np.stack(each, axis))]


@gathering(
    calls=_gatherings,
    inputs=_coordinates,
    large=[scattered_rows("int8+int64", call(past(32), (1, SCATTERED_ROWS)))],
)
def gather_nd(x: Tensor, indices: Tensor, *, index_axis: int = 0) -> Tensor:
    """Along `index_axis`, the first or the last, lie coordinates for x's leading axes."""
    return x[tuple(np.moveaxis(whole(indices), index_axis, 0))]


def _scatterings(shape: Shape) -> Iterator[Call]:
    for depth in sorted({1, len(shape)}) if shape else ():
        room = math.prod(shape[:depth])
        for points in [(min(room, 5),), *([(2, 3)] if room >= 6 else [(0,)] if room else [])]:
            yield call((*points, *shape[depth:]), (depth, *points), shape=shape)


def _distinct_coordinates(draw: Draw) -> list[Array]:
    shape, (depth, *points) = draw.shapes
    leading = draw.attrs["shape"][:depth]
    chosen = draw.rng.permutation(math.prod(leading))[: math.prod(points)]
    indices = np.argwhere(np.ones(leading))[chosen].T.reshape(depth, *points)
    return [draw.tensor(shape, draw.types[0]), dtypes.convert(indices, draw.types[1])]


@per_row(calls=_scatterings, inputs=_distinct_coordinates)
def scatter_nd(x: Tensor, indices: Tensor, *, shape: Shape) -> Tensor:
    """Zeros, but for the places that gather_nd would read x from. No place is named twice."""

    def scatter(array: Array) -> Array:
        result = np.zeros(shape, array.dtype)
        result[tuple(whole(indices))] = array
        return result

    return rearranged(scatter, x)


# The last two need flat indices past 2^24 and 2^32.
_SPACES: list[Shape] = [(7,), (3, 1, 5), (-1, 6), (2, 3, 2, 3, 2, 3), (40009, 50021), (70001,) * 3]
_COUNTS_TO = {"int8": 1 << 7, "int32": 1 << 31, "float32": 1 << 24, "float64": 1 << 53}
_UNBOUNDED = 11  # how far indices go along an extent of -1


def _extents(shape: Shape) -> Shape:
    return tuple(_UNBOUNDED if extent == -1 else extent for extent in shape)


def _holds_every_index(variables: Sequence[str], call: Call) -> bool:
    return math.prod(_extents(call.attrs["shape"])) <= _COUNTS_TO.get(variables[0], 1 << 63)


def _flat_places(draw: Draw, shape: Shape) -> Array:
    return places(draw, math.prod(_extents(draw.attrs["shape"])), shape, draw.types[0])


def _places_by_axis(draw: Draw) -> list[Array]:
    flat = whole(_flat_places(draw, draw.shapes[0][1:]))
    by_axis = np.stack(np.unravel_index(flat, _extents(draw.attrs["shape"])))
    return [dtypes.convert(by_axis, draw.types[0])]


converting = families.indexing.but(
    accuracy=exact,
    dtypes=("int8", *INDICES, "float32", "float64"),
    indices=("indices",),
    admits=_holds_every_index,
    data=("normal",),
)


def _batches(shape: Shape) -> Iterator[tuple[Shape, Shape]]:
    """A vector of indices meets every space. Other ranks need only one."""
    yield from product([(math.prod(shape),)], _SPACES)
    if len(shape) in (0, 3):
        yield shape, _SPACES[1]


@converting(
    calls=lambda shape: (call((len(space), *one), shape=space) for one, space in _batches(shape)),
    inputs=_places_by_axis,
)
def ravel_multi_index(indices: Tensor, *, shape: Shape) -> Tensor:
    """Coordinates, along the first axis, as flat indices. The first extent may be -1: any."""
    return sum(index * math.prod(shape[axis + 1 :]) for axis, index in enumerate(whole(indices)))


@converting(
    calls=lambda shape: (call(one, shape=space) for one, space in _batches(shape)),
    inputs=lambda draw: [_flat_places(draw, draw.shapes[0])],
)
def unravel_index(indices: Tensor, *, shape: Shape) -> Tensor:
    """Flat indices as coordinates, along a new first axis. The first extent may be -1: any."""
    steps = [whole(indices) // math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return np.stack([steps[0], *map(np.mod, steps[1:], shape[1:])])
