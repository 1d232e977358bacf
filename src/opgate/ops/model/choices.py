"""For kernels that choose among computed values, where rounding may decide a close call."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from opgate.api import Array, Problem, Tensor, carried


def within(
    problem: Problem, formula: Callable[..., Tensor], dtype: str | None = None
) -> tuple[Array, Array]:
    """A formula's value on the problem's inputs, and how far off a right library may have it.

    The value is stored as `dtype`, or else kept in the format of intermediate results.
    """
    changed = replace(
        problem, reference=lambda *xs: (formula(*xs),), outputs=[dtype or problem.working]
    )
    (found,) = carried.expect(changed)
    bound = np.broadcast_to(0.0 if found.bound is None else found.bound, found.value.shape)
    return found.value.astype(np.float64), bound
