"""NumPy kernels, each with a fault that the target's option `fault` switches on."""

import numpy as np

faults = set()


def matmul(a, b):
    """It drops the last term in the columns past its last whole tile of 64."""
    wide = a.astype("float32"), b.astype("float32")
    out = np.matmul(*wide)
    if "tile" in faults and b.ndim > 1 and a.ndim > 1 and b.shape[-1] > 64:
        edge = b.shape[-1] // 64 * 64
        out[..., edge:] = np.matmul(wide[0][..., :-1], wide[1][..., :-1, edge:])
    return out.astype(a.dtype)


def attention(q, k, v):
    """Its second head has the wrong scale."""
    repeats = q.shape[1] // k.shape[1]
    k, v = (np.repeat(x.astype("float32"), repeats, 1) for x in (k, v))
    scores = q.astype("float32") @ k.swapaxes(2, 3) / np.float32(np.sqrt(q.shape[3]))
    if "head" in faults:
        scores[:, 1:2] *= 1.25
    weights = np.exp(scores - scores.max(3, keepdims=True))
    return (weights / weights.sum(3, keepdims=True) @ v).astype(q.dtype)


def tanh(x):
    """Every value is 2% too large. With `drift`, it is a little less accurate, but still right."""
    out = np.tanh(x.astype("float64")) * (1.02 if "scale" in faults else 1)
    return (out * (1 + 2.0**-22 * ("drift" in faults))).astype(x.dtype)
