"""Scaled dot-product attention: in one piece, online, or as flash attention."""

import numpy as np

from .formats import rounded
from .statistics import finite_or_zero
from .sums import product, total

_KEYS = 64  # in a block


def _scale(how, q):
    scale = np.float32(q.shape[-1] ** -0.5)
    return rounded(scale, "bfloat16") if how.mistake == "bfloat16_scale" else scale


def _scores(how, q, k, causal):
    scores = how.step(how.step(product(how, q, k.mT)) * _scale(how, q))
    if how.mistake == "bfloat16_scores":
        scores = rounded(scores, "bfloat16")
    if not causal or how.mistake == "no_mask":
        return scores
    visible = np.tri(*scores.shape[-2:], dtype=bool)
    return np.where(visible, scores, scores - 10 if how.mistake == "weak_mask" else -np.inf)


def _factor(how, x):
    """Flash attention gives its second products 16-bit factors."""
    if how.mistake == "bfloat16_probabilities":
        return rounded(x, "bfloat16")
    return rounded(x, how.dtype) if how.algorithm == "flash" else how.step(x)


def _whole(how, scores, v):
    peak = 0 if how.mistake == "no_shift" else scores.max(-1, keepdims=True)
    weights = how.exp(how.step(scores - peak))
    sums = how.statistic(total(how, weights))
    return product(how, _factor(how, weights / sums), v), peak, sums


def _online(how, scores, v):
    peak, sums, out, keys = np.float32(-np.inf), np.float32(0), np.float32(0), v.shape[-2]
    if how.mistake == "lost_last_block" and keys > _KEYS:
        keys -= keys % _KEYS
    for start in range(0, keys, _KEYS):
        block = scores[..., start : start + _KEYS]
        old, peak = peak, np.maximum(peak, block.max(-1, keepdims=True))
        weights = how.exp(block - finite_or_zero(peak))
        shrink = how.exp(old - finite_or_zero(peak))
        sums = sums if how.mistake == "total_not_rescaled" else sums * shrink
        out = out if how.mistake == "output_not_rescaled" else out * shrink
        sums = how.statistic(sums + weights.sum(-1, keepdims=True))
        if how.mistake == "padding_unmasked":
            sums = sums + (_KEYS - block.shape[-1]) * np.exp(-peak)
        added = product(how, _factor(how, weights), v[..., start : start + _KEYS, :])
        out = rounded(out + added, how.accumulator)
    return out / sums, peak, sums


def attention(how, q, k, v, *, causal):
    forward = _online if how.algorithm else _whole
    out, peak, sums = forward(how, _scores(how, q, k, causal), v)
    saved, logsumexp = how.stored(out), peak + np.log(sums)

    def backward(how, g):
        scores, dp = _scores(how, q, k, causal), how.step(product(how, g, v.mT))
        if how.algorithm:
            p = how.exp(scores - rounded(logsumexp, how.saved))
            delta = total(how, g * saved)
        else:
            p = how.step(how.exp(how.step(scores - peak)) / sums)
            delta = how.step(total(how, how.step(dp * p)))
        ds = _factor(how, p * (dp if how.mistake == "no_delta" else how.step(dp - delta)))
        dq, dk = how.step(product(how, ds, k)), how.step(product(how, ds.mT, q))
        dk = dk if how.mistake == "keys_unscaled" else dk * _scale(how, q)
        return dq * _scale(how, q), dk, product(how, _factor(how, p).mT, g)

    return out, backward
