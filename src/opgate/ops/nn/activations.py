"""The elementwise activations of neural networks."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opgate.api import (
    AT_KINKS,
    BENCH_SHAPES,
    COMPUTE_FLOATS,
    FLOATS,
    FORMATS,
    NUMBERS,
    Allowance,
    Array,
    ByProperties,
    Call,
    Carried,
    Draw,
    Expected,
    Problem,
    Property,
    Shape,
    Tensor,
    call,
    carried,
    dtypes,
    exact,
    piecewise,
    plain,
    special,
)
from opgate.ops import families
from opgate.ops.elementwise.inputs import integers_at_one_size, small_integers, starting_with
from opgate.ops.nn import activation_tails


def _activity(draw: Draw) -> list[Array]:
    """`saturated` reaches the tails, where exponentials overflow and slopes vanish."""
    x, *others = small_integers(-4, 4)(draw)
    if draw.recipe == "saturated" and draw.types[0] in FLOATS:
        with np.errstate(over="ignore"):
            x = dtypes.convert(x * draw.rng.choice([4, 12, 60], x.shape), draw.types[0])
    return [x, *others]


class _Vanishing(Carried):
    """For x times a gate that closes. At -inf the product is NaN, and its limit is 0.

    A kernel that follows the formula gives the first, and one with a branch or a table the second.
    """

    def evaluate(self, problem: Problem) -> list[Expected]:
        (found,), (x,) = super().evaluate(problem), problem.widened()
        closed = np.isinf(x) & np.isnan(found.value)
        return [replace(found, allowances=(*found.allowances, Allowance(closed, 0)))]


vanishing = _Vanishing()


def _with(*settings: dict[str, Any]) -> Callable[[Shape], Iterator[Call]]:
    return lambda shape: (call(shape, **attrs) for attrs in settings)


_ELEMENTWISE_SHAPES = [
    *((), (0,), (1,), (3, 5), (1025,), (2, 0, 3)),
    *((2, 3, 5, 7), (2, 3, 1, 5, 2), (1, 2, 1, 3, 2, 2)),
]

activation = families.nn.but(
    shapes=[*_ELEMENTWISE_SHAPES, *families.LAYERS],
    bench_shapes=BENCH_SHAPES,
    accuracy=carried,
    dtypes=FLOATS,
    inputs=_activity,
    data=("normal", "ties", "saturated", "special"),
    gradient_data=(*AT_KINKS, "saturated"),
    elementwise=True,
)
of_any_number = activation.but(dtypes=NUMBERS, types="T->real", admits=integers_at_one_size)
compact = activation.but(dtypes=COMPUTE_FLOATS, shapes=[(3, 67), (), (0,), (2, 3, 5), (1025,)])


@activation(
    accuracy=exact,
    dtypes=NUMBERS,
    inputs=starting_with(1.75),
    data=("normal", "ties", "wide", "special", "large"),
    gradient_data=AT_KINKS,
)
def relu(x: Tensor) -> Tensor:
    return np.maximum(x, 0)


@of_any_number(tails=activation_tails.SIGMOID)
def sigmoid(x: Tensor) -> Tensor:
    return special.expit(x)


@activation(calls=_with({}, {"alpha": 0.5, "beta": 0.25}, {"alpha": -0.3}, {"alpha": 1 / 6}))
def hard_sigmoid(x: Tensor, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    """With an alpha of 1/6 it is also called hardsigmoid."""
    return np.clip(alpha * x + beta, 0, 1)


@of_any_number(tails=activation_tails.SOFTSIGN)
def softsign(x: Tensor) -> Tensor:
    return np.where(np.isinf(x), np.sign(x), x / (1 + np.abs(x)))


@activation(calls=_with({}, {"beta": 2.5}), optional=("beta",), tails=activation_tails.SOFTPLUS)
def softplus(x: Tensor, *, beta: float = 1.0) -> Tensor:
    """log(1 + exp(beta·x)) / beta."""
    if beta != 1:
        return softplus.reference(beta * x) / beta
    positive = plain(x) > 0
    return np.where(positive, x, 0) + np.log(1 + np.exp(np.where(positive, -x, x)))


@activation(calls=_with({}, {"sigma": 2.0}, {"sigma": 0.3}))
def smooth_l1(x: Tensor, *, sigma: float = 1.0) -> Tensor:
    """A parabola within 1/sigma² of zero, which continues as straight lines."""
    size, squared = np.abs(x), sigma * sigma
    return piecewise(size - 1 / squared, size - 0.5 / squared, 0.5 * squared * x * x)


@activation(calls=_with({}, {"slope": 0.01}, {"slope": 1.5}))
def leaky_relu(x: Tensor, *, slope: float = 0.25) -> Tensor:
    return piecewise(x, x, slope * x)


def _with_slopes(shape: Shape) -> Iterator[Call]:
    if shape:
        yield call(shape, (1,))
    if len(shape) > 1:
        yield call(shape, shape[1:2])


@activation(calls=_with_slopes, elementwise=False)
def prelu(x: Tensor, slope: Tensor) -> Tensor:
    """A learnt slope for each channel along axis 1, or one for all."""
    return piecewise(x, x, np.reshape(slope, (len(slope),) + (1,) * (x.ndim - 2)) * x)


def _exponential(x: Tensor, alpha: float) -> Tensor:
    # Libraries take exp(x) - 1 going forward and y + alpha going back: both cancel, as this does.
    exp = np.expm1(np.where(plain(x) > 0, 0, x)) + 1
    return piecewise(x, x, alpha * (exp - 1))


@activation(calls=_with({}, {"alpha": 0.3}), tails=activation_tails.ELU)
def elu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return _exponential(x, alpha)


@activation(tails=activation_tails.SELU)
def selu(x: Tensor) -> Tensor:
    return activation_tails.SELU_SCALE * _exponential(x, activation_tails.SELU_ALPHA)


def unknown_approximation(*shapes: Shape, approximate: str) -> Iterator[str]:
    if approximate not in ("none", "tanh"):
        yield "approximate is none or tanh"


@activation(
    accuracy=vanishing,
    calls=_with({}, {"approximate": "tanh"}),
    optional=("approximate",),
    impossible=unknown_approximation,
    tails=activation_tails.GELU,
)
def gelu(x: Tensor, *, approximate: str = "none") -> Tensor:
    """x·Φ(x), with the normal distribution itself or with its approximation by `tanh`."""
    if approximate == "tanh":
        return x * (0.5 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * (x * x * x)))))
    return x * (0.5 * (1 + special.erf(x / math.sqrt(2))))


@activation(accuracy=vanishing, calls=_with({}, {"beta": 0.5}), tails=activation_tails.SWISH)
def swish(x: Tensor, *, beta: float = 1.0) -> Tensor:
    return x * special.expit(beta * x)


def _slopes_in_range(problem: Problem, outputs: Sequence[Array]) -> Iterator[Property]:
    (x,), (y,), attrs = problem.widened(), outputs, problem.attrs
    middle, reach = (attrs["upper"] + attrs["lower"]) / 2, (attrs["upper"] - attrs["lower"]) / 2
    slack = 4 * max(FORMATS[problem.outputs[0]].epsilon, FORMATS["float32"].epsilon)
    slopes = y[x < 0] / x[x < 0]
    yield Property("positive_part", y[x > 0], x[x > 0])
    yield Property("slope", slopes, middle, reach + slack)
    if slopes.size >= 200:
        # By Hoeffding's inequality, a right sampler fails this less than once in 10^9 times.
        places = (slopes - middle) / reach
        margin = math.sqrt(11 / slopes.size)
        yield Property("share_above_middle", np.mean(places > 0), 0.5, margin)
        yield Property("share_near_middle", np.mean(np.abs(places) < 0.5), 0.5, margin)


randomized = activation.but(
    calls=_with({"lower": 0.125, "upper": 0.375}, {"lower": 0.5, "upper": 2.0}),
    data=("normal",),
    differentiable=False,
    elementwise=False,
)


@randomized()
def rrelu(x: Tensor, *, lower: float, upper: float) -> Tensor:
    """Randomized leaky ReLU in inference, where the slope is the middle of its range."""
    return piecewise(x, x, (lower + upper) / 2 * x)


@randomized(
    dtypes=COMPUTE_FLOATS, accuracy=ByProperties(_slopes_in_range, "slopes uniform in their range")
)
def rrelu_training(x: Tensor, *, lower: float, upper: float) -> Tensor:
    """Each negative element gets a slope of its own, uniform between the limits."""
    return piecewise(x, x, (lower + upper) / 2 * x)
