"""Attention over sequences of different lengths, which lie end to end in one tensor.

A shape of the matrix is (sequences, tokens, heads, features).
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from opgate.api import Array, Call, Draw, Shape, Split, Tensor, call
from opgate.ops import families
from opgate.ops.model.attention import attention, impossible_options, operands

_SHORT = 50  # tokens, past which a shape gets few calls


def one_sequence(q: Tensor, k: Tensor, v: Tensor, **attrs: Any) -> Tensor:
    """`attention` on tensors of (tokens, heads, features)."""
    out = attention.reference(*(np.swapaxes(x, 0, 1)[None] for x in (q, k, v)), **attrs)
    return np.swapaxes(out[0], 0, 1)


def sequence_operands(draw: Draw, shapes: Sequence[Shape], queries: int, keys: int) -> list[Array]:
    """One sequence's q, k and v, with the heads and features that `shapes` end in."""
    sizes = zip(shapes, (queries, keys, keys), strict=True)
    made = operands(draw, [(shape[-2], tokens, shape[-1]) for shape, tokens in sizes])
    return [np.swapaxes(x, 0, 1) for x in made]


def shared_out(draw: Draw, tokens: int, sequences: int) -> Array:
    """Uneven lengths with that total. Of three or more, one is 0, and of four, another is 1."""
    fixed = [0, min(tokens, 1)][: max(sequences - 2, 0)]
    chances = 2.0 ** -(np.arange(sequences - len(fixed)) % 4)
    others = draw.rng.multinomial(tokens - sum(fixed), chances / chances.sum())
    return draw.rng.permutation([*fixed, *others])


def cumulative(lengths: Array) -> Array:
    return np.cumsum([0, *lengths])


def impossible_heads(q: Shape, k: Shape, v: Shape) -> Iterator[str]:
    """Of tensors whose last axes are heads and features."""
    if k[:-1] != v[:-1]:
        yield "the keys and the values may differ only in their last axis"
    if not k[-2] or q[-2] % k[-2]:
        yield f"{k[-2]} key heads do not divide {q[-2]} query heads"
    if q[-1] != k[-1] or not q[-1]:
        yield f"queries and keys need one head size, of at least 1, and have {q[-1]} and {k[-1]}"


def _call(shape: Shape, queries: int, keys: int, group: int = 1, **attrs: Any) -> Call:
    sequences, _, heads, size = shape
    k, offsets = (keys, heads // group, size), (sequences + 1,)
    v = (*k[:2], attrs.pop("value_size", size))
    return call((queries, heads, size), k, v, offsets, offsets, **attrs)


def _calls(shape: Shape) -> Iterator[Call]:
    if len(shape) != 4 or not (shape[0] and all(shape[2:])):
        return
    _, tokens, heads, size = shape
    few, pair, window = tokens // 3, 2 if heads % 2 == 0 else heads, min(tokens // 8 + 2, 40)
    yield _call(shape, tokens, tokens)
    yield _call(shape, tokens, tokens, causal=True)
    yield _call(shape, few, tokens, pair, causal=True)
    if not few or tokens > _SHORT:
        return
    yield _call(shape, few, tokens, scale=0.1875)
    yield _call(shape, tokens, few)
    yield _call(shape, tokens, few, causal=True)
    yield _call(shape, few, tokens, causal=True, align="top_left")
    yield _call(shape, few, tokens, heads, causal=True, window=window)
    yield _call(shape, tokens, tokens, softcap=1.5)
    yield _call(shape, tokens, tokens, value_size=size // 2 or 2)


def _impossible(
    q: Shape, k: Shape, v: Shape, q_offsets: Shape, k_offsets: Shape, **attrs: Any
) -> Iterator[str]:
    if {len(q), len(k), len(v)} != {3}:
        yield "q, k and v each have three axes: tokens, heads and features"
    yield from impossible_heads(q, k, v)
    if q_offsets != k_offsets or len(q_offsets) != 1 or q_offsets[0] < 2:
        yield "both offsets must be vectors, with one value more than there are sequences"
    yield from impossible_options(attrs)


def _lengths(draw: Draw) -> tuple[Array, Array]:
    """Equal totals give equal lengths. Else the side with more has no fewer in any sequence."""
    (queries, *_), (keys, *_), _, (offsets,), _ = draw.shapes
    fewer = shared_out(draw, min(queries, keys), offsets - 1)
    more = fewer + shared_out(draw, abs(queries - keys), offsets - 1)
    return (fewer, more) if queries <= keys else (more, fewer)


def _inputs(draw: Draw) -> list[Array]:
    lengths = _lengths(draw)
    sequences = [
        sequence_operands(draw, draw.shapes[:3], *one) for one in zip(*lengths, strict=True)
    ]
    return [*map(np.concatenate, zip(*sequences, strict=True)), *map(cumulative, lengths)]


def _by_head(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
    return Split(inputs[0].shape[1], [1, 1, 1, None, None], [1], most=1)


@families.model(
    types="T,T,T,int32,int32->T",
    optional=("causal", "align", "window", "scale", "softcap"),
    calls=_calls,
    impossible=_impossible,
    inputs=_inputs,
    data=("normal", "peaked", "shifted"),
    probes=("rising", "opposed", "flat"),
    split=_by_head,
    shapes=[(4, 15, 4, 16), (3, 70, 2, 64), (1, 1, 1, 8), (2, 0, 2, 16)],
    tiled=[(4, 431, 1, 80)],
    model_sizes={
        "bfloat16": [
            _call((8, 4096, 32, 128), 4096, 4096, 4, causal=True),  # Llama 3 8B, packed prompts
            _call((6, 8192, 16, 128), 512, 8192, 2, causal=True),  # Qwen3-1.7B, chunks of prompts
        ],
        "float16": [_call((4, 2048, 16, 80), 2048, 2048)],  # Qwen2.5-VL's vision encoder
    },
    bench_shapes=[(8, 2048, 8, 64)],
)
def ragged_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    q_offsets: Tensor,
    k_offsets: Tensor,
    *,
    causal: bool = False,
    align: str = "bottom_right",
    window: int | None = None,
    scale: float | None = None,
    softcap: float | None = None,
) -> Tensor:
    """Varlen attention: `attention` within each sequence, on (tokens, heads, features).

    The offsets are cumulative lengths, from 0 to the number of tokens. Sequence i has the queries
    from q_offsets[i] up to q_offsets[i + 1], and its keys likewise. It may have none of either.
    Unlike in `attention`, the default is that its last query stands at its last key.
    """
    options = {"causal": causal, "align": align, "window": window}
    spans = zip(pairwise(q_offsets), pairwise(k_offsets), strict=True)
    return np.concatenate(
        [
            one_sequence(q[a:b], k[c:d], v[c:d], scale=scale, softcap=softcap, **options)
            for (a, b), (c, d) in spans
        ]
    )
