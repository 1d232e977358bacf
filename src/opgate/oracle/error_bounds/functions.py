"""Elementwise functions: each one's limit in ULPs (OpenCL's, or CUDA's if more) and its slopes.

A slope is written in the least accurate form that a sound library uses, so that its bound admits
that form. tanh's is 1 - y², which near saturation is right only in absolute terms.
"""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from opgate.oracle import special
from opgate.oracle.error_bounds.arithmetic import reach
from opgate.oracle.error_bounds.bounded import (
    Bounded,
    derivative,
    lift,
    own_noise,
    plain,
    result,
    rounded,
    step,
)
from opgate.oracle.error_bounds.noise import SILENT, Noise

Slopes = Callable[..., Any]  # of the result and the operands: one slope, or a tuple of them


def _smooth(name: str, ulps: float, slopes: Slopes) -> None:
    def each(*args: Any) -> tuple[Any, ...]:
        found = slopes(*args)
        return found if isinstance(found, tuple) else (found,)

    @step(name)
    def rule(*args: Any) -> Bounded:
        function, operands = getattr(np if hasattr(np, name) else special, name), lift(*args)
        values = [x.value for x in operands]
        value, carried = function(*values), 0.0
        if not all(x.errorless for x in operands):
            # The slope sees an error too small to change a float64, and the corners see curvature.
            pairs = zip(operands, each(value, *values), strict=True)
            carried = sum(np.nan_to_num(np.abs(slope) * x.error, posinf=0) for x, slope in pairs)
            ends = (
                [x.value] if x.errorless else [x.value - x.error, x.value + x.error]
                for x in operands
            )
            for corner in product(*ends):
                carried = np.fmax(carried, np.abs(function(*corner) - value))

        def noise() -> Noise:
            found = SILENT
            for place, x in enumerate(operands):
                if not x.errorless:
                    far = reach(x)
                    low, high = (
                        function(*values[:place], end, *values[place + 1 :]) - value
                        for end in (x.value - far, x.value + far)
                    )
                    change = np.copysign(np.fmax(np.abs(low), np.abs(high)), high - low)
                    found += x.noise.times(np.where(far > 0, change / far, 0))
            return found

        arithmetic = operands[0].arithmetic
        return rounded(value, carried, arithmetic.ulps or ulps, arithmetic, noise)

    derivative(name)(lambda g, y, *args: [g * slope for slope in each(y, *lift(y, *args)[1:])])


def _power_slopes(y: Any, x: Any, p: Any) -> tuple[Any, Any]:
    return np.where(p == 0, 0, p * np.power(x, p - 1)), y * np.log(x)


_smooth("exp", 3, lambda y, x: y)
_smooth("exp2", 3, lambda y, x: y * math.log(2))
_smooth("expm1", 3, lambda y, x: y + 1)
_smooth("log", 3, lambda y, x: 1 / x)
_smooth("log2", 3, lambda y, x: 1 / (x * math.log(2)))
_smooth("log10", 3, lambda y, x: 1 / (x * math.log(10)))
_smooth("log1p", 2, lambda y, x: 1 / (1 + x))
_smooth("sqrt", 3, lambda y, x: 0.5 / y)
_smooth("cbrt", 2, lambda y, x: 1 / (3 * y * y))
_smooth("power", 16, _power_slopes)
_smooth("hypot", 4, lambda y, a, b: (a / y, b / y))
_smooth("sin", 4, lambda y, x: np.cos(x))
_smooth("cos", 4, lambda y, x: -np.sin(x))
_smooth("tan", 5, lambda y, x: 1 + y * y)
_smooth("arcsin", 4, lambda y, x: 1 / np.sqrt(1 - x * x))
_smooth("arccos", 4, lambda y, x: -1 / np.sqrt(1 - x * x))
_smooth("arctan", 5, lambda y, x: 1 / (1 + x * x))
_smooth("arctan2", 6, lambda y, a, b: (b / (a * a + b * b), -a / (a * a + b * b)))
_smooth("sinh", 4, lambda y, x: np.cosh(x))
_smooth("cosh", 4, lambda y, x: np.sinh(x))
_smooth("tanh", 5, lambda y, x: 1 - y * y)
_smooth("arcsinh", 4, lambda y, x: 1 / np.sqrt(x * x + 1))
_smooth("arccosh", 4.5, lambda y, x: 1 / np.sqrt(x * x - 1))
_smooth("arctanh", 5, lambda y, x: 1 / (1 - x * x))
_smooth("erf", 16, lambda y, x: 2 / math.sqrt(math.pi) * np.exp(-x * x))
_smooth("erfinv", 16, lambda y, x: math.sqrt(math.pi) / 2 * np.exp(y * y))
_smooth("gamma", 16, lambda y, x: y * special.psi(x))


def _near_its_zeros(name: str, slope: Callable[[Any], Any]) -> None:
    """log Γ and ψ cross zero by cancellation, so their error is relative to at least 1."""

    @step(name)
    def rule(x: Bounded) -> Bounded:
        value, arithmetic = getattr(special, name)(x.value), x.arithmetic
        own = (arithmetic.ulps or 16) * arithmetic.ulp * np.maximum(np.abs(value), 1)
        steepness = 2 * np.abs(slope(x.value))

        def noise() -> Noise:
            squares = np.maximum(np.square(value), 1)
            return x.noise.times(steepness) + own_noise(
                value, squares, arithmetic.ulps or 16, arithmetic
            )

        return result(value, own + steepness * x.error, arithmetic, noise)


_near_its_zeros("gammaln", lambda x: special.psi(x))
_near_its_zeros("psi", lambda x: special.polygamma(1, x))
derivative("gammaln")(lambda g, y, x: [g * special.psi(x)])


def _stepwise(function: np.ufunc) -> None:
    """Flat between its jumps, so no gradient passes."""

    @step(function.__name__)
    def rule(x: Bounded) -> Bounded:
        value = function(x.value)
        if x.errorless:
            return Bounded(value, 0.0, x.arithmetic)
        low, high = function(x.value - x.error), function(x.value + x.error)
        return result(value, np.maximum(value - low, high - value), x.arithmetic)


def _of_values(function: Callable[..., Any]) -> None:
    """Gives truth values, places or shapes, which carry neither error nor gradient."""
    step(function.__name__)(lambda *args, **kwargs: function(*map(plain, args), **kwargs))


for _name in "floor ceil trunc rint sign".split():  # noqa: SIM905
    _stepwise(getattr(np, _name))
for _name in (  # noqa: SIM905
    "greater greater_equal less less_equal equal not_equal isfinite isnan isinf isneginf isposinf "
    "signbit logical_and logical_or logical_xor logical_not all any argmax argmin argsort nonzero "
    "count_nonzero zeros_like ones_like full_like shape ndim size"
).split():
    _of_values(getattr(np, _name))
