"""Network layers, losses and fused kernels."""
