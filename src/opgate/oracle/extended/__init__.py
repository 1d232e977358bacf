"""Numbers with about twice the digits of float64, and the same on every host.

NumPy's `longdouble` will not do for that: on Windows and on Apple silicon it is float64.
"""

from opgate.oracle.extended import elementary, rounding  # noqa: F401 - they fill the table of ufuncs
from opgate.oracle.extended.number import Extended

__all__ = ["Extended"]
