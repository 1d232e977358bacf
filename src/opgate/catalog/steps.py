"""The error rule of each NumPy function that a carried reference may use."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opgate.catalog.bounded import STEPS, Arithmetic, Bounded, lift
from opgate.dtypes import FORMATS, Array

Rule = TypeVar("Rule", bound=Callable[..., Any])


def step(*functions: object) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        STEPS.update(dict.fromkeys(functions, rule))
        return rule

    return register


def _result(value: Any, error: Any, arithmetic: Arithmetic) -> Bounded:
    # A NaN error comes from an infinite operand (x / inf, exp(-inf)), where the result is exact.
    if not np.isfinite(np.sum(error)):
        error = np.where(np.isfinite(value) & ~np.isnan(error), error, 0.0)
    return Bounded(value, error, arithmetic)


def _small_integers(total: Array, *operands: Bounded) -> bool:
    """Whether the operands are exact data, on which no order of evaluation rounds."""
    limit = operands[0].arithmetic.exact_below
    return (
        limit > 0
        and all(x.errorless and np.array_equal(x.value, np.rint(x.value)) for x in operands)
        and bool(np.all(total <= limit))
    )


def _rounded(value: Any, carried: Any, ulps: float, arithmetic: Arithmetic) -> Bounded:
    own = ulps * (arithmetic.ulp * (np.abs(value) + carried) + arithmetic.floor)
    return _result(value, carried + own, arithmetic)


def _add(function: Callable[[Array, Array], Array]) -> Callable[[Any, Any], Bounded]:
    def rule(left: Any, right: Any) -> Bounded:
        a, b = lift(left, right)
        value, size = function(a.value, b.value), np.abs(a.value) + np.abs(b.value)
        if _small_integers(size, a, b):
            return Bounded(value, 0.0, a.arithmetic)
        # Relative to the operands, not the result: (x - m)·s and x·s - m·s are both correct.
        carried = a.error + b.error
        return _result(value, carried + a.arithmetic.ulp * (size + carried), a.arithmetic)

    return rule


step(np.add)(_add(np.add))
step(np.subtract)(_add(np.subtract))


@step(np.multiply)
def _multiply(left: Any, right: Any) -> Bounded:
    a, b = lift(left, right)
    value = a.value * b.value
    if _small_integers(np.abs(value), a, b):
        return Bounded(value, 0.0, a.arithmetic)
    carried: Any = 0.0
    if not a.errorless:
        carried = a.error * (np.abs(b.value) + b.error)
    if not b.errorless:
        carried = carried + b.error * np.abs(a.value)
    return _rounded(value, carried, 1, a.arithmetic)


@step(np.square)
def _square(x: Bounded) -> Bounded:
    return _multiply(x, x)


@step(np.divide)
def _divide(left: Any, right: Any) -> Bounded:
    a, b = lift(left, right)
    value = a.value / b.value
    if a.arithmetic.exact_below and a.errorless and not a.value.any():
        return Bounded(value, 0.0, a.arithmetic)
    carried = (a.error + np.abs(value) * b.error) / np.maximum(np.abs(b.value) - b.error, 0)
    return _rounded(value, carried, a.arithmetic.ulps or 2.5, a.arithmetic)


def _function(
    function: Callable[[Array], Array], ulps: float, spread: Callable[[Array, Array, Any], Array]
) -> None:
    """`spread(x, y, e)` bounds how far y = f(x) moves when x moves by e."""

    @step(function)
    def rule(x: Bounded) -> Bounded:
        value = function(x.value)
        carried = 0.0 if x.errorless else spread(x.value, value, x.error)
        return _rounded(value, carried, x.arithmetic.ulps or ulps, x.arithmetic)


# The limits are OpenCL's for float32.
_function(np.exp, 3, lambda x, y, e: y * np.expm1(e))
_function(np.log, 3, lambda x, y, e: -np.log1p(-np.minimum(e / x, 1)))
_function(np.sqrt, 3, lambda x, y, e: np.fmin(e / (y + np.sqrt(np.maximum(x - e, 0))), np.sqrt(e)))


@step(np.negative)
def _negative(x: Bounded) -> Bounded:
    return Bounded(-x.value, x.error, x.arithmetic)


@step(np.absolute)
def _absolute(x: Bounded) -> Bounded:
    return Bounded(np.abs(x.value), x.error, x.arithmetic)


def _monotonic(function: Callable[..., Array], arity: int) -> None:
    """For functions that pick among their operands, and so round nothing."""

    @step(function)
    def rule(*args: Any, **kwargs: Any) -> Bounded:
        operands, rest = lift(*args[:arity]), args[arity:]
        value = function(*(x.value for x in operands), *rest, **kwargs)
        if all(x.errorless for x in operands):
            return Bounded(value, 0.0, operands[0].arithmetic)
        # The reach upwards is never less than the reach downwards for a maximum, and the
        # reverse for a minimum.
        side = 1 if function in (np.maximum, np.max) else -1
        far = function(*(x.value + side * x.error for x in operands), *rest, **kwargs)
        return _result(value, np.abs(far - value), operands[0].arithmetic)


_monotonic(np.maximum, 2)
_monotonic(np.minimum, 2)
_monotonic(np.max, 1)
_monotonic(np.min, 1)


@step(np.where)
def _where(condition: Array, chosen: Any, other: Any) -> Bounded:
    a, b = lift(chosen, other)
    error = 0.0 if a.errorless and b.errorless else np.where(condition, a.error, b.error)
    return Bounded(np.where(condition, a.value, b.value), error, a.arithmetic)


def _test(function: Callable[..., Array]) -> None:
    step(function)(lambda *operands: function(*(x.value for x in lift(*operands))))


def _move(function: Callable[..., Array]) -> None:
    step(function)(lambda x, *args, **kwargs: x.moved(lambda a: function(a, *args, **kwargs)))


for _predicate in (np.greater, np.greater_equal, np.less, np.less_equal, np.equal, np.not_equal):
    _test(_predicate)
for _kind in (np.isfinite, np.isnan, np.isinf):
    _test(_kind)
for _mover in (np.reshape, np.transpose, np.swapaxes, np.moveaxis, np.squeeze, np.expand_dims):
    _move(_mover)
_move(np.broadcast_to)


def _accumulation(additions: Any, arithmetic: Arithmetic) -> Any:
    """The error of a running sum in any order, relative to the sum of its terms' sizes."""
    unit = arithmetic.accumulator.epsilon / 2
    reference = FORMATS["float64"].epsilon / 2
    return np.expm1(additions * (unit + reference))


@step(np.sum)
def _sum(x: Bounded, axis: Any = None, *, keepdims: bool = False) -> Bounded:
    def total(array: Array) -> Any:
        return np.sum(array, axis, keepdims=keepdims)

    arithmetic = x.arithmetic
    value, size = total(x.value), total(np.abs(x.value))
    if _small_integers((size + np.abs(value)) / 2, x):
        return Bounded(value, 0.0, arithmetic)
    # Adding a zero rounds nothing, so the bound of a sparse sum is tight however long it is.
    terms = total(x.value != 0)
    relative = _accumulation(np.maximum(terms - 1, 0), arithmetic)
    floor = terms * arithmetic.floor
    if arithmetic.pairwise:
        # One rounding per level of the tree, and one more for each term.
        length = x.size // max(np.size(value), 1)
        levels = np.minimum(math.ceil(math.log2(max(length, 1))) + 1, terms)
        relative = np.maximum(relative, np.expm1(levels * arithmetic.pairwise.epsilon / 2))
        floor = terms * arithmetic.pairwise.smallest / 2
    carried = 0.0 if x.errorless else total(x.errors)
    return _result(value, carried + relative * (size + carried) + floor, arithmetic)


@step(np.mean)
def _mean(x: Bounded, axis: Any = None, *, keepdims: bool = False) -> Bounded:
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
    return _divide(_sum(x, axis, keepdims=keepdims), math.prod(x.shape[i] for i in axes))


@step(np.matmul)
def _matmul(left: Any, right: Any) -> Bounded:
    a, b = lift(left, right)
    arithmetic = a.arithmetic
    value, size = a.value @ b.value, np.abs(a.value) @ np.abs(b.value)
    if _small_integers((size + np.abs(value)) / 2, a, b):
        return Bounded(value, 0.0, arithmetic)
    carried: Any = 0.0
    if not (a.errorless and b.errorless):
        carried = a.errors @ (np.abs(b.value) + b.errors) + np.abs(a.value) @ b.errors
    length = a.shape[-1]
    relative = _accumulation(length, arithmetic) + arithmetic.ulp
    error = carried + relative * (size + carried) + length * arithmetic.floor
    return _result(value, error, arithmetic)


def rounded_to(x: Any, dtype: str) -> Any:
    """Mark a step that a definition rounds to `dtype`. Keeping more precision is no fault."""
    if not isinstance(x, Bounded):
        return x
    format_ = FORMATS[dtype]
    if x.errorless and np.array_equal(format_.nearest(x.value), x.value, equal_nan=True):
        return x
    gap = format_.ulp(np.asarray(np.abs(x.value) + x.error))
    return _result(x.value, x.error + gap / 2, x.arithmetic)


def _join(function: Callable[..., Array]) -> None:
    @step(function)
    def rule(parts: Any, *args: Any, **kwargs: Any) -> Bounded:
        operands = lift(*parts)
        value = function([x.value for x in operands], *args, **kwargs)
        if all(x.errorless for x in operands):
            return Bounded(value, 0.0, operands[0].arithmetic)
        error = function([x.errors for x in operands], *args, **kwargs)
        return Bounded(value, error, operands[0].arithmetic)


_join(np.stack)
_join(np.concatenate)
