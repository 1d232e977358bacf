# Defects of attention, and of the quantised operators.
format: 1

anchors:
  - &cpu facts["provider"] == "CPUExecutionProvider"

issues:
  - id: attention-refuses-a-mask-for-all-queries
    calls: op.Attention
    target: *cpu
    kind: raises
    when: mask is not None and mask.shape[-2] == 1 < q.shape[2]
    message: inconsistent q_sequence_length
    reason: ONNX lets a mask broadcast, but a padding mask of (batch, 1, 1, keys) is refused.
    witness: {dtype: float32+bool, inputs: {q: [1], k: [1], v: [1], mask: [[true, false]]}, shapes: {q: 1x1x2x1, k: 1x1x2x1, v: 1x1x2x1}}

  - id: float64-attention-has-a-float32-scale
    cause: float64-has-float32-accuracy
    calls: op.Attention
    target: *cpu
    kind: value
    when: dtype == "float64"
    where: >-
      as_if(scale=float(np.sqrt(np.float32(scale or 1 / np.sqrt(np.float32(q.shape[3]))))) ** 2)
    reason: >-
      It has no float64 kernel, and the function that stands in for one takes the root of the scale
      in float32.
    witness: {dtype: float64+bool, inputs: {q: [1], k: [1, 2, 3], v: [1, 2, 4]}, shapes: {q: 1x1x1x2, k: 1x1x2x2, v: 1x1x2x2}}

  - id: grouped-attention-empty-batch-divides-by-zero
    cause: empty-input-kills-the-process
    calls: ms.GroupQueryAttention
    target: *cpu
    kind: crash
    signal: SIGFPE
    when: len(q) == 0
    reason: An empty batch makes it divide by zero.
    witness: {dtype: float32+bool, inputs: {q: [], k: [], v: []}, shapes: {q: 0x1x1x8, k: 0x1x1x8, v: 0x1x1x8}}

  - id: integer-matmul-leaves-an-empty-sum-unwritten
    calls: op.MatMulInteger
    target: *cpu
    kind: value
    when: a.shape[-1] == 0
    arbitrary: The result is whatever its memory held.
    reason: With an inner length of 0, the result is never written.
    witness: {dtype: uint8+uint8, inputs: {a: [], b: []}, shapes: {a: 20x0, b: 0x30}}

  - id: scaled-integer-matmul-leaves-an-empty-sum-unwritten
    cause: integer-matmul-leaves-an-empty-sum-unwritten
    calls: ms.MatMulIntegerToFloat
    target: *cpu
    kind: [value, nonfinite]
    when: x.shape[-1] == 0
    arbitrary: The result is whatever its memory held.
    reason: With an inner length of 0, the result is never written.
    witness: {dtype: float32+int8, inputs: {x: [], w: [], x_scale: 1, w_scale: 1}, shapes: {x: 20x0, w: 30x0}}

  - id: integer-matmul-saturates-without-vnni
    cause: byte-products-saturate-without-vnni
    calls: op.MatMulInteger
    target: &no_vnni facts["provider"] == "CPUExecutionProvider" and facts.get("avx512_vnni") == "no"
    kind: value
    when: T == "uint8" and U == "int8"
    where: >-
      abs(got - want) <= np.maximum(abs(np.add.reduceat(a[..., None] * b.astype(int),
      np.arange(0, len(b), 2), -2)) - 32767, 0).sum(-2)
    reason: &saturates >-
      Without VNNI, each pair of products of uint8 and int8 is added in 16 bits, and saturates.
      ONNX Runtime's notes on session.x64quantprecision call it an overflow problem.
    # A processor with AVX-VNNI, or an Arm one, passes.
    witness: {dtype: uint8+int8, inputs: {a: [[255, 255]], b: [[127], [127]]}, intermittent: true}

  - id: integer-convolution-saturates-without-vnni
    cause: byte-products-saturate-without-vnni
    calls: op.ConvInteger
    target: *no_vnni
    kind: value
    when: T == "int8" and U == "uint8"
    where: >-
      abs(got - want) <= np.maximum(128 * np.add.reduceat(w.reshape(len(w), -1).astype(int),
      np.arange(0, w[0].size, 2), 1) - 32767, 0).sum(1).reshape([-1] + [1] * (x.ndim - 2))
    reason: *saturates
    witness: {dtype: int8+uint8, inputs: {x: [[[127, 127]]], w: [[[255, 255]]]}, intermittent: true}

  - id: fused-quantised-product-cancels-its-zero-points
    minor: true
    calls: op.DequantizeLinear+MatMul
    modes: optimised
    target: *cpu
    kind: value
    where: >-
      abs(got - want) <= bound + 2**((bits or 8) - 22) * abs(x.astype(float)).sum(1, keepdims=True)
      * abs(scale.astype(float)).reshape(len(w), -1).max(1)
    reason: >-
      The fused kernel sums the products of unsigned levels in float32, and only then subtracts
      those of the zero points. Where the levels lie near their zero point, digits cancel.
    witness: {dtype: float32+int8, inputs: {x: [3, 2.2, 2.9, 1.3, 2.6], w: [1, 0, 0, 0, 0, 0, 0], scale: [1]}, shapes: {x: 2x256, w: 16x256, scale: 16}}

  - id: quantize-refuses-a-single-block
    minor: true
    calls: op.QuantizeLinear
    target: *cpu
    kind: raises
    when: block is not None and scale.shape == (1,)
    message: block_size must be 0 for per-tensor quantization
    reason: The one scale of a vector that fits in a block is taken for that of a whole tensor.
    witness: {dtype: float32+int8, inputs: {x: [1, 2], scale: [1]}, attrs: "axis=0,block=32"}

  - id: dequantize-refuses-a-single-block
    cause: quantize-refuses-a-single-block
    minor: true
    calls: op.DequantizeLinear
    target: *cpu
    kind: raises
    when: block is not None and scale.shape == (1,)
    message: block_size must be 0 for per-tensor quantization
    reason: The one scale of a vector that fits in a block is taken for that of a whole tensor.
    witness: {dtype: float32+int8, inputs: {x: [1, 2], scale: [1]}, attrs: "axis=0,block=32"}

  - id: integer-convolution-leaves-an-empty-sum-unwritten
    cause: integer-matmul-leaves-an-empty-sum-unwritten
    calls: op.ConvInteger
    target: *cpu
    kind: value
    when: x.shape[1] == 0
    arbitrary: The result is whatever its memory held.
    reason: With no input channels, the result is never written.
    witness: {dtype: uint8+uint8, inputs: {x: [], w: []}, shapes: {x: 1x0x20x20, w: 3x0x1x1}}

  - id: fused-dequantize-refuses-empty-weights
    cause: empty-input-raises
    minor: true
    calls: op.DequantizeLinear+MatMul
    modes: optimised
    target: *cpu
    kind: raises
    when: not w.size
    message: QDQ blockwise quantization shape exceeds
    reason: The optimiser raises as it repacks weights that have no elements.
    witness: {dtype: float32+int8, inputs: {w: [], scale: []}, shapes: {x: 1x1, w: 0x1, scale: "0"}}

  - id: unique-aborts-for-empty-slices
    cause: empty-input-kills-the-process
    calls: op.Unique
    ops: unique_all
    target: *cpu
    kind: crash
    signal: SIGABRT
    when: axis is not None and not x.size
    reason: Slices with no elements abort the process.
    witness: {dtype: float32, inputs: {x: []}, shapes: {x: 1x0x1}, attrs: axis=0}
