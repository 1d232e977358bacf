"""A cache of keys and values in pages: attention over it, and appending to it.

A shape of the matrix is (sequences, pages of the longest, page size, heads, features).
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opgate.api import (
    FLOATS,
    Array,
    Call,
    Draw,
    Shape,
    Split,
    Tensor,
    call,
    identical,
    rearranged,
)
from opgate.ops import families
from opgate.ops.model.attention import impossible_options
from opgate.ops.model.ragged import (
    cumulative,
    impossible_heads,
    one_sequence,
    sequence_operands,
    shared_out,
)

_SHORT = 100  # slots of a sequence, past which a shape gets few calls
_LOUD = 100  # the size of junk values, so that one shows among thousands of real ones


def _slots(pages: Array, page_size: int, start: int, stop: int) -> tuple[Array, Array]:
    """Where some of a sequence's tokens lie in a cache, given its row of the page table."""
    page, slot = np.divmod(np.arange(start, stop), page_size)
    return pages[page], slot


def _offsets(given: Array | None, sequences: int) -> Array:
    return np.arange(sequences + 1) if given is None else given


def _layout(shape: Shape, tokens: int | None, group: int, value_size: int) -> list[Shape]:
    """The caches, which have a page to spare, then the table, the lengths and any offsets."""
    sequences, width, page_size, heads, size = shape
    cache = (sequences * width + 1, page_size, heads // group)
    offsets = [] if tokens is None else [(sequences + 1,)]
    return [(*cache, size), (*cache, value_size), (sequences, width), (sequences,), *offsets]


def _impossible_layout(
    tokens: int, cache: Shape, table: Shape, lengths: Shape, offsets: Shape | None
) -> Iterator[str]:
    if len(table) != 2 or lengths != table[:1] or not all(table):
        yield "page_table must be (sequences, pages), not empty, with a length for each sequence"
    if not cache[1] or cache[0] < math.prod(table):
        yield f"the cache needs {math.prod(table)} pages to fill the table, of at least one slot"
    if offsets is None and tokens != table[0]:
        yield f"without offsets, each of the {table[0]} sequences has one new token"
    if offsets not in (None, (table[0] + 1,)):
        yield "the offsets must have one value more than there are sequences"
    if offsets and tokens > table[1] * cache[1]:
        yield f"{tokens} new tokens may not fit a sequence of {table[1]} pages of {cache[1]}"


def _occupancy(draw: Draw, tokens: int, cache: Shape, *layout: Shape) -> list[Array]:
    """Each sequence's number of new tokens, the page table, and the lengths.

    The lengths end inside a page, just past one, with one, and at 1. The pages are shuffled, and
    the table's unused entries name pages that hold only junk.
    """
    (pages, size, *_), (sequences, width) = cache, layout[0]
    new = shared_out(draw, tokens, sequences) if len(layout) > 2 else np.ones(sequences, int)
    whole = size * draw.rng.integers(1, max(width, 2), 2)
    unfilled = draw.rng.integers(1, size) if size > 1 else 0
    ends = [width * size - unfilled, whole[0] + 1, whole[1], 1]
    others = draw.rng.integers(1, width * size + 1, sequences)
    lengths = np.clip(draw.rng.permutation(np.r_[ends, others][:sequences]), new, width * size)
    return [new, draw.rng.permutation(pages)[: sequences * width].reshape(-1, width), lengths]


def _junk(draw: Draw, shape: Shape, size: float) -> Array:
    """What a cache holds where nothing was written. Only in `nan` data is that not finite."""
    junk = draw.tensor(shape, draw.types[0], "normal")
    junk *= junk.dtype.type(size)
    if draw.recipe == "nan":
        junk[draw.rng.random(shape[:2]) < 0.75] = math.nan
    return junk


def _attention_call(shape: Shape, tokens: int | None, group: int = 1, **attrs: Any) -> Call:
    layout = _layout(shape, tokens, group, attrs.pop("value_size", shape[4]))
    return call((shape[0] if tokens is None else tokens, *shape[3:]), *layout, **attrs)


def _attention_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) != 5 or not all(shape):
        return
    _, width, page_size, heads, size = shape
    room, pair = width * page_size, 2 if heads % 2 == 0 else heads
    tokens, window = min(room // 2 + 1, 70), room // 3 + 1
    yield _attention_call(shape, None)
    yield _attention_call(shape, None, heads, window=window)
    yield _attention_call(shape, tokens, pair)
    if room <= _SHORT:
        yield _attention_call(shape, None, pair)
        yield _attention_call(shape, None, scale=0.1875)
        yield _attention_call(shape, None, softcap=1.5)
        yield _attention_call(shape, None, value_size=size // 2 or 2)
        yield _attention_call(shape, tokens, window=window)


def _attention_impossible(
    q: Shape,
    k_cache: Shape,
    v_cache: Shape,
    page_table: Shape,
    lengths: Shape,
    q_offsets: Shape | None = None,
    **attrs: Any,
) -> Iterator[str]:
    if (len(q), len(k_cache), len(v_cache)) != (3, 4, 4):
        yield "q must be (tokens, heads, features), and a cache (pages, slots, heads, features)"
    yield from impossible_heads(q, k_cache, v_cache)
    yield from _impossible_layout(q[0], k_cache, page_table, lengths, q_offsets)
    yield from impossible_options(attrs)


def _attention_inputs(draw: Draw) -> list[Array]:
    """In `shared` data sequences have their first page in common. In `idle` data one is empty."""
    q, k, v, *layout = draw.shapes
    new, table, lengths = _occupancy(draw, q[0], k, *layout)
    if draw.recipe == "idle" and len(lengths) > 1:
        lengths[np.lexsort([lengths, new])[0]] = 0
    if draw.recipe == "shared":
        sharing = lengths > k[1]
        table[sharing, 0] = table[np.argmax(sharing), 0]
    queries, k_cache, v_cache = [], _junk(draw, k, 1), _junk(draw, v, _LOUD)
    for pages, count, length in zip(table, new, lengths, strict=True):
        slots = _slots(pages, k[1], 0, length)
        own, k_cache[slots], v_cache[slots] = sequence_operands(draw, (q, k, v), count, length)
        queries.append(own)
    inputs = [np.concatenate(queries), k_cache, v_cache, table, lengths, cumulative(new)]
    return inputs[: len(draw.shapes)]


def _by_query_head(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
    return Split(inputs[0].shape[1], [-2 if x.ndim > 2 else None for x in inputs], [1], most=1)


@families.model(
    types="T,T,T,int32->T",
    optional=("q_offsets", "window", "scale", "softcap"),
    differentiable=False,
    calls=_attention_calls,
    impossible=_attention_impossible,
    inputs=_attention_inputs,
    data=("normal", "peaked", "shifted", "nan", "shared", "idle"),
    probes=("rising", "opposed"),
    split=_by_query_head,
    shapes=[(5, 3, 16, 4, 64), (4, 5, 3, 2, 16), (2, 7, 1, 3, 80), (1, 1, 1, 1, 8)],
    tiled=[(3, 67, 16, 2, 32), (2, 2, 256, 2, 128)],
    model_sizes={
        "float16, bfloat16": [
            _attention_call((8, 256, 16, 32, 128), None, 4),  # Llama 3 8B, decoding
            _attention_call((4, 16, 256, 16, 128), 512, 2),  # Qwen3-1.7B, chunks of prompts
            _attention_call((4, 512, 16, 8, 256), None, 2, window=4096, softcap=50.0),  # Gemma 2 2B
        ]
    },
    bench_shapes=[(16, 64, 16, 8, 128)],
)
def paged_attention(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    page_table: Tensor,
    lengths: Tensor,
    q_offsets: Tensor | None = None,
    *,
    window: int | None = None,
    scale: float | None = None,
    softcap: float | None = None,
) -> Tensor:
    """Causal `attention` of each sequence's last tokens, over its keys and values in a cache.

    A cache is (pages, slots, heads, features). Sequence i has lengths[i] tokens, which fill the
    pages page_table[i] in order. All other slots hold junk. A length of 0 gives zeros.
    q is (tokens, heads, features), with one token for each sequence. With `q_offsets`, sequence i
    has those from q_offsets[i] up to q_offsets[i + 1].
    """
    options = {"causal": True, "align": "bottom_right", "window": window}
    offsets, outs = _offsets(q_offsets, len(lengths)), []
    for i, (pages, length) in enumerate(zip(page_table, lengths, strict=True)):
        slots = _slots(pages, k_cache.shape[1], 0, length)
        own = q[offsets[i] : offsets[i + 1]], k_cache[slots], v_cache[slots]
        outs.append(one_sequence(*own, scale=scale, softcap=softcap, **options))
    return np.concatenate(outs)


def _append_call(shape: Shape, tokens: int | None, value_size: int) -> Call:
    k_cache, v_cache, *layout = _layout(shape, tokens, 1, value_size)
    count = shape[0] if tokens is None else tokens
    return call((count, *k_cache[2:]), (count, *v_cache[2:]), k_cache, v_cache, *layout)


def _append_calls(shape: Shape) -> Iterator[Call]:
    if len(shape) == 5 and all(shape):
        room, size = shape[1] * shape[2], shape[4]
        yield _append_call(shape, None, size)
        yield _append_call(shape, room, size)
        yield _append_call(shape, room // 2, size // 2 or 2)


def _append_impossible(
    k: Shape,
    v: Shape,
    k_cache: Shape,
    v_cache: Shape,
    page_table: Shape,
    lengths: Shape,
    offsets: Shape | None = None,
) -> Iterator[str]:
    if (len(k), len(v), len(k_cache), len(v_cache)) != (3, 3, 4, 4):
        yield "k and v need 3 axes, and their caches 4: pages, slots, heads and features"
    if k[:-1] != v[:-1] or k_cache[:-1] != v_cache[:-1]:
        yield "the keys and the values may differ only in their last axis"
    if (k[1:], v[1:]) != (k_cache[2:], v_cache[2:]):
        yield "k and v must have the heads and features of their caches"
    yield from _impossible_layout(k[0], k_cache, page_table, lengths, offsets)


def _append_inputs(draw: Draw) -> list[Array]:
    k, _, cache, _, *layout = draw.shapes
    new, table, lengths = _occupancy(draw, k[0], cache, *layout)
    tensors = [draw.tensor(shape, draw.types[0]) for shape in draw.shapes[:4]]
    return [*tensors, table, lengths, cumulative(new)][: len(draw.shapes)]


def _by_key_head(inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Split:
    return Split(inputs[0].shape[1], [-2 if x.ndim > 2 else None for x in inputs], [2])


@families.model(
    accuracy=identical,
    dtypes=FLOATS,
    types="T,T,T,T,int32->T",
    outputs=("new_k_cache", "new_v_cache"),
    optional=("offsets",),
    calls=_append_calls,
    impossible=_append_impossible,
    inputs=_append_inputs,
    data=("normal", "special"),
    split=_by_key_head,
    shapes=[(4, 3, 4, 2, 8), (5, 2, 16, 3, 5), (1, 1, 1, 1, 1)],
    tiled=[(3, 5, 16, 5, 128)],
    model_sizes={
        "bfloat16": [
            _append_call((64, 16, 16, 8, 128), None, 128),  # Llama 3 8B, decoding
            _append_call((4, 256, 16, 8, 128), 4096, 128),  # the same, with prompts
        ]
    },
    bench_shapes=[(16, 64, 16, 8, 128)],
)
def paged_append(
    k: Tensor,
    v: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    page_table: Tensor,
    lengths: Tensor,
    offsets: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Writes each sequence's last tokens into the caches of `paged_attention`. The rest stays.

    `lengths` count the new tokens too. k and v are (tokens, heads, features), with one token for
    each sequence. With `offsets`, sequence i has those from offsets[i] up to offsets[i + 1].
    """
    new = np.diff(_offsets(offsets, len(lengths)))
    sequences = zip(page_table, lengths - new, lengths, strict=True)
    each = [_slots(pages, k_cache.shape[1], start, stop) for pages, start, stop in sequences]
    slots = tuple(np.concatenate(each, 1))

    def written(cache: Array, tokens: Array) -> Array:
        cache = cache.copy()
        cache[slots] = tokens
        return cache

    return rearranged(written, k_cache, k), rearranged(written, v_cache, v)
