"""Losses that compare each element with its own target, and then reduce."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opgate.api import (
    Array,
    Call,
    Domain,
    Draw,
    Shape,
    Tensor,
    call,
    dtypes,
    piecewise,
    plain,
    plant,
)
from opgate.ops.nn.activations import softplus
from opgate.ops.nn.loss import loss
from opgate.ops.sizes import LONG_VECTOR

REDUCTIONS = ("mean", "sum", "none")


def reduced(terms: Tensor, reduction: str) -> Tensor:
    if reduction == "none":
        return terms
    return np.sum(terms) if reduction == "sum" else np.mean(terms)


def impossible_reduction(reduction: str) -> Iterator[str]:
    if reduction not in REDUCTIONS:
        yield "reduction is mean, sum or none"


def each_reduction(*shapes: Shape, options: tuple[dict[str, Any], ...] = ()) -> Iterator[Call]:
    """Each option is tried unreduced, where every term shows. A long sum would overflow float16."""
    size = math.prod(shapes[0])
    wanted = {"mean": size > 0, "sum": size < 1 << 13, "none": True}
    yield from (call(*shapes, reduction=one) for one in REDUCTIONS if wanted[one])
    if 1 < size < 1 << 13:
        yield from (call(*shapes, reduction="none", **one) for one in options)


def _alike(count: int, *options: dict[str, Any]) -> Callable[[Shape], Iterator[Call]]:
    return lambda shape: each_reduction(*[shape] * count, options=options)


def _impossible(x: Shape, *others: Shape, reduction: str, **attrs: Any) -> Iterator[str]:
    if any(other != x for other in others):
        yield "the tensors need one shape"
    yield from (f"{name} is not negative" for name in ("delta", "beta") if attrs.get(name, 0) < 0)
    yield from impossible_reduction(reduction)


termwise = loss.but(
    calls=_alike(2),
    impossible=_impossible,
    shapes=[(4, 7), (), (0, 3), (2, 3, 67)],
    long=LONG_VECTOR,
    data=("normal", "ties", "nan"),
    gradient_data=("normal", "ties"),
)


def _differences(draw: Draw) -> list[Array]:
    """`exact` data differs in a few places only, so that a long sum shows each term it loses."""
    if draw.recipe != "exact":
        return draw.tensors()
    shape, dtype = draw.shapes[0], draw.types[0]
    target = draw.rng.integers(-3, 4, shape)
    return [dtypes.widened(draw.terms(shape, dtype, None, power=2)) + target, target]


distance = termwise.but(
    inputs=_differences, any_order=True, data=("normal", "ties", "exact", "inf", "nan")
)


@distance()
def mse_loss(x: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """(x - target)²."""
    return reduced(np.square(x - target), reduction)


@distance()
def l1_loss(x: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """|x - target|."""
    return reduced(np.abs(x - target), reduction)


def _huber(difference: Tensor, delta: float) -> Tensor:
    size = np.abs(difference)
    inside = np.where(np.isinf(size), 0, difference)
    return piecewise(size - delta, delta * (size - 0.5 * delta), 0.5 * inside * inside)


@distance(calls=_alike(2, {"delta": 0.3}, {"delta": 2.0}))
def huber_loss(x: Tensor, target: Tensor, *, delta: float = 1.0, reduction: str = "mean") -> Tensor:
    """(x - target)² / 2 up to a difference of delta, which continues as straight lines."""
    return reduced(_huber(x - target, delta), reduction)


@distance(calls=_alike(2, {"beta": 0.3}, {"beta": 0.0}))
def smooth_l1_loss(
    x: Tensor, target: Tensor, *, beta: float = 1.0, reduction: str = "mean"
) -> Tensor:
    """`huber_loss` with a delta of beta, divided by beta. At 0 that is `l1_loss`."""
    return reduced(_huber(x - target, beta) / beta if beta else np.abs(x - target), reduction)


def scores(draw: Draw) -> Array:
    """The first tensor. `saturated` scores overflow an exponential that is not guarded."""
    x = draw.tensor(draw.shapes[0], "float64")
    return x * draw.rng.choice([4, 12, 60], x.shape) if draw.recipe == "saturated" else x


def signs(draw: Draw, shape: Shape) -> Array:
    found = np.asarray(draw.rng.choice([-1.0, 1.0], shape))
    found.reshape(-1)[:1] = 1
    return found


def _targets_and_weights(draw: Draw) -> list[Array]:
    """Half of the targets are 0 or 1, and the others lie between."""
    target = plant(draw.rng, draw.rng.random(math.prod(draw.shapes[1])), [0, 1], 0.5)
    return [
        target.reshape(draw.shapes[1]),
        *(draw.rng.uniform(0.25, 2, s) for s in draw.shapes[2:]),
    ]


def _weighted(count: int) -> Callable[[Shape], Iterator[Call]]:
    def calls(shape: Shape) -> Iterator[Call]:
        yield from each_reduction(shape, shape)
        if 1 < math.prod(shape) < 1 << 13:
            yield call(shape, shape, shape[-1:])
            yield call(shape, shape, *[shape, shape[-1:]][:count], reduction="none")

    return calls


def _impossible_weights(x: Shape, target: Shape, *weights: Shape, reduction: str) -> Iterator[str]:
    yield from _impossible(x, target, reduction=reduction)
    for weight in weights:
        if len(weight) > len(x) or any(
            size not in (1, whole) for size, whole in zip(weight[::-1], x[::-1], strict=False)
        ):
            yield f"a weight of shape {weight} does not broadcast to {x}"


def _probabilities(draw: Draw) -> list[Array]:
    """`certain` ones are 0, 1 or very near, where the logarithms are cut off."""
    x = draw.tensor(draw.shapes[0], "float64", "normal", domain=Domain(0.01, 0.99))
    if draw.recipe == "certain":
        plant(draw.rng, x.reshape(-1), [0, 1, 1e-50, 1e-30, 1e-7, 1 - 1e-7], 0.6)
    return [x, *_targets_and_weights(draw)]


binary = termwise.but(impossible=_impossible_weights, differentiable=("x", "target"))


@binary(
    calls=_weighted(1),
    optional=("weight",),
    inputs=_probabilities,
    data=("normal", "certain"),
    gradient_data=("normal",),
)
def binary_cross_entropy(
    x: Tensor, target: Tensor, weight: Tensor = None, *, reduction: str = "mean"
) -> Tensor:
    """-weight·(target·log(x) + (1 - target)·log(1 - x)). A logarithm counts as -100 at least."""

    def cut_log(p: Tensor) -> Tensor:
        return np.where(plain(p) > math.exp(-100), np.log(p), -100)

    terms = -(target * cut_log(x) + (1 - target) * cut_log(1 - x))
    return reduced(terms if weight is None else terms * weight, reduction)


SATURATING: dict[str, Any] = {
    "data": ("normal", "ties", "saturated", "nan"),
    "gradient_data": ("normal", "ties", "saturated"),
}


@binary(
    calls=_weighted(2),
    optional=("weight", "pos_weight"),
    inputs=lambda draw: [scores(draw), *_targets_and_weights(draw)],
    **SATURATING,
)
def binary_cross_entropy_with_logits(
    x: Tensor,
    target: Tensor,
    weight: Tensor = None,
    pos_weight: Tensor = None,
    *,
    reduction: str = "mean",
) -> Tensor:
    """`binary_cross_entropy` of sigmoid(x), with no cut. `pos_weight` scales its first term."""
    surprise = softplus.reference(-x)
    if pos_weight is not None:
        surprise = (1 + (pos_weight - 1) * target) * surprise
    terms = (1 - target) * x + surprise
    return reduced(terms if weight is None else terms * weight, reduction)


def _signed(draw: Draw) -> list[Array]:
    others = [draw.tensor(shape, "float64") for shape in draw.shapes[1:-1]]
    return [scores(draw), *others, signs(draw, draw.shapes[-1])]


by_sign = termwise.but(inputs=_signed, differentiable=("x",))


@by_sign(**SATURATING)
def soft_margin_loss(x: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """log(1 + exp(-target·x)), for targets of ±1."""
    return reduced(softplus.reference(np.where(plain(target) > 0, -x, x)), reduction)


@by_sign(calls=_alike(2, {"margin": 0.3}))
def hinge_embedding_loss(
    x: Tensor, target: Tensor, *, margin: float = 1.0, reduction: str = "mean"
) -> Tensor:
    """x where the target is 1, and max(margin - x, 0) where it is -1."""
    return reduced(np.where(plain(target) > 0, x, np.maximum(margin - x, 0)), reduction)


@by_sign(calls=_alike(3, {"margin": 0.5}), differentiable=("x", "y"))
def margin_ranking_loss(
    x: Tensor, y: Tensor, target: Tensor, *, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    """max(margin - target·(x - y), 0), for targets of ±1."""
    return reduced(np.maximum(margin + np.where(plain(target) > 0, y - x, x - y), 0), reduction)


def _counts(draw: Draw) -> list[Array]:
    x = draw.tensor(draw.shapes[0], "float64")
    return [x if draw.attrs["log_input"] else np.abs(x), draw.rng.poisson(2, draw.shapes[1])]


@termwise(
    calls=_alike(2, {"full": True}, {"log_input": False, "eps": 0.125}),
    optional=("log_input", "eps", "full"),
    inputs=_counts,
    differentiable=("x",),
)
def poisson_nll_loss(
    x: Tensor,
    target: Tensor,
    *,
    log_input: bool = True,
    eps: float = 1e-8,
    full: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """exp(x) - target·x or, without `log_input`, x - target·log(x + eps). `full` adds Stirling's
    approximation of log(target!) where the target is above 1."""
    terms = np.exp(x) - target * x if log_input else x - target * np.log(x + eps)
    if full:
        stirling = target * np.log(target) - target + 0.5 * np.log(2 * math.pi * target)
        terms = terms + np.where(plain(target) > 1, stirling, 0)
    return reduced(terms, reduction)


def _variances(draw: Draw) -> list[Array]:
    """Libraries disagree about the gradient of a variance below eps, so only `tiny` has those."""
    x, target = (draw.tensor(shape, "float64") for shape in draw.shapes[:2])
    least = 0 if draw.recipe == "tiny" and draw.attrs["eps"] > 0.01 else draw.attrs["eps"] + 0.25
    return [x, target, least + 2 * draw.rng.random(draw.shapes[2]) ** 2]


@termwise(
    calls=_alike(3, {"full": True}, {"eps": 0.25}),
    optional=("full",),
    inputs=_variances,
    data=("normal", "tiny", "nan"),
    gradient_data=("normal",),
)
def gaussian_nll_loss(
    x: Tensor,
    target: Tensor,
    var: Tensor,
    *,
    eps: float = 1e-6,
    full: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """(log(v) + (x - target)² / v) / 2, where v is max(var, eps). `full` adds log(2π) / 2."""
    var = np.maximum(var, eps)
    terms = 0.5 * (np.log(var) + np.square(x - target) / var)
    return reduced(terms + 0.5 * math.log(2 * math.pi) if full else terms, reduction)
