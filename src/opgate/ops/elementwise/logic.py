"""Operators on truth values, where any non-zero is true, and comparisons along a chosen axis."""

from collections.abc import Iterator, Sequence

import numpy as np

from opgate.api import (
    ALL,
    NUMBERS,
    SCALARS,
    Array,
    Axes,
    Call,
    Draw,
    Shape,
    Tensor,
    broadcasting,
    call,
    exact,
    reducing,
    spelled,
    truths,
)
from opgate.ops import families


def _operands(draw: Draw, first: Sequence[bool]) -> list[Array]:
    """Under `normal` the first elements are `first`, which makes the result's first one true."""
    operands = []
    for shape, dtype, start in zip(draw.shapes, draw.types, first, strict=True):
        truth = np.asarray(draw.rng.random(shape) < 0.5)
        if draw.recipe == "normal":
            truth.reshape(-1)[:1] = start
        operands.append(spelled(draw, truth, dtype, faint=draw.recipe == "faint"))
    return operands


def _alike(variables: Sequence[str], call: Call) -> bool:
    """Two tensors of one dtype, or one and a Python number that it can hold."""
    tensors = {dtype for dtype in variables if dtype not in SCALARS}
    unheld = "pyfloat" in variables and not any("float" in dtype for dtype in tensors)
    return len(tensors) == 1 and not unheld


def _either_side(shape: Shape) -> Iterator[Call]:
    yield from broadcasting(shape)
    if shape:
        yield call((), shape)


connective = families.comparison.but(
    accuracy=exact,
    dtypes=(*ALL, *SCALARS),
    other_dtypes=(*ALL, *SCALARS),
    admits=_alike,
    types="T,U->bool",
    calls=_either_side,
    data=("normal", "faint"),
    inputs=lambda draw: _operands(draw, (True, True)),
)


@connective()
def logical_and(x: Tensor, y: Tensor) -> Tensor:
    return np.logical_and(x, y)


@connective()
def logical_or(x: Tensor, y: Tensor) -> Tensor:
    return np.logical_or(x, y)


@connective(inputs=lambda draw: _operands(draw, (True, False)))
def logical_xor(x: Tensor, y: Tensor) -> Tensor:
    return np.logical_xor(x, y)


@families.unary(
    accuracy=exact,
    dtypes=ALL,
    types="T->bool",
    data=("normal", "faint"),
    inputs=lambda draw: _operands(draw, (False,)),
)
def logical_not(x: Tensor) -> Tensor:
    return np.logical_not(x)


def mostly(draw: Draw, usual: bool) -> list[Array]:
    """About half of the reduced groups have an exception. Coin flips would give them all one."""
    (shape,), dtype = draw.shapes, draw.types[0]
    if draw.recipe not in ("normal", "faint"):
        return [truths(draw, shape, dtype)]
    groups = np.any(np.zeros(shape, bool), draw.attrs["axis"]).size
    exceptions = draw.rng.random(shape) * np.prod(shape) < 0.7 * groups
    return [spelled(draw, np.asarray(exceptions ^ usual), dtype, faint=draw.recipe == "faint")]


quantifier = families.reduction.but(accuracy=exact, dtypes=ALL, types="T->bool", calls=reducing)


@quantifier(
    inputs=lambda draw: mostly(draw, True), data=("all_true", "normal", "faint", "last_false")
)
def all_of(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """NumPy's `all`, a word that selects every operator here."""
    return np.all(x, axis, keepdims=keepdims)


@quantifier(
    inputs=lambda draw: mostly(draw, False), data=("last_true", "normal", "faint", "all_false")
)
def any_of(x: Tensor, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return np.any(x, axis, keepdims=keepdims)


def _alignments(shape: Shape) -> Iterator[Call]:
    yield call(shape, shape[1:])
    if len(shape) > 1:
        yield call(shape, shape[:1], axis=0)
        yield call(shape[:-1], shape, axis=0)
    if len(shape) > 2:
        yield call(shape, shape[1:-1], axis=1)
        yield call((1, shape[2]), shape, axis=1)


def ordered_pair(draw: Draw) -> list[Array]:
    """Two tensors to compare. Under `normal`, the first elements are in rising order."""
    x, y = draw.tensors()
    if draw.recipe == "normal":
        x.reshape(-1)[:1], y.reshape(-1)[:1] = 1, 2
    return [x, y]


def _aligned(x: Tensor, y: Tensor, axis: int) -> list[Tensor]:
    rank = max(x.ndim, y.ndim)
    return [
        t if axis == -1 or t.ndim == rank else t.reshape(t.shape + (1,) * (rank - axis - t.ndim))
        for t in (x, y)
    ]


aligned = families.comparison.but(
    accuracy=exact,
    dtypes=NUMBERS,
    types="T->bool",
    calls=_alignments,
    inputs=ordered_pair,
    data=("normal", "ties", "special", "large"),
)


@aligned()
def less_aligned(x: Tensor, y: Tensor, *, axis: int = -1) -> Tensor:
    """The operand of lower rank starts at `axis` of the other; -1 is NumPy's broadcasting."""
    return np.less(*_aligned(x, y, axis))


@aligned()
def less_equal_aligned(x: Tensor, y: Tensor, *, axis: int = -1) -> Tensor:
    """The operand of lower rank starts at `axis` of the other; -1 is NumPy's broadcasting."""
    return np.less_equal(*_aligned(x, y, axis))
