"""Plain forms of some operators, defined as a user would."""

import numpy as np

from opgate.api import Tensor, call, operator

DTYPES = ("float16", "bfloat16", "float32")
HEAD = 64
FREQUENCIES = 10000.0 ** (-np.arange(0, HEAD, 2) / HEAD)


@operator(
    dtypes=DTYPES,
    shapes=[(1,), (3, 5), (2, 7, 64), (4, 257), (3, 4097), (64, 1024)],
    calls=lambda shape: [call(shape, shape[-1:])] if shape else [],
    attrs=[{}, {"eps": 0.25}],
)
def rms_norm(x: Tensor, weight: Tensor, *, eps: float = 2.0**-17) -> Tensor:
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + eps) * weight


def _attention_calls(shape):
    """Self-attention with and without a mask, and one query against every key."""
    if len(shape) == 4 and all(shape):
        yield call(shape, shape, shape)
        yield call(shape, shape, shape, causal=True)
        yield call((*shape[:2], 1, shape[3]), shape, shape)


@operator(
    dtypes=DTYPES,
    shapes=[(2, 2, 5, 8), (1, 2, 33, 16), (1, 1, 130, 64), (1, 2, 256, 128)],
    calls=_attention_calls,
)
def attention(q: Tensor, k: Tensor, v: Tensor, *, causal: bool = False) -> Tensor:
    scores = q @ np.swapaxes(k, -1, -2) / np.sqrt(q.shape[-1])
    if causal:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=bool), scores, -np.inf)
    weights = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
    return weights / np.sum(weights, axis=-1, keepdims=True) @ v


# Below -88.7, exp(-x) overflows float32.
@operator(dtypes=DTYPES, elementwise=True, prepare=lambda x: [np.asarray(x, np.float64) * 60])
def plain_swish(x: Tensor) -> Tensor:
    return x / (1 + np.exp(-x))


def _whole_positions(x, positions):
    return x, np.floor(np.abs(np.nan_to_num(np.asarray(positions, np.float64))) * 1500 % 4096)


@operator(
    dtypes=DTYPES,
    shapes=[(1, HEAD), (2, 7, HEAD), (4, 130, HEAD)],
    calls=lambda shape: [call(shape, shape[-2:-1])] if shape[1:][-1:] == (HEAD,) else [],
    prepare=_whole_positions,
    differentiable=("x",),
)
def rope(x: Tensor, positions: Tensor) -> Tensor:
    angles = np.reshape(positions, (-1, 1)) * FREQUENCIES
    cos, sin = np.cos(angles), np.sin(angles)
    low, high = x[..., : HEAD // 2], x[..., HEAD // 2 :]
    return np.concatenate([low * cos - high * sin, low * sin + high * cos], axis=-1)
