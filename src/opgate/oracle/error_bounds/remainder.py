"""The remainder of a division: a sawtooth, with a jump at each whole quotient."""

from typing import Any

import numpy as np

from opgate.oracle.error_bounds.bounded import Bounded, derivative, lift, rounded, step


@step("remainder")
def _remainder(left: Any, right: Any) -> Bounded:
    a, b = lift(left, right)
    value = np.remainder(a.value, b.value)
    carried = a.error + np.abs(np.floor(a.value / b.value)) * b.error
    at_a_jump = np.minimum(np.abs(value), np.abs(b.value - value)) < carried
    return rounded(value, carried + at_a_jump * np.abs(b.value), 1, a.arithmetic)


derivative("remainder")(lambda g, y, a, b: (g, -g * np.floor(a / b)))


@step("fmod")
def _fmod(left: Any, right: Any) -> Any:
    a, b = lift(left, right)
    size = _remainder(np.abs(a), np.abs(b))
    return size.with_value(np.copysign(size.value, a.value))


derivative("fmod")(lambda g, y, a, b: (g, -g * np.trunc(a / b)))
