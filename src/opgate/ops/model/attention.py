"""Scaled dot-product attention."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opgate.api import (
    COMPUTE_FLOATS,
    Array,
    Call,
    Draw,
    Shape,
    Split,
    Tensor,
    call,
    dtypes,
    is_traced,
    plain,
    probes,
    recomputed,
    rounded_to,
)
from opgate.ops import families

_SCORES_AT_ONCE = 1 << 19
# Up to these lengths a shape gets every call, and calls with as many queries as keys.
_SHORT, _SQUARE = 70, 300
# These have one call each. The gradients of keys and values are sums over the queries.
_LONG_SQUARE, _MANY_QUERIES = (1, 1, 1057, 64), (1, 1, 1063, 32)


def visible(
    queries: int, keys: int, causal: bool, align: str, window: int | None, rows: slice = slice(None)
) -> Array:
    """Which keys each query sees, or each of some `rows`."""
    places = np.arange(queries)[rows] + (keys - queries if align == "bottom_right" else 0)
    behind = places[:, None] - np.arange(keys)
    return np.asarray(((behind >= 0) | (not causal)) & (abs(behind) < (window or math.inf)))


def attended(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    seen: Array,
    bias: Tensor = None,
    scale: float | None = None,
    softcap: float | None = None,
) -> tuple[Tensor, Tensor]:
    """The output and the log-sum-exp, over the last two axes. The others broadcast."""
    scores = q @ np.swapaxes(k, -1, -2) * (q.shape[-1] ** -0.5 if scale is None else scale)
    scores = scores if softcap is None else softcap * np.tanh(scores / softcap)
    scores = scores if bias is None else scores + bias
    scores = scores if seen.all() else np.where(seen, scores, -math.inf)
    # Any shift cancels. A whole number is one that brings no rounding error of its own.
    peak = np.rint(np.max(plain(scores), -1, keepdims=True, initial=-math.inf))
    blind = peak == -math.inf
    powers = np.exp(scores - (shift := np.where(blind, 0, peak)))
    total = np.where(blind, 1, np.sum(powers, -1, keepdims=True))
    # Kernels round the probabilities for the second product, before or after they are normalised.
    exact = powers / total
    rounded = rounded_to(exact, any_scale=True)
    out = rounded @ v
    if rounded is not exact and not is_traced(out):
        # Some divide by the total of the rounded ones.
        out = out / np.where(blind, 1, np.sum(rounded, -1, keepdims=True))
    logsumexp = shift + np.log(rounded_to(total, any_scale=True))
    return out, np.where(blind, -math.inf, logsumexp)[..., 0]


def _attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, **attrs: Any) -> tuple[Tensor, ...]:
    """In blocks of queries, so that a long sequence's scores are never all in memory."""
    (batch, heads, queries, size), (_, key_heads, keys, _) = q.shape, k.shape
    grouped = (batch, key_heads, heads // key_heads, queries)
    q, k, v = np.reshape(q, (*grouped, size)), k[:, :, None], v[:, :, None]
    step = max(_SCORES_AT_ONCE // max(batch * heads * keys, 1), 16)

    def block(rows: slice) -> Sequence[Tensor]:
        seen = visible(queries, keys, attrs["causal"], attrs["align"], attrs["window"], rows)
        bias = None
        if mask is not None:
            given = np.broadcast_to(plain(mask), (batch, heads, queries, keys))[:, :, rows]
            given = given.reshape((*grouped[:3], *seen.shape))
            seen = seen & (given if given.dtype == bool else given != -math.inf)
            bias = None if given.dtype == bool else np.where(seen, given, 0)
        if step >= queries:
            return attended(q, k, v, seen, bias, attrs["scale"], attrs["softcap"])
        used = np.flatnonzero(seen.any(tuple(range(seen.ndim - 1))))
        near = slice(used[0], used[-1] + 1) if used.size else slice(1)
        tensors = q[..., rows, :], k[..., near, :], v[..., near, :]
        bias = None if bias is None else bias[..., near]
        rest = seen[..., near], bias, attrs["scale"], attrs["softcap"]
        return recomputed(lambda q, k, v: attended(q, k, v, *rest), *tensors)

    blocks = [block(slice(start, start + step)) for start in range(0, max(queries, 1), step)]
    out, logsumexp = (
        np.concatenate(parts, 3) if len(parts) > 1 else parts[0]
        for parts in zip(*blocks, strict=True)
    )
    return (
        np.reshape(out, (batch, heads, queries, v.shape[-1])),
        np.reshape(logsumexp, (batch, heads, queries)),
    )


def _call(
    shape: Shape, queries: int, keys: int, group: int = 1, *mask: Shape, **attrs: Any
) -> Call:
    batch, heads, _, size = shape
    k = (batch, heads // group, keys, size)
    v = (*k[:3], attrs.pop("value_size", size))
    return call((batch, heads, queries, size), k, v, *mask, **attrs)


def _calls(shape: Shape) -> Iterator[Call]:
    """The shape is that of the keys, before heads are shared. Longer ones get fewer calls."""
    if len(shape) != 4 or not all(shape[1:]):
        return
    batch, heads, length, size = shape
    few, window = min(length // 3 + 1, 70), length // 4 + 2
    pair = 2 if heads % 2 == 0 else heads
    end: dict[str, Any] = {"causal": True, "align": "bottom_right"}
    if shape == _LONG_SQUARE:
        yield _call(shape, length, length, causal=True)
        return
    if shape == _MANY_QUERIES:
        yield _call(shape, length, 40)
        return
    if length <= _SQUARE:
        yield _call(shape, length, length)
        yield _call(shape, length, length, causal=True)
    yield _call(shape, few, length, pair)
    yield _call(shape, 1, length, heads)
    yield _call(shape, few, length, **end)
    yield _call(shape, length, few, causal=True)
    if length > _SQUARE:
        yield _call(shape, few, length, window=window, **end)
        return
    yield _call(shape, length, length, pair, causal=True, window=window)
    yield _call(shape, few, length, 1, (batch, 1, few, length))
    if length > _SHORT:
        return
    yield _call(shape, length, length, pair, causal=True)
    yield _call(shape, few, length, causal=True)
    yield _call(shape, length, few, **end)  # its first queries see nothing
    yield _call(shape, few, length, window=window, **end)
    yield _call(shape, length, length, window=window)
    yield _call(shape, length, length, value_size=size // 2 or 2)
    yield _call(shape, length, length, scale=0.1875)
    yield _call(shape, length, length, softcap=1.5)
    yield _call(shape, length, length, pair, causal=True, softcap=1.5)
    yield _call(shape, length, length, pair, (batch, heads, length, length), scale=0.1875)
    yield _call(shape, length, length, 1, (batch, 1, 1, length), causal=True)
    yield _call(shape, few, length, 1, (few, length), softcap=1.5)


def operands(draw: Draw, shapes: Sequence[Shape]) -> list[Array]:
    """Queries, keys and values, with places on their last axis but one.

    In `peaked` data a few keys outweigh the rest, and in `flat` data none does. `rising` scores
    have a new maximum in each tile, and `shifted` ones are past the range of exp, either way.
    `opposed` values change sign halfway, so each sum grows large and then cancels. That shows a
    narrow accumulator, which rounds partial sums, apart from probabilities that are rounded.
    """
    q, k, v = (draw.tensor(shape, "float64", "normal") for shape in shapes)
    root = math.sqrt(q.shape[-1])
    q = q * {"peaked": 5, "flat": 0.25, "opposed": 0.25}.get(draw.recipe, 1)
    if draw.recipe == "rising":
        q[..., 0], k[..., 0] = root, np.linspace(-4, 4, k.shape[-2])
    if draw.recipe == "shifted":
        q[..., 0], k[..., 0] = draw.rng.choice([-8, 8], q.shape[:-1]) * root, 16
    if draw.recipe == "opposed":
        q, k, v = abs(q), abs(k), probes.opposed(v)
    return [dtypes.convert(x, draw.types[0]) for x in (q, k, v)]


def _mask(draw: Draw, shape: Shape) -> Array:
    """One query sees nothing, and one only the last keys, so that its first tiles are empty."""
    seen = draw.rng.random(shape) < 0.7
    rows = seen.reshape(-1, shape[-1])
    rows[-1:, : shape[-1] * 3 // 4] = False
    rows[-1:, -1] = rows[:1, -1] = True
    if len(rows) > 2:
        rows[len(rows) // 2] = False
    if draw.types[3] == "bool":
        return seen
    return np.where(seen, draw.tensor(shape, "float64", "normal"), -math.inf)


def _inputs(draw: Draw) -> list[Array]:
    return [*operands(draw, draw.shapes[:3]), *(_mask(draw, one) for one in draw.shapes[3:])]


def _impossible(
    q: Shape, k: Shape, v: Shape, mask: Shape | None = None, **attrs: Any
) -> Iterator[str]:
    if {len(q), len(k), len(v)} != {4}:
        yield "q, k and v each have four axes: batch, heads, places and features"
    if k[:3] != v[:3] or q[0] != k[0]:
        yield "q, k and v need one batch size, and k and v the same heads and length"
    if not k[1] or q[1] % k[1]:
        yield f"{k[1]} key heads do not divide {q[1]} query heads"
    if q[3] != k[3] or not q[3]:
        yield f"q and k need one head size, of at least 1, and have {q[3]} and {k[3]}"
    scores = (*q[:3], k[2])
    sizes = zip((mask or ())[::-1], scores[::-1], strict=False)
    if mask is not None and (not 0 < len(mask) <= 4 or any(n not in (1, m) for n, m in sizes)):
        yield f"the mask does not broadcast to the scores, which are {scores}"
    yield from impossible_options(attrs)


def impossible_options(attrs: Mapping[str, Any]) -> Iterator[str]:
    if attrs.get("align", "top_left") not in ("top_left", "bottom_right"):
        yield "align is top_left or bottom_right"
    for name in ("window", "softcap"):
        if attrs.get(name) is not None and not attrs[name] > 0:
            yield f"{name} must be above 0, or None"


def _mask_dtype(variables: Sequence[str], call: Call) -> bool:
    return variables[1] in ("bool", variables[0])[: len(call.shapes) - 2]


def _by_head(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
    along = [-3 if x.ndim > 2 else None for x in inputs]
    return Split(inputs[0].shape[1], along, [1], most=1)


def _model(heads: int, key_heads: int, queries: int, keys: int, size: int, **attrs: Any) -> Call:
    return _call((1, heads, keys, size), queries, keys, heads // key_heads, **attrs)


_MODELS = [
    # Llama 3 8B, with a prompt and decoding.
    _model(32, 8, 4096, 4096, 128, causal=True),
    _model(32, 8, 1, 32768, 128),
    # Gemma 2 2B, with a chunk of a prompt.
    _model(8, 4, 512, 8192, 256, causal=True, align="bottom_right", window=4096, softcap=50.0),
    # DeepSeek-V2-Lite.
    _model(16, 16, 2048, 2048, 192, causal=True, value_size=128),
]

of_heads = families.model.but(
    types="T,T,T,U->T",
    other_dtypes=("bool", *COMPUTE_FLOATS),
    indices=("mask",),
    optional=("mask", "causal", "align", "window", "scale", "softcap"),
    admits=_mask_dtype,
    impossible=_impossible,
    calls=_calls,
    inputs=_inputs,
    data=("normal", "peaked", "shifted"),
    probes=("rising", "opposed", "flat"),
    split=_by_head,
    # batch, heads, places, features
    shapes=[
        (2, 4, 7, 16),
        (1, 1, 1, 1),
        (0, 2, 3, 16),
        (1, 6, 17, 80),
        (2, 2, 32, 64),
        (1, 2, 67, 32),
    ],
    tiled=[(1, 2, 128, 128), (1, 1, 259, 64), (1, 1, 1091, 32), _MANY_QUERIES],
    long=[_LONG_SQUARE],
    bench_shapes=[(2, 8, 256, 64)],
)


@of_heads(model_sizes={"float16+bool, bfloat16+bool": _MODELS})
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor = None,
    *,
    causal: bool = False,
    align: str = "top_left",
    window: int | None = None,
    scale: float | None = None,
    softcap: float | None = None,
) -> Tensor:
    """softmax(q·kᵀ·scale)·v, on (batch, heads, places, features). `scale` is 1/√features if None.

    Neighbouring query heads share a key head. The first query stands at the first key or, aligned
    `bottom_right`, the last at the last. It sees no later key if `causal`, and only those less than
    `window` away. A score s becomes softcap·tanh(s/softcap). Then a float mask is added, or a bool
    mask hides where it is false. A query that sees nothing gives zeros.
    """
    options = {"causal": causal, "align": align, "window": window}
    return _attention(q, k, v, mask, scale=scale, softcap=softcap, **options)[0]


@of_heads(
    types="T,T,T,U->T,float32",
    dtypes=("float16", "bfloat16", "float32"),
    outputs=("out", "logsumexp"),
    differentiable=False,
    probes=("rising",),
    shapes=[(2, 4, 7, 16), (1, 2, 67, 64)],
    tiled=[(1, 1, 1091, 32)],
    long=(),
)
def attention_logsumexp(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor = None,
    *,
    causal: bool = False,
    align: str = "top_left",
    window: int | None = None,
    scale: float | None = None,
    softcap: float | None = None,
) -> tuple[Tensor, ...]:
    """`attention`, and the natural log of each query's sum of exponentials: -inf if it has none."""
    options = {"causal": causal, "align": align, "window": window}
    return _attention(q, k, v, mask, scale=scale, softcap=softcap, **options)
