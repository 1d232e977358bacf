"""What the optimizer updates share: their settings, their data and their common steps.

Their recipes:

    normal   a step in the middle of training
    fresh    the first step: state of zeros, and whole rows with no gradient
    nan      a few NaNs in the gradient, which must reach the weights and spoil no other element
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    Array,
    Bounded,
    Call,
    Draw,
    Family,
    Shape,
    Tensor,
    call,
    carried,
    lift,
    plain,
)

Settings = Mapping[str, Any]

# Binary fractions, which every float holds, and large enough that a misplaced one shows.
DECAY: Settings = {"wd": 0.25}
RESCALED: Settings = {"rescale": 0.5, "clip": 0.375}
USUAL: tuple[Settings, ...] = ({}, DECAY, RESCALED, {**DECAY, **RESCALED}, {"clip": 0.0})


def steps(count: int, always: Settings, *variants: Settings) -> Callable[[Shape], Iterator[Call]]:
    """Calls on `count` tensors of one shape, one for each variant of the settings."""

    def calls(shape: Shape) -> Iterator[Call]:
        for variant in variants:
            if shape or not variant.get("lazy"):
                yield call(*[shape] * count, **{**always, **variant})

    return calls


def tensors(roles: str) -> Callable[[Draw], list[Array]]:
    """An `inputs` function. Each letter gives the role of one input:

    w a weight, g its gradient, c the weight's copy in higher precision, m a mean of gradients,
    v a mean of their squares.
    """

    def inputs(draw: Draw) -> list[Array]:
        made: list[Array] = []
        for role, shape, dtype in zip(roles, draw.shapes, draw.types, strict=True):
            x = draw.tensor(
                shape, dtype, "nan" if (role, draw.recipe) == ("g", "nan") else "normal"
            )
            if role == "c":
                made[roles.rindex("w", 0, len(made))][...] = x
            elif role == "v":
                np.abs(x, out=x)
            if role == "g" and shape and (draw.recipe == "fresh" or draw.attrs.get("lazy")):
                x[1::2] = 0
            elif role in "mv" and draw.recipe == "fresh":
                x[...] = 0
            made.append(x)
        return made

    return inputs


optimizer = Family(
    "optimizer",
    shapes=[(5, 7), (), (1,), (0,), (0, 3), (2, 1, 3, 4), (1025,)],
    accuracy=carried,
    dtypes=COMPUTE_FLOATS,
    data=("normal", "fresh", "nan"),
    differentiable=False,
)
# The weight and its gradient are narrow, and the step is taken on a float32 copy of the weight.
mixed = optimizer.but(dtypes=("float16", "bfloat16", "float32"), types="T,T,float32->T,float32")


def held(like: Tensor, *constants: float) -> list[Tensor]:
    """Settings as a library holds them, so that 1 - 0.999 has the error of a rounded 0.999."""
    return lift(like, *constants)[1:] if isinstance(like, Bounded) else list(constants)


def clipped(x: Tensor, limit: float) -> Tensor:
    """A limit that is not positive turns clipping off."""
    return np.clip(x, -limit, limit) if limit > 0 else x


def lazily(lazy: bool, gradient: Tensor, *changes: tuple[Tensor, Tensor]) -> list[Tensor]:
    """The new of each (old, new). A lazy step skips the rows whose gradient is all zeros."""
    if not lazy:
        return [new for _, new in changes]
    touched = np.any(plain(gradient) != 0, tuple(range(1, gradient.ndim)), keepdims=True)
    return [np.where(touched, new, old) for old, new in changes]
