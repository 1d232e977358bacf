"""The logistic function as one step, in the form that sound libraries compute it."""

import numpy as np

from opgate.catalog import special
from opgate.catalog.carry.bounded import Bounded, derivative, result, rounded, step
from opgate.dtypes import FORMATS


@step("expit")
def _expit(x: Bounded) -> Bounded:
    value, arithmetic = special.expit(x.value), x.arithmetic
    carried = value * (1 - value) * np.expm1(x.error)
    # 1 / (1 + exp(-x)) has the errors of its three steps, and is 0 once the exponential overflows.
    found = rounded(value, carried, arithmetic.ulps or 6.5, arithmetic)
    lost = min(arithmetic.working.smallest_normal, FORMATS["float32"].smallest_normal)
    return result(value, found.error + lost, arithmetic)


derivative("expit")(lambda g, y, x: (g * y * (1 - y),))
