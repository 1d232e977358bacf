"""The dtypes of an operator's tensors, from its `types` and a case's type variables.

`types` reads like "T,U->T". Beside a type variable or a dtype, an output may be:

    promoted   NumPy's common type of T and U
    real       the same, but float64 where that is not a float
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from opgate import dtypes
from opgate.dtypes import FLOATS

TYPE_VARIABLES = ("T", "U")

_SCALARS = {"pyint": 1, "pyfloat": 1.0}


def resolve(types: str, variables: Sequence[str], count: int) -> list[str]:
    """`count` dtypes; the last of `types` repeats."""
    names = _resolved(types, tuple(variables))
    return names[:count] + names[-1:] * (count - len(names))


@cache
def _resolved(types: str, variables: tuple[str, ...]) -> list[str]:
    values = dict(zip(TYPE_VARIABLES, variables, strict=False))
    # `opgate list` asks with the variables' own names, and gets the words back.
    if {"promoted", "real"} & set(types.split(",")) and variables[0] not in TYPE_VARIABLES:
        common = np.result_type(
            *(_SCALARS.get(one) or dtypes.numpy_dtype(one) for one in variables)
        )
        values |= {
            "promoted": common.name,
            "real": common.name if common.name in FLOATS else "float64",
        }
    return [values.get(name, name) for name in types.split(",")]
