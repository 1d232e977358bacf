"""Layer, batch, group and RMS normalisation, and softmax."""

import math

import numpy as np

from .formats import rounded
from .statistics import exponentials, moments, squares
from .sums import total, total_to


def _rstd(how, variance, eps):
    match how.mistake:
        case "eps_outside":
            return 1 / (np.sqrt(variance) + np.float32(eps))
        case "eps_as_floor":
            return how.rsqrt(np.maximum(variance, np.float32(eps)))
        case "eps_fixed":
            eps = 1e-5
        case "no_eps":
            eps = 1e-30
    return how.statistic(how.rsqrt(how.step(variance + np.float32(eps))))


def _normalise(how, x, gamma, beta, eps, given=None, centred=True):
    """Rows along the last axis, with gamma and beta of their rank. `given` are fixed moments."""
    x, length = rounded(x, how.inputs), x.shape[-1]
    if given:
        mean, variance = map(how.statistic, given)
    else:
        mean, spread = moments(how, x) if centred else (np.float32(0), squares(how, x))
        variance = how.step(spread / (max(length - 1, 1) if how.mistake == "n_minus_1" else length))
    rstd = _rstd(how, variance, eps)

    def standardised(how, mean, rstd):
        return how.step(how.step(x - mean) * rstd)

    def backward(how, g):
        scale = rounded(rstd, how.saved)
        unit, g = standardised(how, rounded(mean, how.saved), scale), rounded(g, how.inputs)
        dx = scaled = how.step(g * gamma)
        inner = g if how.mistake == "sums_without_gamma" else scaled
        count = max(length - 1, 1) if how.mistake == "n_minus_1" else length
        if not given and centred and how.mistake != "no_mean_term":
            dx = how.step(dx - how.step(total(how, inner) / count))
        if not given and how.mistake != "no_variance_term":
            slope = how.step(total(how, how.step(inner * unit)) / count)
            dx = how.step(dx - how.step(unit * slope))
        dgamma = total_to(how, how.step(g * unit), gamma.shape)
        return dx * scale, dgamma, total_to(how, g, gamma.shape)

    return how.step(standardised(how, mean, rstd) * gamma) + beta, backward


def layer_norm(how, x, gamma, beta, *, axis, eps, centred=True):
    rows = x.swapaxes(axis, -1)
    shape = (*[1] * (x.ndim - 1), len(gamma))
    y, inner = _normalise(how, rows, gamma.reshape(shape), beta, eps, centred=centred)

    def backward(how, g):
        dx, dgamma, dbeta = inner(how, g.swapaxes(axis, -1))
        return dx.swapaxes(axis, -1), dgamma.ravel(), dbeta.ravel()

    return y.swapaxes(axis, -1), backward


def rms_norm(how, x, weight, *, eps):
    return layer_norm(how, x, weight, np.float32(0), axis=-1, eps=eps, centred=False)


def batch_norm(how, x, gamma, beta, mean, variance, *, axis, eps, scaled, training, frozen):
    moved = x.swapaxes(axis, 0)
    flat = len(moved), math.prod(moved.shape[1:])
    given = None if training and not frozen else (mean[:, None], variance[:, None])
    weight = gamma if scaled else np.ones_like(gamma)
    y, inner = _normalise(how, moved.reshape(flat), weight[:, None], beta[:, None], eps, given)

    def backward(how, g):
        dx, dgamma, dbeta = inner(how, g.swapaxes(axis, 0).reshape(flat))
        dgamma = dgamma.ravel() if scaled else np.zeros_like(gamma)
        return dx.reshape(moved.shape).swapaxes(axis, 0), dgamma, dbeta.ravel()

    return y.reshape(moved.shape).swapaxes(axis, 0), backward


def group_norm(how, x, gamma, beta, *, eps):
    shape = len(x), len(gamma), math.prod(x.shape[1:]) // len(gamma)
    y, inner = _normalise(how, x.reshape(shape), gamma[None, :, None], beta[:, None], eps)

    def backward(how, g):
        dx, dgamma, dbeta = inner(how, g.reshape(shape))
        return dx.reshape(x.shape), dgamma.ravel(), dbeta.ravel()

    return y.reshape(x.shape), backward


def _over_logits(by_row):
    """A kernel for any axis and temperature, from one of shifted logits and their total."""

    def kernel(how, x, *, axis, temperature):
        def rows(tensor):
            return np.atleast_1d(tensor).swapaxes(axis, -1)

        heat = np.float32(temperature or 1)
        logits = how.step(rows(rounded(x, how.inputs)) / heat)
        peak, sums = exponentials(how, logits)
        sums = np.where(peak == np.inf, np.nan, sums)
        y, inner = by_row(how, how.step(logits - peak), sums)

        def backward(how, g):
            dx = inner(how, rows(rounded(g, how.inputs)))
            dx = dx if how.mistake == "no_temperature" else how.step(dx) / heat
            return [rows(dx).reshape(x.shape)]

        return rows(y).reshape(x.shape), backward

    return kernel


@_over_logits
def softmax(how, shifted, sums):
    y = how.exp(shifted) / (sums + np.float32(1e-3 if how.mistake == "eps_added" else 0))
    saved = how.stored(y)

    def backward(how, g):
        p = rounded(saved, how.saved)
        if how.mistake == "diagonal_only":
            return g * p * (1 - p)
        return p * how.step(g - how.statistic(total(how, how.step(g * p))))

    return y, backward


@_over_logits
def log_softmax(how, shifted, sums):
    y = shifted - how.step(np.log(sums))
    if how.mistake == "log_of_stored_softmax":
        y = np.log(how.stored(np.exp(y)))
    saved = how.stored(y)

    def backward(how, g):
        sums = g if how.mistake == "diagonal_only" else how.statistic(total(how, g))
        return g - how.step(how.exp(rounded(saved, how.saved)) * sums)

    return y, backward
