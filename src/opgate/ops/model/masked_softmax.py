"""The softmax of attention scores, as a kernel of its own."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opgate.api import COMPUTE_FLOATS, Array, Call, Draw, Shape, Split, Tensor, call, plain
from opgate.ops import families


def _calls(shape: Shape) -> Iterator[Call]:
    if len(shape) < 2:
        return
    yield call(shape, shape)
    yield call(shape, shape[-2:], scale=0.3)
    yield call(shape, scale=0.125, causal=True)
    if len(shape) > 2:
        padding = (shape[0], *[1] * (len(shape) - 2), shape[-1])
        yield call(shape, padding, scale=2.0, causal=True)


def _admits(variables: Sequence[str], one: Call) -> bool:
    """An additive mask has the scores' dtype, or is float16 beside float32 scores."""
    scores, mask = variables
    if len(one.shapes) == 1:
        return mask == "bool"
    return mask in ("bool", scores) or (scores, mask) == ("float32", "float16")


def _impossible(x: Shape, mask: Shape | None = None, **attrs: Any) -> Iterator[str]:
    if len(x) < 2:
        yield "x needs an axis of queries and an axis of keys"
    pairs = zip((mask or ())[::-1], x[::-1], strict=False)
    if len(mask or ()) > len(x) or any(own not in (1, size) for own, size in pairs):
        yield f"a mask of shape {mask} does not broadcast to {x}"


def _allowed(draw: Draw, shape: Shape) -> Array:
    """Each row keeps its first key, unless the recipe hides whole rows."""
    allowed = draw.rng.random(shape) < 0.7
    allowed[..., :1] = True
    if draw.recipe == "hidden_rows" and allowed.size:
        allowed.reshape(-1, shape[-1])[1::3] = False
    return allowed


def _visible(shape: Shape, mask: Array | None, causal: bool) -> Array:
    queries, keys = shape[-2:]
    visible = np.tri(queries, keys, keys - queries if causal else keys, bool)
    if mask is not None:
        visible = visible & (mask if mask.dtype == bool else mask != -math.inf)
    return np.broadcast_to(visible, shape)


def _scores(draw: Draw) -> list[Array]:
    """`spread` overflows an unshifted exp, and `loud` has its greatest scores where none is seen.

    `exact` has a few equal scores at the edges of blocks, so that a lost one changes its row.
    `flat` scores lie close together, so that a 16-bit gradient is held more tightly.
    """
    (shape, *masked), recipe, scale = draw.shapes, draw.recipe, draw.attrs["scale"]
    x = draw.tensor(shape, draw.types[0], "normal")
    allowed = _allowed(draw, masked[0]) if masked else None
    if recipe == "spread":
        x = x * 30 + draw.rng.choice([-1000, 1000])
    if recipe == "flat":
        x = x / 4
    if recipe == "loud":
        x = np.where(_visible(shape, allowed, draw.attrs["causal"]), x, 30_000)
    if recipe == "exact":
        x = np.where(draw.sparse(shape, "float32", [len(shape) - 1], 16), 2, -60) / (scale or 1)
    if allowed is None or draw.types[1] == "bool":
        return [x] if allowed is None else [x, allowed]
    bias = draw.tensor(allowed.shape, draw.types[1], "normal") / (4 if recipe == "flat" else 1)
    return [x, np.where(allowed, bias, -math.inf)]


def _by_row(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split | None:
    """A causal row needs its place, so then only the axes before the queries are cut."""
    x, *masks = inputs
    if not (axes := range(-x.ndim, -2 if attrs["causal"] else -1)):
        return None
    axis = max(axes, key=lambda one: x.shape[one])
    along = [axis if one.ndim >= -axis and one.shape[axis] > 1 else None for one in masks]
    return Split(x.shape[axis], [axis, *along], [axis])


@families.model(
    other_dtypes=("bool", *COMPUTE_FLOATS),
    types="T,U->T",
    indices=("mask",),
    optional=("mask", "scale", "causal"),
    calls=_calls,
    admits=_admits,
    impossible=_impossible,
    inputs=_scores,
    data=("normal", "exact", "spread", "loud", "hidden_rows"),
    gradient_data=("normal", "hidden_rows"),
    probes=("flat",),
    split=_by_row,
    # batch..., queries, keys
    shapes=[(2, 3, 5, 19), (7, 4), (1, 1), (0, 2, 8)],
    tiled=[(2, 33, 131), (2, 4099)],
    model_sizes={
        "bfloat16+bool": [call((1, 32, 1024, 1024), scale=128**-0.5, causal=True)],
        "float16+bool": [call((8, 12, 512, 512), (8, 1, 1, 512), scale=0.125)],
        "float32+float16": [call((1, 32, 16, 32768), (16, 32768), scale=128**-0.5)],
    },
    bench_shapes=[(4, 32, 512, 512), (1, 32, 1, 32768)],
)
def masked_softmax(
    x: Tensor, mask: Tensor | None = None, *, scale: float = 1.0, causal: bool = False
) -> Tensor:
    """softmax(scale · x + mask) along the last axis. A row that sees nothing gives zeros.

    The mask broadcasts to x. A bool mask is true where a key is visible, and a float one is added.
    With `causal`, the last query sees every key, and each earlier query sees one key fewer.
    """
    visible = _visible(x.shape, plain(mask), causal)
    scores = x if scale == 1 else x * scale
    if mask is not None and plain(mask).dtype != bool:
        scores = scores + np.where(visible, mask, 0)
    scores = np.where(visible, scores, np.where(visible.any(-1, keepdims=True), -math.inf, 0))
    powers = np.exp(scores - np.max(plain(scores), -1, keepdims=True, initial=-math.inf))
    return np.where(visible, powers / np.sum(powers, -1, keepdims=True), 0)
