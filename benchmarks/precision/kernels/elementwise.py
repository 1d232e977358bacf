"""Activations and rotary embedding, in the cheap forms that inference libraries use."""

from functools import cache

import numpy as np

from .formats import rounded


def swish(how, x, *, beta=1.0):
    z = np.float32(beta) * x
    denominator = 1 + np.exp(-z)
    gate = 1 / denominator
    return x / denominator, lambda how, g: [g * (gate + z * gate * (1 - gate))]


@cache
def _gelu_tables():
    """The value and the slope at every float16."""
    from scipy.special import ndtr

    x = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float64)
    density = np.exp(-x * x / 2) / np.sqrt(2 * np.pi)
    return rounded(x * ndtr(x), "float16"), rounded(ndtr(x) + x * density, "float16")


def gelu(how, x):
    """Read from a table between -10 and 10, and a ramp outside."""
    values, slopes = (table[x.astype(np.float16).view(np.uint16)] for table in _gelu_tables())
    far = np.abs(x) >= 10
    return np.where(far, x * (x > 0), values), lambda how, g: [g * np.where(far, x > 0, slopes)]


def rope(how, x, positions):
    """Each pair's angle is the one before it, times a constant."""
    pairs = x.shape[-1] // 2
    factors = np.full((len(positions), pairs), 10000 ** (-1 / pairs), np.float32)
    factors[:, 0] = positions
    angles = np.multiply.accumulate(factors, -1)
    cos, sin = np.cos(angles), np.sin(angles)

    def turned(x, sin):
        low, high = x[..., :pairs], x[..., pairs:]
        return np.concatenate([low * cos - high * sin, low * sin + high * cos], -1)

    return turned(x, sin), lambda how, g: [turned(g, -sin)]
