"""Normalisations and softmax.

Constants are ones that float32 holds exactly, since libraries take them as floats whatever the
data's dtype.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from opgate.api import (
    BENCH_SHAPES,
    COMPUTE_FLOATS,
    FLOATS,
    INDICES,
    Array,
    Axes,
    Call,
    Draw,
    Shape,
    Tensor,
    call,
    carried,
    dtypes,
    never_exact,
    plain,
    single_axes,
)
from opgate.ops import families
from opgate.ops.nn.layer_inputs import LAYER, all_but, normalised
from opgate.ops.sizes import TILED_IMAGES, TILED_LONG_AND_SHORT_ROWS

EPS = 2.0**-10
norm = families.nn.but(accuracy=carried, dtypes=FLOATS, data=(*LAYER, "offset"), probes=("far",))


def _moments(x: Tensor, axes: Axes) -> tuple[Tensor, Tensor]:
    mean = np.mean(x, axes, keepdims=True)
    return mean, np.mean(np.square(x - mean), axes, keepdims=True)


def _standardised(x: Tensor, axes: Axes, eps: float) -> Tensor:
    mean, variance = _moments(x, axes)
    return (x - mean) / np.sqrt(variance + eps)


def _along(vector: Tensor, x: Tensor, axis: int) -> Tensor:
    return np.expand_dims(vector, all_but(x.shape, axis))


def _with_statistics(draw: Draw) -> list[Array]:
    """The last input is a variance."""
    *others, variance = normalised(lambda _: all_but(draw.shapes[0], draw.attrs["axis"]))(draw)
    return [*others, np.abs(variance)]


def _wide_statistics(variables: Sequence[str], call: Call) -> bool:
    return variables[1] == ("float64" if variables[0] == "float64" else "float32")


by_batch = norm.but(
    other_dtypes=("float32", "float64"), admits=_wide_statistics, inputs=_with_statistics
)


def _batch_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) > 1:
        shapes = [shape, *[shape[1:2]] * 4]
        yield call(*shapes)
        yield call(*shapes, scaled=False, eps=0.25)
        yield call(*shapes, frozen=True)
        yield call(*shapes, training=False, eps=0.25)
        yield call(*shapes, training=False, scaled=False)
        for axis, training in [(-1, True), (0, True), (-1, False)]:
            yield call(shape, *[(shape[axis],)] * 4, axis=axis, training=training)


@by_batch(
    types="T,U->T",
    calls=_batch_calls,
    differentiable=("x", "gamma", "beta"),
    tiled=TILED_IMAGES,
)
def batch_norm(
    x: Tensor,
    gamma: Tensor,
    beta: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    axis: int = 1,
    eps: float = EPS,
    scaled: bool = True,
    training: bool = True,
    frozen: bool = False,
) -> Tensor:
    """Training uses the batch's own statistics, unless the given ones are `frozen`."""
    if training and not frozen:
        y = _standardised(x, all_but(x.shape, axis), eps)
    else:
        # PyTorch folds these into x·scale + shift, which rounds even where x equals the mean.
        y = (x - _along(never_exact(mean), x, axis)) / np.sqrt(_along(variance, x, axis) + eps)
    return (y * _along(gamma, x, axis) if scaled else y) + _along(beta, x, axis)


def _tracking_calls(shape: Shape) -> Iterator[Call]:
    for axis, momentum in [(1, 0.875), (1, 0.0), (-1, 0.25)]:
        if len(shape) > 1 and all(shape):
            yield call(shape, *[(shape[axis],)] * 2, axis=axis, momentum=momentum)


@by_batch(
    types="T,U->U",
    outputs=("batch_mean", "batch_rstd", "new_mean", "new_variance"),
    calls=_tracking_calls,
    differentiable=False,
)
def batch_norm_statistics(
    x: Tensor, mean: Tensor, variance: Tensor, *, momentum: float, axis: int = 1, eps: float = EPS
) -> tuple[Tensor, ...]:
    """The batch's mean and 1/√(variance + ε), and the moving statistics after a training step."""
    own_mean, own_variance = map(np.ravel, _moments(x, all_but(x.shape, axis)))
    return (
        own_mean,
        1 / np.sqrt(own_variance + eps),
        mean * momentum + own_mean * (1 - momentum),
        variance * momentum + own_variance * (1 - momentum),
    )


def _layer_calls(shape: Shape) -> Iterator[Call]:
    for axis in single_axes(len(shape)):
        yield call(shape, *[(shape[axis],)] * 2, axis=axis, eps=EPS if axis else 0.25)


by_layer = norm.but(inputs=normalised(lambda draw: [draw.attrs["axis"]]))


@by_layer(calls=_layer_calls, extra_shapes=families.LOW_RANKS, tiled=TILED_LONG_AND_SHORT_ROWS)
def layer_norm(x: Tensor, gamma: Tensor, beta: Tensor, *, axis: int, eps: float = EPS) -> Tensor:
    return _standardised(x, axis, eps) * _along(gamma, x, axis) + _along(beta, x, axis)


def _layer_statistics_calls(shape: Shape) -> Iterator[Call]:
    return _layer_calls(shape) if math.prod(shape) else iter(())


@by_layer(calls=_layer_statistics_calls, outputs=("mean", "std"), differentiable=False)
def layer_norm_statistics(
    x: Tensor, gamma: Tensor, beta: Tensor, *, axis: int, eps: float = EPS
) -> tuple[Tensor, Tensor]:
    """What layer_norm subtracts, and what it divides by."""
    mean, variance = _moments(x, axis)
    return mean, np.sqrt(variance + eps)


def _instance_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) > 2:
        yield from (call(shape, shape[1:2], shape[1:2], eps=eps) for eps in (EPS, 0.25))


@norm(
    calls=_instance_calls,
    inputs=normalised(lambda draw: range(2, len(draw.shapes[0]))),
    tiled=TILED_IMAGES,
)
def instance_norm(x: Tensor, gamma: Tensor, beta: Tensor, *, eps: float = EPS) -> Tensor:
    y = _standardised(x, tuple(range(2, x.ndim)), eps)
    return y * _along(gamma, x, 1) + _along(beta, x, 1)


def _group_calls(shape: Shape) -> Iterator[Call]:
    for groups in sorted({1, 2, shape[1]}) if len(shape) > 2 else ():
        if groups and shape[1] % groups == 0:
            yield call(shape, (groups,), (groups,), eps=0.25 if groups == 2 else EPS)


by_sample = norm.but(inputs=normalised(lambda draw: range(1, len(draw.shapes[0]))))


@by_sample(calls=_group_calls, tiled=TILED_IMAGES)
def group_norm(x: Tensor, gamma: Tensor, beta: Tensor, *, eps: float = EPS) -> Tensor:
    """gamma and beta have a value for each group of channels."""
    grouped = np.reshape(x, (len(x), len(gamma), math.prod(x.shape[1:]) // len(gamma)))
    return np.reshape(_standardised(grouped, 2, eps) * gamma[:, None] + beta[:, None], x.shape)


def _l2_calls(shape: Shape) -> Iterator[Call]:
    for over in ("sample", "channels", "space")[: (0, 1, 2, 3)[min(len(shape), 3)]]:
        yield from (call(shape, over=over, eps=eps) for eps in (EPS, 0.25))


def _l2_axes(rank: int, over: str) -> tuple[int, ...]:
    axes = {"sample": range(min(1, rank - 1), rank), "channels": [1], "space": range(2, rank)}
    return tuple(axes[over])


@norm(
    calls=_l2_calls,
    data=LAYER,
    inputs=normalised(lambda draw: _l2_axes(len(draw.shapes[0]), draw.attrs["over"])),
    extra_shapes=families.LOW_RANKS,
)
def l2_normalize(x: Tensor, *, over: str, eps: float = EPS) -> Tensor:
    """A vector counts as one sample."""
    return x / np.sqrt(np.sum(np.square(x), _l2_axes(x.ndim, over), keepdims=True) + eps)


def _response_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 4:
        yield from (call(shape, width=width) for width in (1, 3, 5))
        yield call(shape, width=3, alpha=2.0, beta=0.5, k=1.0)


@norm(calls=_response_calls, data=LAYER, probes=(), inputs=normalised(lambda draw: [1]))
def local_response_norm(
    x: Tensor, *, width: int, alpha: float = 0.5, beta: float = 0.75, k: float = 2.0
) -> Tensor:
    squares = np.pad(np.square(x), [(0, 0), (width // 2, width // 2), (0, 0), (0, 0)])
    near = np.sum(np.stack([squares[:, at : at + x.shape[1]] for at in range(width)]), 0)
    return x * np.power(k + alpha * near / width, -beta)


def _softmax_calls(shape: Shape) -> Iterator[Call]:
    axes = single_axes(len(shape))
    yield from (
        call(shape, axis=axis) for axis in dict.fromkeys([*axes[::-1], *[1][: len(axes) > 2]])
    )
    for axis, temperature in zip(axes[::-1], (0.5, 3.0), strict=False):
        yield call(shape, axis=axis, temperature=temperature)


def _logits(draw: Draw) -> list[Array]:
    """`spread` overflows an unshifted exp, and `masked` has -inf beside finite values.

    `flat` logits lie close together. Rounding their differences then costs little, so that a
    16-bit gradient is held more tightly.
    """
    shape, dtype, axis = draw.shapes[0], draw.types[0], draw.attrs["axis"]
    x = draw.tensor(shape, dtype).astype(np.float64)
    if draw.recipe == "spread":
        x = x * 30 + draw.rng.choice([-1000, 1000])
    if draw.recipe == "flat":
        x = x / 4
    if draw.recipe == "masked":
        hidden = (draw.rng.random(shape) < 0.3) & (x < np.max(x, axis, keepdims=True, initial=-99))
        x = np.where(hidden, -math.inf, x)
    if draw.recipe == "exact":
        # Equal terms at the edges and none elsewhere, so that a lost one changes every result.
        x = np.where(draw.sparse(shape, dtype, [axis % len(shape)], 16), 2.0, -60.0)
    lengths = [draw.rng.integers(0, shape[axis], one, endpoint=True) for one in draw.shapes[1:]]
    for one in lengths:
        one.reshape(-1)[:1] = shape[axis]
    return [dtypes.convert(*pair) for pair in zip([x, *lengths], draw.types, strict=False)]


exponential = norm.but(
    dtypes=COMPUTE_FLOATS,
    calls=_softmax_calls,
    inputs=_logits,
    data=("normal", "exact", "spread", "masked", "inf", "nan"),
    gradient_data=("normal", "spread"),
    probes=("positive", "flat"),
)


def _shifted(x: Tensor, axis: int, temperature: float | None) -> Tensor:
    """The shift cancels in the result, so no gradient is sent through it."""
    shifted = x - np.max(plain(x), axis, keepdims=True, initial=-math.inf)
    return shifted if temperature is None else shifted / temperature


def _softmax(x: Tensor, axis: int, temperature: float | None) -> Tensor:
    powers = np.exp(_shifted(x, axis, temperature))
    return powers / np.sum(powers, axis, keepdims=True)


@exponential(
    extra_shapes=families.LOW_RANKS,
    tiled=TILED_LONG_AND_SHORT_ROWS,
    bench_shapes=BENCH_SHAPES,
)
def softmax(x: Tensor, *, axis: int = -1, temperature: float | None = None) -> Tensor:
    return _softmax(x, axis, temperature)


@exponential(
    data=("normal", "spread", "inf", "nan"),
    extra_shapes=families.LOW_RANKS,
    bench_shapes=BENCH_SHAPES,
)
def softmin(x: Tensor, *, axis: int = -1, temperature: float | None = None) -> Tensor:
    return _softmax(-x, axis, temperature)


@exponential(
    extra_shapes=families.LOW_RANKS,
    tiled=TILED_LONG_AND_SHORT_ROWS,
    bench_shapes=BENCH_SHAPES,
)
def log_softmax(x: Tensor, *, axis: int = -1, temperature: float | None = None) -> Tensor:
    shifted = _shifted(x, axis, temperature)
    return shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))


def _plain_axes(shape: Shape) -> Iterator[Call]:
    return (call(shape, axis=axis) for axis in single_axes(len(shape)) if len(shape) < 4)


@exponential(
    other_dtypes=COMPUTE_FLOATS,
    types="T->U",
    calls=_plain_axes,
    admits=lambda variables, call: variables[0] != variables[1],
    data=("normal", "spread"),
    bench_shapes=BENCH_SHAPES,
)
def softmax_cast(x: Tensor, *, axis: int = -1) -> Tensor:
    """Softmax with a result of another dtype."""
    return _softmax(x, axis, None)


def _ragged_calls(shape: Shape) -> Iterator[Call]:
    for axis, temperature in [(-1, None), (-1, 0.5), (0, None), (1, 3.0), (-2, None)]:
        if len(shape) > 1:
            lengths = tuple(shape[other] for other in all_but(shape, axis))
            yield call(shape, lengths, axis=axis, temperature=temperature)


@exponential(
    other_dtypes=INDICES,
    types="T,U->T",
    indices=("lengths",),
    calls=_ragged_calls,
    data=("normal", "spread", "nan"),
    bench_shapes=BENCH_SHAPES,
)
def ragged_softmax(
    x: Tensor, lengths: Tensor, *, axis: int = -1, temperature: float | None = None
) -> Tensor:
    """Softmax over the first `lengths` elements along the axis. The rest give 0."""
    valid = _along(np.arange(x.shape[axis]), x, axis) < np.expand_dims(lengths, axis)
    counted = np.where(valid, x, np.where(valid.any(axis, keepdims=True), -math.inf, 0))
    return np.where(valid, _softmax(counted, axis, temperature), 0)
