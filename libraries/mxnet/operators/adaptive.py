"""Updates whose step adapts to each element or layer. Each gives the new weight and state."""

from collections.abc import Callable, Iterator

import numpy as np

from opgate.api import Array, Call, Draw, Shape, Tensor, call
from updates import (
    DECAY,
    RESCALED,
    USUAL,
    Settings,
    clipped,
    held,
    lazily,
    mixed,
    optimizer,
    steps,
    tensors,
)

_BETAS: Settings = {"beta1": 0.75, "beta2": 0.875, "epsilon": 0.0625}
_RATE: Settings = {"lr": 0.125}
_EITHER_ORDER = (*USUAL, {**DECAY, **RESCALED, "clip_decay": True})


def _decayed(gradient: Tensor, decay: Tensor, clip: float, clip_decay: bool) -> Tensor:
    """Libraries differ on whether weight decay is clipped along with the gradient."""
    return clipped(gradient + decay, clip) if clip_decay else clipped(gradient, clip) + decay


def _average(old: Tensor, new: Tensor, keep: float) -> Tensor:
    (kept,) = held(old, keep)
    return kept * old + (1 - kept) * new


def _unbiasing(like: Tensor, beta: float, t: int) -> Tensor:
    return 1 - held(like, beta)[0] ** t


@optimizer(
    outputs=("new_weight", "new_mean", "new_variance"),
    calls=steps(
        4, {**_RATE, **_BETAS}, *_EITHER_ORDER, {"lazy": True, **DECAY}, {"lazy": True, **RESCALED}
    ),
    inputs=tensors("wgmv"),
)
def adam_update(
    weight: Tensor,
    gradient: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    lr: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
    clip_decay: bool = False,
    lazy: bool = False,
) -> list[Tensor]:
    """The correction of the averages' bias is left to the caller's `lr`."""
    g = _decayed(rescale * gradient, wd * weight, clip, clip_decay)
    m, v = _average(mean, g, beta1), _average(variance, g * g, beta2)
    new = weight - lr * m / (np.sqrt(v) + epsilon)
    return lazily(lazy, gradient, (weight, new), (mean, m), (variance, v))


@optimizer(
    outputs=("new_weight", "new_d", "new_v", "new_z"),
    calls=steps(5, {**_RATE, **_BETAS, "t": 3}, *_EITHER_ORDER, {"t": 1}),
    inputs=tensors("wgvvm"),
)
def ftml_update(
    weight: Tensor,
    gradient: Tensor,
    d: Tensor,
    v: Tensor,
    z: Tensor,
    *,
    lr: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    t: int,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
    clip_decay: bool = False,
) -> tuple[Tensor, ...]:
    """Follow the moving leader."""
    g = _decayed(rescale * gradient, wd * weight, clip, clip_decay)
    v = _average(v, g * g, beta2)
    new_d = _unbiasing(g, beta1, t) / lr * (np.sqrt(v / _unbiasing(g, beta2, t)) + epsilon)
    z = _average(z, g, beta1) - (new_d - beta1 * d) * weight
    return -z / new_d, new_d, v, z


@optimizer(
    outputs=("new_weight", "new_z", "new_n"),
    calls=steps(4, {**_RATE, "l1": 0.5, "beta": 1.5}, *USUAL, {"l1": 0.0}),
    inputs=tensors("wgmv"),
)
def ftrl_update(
    weight: Tensor,
    gradient: Tensor,
    z: Tensor,
    n: Tensor,
    *,
    lr: float,
    l1: float,
    beta: float,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
) -> tuple[Tensor, ...]:
    """Follow the regularised leader."""
    g = clipped(rescale * gradient, clip)
    new_n = n + g * g
    z = z + g - (np.sqrt(new_n) - np.sqrt(n)) * weight / lr
    return (np.clip(z, -l1, l1) - z) / ((beta + np.sqrt(new_n)) / lr + wd), z, new_n


_RMSPROP: Settings = {**_RATE, "rho": 0.875, "epsilon": 0.0625}
_WEIGHT_LIMITS = ({"clip_weight": 0.75}, {"clip_weight": 0.0})


@optimizer(
    outputs=("new_weight", "new_square"),
    calls=steps(3, _RMSPROP, *_EITHER_ORDER, *_WEIGHT_LIMITS),
    inputs=tensors("wgv"),
)
def rmsprop_update(
    weight: Tensor,
    gradient: Tensor,
    square: Tensor,
    *,
    lr: float,
    rho: float,
    epsilon: float,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
    clip_decay: bool = False,
    clip_weight: float = -1.0,
) -> tuple[Tensor, Tensor]:
    g = _decayed(rescale * gradient, wd * weight, clip, clip_decay)
    square = _average(square, g * g, rho)
    return clipped(weight - lr * g / np.sqrt(square + epsilon), clip_weight), square


def _with_a_variance(draw: Draw) -> list[Array]:
    """A mean of squares is at least the square of the mean."""
    weight, gradient, variance, mean, velocity = tensors("wgvmm")(draw)
    variance += mean * mean
    return [weight, gradient, variance, mean, velocity]


@optimizer(
    outputs=("new_weight", "new_square", "new_mean", "new_velocity"),
    calls=steps(5, {**_RMSPROP, "momentum": 0.75}, *_EITHER_ORDER, *_WEIGHT_LIMITS),
    inputs=_with_a_variance,
)
def rmsprop_centered_update(
    weight: Tensor,
    gradient: Tensor,
    square: Tensor,
    mean: Tensor,
    velocity: Tensor,
    *,
    lr: float,
    rho: float,
    momentum: float,
    epsilon: float,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
    clip_decay: bool = False,
    clip_weight: float = -1.0,
) -> tuple[Tensor, ...]:
    """Graves's variant, which divides by the standard deviation and has momentum."""
    g = _decayed(rescale * gradient, wd * weight, clip, clip_decay)
    square, mean = _average(square, g * g, rho), _average(mean, g, rho)
    velocity = momentum * velocity - lr * g / np.sqrt(square - mean * mean + epsilon)
    return clipped(weight + velocity, clip_weight), square, mean, velocity


_LAMB = ({**_BETAS, "t": 3}, *USUAL, {"t": 1}, {"t": 200}, {"unbiased": False, **DECAY})


@optimizer(
    outputs=("direction", "new_mean", "new_variance"),
    calls=steps(4, *_LAMB),
    inputs=tensors("wgmv"),
)
def lamb_direction(
    weight: Tensor,
    gradient: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    beta1: float,
    beta2: float,
    epsilon: float,
    t: int,
    unbiased: bool = True,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
) -> tuple[Tensor, ...]:
    """The first half of LAMB: Adam's step, with weight decay added."""
    g = clipped(rescale * gradient, clip)
    m, v = mean, variance = _average(mean, g, beta1), _average(variance, g * g, beta2)
    if unbiased:
        m, v = m / _unbiasing(g, beta1, t), v / _unbiasing(g, beta2, t)
    return m / (np.sqrt(v) + epsilon) + wd * weight, mean, variance


@mixed(
    dtypes=("float16", "bfloat16"),
    types="T,T,float32->float32",
    outputs=("direction", "new_mean", "new_variance"),
    calls=steps(5, *_LAMB),
    inputs=tensors("wgmvc"),
)
def mp_lamb_direction(
    weight: Tensor,
    gradient: Tensor,
    mean: Tensor,
    variance: Tensor,
    master: Tensor,
    *,
    beta1: float,
    beta2: float,
    epsilon: float,
    t: int,
    unbiased: bool = True,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
) -> Tensor:
    averaging = {"beta1": beta1, "beta2": beta2, "epsilon": epsilon, "t": t, "unbiased": unbiased}
    return lamb_direction.reference(
        master, gradient, mean, variance, wd=wd, rescale=rescale, clip=clip, **averaging
    )


def _norm_limits(copies: int) -> Callable[[Shape], Iterator[Call]]:
    def calls(shape: Shape) -> Iterator[Call]:
        for limits in ({}, {"lower": 4.0}, {"upper": 0.03125}, {"lower": 0.5, "upper": 1.0}):
            yield call(shape, shape, (1,), (1,), *[shape] * copies, **_RATE, **limits)

    return calls


def _with_norms(draw: Draw) -> list[Array]:
    made = tensors("wgvvc"[: len(draw.shapes)])(draw)
    if draw.recipe in ("zero_weight", "zero_direction"):
        made[2 if draw.recipe == "zero_weight" else 3][...] = 0
    return made


_NORM_RECIPES = ("normal", "zero_weight", "zero_direction", "nan")


@optimizer(calls=_norm_limits(0), inputs=_with_norms, data=_NORM_RECIPES)
def lamb_step(
    weight: Tensor,
    direction: Tensor,
    weight_norm: Tensor,
    direction_norm: Tensor,
    *,
    lr: float,
    lower: float | None = None,
    upper: float | None = None,
) -> Tensor:
    """The second half of LAMB. The ratio of the norms counts as 1 if either is zero."""
    norm = weight_norm[0] if lower is None else np.maximum(weight_norm[0], lower)
    norm = norm if upper is None else np.minimum(norm, upper)
    trust = norm / direction_norm[0] if norm != 0 and direction_norm[0] != 0 else 1
    return weight - lr * trust * direction


@mixed(
    types="T,float32->T,float32",
    outputs=("new_weight", "new_master"),
    calls=_norm_limits(1),
    inputs=_with_norms,
    data=_NORM_RECIPES,
)
def mp_lamb_step(
    weight: Tensor,
    direction: Tensor,
    weight_norm: Tensor,
    direction_norm: Tensor,
    master: Tensor,
    *,
    lr: float,
    lower: float | None = None,
    upper: float | None = None,
) -> tuple[Tensor, Tensor]:
    new = lamb_step.reference(
        master, direction, weight_norm, direction_norm, lr=lr, lower=lower, upper=upper
    )
    return new, new


def _per_layer(shape: Shape) -> Iterator[Call]:
    calls = steps(4, {"eta": 0.125, "epsilon": 0.0625}, {}, {"rescale": 0.5}, {"epsilon": 0.0})
    return calls(shape) if len(shape) == 1 else iter(())


def _layer_statistics(draw: Draw) -> list[Array]:
    rates, weights, gradients, decays = (np.abs(x) for x in draw.tensors())
    if draw.recipe == "zeros":
        weights[::2] = gradients[::3] = 0
    return [rates, weights, gradients, decays]


@optimizer(
    calls=_per_layer, inputs=_layer_statistics, data=("normal", "zeros"), bench_shapes=[(1048576,)]
)
def lars_rates(
    lrs: Tensor,
    weight_squares: Tensor,
    gradient_squares: Tensor,
    wds: Tensor,
    *,
    eta: float,
    epsilon: float,
    rescale: float = 1.0,
) -> Tensor:
    """Each layer's learning rate, scaled by its norms unless either is zero."""
    weight, gradient = np.sqrt(weight_squares), rescale * np.sqrt(gradient_squares)
    scaled = lrs * eta * weight / (gradient + wds * weight + epsilon)
    return np.where((weight > 0) & (gradient > 0), scaled, lrs)
