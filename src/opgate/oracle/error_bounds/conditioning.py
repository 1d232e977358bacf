"""Functions for which no standard states a limit in ULPs. Their conditioning sets one.

A stable method gives nearly the right value for nearly the right argument. Both may be off by 16
ULPs, which is OpenCL's limit for the special functions that it has. So the bound is 16 ULPs of
|f(x)| + |x·f'(x)|, which holds beside a zero of f too.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opgate.dtypes import Array
from opgate.oracle.error_bounds.arithmetic import reach
from opgate.oracle.error_bounds.bounded import (
    Bounded,
    apply,
    derivative,
    lift,
    own_noise,
    result,
    step,
)
from opgate.oracle.error_bounds.noise import Noise

ULPS = 16
_STEP = 2.0**-26


def conditioned(
    function: Callable[..., Any],
    *operands: Any,
    slope: Callable[..., Any] | None = None,
    sensitivity: Callable[..., Any] | None = None,
) -> Any:
    """`function` of plain arrays, as one step that errs by 16 ULPs of |f(x)| + Σ|x·f'(x)|.

    `slope` takes the result and the operands, and gives the derivative by the last operand. The sum
    is found by differences, unless `sensitivity` gives it, as it must where f oscillates.
    """
    if not any(isinstance(x, Bounded) for x in operands):
        return function(*operands)
    rules = {"function": function, "slope": slope, "sensitivity": sensitivity}
    return apply("conditioned", *lift(*operands), **rules)


def _change(
    function: Callable[..., Any], values: Sequence[Array], place: int, distance: Any
) -> list[Array]:
    """How far the result moves if one operand goes that far down, and up. NaN if not finite."""
    here = function(*values)
    ends = (values[place] - distance, values[place] + distance)
    moves = (np.abs(function(*values[:place], end, *values[place + 1 :]) - here) for end in ends)
    return [np.where(np.isfinite(move), move, np.nan) for move in moves]


@step("conditioned")
def _conditioned(
    *operands: Bounded,
    function: Callable[..., Any],
    sensitivity: Callable[..., Any] | None,
    **_: Any,
) -> Bounded:
    values, arithmetic = [x.value for x in operands], operands[0].arithmetic
    value, ulps = function(*values), arithmetic.ulps or ULPS
    size, carried = np.abs(value), np.zeros(np.shape(value))
    if sensitivity:
        size = size + np.nan_to_num(np.abs(sensitivity(*values)), posinf=0)
    for place, x in enumerate(operands):
        if not sensitivity:
            # The smaller change, since the other side may lie across a pole.
            change = np.fmin(*_change(function, values, place, np.abs(x.value) * _STEP))
            size = size + np.nan_to_num(change / _STEP, posinf=0)
        if not x.errorless:
            carried = carried + np.nan_to_num(np.fmax(*_change(function, values, place, x.error)))

    def noise() -> Noise:
        found = own_noise(value, np.square(size), ulps, arithmetic)
        for place, x in enumerate(operands):
            if not x.errorless:
                change = np.fmax(*_change(function, values, place, far := reach(x)))
                found += x.noise.times(np.nan_to_num(change / far, posinf=0))
        return found

    own = ulps * (arithmetic.ulp * (size + carried) + arithmetic.floor)
    return result(value, carried + own, arithmetic, noise)


@derivative("conditioned")
def _back(g: Any, y: Any, *operands: Any, slope: Callable[..., Any] | None, **_: Any) -> list[Any]:
    if slope is None:
        raise TypeError("a conditioned function that is differentiated needs its slope")
    return [*[None] * (len(operands) - 1), g * slope(y, *operands)]
