"""Attention in tiles, with an online softmax, as in FlashAttention.

Sums are in float32, and the probabilities are rounded to the inputs' dtype for the products that
use them. The backward pass computes them again, from each query's log-sum-exp.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def _load(Tensor, head, rows, length, SIZE: tl.constexpr, PADDED: tl.constexpr):
    """Some rows of one head, with zeros past its edges."""
    columns = tl.arange(0, PADDED)[None, :]
    places = (head * length + rows[:, None]) * SIZE + columns
    return tl.load(Tensor + places, (rows[:, None] < length) & (columns < SIZE), 0.0)


@triton.jit
def _store(Tensor, head, rows, length, SIZE: tl.constexpr, tile):
    columns = tl.arange(0, tile.shape[1])[None, :]
    places = (head * length + rows[:, None]) * SIZE + columns
    tl.store(Tensor + places, tile, (rows[:, None] < length) & (columns < SIZE))


@triton.jit
def _dot(a, b):
    # By default a GPU would round float32 factors to TF32. The interpreter never does.
    return tl.dot(a.to(b.dtype), b, input_precision="ieee")


@triton.jit
def _scores(q, k, rows, columns, keys, reach, scale):
    """Query i sees the keys up to i + reach."""
    seen = (columns[None, :] < keys) & (columns[None, :] <= rows[:, None] + reach)
    return tl.where(seen, _dot(q, tl.trans(k)) * scale, float("-inf"))


@triton.jit
def _forward(
    Q, K, V, Out, LogSumExp, queries, keys, group, reach, scale,
    SIZE: tl.constexpr, VALUE_SIZE: tl.constexpr, PADDED: tl.constexpr, TILE: tl.constexpr,
):  # fmt: skip
    head, first = tl.program_id(0).to(tl.int64), tl.program_id(1) * TILE
    rows = first + tl.arange(0, TILE)
    q = _load(Q, head, rows, queries, SIZE, PADDED)
    # Finite, so that a query that has seen no key yet gets weights of 0 and not NaN.
    peak = tl.full((TILE,), -3e38, tl.float32)
    total = tl.zeros((TILE,), tl.float32)
    out = tl.zeros((TILE, PADDED), tl.float32)
    for start in range(0, tl.minimum(keys, first + TILE + reach), TILE):
        columns = start + tl.arange(0, TILE)
        k = _load(K, head // group, columns, keys, SIZE, PADDED)
        v = _load(V, head // group, columns, keys, VALUE_SIZE, PADDED)
        scores = _scores(q, k, rows, columns, keys, reach, scale)
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        rescale = tl.exp(peak - new_peak)
        weights = tl.exp(scores - new_peak[:, None])
        total = total * rescale + tl.sum(weights, 1)
        out = out * rescale[:, None] + _dot(weights, v)
        peak = new_peak
    total = tl.where(total == 0, 1.0, total)
    _store(Out, head, rows, queries, VALUE_SIZE, out / total[:, None])
    tl.store(LogSumExp + head * queries + rows, peak + tl.log(total), rows < queries)


@triton.jit
def _backward_queries(
    Q, K, V, Out, DOut, LogSumExp, Delta, DQ, queries, keys, group, reach, scale,
    SIZE: tl.constexpr, VALUE_SIZE: tl.constexpr, PADDED: tl.constexpr, TILE: tl.constexpr,
):  # fmt: skip
    """It also leaves each query's `out · d_out` in Delta, for `_backward_keys`."""
    head, first = tl.program_id(0).to(tl.int64), tl.program_id(1) * TILE
    rows = first + tl.arange(0, TILE)
    q = _load(Q, head, rows, queries, SIZE, PADDED)
    out = _load(Out, head, rows, queries, VALUE_SIZE, PADDED)
    d_out = _load(DOut, head, rows, queries, VALUE_SIZE, PADDED)
    logsumexp = tl.load(LogSumExp + head * queries + rows, rows < queries, 0.0)
    delta = tl.sum(out.to(tl.float32) * d_out.to(tl.float32), 1)
    tl.store(Delta + head * queries + rows, delta, rows < queries)
    d_q = tl.zeros((TILE, PADDED), tl.float32)
    for start in range(0, tl.minimum(keys, first + TILE + reach), TILE):
        columns = start + tl.arange(0, TILE)
        k = _load(K, head // group, columns, keys, SIZE, PADDED)
        v = _load(V, head // group, columns, keys, VALUE_SIZE, PADDED)
        weights = tl.exp(_scores(q, k, rows, columns, keys, reach, scale) - logsumexp[:, None])
        d_q += _dot(weights * (_dot(d_out, tl.trans(v)) - delta[:, None]), k)
    _store(DQ, head, rows, queries, SIZE, d_q * scale)


@triton.jit
def _backward_keys(
    Q, K, V, DOut, LogSumExp, Delta, DK, DV, queries, keys, group, reach, scale,
    SIZE: tl.constexpr, VALUE_SIZE: tl.constexpr, PADDED: tl.constexpr, TILE: tl.constexpr,
):  # fmt: skip
    """One program sums over all the query heads that share its keys, so it needs no atomics."""
    key_head, first = tl.program_id(0).to(tl.int64), tl.program_id(1) * TILE
    columns = first + tl.arange(0, TILE)
    k = _load(K, key_head, columns, keys, SIZE, PADDED)
    v = _load(V, key_head, columns, keys, VALUE_SIZE, PADDED)
    d_k = tl.zeros((TILE, PADDED), tl.float32)
    d_v = tl.zeros((TILE, PADDED), tl.float32)
    for member in range(group):
        head = key_head * group + member
        for start in range(tl.maximum(first - reach, 0), queries, TILE):
            rows = start + tl.arange(0, TILE)
            q = _load(Q, head, rows, queries, SIZE, PADDED)
            d_out = _load(DOut, head, rows, queries, VALUE_SIZE, PADDED)
            logsumexp = tl.load(LogSumExp + head * queries + rows, rows < queries, 0.0)
            delta = tl.load(Delta + head * queries + rows, rows < queries, 0.0)
            weights = tl.exp(_scores(q, k, rows, columns, keys, reach, scale) - logsumexp[:, None])
            d_v += _dot(tl.trans(weights), d_out)
            d_k += _dot(tl.trans(weights * (_dot(d_out, tl.trans(v)) - delta[:, None])), q)
    _store(DK, key_head, columns, keys, SIZE, d_k * scale)
    _store(DV, key_head, columns, keys, VALUE_SIZE, d_v)


def _launch(kernel, tiled, q, k, v, *tensors, reach, scale):
    """One program for each tile of each head of `tiled`, which is `q` or `k`."""
    # tl.arange takes powers of two, and tl.dot sums over at least 16.
    padded = max(triton.next_power_of_2(max(q.shape[3], v.shape[3])), 16)
    # Wide rows get fewer to a tile, to fit a GPU's shared memory.
    tile = max(min(16384 // (padded * q.element_size()), 64), 16)
    batch, heads, length, _ = tiled.shape
    kernel[batch * heads, triton.cdiv(length, tile)](
        q, k, v, *tensors, q.shape[2], k.shape[2], q.shape[1] // k.shape[1], reach, scale,
        SIZE=q.shape[3], VALUE_SIZE=v.shape[3], PADDED=padded, TILE=tile, num_stages=1,
    )  # fmt: skip


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx, q, k, v, reach, scale):
        out = q.new_empty(*q.shape[:3], v.shape[3])
        logsumexp = q.new_empty(q.shape[:3], dtype=torch.float32)
        ctx.options = {"reach": reach, "scale": scale}
        _launch(_forward, q, q, k, v, out, logsumexp, **ctx.options)
        ctx.save_for_backward(q, k, v, out, logsumexp)
        return out

    @staticmethod
    def backward(ctx, d_out):
        q, k, v, out, logsumexp = ctx.saved_tensors
        d_q, d_k, d_v, delta = map(torch.empty_like, (q, k, v, logsumexp))
        shared = d_out.contiguous(), logsumexp, delta
        _launch(_backward_queries, q, q, k, v, out, *shared, d_q, **ctx.options)
        _launch(_backward_keys, k, q, k, v, *shared, d_k, d_v, **ctx.options)
        return d_q, d_k, d_v, None, None


def flash_attention(q, k, v, causal=False, align_ends=False, scale=None):
    """On (batch, heads, places, features). Neighbouring query heads may share a key head.

    A causal mask puts the first query at the first key or, with `align_ends`, the last at the last.
    """
    queries, keys = q.shape[2], k.shape[2]
    reach = keys if not causal else keys - queries if align_ends else 0
    scale = q.shape[3] ** -0.5 if scale is None else float(scale)
    return _Attention.apply(q.contiguous(), k.contiguous(), v.contiguous(), reach, scale)
