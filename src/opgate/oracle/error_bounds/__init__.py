"""Running a NumPy reference so that it also yields an error bound and a gradient.

Importing this package registers every step. What references may use beside NumPy is here.
"""

from opgate.oracle.error_bounds import (
    composites,  # noqa: F401
    derivatives,  # noqa: F401
    functions,  # noqa: F401
    linalg,  # noqa: F401
    logistic,  # noqa: F401
    remainder,  # noqa: F401
)
from opgate.oracle.error_bounds.arithmetic import never_exact, piecewise, rounded_to
from opgate.oracle.error_bounds.bounded import Arithmetic, Bounded, plain
from opgate.oracle.error_bounds.conditioning import conditioned
from opgate.oracle.error_bounds.movement import rearranged
from opgate.oracle.error_bounds.recomputing import recomputed
from opgate.oracle.error_bounds.scans import logcumsumexp
from opgate.oracle.error_bounds.sums import scatter_add

__all__ = [
    "Arithmetic",
    "Bounded",
    "conditioned",
    "logcumsumexp",
    "never_exact",
    "piecewise",
    "plain",
    "rearranged",
    "recomputed",
    "rounded_to",
    "scatter_add",
]
