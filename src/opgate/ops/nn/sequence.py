"""Batches of padded sequences. `axis` is time, 0 or 1, and the other of the two is the batch."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from opgate.api import (
    ALL,
    FLOATS,
    INDICES,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    dtypes,
    identical,
    plain,
)
from opgate.ops import families


def _with_and_without_lengths(shape: Shape) -> Iterator[Call]:
    for axis in (0, 1) if len(shape) > 1 else ():
        yield call(shape, axis=axis)
        yield call(shape, (shape[1 - axis],), axis=axis)


def _with_a_last_step(shape: Shape) -> Iterator[Call]:
    return (base for base in _with_and_without_lengths(shape) if shape[base.attrs["axis"]])


def _fillers(shape: Shape) -> Iterator[Call]:
    yield from _with_and_without_lengths(shape)
    for axis, value in ((1, 5.0), (0, 0.1), (1, -math.inf)) if len(shape) > 1 else ():
        if 0 not in shape:
            yield call(shape, (shape[1 - axis],), axis=axis, value=value)


def _admits(variables: Sequence[str], call: Call) -> bool:
    holds_value = variables[0] in FLOATS or call.attrs.get("value", 0.0).is_integer()
    return holds_value and (len(call.shapes) > 1 or variables[1] == INDICES[0])


def _padded(draw: Draw) -> list[Array]:
    x = draw.tensor(draw.shapes[0], draw.types[0])
    if len(draw.shapes) == 1:
        return [x]
    steps = x.shape[draw.attrs["axis"]]
    lengths = draw.rng.integers(min(steps, 1), steps, draw.shapes[1], endpoint=True)
    # The shortest and the longest are where an index is off by one.
    lengths[:2] = [steps, min(steps, 1)][: lengths.size]
    return [x, dtypes.convert(draw.rng.permutation(lengths), draw.types[1])]


sequence = families.sequence.but(
    accuracy=identical,
    dtypes=ALL,
    other_dtypes=(*INDICES, "float32", "float64"),
    types="T,U->T",
    indices=("lengths",),
    calls=_with_and_without_lengths,
    admits=_admits,
    inputs=_padded,
    data=("normal", "special", "large"),
)


def _time_first(x: Tensor, lengths: Tensor, axis: int) -> tuple[Tensor, Array]:
    """The data as (time, batch, ...), and each sequence's length."""
    x = np.swapaxes(x, 0, axis)
    lengths = np.full(x.shape[1], len(x)) if lengths is None else plain(lengths)
    return x, lengths.astype(np.int64)


@sequence(calls=_with_a_last_step)
def sequence_last(x: Tensor, lengths: Tensor = None, *, axis: int = 0) -> Tensor:
    x, lengths = _time_first(x, lengths, axis)
    return x[lengths - 1, np.arange(len(lengths))]


@sequence(calls=_fillers)
def sequence_mask(
    x: Tensor, lengths: Tensor = None, *, axis: int = 0, value: float = 0.0
) -> Tensor:
    """Steps past a sequence's end become `value`."""
    x, lengths = _time_first(x, lengths, axis)
    inside = np.expand_dims(np.arange(len(x))[:, None] < lengths, tuple(range(2, x.ndim)))
    filler = np.array(value).astype(plain(x).dtype)
    return np.swapaxes(np.where(inside, x, filler), 0, axis)


@sequence()
def sequence_reverse(x: Tensor, lengths: Tensor = None, *, axis: int = 0) -> Tensor:
    """The padding stays where it is."""
    x, lengths = _time_first(x, lengths, axis)
    step = np.arange(len(x))[:, None]
    source = np.where(step < lengths, lengths - 1 - step, step)
    return np.swapaxes(x[source, np.arange(len(lengths))], 0, axis)
