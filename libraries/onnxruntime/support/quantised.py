"""Quantised operands, in the forms that ONNX Runtime takes."""

import ml_dtypes
import numpy as np


def narrowed(array, bits):
    """The catalog holds an integer of fewer bits in a byte, and ONNX has types for those."""
    if bits is None:
        return array
    return array.astype(getattr(ml_dtypes, array.dtype.name.replace("8", str(bits))))


def zero_points(zero_point, scale, dtype, bits):
    return narrowed(np.zeros(scale.shape, dtype) if zero_point is None else const(zero_point), bits)


def _packed(levels, bits, multiple):
    """Each row, filled up to a multiple of so many levels, with the first in a byte's low bits."""
    levels = np.pad(levels, [(0, 0), (0, -levels.shape[1] % multiple)])
    in_bytes = levels.reshape(len(levels), levels.shape[1] * bits // 8, 8 // bits)
    return (in_bytes << np.arange(0, 8, bits)).sum(2).astype(np.uint8)


def n_bit_weights(w, scale, zero_point, block, bits):
    """MatMulNBits' inputs after A. Its levels are unsigned, so signed ones are moved up."""
    shift = 2 ** (bits - 1) if w.dtype.kind == "i" else 0
    zeros = np.zeros(scale.shape, int) if zero_point is None else const(zero_point).astype(int)
    blocks = _packed(const(w).astype(int) + shift, bits, block)
    # Without zero points, it takes the middle level for zero.
    points = None if shift and zero_point is None else _packed(zeros + shift, bits, 8 // bits)
    return blocks.reshape(*scale.shape, block * bits // 8), const(scale), points
