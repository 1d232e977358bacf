"""ONNX's products and network layers, as calls of the catalog."""

import numpy as np
from onnx_nodes import maps, only_if, run
from onnx_shapes import ints


@maps("Gemm")
def gemm(a, b, c=None, *, alpha, beta, transA, transB):
    if a.ndim != 2:
        only_if((alpha, beta, transA) == (1, 1, 0), "`linear` neither scales nor transposes x")
        return run("linear", a, b if transB else b.T, c)
    settings = {"transpose_a": bool(transA), "transpose_b": bool(transB), "alpha": alpha}
    if c is None:
        return run("scaled_matmul", a, b, **settings)
    c = np.broadcast_to(c, (a.shape[bool(transA)], b.shape[not transB]))
    return run("gemm", a, b, c, beta=beta, **settings)


@maps("Einsum")
def einsum(*operands, equation):
    return run("einsum", *operands, equation=equation.replace(" ", ""))


def _ends(total, auto_pad):
    """Padding shared between the two ends. The odd element goes where `auto_pad` says."""
    halves = total // 2, total - total // 2
    return np.concatenate(halves if auto_pad == "SAME_UPPER" else halves[::-1])


def sliding(x, kernel, auto_pad="NOTSET", pads=None, strides=None, dilations=None):
    """ONNX's settings of a window under our names, with `auto_pad` worked out."""
    if auto_pad.startswith("SAME"):
        size, steps = np.array(x.shape[2:]), np.array(strides or 1)
        reach = (np.array(kernel) - 1) * (dilations or 1) + 1
        pads = ints(_ends(np.maximum((-(-size // steps) - 1) * steps + reach - size, 0), auto_pad))
    near, far = (pads[: len(kernel)], pads[len(kernel) :]) if pads else (None, None)
    return {
        "stride": strides,
        "dilate": dilations,
        "pad": near,
        "pad_end": None if far == near else far,
    }


@maps("Conv")
def conv(x, w, bias=None, *, group, kernel_shape=None, **window):
    return run("convolution", x, w, bias, groups=group, **sliding(x, w.shape[2:], **window))


@maps("ConvTranspose")
def conv_transpose(
    x, w, *, group, auto_pad, kernel_shape=None, output_padding=None, output_shape=None, **window
):
    if auto_pad.startswith("SAME"):
        window["pads"] = ints(_ends(np.subtract(w.shape[2:], window["strides"]), auto_pad))
    settings = sliding(x, w.shape[2:], **window)
    if output_shape:
        spread = (np.array(x.shape[2:]) - 1) * window["strides"] + w.shape[2:]
        output_padding = ints(output_shape - spread)
    return run("transposed_convolution", x, w, groups=group, extra=output_padding, **settings)


@maps("Col2Im")
def col2im(x, size, kernel, **window):
    settings = sliding(x, kernel, **window)
    assert not settings.pop("pad_end")
    return run("col2im", x, size=ints(size), kernel=ints(kernel), **settings)


def _pooled(name, x, kernel, ceil_mode, window, **attrs):
    settings = sliding(x, kernel, **window) | {"rounding": "ceil" if ceil_mode else "floor"}
    return run(name, x, kernel=kernel, **settings, **attrs)


@maps("MaxPool")
def max_pool(x, *, kernel_shape, ceil_mode, storage_order, **window):
    return _pooled("max_pool", x, kernel_shape, ceil_mode, window), None


@maps("AveragePool")
def average_pool(x, *, kernel_shape, ceil_mode, count_include_pad, **window):
    counted = bool(count_include_pad)
    return _pooled("average_pool", x, kernel_shape, ceil_mode, window, count_padding=counted)


def _sizes(x, p):
    only_if(p <= 3, "`lp_pool` takes p up to 3")
    return run("abs", x)  # our odd powers keep their sign, as PyTorch's and MXNet's do


@maps("LpPool")
def lp_pool(x, *, kernel_shape, ceil_mode, p, **window):
    return _pooled("lp_pool", _sizes(x, p), kernel_shape, ceil_mode, window, p=p)


@maps("GlobalLpPool")
def global_lp_pool(x, *, p):
    return run("lp_pool", _sizes(x, p), p=p)


@maps("GlobalAveragePool", name="adaptive_avg_pool")
@maps("GlobalMaxPool", name="adaptive_max_pool")
def global_pool(x, *, name):
    return run(name, x, size=(1,) * (x.ndim - 2))


@maps("MaxUnpool")
def max_unpool(x, indices, shape=None, *, kernel_shape, strides):
    size = None if shape is None else ints(shape[2:])
    return run("max_unpool", x, indices, kernel=kernel_shape, stride=strides, size=size)


@maps("Upsample")
def upsample(x, scales, *, mode):
    return run("interpolate", x, scale=ints(scales[2:]), method=mode)


@maps("Resize")
def resize(
    x,
    roi=None,
    scales=None,
    sizes=None,
    *,
    mode,
    nearest_mode,
    coordinate_transformation_mode,
    keep_aspect_ratio_policy,
    axes=(0, 1, 2, 3),
    **filtering,
):
    corners = {"half_pixel": False, "align_corners": True}.get(coordinate_transformation_mode)
    only_if(not filtering, "`interpolate` has no antialiasing, cropping or other cubic kernel")
    only_if(corners is not None, "`interpolate` has two conventions for the corners")
    only_if(keep_aspect_ratio_policy == "stretch", "`interpolate` does not keep an aspect ratio")
    given = dict(zip(axes, (scales if sizes is None else sizes).tolist(), strict=True))
    settings = {
        "scale" if sizes is None else "size": (given[2], given[3]),
        "align_corners": corners,
    }
    if mode != "nearest":
        return run("interpolate", x, method=mode, **settings)
    only_if(nearest_mode == "round_prefer_floor", "`interpolate` rounds to the nearest pixel")
    if sizes is None:
        return run("interpolate", x, method="nearest_exact", **settings)
    # Of two pixels that are as near, ONNX takes the earlier. That is our later one, in a mirror.
    return np.flip(run("interpolate", np.flip(x), method="nearest_exact", **settings))


@maps("AffineGrid")
def affine_grid(theta, size, *, align_corners):
    only_if(len(size) == 4, "grids here are for images")
    settings = {"size": ints(size[2:]), "align_corners": bool(align_corners)}
    return np.moveaxis(run("affine_grid", theta.reshape(-1, 6), **settings), 1, -1)


@maps("GridSample")
def grid_sample(x, grid, *, mode, padding_mode, align_corners):
    only_if(x.ndim == 4, "grids here are for images")
    only_if((mode, padding_mode) == ("linear", "zeros"), "`grid_sample` is bilinear, with zeros")
    return run("grid_sample", x, np.moveaxis(grid, -1, 1), align_corners=bool(align_corners))


@maps("BatchNormalization")
def batch_norm(x, gamma, beta, mean, variance, *, epsilon, momentum, training_mode):
    y = run("batch_norm", x, gamma, beta, mean, variance, eps=epsilon, training=bool(training_mode))
    if not training_mode:
        return y
    return y, *run("batch_norm_statistics", x, mean, variance, momentum=momentum, eps=epsilon)[2:]


@maps("LayerNormalization")
def layer_norm(x, gamma, beta, *, axis, epsilon):
    """ONNX normalises all the axes from `axis` on."""
    rows = x.reshape(*x.shape[:axis], -1), gamma.ravel(), beta.ravel()
    y = run("layer_norm", *rows, axis=-1, eps=epsilon)
    mean, deviation = run("layer_norm_statistics", *rows, axis=-1, eps=epsilon)
    kept = x.shape[:axis] + (1,) * gamma.ndim
    return y.reshape(x.shape), mean.reshape(kept), run("reciprocal", deviation).reshape(kept)


@maps("InstanceNormalization")
def instance_norm(x, gamma, beta, *, epsilon):
    return run("instance_norm", x, gamma, beta, eps=epsilon)


@maps("GroupNormalization")
def group_norm(x, gamma, beta, *, num_groups, epsilon):
    """Our weights are by group and ONNX's by channel, so they are applied afterwards."""
    ones = np.ones(num_groups, x.dtype)
    y = run("group_norm", x, ones, 0 * ones, eps=epsilon)
    return run("add", run("multiply", y, gamma[:, None, None]), beta[:, None, None])


@maps("LRN")
def local_response_norm(x, *, size, alpha, beta, bias):
    return run("local_response_norm", x, width=size, alpha=alpha, beta=beta, k=bias)


@maps("LpNormalization")
def lp_normalize(x, *, axis, p):
    only_if(p == 2, "only the L2 norm normalises here")
    moved = np.moveaxis(x, axis, -1)
    y = run("l2_normalize", moved.reshape(-1, x.shape[axis]), over="sample", eps=1e-30)
    return np.moveaxis(y.reshape(moved.shape), -1, axis)


@maps("RNN", cell="tanh", gates=[0])
@maps("GRU", cell="gru", gates=[1, 0, 2])
@maps("LSTM", cell="lstm", gates=[0, 2, 3, 1])
def recurrent(x, w, r, bias=None, *others, hidden_size, direction, layout, cell, gates):
    """`gates` says where ONNX keeps each of ours."""
    only_if(not others, "an LSTM here has no peepholes")
    # ONNX's GRU resets the state before its product, and ours after, as cuDNN's does.
    alike = cell != "gru" or not np.ptp(r, (1, 2)).any()
    only_if(alike, "the two kinds of GRU agree only where all weights are equal")
    x, ways = x.swapaxes(0, layout), len(w)
    order = slice(None, None, -1 if direction == "reverse" else 1)
    bias = np.zeros((ways, 2 * w.shape[1]), x.dtype) if bias is None else bias
    parts = [one for pair in zip(w, r, strict=True) for one in pair] + [*bias.reshape(2 * ways, -1)]
    weights = np.concatenate([one.reshape(len(gates), -1)[gates].ravel() for one in parts])
    start = np.zeros((ways, x.shape[1], hidden_size), x.dtype)
    if cell == "lstm":
        y, *last = run("lstm", x[order], weights, start, start, bidirectional=ways == 2)
    else:
        y, *last = run("rnn", x[order], weights, start, cell=cell, bidirectional=ways == 2)
    y = y[order].reshape(*x.shape[:2], ways, hidden_size)
    return y.swapaxes(*((0, 1) if layout else (1, 2))), *(one.swapaxes(0, layout) for one in last)
