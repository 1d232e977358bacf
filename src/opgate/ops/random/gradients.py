"""Gradients through samplers.

A gradient depends on the sample that was drawn, which no reference can know beforehand. So these
operators return the sample and the gradients, and each gradient must be the one that belongs to
that sample. A gradient's buffer starts at `BUFFER`, and `request` says what becomes of it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    FORMATS,
    Array,
    ByProperties,
    Call,
    Draw,
    Operator,
    Problem,
    Property,
    Shape,
    Tensor,
    call,
    dtypes,
    sampling,
)
from opgate.ops import families
from opgate.ops.random.picks import probabilities

BUFFER = 0.5

_LARGEST = 1000
# A slope takes a few functions of a rounded sample, in either of which a library may lose ULPs.
_ULPS, _ROUNDINGS = 16, 12

# Given the sample and the parameters: the sample's slope by each parameter.
Slopes = Callable[..., Sequence[Any]]

through = families.random.but(
    shapes=families.NOT_SAMPLED,
    dtypes=COMPUTE_FLOATS,
    types="pyint,T->T",
    differentiable=False,
    data=("normal",),
)


def _requests(shape: Shape) -> Sequence[str]:
    return ("write", "add") if math.prod(shape) <= _LARGEST else ()


def _kept(request: str) -> float:
    """What stays of the buffer."""
    return BUFFER * (request == "add")


def _summed(terms: Array, shape: Shape) -> Array:
    padded = (1,) * (terms.ndim - len(shape)) + shape
    axes = tuple(axis for axis, size in enumerate(padded) if size == 1)
    return np.asarray(np.sum(terms, axes)).reshape(shape)


def _gradient(problem: Problem, name: str, found: Array, terms: Array, sizes: Array) -> Property:
    """`sizes` is what the terms' errors are relative to."""
    before = _kept(problem.attrs["request"])
    format_ = FORMATS[problem.outputs[0]]
    # In 16 bits a function is one rounding off, and a term is made of a few.
    ulps = (_ROUNDINGS / 2 if format_.narrow else _ULPS) + terms.size / max(found.size, 1)
    bound = ulps * format_.epsilon * (_summed(sizes, found.shape) + before)
    return Property(name, found, _summed(terms, found.shape) + before, bound)


def _pathwise(slopes: Slopes, *names: str) -> Callable[[Callable[..., Any]], Operator]:
    gradients = [f"grad_{name}" for name in names]

    def properties(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
        _, cotangent, *parameters = (one.astype(np.float64) for one in problem.inputs)
        x, *found = outputs
        for name, got, slope in zip(gradients, found, slopes(x, *parameters), strict=True):
            # A slope that is near zero by cancellation is right only in absolute terms.
            sizes = np.abs(cotangent) * (np.abs(slope) + np.abs(x) + 1)
            yield _gradient(problem, name, got, cotangent * slope, sizes)

    def calls(shape: Shape) -> Iterator[Call]:
        pairs = [(shape, shape), (shape[-1:], ()), ((*shape[:-1], 1)[: len(shape)], shape[-1:])]
        for pair in dict.fromkeys(pairs):
            for request in _requests(shape):
                yield call((), shape, *pair[: len(names)], request=request)

    def inputs(draw: Draw) -> list[Array]:
        dtype, rng = draw.types[1], draw.rng
        parameters = (dtypes.convert(rng.uniform(1.25, 2, one), dtype) for one in draw.shapes[2:])
        return [sampling.draw_seed(draw), draw.tensor(draw.shapes[1], dtype), *parameters]

    accuracy = ByProperties(properties, "the gradient that belongs to the sample", "gradient")
    return through(accuracy=accuracy, outputs=("sample", *gradients), calls=calls, inputs=inputs)


def _answer(
    seed: Array,
    cotangent: Array,
    request: str,
    distribution: str,
    slopes: Slopes,
    *parameters: Array,
) -> list[Array]:
    x = getattr(np.random.default_rng(int(seed)), distribution)(*parameters, cotangent.shape)
    pairs = zip(slopes(x, *parameters), parameters, strict=True)
    return [x, *(_summed(cotangent * slope, one.shape) + _kept(request) for slope, one in pairs)]


def _located(x: Array, loc: Array, scale: Array) -> list[Any]:
    return [np.ones_like(x), (x - loc) / scale]


def _lognormal(x: Array, mean: Array, sigma: Array) -> list[Any]:
    return [x, x * (np.log(x) - mean) / sigma]


def _scaled(x: Array, scale: Array) -> list[Any]:
    return [x / scale]


def _weibull(x: Array, a: Array) -> list[Any]:
    return [-x * np.log(x) / a]


def _pareto(x: Array, a: Array) -> list[Any]:
    return [-(1 + x) * np.log1p(x) / a]


@_pathwise(_located, "loc", "scale")
def normal_gradient(
    seed: Tensor, cotangent: Tensor, loc: Tensor, scale: Tensor, *, request: str = "write"
) -> Tensor:
    return _answer(seed, cotangent, request, "normal", _located, loc, scale)


@_pathwise(_located, "loc", "scale")
def logistic_gradient(
    seed: Tensor, cotangent: Tensor, loc: Tensor, scale: Tensor, *, request: str = "write"
) -> Tensor:
    return _answer(seed, cotangent, request, "logistic", _located, loc, scale)


@_pathwise(_located, "loc", "scale")
def gumbel_gradient(
    seed: Tensor, cotangent: Tensor, loc: Tensor, scale: Tensor, *, request: str = "write"
) -> Tensor:
    return _answer(seed, cotangent, request, "gumbel", _located, loc, scale)


@_pathwise(_lognormal, "mean", "sigma")
def lognormal_gradient(
    seed: Tensor, cotangent: Tensor, mean: Tensor, sigma: Tensor, *, request: str = "write"
) -> Tensor:
    return _answer(seed, cotangent, request, "lognormal", _lognormal, mean, sigma)


@_pathwise(_scaled, "scale")
def exponential_gradient(
    seed: Tensor, cotangent: Tensor, scale: Tensor, *, request: str = "write"
) -> Tensor:
    return _answer(seed, cotangent, request, "exponential", _scaled, scale)


@_pathwise(_scaled, "scale")
def rayleigh_gradient(
    seed: Tensor, cotangent: Tensor, scale: Tensor, *, request: str = "write"
) -> Tensor:
    return _answer(seed, cotangent, request, "rayleigh", _scaled, scale)


@_pathwise(_weibull, "a")
def weibull_gradient(
    seed: Tensor, cotangent: Tensor, a: Tensor, *, request: str = "write"
) -> Tensor:
    return _answer(seed, cotangent, request, "weibull", _weibull, a)


@_pathwise(_pareto, "a")
def pareto_gradient(
    seed: Tensor, cotangent: Tensor, a: Tensor, *, request: str = "write"
) -> Tensor:
    return _answer(seed, cotangent, request, "pareto", _pareto, a)


def _masks(shape: Shape) -> Iterator[Call]:
    for request in _requests(shape):
        yield from (call((), shape, shape, request=request, p=p) for p in (0.25, 0.0))
        if shape:
            yield call((), shape, shape, request=request, axes=(0,))


def _same_mask(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    terms = problem.inputs[1].astype(np.float64) * (outputs[0] != 0) / (1 - problem.attrs["p"])
    yield _gradient(problem, "grad_x", outputs[1], terms, np.abs(terms))


@through(
    accuracy=ByProperties(_same_mask, "the gradient that belongs to the mask", "gradient"),
    outputs=("sample", "grad_x"),
    calls=_masks,
    inputs=lambda draw: [sampling.draw_seed(draw), *draw.tensors()[1:]],
)
def dropout_gradient(
    seed: Tensor,
    cotangent: Tensor,
    x: Tensor,
    *,
    request: str = "write",
    p: float = 0.5,
    axes: Shape = (),
) -> Tensor:
    """Keeping every element is one of the possible masks."""
    return x / (1 - p), cotangent / (1 - p) + _kept(request)


def _draws(shape: Shape) -> Iterator[Call]:
    for request in _requests(shape) if shape else ():
        yield call((), shape, (*shape[:-1], 4), request=request)


def _with_probabilities(draw: Draw) -> list[Array]:
    cotangent = draw.tensor(draw.shapes[1], draw.types[1])
    return [sampling.draw_seed(draw), cotangent, probabilities(draw, draw.shapes[2], draw.types[2])]


def _scores(sample: Array, cotangent: Array, p: Array) -> tuple[Array, Array]:
    """Each sample's probability, and its terms of the gradient by (..., sample, class)."""
    picked = sample[..., None] == np.arange(p.shape[-1])
    chance = np.sum(picked * p[..., None, :], -1)
    return chance, picked * (cotangent / chance)[..., None]


def _likelihoods(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    _, cotangent, p = (one.astype(np.float64) for one in problem.inputs)
    sample, log_p, gradient = outputs
    chance, terms = _scores(sample, cotangent, p)
    epsilon = FORMATS[problem.outputs[0]].epsilon
    yield Property("log_p", log_p, np.log(chance), 3 * epsilon * np.abs(np.log(chance)))
    yield _gradient(problem, "grad_p", gradient[..., None, :], terms, np.abs(terms))


@through(
    accuracy=ByProperties(_likelihoods, "the sample's log likelihood and its gradient", "gradient"),
    outputs=("sample", "log_p", "grad_p"),
    calls=_draws,
    inputs=_with_probabilities,
)
def categorical_gradient(
    seed: Tensor, cotangent: Tensor, p: Tensor, *, request: str = "write"
) -> Tensor:
    """The cotangent is that of the log likelihood. Its last axis counts each row's samples."""
    sample = np.broadcast_to(np.argmax(p, -1)[..., None], cotangent.shape)
    chance, terms = _scores(sample, cotangent, p)
    return sample, np.log(chance), terms.sum(-2) + _kept(request)
