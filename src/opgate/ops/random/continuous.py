"""Samplers of continuous distributions. `distributions.py` explains their attributes."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from opgate.api import (
    COMPUTE_FLOATS,
    Array,
    Operator,
    Problem,
    Property,
    Shape,
    Tensor,
    call,
    sampling,
    special,
)
from opgate.ops.random.distributions import EVERYWHERE, Regimes, distribution, drawn, sampler
from opgate.ops.sizes import TILED_SAMPLE


def _located(cdf: Callable[[Array], Array]) -> Callable[..., Array]:
    return lambda x, loc, scale: cdf((x - loc) / scale)


_LOCATIONS: Regimes = {
    "normal": [(-2, 2), (0.5, 3)],
    "narrow": [(-9, -8), (0.125, 0.25)],
    "broad": [(50, 100), (100, 400)],
    "constant": [(1, 3), (0, 0)],
}
_SCALES: Regimes = {"normal": [(1.5, 3)], "narrow": [(0.01, 0.1)], "broad": [(50, 200)]}
_SHAPES: Regimes = {"normal": [(1.5, 4)], "below_one": [(0.25, 0.75)], "steep": [(20, 50)]}


@distribution(
    lambda x, low, high: np.clip((x - low) / (high - low), 0, 1),
    {
        "normal": [(-2, 0), (1.5, 4)],
        "narrow": [(-9, -8), (-7, -6)],
        "broad": [(-900, -500), (100, 400)],
        "constant": [(3, 3), (3, 3)],
    },
    None,
    tiled=TILED_SAMPLE,
)
def random_uniform(
    seed: Tensor,
    low: Tensor,
    high: Tensor,
    *,
    size: Shape = (),
    numbers: str = "none",
    typed: bool = False,
) -> Tensor:
    return drawn(Generator.uniform, seed, size, low, high)


@distribution(_located(lambda z: special.ndtr(z)), _LOCATIONS, EVERYWHERE, tiled=TILED_SAMPLE)
def random_normal(
    seed: Tensor,
    loc: Tensor,
    scale: Tensor,
    *,
    size: Shape = (),
    numbers: str = "none",
    typed: bool = False,
) -> Tensor:
    return drawn(Generator.normal, seed, size, loc, scale)


@distribution(_located(lambda z: 1 / (1 + np.exp(-z))), _LOCATIONS, EVERYWHERE)
def random_logistic(
    seed: Tensor,
    loc: Tensor,
    scale: Tensor,
    *,
    size: Shape = (),
    numbers: str = "none",
    typed: bool = False,
) -> Tensor:
    return drawn(Generator.logistic, seed, size, loc, scale)


@distribution(_located(lambda z: np.exp(-np.exp(-z))), _LOCATIONS, EVERYWHERE)
def random_gumbel(
    seed: Tensor,
    loc: Tensor,
    scale: Tensor,
    *,
    size: Shape = (),
    numbers: str = "none",
    typed: bool = False,
) -> Tensor:
    return drawn(Generator.gumbel, seed, size, loc, scale)


@distribution(
    lambda x, mean, sigma: special.ndtr((np.log(x) - mean) / sigma),
    {"normal": [(-1, 1), (0.5, 1.5)], "narrow": [(2, 3), (0.125, 0.25)]},
)
def random_lognormal(
    seed: Tensor,
    mean: Tensor,
    sigma: Tensor,
    *,
    size: Shape = (),
    numbers: str = "none",
    typed: bool = False,
) -> Tensor:
    return drawn(Generator.lognormal, seed, size, mean, sigma)


@distribution(
    lambda x, scale: np.where(x > 0, -np.expm1(-x / scale), 0),
    {**_SCALES, "constant": [(0, 0)]},
    tiled=TILED_SAMPLE,
)
def random_exponential(
    seed: Tensor, scale: Tensor, *, size: Shape = (), numbers: str = "none", typed: bool = False
) -> Tensor:
    return drawn(Generator.exponential, seed, size, scale)


@distribution(lambda x, rate: -np.expm1(-x * rate), _SCALES, tiled=TILED_SAMPLE)
def random_exponential_by_rate(
    seed: Tensor, rate: Tensor, *, size: Shape = (), numbers: str = "none", typed: bool = False
) -> Tensor:
    return drawn(Generator.exponential, seed, size, 1 / rate)


@distribution(
    lambda x, scale: np.where(x > 0, -np.expm1(-((x / scale) ** 2) / 2), 0),
    {**_SCALES, "constant": [(0, 0)]},
)
def random_rayleigh(
    seed: Tensor, scale: Tensor, *, size: Shape = (), numbers: str = "none", typed: bool = False
) -> Tensor:
    return drawn(Generator.rayleigh, seed, size, scale)


@distribution(lambda x, a: -np.expm1(-(x**a)), _SHAPES)
def random_weibull(
    seed: Tensor, a: Tensor, *, size: Shape = (), numbers: str = "none", typed: bool = False
) -> Tensor:
    return drawn(Generator.weibull, seed, size, a)


@distribution(lambda x, a: -np.expm1(-a * np.log1p(x)), _SHAPES)
def random_pareto(
    seed: Tensor, a: Tensor, *, size: Shape = (), numbers: str = "none", typed: bool = False
) -> Tensor:
    """Of the second kind, which starts at 0."""
    return drawn(Generator.pareto, seed, size, a)


@distribution(lambda x, a: x**a, _SHAPES, (0, 1))
def random_power(
    seed: Tensor, a: Tensor, *, size: Shape = (), numbers: str = "none", typed: bool = False
) -> Tensor:
    return drawn(Generator.power, seed, size, a)


@distribution(
    lambda x, shape, scale: special.gammainc(shape, x / scale),
    {
        "normal": [(1.5, 4), (1.5, 3)],
        "below_one": [(0.125, 0.875), (1.5, 3)],
        "one": [(1, 1), (0.125, 0.5)],
        "steep": [(100, 300), (0.125, 0.5)],
    },
    tiled=TILED_SAMPLE,
)
def random_gamma(
    seed: Tensor,
    shape: Tensor,
    scale: Tensor,
    *,
    size: Shape = (),
    numbers: str = "none",
    typed: bool = False,
) -> Tensor:
    return drawn(Generator.gamma, seed, size, shape, scale)


@distribution(lambda x, df: special.gammainc(df / 2, x / 2), _SHAPES)
def random_chisquare(
    seed: Tensor, df: Tensor, *, size: Shape = (), numbers: str = "none", typed: bool = False
) -> Tensor:
    return drawn(Generator.chisquare, seed, size, df)


@distribution(
    lambda x, a, b: special.betainc(a, b, x),
    {
        "normal": [(1.5, 3), (4, 8)],
        "below_one": [(0.25, 0.5), (0.5, 0.875)],
        "steep": [(20, 50), (0.5, 2)],
    },
    (0, 1),
)
def random_beta(
    seed: Tensor,
    a: Tensor,
    b: Tensor,
    *,
    size: Shape = (),
    numbers: str = "none",
    typed: bool = False,
) -> Tensor:
    return drawn(Generator.beta, seed, size, a, b)


def _standard(cdf: sampling.Cdf, low: float, high: float) -> Callable[..., Operator]:
    def analysis(problem: Problem, x: Array) -> Iterator[Property | sampling.Ranks]:
        yield sampling.none_of("outside_support", ~((x >= low) & (x <= high) & np.isfinite(x)))
        yield sampling.none_of("at_upper_limit", x == high)
        yield sampling.continuous(problem, x, cdf)

    return sampler(
        accuracy=sampling.distributed(analysis),
        dtypes=COMPUTE_FLOATS,
        types="pyint->T",
        calls=lambda shape: [call((), size=shape)],
        inputs=lambda draw: [sampling.draw_seed(draw)],
        data=("normal",),
        tiled=TILED_SAMPLE,
    )


@_standard(lambda x: np.clip(x, 0, 1), 0, 1)
def random_standard_uniform(seed: Tensor, *, size: Shape = ()) -> Tensor:
    return drawn(Generator.random, seed, size)


@_standard(lambda x: special.ndtr(x), *EVERYWHERE)
def random_standard_normal(seed: Tensor, *, size: Shape = ()) -> Tensor:
    return drawn(Generator.standard_normal, seed, size)
