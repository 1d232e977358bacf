"""Rounding to narrower formats. Values stay in float32 arrays between steps."""

import ml_dtypes
import numpy as np

DTYPES = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16, "float32": np.float32}


def rounded(x, name):
    """The nearest value of the format, ties to even."""
    x = np.asarray(x, np.float32)
    if name == "float32":
        return x
    if name == "tf32":
        bits = x.view(np.uint32)
        near = (bits + (0xFFF + (bits >> 13 & 1))) & 0xFFFFE000
        return np.where(np.isnan(x), x, near.view(np.float32))
    return x.astype(DTYPES[name]).astype(np.float32)


def truncated(x, name):
    """The next value of the format towards zero."""
    near = np.asarray(x).astype(DTYPES[name])
    bits = near.view(f"u{near.itemsize}")
    too_large = np.abs(near.astype(np.float32)) > np.abs(x)
    return np.asarray(bits - too_large).view(near.dtype).astype(np.float32)


def flushed(x, name):
    """Zero in place of the format's subnormals."""
    return np.where(np.abs(x) < float(ml_dtypes.finfo(DTYPES[name]).tiny), 0 * x, x)
