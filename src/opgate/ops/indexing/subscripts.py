"""NumPy's subscripts, `x[key]`, read and written.

A key is a tuple. Each item is an integer, None for a new axis, (start, stop, step) for a slice,
"ellipsis", or "tensor" for the next of the index tensors.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opgate.api import (
    ALL,
    INDICES,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    coins,
    identical,
    plain,
    rearranged,
)
from opgate.ops import families
from opgate.ops.indexing.gathering import places, source

Key = tuple[Any, ...]

_WHOLE = (None, None, None)
_BACKWARDS = (None, None, -1)

subscripting = families.indexing.but(accuracy=identical, dtypes=ALL, data=("normal", "large"))


def _decoded(key: Key, *tensors: Tensor) -> Key:
    rest = iter(tensors)

    def item(one: Any) -> Any:
        if isinstance(one, str):
            return plain(next(rest)) if one == "tensor" else ...
        return slice(*one) if isinstance(one, tuple) else one

    return tuple(map(item, key))


def _basic_keys(shape: Shape) -> list[Key]:
    """Each rank gets the keys that need it, so that no kind is repeated for every shape."""
    if not shape:
        return [(), (None,), ("ellipsis",)]
    n = shape[0]
    if len(shape) == 1:
        slices = [(1, None, None), (None, -1, None), (2, 1, None), (-n - 3, n + 3, None)]
        slices += [(n + 1, n + 4, None)]
        stepped = [(None, None, 2), _BACKWARDS, (n + 2, -n - 2, -3), (0, 2, -1), (2, 1, 2)]
        return [(one,) for one in (*([0, -1] if n else []), *slices, *stepped)]
    keys: list[Key] = [(_WHOLE, (1, None, 2)), ("ellipsis", -1), (None, _WHOLE, None, _BACKWARDS)]
    keys += [(_BACKWARDS, (3, 1, None)), ((1, None, None),), ((2, 1, None),)]
    if n:
        keys += [(-n,), (n - 1, (-2, None, None)), (-1, "ellipsis", (-2, 0, -2))]
        keys += [tuple(size // 2 - size * (axis % 2) for axis, size in enumerate(shape))]
    return keys if all(shape[1:]) else []


@subscripting(
    calls=lambda shape: (call(shape, key=key) for key in _basic_keys(shape)),
    inputs=lambda draw: [source(draw)],
)
def subscript(x: Tensor, *, key: Key) -> Tensor:
    return x[_decoded(key)]


def _assignments(shape: Shape) -> Iterator[Call]:
    for place, key in enumerate(_basic_keys(shape)):
        target = np.shape(np.empty(shape, bool)[_decoded(key)])
        yield call(shape, target[place % 2 :], key=key)


@subscripting(calls=_assignments, differentiable=False)
def subscript_assign(x: Tensor, values: Tensor, *, key: Key) -> Tensor:
    """x after `x[key] = values`."""

    def assign(old: Array, new: Array) -> Array:
        result = old.copy()
        result[_decoded(key)] = new
        return result

    return rearranged(assign, x, values)


def _array_keys(shape: Shape) -> Iterator[Call]:
    if not shape:
        return
    yield call(shape, (2, 3) if shape[0] else (0,), key=("tensor",))
    if len(shape) > 1 and all(shape):
        yield call(shape, (4,), key=(_BACKWARDS, "tensor"))
        yield call(shape, (3, 1), (4,), key=("tensor", "tensor"))
        yield call(shape, (4,), key=(-1, "tensor"))
        yield call(shape, (0,) if len(shape) == 2 else (), key=("tensor",))
    if len(shape) > 2 and all(shape):
        # Index tensors that a slice keeps apart put their axes first.
        yield call(shape, (4,), (4,), key=("tensor", _WHOLE, "tensor"))
        yield call(shape, (2, 3), key=(_WHOLE, "tensor", None))


def _indexed(draw: Draw) -> list[Array]:
    shape, *wanted = draw.shapes
    items = [one for one in draw.attrs["key"] if one is not None]
    lengths = [length for length, one in zip(shape, items, strict=False) if one == "tensor"]
    indices = [places(draw, *pair, draw.types[1]) for pair in zip(lengths, wanted, strict=True)]
    return [source(draw), *indices]


@subscripting(
    other_dtypes=INDICES,
    types="T,U->T",
    indices=("first", "second"),
    calls=_array_keys,
    inputs=_indexed,
    data=("normal", "large", "outside"),
    gradient_data=("normal", "outside"),
)
def subscript_arrays(x: Tensor, first: Tensor, second: Tensor = None, *, key: Key) -> Tensor:
    return x[_decoded(key, first, second)]


def _mask_keys(shape: Shape) -> Iterator[Call]:
    yield call(shape, shape, key=("tensor",))
    if len(shape) > 1:
        yield call(shape, shape[:1], key=("tensor",))
        yield call(shape, shape[1:2], key=(_WHOLE, "tensor"))
    if len(shape) > 2:
        yield call(shape, shape[:2], key=("tensor",))


def _masked(draw: Draw) -> list[Array]:
    shape, masked = draw.shapes
    uniform = draw.recipe.startswith("all_")
    mask = np.full(masked, draw.recipe == "all_true") if uniform else coins(draw, masked)
    return [draw.tensor(shape, draw.types[0]), np.asarray(mask)]


@subscripting(
    types="T,bool->T",
    calls=_mask_keys,
    inputs=_masked,
    data=("normal", "large", "all_true", "all_false"),
    gradient_data=("normal", "all_false"),
)
def subscript_mask(x: Tensor, mask: Tensor, *, key: Key) -> Tensor:
    return x[_decoded(key, mask)]
