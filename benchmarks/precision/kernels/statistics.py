"""What several kernels need of a row: its moments, and the total of its exponentials."""

import numpy as np

from .formats import rounded
from .sums import total

_WELFORD_STEPS = 32


def moments(how, x):
    """The mean, and the sum of squared deviations from it."""
    length = x.shape[-1]
    if how.algorithm == "welford" and length:
        return _welford(how, x)
    mean = how.statistic(total(how, x) / length)
    if how.algorithm == "one_pass":
        return mean, np.maximum(total(how, x * x) - length * mean * mean, 0)
    return mean, squares(how, how.step(x - mean))


def squares(how, x):
    terms = how.step(x * x)
    if how.mistake == "float16_squares":
        terms = rounded(terms, "float16")
    sums = total(how, terms)
    return rounded(sums, "float16") if how.mistake == "float16_sum_of_squares" else sums


def _welford(how, x):
    """Each lane updates its own mean, and the lanes are then merged in pairs."""
    lanes = -(-x.shape[-1] // _WELFORD_STEPS)
    mean, spread = np.zeros((2, *x.shape[:-1], lanes), np.float32)
    count = np.zeros(lanes, np.float32)
    for start in range(0, x.shape[-1], lanes):
        new = x[..., start : start + lanes]
        used = np.s_[..., : new.shape[-1]]
        count[used] += 1
        delta = new - mean[used]
        mean[used] += delta / count[used]
        spread[used] += delta * (new - mean[used])
    while lanes > 1:
        half = lanes // 2
        low, high = np.s_[..., :half], np.s_[..., lanes - half : lanes]
        delta, share = mean[high] - mean[low], count[high] / (count[low] + count[high])
        spread[low] += spread[high]
        if how.mistake != "merge_ignores_means":
            spread[low] += delta * delta * count[low] * share
        mean[low] += delta * share
        count[low] += count[high]
        lanes -= half
    return mean[..., :1], spread[..., :1]


def finite_or_zero(x):
    return np.where(np.isfinite(x), x, 0)


def exponentials(how, x):
    """The row's maximum, and the sum of exp(x - maximum). An infinite maximum shifts by 0."""
    if how.algorithm != "online":
        peak = x.max(-1, keepdims=True, initial=0 if how.mistake == "max_from_zero" else -np.inf)
        peak = np.zeros_like(peak) if how.mistake == "no_shift" else peak
        return peak, how.statistic(total(how, how.exp(how.step(x - finite_or_zero(peak)))))
    peak = np.full((*x.shape[:-1], 1), -np.inf, np.float32)
    sums, size = np.zeros_like(peak), max(how.block, x.shape[-1] // 64)
    for start in range(0, x.shape[-1], size):
        block = x[..., start : start + size]
        old, peak = peak, np.maximum(peak, block.max(-1, keepdims=True))
        if how.mistake != "no_rescale":
            sums = sums * how.exp(old - finite_or_zero(peak))
        sums = sums + how.exp(block - finite_or_zero(peak)).sum(-1, keepdims=True)
        sums = rounded(sums, how.accumulator)
    return peak, sums
