"""A call's shapes and attributes, and ways to turn one shape into the calls worth trying."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from opgate.dtypes import Shape

Axes = int | tuple[int, ...] | None


class Call(NamedTuple):
    """Shapes and attributes that make a valid call."""

    shapes: tuple[Shape, ...]
    attrs: Mapping[str, Any]


def call(*shapes: Shape, **attrs: Any) -> Call:
    return Call(shapes, attrs)


def broadcasting(shape: Shape) -> Iterator[Call]:
    """The shape with itself, and pairs that broadcast to it from either side or both."""
    yield call(shape, shape)
    if not shape:
        return
    yield call(shape, ())
    yield call((1,) * len(shape), shape)
    if len(shape) > 1:
        yield call(shape[1:], shape)
        yield call(shape, (*shape[:-1], 1))
        even = tuple(size if i % 2 == 0 else 1 for i, size in enumerate(shape))
        odd = tuple(size if i % 2 == 1 else 1 for i, size in enumerate(shape))
        yield call(even, odd)


def single_axes(rank: int) -> list[int]:
    """The first, a middle and the last axis; the last is counted from the end."""
    return [[], [-1], [0, -1], [0, 1, -1]][rank] if rank < 4 else [0, -rank // 2, -1]


def reducing(shape: Shape, *, several: bool = True, empty: bool = True) -> Iterator[Call]:
    """Reductions over one axis, several or all. `empty` allows those over no elements."""
    rank = len(shape)
    choices: list[Axes] = list(single_axes(rank))
    if several:
        choices += [None, (-1, 0), (1, 2)][: 1 + (rank > 1) + (rank > 2)]
    for place, axis in enumerate(choices):
        axes = range(rank) if axis is None else axis if isinstance(axis, tuple) else (axis,)
        if empty or all(shape[i] for i in axes):
            # Alternating keepdims meets each kind of axis both ways across the matrix's shapes.
            yield call(shape, axis=axis, keepdims=(place + sum(shape)) % 2 == 1)
