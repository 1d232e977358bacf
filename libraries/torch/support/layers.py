"""Reaches the layers of torch.nn, which have a function for each rank and a layout of their own."""

import torch
import torch.nn.functional as F


def spatial(name, x):
    """F.conv1d, F.conv2d or F.conv3d, and their like."""
    return getattr(F, f"{name}{x.ndim - 2}d")


def aten_backward(name, x, suffix=""):
    """aten.avg_pool2d_backward, and its like."""
    return getattr(torch.ops.aten, f"{name}{x.ndim - 2}d{suffix}_backward")


def channels_first(layer, x, channels_last, *settings, **named):
    """Channels that come last stay there in memory, which PyTorch has kernels of its own for."""
    y = layer(x.movedim(-1, 1) if channels_last else x, *settings, **named)
    return y.movedim(1, -1) if channels_last else y


def pooled(name, x, kernel, stride, pad, rounding, channels_last, **settings):
    window = kernel or (x.shape[1:-1] if channels_last else x.shape[2:]), stride or 1, pad or 0
    settings["ceil_mode"] = rounding == "ceil"
    return channels_first(spatial(name, x), x, channels_last, *window, **settings)


def interpolated(x, size, scale, mode, align_corners, channels_last):
    """The name of a mode that blends has the rank in it: linear, bilinear, trilinear."""
    if mode.startswith("nearest"):
        settings = mode.replace("_", "-"), None
    else:
        settings = ("", "bi", "tri")[x.ndim - 3] + mode, align_corners
    return channels_first(F.interpolate, x, channels_last, size, scale, *settings)


def recurrent(cell, x, weights, h, c, bidirectional):
    """A torch.nn layer's results, with its parameters cut from the catalog's one vector."""
    directions, width = 1 + bidirectional, (h if c is None else c).shape[2]
    settings = {"nonlinearity": cell} if cell in ("relu", "tanh") else {}
    if width != h.shape[2]:
        settings["proj_size"] = h.shape[2]
    kind = {"gru": torch.nn.GRU, "lstm": torch.nn.LSTM}.get(cell, torch.nn.RNN)
    layer = kind(x.shape[2], width, len(h) // directions, bidirectional=bidirectional, **settings)
    layer = layer.to(x)
    own = sorted(layer.named_parameters(), key=lambda pair: pair[0].startswith("bias"))
    parts = weights.split([one.numel() for _, one in own])
    given = {name: part.view_as(one) for (name, one), part in zip(own, parts)}
    y, last = torch.func.functional_call(layer, given, (x, h if c is None else (h, c)))
    return (y, last) if c is None else (y, *last)
