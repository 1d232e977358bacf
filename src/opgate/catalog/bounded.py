"""An array that carries, beside each value, how far a correct library may be from it.

A reference written in plain NumPy runs on `Bounded` unchanged. Each step adds its own rounding
to the error that it takes over from its operands; `steps.py` has the rule of each step.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from opgate.dtypes import Array, Format, Shape

# NumPy's function to the rule that stands in for it.
STEPS: dict[object, Callable[..., Any]] = {}


@dataclass(frozen=True)
class Arithmetic:
    """The arithmetic that a library is held to in one case."""

    working: Format
    accumulator: Format
    pairwise: Format | None  # a narrower format in which pairwise summation is also accepted
    ulps: float | None  # a declared limit for each function, in place of the usual ones
    exact_below: float  # integers up to here are added and multiplied without any error
    floor: float  # the error of a step whose result underflows

    @property
    def ulp(self) -> float:
        """One ULP, relative. A float64 reference has as much error as the float64 it judges."""
        return self.working.epsilon * (2 if self.working.digits == 53 else 1)


class Bounded(NDArrayOperatorsMixin):
    __slots__ = ("arithmetic", "error", "value")

    def __init__(self, value: Any, error: Any, arithmetic: Arithmetic) -> None:
        self.value: Array = np.asarray(value)
        # The scalar 0.0 stands for "no error anywhere", which spares inputs an array of zeros.
        self.error: Any = error
        self.arithmetic = arithmetic

    @property
    def errors(self) -> Array:
        return np.broadcast_to(self.error, self.value.shape)

    @property
    def errorless(self) -> bool:
        return isinstance(self.error, float) and self.error == 0

    @property
    def shape(self) -> Shape:
        return self.value.shape

    @property
    def ndim(self) -> int:
        return self.value.ndim

    @property
    def size(self) -> int:
        return self.value.size

    def moved(self, move: Callable[[Array], Any]) -> "Bounded":
        """Rearrange the elements, each with its error."""
        error = 0.0 if self.errorless else move(self.errors)
        return Bounded(move(self.value), error, self.arithmetic)

    def __getitem__(self, index: Any) -> "Bounded":
        return self.moved(lambda array: array[index])

    def __array__(self, *args: Any, **kwargs: Any) -> Array:
        raise TypeError("converting a Bounded to an array would lose its error bound")

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        step = ufunc if method == "__call__" else getattr(ufunc, method)
        return self.__array_function__(step, (), args, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function not in STEPS:
            raise TypeError(f"there is no error rule for numpy.{function.__name__}")
        return STEPS[function](*args, **kwargs)


def lift(*operands: Any) -> list[Bounded]:
    """Make every operand a `Bounded`. A library holds constants in its working format."""
    arithmetic = next(x.arithmetic for x in operands if isinstance(x, Bounded))

    def constant(operand: Any) -> Bounded:
        value = np.asarray(operand, dtype=np.float64)
        error = np.nan_to_num(np.abs(arithmetic.working.nearest(value) - value))
        return Bounded(value, error if error.any() else 0.0, arithmetic)

    return [x if isinstance(x, Bounded) else constant(x) for x in operands]
