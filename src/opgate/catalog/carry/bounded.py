"""An array that carries, beside each value, how far a correct library may be from it.

A reference written in plain NumPy runs on `Bounded` unchanged. Each step adds its own rounding
to the error that it takes over from its operands. Where a gradient is wanted, each step also
remembers how to go back; the way back is made of such steps too, and so has a bound as well.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from opgate.dtypes import Array, Format, Shape

Rule = TypeVar("Rule", bound=Callable[..., Any])

# By the name of NumPy's or SciPy's function, so that SciPy is imported only where it is used.
STEPS: dict[str, Callable[..., Any]] = {}
# Given the result's cotangent, the result and the arguments: each argument's cotangent.
DERIVATIVES: dict[str, Callable[..., Sequence[Any]]] = {}


def _registering(table: dict[str, Any]) -> Callable[..., Callable[[Rule], Rule]]:
    def named(*names: str) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            table.update(dict.fromkeys(names, rule))
            return rule

        return register

    return named


step, derivative = _registering(STEPS), _registering(DERIVATIVES)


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
    __slots__ = ("arithmetic", "back", "error", "parents", "traced", "value")

    def __init__(self, value: Any, error: Any, arithmetic: Arithmetic) -> None:
        self.value: Array = np.asarray(value)
        # The scalar 0.0 stands for "no error anywhere", which spares inputs an array of zeros.
        self.error: Any = error
        self.arithmetic = arithmetic
        self.traced = False
        self.parents: Sequence[Any] = ()
        self.back: Callable[[Bounded], Sequence[Any]] | None = None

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

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, index: Any) -> Any:
        return STEPS["getitem"](self, index)

    def __array__(self, *args: Any, **kwargs: Any) -> Array:
        raise TypeError("converting a Bounded to an array would lose its error bound")

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        if method != "__call__" or "out" in kwargs:
            raise TypeError(f"a reference cannot use {ufunc.__name__} in place or by its methods")
        return apply(ufunc.__name__, *args, **kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return apply(function.__name__, *args, **kwargs)

    def following(self, parents: Sequence[Any], back: Callable[..., Sequence[Any]]) -> "Bounded":
        """This value as the result of a step, whose cotangent `back` hands to `parents`."""
        result = Bounded(self.value, self.error, self.arithmetic)
        result.traced, result.parents, result.back = True, parents, back
        return result


def is_traced(x: Any) -> bool:
    return isinstance(x, Bounded) and x.traced


def detached(x: Any) -> Any:
    return Bounded(x.value, x.error, x.arithmetic) if is_traced(x) else x


def plain(x: Any) -> Any:
    """The values alone, for choosing indices and masks. No error or gradient passes through."""
    return x.value if isinstance(x, Bounded) else x


def apply(name: str, *args: Any, **kwargs: Any) -> Any:
    """Take a step. One with no derivative of its own is made of other steps, which have."""
    if name not in STEPS:
        raise TypeError(f"there is no error rule for {name}")
    if name not in DERIVATIVES or not any(map(is_traced, args)):
        return STEPS[name](*args, **kwargs)
    operands = list(map(detached, args))
    result = STEPS[name](*operands, **kwargs)
    return result.following(args, lambda g: DERIVATIVES[name](g, result, *operands, **kwargs))


def lift(*operands: Any) -> list[Bounded]:
    """Make every operand a `Bounded`. A library holds constants in its working format."""
    arithmetic = next(x.arithmetic for x in operands if isinstance(x, Bounded))

    def constant(operand: Any) -> Bounded:
        value = np.asarray(operand, dtype=np.float64)
        if isinstance(operand, int) and abs(operand) <= 256:
            return Bounded(value, 0.0, arithmetic)
        error = np.abs(arithmetic.working.nearest(value) - value)
        error = np.where(np.isfinite(error), error, 0.0)
        return Bounded(value, error if error.any() else 0.0, arithmetic)

    return [x if isinstance(x, Bounded) else constant(x) for x in operands]


def result(value: Any, error: Any, arithmetic: Arithmetic) -> Bounded:
    # A NaN error comes from an infinite operand (x / inf, exp(-inf)), where the result is exact.
    if not np.isfinite(np.sum(error)):
        error = np.where(np.isfinite(value) & ~np.isnan(error), error, 0.0)
    return Bounded(value, error, arithmetic)


def rounded(value: Any, carried: Any, ulps: float, arithmetic: Arithmetic) -> Bounded:
    """The result of a step that adds `ulps` of its own to the error carried into it."""
    own = ulps * (arithmetic.ulp * (np.abs(value) + carried) + arithmetic.floor)
    return result(value, carried + own, arithmetic)
