"""Activations that are made of exponentials."""

from collections.abc import Iterator

import numpy as np

from opgate.api import Call, Shape, Tensor, call, piecewise, plain, single_axes, special
from opgate.ops.nn import activation_tails
from opgate.ops.nn.activations import compact, softplus, vanishing


def _impossible_alpha(x: Shape, *, alpha: float) -> Iterator[str]:
    if not alpha:
        yield "alpha is not 0, since x is divided by it"


@compact(
    attrs=[{}, {"alpha": 0.3}, {"alpha": 2.0}],
    impossible=_impossible_alpha,
    tails=activation_tails.CELU,
)
def celu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    """x if it is positive, and else alpha·(exp(x / alpha) - 1)."""
    return piecewise(x, x, alpha * (np.exp(np.where(plain(x) > 0, 0, x) / alpha) - 1))


@compact(tails=activation_tails.LOGSIGMOID)
def logsigmoid(x: Tensor) -> Tensor:
    """log(1 / (1 + exp(-x)))."""
    return -softplus.reference(-x)


@compact(accuracy=vanishing, tails=activation_tails.MISH)
def mish(x: Tensor) -> Tensor:
    """x·tanh(softplus(x))."""
    return x * np.tanh(softplus.reference(x))


@compact(tails=activation_tails.TANHSHRINK)
def tanhshrink(x: Tensor) -> Tensor:
    return x - np.tanh(x)


def _halved_axes(shape: Shape) -> Iterator[Call]:
    for axis in single_axes(len(shape)):
        doubled = list(shape)
        doubled[axis] *= 2
        yield call(tuple(doubled), axis=axis)


def _impossible_halves(x: Shape, *, axis: int) -> Iterator[str]:
    if not -len(x) <= axis < len(x):
        yield f"x has no axis {axis}"
    elif x[axis] % 2:
        yield f"an axis of length {x[axis]} has no two halves"


@compact(
    calls=_halved_axes,
    impossible=_impossible_halves,
    data=("normal", "saturated", "nan"),
    elementwise=False,
)
def glu(x: Tensor, *, axis: int = -1) -> Tensor:
    """The first half of an axis, times the sigmoid of its second half."""
    first = np.arange(x.shape[axis] // 2)
    return np.take(x, first, axis) * special.expit(np.take(x, first + len(first), axis))
