"""The activations and their slopes, in forms that neither cancel nor overflow on the way."""

import math
from functools import partial
from typing import Any

import numpy as np

from opgate.api import Array, Tails, special

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805
_CUBIC, _STEEPNESS = 0.044715, 2 * math.sqrt(2 / math.pi)


def _logistic_slope(x: Array) -> Any:
    return special.expit(x) * special.expit(-x)


def _softplus(x: Array, beta: float = 1.0) -> Any:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(beta * x))) / beta


def _swish_slope(x: Array, beta: float = 1.0) -> Any:
    return special.expit(beta * x) + x * _logistic_slope(beta * x) * beta


def _exponential(x: Array, alpha: float, scale: float = 1.0, width: float = 1.0) -> Any:
    return scale * np.where(x > 0, x, alpha * np.expm1(x / width))


def _exponential_slope(x: Array, alpha: float, scale: float = 1.0, width: float = 1.0) -> Any:
    return scale * np.where(x > 0, 1, alpha / width * np.exp(x / width))


def _gate(x: Array, approximate: str) -> tuple[Any, Any]:
    """What gelu multiplies x by, and its slope. Past 100 in size, neither changes."""
    x = np.clip(x, -100, 100)
    if approximate == "none":
        return special.ndtr(x), np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
    inner = _STEEPNESS * (x + _CUBIC * x**3)
    return special.expit(inner), _logistic_slope(inner) * _STEEPNESS * (1 + 3 * _CUBIC * x * x)


def _gelu_slope(x: Array, approximate: str) -> Any:
    gate, slope = _gate(x, approximate)
    return gate + x * slope


def _mish_slope(x: Array) -> Any:
    return np.tanh(_softplus(x)) + x * special.expit(x) / np.cosh(_softplus(x)) ** 2


def _tanhshrink(x: Array) -> Any:
    """Near zero, by the series of x·cosh(x) - sinh(x)."""
    series = sum(2 * k * x ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(12, 0, -1))
    return np.where(np.abs(x) < 1, series / np.cosh(x), x - np.tanh(x))


SIGMOID = Tails(_logistic_slope, lambda x: special.expit(x))
SOFTSIGN = Tails(lambda x: (1 + np.abs(x)) ** -2, lambda x: x / (1 + np.abs(x)))
SOFTPLUS = Tails(lambda x, beta: special.expit(beta * x), _softplus)
LOGSIGMOID = Tails(lambda x: special.expit(-x), lambda x: -_softplus(-x))
ELU = Tails(_exponential_slope, _exponential)
SELU = Tails(
    partial(_exponential_slope, alpha=SELU_ALPHA, scale=SELU_SCALE),
    partial(_exponential, alpha=SELU_ALPHA, scale=SELU_SCALE),
)
CELU = Tails(
    lambda x, alpha: _exponential_slope(x, alpha, width=alpha),
    lambda x, alpha: _exponential(x, alpha, width=alpha),
)
GELU = Tails(_gelu_slope, lambda x, approximate: x * _gate(x, approximate)[0])
SWISH = Tails(_swish_slope, lambda x, beta=1.0: x * special.expit(beta * x))
MISH = Tails(_mish_slope, lambda x: x * np.tanh(_softplus(x)))
TANHSHRINK = Tails(lambda x: np.tanh(x) ** 2, _tanhshrink)
