"""The running product, and the running logarithm of a sum of exponentials."""

from typing import Any

import numpy as np

from opgate.dtypes import FORMATS
from opgate.oracle.error_bounds.arithmetic import stored_in
from opgate.oracle.error_bounds.bounded import Bounded, apply, derivative, result, step
from opgate.oracle.error_bounds.noise import Noise


@step("cumprod")
def _cumprod(x: Any, axis: int | None = None) -> Any:
    """By doubling. Each result is rounded once for each factor, as in any other order."""
    # Factors near 1 all round the same way in a running product, so only the worst case holds.
    x.arithmetic.with_noise = False
    products = np.moveaxis(np.ravel(x) if axis is None else x, axis or 0, 0)
    done = 1
    while done < len(products):
        products = np.concatenate([products[:done], products[done:] * products[:-done]])
        done *= 2
    return np.moveaxis(products, 0, axis or 0)


def logcumsumexp(x: Any, axis: int) -> Any:
    """log(cumsum(exp(x))) along an axis, with no overflow on the way."""
    if isinstance(x, Bounded):
        return apply("logcumsumexp", x, axis)
    return np.logaddexp.accumulate(x, axis)


@step("logcumsumexp")
def _logcumsumexp(x: Bounded, axis: int) -> Bounded:
    """The error of a running log(exp(a) + exp(b)), which no other order exceeds."""
    value, arithmetic = logcumsumexp(x.value, axis), x.arithmetic

    def weighted(errors: Any, logs: Any) -> Any:
        """An error counts in a later result by the share of that sum which it has touched."""
        touched = np.where(np.isfinite(logs), logs + np.log(errors), -np.inf)
        return np.nan_to_num(np.exp(logcumsumexp(touched, axis) - value), posinf=0)

    # A step rounds its result, after an exponential and a logarithm of 3 ULPs each on at most 1.
    epsilon = arithmetic.accumulator.epsilon + FORMATS["float64"].epsilon
    own = weighted(epsilon * (np.abs(value) + 2 * (arithmetic.ulps or 3)), value)
    carried = 0.0 if x.errorless else np.log1p(weighted(np.expm1(x.errors), x.value))

    def noise() -> Noise:
        taken = 0.0 if x.errorless else weighted(x.noise.deviation, x.value)
        return Noise.systematic(own / 2) + Noise(np.square(taken), np.square(taken) * x.noise.share)

    found = result(value, own + carried, arithmetic, noise)
    narrower = arithmetic.working.digits < arithmetic.accumulator.digits
    return stored_in(found, arithmetic.working) if narrower else found


@derivative("logcumsumexp")
def _back(g: Any, y: Any, x: Any, axis: int) -> tuple[Any, None]:
    """Σ g·exp(x - y) over the later results. Libraries sum each sign apart, as logarithms."""

    def part(sign: int) -> Any:
        counts = (sign * g.value > 0) & np.isfinite(y.value)
        logs = np.where(counts, np.log(np.abs(g)) - y, -np.inf)
        return np.exp(x + np.flip(logcumsumexp(np.flip(logs, axis), axis), axis))

    # While every element so far is -inf, the result has no derivative.
    return np.where(np.isneginf(y.value), np.nan, part(1) - part(-1)), None
