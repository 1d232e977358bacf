"""Special functions around the normal distribution, entropy and Γ. They are named as in PyTorch."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    ELEMENTWISE,
    Array,
    Domain,
    Draw,
    Shape,
    Tails,
    Tensor,
    above,
    carried,
    conditioned,
    plain,
    special,
    ulp,
)
from opgate.ops.elementwise.binary_functions import function as binary_function
from opgate.ops.elementwise.unary import unary

of_one = unary.but(
    accuracy=carried,
    dtypes=COMPUTE_FLOATS,
    exhaustive=False,
    data=ELEMENTWISE,
    shapes=[(1025,), (), (0,), (3, 5)],
    long=[],
)
of_two = binary_function.but(
    accuracy=carried,
    dtypes=COMPUTE_FLOATS,
    data=ELEMENTWISE,
    shapes=[(5, 67), (), (0,)],
    long=[],
)
_ROOT_OF_TWO_PI = math.sqrt(2 * math.pi)


def spread(draw: Draw, shape: Shape, top: float = 7) -> Array:
    """By the recipe. `spread` values have every size from 2^-12 to 2^top, so that they meet each
    range for which a library has an approximation of its own."""
    x = draw.tensor(shape, draw.types[0]).astype(np.float64)
    if draw.recipe != "spread":
        return x
    exponents = top - (top + 12) * draw.rng.random(shape) ** 2
    return draw.domain.fold(np.exp2(exponents) * draw.rng.choice([-1, 1], shape))


def spread_to(top: float) -> Callable[[Draw], list[Array]]:
    return lambda draw: [spread(draw, shape, top) for shape in draw.shapes]


# For functions that change their method with the size of x, going back too.
by_ranges = of_one.but(
    inputs=spread_to(5), data=(*ELEMENTWISE, "spread"), gradient_data=("normal", "spread")
)


@of_one(accuracy=ulp(3), tails=Tails(lambda x: np.exp2(x) * np.log(2)))
def exp2(x: Tensor) -> Tensor:
    return np.exp2(x)


def _erfc(x: Array) -> Tensor:
    """SciPy rounds x² before its exponential, and so loses x² ULPs. Here x² is in two parts."""
    tail = np.clip(x, 0, 30)
    head = tail.astype(np.float32).astype(tail.dtype)
    scaled = special.erfcx(tail) * np.exp((head - tail) * (head + tail))
    return np.where(x > 1, scaled * np.exp(-head * head), special.erfc(x))


@by_ranges(
    accuracy=ulp(16, reference=16), tails=Tails(lambda x: -2 / np.sqrt(np.pi) * np.exp(-x * x))
)
def erfc(x: Tensor) -> Tensor:
    """1 - erf(x), accurate where that is tiny."""
    return conditioned(_erfc, x, slope=lambda y, x: -2 / math.sqrt(math.pi) * np.exp(-x * x))


@by_ranges()
def erfcx(x: Tensor) -> Tensor:
    """exp(x²)·erfc(x)."""
    return conditioned(special.erfcx, x, slope=lambda y, x: 2 * x * y - 2 / math.sqrt(math.pi))


def _ndtr(x: Array) -> Array:
    """SciPy's gives 0 in place of a subnormal number."""
    return np.asarray(_erfc(-x / math.sqrt(2)) / 2)


def _log_ndtr(x: Array) -> Array:
    return np.where(x > 0, np.log1p(-_ndtr(-x)), special.log_ndtr(x))


@by_ranges(tails=Tails(lambda x: np.exp(-x * x / 2) / _ROOT_OF_TWO_PI))
def ndtr(x: Tensor) -> Tensor:
    """Φ(x), the standard normal distribution function."""
    return conditioned(_ndtr, x, slope=lambda y, x: np.exp(-x * x / 2) / _ROOT_OF_TWO_PI)


@by_ranges(
    inputs=spread_to(4), tails=Tails(lambda x: 2 / _ROOT_OF_TWO_PI / special.erfcx(-x / np.sqrt(2)))
)
def log_ndtr(x: Tensor) -> Tensor:
    """log Φ(x)."""
    return conditioned(_log_ndtr, x, slope=lambda y, x: np.exp(-(y + x * x / 2)) / _ROOT_OF_TWO_PI)


def _probabilities(draw: Draw) -> list[Array]:
    """`tails` are as near to 0 or to 1 as e^-80."""
    (x,) = draw.tensors()
    small = np.exp(-80 * draw.rng.random(x.shape) ** 3)
    tails = np.where(draw.rng.random(x.shape) < 0.7, small, 1 - small)
    return [tails if draw.recipe == "tails" else x]


of_probability = of_one.but(
    domain=Domain(0, 1), inputs=_probabilities, data=(*ELEMENTWISE, "tails")
)


@of_probability()
def ndtri(x: Tensor) -> Tensor:
    """The inverse of Φ."""
    return conditioned(special.ndtri, x, slope=lambda y, x: _ROOT_OF_TWO_PI * np.exp(y * y / 2))


def _impossible_eps(x: Shape, *, eps: float | None) -> Iterator[str]:
    if eps is not None and not 0 <= eps <= 0.5:
        yield "eps is between 0 and 0.5"


@of_probability(attrs=[{}, {"eps": 0.125}], optional=("eps",), impossible=_impossible_eps)
def logit(x: Tensor, *, eps: float | None = None) -> Tensor:
    """log(x / (1 - x)). With `eps`, x is first clipped to between eps and 1 - eps."""
    x = x if eps is None else np.clip(x, eps, 1 - eps)
    return np.log(x / (1 - x))


@of_one(domain=above(0))
def entr(x: Tensor) -> Tensor:
    """-x·log(x). It is 0 at 0, and -inf below."""
    return np.where(plain(x) < 0, -np.inf, xlogy.reference(-x, x))


def _times_logarithm(x: Tensor, logarithm: Tensor, y: Tensor) -> Tensor:
    lost = (plain(x) == 0) & ~np.isfinite(plain(logarithm)) & ~np.isnan(plain(y))
    return np.where(lost, 0, x * logarithm)


def _any_and_in_domain(draw: Draw) -> list[Array]:
    x = draw.tensor(draw.shapes[0], draw.types[0], domain=Domain())
    return [x, draw.tensor(draw.shapes[1], draw.types[1])]


@of_two(domain=above(0), inputs=_any_and_in_domain)
def xlogy(x: Tensor, y: Tensor) -> Tensor:
    """x·log(y). It is 0 where x is 0, unless y is NaN."""
    return _times_logarithm(x, np.log(y), y)


@of_two(domain=above(-1), inputs=_any_and_in_domain)
def xlog1py(x: Tensor, y: Tensor) -> Tensor:
    """x·log(1 + y). It is 0 where x is 0, unless y is NaN."""
    return _times_logarithm(x, np.log1p(y), y)


def _clear_of_poles(draw: Draw) -> list[Array]:
    """Beside 0 and the negative integers, slopes overflow. On them, the two sides may disagree."""
    x = spread(draw, draw.shapes[0], 4)
    if draw.recipe in ("wide", "special"):
        return [x]
    with np.errstate(invalid="ignore"):
        return [np.where((x < 0.25) & (np.abs(x - np.rint(x)) < 0.25), x + 0.5, x)]


def _polygamma(x: Tensor, n: int) -> Tensor:
    function = partial(special.polygamma, n) if n else special.psi
    return conditioned(function, x, slope=lambda y, x: _polygamma(x, n + 1))


@by_ranges(inputs=_clear_of_poles)
def digamma(x: Tensor) -> Tensor:
    """ψ(x), the derivative of log Γ. It is ∓inf at ±0, and NaN at the negative integers."""
    return _polygamma(x, 0)


def _impossible_order(x: Shape, *, n: int) -> Iterator[str]:
    if n < 0:
        yield "n is not negative"


@by_ranges(
    attrs=[{"n": 1}, {"n": 2}, {"n": 3}],
    impossible=_impossible_order,
    inputs=_clear_of_poles,
    data=("normal", "spread", "nan"),
)
def polygamma(x: Tensor, *, n: int) -> Tensor:
    """The n-th derivative of `digamma`."""
    return _polygamma(x, n)


def _past_half_the_dimension(draw: Draw) -> list[Array]:
    return [np.abs(spread(draw, draw.shapes[0])) + draw.attrs["p"] / 2 - 0.375]


def _impossible_dimension(x: Shape, *, p: int) -> Iterator[str]:
    if p < 1:
        yield "p is at least 1"


@by_ranges(
    attrs=[{"p": 1}, {"p": 2}, {"p": 5}],
    impossible=_impossible_dimension,
    inputs=_past_half_the_dimension,
    data=("normal", "spread", "nan"),
)
def multigammaln(x: Tensor, *, p: int) -> Tensor:
    """The logarithm of the multivariate Γ of dimension p, for x above (p - 1) / 2."""
    terms = special.gammaln(np.expand_dims(x, -1) - np.arange(p) / 2)
    return np.sum(terms, -1) + p * (p - 1) / 4 * math.log(math.pi)


def _shapes_and_limits(draw: Draw) -> list[Array]:
    """`close` values are large and alike, where libraries use an asymptotic series."""
    if draw.recipe == "close":
        centre = draw.rng.choice([30, 160, 600])
        return [centre + 4 * math.sqrt(centre) * draw.rng.uniform(-1, 1, s) for s in draw.shapes]
    if draw.recipe == "edges":
        return [draw.rng.choice([0, 0.5, 3, np.inf, np.nan, -1], shape) for shape in draw.shapes]
    return spread_to(5.5)(draw)


incomplete = of_two.but(
    domain=above(0),
    inputs=_shapes_and_limits,
    data=("normal", "spread", "close", "edges"),
    differentiable=("x",),
)


def _gamma_density(a: Tensor, x: Tensor) -> Tensor:
    return np.exp((a - 1) * np.log(x) - x - special.gammaln(a))


def _gammainc(a: Array, x: Array) -> Tensor:
    """For x just above 1, SciPy takes this from the complement. A step up in a avoids that."""
    stepped = special.gammainc(a + 1, x) + x**a * np.exp(-x) / special.gamma(a + 1)
    return np.where((x > 1) & (x <= 1.1) & (a > 0.25) & (a < 1), stepped, special.gammainc(a, x))


@incomplete()
def gammainc(a: Tensor, x: Tensor) -> Tensor:
    """The regularised lower incomplete Γ: the gamma distribution function of shape a."""
    return conditioned(_gammainc, a, x, slope=lambda y, a, x: _gamma_density(a, x))


def _gammaincc(a: Array, x: Array) -> Tensor:
    """SciPy's own series for small x stops too soon where a is near ½."""
    lower = _gammainc(a, x)
    return np.where(lower < 0.875, 1 - lower, special.gammaincc(a, x))


@incomplete()
def gammaincc(a: Tensor, x: Tensor) -> Tensor:
    """1 - `gammainc`, accurate where that is tiny."""
    return conditioned(_gammaincc, a, x, slope=lambda y, a, x: -_gamma_density(a, x))


def _exponents_and_offsets(draw: Draw) -> list[Array]:
    x, q = spread_to(4)(draw)
    return [x + 1.25, q + 0.5] if draw.recipe == "normal" else [x + 1, q]


@of_two(
    domain=above(0),
    inputs=_exponents_and_offsets,
    data=("normal", "spread", "nan"),
    differentiable=("q",),
)
def zeta(x: Tensor, q: Tensor) -> Tensor:
    """Hurwitz's ζ: the sum of (k + q)^-x over k = 0, 1, 2…, for x above 1 and q above 0."""
    return conditioned(special.zeta, x, q, slope=lambda y, x, q: -x * zeta.reference(x + 1, q))
