"""What the quantised operators take besides tensors."""

from contextlib import suppress

import torch

# This registers torch.ops.quantized_decomposed. A release without it can still run the rest.
with suppress(ImportError):
    import torch.ao.quantization.fx._decomposed

QUANTISED = {torch.int8: torch.qint8, torch.uint8: torch.quint8}


def level_range(dtype, bits):
    """The `quant_min`, `quant_max` and `dtype` of a decomposed operator."""
    info = torch.finfo(dtype) if dtype.is_floating_point else torch.iinfo(dtype)
    shift = info.bits - bits if bits else 0
    return int(info.min) >> shift, int(info.max) >> shift, dtype


def zero_points(zero_point, scale):
    return torch.zeros_like(scale, dtype=torch.int64) if zero_point is None else zero_point.long()


def scales_and_offsets(scale, zero_point):
    """To the int4 kernels, a weight q stands for (q - 8) * scale + offset."""
    offset = (8 - zero_points(zero_point, scale)) * scale
    return torch.stack([scale.t(), offset.t()], -1)
