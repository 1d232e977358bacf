"""`scipy.special`, imported only when a reference uses it: the import would slow every job."""

from typing import Any

import numpy as np


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    import scipy.special

    return getattr(scipy.special, name)


def psi(x: Any) -> Any:
    """SciPy's loses digits just above a negative pole: it is 38% off one step above -1.

    Reflecting about the nearest pole keeps them, since the distance to that is exact.
    """
    direct = __getattr__("psi")
    if hasattr(x, "arithmetic"):  # a `Bounded`, whose step comes back here with its values
        return direct(x)
    x = np.asarray(x, np.float64)
    with np.errstate(all="ignore"):
        offset = x - np.rint(x)
        reflected = direct(1 - x) - np.pi / np.tan(np.pi * offset)
        return np.where((x < -0.5) & (np.abs(offset) > 0), reflected, direct(x))
