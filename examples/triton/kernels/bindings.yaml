format: 1
framework: triton
prelude: |
  from flash_attention import flash_attention
  from rms_norm import rms_norm
operators:
  attention: flash_attention(q, k, v, causal, align == "bottom_right", scale)
  rms_norm: rms_norm(x, weight, eps, offset)
