"""Roots, logarithms, and trigonometric and special functions. The ULP limits are OpenCL's."""

import numpy as np

from opgate.api import (
    ELEMENTWISE,
    FLOATS,
    Array,
    Domain,
    Draw,
    Tails,
    Tensor,
    above,
    carried,
    plain,
    special,
    ulp,
)
from opgate.ops.elementwise.inputs import small_integers
from opgate.ops.elementwise.unary import real

function = real.but(exhaustive=False)

_UNIT = Domain(-1, 1)


@function(
    accuracy=ulp(2), inputs=small_integers(-100, 100), tails=Tails(lambda x: np.cbrt(x) / x / 3)
)
def cbrt(x: Tensor) -> Tensor:
    return np.cbrt(x)


@function(
    accuracy=ulp(4), inputs=small_integers(1, 8), tails=Tails(lambda x: -1 / np.cbrt(x) / 3 / x)
)
def rcbrt(x: Tensor) -> Tensor:
    return 1 / np.cbrt(x)


@function(accuracy=ulp(3), inputs=small_integers(-4, 4), tails=Tails(np.exp))
def expm1(x: Tensor) -> Tensor:
    return np.expm1(x)


@function(
    accuracy=ulp(3),
    domain=above(0),
    inputs=small_integers(1, 100),
    tails=Tails(lambda x: 1 / np.log(2) / x),
)
def log2(x: Tensor) -> Tensor:
    return np.log2(x)


@function(
    accuracy=ulp(3),
    domain=above(0),
    inputs=small_integers(1, 100),
    tails=Tails(lambda x: 1 / np.log(10) / x),
)
def log10(x: Tensor) -> Tensor:
    return np.log10(x)


@function(
    accuracy=ulp(2),
    domain=above(-1),
    inputs=small_integers(0, 100),
    tails=Tails(lambda x: 1 / (1 + x)),
)
def log1p(x: Tensor) -> Tensor:
    return np.log1p(x)


@function(accuracy=ulp(4), inputs=small_integers(-100, 100))
def sin(x: Tensor) -> Tensor:
    return np.sin(x)


@function(accuracy=ulp(4), inputs=small_integers(-10, 10))
def cos(x: Tensor) -> Tensor:
    return np.cos(x)


@function(accuracy=ulp(5), inputs=small_integers(-1, 1))
def tan(x: Tensor) -> Tensor:
    return np.tan(x)


@function(accuracy=ulp(4), domain=_UNIT, inputs=small_integers(-1, 1))
def arcsin(x: Tensor) -> Tensor:
    return np.arcsin(x)


@function(accuracy=ulp(4), domain=_UNIT, inputs=small_integers(-1, 0))
def arccos(x: Tensor) -> Tensor:
    return np.arccos(x)


@function(
    accuracy=ulp(5), inputs=small_integers(-100, 100), tails=Tails(lambda x: np.hypot(x, 1) ** -2)
)
def arctan(x: Tensor) -> Tensor:
    return np.arctan(x)


@function(accuracy=ulp(4), inputs=small_integers(-4, 4), tails=Tails(np.cosh))
def sinh(x: Tensor) -> Tensor:
    return np.sinh(x)


@function(accuracy=ulp(4), inputs=small_integers(-4, 4), tails=Tails(np.sinh))
def cosh(x: Tensor) -> Tensor:
    return np.cosh(x)


@function(accuracy=ulp(5), inputs=small_integers(-4, 4), tails=Tails(lambda x: np.cosh(x) ** -2))
def tanh(x: Tensor) -> Tensor:
    return np.tanh(x)


@function(
    accuracy=ulp(4), inputs=small_integers(-100, 100), tails=Tails(lambda x: 1 / np.hypot(x, 1))
)
def arcsinh(x: Tensor) -> Tensor:
    return np.arcsinh(x)


@function(
    accuracy=ulp(4.5),  # CUDA's is within 4 of the correctly rounded result
    domain=above(1),
    inputs=small_integers(2, 100),
    tails=Tails(lambda x: 1 / np.sqrt(x - 1) / np.sqrt(x + 1)),
)
def arccosh(x: Tensor) -> Tensor:
    return np.arccosh(x)


# The only integer in its domain is 0, here and for erfinv.
@function(accuracy=ulp(5), domain=_UNIT, dtypes=FLOATS)
def arctanh(x: Tensor) -> Tensor:
    return np.arctanh(x)


@function(accuracy=ulp(2, reference=1), inputs=small_integers(-2, 2))
def degrees(x: Tensor) -> Tensor:
    return x * (180 / np.pi)


@function(accuracy=ulp(2, reference=1), inputs=small_integers(-127, 127))
def radians(x: Tensor) -> Tensor:
    return x * (np.pi / 180)


@function(
    accuracy=ulp(16, reference=4),
    inputs=small_integers(-3, 3),
    tails=Tails(lambda x: 2 / np.sqrt(np.pi) * np.exp(-x * x)),
)
def erf(x: Tensor) -> Tensor:
    return special.erf(x)


@function(accuracy=ulp(16, reference=4), domain=_UNIT, dtypes=FLOATS)
def erfinv(x: Tensor) -> Tensor:
    return special.erfinv(x)


def _clear_of_poles(draw: Draw) -> list[Array]:
    """Beside a negative integer, the slope of Γ overflows float16."""
    (x,) = small_integers(1, 6)(draw)
    if draw.recipe == "normal" and draw.types[0] in FLOATS:
        x[(x < 0) & (np.abs(x - np.rint(x)) < 1 / 32)] += 0.25
    return [x]


@function(accuracy=ulp(16, reference=16), inputs=_clear_of_poles)
def gamma(x: Tensor) -> Tensor:
    """NaN at the negative integers, where the two sides disagree about the sign."""
    return special.gamma(x)


@function(accuracy=carried, data=ELEMENTWISE, inputs=small_integers(3, 40))
def gammaln(x: Tensor) -> Tensor:
    """log |Γ(x)|. It crosses zero by cancellation, so no limit in ULPs can hold."""
    # SciPy overflows on subnormal numbers, where Γ(x) is 1/x to every digit.
    tiny = np.abs(plain(x)) < 1e-300
    value = np.where(tiny, -np.log(np.abs(x)), special.gammaln(x))
    return np.where(np.isinf(x), np.inf, value)
