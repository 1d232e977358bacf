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
  integer_matmul: {use: bytes, call: "op.MatMulInteger(a, const(b), const(a_zero), const(b_zero))"}
  integer_convolution:
    use: bytes
    call: op.ConvInteger(x, const(w), const(x_zero), const(w_zero), group=groups, **window(x.ndim - 2, stride, pad, dilate, pad_end))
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
    # The optimiser may turn these two nodes into MatMulNBits.
    - name: op.MatMul of DequantizeLinear
      call: |
        weights = narrowed(const(w), bits).T, const(scale).T, zero_points(zero_point, scale, w.dtype, bits).T
        op.MatMul(x, op.DequantizeLinear(*weights, axis=0 if block else 1, block_size=block))
