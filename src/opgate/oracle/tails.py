"""Holding one elementwise function, and its gradient, relatively over a dtype's whole range.

A carried bound is absolute wherever a formula subtracts, so it accepts 0 for a tiny value. Here
the answer must be nearly right for nearly the right arguments, however small or large it is.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opgate.data.draw import Draw
from opgate.dtypes import COMPUTE_FLOATS, FORMATS, Array, Format, Shape
from opgate.oracle.accuracy import Accuracy, declared
from opgate.oracle.error_bounds.conditioning import ULPS
from opgate.oracle.gradient import Backward
from opgate.oracle.problem import Allowance, Expected, Problem

RECIPE = "tails"

_NARROW_ULPS = 3  # for the half a dozen roundings of a formula whose steps are in 16 bits
# x / (1 + exp(-x)) is 0 once the exponential overflows, and should be x times the least number.
_UNDERFLOW = 2**10


@dataclass(frozen=True)
class Tails:
    """Formulas that lose no digits in float64. Each takes the operator's inputs and attributes."""

    slope: Callable[..., Any]  # the derivative, or a tuple with one for each input
    value: Callable[..., Any] | None = None  # where the operator's own bound is not relative
    largest: float = math.inf  # the size of the largest input to try

    def suit(self, variables: Sequence[str], shapes: Sequence[Shape], gradient: bool) -> bool:
        floats = set(variables) <= set(COMPUTE_FLOATS)
        return floats and len(set(shapes)) == 1 and bool(gradient or self.value)

    def inputs(self, draw: Draw) -> list[Array]:
        return [self._input(draw, *one) for one in zip(draw.shapes, draw.types, strict=False)]

    def _input(self, draw: Draw, shape: Shape, dtype: str) -> Array:
        """Sizes of any exponent, those up to where an exponential overflows, and small ones."""
        format_, rng = FORMATS[dtype], draw.rng
        top = math.log2(min(format_.largest, self.largest))
        saturated = math.log2(1.05 * math.log(_wide(format_).largest))
        small = max(-30, format_.min_exponent)
        spans = np.array([(format_.min_exponent, top), (0, saturated), (small, 0)]).clip(max=top)
        chosen = spans[rng.choice(3, shape, p=[0.4, 0.45, 0.15])]
        x = np.exp2(rng.uniform(chosen[..., 0], chosen[..., 1])) * rng.choice([-1, 1], shape)
        inside = (draw.domain.low < x) & (x < draw.domain.high)
        return np.where(inside, x, draw.domain.fold(x))


@dataclass(frozen=True)
class InTails(Accuracy):
    tails: Tails
    usual: Accuracy

    def evaluate(self, problem: Problem) -> list[Expected]:
        if not self.tails.value:
            return self.usual.evaluate(problem)
        (dtype,), steps = problem.outputs, [problem.working]
        found = _relative(self.tails.value, problem, dtype, steps)
        if problem.precision.relative_tails:
            return [found]
        return [_or_absolute(found, self.usual.evaluate(problem)[0], steps)]


def gradients(
    tails: Tails, problem: Problem, given: Backward, usual: Sequence[Expected]
) -> list[Expected]:
    """In place of the `usual` ones. A backward pass may round each step to its dtype."""
    cotangent = np.asarray(given.cotangents[0], np.float64)
    steps = [problem.working, *problem.floats]

    def expected(place: int, request: str, other: Expected) -> Expected:
        def gradient(*inputs: Array, **attrs: Any) -> Any:
            slopes = tails.slope(*inputs, **attrs)
            return cotangent * (slopes[place] if isinstance(slopes, tuple) else slopes)

        found = _relative(gradient, problem, other.dtype, steps, np.fmax(np.abs(cotangent), 1))
        assert found.bound is not None
        # No answer is wrong where the slope overflows, or the result that it may be made from.
        sizes = np.abs([found.value / cotangent, *problem.reference(*problem.widened())])
        free = ~(sizes.max(0) <= FORMATS[other.dtype].largest)
        found = replace(found, allowances=(Allowance(free),))
        if request == "add":
            total = found.value + other.before
            bound = found.bound + FORMATS[other.dtype].ulp(total)
            found = replace(found, value=total, bound=bound, before=other.before)
        if not problem.precision.relative_tails:
            found = _or_absolute(found, other, steps)
        return declared(found, problem.precision)

    asked = [(place, request) for place, request in enumerate(given.requests) if request]
    with np.errstate(all="ignore"):
        return [
            other if request == "null" else expected(place, request, other)
            for (place, request), other in zip(asked, usual, strict=True)
        ]


def _wide(format_: Format) -> Format:
    return FORMATS["float32"] if format_.narrow else format_


def _relative(
    function: Callable[..., Any],
    problem: Problem,
    dtype: str,
    steps: Sequence[str],
    factor: Array | float = 1.0,
) -> Expected:
    """`factor` is what the last step multiplies its result by."""
    precision, working, format_ = problem.precision, FORMATS[problem.working], FORMATS[dtype]
    roundings = (FORMATS[name].epsilon for name in (*steps, precision.inputs) if name)
    share = max(ULPS * _wide(working).epsilon, (precision.ulps or 0) * working.epsilon)
    share += _NARROW_ULPS * max(roundings)
    inputs = problem.widened()
    value = np.asarray(function(*inputs, **problem.attrs), np.float64)
    bound = share * np.abs(value)
    for place, x in enumerate(inputs):
        moved = ([*inputs[:place], x * (1 + by), *inputs[place + 1 :]] for by in (-share, share))
        changes = np.abs([function(*one, **problem.attrs) - value for one in moved])
        bound = bound + np.nan_to_num(changes, posinf=0).max(0)
    floor = max(format_.smallest_normal, _UNDERFLOW * _wide(working).smallest_normal)
    # Steps that are declared to be in float16 can hold nothing between its subnormal numbers.
    least = working.smallest_normal * working.epsilon * factor
    bound = np.nan_to_num(bound, posinf=0) + np.maximum(floor, least)
    size = np.fmin(np.abs(value) + bound, format_.largest)
    return Expected(dtype, value, np.asarray(bound + format_.ulp(size) / 2))


def _or_absolute(found: Expected, usual: Expected, steps: Sequence[str]) -> Expected:
    """For a library that declares less: the usual bound will do, or a further ULP of 1."""
    assert found.bound is not None
    carried = 0 if usual.bound is None else np.nan_to_num(usual.bound, posinf=0)
    least = max(FORMATS[name].epsilon for name in steps)
    return replace(found, bound=np.maximum(found.bound + least, carried))
