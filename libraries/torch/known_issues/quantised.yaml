# Defects of the quantised operators.
format: 1

issues:
  - id: int8-weights-lose-the-tail
    calls: torch._weight_int8pack_mm
    device: cpu
    target: facts.get("cpu_kernels") in ("AVX2", "AVX512")
    kind: value, nonfinite, crash
    when: dtype == "bfloat16" and x.shape[1] % (16 if facts["cpu_kernels"] == "AVX512" else 8)
    arbitrary: It reads past the end of each row, and so past the end of the tensors.
    reason: >-
      The vector kernels for bfloat16 take rows to be whole vectors long, and nothing checks that.
    witness:
      dtype: bfloat16+int8
      inputs: {x: [1], w: [1], scale: [1]}
      shapes: {x: 2x36, w: 2x36, scale: 2}

  - id: int8-weights-need-alignment
    calls: torch._weight_int8pack_mm
    device: cpu
    target: facts.get("cpu_kernels") in ("AVX2", "AVX512")
    kind: crash
    signal: SIGSEGV
    when: dtype == "bfloat16" and view == "offset"
    reason: >-
      The vector kernels for bfloat16 use aligned loads, so a contiguous slice of a tensor, or an
      array from NumPy, can crash them.
    witness:
      dtype: bfloat16+int8
      inputs: {x: [1], w: [1], scale: [1]}
      shapes: {x: 2x32, w: 2x32, scale: 2}
      view: offset

  - &to_integers
    id: quantize-to-float8-rounds-to-integers
    cause: quantize-to-float8-rounds-to-integers
    calls: torch.ops.quantized_decomposed.quantize_per_tensor
    kind: value
    when: U in floats
    where: (got == np.rint(got)) & (abs(got - want) <= np.maximum(0.5, abs(want) / 4))
    reason: >-
      The quotient is rounded to an integer before it is cast to float8. So small values lose their
      fractions, and large ones are rounded twice.
    witness: {dtype: float32+float8_e4m3fn, inputs: {x: [0.25], scale: 1}}

  - <<: *to_integers
    id: quantize-channels-to-float8-rounds-to-integers
    calls: torch.ops.quantized_decomposed.quantize_per_channel
    witness: {dtype: float32+float8_e4m3fn, inputs: {x: [0.25], scale: [1]}, attrs: "axis=0"}

  - <<: *to_integers
    id: quantize-groups-to-float8-rounds-to-integers
    calls: torch.ops.quantized_decomposed.quantize_per_channel_group
    witness:
      dtype: float32+float8_e4m3fn
      inputs: {x: [[0.25, 0.25]], scale: [[1]]}
      attrs: axis=-1,block=2

  - id: float16-weights-with-no-features
    minor: true
    calls: torch.ops.quantized.linear_dynamic_fp16
    kind: value, nonfinite
    when: x.shape[-1] == 0
    arbitrary: The output is new memory that nothing has written to.
    reason: With no input features it never writes the product, which is zero.
    witness: {dtype: float32, inputs: {x: [], w: []}, shapes: {x: 2x0, w: 3x0}}
