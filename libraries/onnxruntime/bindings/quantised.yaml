# Quantising, and products of quantised operands.
format: 1

defaults: {dtypes: [float16, bfloat16, float32], other_dtypes: [int8, uint8]}

presets:
  levels: {other_dtypes: [int8, uint8, int16, uint16, float8_e4m3fn, float8_e5m2]}
  bytes: {dtypes: [int8, uint8]}

operators:
  quantize:
    use: levels
    name: op.QuantizeLinear
    call: |
      zeros = zero_points(zero_point, scale, "{{ U }}", bits)
      levels = op.QuantizeLinear(op.Cast(x, to=onnx_type("float32")), const(scale), zeros, axis=axis, block_size=block)
      op.Cast(levels, to=onnx_type("{{ U }}")) if bits else levels
  dequantize:
    use: levels
    name: op.DequantizeLinear
    call: |
      zeros = zero_points(zero_point, scale, x.dtype, bits)
      levels = op.Cast(x, to=onnx_type(zeros.dtype)) if bits else x
      op.Cast(op.DequantizeLinear(levels, const(scale), zeros, axis=axis, block_size=block), to=onnx_type("{{ T }}"))
  integer_matmul:
    use: bytes
    call: op.MatMulInteger(a, const(b), const(a_zero), const(b_zero))
    unsupported:
      when: a_zero is not None and a_zero.size != 1
      reason: It refuses a zero point for each row ("must be a scalar or 1D tensor of size 1").
  integer_convolution:
    use: bytes
    call: op.ConvInteger(x, const(w), const(x_zero), const(w_zero), group=groups, **window(x.ndim - 2, stride, pad, dilate, pad_end))
    unsupported:
      when: w_zero is not None and w_zero.size != 1
      reason: It refuses a zero point for each filter ("Non per-tensor quantization is not supported").
  scaled_mm:
    dtypes: [float32]
    attrs: {scaling: [tensor]}
    call: ms.MatMulIntegerToFloat(x, const(w).T, x_scale, const(w_scale), None, None, const(bias))
  quantized_linear:
    - name: ms.MatMulNBits
      attrs: {block: [16, 32, 64, 128, 256]}
      call: |
        weights = n_bit_weights(w, scale, zero_point, block, bits or 8)
        ms.MatMulNBits(x, *weights, N=w.shape[0], K=w.shape[1], bits=bits or 8, block_size=block)
    - name: op.DequantizeLinear+MatMul
      precision:
        - when: mode == "optimised" and block in (None, 32)
          rounds: {x: int8_by_32}
          reason: &fused >-
            The optimiser fuses them into MatMulNBits, whose accuracy level is then 4 by default
            (session.qdq_matmulnbits_accuracy_level). That quantises each block of x to int8.
        - {when: mode == "optimised" and block == 16, rounds: {x: int8_by_16}, reason: *fused}
        - {when: mode == "optimised" and block == 64, rounds: {x: int8_by_64}, reason: *fused}
        - {when: mode == "optimised" and block == 128, rounds: {x: int8_by_128}, reason: *fused}
        - {when: mode == "optimised" and block == 256, rounds: {x: int8_by_256}, reason: *fused}
      call: |
        weights = narrowed(const(w), bits).T, const(scale).T, zero_points(zero_point, scale, w.dtype, bits).T
        op.MatMul(x, op.DequantizeLinear(*weights, axis=0 if block else 1, block_size=block))
