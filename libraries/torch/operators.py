"""How PyTorch's dynamic quantisation rounds activations, for the bindings that declare it."""

import numpy as np

from opgate.api import Storage


def _pack(x):
    """Each row's range, with zero in it, is cut into 255 steps."""
    low, high = np.minimum(x.min(-1, keepdims=True), 0), np.maximum(x.max(-1, keepdims=True), 0)
    scales = np.where(high > low, (high - low) / 255, 1)
    zero_points = np.rint(-128 - low / scales)
    levels = np.clip(np.rint(x / scales) + zero_points, -128, 127).astype(np.int8)
    return levels, {"scales": scales.ravel(), "zero_points": zero_points.ravel()}


def _unpack(data, shape, scales, zero_points):
    return (data.reshape(-1, shape[-1]) - np.c_[np.array(zero_points)]) * np.c_[np.array(scales)]


int8_by_row = Storage(
    _pack, _unpack, attributes={"scales": tuple[float, ...], "zero_points": tuple[float, ...]}
)
