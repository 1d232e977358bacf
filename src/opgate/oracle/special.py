"""`scipy.special`, imported only when a reference uses it: the import would slow every job."""

from typing import Any

import numpy as np


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    import scipy.special

    function = getattr(scipy.special, name)

    def in_float64(*args: Any) -> Any:
        """SciPy has no extended precision; an operator that uses it states its own error."""
        extended = (getattr(x, "dtype", None) == np.longdouble for x in args)
        return function(
            *(x.astype(np.float64) if e else x for x, e in zip(args, extended, strict=True))
        )

    return in_float64
