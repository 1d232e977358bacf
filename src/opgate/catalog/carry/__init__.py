"""Running a NumPy reference so that it also yields an error bound and a gradient.

Importing this package registers every step. What references may use beside NumPy is here.
"""

from opgate.catalog.carry import composites, derivatives, functions, linalg, logistic, remainder  # noqa: F401
from opgate.catalog.carry.arithmetic import never_exact, piecewise, rounded_to
from opgate.catalog.carry.bounded import Arithmetic, Bounded, plain
from opgate.catalog.carry.movement import rearranged
from opgate.catalog.carry.sums import scatter_add

__all__ = [
    "Arithmetic",
    "Bounded",
    "never_exact",
    "piecewise",
    "plain",
    "rearranged",
    "rounded_to",
    "scatter_add",
]
