"""Probability densities and masses. The parameters' shape is the leading part of the sample's."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    Array,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    dtypes,
    plain,
    plant,
    special,
)
from opgate.ops import families

Range = tuple[float, float]

_POSITIVE: Range = (0.25, 4)

# Beside ordinary samples: some off the support, some on its edge, and some in the far tail.
density = families.random.but(
    shapes=[(3, 9), (2, 3, 5), (70, 4), (3,), (), (0, 3)],
    accuracy=carried,
    dtypes=COMPUTE_FLOATS,
    data=("normal", "outside", "edge", "tail", "nan"),
)


def _calls(parameters: int) -> Callable[[Shape], Iterator[Call]]:
    def calls(shape: Shape) -> Iterator[Call]:
        if not shape or 0 in shape:
            yield call(shape, *[shape[:-1]] * parameters)
            return
        for leading in dict.fromkeys([shape[:-1] or shape, shape, shape[:1]]):
            for log in (False, True):
                yield call(shape, *[leading] * parameters, log=log)

    return calls


def _data(
    sample: Range, *ranges: Range, whole: bool = False, pole: int | None = None
) -> Callable[[Draw], list[Array]]:
    """`pole` is the place of a parameter whose value 1 puts the sample -1 on a pole of gamma."""

    def inputs(draw: Draw) -> list[Array]:
        rng, shape = draw.rng, draw.shapes[0]
        x = rng.uniform(*sample, math.prod(shape)) * (25 if draw.recipe == "tail" else 1)
        x = np.floor(x) if whole else x
        planted = {"outside": [-1.0, -7.0], "edge": [0.0], "nan": [math.nan]}
        if values := planted.get(draw.recipe):
            x[:1] = values[0]
            plant(rng, x, values, 0.3)
        parameters = [rng.uniform(*one, draw.shapes[1]) for one in ranges]
        if pole is not None and draw.recipe == "outside":
            parameters[pole].flat[:1] = 1
        return [dtypes.convert(one, draw.types[0]) for one in (x.reshape(shape), *parameters)]

    return inputs


def _aligned(x: Tensor, *parameters: Tensor) -> list[Tensor]:
    return [np.expand_dims(one, tuple(range(one.ndim, x.ndim))) for one in parameters]


def _density(logarithm: Tensor, outside: Array, log: bool) -> Tensor:
    logarithm = np.where(outside, -np.inf, logarithm)
    return logarithm if log else np.exp(logarithm)


@density(calls=_calls(2), inputs=_data((0, 1), (-2, -0.125), (1.125, 3)))
def uniform_pdf(x: Tensor, low: Tensor, high: Tensor, *, log: bool = False) -> Tensor:
    low, high = _aligned(x, low, high)
    logarithm = np.where(np.isnan(x), np.nan, -np.log(high - low))
    return _density(logarithm, (x < low) | (x > high), log)


@density(calls=_calls(2), inputs=_data((-3, 3), (-1, 1), (0.5, 3)), data=("normal", "tail", "nan"))
def normal_pdf(x: Tensor, loc: Tensor, scale: Tensor, *, log: bool = False) -> Tensor:
    loc, scale = _aligned(x, loc, scale)
    logarithm = -np.square((x - loc) / scale) / 2 - np.log(scale * math.sqrt(2 * math.pi))
    return logarithm if log else np.exp(logarithm)


@density(calls=_calls(1), inputs=_data((0.0625, 2), _POSITIVE))
def exponential_pdf(x: Tensor, rate: Tensor, *, log: bool = False) -> Tensor:
    (rate,) = _aligned(x, rate)
    return _density(np.log(rate) - rate * x, x < 0, log)


@density(calls=_calls(2), inputs=_data((0.0625, 3), _POSITIVE, (0.5, 2)))
def gamma_pdf(x: Tensor, shape: Tensor, rate: Tensor, *, log: bool = False) -> Tensor:
    shape, rate = _aligned(x, shape, rate)
    power = np.where((x == 0) & (shape == 1), 0, (shape - 1) * np.log(x))
    return _density(shape * np.log(rate) + power - rate * x - special.gammaln(shape), x < 0, log)


@density(calls=_calls(1), inputs=_data((0, 6), _POSITIVE, whole=True), differentiable=("rate",))
def poisson_pmf(x: Tensor, rate: Tensor, *, log: bool = False) -> Tensor:
    (rate,) = _aligned(x, rate)
    return _density(x * np.log(rate) - rate - special.gammaln(x + 1), x < 0, log)


def _log_negative_binomial(x: Tensor, n: Tensor, p: Tensor) -> Tensor:
    ways = special.gammaln(x + n) - special.gammaln(x + 1) - special.gammaln(n)
    return ways + n * np.log(p) + x * np.log(1 - p)


@density(
    calls=_calls(2),
    inputs=_data((0, 6), (1, 5), (0.25, 0.75), whole=True, pole=0),
    differentiable=("n", "p"),
)
def negative_binomial_pmf(x: Tensor, n: Tensor, p: Tensor, *, log: bool = False) -> Tensor:
    """Of x trials that miss before n hit, each hitting with probability p."""
    return _density(_log_negative_binomial(x, *_aligned(x, n, p)), x < 0, log)


@density(
    calls=_calls(2),
    inputs=_data((0, 6), (0.5, 4), (0.25, 2), whole=True, pole=1),
    differentiable=("mean", "dispersion"),
)
def gamma_poisson_pmf(x: Tensor, mean: Tensor, dispersion: Tensor, *, log: bool = False) -> Tensor:
    """The negative binomial whose variance is mean + dispersion·mean²."""
    mean, dispersion = _aligned(x, mean, dispersion)
    logarithm = _log_negative_binomial(x, 1 / dispersion, 1 / (1 + mean * dispersion))
    return _density(logarithm, x < 0, log)


def _simplices(shape: Shape) -> Iterator[Call]:
    # With more components, the density and its slopes pass float16's largest number.
    if shape and 1 < shape[-1] <= 5:
        for leading in dict.fromkeys([shape[:-2], shape[:-1]]):
            for log in (False, True)[: 1 + (0 not in shape)]:
                yield call(shape, (*leading, shape[-1]), log=log)


def _proportions(draw: Draw) -> list[Array]:
    x = draw.rng.uniform(0.25, 1, draw.shapes[0])
    if draw.recipe != "normal":
        x.reshape(-1, x.shape[-1])[::2, 0] = {"outside": -0.125, "nan": math.nan}[draw.recipe]
    alpha = 1 + draw.rng.uniform(-0.75, 3, draw.shapes[1]) / math.sqrt(x.shape[-1])
    return [dtypes.convert(one, draw.types[0]) for one in (x / x.sum(-1, keepdims=True), alpha)]


@density(
    calls=_simplices,
    inputs=_proportions,
    data=("normal", "outside", "nan"),
    bench_shapes=[(10000, 5)],  # with more components, the density overflows float16
)
def dirichlet_pdf(x: Tensor, alpha: Tensor, *, log: bool = False) -> Tensor:
    """The last axis of both holds the components."""
    alpha = np.expand_dims(alpha, tuple(range(alpha.ndim - 1, x.ndim - 1)))
    scale = special.gammaln(np.sum(alpha, -1)) - np.sum(special.gammaln(alpha), -1)
    return _density(np.sum((alpha - 1) * np.log(x), -1) + scale, np.any(plain(x) < 0, -1), log)
