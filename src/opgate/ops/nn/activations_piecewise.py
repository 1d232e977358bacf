"""Activations that are made of straight pieces, or of those and a parabola."""

from collections.abc import Iterator

import numpy as np

from opgate.api import (
    Array,
    Draw,
    Shape,
    Tensor,
    dtypes,
    exact,
    piecewise,
    plain,
)
from opgate.ops.nn.activations import compact, vanishing


def _tripled(draw: Draw) -> list[Array]:
    """Ordinary values then pass the kinks at ±3 and 6, and `ties` lie on them."""
    (x,) = draw.tensors()
    x = dtypes.convert(x * np.where(np.abs(x) < 100, 3, 1), draw.types[0])
    if draw.recipe == "normal":
        x.reshape(-1)[:1] = 1.75
    return [x]


def _impossible_width(x: Shape, *, lambd: float) -> Iterator[str]:
    if lambd < 0:
        yield "lambd is not negative"


pieces = compact.but(
    inputs=_tripled, data=("normal", "ties", "wide", "special"), gradient_data=("normal", "ties")
)
shrinking = pieces.but(attrs=[{}, {"lambd": 1.5}, {"lambd": 0.0}], impossible=_impossible_width)


@pieces(accuracy=exact)
def relu6(x: Tensor) -> Tensor:
    """`clip` to between 0 and 6. With other limits, that is also called hardtanh."""
    return np.clip(x, 0, 6)


@pieces(accuracy=vanishing, data=("normal", "ties", "special"))
def hardswish(x: Tensor) -> Tensor:
    """x·relu6(x + 3) / 6."""
    return x * np.clip(x / 6 + 0.5, 0, 1)


@shrinking(accuracy=exact)
def hardshrink(x: Tensor, *, lambd: float = 0.5) -> Tensor:
    """0 where |x| ≤ lambd, and x elsewhere."""
    return _unless(np.abs(plain(x)) - lambd, x, 0)


@shrinking()
def softshrink(x: Tensor, *, lambd: float = 0.5) -> Tensor:
    """x moved towards 0 by lambd, but not past it."""
    moved = np.where(plain(x) > 0, x - lambd, x + lambd)
    return _unless(np.abs(plain(x)) - lambd, moved, 0)


@pieces(accuracy=exact, attrs=[{}, {"threshold": -1.5, "value": 20.0}, {"threshold": 1.5}])
def threshold(x: Tensor, *, threshold: float = 1.0, value: float = 0.0) -> Tensor:
    """`value` where x ≤ threshold, and x elsewhere. With a value of 0 it is a thresholded ReLU."""
    return _unless(plain(x) - threshold, x, value)


def _unless(margin: Array, kept: Tensor, other: float) -> Tensor:
    """`kept` where the margin is positive or NaN. At 0, either side's slope is valid."""
    return piecewise(np.where(np.isnan(margin), 1, np.sign(margin)), kept, other)
