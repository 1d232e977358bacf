"""The catalog's attributes, as ONNX's operators take them."""

import numpy as np

_END = np.iinfo(np.int64)


def fed(value, dtype="int64"):
    """An input for an operator that has no other, and that would else be folded away."""
    return Input(np.array(value).astype(dtype))


def listed(axis):
    return [axis] if isinstance(axis, int) else axis


def reduced(reduction, x, axis, keepdims):
    """None is every axis, and an empty tuple is none."""
    return reduction(x, listed(axis), keepdims=keepdims, noop_with_empty_axes=axis == ())


def along(x, axis):
    """The tensor and its axis, where None stands for the flattened tensor."""
    return (op.Reshape(x, [-1]), 0) if axis is None else (x, axis)


def top_k(x, k, axis, largest):
    length = np.prod(x.shape, dtype=int) if axis is None else x.shape[axis]
    x, axis = along(x, axis)
    return op.TopK(x, [length if k is None else k], axis=axis, largest=largest, outputs=2)


def slices(begin, end, step):
    """The starts, ends, axes and steps of Python's slices on the leading axes."""
    steps = [one or 1 for one in step or [1] * len(begin)]
    ends = [(0, _END.max) if one > 0 else (-1, _END.min) for one in steps]
    starts = [whole[0] if one is None else one for one, whole in zip(begin, ends)]
    stops = [whole[1] if one is None else one for one, whole in zip(end, ends)]
    return starts, stops, list(range(len(begin))), steps


def pads(width, rank):
    """NumPy's widths, as all the near ends and then all the far ones."""
    return np.broadcast_to(np.array(width, np.int64), (rank, 2)).T.ravel()


def window(rank, stride, pad, dilate, pad_end=None):
    near = tuple(pad or [0] * rank)
    return {"strides": stride, "dilations": dilate, "pads": near + tuple(pad_end or near)}


def pooling(x, kernel, stride, pad, dilate, pad_end, rounding):
    """Without a kernel, the window is the whole image."""
    if rounding == "same":
        sizes = zip(x.shape[2:], kernel, stride)
        pad_end = [max(taps - 1 - (length - 1) % step, 0) for length, taps, step in sizes]
    sliding = window(x.ndim - 2, stride, pad, dilate, pad_end)
    return {"kernel_shape": kernel or x.shape[2:], "ceil_mode": rounding == "ceil", **sliding}


def resizing(x, size, scale, method, align_corners):
    """Resize's inputs after x, and its attributes."""
    corners = "align_corners" if align_corners else "half_pixel"
    inputs = None, scale and scalar([1, 1, *scale], "float32"), size and [*x.shape[:2], *size]
    return inputs, {
        "mode": method.partition("_")[0],
        "coordinate_transformation_mode": "asymmetric" if method == "nearest" else corners,
        "nearest_mode": "floor" if method == "nearest" else "round_prefer_ceil",
    }
