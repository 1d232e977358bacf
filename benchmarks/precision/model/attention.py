"""FlashAttention: tiles of keys, an online softmax, and a backward pass from the log-sum-exp."""

import numpy as np

BUGS = {
    ("attention", "forward"): """
        causal_hides_itself causal_sees_the_next causal_always_top_left causal_stops_a_tile_early
        heads_grouped_by_remainder last_tile_not_rescaled total_not_rescaled padding_not_masked
        window_one_too_wide window_starts_a_tile_late blind_row_gives_nan empty_first_tile_gives_nan
        peak_starts_at_zero mask_is_finite mask_of_first_batch mask_is_scaled scale_ignored
        scale_of_padded_head scale_of_value_size cap_after_mask cap_before_scale narrow_accumulator
        narrow_accumulator_of_wide_tiles narrow_total narrow_scores splits_not_weighted""",
    ("attention_logsumexp", "forward"): "logsumexp_in_base_2 narrow_logsumexp",
    ("attention", "backward"): """
        no_delta keys_unscaled group_overwrites no_slope_of_cap narrow_saved_logsumexp
        window_forgotten last_queries_lost narrow_query_gradient narrow_value_gradient
        blind_row_gives_nan_gradient""",
}
STYLES = {
    "attention": [
        "wide_tiles",
        "rounded_total",
        "normalise_each_tile",
        "split_keys",
        "heads_apart",
    ],
    "attention_logsumexp": ["rounded_total", "split_keys"],
}
_SPLIT = 256  # keys in a part, when there are few queries


class _Call:
    def __init__(self, how, q, k, v, mask, causal, align, window, scale, softcap):
        bug, (_, heads, queries, size), (_, key_heads, keys, _) = how.bug, q.shape, k.shape
        self.how, self.bug, self.softcap = how, bug, softcap
        self.tile = 128 if "wide_tiles" in how.style + bug else 32
        self.head = np.arange(heads) // (heads // key_heads)
        if bug == "heads_grouped_by_remainder":
            self.head = np.arange(heads) % key_heads
        self.q, self.k, self.v = q, k[:, self.head], v[:, self.head]
        size = 1 << (size - 1).bit_length() if bug == "scale_of_padded_head" else size
        size = v.shape[3] if bug == "scale_of_value_size" else size
        self.scale = np.float32(size**-0.5 if scale is None or bug == "scale_ignored" else scale)
        shifted = align == "bottom_right" and bug != "causal_always_top_left"
        self.places = np.arange(queries)[:, None] + (keys - queries) * shifted
        self.causal, self.window, self.mask = causal, window, mask
        if mask is not None and mask.ndim == 4 and bug == "mask_of_first_batch":
            self.mask = mask[:1]

    def seen(self, window):
        bug, keys = self.bug, np.arange(self.k.shape[2])
        behind = self.places - keys
        seen = np.ones(behind.shape, bool)
        if self.causal:
            seen &= behind >= {"causal_hides_itself": 1, "causal_sees_the_next": -1}.get(bug, 0)
        block = np.arange(len(behind)) // self.tile * self.tile
        if self.causal and bug == "causal_stops_a_tile_early":
            seen &= keys < (self.places[block] + self.tile) // self.tile * self.tile
        if window:
            seen &= abs(behind) < window + (bug == "window_one_too_wide")
        if window and bug == "window_starts_a_tile_late":
            seen &= keys >= -((window - 1 - self.places[block]) // self.tile) * self.tile
        return seen

    def scores(self, window):
        """And the slope of the soft cap."""
        bug, cap, mask = self.bug, self.softcap, self.mask
        s = self.q @ self.k.mT
        s = self.how.stored(s) if bug == "narrow_scores" else s
        s, slope = s * self.scale, np.float32(1)
        if cap and bug == "cap_before_scale":
            s = cap * np.tanh(s / self.scale / cap) * self.scale
        elif cap and bug != "cap_after_mask":
            s = cap * np.tanh(s / cap)
            slope = slope if bug == "no_slope_of_cap" else 1 - (s / cap) ** 2
        seen = self.seen(window)
        if mask is not None and mask.dtype == bool:
            seen = seen & mask
        elif mask is not None:
            s = s + mask * (self.scale if bug == "mask_is_scaled" else 1)
        s = np.where(seen, s, s - 10000 if bug == "mask_is_finite" else -np.inf)
        return cap * np.tanh(s / cap) if cap and bug == "cap_after_mask" else s, slope


def _finite(peak):
    return np.where(np.isfinite(peak), peak, 0)


def _online(call, scores, v):
    how, bug, tile, keys = call.how, call.bug, call.tile, v.shape[2]
    total = np.zeros((*scores.shape[:3], 1), np.float32)
    peak = total - (0 if bug == "peak_starts_at_zero" else np.inf)
    out, each = total * v[:, :, :1], how.style == "normalise_each_tile"
    for start in range(0, keys, tile):
        s = scores[..., start : start + tile]
        old, peak, before = peak, np.maximum(peak, s.max(-1, keepdims=True)), total
        shift = peak if bug == "empty_first_tile_gives_nan" else _finite(peak)
        p, shrink = np.exp(s - shift), np.exp(old - shift)
        added = (how.stored(p) if how.style == "rounded_total" else p).sum(-1, keepdims=True)
        if bug == "padding_not_masked" and not call.causal:
            added = added + (tile - s.shape[-1]) * np.exp(-shift)
        total = total * (1 if bug == "total_not_rescaled" else shrink) + added
        total = how.stored(total) if bug == "narrow_total" else total
        if bug == "last_tile_not_rescaled" and s.shape[-1] < tile:
            shrink = 1
        if each:
            p, shrink = (one / np.where(total == 0, 1, total) for one in (p, shrink * before))
        out = out * shrink + how.stored(p) @ v[:, :, start : start + tile]
        out = how.stored(out) if bug.startswith("narrow_accumulator") else out
    divisor = total if bug == "blind_row_gives_nan" else np.where(total == 0, 1, total)
    return out if each else out / divisor, _finite(peak) + np.log(total)


def _forward(call):
    scores, keys = call.scores(call.window)[0], call.k.shape[2]
    splits = call.how.style == "split_keys" or call.bug == "splits_not_weighted"
    if not splits or scores.shape[2] > 16 or keys <= _SPLIT:
        return _online(call, scores, call.v)
    parts = [slice(start, start + _SPLIT) for start in range(0, keys, _SPLIT)]
    found = [_online(call, scores[..., part], call.v[:, :, part]) for part in parts]
    outs, sums = (np.stack(one) for one in zip(*found, strict=True))
    logsumexp = np.logaddexp.reduce(sums)
    weights = 1 / len(parts) if call.bug else np.exp(sums - _finite(logsumexp))
    return (outs * weights).sum(0), logsumexp


def _backward(call, out, logsumexp, g):
    how, bug, tile = call.how, call.bug, call.tile
    scores, slope = call.scores(None if bug == "window_forgotten" else call.window)
    logsumexp = how.stored(logsumexp) if bug == "narrow_saved_logsumexp" else logsumexp
    p = np.exp(
        scores - (logsumexp if bug == "blind_row_gives_nan_gradient" else _finite(logsumexp))
    )
    delta = 0 if bug == "no_delta" else (g * how.stored(out)).sum(-1, keepdims=True)
    p, ds = how.stored(p), how.stored(p * (g @ call.v.mT - delta) * slope)
    dq = np.zeros_like(call.q)
    for start in range(0, call.k.shape[2], tile):
        dq += ds[..., start : start + tile] @ call.k[:, :, start : start + tile] * call.scale
        dq = how.stored(dq) if bug == "narrow_query_gradient" else dq
    queries = call.q.shape[2]
    rows = slice((queries - queries % tile or None) if bug == "last_queries_lost" else None)
    dk = ds[:, :, rows].mT @ call.q[:, :, rows] * (1 if bug == "keys_unscaled" else call.scale)
    dv = np.zeros_like(call.v)
    for start in range(0, rows.stop or queries, tile):
        dv += p[:, :, start : start + tile].mT @ g[:, :, start : start + tile]
        dv = how.stored(dv) if bug == "narrow_value_gradient" else dv

    def of_groups(each):
        each = how.stored(each) if how.style == "heads_apart" else each
        groups = [each[:, call.head == head] for head in range(call.head.max() + 1)]
        return np.stack([x[:, -1] if bug == "group_overwrites" else x.sum(1) for x in groups], 1)

    return dq, of_groups(dk), of_groups(dv)


def attention(how, q, k, v, mask=None, **attrs):
    call = _Call(how, q, k, v, mask, **attrs)
    out, logsumexp = _forward(call)
    return out, lambda g: _backward(call, out, logsumexp, g)


def attention_logsumexp(how, q, k, v, mask=None, **attrs):
    out, logsumexp = _forward(_Call(how, q, k, v, mask, **attrs))
    logsumexp = logsumexp / np.log(2) if how.bug == "logsumexp_in_base_2" else logsumexp
    logsumexp = how.stored(logsumexp) if how.bug == "narrow_logsumexp" else logsumexp
    return (out, logsumexp[..., 0]), None


KERNELS = {"attention": attention, "attention_logsumexp": attention_logsumexp}
