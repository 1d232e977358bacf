"""The cross-entropy of scores against class labels."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.api import Array, Call, Draw, Shape, Tensor, call, plain
from opgate.ops import families


def _matrices(shape: Shape) -> Iterator[Call]:
    if shape and (classes := math.prod(shape[1:])):
        yield call((shape[0], classes), shape[:1])


def _classified(draw: Draw) -> list[Array]:
    """`peaked` scores are near, or so far apart that exp underflows past float32's subnormals."""
    label = draw.rng.integers(0, draw.shapes[0][1], draw.shapes[1])
    x = draw.tensor(draw.shapes[0], draw.types[0])
    return [x + 128 * draw.rng.integers(-1, 2, x.shape) if draw.recipe == "peaked" else x, label]


@families.loss(
    calls=_matrices,
    inputs=_classified,
    indices=("label",),
    data=("normal", "peaked", "nan"),
    gradient_data=("normal", "peaked"),
    differentiable=("x",),
)
def softmax_cross_entropy(x: Tensor, label: Tensor) -> Tensor:
    """Summed over the rows."""
    shifted = x - np.max(plain(x), -1, keepdims=True, initial=-np.inf)
    logs = shifted - np.log(np.sum(np.exp(shifted), -1, keepdims=True))
    return -np.sum(logs[np.reshape(plain(label), (-1, 1)) == np.arange(x.shape[1])])
