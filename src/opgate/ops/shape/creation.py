"""Operators that make a tensor from sizes and numbers. T is the dtype asked for."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgate.api import (
    ALL,
    FLOATS,
    FORMATS,
    NUMBERS,
    Accuracy,
    Array,
    Call,
    Expected,
    Extended,
    Finer,
    Problem,
    Shape,
    Tensor,
    call,
    exactly,
    single_axes,
)
from opgate.ops.shape.shape import MIXED, moving

creating = moving.but(data=("normal",), differentiable=False)


def _sources(shape: Shape) -> Iterator[Call]:
    yield from (call(shape, source=source) for source in ("numpy", "tensor"))
    if all(shape):
        yield call(shape, source="list")


@moving(calls=_sources, differentiable=False)
def array(x: Tensor, *, source: str) -> Tensor:
    """A tensor made from a NumPy array, another tensor or nested lists."""
    return x


@creating(calls=lambda shape: [call(shape=shape)])
def zeros(*, shape: Shape) -> Tensor:
    return np.zeros(shape)


@creating(calls=lambda shape: [call(shape=shape)])
def ones(*, shape: Shape) -> Tensor:
    return np.ones(shape)


# A call has only one, so the numbers that are hard to pass along are listed and not drawn.
_HARD_INTEGERS = (2**24 + 1, -(2**53) - 1)
_HARD_FLOATS = (-0.0, math.nan, -math.inf, 0.9598065057057685, 5e-324)


def _fill_values(shape: Shape) -> tuple[float, ...]:
    return (1, 77, *_HARD_INTEGERS, *_HARD_FLOATS) if 1 < math.prod(shape) < 16 else (1,)


def _holds(variables: Sequence[str], call: Call) -> bool:
    dtype, value = variables[0], call.attrs["value"]
    if isinstance(value, float):
        return dtype in FLOATS and (FORMATS[dtype].has_infinity or not math.isinf(value))
    return value == 1 if dtype == "bool" else _counts_to(dtype, value, value)


@creating(
    calls=lambda shape: (call(shape=shape, value=value) for value in _fill_values(shape)),
    admits=_holds,
)
def full(*, shape: Shape, value: float) -> Tensor:
    return np.full(shape, value)


@moving(calls=lambda shape: [call((), shape=shape), call(shape[-1:], shape=shape)])
def full_of_tensor(value: Tensor, *, shape: Shape) -> Tensor:
    return np.broadcast_to(value, shape)


# The input lends only its shape, so a NaN in it must not show, and its gradient is zero.
_IGNORED = ("normal", "special")


@moving(data=_IGNORED)
def zeros_like(x: Tensor) -> Tensor:
    return np.zeros(x.shape)


@moving(data=_IGNORED)
def ones_like(x: Tensor) -> Tensor:
    return np.ones(x.shape)


@moving(
    calls=lambda shape: (call(shape, value=value) for value in _fill_values(shape)),
    admits=_holds,
    data=_IGNORED,
)
def full_like(x: Tensor, *, value: float) -> Tensor:
    return np.full(x.shape, value)


@creating(types="T->U", other_dtypes=ALL, admits=lambda variables, call: tuple(variables) in MIXED)
def ones_like_as(x: Tensor) -> Tensor:
    """In another dtype than the input's."""
    return np.ones(x.shape)


def _rectangles(shape: Shape) -> Iterator[Call]:
    if len(shape) == 2:
        yield from (call(rows=shape[0], columns=shape[1], k=k) for k in (0, 2, -1, 6))
        yield call(rows=shape[0], k=1)
        yield call(rows=shape[1], columns=shape[0], k=-1)


@creating(calls=_rectangles)
def eye(*, rows: int, columns: int | None = None, k: int = 0) -> Tensor:
    return np.eye(rows, columns, k)


@creating(calls=lambda shape: [call(n=min(shape[0], 67))] if shape else [])
def identity_matrix(*, n: int) -> Tensor:
    return np.identity(n)


@creating(
    calls=lambda shape: [call(shape=shape)],
    dtypes=NUMBERS,
    admits=lambda variables, call: _counts_to(variables[0], max(call.attrs["shape"], default=0)),
)
def indices(*, shape: Shape) -> Tensor:
    return np.indices(shape)


def _cubes(shape: Shape) -> Iterator[Call]:
    if 1 < len(shape) < 4:
        yield call(shape[:1] * len(shape))


@creating(calls=_cubes, types="T->int64")
def diag_indices_from(x: Tensor) -> Tensor:
    """A row of indices for each axis."""
    return np.array(np.diag_indices_from(x))


# Sequences. Their references work in extended precision, to judge float64.

Attrs = Mapping[str, Any]


@dataclass(frozen=True)
class Generated(Accuracy):
    """A formula of the position, within `limit` ULPs of the largest number on its way."""

    limit: float
    scale: Callable[[Array, Attrs], Any]

    def evaluate(self, problem: Problem) -> list[Expected]:
        (value,), (dtype,) = problem.reference(*problem.inputs), problem.outputs
        if dtype not in FLOATS:
            return [exactly(np.rint(value).whole(), dtype)]
        value, ulp, rest = value.in_float64()
        working, scale = FORMATS[problem.working], self.scale(value, problem.attrs)
        bound = self.limit * working.epsilon * np.broadcast_to(scale, value.shape)
        if FORMATS[dtype].digits < working.digits:
            bound = bound + FORMATS[dtype].ulp(np.asarray(np.abs(value) + bound)) / 2
        finer = Finer(ulp, rest, 0.0) if dtype == "float64" else None
        return [Expected(dtype, value, np.asarray(bound), finer=finer)]

    def __str__(self) -> str:
        return f"{self.limit:g} ULP of the largest step"


def _counts_to(dtype: str, largest: float, lowest: float = 0) -> bool:
    if dtype in FLOATS:
        return max(largest, -lowest) <= FORMATS[dtype].largest
    return bool(np.iinfo(dtype).min <= lowest and largest <= np.iinfo(dtype).max)


def _in_range(dtype: str, ends: Sequence[float], step: float) -> bool:
    """An integer dtype is asked only for integers, which need no rule for rounding."""
    whole = dtype in FLOATS or all(number == int(number) for number in (*ends, step))
    return whole and _counts_to(dtype, max(ends), min(ends))


def _lengths(shape: Shape) -> list[int]:
    return [math.prod(shape)] if 0 < len(shape) < 4 and math.prod(shape) <= 2048 else []


def _positions(count: int) -> Tensor:
    return Extended.of(np.arange(count))


# Converting the start and the step, a product of up to twice the size, and a sum.
_STEPPED = Generated(3, lambda value, attrs: abs(attrs["start"]) + np.abs(value))
sequence = creating.but(accuracy=_STEPPED, dtypes=NUMBERS)
_STARTS_AND_STEPS = ((0, 1), (100, -3), (-0.7, 0.1), (2**24 + 1, 2), (2**53 + 1, 1))


def _intervals(shape: Shape) -> Iterator[Call]:
    for count in _lengths(shape):
        for start, step in _STARTS_AND_STEPS:
            # Half a step short, so that rounding cannot change the length.
            short = step / 2 if isinstance(step, float) else 0
            yield call(start=start, stop=start + count * step - short, step=step)
        yield call(start=count, stop=0, step=2)


def _interval_fits(variables: Sequence[str], call: Call) -> bool:
    start, stop, step = (call.attrs[name] for name in ("start", "stop", "step"))
    # Floats so large cannot tell the two ends apart.
    coarse = variables[0] in FLOATS and start > 2**53
    return not coarse and _in_range(variables[0], (start, stop), step)


@sequence(calls=_intervals, admits=_interval_fits)
def arange(*, start: float, stop: float, step: float) -> Tensor:
    return start + step * _positions(max(math.ceil((stop - start) / step), 0))


def _numberings(shape: Shape) -> Iterator[Call]:
    yield call(shape)
    yield call(shape, start=-0.7, step=0.1)
    yield call(shape, start=5, step=2, repeat=2)
    yield from (call(shape, start=3, step=2, axis=axis) for axis in single_axes(len(shape)))


def _numbering_fits(variables: Sequence[str], call: Call) -> bool:
    start, step, axis = (
        call.attrs.get("start", 0),
        call.attrs.get("step", 1),
        call.attrs.get("axis"),
    )
    count = math.prod(call.shapes[0]) if axis is None else call.shapes[0][axis]
    return _in_range(variables[0], (start, start + count * step), step)


@sequence(calls=_numberings, admits=_numbering_fits)
def arange_like(
    x: Tensor, *, start: float = 0, step: float = 1, repeat: int = 1, axis: int | None = None
) -> Tensor:
    """Numbers the elements of `x`, or the places along an axis; each number `repeat` times."""
    shape = x.shape if axis is None else (x.shape[axis],)
    return start + step * Extended.of(np.arange(math.prod(shape)).reshape(shape) // repeat)


def _steps(attrs: Attrs) -> int:
    return max(int(attrs["num"] - attrs.get("endpoint", True)), 1)


def _spacings(shape: Shape) -> Iterator[Call]:
    for num in _lengths(shape):
        yield call(start=-0.7, stop=2.3, num=num)
        yield call(start=3.1, stop=0.2, num=num, endpoint=False)
        for start in (1, 2**24 + 1):
            yield call(start=start, stop=start + 2 * max(num - 1, 1), num=num)


def _spacing_fits(variables: Sequence[str], call: Call) -> bool:
    start, stop = call.attrs["start"], call.attrs["stop"]
    return _in_range(variables[0], (start, stop), (stop - start) / _steps(call.attrs))


def _span(attrs: Attrs) -> float:
    return float(abs(attrs["start"]) + abs(attrs["stop"]))


@sequence(
    calls=_spacings, admits=_spacing_fits, accuracy=Generated(3, lambda value, attrs: _span(attrs))
)
def linspace(*, start: float, stop: float, num: int, endpoint: bool = True) -> Tensor:
    return start + (Extended.of(stop) - start) * _positions(num) / max(num - endpoint, 1)


def _exponents(shape: Shape) -> Iterator[Call]:
    for num in _lengths(shape):
        yield call(start=-0.7, stop=2.3, num=num)
        yield call(start=3.1, stop=0.2, num=num, endpoint=False, base=2.7)
        if 1 < num < 16:
            yield call(start=0, stop=num - 1, num=num, base=2)


def _amplified(value: Array, attrs: Attrs) -> Array:
    """The power's own 16 ULPs, and the exponent's error times the slope."""
    return np.asarray(np.abs(value) * (16 / 3 + _span(attrs) * math.log(attrs["base"])))


@sequence(calls=_exponents, dtypes=FLOATS, accuracy=Generated(3, _amplified))
def logspace(
    *, start: float, stop: float, num: int, endpoint: bool = True, base: float = 10.0
) -> Tensor:
    return base ** linspace.reference(start=start, stop=stop, num=num, endpoint=endpoint)


def _window_lengths(shape: Shape) -> Iterator[Call]:
    return (call(length=length) for count in _lengths(shape) for length in (count, count + 1))


# An angle of up to 4 pi is a few roundings off, and its cosine has 4 ULPs of its own.
window = creating.but(
    calls=_window_lengths, dtypes=FLOATS, accuracy=Generated(12, lambda value, attrs: 1.0)
)


def _cosine_sum(length: int, *percents: int) -> Tensor:
    if length == 1:
        return _positions(1) + 1
    angle = np.radians(360 * _positions(length) / (length - 1))
    return sum(part * np.cos(k * angle) for k, part in enumerate(percents)) / 100


@window()
def hanning(*, length: int) -> Tensor:
    return _cosine_sum(length, 50, -50)


@window()
def hamming(*, length: int) -> Tensor:
    return _cosine_sum(length, 54, -46)


@window()
def blackman(*, length: int) -> Tensor:
    return _cosine_sum(length, 42, -50, 8)
