"""What a graph's loop needs: a counter, and a test for the end of its data."""

from collections.abc import Sequence

import numpy as np

from opgate.api import ALL, FLOATS, NUMBERS, Call, Domain, Tensor, call, exact, ulp
from opgate.ops import families


def _step_suits(variables: Sequence[str], call: Call) -> bool:
    return variables[0] in FLOATS or call.attrs["step"] > 0


@families.unary(
    accuracy=ulp(0.5),
    dtypes=NUMBERS,
    calls=lambda shape: (call(shape, step=step) for step in (1.0, 12.0, -0.25)),
    admits=_step_suits,
    data=("positive", "normal", "wide", "special", "large"),
    domain=Domain(headroom=lambda largest: largest - 12),
)
def increment(x: Tensor, *, step: float = 1.0) -> Tensor:
    """x + step. For integers, the step is whole."""
    return x + (int(step) if step % 1 == 0 else step)


@families.shape(accuracy=exact, dtypes=ALL, types="T->bool", data=("normal",))
def is_empty(x: Tensor) -> Tensor:
    return np.asarray(x.size == 0)
