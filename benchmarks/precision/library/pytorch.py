"""PyTorch's own kernels, with the catalog's arguments."""

import torch
import torch.nn.functional as F


def _reduction(function):
    def kernel(x, *, axis, keepdims, **attrs):
        if axis == ():  # to PyTorch, no axes means all
            return function(x[..., None], (-1,), False, **attrs)
        return function(x, tuple(range(x.ndim)) if axis is None else axis, keepdims, **attrs)

    return kernel


def _layer_norm(x, gamma, beta, *, axis, eps):
    return F.layer_norm(x.movedim(axis, -1), gamma.shape, gamma, beta, eps).movedim(-1, axis)


def _batch_norm(x, gamma, beta, mean, variance, *, axis, eps, scaled, training, frozen):
    own = training and not frozen
    given = (None, None) if own else (mean, variance)
    weight = gamma if scaled else None
    return F.batch_norm(x.movedim(axis, 1), *given, weight, beta, own, eps=eps).movedim(1, axis)


def _group_norm(x, gamma, beta, *, eps):
    by_channel = (one.repeat_interleave(x.shape[1] // len(gamma)) for one in (gamma, beta))
    return F.group_norm(x, len(gamma), *by_channel, eps)


def _batch_matmul(a, b, bias, *, transpose_a, transpose_b):
    a, b = a.mT if transpose_a else a, b.mT if transpose_b else b
    if bias is None:
        return a @ b
    if a.ndim == 2:
        return torch.addmm(bias, a, b)
    return torch.baddbmm(bias, a.flatten(0, -3), b.flatten(0, -3)).unflatten(0, a.shape[:-2])


def _convolution(x, w, bias, *, stride, pad, dilate, groups):
    return getattr(F, f"conv{x.ndim - 2}d")(x, w, bias, stride or 1, pad or 0, dilate or 1, groups)


PYTORCH = {
    "sum": _reduction(torch.sum),
    "mean": _reduction(torch.mean),
    "var": _reduction(lambda x, dim, keep, ddof: x.var(dim, correction=ddof, keepdim=keep)),
    "lp_norm": _reduction(
        lambda x, dim, keep, order: torch.linalg.vector_norm(x, order, dim, keep)
    ),
    "logsumexp": _reduction(torch.logsumexp),
    "max": _reduction(torch.amax),
    "cumsum": lambda x, axis: x.flatten().cumsum(0) if axis is None else x.cumsum(axis),
    "layer_norm": _layer_norm,
    "batch_norm": _batch_norm,
    "group_norm": _group_norm,
    "rms_norm": lambda x, weight, eps: F.rms_norm(x, weight.shape, weight, eps),
    "softmax": lambda x, axis, temperature: F.softmax(x / (temperature or 1), axis),
    "log_softmax": lambda x, axis, temperature: F.log_softmax(x / (temperature or 1), axis),
    "batch_matmul": _batch_matmul,
    "linear": lambda x, w, bias, flatten: F.linear(x.flatten(1) if flatten else x, w, bias),
    "convolution": _convolution,
    "attention": lambda q, k, v, causal: F.scaled_dot_product_attention(q, k, v, is_causal=causal),
}
