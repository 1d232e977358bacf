"""Losses."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    Array,
    Axes,
    Call,
    Domain,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    dtypes,
    plant,
)
from opgate.ops import families
from opgate.ops.sizes import LONG_VECTOR

loss = families.loss.but(accuracy=carried, dtypes=COMPUTE_FLOATS)


def _reductions(shape: Shape) -> Iterator[Call]:
    modes = ["none", "sum"]
    if math.prod(shape):
        modes += ["mean", "batchmean"][: 1 + (len(shape) > 1)]
    return (call(shape, shape, reduction=mode) for mode in modes)


def _reduced_axes(reduction: str, rank: int) -> Axes:
    return tuple(range(1, rank)) if reduction == "batchmean" else None


def _probabilities(draw: Draw) -> list[Array]:
    shape, dtype = draw.shapes[0], draw.types[0]
    if draw.recipe == "exact":
        # Every term is 1·(log 1 - log 1) = 0, but for a few equal ones at the block edges.
        marks = draw.terms(shape, dtype, _reduced_axes(draw.attrs["reduction"], len(shape)))
        halves = dtypes.convert(np.where(marks != 0, 0.5, 1), dtype)
        return [halves, np.ones_like(halves)]
    recipe = "nan" if draw.recipe == "nan" else "normal"
    prediction = draw.tensor(shape, dtype, recipe, domain=Domain(0.001, 1))
    target = draw.tensor(shape, dtype, "normal", domain=Domain(0.001, 1))
    if draw.recipe == "zeros":
        plant(draw.rng, target.reshape(-1), [0.0], 0.4)
    return [prediction, target]


@loss(
    exhaustive=True,
    calls=_reductions,
    inputs=_probabilities,
    data=("normal", "zeros", "exact", "nan"),
    shapes=families.REDUCED,
    long=LONG_VECTOR,
)
def kl_div(prediction: Tensor, target: Tensor, *, reduction: str = "none") -> Tensor:
    """A target of zero adds nothing. `batchmean` is the mean over all axes but the first."""
    terms = np.where(target == 0, 0, target * (np.log(target) - np.log(prediction)))
    if reduction == "none":
        return terms
    reduce = np.sum if reduction == "sum" else np.mean
    return reduce(terms, _reduced_axes(reduction, terms.ndim))
