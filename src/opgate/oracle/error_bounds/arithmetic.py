"""The error rules of arithmetic and of selection."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from opgate.dtypes import FORMATS, Array, Format
from opgate.oracle.error_bounds.bounded import (
    Bounded,
    apply,
    lift,
    own_noise,
    result,
    rounded,
    rounding_error,
    step,
)
from opgate.oracle.error_bounds.noise import (
    KNOWN,
    REACH,
    SILENT,
    Noise,
    correlation,
    of_rounding,
    with_share,
)


def small_integers(total: Array, *operands: Bounded) -> bool:
    """Whether the operands are exact data, on which no order of evaluation rounds."""
    limit = operands[0].arithmetic.exact_below
    return (
        limit > 0
        and all(x.errorless and np.array_equal(x.value, np.rint(x.value)) for x in operands)
        and bool(np.all(total <= limit))
    )


def reach(x: Bounded) -> Any:
    """How far a right library may be from x: the worst case or, if less, what its noise allows."""
    if x.errorless or not x.arithmetic.with_noise:
        return x.error
    return np.fmin(x.error, REACH * x.noise.deviation)


def _together(a: Bounded, b: Bounded, of_a: Noise, of_b: Noise) -> Noise:
    """In x + x and in x · x, one error counts twice."""
    return of_a.times(2) if a.value is b.value else of_a + of_b


def _additive(function: np.ufunc) -> None:
    @step(function.__name__)
    def rule(left: Any, right: Any) -> Bounded:
        a, b = lift(left, right)
        value, size = function(a.value, b.value), np.abs(a.value) + np.abs(b.value)
        if small_integers(size, a, b):
            return Bounded(value, 0.0, a.arithmetic)
        # Relative to the operands, not the result: (x - m)·s and x·s - m·s are both correct.
        carried = a.error + b.error

        def noise() -> Noise:
            squares = np.maximum(np.square(value), a.value**2 + b.value**2)
            of_a, of_b = (
                x.noise.shifting() if x.size < np.size(value) else x.noise for x in (a, b)
            )
            of_b = of_b.negated() if function is np.subtract else of_b
            return _together(a, b, of_a, of_b) + own_noise(value, squares, 1, a.arithmetic)

        return result(value, carried + a.arithmetic.ulp * (size + carried), a.arithmetic, noise)


_additive(np.add)
_additive(np.subtract)


@step("multiply")
def _multiply(left: Any, right: Any) -> Bounded:
    a, b = lift(left, right)
    value = a.value * b.value
    if small_integers(np.abs(value), a, b):
        return Bounded(value, 0.0, a.arithmetic)
    carried: Any = 0.0
    if not a.errorless:
        carried = a.error * (np.abs(b.value) + b.error)
    if not b.errorless:
        carried = carried + b.error * np.abs(a.value)

    def noise() -> Noise:
        size = b.value
        if not (a.errorless or b.errorless):
            size = np.copysign(np.sqrt(size**2 + b.noise.variance), size)
        return _together(a, b, a.noise.times(size), b.noise.times(a.value))

    return rounded(value, carried, 1, a.arithmetic, noise)


@step("divide")
def _divide(left: Any, right: Any) -> Bounded:
    a, b = lift(left, right)
    value = a.value / b.value
    if a.arithmetic.exact_below and a.errorless and not a.value.any():
        return Bounded(value, 0.0, a.arithmetic)
    carried = (a.error + np.abs(value) * b.error) / np.maximum(np.abs(b.value) - b.error, 0)
    # A divisor that has overflowed gives zero, as in x / (1 + exp(-x)) far below zero.
    overflowed = np.abs(b.value) * (1 + 16 * a.arithmetic.ulp) > a.arithmetic.inner.largest
    lost = np.abs(value) * overflowed if not b.errorless and overflowed.any() else None

    def noise() -> Noise:
        least = np.maximum(np.abs(b.value) - reach(b), 0)
        found = (a.noise + b.noise.times(-value)).times(np.copysign(1 / least, b.value))
        if (b.errorless or b.size < np.size(value)) and a.arithmetic.working.narrow:
            # A library may round the reciprocal once, and multiply every element by it.
            off = rounding_error(1 / b.value, a.arithmetic.working) * b.value
            found += with_share(
                np.square(value * off / KNOWN), correlation(b.value, a.arithmetic.working)
            )
        return found if lost is None else found + Noise.systematic(lost / 2)

    carried = carried if lost is None else carried + lost
    return rounded(value, carried, a.arithmetic.ulps or 2.5, a.arithmetic, noise)


@step("negative")
def _negative(x: Bounded) -> Bounded:
    negated = Bounded(
        -x.value, x.error, x.arithmetic, x.noise.negated() if x.arithmetic.with_noise else None
    )
    negated.stored = x.stored
    return negated


@step("absolute", "fabs")
def _absolute(x: Bounded) -> Bounded:
    return x.with_value(np.abs(x.value))


def _picking(function: Callable[..., Any], arity: int, side: int) -> None:
    """For functions that pick among their operands, and so round nothing."""

    @step(function.__name__)
    def rule(*args: Any, **kwargs: Any) -> Bounded:
        operands, rest = lift(*args[:arity]), args[arity:]
        value = function(*(x.value for x in operands), *rest, **kwargs)
        if all(x.errorless for x in operands):
            return Bounded(value, 0.0, operands[0].arithmetic)
        # A maximum reaches at least as far up as down, and a minimum the reverse. The last term
        # keeps an error that is too small to change a float64.
        far = function(*(x.value + side * x.error for x in operands), *rest, **kwargs)

        def noise() -> Noise:
            """That of the operands which may be the one picked."""
            if arity == 2:
                near = np.abs(operands[0].value - operands[1].value) <= sum(map(reach, operands))
                return sum((x.noise.where(near | (x.value == value)) for x in operands), SILENT)
            (x,) = operands
            finite = np.where(np.isfinite(x.value), x.noise.variance, 0)
            largest = np.max(finite, *rest, **cast(Any, kwargs | {"initial": 0}))
            return with_share(largest, max(x.noise.share, 1 / max(np.size(value), 1)))

        error = np.abs(far - value) + np.abs(np.spacing(value))
        return result(value, error, operands[0].arithmetic, noise)


_picking(np.maximum, 2, 1)
_picking(np.minimum, 2, -1)
_picking(np.max, 1, 1)
_picking(np.min, 1, -1)


@step("where")
def _where(condition: Any, chosen: Any, other: Any) -> Bounded:
    condition, a, b = getattr(condition, "value", condition), *lift(chosen, other, condition)[:2]
    return Bounded.moved(lambda first, second: np.where(condition, first, second), [a, b])


def piecewise(test: Any, above: Any, below: Any) -> Any:
    """`above` where test > 0, else `below`. Where the test is 0, either side's slope is valid."""
    if not any(isinstance(x, Bounded) for x in (test, above, below)):
        return np.where(test > 0, above, below)
    return apply("piecewise", *lift(test, above, below))


@step("piecewise")
def _piecewise(test: Bounded, above: Bounded, below: Bounded) -> Bounded:
    chosen = _where(test.value > 0, above, below)
    if test.errorless:
        return chosen
    either = np.abs(above.value - below.value) + np.maximum(above.error, below.error)
    unsure = (np.abs(test.value) <= reach(test)) & (test.error > 0)

    def noise() -> Noise:
        jump = Noise.systematic((above.value - below.value) / 2) + above.noise + below.noise
        return chosen.noise.where(~unsure) + jump.where(unsure)

    return result(chosen.value, np.where(unsure, either, chosen.error), test.arithmetic, noise)


def never_exact(x: Any) -> Any:
    """Mark a constant that a library may fold into a later factor. Even exact data then rounds."""
    return Bounded(x.value, x.errors, x.arithmetic, x.noise) if isinstance(x, Bounded) else x


def rounded_to(x: Any, dtype: str | None = None, any_scale: bool = False) -> Any:
    """Mark a step that a definition rounds to `dtype`, or else to the case's narrowest float.

    Keeping more precision is no fault. With `any_scale`, what is rounded may be a multiple of x.
    """
    if not isinstance(x, Bounded):
        return x
    if dtype is None and FORMATS[x.arithmetic.tensors].digits >= x.arithmetic.working.digits:
        return x
    return apply("rounded_to", x, dtype or x.arithmetic.tensors, any_scale)


@step("rounded_to")
def _rounded_to(x: Bounded, dtype: str, any_scale: bool) -> Bounded:
    format_ = FORMATS[dtype]
    if not any_scale:
        return stored_in(x, format_)
    # The multiple may lie just above a power of two, where rounding costs the most.
    error = np.maximum((np.abs(x.value) + x.error) * format_.epsilon, format_.smallest) / 2
    return result(
        x.value, x.error + error, x.arithmetic, lambda: _once_stored(x, format_, 2 * error)
    )


def _once_stored(x: Bounded, format_: Format, gap: Array) -> Noise:
    if not format_.narrow:
        return x.noise + Noise.systematic(gap / 4)
    squares = np.square(x.value) + x.noise.variance
    return x.noise + of_rounding(x.value, squares, format_, format_.smallest)


def stored_in(x: Bounded, format_: Format) -> Bounded:
    if x.stored == format_:
        return x
    if x.errorless and np.array_equal(format_.nearest(x.value), x.value, equal_nan=True):
        return x
    gap = format_.ulp(np.asarray(np.abs(x.value) + x.error))
    found = result(x.value, x.error + gap / 2, x.arithmetic, lambda: _once_stored(x, format_, gap))
    found.stored = format_
    return found
