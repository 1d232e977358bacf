"""Cross-entropy in one pass over blocks of classes."""

import numpy as np
from scipy.special import log_softmax

BUGS = {
    ("cross_entropy", "forward"): """
        ignored_labels_counted ignore_index_is_fixed smoothing_spares_the_label no_shift
        blocks_not_rescaled only_32768_classes weighted_mean_by_count empty_first_block_gives_nan
        narrow_logsumexp narrow_sum_of_rows""",
    ("cross_entropy", "backward"): """
        ignored_rows_get_gradients smoothing_forgotten cotangent_ignored no_labels_give_nan""",
    ("linear_cross_entropy", "forward"): "mean_of_chunk_means",
    ("linear_cross_entropy", "backward"): "last_chunk_overwrites",
}
STYLES = {"cross_entropy": ["log_softmax"]}
_BLOCK, _CHUNK = 128, 16


def _logsumexp(how, x):
    bug, total = how.bug, np.zeros((len(x), 1), np.float32)
    peak, block = total - np.inf, _BLOCK if x.shape[1] < 10_000 else 32 * _BLOCK
    for start in range(0, x.shape[1], block):
        if bug == "only_32768_classes" and start >= 32768:
            break
        part = x[:, start : start + block]
        old, peak = peak, np.maximum(peak, part.max(1, keepdims=True))
        peak = np.zeros_like(peak) if bug == "no_shift" else peak
        shift = peak if bug == "empty_first_block_gives_nan" else np.nan_to_num(peak, neginf=0)
        total = total * (1 if bug == "blocks_not_rescaled" else np.exp(old - shift))
        total = total + np.exp(part - shift).sum(1, keepdims=True)
    return (how.stored if bug == "narrow_logsumexp" else np.asarray)(peak + np.log(total))


def cross_entropy(how, x, label, weight=None, *, ignore_index, smoothing, reduction):
    bug, (rows, classes) = how.bug, x.shape
    kept = label != (-100 if bug == "ignore_index_is_fixed" else ignore_index)
    label = np.where(kept, label, 0)
    weight = np.ones(classes, np.float32) if weight is None else weight
    hot = np.zeros(x.shape, np.float32)
    hot[np.arange(rows), label] = 1
    spread = (1 - hot) / (classes - 1) if bug == "smoothing_spares_the_label" else 1 / classes
    shares = ((1 - smoothing) * hot + smoothing * spread) * weight
    logsumexp = _logsumexp(how, x)
    surprise = -log_softmax(x, 1) if how.style == "log_softmax" and rows else logsumexp - x
    losses = np.where((shares > 0) & kept[:, None], shares * surprise, 0).sum(1)
    count = np.float32(kept.sum()) if bug == "weighted_mean_by_count" else weight[label] @ kept
    count = weight[label].sum() if bug == "ignored_labels_counted" else count
    count = count if reduction == "mean" else np.float32(1)
    total = losses.sum()
    if bug == "narrow_sum_of_rows":
        total = np.float32(0)
        for loss in losses:
            total = how.stored(total + loss)

    def backward(g):
        used = hot * weight if bug == "smoothing_forgotten" else shares
        g = np.reshape(np.float32(1) if bug == "cotangent_ignored" else g, (-1, 1)) / count
        dx = (np.exp(x - logsumexp) * used.sum(1, keepdims=True) - used) * g
        if bug == "no_labels_give_nan":
            return [dx * kept[:, None]]
        return [dx if bug == "ignored_rows_get_gradients" else np.where(kept[:, None], dx, 0)]

    return losses if reduction == "none" else total / count, backward


def linear_cross_entropy(how, x, w, label, **attrs):
    logits = how.stored(x @ w.T)
    loss, of_logits = cross_entropy(how, logits, label, **attrs)
    chunks = [slice(start, start + _CHUNK) for start in range(0, len(x), _CHUNK)]
    if how.bug == "mean_of_chunk_means" and attrs["reduction"] == "mean" and chunks:
        loss = np.mean([cross_entropy(how, logits[c], label[c], **attrs)[0] for c in chunks])

    def backward(g):
        d = how.stored(of_logits(g)[0])
        rows = chunks[-1] if how.bug == "last_chunk_overwrites" and chunks else slice(None)
        return d @ w, d[rows].T @ x[rows]

    return loss, backward


KERNELS = {"cross_entropy": cross_entropy, "linear_cross_entropy": linear_cross_entropy}
