"""The logistic function as one step, in the form that sound libraries compute it."""

import numpy as np

from opgate.dtypes import FORMATS
from opgate.oracle import special
from opgate.oracle.error_bounds.arithmetic import reach
from opgate.oracle.error_bounds.bounded import Bounded, derivative, result, rounded, step
from opgate.oracle.error_bounds.noise import Noise

_SMALLEST_NORMAL = FORMATS["float32"].smallest_normal


@step("expit")
def _expit(x: Bounded) -> Bounded:
    value, arithmetic = special.expit(x.value), x.arithmetic
    carried = value * (1 - value) * np.expm1(x.error)

    def noise() -> Noise:
        steepest = special.expit(np.minimum(reach(x) - np.abs(x.value), 0))
        return x.noise.times(steepest * (1 - steepest))

    # 1 / (1 + exp(-x)) has the errors of its three steps, and is 0 once the exponential overflows.
    found = rounded(value, carried, arithmetic.ulps or 6.5, arithmetic, noise)
    lost = np.where(value * arithmetic.inner.largest < 1.125, value, 0)
    lost = np.maximum(lost, min(arithmetic.working.smallest_normal, _SMALLEST_NORMAL))
    return result(
        value, found.error + lost, arithmetic, lambda: found.noise + Noise.systematic(lost / 2)
    )


derivative("expit")(lambda g, y, x: (g * y * (1 - y),))
