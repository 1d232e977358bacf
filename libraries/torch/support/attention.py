"""Runs attention through one backend, and never through another in its place."""

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right


def sdpa(backend, q, k, v, mask, causal, align, scale):
    if causal and align == "bottom_right":
        mask, causal = causal_lower_right(q.shape[2], k.shape[2]), False
    grouped = q.shape[1] != k.shape[1]
    try:
        with sdpa_kernel(getattr(SDPBackend, backend)):
            return F.scaled_dot_product_attention(
                q, k, v, mask, is_causal=causal, scale=scale, enable_gqa=grouped
            )
    except RuntimeError as error:
        # What a CUDA backend takes depends on the card, so only PyTorch can tell.
        if gpu is not None and str(error).startswith("No available kernel"):
            raise Unsupported(f"{backend} refuses this call on this GPU") from None
        raise


def flash_with_logsumexp(q, k, v, mask, causal, scale):
    """The kernel itself takes only an additive mask."""
    if mask is not None and mask.dtype == torch.bool:
        mask = q.new_zeros(mask.shape).masked_fill(~mask, -torch.inf)
    kernel = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    return kernel(q, k, v, is_causal=causal, attn_mask=mask, scale=scale)
