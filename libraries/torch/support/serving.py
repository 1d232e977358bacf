"""Reaches the kernels of mixtures of experts, state-space layers and decoding."""

import unittest.mock

import torch
import torch.nn.functional as F


def by_expert(x, w, ids):
    """Sorts the rows by expert for F.grouped_mm, and puts its results back in their places."""
    experts, order = ids.flatten().sort(stable=True)
    ends = torch.bincount(experts, minlength=len(w)).cumsum(0, dtype=torch.int32)
    rows = x.expand(*ids.shape, -1).flatten(0, 1)[order]
    return F.grouped_mm(rows, w.mT, offs=ends)[order.argsort()].unflatten(0, ids.shape)


def depthwise(history, weight, bias, activation, padding=0):
    y = F.conv1d(history, weight[:, None], bias, padding=padding, groups=len(weight))
    y = y[..., : y.shape[-1] - padding]
    return F.silu(y) if activation == "silu" else y


def nested_attention(q, k, v, q_offsets, k_offsets, scale):
    q_offsets, k_offsets = q_offsets.long(), k_offsets.long()
    pairs = (q, q_offsets), (k, k_offsets), (v, k_offsets)
    nested = (torch.nested.nested_tensor_from_jagged(*pair).transpose(1, 2) for pair in pairs)
    return F.scaled_dot_product_attention(*nested, scale=scale).transpose(1, 2).values()


def varlen(q, k, v, q_offsets, k_offsets, causal, window, scale, table=None, lengths=None):
    # These modules are imported where they are used, because they take seconds.
    from torch.nn.attention.varlen import varlen_attn

    reach = -1 if window is None else window - 1
    longest = q_offsets.diff().max(), (k_offsets.diff() if table is None else lengths).max()
    return varlen_attn(
        *(q, k, v, q_offsets, k_offsets, *map(int, longest)),
        scale=scale,
        window_size=(reach, 0 if causal else reach),
        enable_gqa=True,
        seqused_k=lengths,
        block_table=table,
    )


def token_offsets(offsets, lengths):
    """Without offsets, each sequence has one new token."""
    return torch.arange(len(lengths) + 1).to(lengths) if offsets is None else offsets


def new_tokens(offsets, lengths):
    """For each new token, its sequence and its place there."""
    offsets = token_offsets(offsets, lengths).long()
    sequences = torch.repeat_interleave(offsets.diff())
    return sequences, torch.arange(len(sequences)).to(offsets) + (lengths - offsets[1:])[sequences]


def copied_to_slots(cache, tokens, table, lengths, offsets):
    (sequences, places), size = new_tokens(offsets, lengths), cache.shape[1]
    slots = table[sequences, places // size] * size + places % size
    return cache.flatten(0, 1).index_copy(0, slots, tokens).view_as(cache)


def put_in_pages(cache, tokens, table, lengths, offsets):
    (sequences, places), size = new_tokens(offsets, lengths), cache.shape[1]
    return cache.index_put_((table[sequences, places // size], places % size), tokens)


def reserved(cache, table, lengths):
    """A PagedAttention that has given each sequence the pages of its row of the table."""
    from torch.nn.attention.experimental._paged_attention import PagedAttention

    paging = PagedAttention(*cache.shape[:2], len(table), cache.device)
    for i, (pages, length) in enumerate(zip(table.tolist(), lengths.long())):
        paging.empty_pages = pages[: -(-int(length) // paging.page_size)]
        paging.reserve(torch.tensor(i, device=cache.device), length)
    return paging


def heads_first(x):
    """A view as (1, heads, tokens, features), which is how PagedAttention has a cache."""
    return x.flatten(0, -3).transpose(0, 1)[None]


def assigned(k, v, k_cache, v_cache, table, lengths, offsets):
    sequences, places = new_tokens(offsets, lengths)
    tensors = k[:, :, None], v[:, :, None], heads_first(k_cache), heads_first(v_cache)
    reserved(k_cache, table, lengths).assign(sequences, places[:, None], *tensors)
    return k_cache, v_cache


def flex_on_pages(q, k_cache, v_cache, table, lengths, window, scale, softcap):
    """q is (sequences, heads, queries, features), and holds the last tokens of each sequence."""
    from torch.nn.attention import flex_attention as flex

    paging, first = reserved(k_cache, table, lengths), lengths - q.shape[2]

    def sees(batch, head, query, key):
        behind = first[batch] + query - key
        return behind >= 0 if window is None else (behind >= 0) & (behind < window)

    def capped(score, *places):
        return softcap * torch.tanh(score / softcap)

    sizes = len(q), None, q.shape[2], table.shape[1] * paging.page_size
    logical = flex.create_block_mask(sees, *sizes, q.device, paging.page_size)
    # Eager mode would otherwise trace the same unfused steps again for each shape.
    with unittest.mock.patch.object(flex, "_FLEX_ATTENTION_DISABLE_COMPILE_DEBUG", True):
        return flex.flex_attention(
            *(q, heads_first(k_cache), heads_first(v_cache)),
            score_mod=softcap and paging.get_score_mod(capped, lengths),
            block_mask=paging.convert_logical_block_mask(logical, kv_len=lengths),
            scale=scale,
            enable_gqa=True,
        )


def paged_flex(q, k_cache, v_cache, table, lengths, offsets, **options):
    """Pads the queries on the left, since each sequence of a batch must have equally many."""
    sequences, places = new_tokens(offsets, lengths)
    behind = lengths[sequences] - 1 - places
    padded = q.new_zeros(len(table), int(behind.max()) + 1, *q.shape[1:])
    padded[sequences, -1 - behind] = q
    # It copies the whole cache for each sequence of a batch, so a large one gets them one by one.
    step = len(table) if k_cache.numel() < 2**20 else 1
    batches = zip(*(x.split(step) for x in (padded.transpose(1, 2), table, lengths)))
    outs = [flex_on_pages(own, k_cache, v_cache, *pages, **options) for own, *pages in batches]
    return torch.cat(outs).transpose(1, 2)[sequences, -1 - behind]
