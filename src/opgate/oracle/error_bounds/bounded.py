"""An array that carries, beside each value, how far a correct library may be from it.

A reference written in plain NumPy runs on `Bounded` unchanged. Each step adds its own rounding
to the error that it takes over from its operands, as a worst case and as noise. Where a gradient is
wanted, each step also remembers how to go back; the way back is made of such steps too, and so has
a bound as well.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from opgate.dtypes import FORMATS, Array, Format, Shape
from opgate.oracle.error_bounds.noise import KNOWN, SILENT, Noise, of_rounding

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


# The error of a value that has overflowed on the way. It is finite, so that zero times it is zero.
OVERFLOWED = 1e30


@dataclass
class Arithmetic:
    """The arithmetic that a library is held to in one case."""

    working: Format  # of each step's result
    inner: Format  # of the steps of the forward pass, and of the products in any matrix product
    accumulator: Format
    scattered: Format  # of sums whose terms are added to their places one at a time
    ulps: float | None  # a declared limit for each function, in place of the usual ones
    exact_below: float  # integers up to here are added and multiplied without any error
    floor: float  # the error of a step whose result underflows
    tensors: str = "float64"  # the narrowest float dtype of the case
    pairwise: bool = False  # whether the error of a sum grows only with the log of its length
    with_noise: bool = False  # whether to carry noise too; often the worst case is tight enough
    even_ties: bool = False  # whether tied extremes get equal shares of a gradient, and not any
    overflows: bool = False  # whether a step's result may leave the working format's range

    @property
    def ulp(self) -> float:
        """One ULP, relative. A float64 reference has as much error as the float64 it judges."""
        return self.working.epsilon * (2 if self.working.digits == 53 else 1)


class Bounded(NDArrayOperatorsMixin):
    __slots__ = (
        "_noise",
        "arithmetic",
        "back",
        "error",
        "made_by",
        "parents",
        "stored",
        "traced",
        "value",
    )

    def __init__(
        self, value: Any, error: Any, arithmetic: Arithmetic, noise: Noise | None = None
    ) -> None:
        self.value: Array = np.asarray(value)
        # The scalar 0.0 stands for "no error anywhere", which spares inputs an array of zeros.
        self.error: Any = error
        self._noise = noise
        self.arithmetic = arithmetic
        self.stored: Format | None = None  # a format that it has been rounded to already
        self.traced, self.made_by = False, ""
        self.parents: Sequence[Any] = ()
        self.back: Callable[[Bounded], Sequence[Any]] | None = None

    @classmethod
    def moved(
        cls, move: Callable[..., Any], operands: Sequence["Bounded"], value: Any = None
    ) -> "Bounded":
        """The result of a function that only copies elements, and fills the rest with zeros."""
        value = move(*(x.value for x in operands)) if value is None else value
        arithmetic = operands[0].arithmetic
        if all(x.errorless for x in operands):
            return cls(value, 0.0, arithmetic)

        def alike(part: Callable[[Bounded], Any]) -> Any:
            return move(*(np.array(np.broadcast_to(part(x), x.shape)) for x in operands))

        noise = None
        if arithmetic.with_noise:
            variance = alike(lambda x: x.noise.variance)
            systematic = all(x.noise.is_systematic for x in operands)
            noise = Noise(variance, variance if systematic else alike(lambda x: x.noise.common))
            if any(x.noise.shift is not None for x in operands):
                noise.shift = alike(lambda x: 0.0 if x.noise.shift is None else x.noise.shift)
        found = cls(value, alike(lambda x: x.error), arithmetic, noise)
        found.stored = operands[0].stored if len({x.stored for x in operands}) == 1 else None
        return found

    @property
    def noise(self) -> Noise:
        """A step that has no rule for noise may always be as far off as its worst case."""
        if self._noise is None:
            self._noise = SILENT if self.errorless else Noise.systematic(self.error / 2)
        return self._noise

    def with_value(self, value: Any) -> "Bounded":
        """Another value with the same error, and no way back."""
        found = Bounded(value, self.error, self.arithmetic, self._noise)
        found.stored = self.stored
        return found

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
        result = self.with_value(self.value)
        result.traced, result.parents, result.back = True, parents, back
        return result


def is_traced(x: Any) -> bool:
    return isinstance(x, Bounded) and x.traced


def detached(x: Any) -> Any:
    return x.with_value(x.value) if is_traced(x) else x


def plain(x: Any) -> Any:
    """The values alone, for choosing indices and masks. No error or gradient passes through."""
    return x.value if isinstance(x, Bounded) else x


def apply(name: str, *args: Any, **kwargs: Any) -> Any:
    """Take a step. One with no derivative of its own is made of other steps, which have."""
    if name not in STEPS:
        raise TypeError(f"there is no error rule for {name}")
    if name not in DERIVATIVES or not any(map(is_traced, args)):
        return STEPS[name](*args, **kwargs)
    if name == "divide" and (exponent := _in_one_plus_exp(args[1])) is not None:
        # Libraries differentiate this as a logistic function, whose slope has other errors.
        return args[0] * apply("expit", -exponent)
    operands = list(map(detached, args))
    result = STEPS[name](*operands, **kwargs)
    found = result.following(args, lambda g: DERIVATIVES[name](g, result, *operands, **kwargs))
    found.made_by = name
    return found


def _in_one_plus_exp(x: Any) -> Any:
    """The z of 1 + exp(z), if x was made that way."""
    if is_traced(x) and x.made_by == "add":
        for one, other in (x.parents, x.parents[::-1]):
            if isinstance(one, int | float) and one == 1 and other.made_by == "exp":
                return other.parents[0]
    return None


def lift(*operands: Any) -> list[Bounded]:
    """Make every operand a `Bounded`. A library holds constants in its working format."""
    arithmetic = next(x.arithmetic for x in operands if isinstance(x, Bounded))

    def constant(operand: Any) -> Bounded:
        value = np.asarray(operand, dtype=np.float64)
        if isinstance(operand, int) and abs(operand) <= 256:
            return Bounded(value, 0.0, arithmetic)
        if not (error := rounding_error(value, arithmetic.working)).any():
            return Bounded(value, 0.0, arithmetic)
        built = _running_product(value) * min(arithmetic.ulp, FORMATS["float32"].epsilon)
        noise = None
        if arithmetic.with_noise:
            noise = Noise.systematic(error / KNOWN + built / 2)
        return Bounded(value, error + built, arithmetic, noise)

    return [x if isinstance(x, Bounded) else constant(x) for x in operands]


def rounding_error(value: Array, format_: Format) -> Array:
    error = np.abs(format_.nearest(value) - value)
    return np.where(np.isfinite(error), error, 0.0)


def _running_product(table: Array) -> Any:
    """The error, in ULPs of 1, of a geometric series such as RoPE's frequencies. Others have none.

    A library builds such a table itself, with `pow` or by multiplying each entry to get the next.
    """
    flat = table.ravel()
    if flat.size < 3 or flat.size != max(table.shape) or not flat.all() or flat[0] == flat[1]:
        return 0.0
    if not np.allclose(flat[1:] / flat[:-1], flat[1] / flat[0], rtol=1e-9, atol=0):
        return 0.0
    return np.abs(table) * (16 + 2 * np.arange(flat.size).reshape(table.shape))


def result(
    value: Any, error: Any, arithmetic: Arithmetic, noise: Callable[[], Noise] | None = None
) -> Bounded:
    found = noise() if noise and arithmetic.with_noise else None
    # A NaN error comes from an infinite operand (x / inf, exp(-inf)), where the result is exact.
    if not np.isfinite(np.sum(error)):
        error = np.where(np.isfinite(value) & ~np.isnan(error), error, 0.0)
        # An infinite one would turn into such a NaN where it meets a zero.
        error = np.where(np.isinf(error), np.maximum(np.abs(value), OVERFLOWED**3), error)
    if found and not np.isfinite(np.sum(found.variance)):
        worst, usable = np.square(error / 2), np.isfinite(found.variance)
        shift = None if found.shift is None else np.where(usable, found.shift, 0)
        found = Noise(found.variance, found.common).map(lambda one: np.where(usable, one, worst))
        found.shift = shift
    return Bounded(value, error, arithmetic, found)


def rounded(
    value: Any,
    carried: Any,
    ulps: float,
    arithmetic: Arithmetic,
    noise: Callable[[], Noise] | None = None,
) -> Bounded:
    """The result of a step that adds `ulps` of its own to the error and noise carried into it."""
    own = ulps * (arithmetic.ulp * (np.abs(value) + carried) + arithmetic.floor)
    lost = None
    if arithmetic.overflows and (past := np.abs(value) * 1.01 > arithmetic.working.largest).any():
        own = own + (lost := past * OVERFLOWED)

    def whole() -> Noise:
        taken = noise() if noise else Noise.systematic(carried / 2)
        taken += own_noise(value, np.square(value) + taken.variance, ulps, arithmetic)
        return taken if lost is None else taken + Noise.systematic(lost)

    return result(value, carried + own, arithmetic, whole)


def own_noise(value: Array, squares: Any, ulps: float, arithmetic: Arithmetic) -> Noise:
    """What a step adds that is off by up to `ulps`, relative to the root of `squares`."""
    if not arithmetic.working.narrow or ulps == arithmetic.ulps:
        # An approximation is no chance error: it may be too high everywhere.
        variance = squares * (ulps * arithmetic.ulp / 3) ** 2 + (ulps * arithmetic.floor / 3) ** 2
        return Noise(variance, variance)
    # In 16 bits a function is computed more precisely and rounded, or made of a few such steps.
    roundings = 1 if ulps <= 3 else 3
    return of_rounding(value, squares * roundings, arithmetic.working, arithmetic.floor)
