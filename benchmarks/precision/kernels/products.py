"""Matrix products and convolution."""

import math

import numpy as np

from .formats import rounded
from .sums import product, total, total_to


def _biased(how, y, bias):
    if bias is None:
        return y
    return how.step(y) + (rounded(bias, "bfloat16") if how.mistake == "bfloat16_bias" else bias)


def _flat(x):
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def batch_matmul(how, a, b, bias, *, transpose_a, transpose_b):
    a, b = a.mT if transpose_a else a, b.mT if transpose_b else b

    def backward(how, g):
        da, db = product(how, g, b.mT), product(how, a.mT, g)
        dbias = total(how, _flat(g).T).ravel()
        return da.mT if transpose_a else da, db.mT if transpose_b else db, dbias

    return _biased(how, product(how, a, b), bias), backward


def linear(how, x, w, bias, *, flatten):
    outer = x.shape[:1] if flatten else x.shape[:-1]
    rows = x.reshape(math.prod(outer), w.shape[1])
    y, inner = batch_matmul(how, rows, w, bias, transpose_a=False, transpose_b=True)

    def backward(how, g):
        dx, dw, dbias = inner(how, g.reshape(y.shape))
        return dx.reshape(x.shape), dw, dbias

    return y.reshape(*outer, len(w)), backward


def _taps(padded, kernel, stride, dilate):
    """For each place in the kernel, the index of the elements that it meets."""
    for tap in np.ndindex(*kernel):
        axes = zip(tap, padded, kernel, stride, dilate, strict=True)
        yield (..., *(slice(t * d, n - (k - 1 - t) * d, s) for t, n, k, s, d in axes))


def convolution(how, x, w, bias, *, stride, pad, dilate, groups):
    rank = x.ndim - 2
    pad = pad or [0] * rank
    padded = np.pad(x, [(0, 0), (0, 0), *((one, one) for one in pad)])
    taps = list(_taps(padded.shape[2:], w.shape[2:], stride or [1] * rank, dilate or [1] * rank))
    windows = np.stack([padded[tap] for tap in taps], 2)
    depth, places = math.prod(w.shape[1:]), math.prod(windows.shape[3:])
    columns = windows.reshape(len(x), groups, depth, places)
    filters = w.reshape(1, groups, len(w) // groups, depth)
    y = product(how, filters, columns).reshape(len(x), len(w), places)

    def by_group(tensor):
        return np.moveaxis(tensor, 0, 2).reshape(*tensor.shape[1:3], len(x) * places)

    def backward(how, g):
        g = g.reshape(len(x), *filters.shape[1:3], places)
        shares, dx = product(how, filters.mT, g).reshape(windows.shape), np.zeros_like(padded)
        for place, tap in enumerate(taps):
            before = 0 if how.mistake == "taps_overwrite" else dx[tap]
            dx[tap] = rounded(before + shares[:, :, place], how.accumulator)
        inside = (slice(one, one + size) for one, size in zip(pad, x.shape[2:], strict=True))
        dw = product(how, by_group(g), by_group(columns).mT)
        dbias = total_to(how, g.reshape(y.shape), (1, len(w), 1))
        return dx[..., *inside], dw.reshape(w.shape), dbias.ravel()

    biased = _biased(how, y, None if bias is None else bias[:, None])
    return biased.reshape(len(x), len(w), *windows.shape[3:]), backward
