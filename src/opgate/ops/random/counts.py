"""Samplers of counts and coins. `distributions.py` explains their attributes."""

from typing import Any

import numpy as np
from numpy.random import Generator

from opgate.api import COMPUTE_FLOATS, Array, Shape, Tensor, special
from opgate.ops.random.distributions import distribution, drawn
from opgate.ops.sizes import TILED_SAMPLE


@distribution(
    lambda k, rate: special.gammaincc(k + 1, rate),
    {
        "normal": [(1, 8)],
        "rare": [(0.03, 0.25)],
        "moderate": [(10, 30)],
        "frequent": [(500, 1500)],
        "huge": [(30000, 50000)],
        "constant": [(0, 0)],
    },
    counts=True,
    tiled=TILED_SAMPLE,
)
def random_poisson(
    seed: Tensor, rate: Tensor, *, size: Shape = (), numbers: str = "none", typed: bool = False
) -> Tensor:
    return drawn(Generator.poisson, seed, size, rate)


@distribution(
    lambda k, n, p: special.betainc(n, k + 1, p),
    {
        "normal": [(2, 5), (0.55, 0.75)],
        "geometric": [(1, 1), (0.06, 0.25)],
        "frequent": [(40, 80), (0.25, 0.4)],
        "constant": [(2, 5), (1, 1)],
    },
    counts=True,
    whole_first=True,
    integer_parameters=False,
)
def random_negative_binomial(
    seed: Tensor,
    n: Tensor,
    p: Tensor,
    *,
    size: Shape = (),
    numbers: str = "none",
    typed: bool = False,
) -> Tensor:
    """The trials that miss before n hit, each hitting with probability p."""
    return drawn(Generator.negative_binomial, seed, size, n, p)


def _gamma_poisson_cdf(k: Array, mean: Array, dispersion: Array) -> Array:
    mixed = special.betainc(1 / dispersion, k + 1, 1 / (1 + mean * dispersion))
    return np.asarray(np.where(dispersion > 0, mixed, special.gammaincc(k + 1, mean)))


@distribution(
    _gamma_poisson_cdf,
    {
        "normal": [(2, 5), (0.25, 0.75)],
        "dispersed": [(2, 5), (1.5, 4)],
        "frequent": [(40, 80), (0.06, 0.25)],
        "poisson": [(2, 5), (0, 0)],
    },
    counts=True,
)
def random_gamma_poisson(
    seed: Tensor,
    mean: Tensor,
    dispersion: Tensor,
    *,
    size: Shape = (),
    numbers: str = "none",
    typed: bool = False,
) -> Tensor:
    """The negative binomial whose variance is mean + dispersion·mean²."""

    def mixture(rng: Generator, mean: Array, dispersion: Array, shape: Shape) -> Any:
        spread = np.maximum(dispersion, 1e-12)
        return rng.poisson(rng.gamma(1 / spread, mean * spread, shape))

    return drawn(mixture, seed, size, mean, dispersion)


def _coin(rng: Generator, p: Array, shape: Shape) -> Any:
    return rng.random(shape) < p


_COINS = ("bool", "uint8", "int32", *COMPUTE_FLOATS)


@distribution(
    lambda k, p: np.where(k < 1, 1 - p, 1),
    {"normal": [(0.55, 0.9)], "rare": [(0.01, 0.05)], "never": [(0, 0)], "always": [(1, 1)]},
    (0, 1),
    counts=True,
    integer_parameters=False,
    outputs=_COINS,
    tiled=TILED_SAMPLE,
)
def random_bernoulli(
    seed: Tensor, p: Tensor, *, size: Shape = (), numbers: str = "none", typed: bool = False
) -> Tensor:
    return drawn(_coin, seed, size, p)


@distribution(
    lambda k, logit: np.where(k < 1, 1 / (1 + np.exp(logit)), 1),
    {"normal": [(0.5, 2)], "rare": [(-4, -2)], "always": [(100, 200)]},
    (0, 1),
    counts=True,
    outputs=_COINS,
)
def random_bernoulli_by_logit(
    seed: Tensor, logit: Tensor, *, size: Shape = (), numbers: str = "none", typed: bool = False
) -> Tensor:
    return drawn(_coin, seed, size, 1 / (1 + np.exp(-logit)))
