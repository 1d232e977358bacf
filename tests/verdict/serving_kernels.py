"""NumPy kernels that are built as a server's are: in tiles and in float32, on 16-bit tensors.

Each is right unless `fault` names a mistake to make. Tests load this file as a library's prelude.
"""

import numpy as np

F32 = np.float32


def online_softmax(q, tiles, places, options, value_size, fault):
    """One sequence. Each tile is its keys, its values, their places, and which of them are real."""
    causal, window, scale, softcap = options
    scale = F32(q.shape[2] ** -0.5 if scale is None else scale)
    rows = q.astype(F32).transpose(1, 0, 2)
    peak = np.full((*rows.shape[:2], 1), -np.inf, F32)
    total, out = np.zeros_like(peak), np.zeros((*rows.shape[:2], value_size), F32)
    for k, v, key_places, real in tiles:
        heads = np.arange(len(rows))
        heads = heads % k.shape[1] if fault == "wrong_head" else heads * k.shape[1] // len(rows)
        if fault != "junk_times_zero":
            v = np.where(real[:, None, None], v, np.zeros_like(v))
        scores = rows @ k.astype(F32).transpose(1, 2, 0)[heads] * scale
        scores = scores if softcap is None else F32(softcap) * np.tanh(scores / F32(softcap))
        behind = places[:, None] - key_places
        seen = real & ((behind >= 0) | (not causal))
        seen &= abs(behind) < (window or np.inf) + (fault == "window_too_wide")
        counted = scores if fault == "junk_in_maximum" else np.where(seen, scores, -np.inf)
        highest = np.fmax(peak, counted.max(-1, keepdims=True))
        shift = np.where(highest > -np.inf, highest, 0)
        powers, shrink = np.exp(np.where(seen, scores - shift, -np.inf)), np.exp(peak - shift)
        total = total * shrink + powers.sum(-1, keepdims=True)
        narrow = powers.astype(q.dtype).astype(F32)
        out, peak = out * shrink + narrow @ v.astype(F32).transpose(1, 0, 2)[heads], highest
        if fault == "narrow_accumulator":
            out = out.astype(q.dtype).astype(F32)
    total = total if fault == "empty_divides_by_zero" else np.where(total == 0, 1, total)
    return (out / total).transpose(1, 0, 2).astype(q.dtype)


def ragged_attention(q, k, v, q_offsets, k_offsets, causal, align, window, scale, softcap, fault):
    out = np.zeros((*q.shape[:2], v.shape[2]), q.dtype)
    if fault == "empty_sequence_shifts":
        q_offsets = np.unique(q_offsets)
    for a, b, c, d in zip(q_offsets, q_offsets[1:], k_offsets, k_offsets[1:], strict=False):
        if fault == "stops_at_empty_sequence" and a == b:
            break
        stop = min(d + 1, len(k)) if fault == "reads_next_sequence" else d
        spans = [np.arange(start, min(start + 32, stop)) for start in range(c, stop, 32)]
        tiles = [(k[span], v[span], span - c, span < stop) for span in spans]
        first = 0 if align == "top_left" or fault == "aligned_top_left" else d - c - (b - a)
        options = causal, window, scale, softcap
        out[a:b] = online_softmax(
            q[a:b], tiles, first + np.arange(b - a), options, v.shape[2], fault
        )
    return out


def paged_attention(
    q, k_cache, v_cache, page_table, lengths, q_offsets, window, scale, softcap, fault
):
    size, out = k_cache.shape[1], np.zeros((*q.shape[:2], v_cache.shape[3]), q.dtype)
    offsets = range(len(q) + 1) if q_offsets is None else q_offsets
    for i, length in enumerate(lengths.tolist()):
        pages, (a, b) = page_table[i, : -(-length // size)], offsets[i : i + 2]
        if fault == "pages_in_a_row":
            pages = (pages[:1] + np.arange(len(pages))) % len(k_cache)
        if fault == "wrong_page_past_64":
            pages = pages[np.arange(len(pages)) % 64]
        if fault == "full_last_page_is_empty" and length % size == 0 and size > 1:
            pages = pages[:-1]
        real = length + {"last_page_one_short": -1, "last_page_one_long": 1}.get(fault, 0)
        real = len(pages) * size if fault == "junk_slots_read" else real
        spans = np.arange(len(pages) * size).reshape(-1, size)
        tiles = [(k_cache[p], v_cache[p], s, s < real) for p, s in zip(pages, spans, strict=True)]
        # One query alone needs no causal mask, so only the length keeps it from the junk.
        options = b - a > 1, window, scale, softcap
        places = np.arange(length - (b - a), length)
        out[a:b] = online_softmax(q[a:b], tiles, places, options, v_cache.shape[3], fault)
    return out


def paged_append(k, v, k_cache, v_cache, page_table, lengths, offsets, fault):
    size, caches = k_cache.shape[1], (k_cache.copy(), v_cache.copy())
    offsets = range(len(k) + 1) if offsets is None else offsets
    for pages, length, a, b in zip(page_table, lengths, offsets, offsets[1:], strict=False):
        first = max(length - (b - a) - (fault == "overwrites_last_token"), 0)
        for token, place in enumerate(range(first, first + b - a), a):
            page = pages[(first if fault == "stays_on_first_page" else place) // size]
            for cache, new in zip(caches, (k, v), strict=True):
                if fault == "clears_new_page" and place % size == 0:
                    cache[page] = 0
                cache[page, place % size] = new[token]
    return caches


def masked_softmax(x, mask, scale, causal, fault):
    """In powers of two, with a reciprocal."""
    scores, (queries, keys) = x.astype(F32), x.shape[-2:]
    bias = F32(0) if mask is None else mask
    bias = np.where(bias, F32(0), F32(-np.inf)) if bias.dtype == bool else bias.astype(F32)
    scores = (
        (scores + bias) * F32(scale) if fault == "mask_is_scaled" else scores * F32(scale) + bias
    )
    if fault == "finite_mask":
        scores = np.where(bias == -np.inf, x.astype(F32) * F32(scale) - 10_000, scores)
    if causal:
        last = np.arange(queries)[:, None] + (0 if fault == "aligned_top_left" else keys - queries)
        scores = np.where(np.arange(keys) <= last, scores, -np.inf)
    peak = (x.astype(F32) if fault == "hidden_in_maximum" else scores).max(-1, keepdims=True)
    powers = np.exp2((scores - np.where(peak > -np.inf, peak, 0)) * F32(1 / np.log(2)))
    total = powers.sum(-1, keepdims=True)
    total = total if fault == "hidden_row_is_nan" else np.where(total == 0, 1, total)
    return (powers * (1 / total)).astype(x.dtype)


def top_k_routing(logits, bias, k, scoring, renormalize, fault):
    """Takes the best k times over, and of equal ones the last."""
    x, rows = logits.astype(F32), np.arange(len(logits))
    if scoring == "softmax":
        scores = np.exp(x - x.max(-1, keepdims=True))
        scores *= 1 / scores.sum(-1, keepdims=True)
    else:
        scores = 1 / (1 + np.exp(-x))
    merits = scores + (0 if bias is None else bias)
    scores = merits.copy() if fault == "bias_in_weights" else scores
    ids = np.zeros((len(x), k), np.int32)
    for slot in range(k):
        ids[:, slot] = best = x.shape[1] - 1 - merits[:, ::-1].argmax(-1)
        if fault == "tied_experts_skipped":
            merits[merits == merits[rows, best, None]] = -np.inf
        merits[rows, best] = 0 if fault == "taken_marked_with_zero" else -np.inf
    weights = scores[rows[:, None], ids]
    weights = weights / weights.sum(-1, keepdims=True) if renormalize else weights
    return weights.astype(logits.dtype), ids


def product(rows, matrix, fault):
    total = np.zeros((len(rows), matrix.shape[1]), F32)
    for start in range(0, len(matrix), 4):
        total += rows[:, start : start + 4].astype(F32) @ matrix[start : start + 4].astype(F32)
        if fault == "narrow_accumulator":
            total = total.astype(rows.dtype).astype(F32)
    return total


def grouped_mm(x, w, offsets, transpose_w, fault):
    w = w.transpose(0, 2, 1) if transpose_w else w
    out, edges = np.zeros((len(x), w.shape[2]), x.dtype), [0, *offsets]
    edges = np.unique(edges) if fault == "empty_group_shifts" else edges
    for matrix, start, stop in zip(w, edges, edges[1:], strict=False):
        stop = start + min(stop - start, 64) if fault == "only_first_tile" else stop
        out[start:stop] = product(x[start:stop], matrix, fault)
    return out


def expert_matmul(x, w, ids, fault):
    out = np.zeros((*ids.shape, w.shape[1]), x.dtype)
    for place, expert in enumerate(np.unique(ids)):
        tokens, slots = np.nonzero(ids == expert)
        rows = x[tokens, 0 if fault == "always_first_row" else slots % x.shape[1]]
        matrix = w[place if fault == "idle_expert_shifts" else expert]
        out[tokens, slots] = product(rows, matrix.T, fault)
    return out


def causal_conv1d_update(x, state, weight, bias, activation, fault):
    """A step at a time, through a shift register."""
    out, register = np.zeros_like(x), state.astype(F32)
    taps = weight.astype(F32)[:, :: -1 if fault == "taps_reversed" else 1]
    for step in range(x.shape[2]):
        window = np.concatenate([register, x[..., step, None].astype(F32)], -1)
        y = np.zeros(x.shape[:2], F32) + (0 if bias is None else bias.astype(F32))
        for tap in range(taps.shape[1]):
            y += window[..., tap] * taps[:, tap]
        out[..., step], register = (
            y / (1 + np.exp(-y)) if activation == "silu" else y,
            window[..., 1:],
        )
    kept = max(state.shape[2] - x.shape[2], 0)
    if fault == "state_not_shifted":
        register[..., :kept] = state[..., :kept]
    if fault == "short_input_clears_state":
        register[..., :kept] = 0
    return out, register.astype(x.dtype)


def causal_conv1d(x, weight, bias, activation, fault):
    state = np.zeros((*x.shape[:2], weight.shape[1] - 1), x.dtype)
    if fault == "pads_with_first_step":
        state[:] = x[..., :1]
    return causal_conv1d_update(x, state, weight, bias, activation, fault)[0]


def filter_logits(logits, top_k, top_p, min_p, ties, fault):
    """Sorts upwards, and adds up the probabilities of the tokens that it drops."""
    x = logits.astype(F32)
    order = np.argsort(x, -1, kind="stable")
    x, places = np.take_along_axis(x, order, -1), np.arange(x.shape[1])

    def softmax():
        powers = np.exp(x - x[:, -1:])
        return powers / powers.sum(-1, keepdims=True)

    def drop(count):
        edge = np.take_along_axis(x, np.minimum(count, places[-1]), -1)
        by_value = {"cut_ties_kept": True, "kept_ties_cut": False}.get(fault, ties == "keep")
        dropped = x < edge if by_value else places < count
        if fault == "tie_at_the_cut_dropped":
            dropped |= (x == edge) & (count > 0) & (np.take_along_axis(x, count - 1, -1) == edge)
        x[dropped] = -np.inf

    unfiltered = softmax()
    if top_k is not None:
        drop(np.full((len(x), 1), max(x.shape[1] - top_k - (fault == "one_more_than_k"), 0)))
    if top_p is not None:
        below = np.cumsum(unfiltered if fault == "not_renormalised" else softmax(), -1)
        count = np.sum(below <= F32(1 - top_p), -1, keepdims=True)
        drop(np.minimum(count + (fault == "crossing_token_dropped"), places[-1]))
    if min_p is not None:
        least = F32(min_p) * (1 if fault == "min_p_is_absolute" else softmax()[:, -1:])
        x[softmax() <= least if fault == "min_p_tie_dropped" else softmax() < least] = -np.inf
    return np.take_along_axis(x, np.argsort(order, -1), -1).astype(logits.dtype)
