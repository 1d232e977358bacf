# Quantising, and products of quantised operands.
format: 1

defaults:
  dtypes: [float16, bfloat16, float32]
  gradients: false

presets:
  per_tensor: {attrs: {axis: None}}
  per_channel: {unsupported: {when: axis is None, reason: It takes a scale for each channel.}}
  per_group:
    ranks: {x: 2}
    attrs: {axis: -1}
    unsupported: {when: "block is None or x.shape[-1] % block", reason: It takes whole groups.}
  tensor_type: {dtypes: [float32], other_dtypes: [int8, uint8]}
  promoting:
    other_dtypes: [int8, uint8, int16]
    dtypes_reason: It refuses to promote uint16 and float8 ("Promotion ... is not supported").
  shifts_first:
    precision:
      ties: any
      reason: >-
        PyTorch defines it as round(x / scale + zero_point), so with an odd zero point a half goes
        to the other neighbour.
  on_the_cpu: {unsupported: {when: device != "cpu", reason: It has a kernel only for the CPU.}}
  dense: {views: [offset]}  # it refuses inputs that are not contiguous
  decomposed: {other_dtypes: [int8, uint8, int16, uint16, float8_e4m3fn, float8_e5m2]}

operators:
  quantize:
    - use: tensor_type, per_tensor, shifts_first
      call: >-
        torch.quantize_per_tensor({{ x }}, scale.item(), zero_points(zero_point, scale).item(),
        QUANTISED[torch.{{ U }}]).int_repr()
    - use: tensor_type, per_channel, shifts_first
      rejects: shapes  # the call wraps the axis, since PyTorch takes no negative one here
      call: >-
        torch.quantize_per_channel({{ x }}, scale, zero_points(zero_point, scale), axis % x.ndim,
        QUANTISED[torch.{{ U }}]).int_repr()
    - use: decomposed, per_tensor
      call: >-
        torch.ops.quantized_decomposed.quantize_per_tensor({{ x }}, scale.item(),
        zero_points(zero_point, scale).item(), *level_range(torch.{{ U }}, bits))
    - use: decomposed, per_channel
      call: >-
        torch.ops.quantized_decomposed.quantize_per_channel({{ x }}, scale,
        zero_points(zero_point, scale), axis, *level_range(torch.{{ U }}, bits))
    - use: decomposed, per_group, shifts_first
      call: >-
        torch.ops.quantized_decomposed.quantize_per_channel_group({{ x }}, scale,
        zero_points(zero_point, scale), *level_range(torch.{{ U }}, bits), block)
  dequantize:
    - use: tensor_type, per_tensor
      name: torch.dequantize+per_tensor
      call: >-
        torch._make_per_tensor_quantized_tensor({{ x }}, scale.item(),
        zero_points(zero_point, scale).item()).dequantize()
    - use: tensor_type, per_channel
      rejects: shapes
      name: torch.dequantize+per_channel
      call: >-
        torch._make_per_channel_quantized_tensor({{ x }}, scale.double(),
        zero_points(zero_point, scale), axis % x.ndim).dequantize()
    - use: decomposed, per_tensor
      precision:
        - when: dtype == "float16" and "int16" in U
          working: float16
          reason: &converts It converts the integers to out_dtype first, and then computes in that.
        - {when: dtype == "bfloat16" and "int16" in U, working: bfloat16, reason: *converts}
      call: >-
        torch.ops.quantized_decomposed.dequantize_per_tensor({{ x }}, scale.item(),
        zero_points(zero_point, scale).item(), *level_range(x.dtype, bits), out_dtype=torch.{{ T }})
    - use: per_channel, promoting
      call: >-
        torch.ops.quantized_decomposed.dequantize_per_channel({{ x }}, scale,
        None if zero_point is None else zero_point.long(), axis, *level_range(x.dtype, bits),
        out_dtype=torch.{{ T }})
    - use: per_group, promoting
      call: >-
        torch.ops.quantized_decomposed.dequantize_per_channel_group({{ x }}, scale,
        zero_points(zero_point, scale), *level_range(x.dtype, bits), block, torch.{{ T }})
  scaled_mm:
    use: dense
    other_dtypes: [float8_e4m3fn, float8_e5m2]
    attrs: {scaling: [tensor, row]}
    call: torch._scaled_mm({{ x }}, w.t(), x_scale, w_scale.t(), bias, out_dtype=torch.{{ T }})
    unsupported:
      - when: device == "gpu" and (U == "float8_e5m2" or w.shape[0] % 16 or w.shape[1] % 16)
        reason: With CUDA it refuses two e5m2 operands, and sizes that are not multiples of 16.
      - when: device == "gpu" and dtype == "float32" and (bias is not None or scaling == "row")
        reason: With CUDA it refuses a bias or a scale for each row, unless the result has 16 bits.
  quantized_linear:
    - other_dtypes: [int8]
      # A copy is aligned as PyTorch's own tensors are, and NumPy's are only now and then.
      call: torch._weight_int8pack_mm({{ x }} if x.storage_offset() else x.clone(), w, scale)
      use: dense
    - use: dense, on_the_cpu
      other_dtypes: [uint8]
      name: torch._weight_int4pack_mm_for_cpu
      attrs: {bits: 4, block: [32, 64, 128, 256]}
      unsupported:
        when: w.shape[0] % 16 or w.shape[1] % (block or 1)
        reason: It takes whole groups, and weights whose rows are a multiple of 16.
      call: |
        packed = torch._convert_weight_to_int4pack_for_cpu(w.int().contiguous(), 1)
        pairs = scales_and_offsets(scale, zero_point)
        torch._weight_int4pack_mm_for_cpu({{ x }}, packed, block, pairs)
    - use: dense
      dtypes: [bfloat16]
      other_dtypes: [uint8]
      name: torch._weight_int4pack_mm
      attrs: {bits: 4, block: [32, 64, 128, 256]}
      empty: false
      unsupported:
        - {when: device != "gpu", reason: It has a kernel only for CUDA.}
        - when: w.shape[0] % 8 or w.shape[1] % (block or 1)
          reason: It takes whole groups, and weights whose rows are a multiple of 8.
      call: |
        packed = torch._convert_weight_to_int4pack(w[:, ::2] << 4 | w[:, 1::2], 2)
        torch._weight_int4pack_mm({{ x }}, packed, block, scales_and_offsets(scale, zero_point))
    - use: dense, on_the_cpu
      dtypes: [float32]
      other_dtypes: [int8]
      name: torch._dyn_quant_matmul_4bit
      rejects: []  # it is private, and is told the length of the rows
      attrs: {bits: 4, block: [32, 64, 128, 256]}
      unsupported: {when: "w.shape[1] % (block or 1)", reason: It takes whole groups.}
      precision:
        rounds: {x: int8_by_row}
        reason: It quantises each row of the activations to int8, as its name says.
      call: |
        (n, k), levels = w.shape, (w + 8).to(torch.uint8)
        halves = levels[:, ::2] | levels[:, 1::2] << 4
        packed = torch._dyn_quant_pack_4bit_weight(halves, scale, None, block, k, n)
        torch._dyn_quant_matmul_4bit({{ x }}, packed, block, k, n)
  linear:
    use: on_the_cpu
    name: torch.ops.quantized.linear_dynamic_fp16
    dtypes: [float32]
    input_dtypes: {w: float16}
    attrs: {flatten: false}
    ranks: {x: 2-5}
    call: |
      packed = torch.ops.quantized.linear_prepack_fp16(w.float().contiguous(), bias)
      torch.ops.quantized.linear_dynamic_fp16({{ x }}, packed)
