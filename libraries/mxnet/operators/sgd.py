"""Gradient descent, with momentum and by sign. Each update gives the new weight and state."""

from collections.abc import Callable, Iterator

import numpy as np

from opgate.api import Call, Shape, Tensor, call, exact
from updates import (
    DECAY,
    RESCALED,
    USUAL,
    Settings,
    clipped,
    lazily,
    mixed,
    optimizer,
    steps,
    tensors,
)

_PLAIN: Settings = {"lr": 0.125}
_MOMENTUM: Settings = {"lr": 0.125, "momentum": 0.75}
_LAZY = ({"lazy": True, **DECAY}, {"lazy": True, **DECAY, **RESCALED})


@optimizer(calls=steps(2, _PLAIN, *USUAL, *_LAZY), inputs=tensors("wg"))
def sgd_update(
    weight: Tensor,
    gradient: Tensor,
    *,
    lr: float,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
    lazy: bool = False,
) -> Tensor:
    new = weight - lr * (clipped(rescale * gradient, clip) + wd * weight)
    return lazily(lazy, gradient, (weight, new))[0]


@optimizer(
    outputs=("new_weight", "new_velocity"),
    calls=steps(3, _MOMENTUM, *USUAL, *_LAZY, {"momentum": 0.0}),
    inputs=tensors("wgm"),
)
def sgd_mom_update(
    weight: Tensor,
    gradient: Tensor,
    velocity: Tensor,
    *,
    lr: float,
    momentum: float,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
    lazy: bool = False,
) -> list[Tensor]:
    new = momentum * velocity - lr * wd * weight - lr * clipped(rescale * gradient, clip)
    return lazily(lazy, gradient, (weight, weight + new), (velocity, new))


@optimizer(
    outputs=("new_weight", "new_velocity"),
    calls=steps(3, _MOMENTUM, *USUAL, {"momentum": 0.0}),
    inputs=tensors("wgm"),
)
def nag_mom_update(
    weight: Tensor,
    gradient: Tensor,
    velocity: Tensor,
    *,
    lr: float,
    momentum: float,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
) -> tuple[Tensor, Tensor]:
    """Nesterov's momentum, where the weight is kept at the point that looks ahead."""
    new = momentum * velocity - lr * (clipped(rescale * gradient, clip) + wd * weight)
    return weight - momentum * velocity + (1 + momentum) * new, new


@mixed(outputs=("new_weight", "new_master"), calls=steps(3, _PLAIN, *USUAL), inputs=tensors("wgc"))
def mp_sgd_update(
    weight: Tensor,
    gradient: Tensor,
    master: Tensor,
    *,
    lr: float,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
) -> tuple[Tensor, Tensor]:
    new = sgd_update.reference(master, gradient, lr=lr, wd=wd, rescale=rescale, clip=clip)
    return new, new


mixed_momentum = mixed(
    outputs=("new_weight", "new_velocity", "new_master"),
    calls=steps(4, _MOMENTUM, *USUAL),
    inputs=tensors("wgmc"),
)


@mixed_momentum
def mp_sgd_mom_update(
    weight: Tensor,
    gradient: Tensor,
    velocity: Tensor,
    master: Tensor,
    *,
    lr: float,
    momentum: float,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
) -> tuple[Tensor, ...]:
    new, velocity = sgd_mom_update.reference(
        master, gradient, velocity, lr=lr, momentum=momentum, wd=wd, rescale=rescale, clip=clip
    )
    return new, velocity, new


@mixed_momentum
def mp_nag_mom_update(
    weight: Tensor,
    gradient: Tensor,
    velocity: Tensor,
    master: Tensor,
    *,
    lr: float,
    momentum: float,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
) -> tuple[Tensor, ...]:
    new, velocity = nag_mom_update.reference(
        master, gradient, velocity, lr=lr, momentum=momentum, wd=wd, rescale=rescale, clip=clip
    )
    return new, velocity, new


@optimizer(calls=steps(2, _PLAIN, *USUAL[:4]), inputs=tensors("wg"))
def signsgd_update(
    weight: Tensor,
    gradient: Tensor,
    *,
    lr: float,
    wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
) -> Tensor:
    return (1 - lr * wd) * weight - lr * np.sign(clipped(rescale * gradient, clip))


@optimizer(
    outputs=("new_weight", "new_mean"),
    calls=steps(3, _MOMENTUM, *USUAL, {"decoupled_wd": 0.5}, {"momentum": 0.0}),
    inputs=tensors("wgm"),
)
def signum_update(
    weight: Tensor,
    gradient: Tensor,
    mean: Tensor,
    *,
    lr: float,
    momentum: float,
    wd: float = 0.0,
    decoupled_wd: float = 0.0,
    rescale: float = 1.0,
    clip: float = -1.0,
) -> tuple[Tensor, Tensor]:
    mean = momentum * mean + (1 - momentum) * (clipped(rescale * gradient, clip) + wd * weight)
    return (1 - lr * decoupled_wd) * weight - lr * np.sign(mean), mean


Pair = tuple[float, float]

_PER_LAYER: tuple[Settings, ...] = (
    {},
    {"wds": (0.25, 0.5)},
    {"wds": (0.0, 0.25), **RESCALED},
    {"clip": 0.0},
)


def _two_layers(count: int, **always: float) -> Callable[[Shape], Iterator[Call]]:
    """`count` tensors for each of two weights, which differ in size and in settings."""

    def calls(shape: Shape) -> Iterator[Call]:
        for place, variant in enumerate(_PER_LAYER):
            first, second = (shape, (7,)) if place % 2 else ((2, 3), shape)
            yield call(*[first] * count, *[second] * count, lrs=(0.125, 0.5), **always, **variant)

    return calls


@optimizer(outputs=("new_w0", "new_w1"), calls=_two_layers(2), inputs=tensors("wg" * 2))
def multi_sgd_update(
    w0: Tensor,
    g0: Tensor,
    w1: Tensor,
    g1: Tensor,
    *,
    lrs: Pair,
    wds: Pair = (0.0, 0.0),
    rescale: float = 1.0,
    clip: float = -1.0,
) -> list[Tensor]:
    return [
        sgd_update.reference(*layer, lr=lr, wd=wd, rescale=rescale, clip=clip)
        for layer, lr, wd in zip([(w0, g0), (w1, g1)], lrs, wds, strict=True)
    ]


@optimizer(
    outputs=("new_w0", "new_w1", "new_v0", "new_v1"),
    calls=_two_layers(3, momentum=0.75),
    inputs=tensors("wgm" * 2),
)
def multi_sgd_mom_update(
    w0: Tensor,
    g0: Tensor,
    v0: Tensor,
    w1: Tensor,
    g1: Tensor,
    v1: Tensor,
    *,
    lrs: Pair,
    momentum: float,
    wds: Pair = (0.0, 0.0),
    rescale: float = 1.0,
    clip: float = -1.0,
) -> tuple[Tensor, ...]:
    (w0, v0), (w1, v1) = (
        sgd_mom_update.reference(
            *layer, lr=lr, momentum=momentum, wd=wd, rescale=rescale, clip=clip
        )
        for layer, lr, wd in zip([(w0, g0, v0), (w1, g1, v1)], lrs, wds, strict=True)
    )
    return w0, w1, v0, v1


@mixed(
    types="T,T,float32,T,T,float32->T,T,float32",
    outputs=("new_w0", "new_w1", "new_master0", "new_master1"),
    calls=_two_layers(3),
    inputs=tensors("wgc" * 2),
)
def multi_mp_sgd_update(
    w0: Tensor,
    g0: Tensor,
    master0: Tensor,
    w1: Tensor,
    g1: Tensor,
    master1: Tensor,
    *,
    lrs: Pair,
    wds: Pair = (0.0, 0.0),
    rescale: float = 1.0,
    clip: float = -1.0,
) -> tuple[Tensor, ...]:
    w0, w1 = multi_sgd_update.reference(
        master0, g0, master1, g1, lrs=lrs, wds=wds, rescale=rescale, clip=clip
    )
    return w0, w1, w0, w1


@mixed(
    types="T,T,float32,float32,T,T,float32->T,T,float32",
    outputs=("new_w0", "new_w1", "new_v0", "new_v1", "new_master0", "new_master1"),
    calls=_two_layers(4, momentum=0.75),
    inputs=tensors("wgmc" * 2),
)
def multi_mp_sgd_mom_update(
    w0: Tensor,
    g0: Tensor,
    v0: Tensor,
    master0: Tensor,
    w1: Tensor,
    g1: Tensor,
    v1: Tensor,
    master1: Tensor,
    *,
    lrs: Pair,
    momentum: float,
    wds: Pair = (0.0, 0.0),
    rescale: float = 1.0,
    clip: float = -1.0,
) -> tuple[Tensor, ...]:
    layers = master0, g0, v0, master1, g1, v1
    w0, w1, v0, v1 = multi_sgd_mom_update.reference(
        *layers, lrs=lrs, momentum=momentum, wds=wds, rescale=rescale, clip=clip
    )
    return w0, w1, v0, v1, w0, w1


@optimizer(
    accuracy=exact,
    outputs=("new_a", "new_b"),
    calls=lambda shape: [call(shape, (7,)), call((2, 3), shape)],
    data=("normal", "special"),
)
def reset_arrays(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return np.zeros_like(a), np.zeros_like(b)
