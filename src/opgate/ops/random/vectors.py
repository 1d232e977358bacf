"""Samplers whose elements depend on each other: correlated normals, and dropout's shared masks."""

import math
from collections.abc import Iterator

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    FORMATS,
    Array,
    Call,
    Draw,
    Problem,
    Property,
    Shape,
    Tensor,
    call,
    dtypes,
    identical,
    sampling,
    special,
)
from opgate.ops import families
from opgate.ops.sizes import TILED_SAMPLE

sampler = families.random.but(
    dtypes=COMPUTE_FLOATS, types="pyint,T->T", outputs=sampling.CALLS, differentiable=False
)

_GROUP = 5  # elements that are correlated with each other, at most


def _vectors(shape: Shape) -> Iterator[Call]:
    *size, n = shape or (1,)
    yield call((), (n,), (n, n), size=tuple(size))
    if size:
        yield call((), (2, 2), (2, 2, 2), size=tuple(size))
        yield call((), (*size, n), (n, n))


def _covariances(draw: Draw) -> list[Array]:
    """L·Lᵀ, where L has small entries that make the product exact in every dtype.

    A random triangle's condition number grows exponentially, and at 20 rows the product is singular
    to float32. So a long vector's elements fall into small independent groups, which interleave.
    """
    shape, dtype = draw.shapes[2], draw.types[1]
    diagonal = draw.rng.integers(1, 3, shape) * np.eye(shape[-1])
    group = np.arange(shape[-1]) % max(math.ceil(shape[-1] / _GROUP), 1)
    correlated = (group[:, None] == group) & (draw.recipe != "diagonal")
    factor = diagonal + np.tril(draw.rng.choice([-2, 2], shape), -1) * correlated
    if draw.recipe == "singular":
        factor[..., -1:] = 0
    mean = draw.tensor(draw.shapes[1], dtype, "normal")
    cov = dtypes.convert(factor @ np.swapaxes(factor, -1, -2), dtype)
    return [sampling.draw_seed(draw), mean, cov]


def _whitened(problem: Problem, x: Array) -> Iterator[Property | sampling.Ranks]:
    """Along the covariance's axes, the samples are independent normals, or constant."""
    _, mean, cov = (one.astype(np.float64) for one in problem.inputs)
    yield sampling.none_of("not_finite", ~np.isfinite(x))
    if not x.size:
        return
    variances, axes = np.linalg.eigh(cov)
    along = np.einsum("...i,...ij->...j", x - mean, axes)
    flat, largest = variances < 1e-9, np.sqrt(variances.max())
    epsilon = FORMATS[problem.outputs[0]].epsilon
    slack = 4 * epsilon * np.sum(np.abs(x) + np.abs(mean), -1, keepdims=True)
    # A factorisation's error in a zero variance reaches the samples through a square root.
    yield sampling.none_of(
        "outside_support", flat & (abs(along) > slack + 32 * largest * epsilon**0.5)
    )
    deviations, filler = np.sqrt(np.abs(variances)), sampling.dice(problem).standard_normal(x.shape)
    z, slack = np.where(flat, filler, along / deviations), np.where(flat, 0, slack / deviations)
    rows, errors = z.reshape(-1, z.shape[-1]), slack.reshape(-1, z.shape[-1])
    rounding = (2 * abs(rows) + errors).T @ errors / len(rows)
    bound = sampling.squares_bound(len(rows)) + (rounding + rounding.T) / 2
    yield Property("whitened_covariance", rows.T @ rows / len(rows), np.eye(z.shape[-1]), bound)
    low, high = special.ndtr(z - slack), special.ndtr(z + slack)
    yield sampling.Ranks(low, high, np.where(flat, 1, high - low))


@sampler(
    accuracy=sampling.distributed(_whitened),
    calls=_vectors,
    inputs=_covariances,
    data=("normal", "diagonal", "singular"),
)
def random_multivariate_normal(
    seed: Tensor, mean: Tensor, cov: Tensor, *, size: Shape = ()
) -> Tensor:
    """Leading axes broadcast, and the result's shape is `size` followed by theirs."""
    shape = (*size, *np.broadcast_shapes(mean.shape, cov.shape[:-1]), 1)
    variances, axes = np.linalg.eigh(cov)
    factor = axes * np.sqrt(np.maximum(variances, 0))[..., None, :]
    return sampling.calls(seed, lambda rng: mean + (factor @ rng.standard_normal(shape))[..., 0])


def _masks(shape: Shape) -> Iterator[Call]:
    yield call((), shape)
    yield call((), shape, p=0.125, always=True)
    if math.prod(shape) > 1:
        yield from (call((), shape, p=p) for p in (0.0, 0.875, 1.0))
        yield call((), shape, p=0.25, axes=(len(shape) - 1,))
        yield call((), (2, *shape), p=0.25, axes=(0, len(shape)))
        yield call((), shape, axes=(-1,))


def _mask_shape(shape: Shape, axes: Shape) -> Shape:
    shared = [axis % len(shape) for axis in axes]
    return tuple(1 if axis in shared else size for axis, size in enumerate(shape))


def _dropped(problem: Problem, out: Array) -> Iterator[Property | sampling.Ranks]:
    x, p, axes = problem.inputs[1].astype(np.float64), problem.attrs["p"], problem.attrs["axes"]
    kept = np.abs(out) > 0
    want = np.where(kept & (p < 1), x / np.float64(1 - p), 0)
    # The scale and the product are each rounded.
    yield Property("scaled", out, want, 2 * FORMATS[problem.outputs[0]].epsilon * np.abs(want))
    corner = tuple(slice(size) for size in (len(kept), *_mask_shape(x.shape, axes)))
    mask = kept[corner]
    yield sampling.none_of("mask_not_shared", kept != mask)
    yield sampling.within_step(problem, np.where(mask, p, 0), np.where(mask, 1, p))


@sampler(
    accuracy=sampling.distributed(_dropped),
    calls=_masks,
    inputs=lambda draw: [sampling.draw_seed(draw), draw.tensor(draw.shapes[1], draw.types[1])],
    data=("normal",),
    tiled=TILED_SAMPLE,
)
def dropout(
    seed: Tensor, x: Tensor, *, p: float = 0.5, axes: Shape = (), always: bool = False
) -> Tensor:
    """In training or, with `always`, outside it. One mask serves all along `axes`."""
    shape = _mask_shape(x.shape, axes)
    return sampling.calls(seed, lambda rng: np.where(rng.random(shape) < p, 0, x / (1 - p)))


def _rates(shape: Shape) -> Iterator[Call]:
    yield call(shape)
    if shape:
        yield call(shape, p=0.25, axes=(0,))


@families.random(
    accuracy=identical,
    dtypes=COMPUTE_FLOATS,
    calls=_rates,
    data=("normal", "special"),
    shapes=families.NOT_SAMPLED,
)
def dropout_inference(x: Tensor, *, p: float = 0.5, axes: Shape = ()) -> Tensor:
    return x
