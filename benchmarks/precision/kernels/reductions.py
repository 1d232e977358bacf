"""Reductions and a scan. A kernel returns its result and its backward pass."""

import math

import numpy as np

from .formats import rounded
from .statistics import exponentials, finite_or_zero, moments, squares
from .sums import in_blocks, running, total


def reduced_axes(x, axis):
    if axis is None or not x.ndim:
        return list(range(x.ndim))
    return [one % x.ndim for one in ((axis,) if isinstance(axis, int) else axis)]


def _over_axes(by_row):
    """A kernel for any axes, from one that reduces the rows of a matrix."""

    def kernel(how, x, *, axis, keepdims, **attrs):
        axes = reduced_axes(x, axis)
        last = range(-len(axes), 0)
        moved = np.moveaxis(rounded(x, how.inputs), axes, last)
        outer = moved.shape[: x.ndim - len(axes)]
        rows = moved.reshape(math.prod(outer), math.prod(moved.shape[len(outer) :]))
        y, by_row_backward = by_row(how, rows, **attrs)

        def backward(how, g):
            dx = by_row_backward(how, rounded(g, how.inputs).reshape(-1, 1))
            dx = np.broadcast_to(dx, rows.shape).reshape(moved.shape)
            return [np.moveaxis(dx, last, axes)]

        y = y.reshape(outer)
        return np.expand_dims(y, axes) if keepdims else y, backward

    return kernel


@_over_axes
def sum_(how, x):
    return total(how, x), lambda how, g: g


def _divided(how, x, count):
    match how.mistake:
        case "n_minus_1":
            return x / max(count - 1, 1)
        case "padded_count":
            return x / (-(-count // 32) * 32)
        case "bfloat16_reciprocal":
            return x * rounded(1 / np.float32(count), "bfloat16")
    return x / count


@_over_axes
def mean(how, x):
    sums, length = total(how, x), x.shape[-1]
    sums = rounded(sums, "float16") if how.mistake == "float16_sum" else sums
    return _divided(how, sums, length), lambda how, g: _divided(how, g, length)


@_over_axes
def var(how, x, ddof):
    centre, spread = moments(how, x)

    def count(how):
        return x.shape[-1] - (0 if how.mistake == "no_ddof" else ddof)

    def backward(how, g):
        centred = x if how.mistake == "uncentred" else how.step(x - how.statistic(centre))
        return centred * how.step(_divided(how, 2 * g, count(how)))

    return _divided(how, spread, count(how)), backward


@_over_axes
def lp_norm(how, x, order):
    if order == 1:
        return total(how, np.abs(x)), lambda how, g: g * np.sign(x)
    sums = squares(how, x) + np.float32(1e-6 if how.mistake == "eps_added" else 0)
    y = np.sqrt(sums) if how.functions == "accurate" else sums * how.rsqrt(sums)
    saved = how.stored(y)
    return y, lambda how, g: np.where(saved == 0, 0, g * how.step(x / how.statistic(saved)))


@_over_axes
def logsumexp(how, x):
    peak, sums = exponentials(how, x)
    y = finite_or_zero(peak) + how.step(np.log(sums))
    saved = how.stored(y)
    return y, lambda how, g: g * how.exp(how.step(x - how.statistic(saved)))


@_over_axes
def max_(how, x):
    seen = x[:, : x.shape[1] // how.tile * how.tile] if 0 < how.tile < x.shape[1] else x
    y = seen.max(-1, keepdims=True, initial=0 if how.mistake == "max_from_zero" else -np.inf)

    def backward(how, g):
        tied = x == y
        if how.mistake == "near_ties":
            tied = rounded(x, "bfloat16") == rounded(y, "bfloat16")
        count = tied.sum(-1, keepdims=True).astype(np.float32)
        if how.algorithm == "first":
            return np.where(tied & (tied.cumsum(-1) == 1), g, 0)
        match how.mistake:
            case "ties_get_all":
                count = np.minimum(count, 1)
            case "ties_get_half":
                count = np.minimum(count, 2)
            case "ties_get_nothing":
                tied = tied & (count == 1)
            case "first_tie_gets_its_share":
                tied = tied & (tied.cumsum(-1) == 1)
        return np.where(tied, g / count, 0)

    return y, backward


def _scan(how, x):
    if how.order == "serial" or not x.size:
        return running(x, how.accumulator)
    within = np.cumsum(in_blocks(x, min(how.block, x.shape[-1])), -1)
    carries = running(rounded(within[..., :-1, -1], how.partials), how.accumulator)
    within[..., 1:, :] += carries[..., None]
    return within.reshape(*x.shape[:-1], -1)[..., : x.shape[-1]]


def cumsum(how, x, *, axis):
    line, axis = (x.ravel(), 0) if axis is None or not x.ndim else (x, axis)

    def backward(how, g):
        g = g.reshape(line.shape).swapaxes(axis, -1)
        dx = _scan(how, g[..., ::-1])[..., ::-1]
        dx = dx - g if how.mistake == "exclusive" else dx
        return [dx.swapaxes(axis, -1).reshape(x.shape)]

    return _scan(how, rounded(line, how.inputs).swapaxes(axis, -1)).swapaxes(axis, -1), backward
