# Defects of attention, and of the quantised operators.
format: 1

issues:
  - id: attention-refuses-a-mask-for-all-queries
    calls: op.Attention
    kind: raises
    when: mask is not None and mask.shape[-2] == 1 < q.shape[2]
    message: inconsistent q_sequence_length
    reason: ONNX lets a mask broadcast, but a padding mask of (batch, 1, 1, keys) is refused.
    witness: {dtype: float32+bool, inputs: {q: [1], k: [1], v: [1], mask: [[true, false]]}, shapes: {q: 1x1x2x1, k: 1x1x2x1, v: 1x1x2x1}}

  - id: float64-attention-has-a-float32-scale
    cause: float64-has-float32-accuracy
    calls: op.Attention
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
    kind: crash
    signal: SIGFPE
    when: len(q) == 0
    reason: An empty batch makes it divide by zero.
    witness: {dtype: float32+bool, inputs: {q: [], k: [], v: []}, shapes: {q: 0x1x1x8, k: 0x1x1x8, v: 0x1x1x8}}

  - id: integer-matmul-leaves-an-empty-sum-unwritten
    calls: op.MatMulInteger
    kind: value
    when: a.shape[-1] == 0
    arbitrary: The result is whatever its memory held.
    reason: With an inner length of 0, the result is never written.
    witness: {dtype: uint8+uint8, inputs: {a: [], b: []}, shapes: {a: 20x0, b: 0x30}}

  - id: quantize-refuses-a-single-block
    minor: true
    calls: op.QuantizeLinear
    kind: raises
    when: block is not None and scale.shape == (1,)
    message: block_size must be 0 for per-tensor quantization
    reason: The one scale of a vector that fits in a block is taken for that of a whole tensor.
    witness: {dtype: float32+int8, inputs: {x: [1, 2], scale: [1]}, attrs: "axis=0,block=32"}

  - id: dequantize-refuses-a-single-block
    cause: quantize-refuses-a-single-block
    minor: true
    calls: op.DequantizeLinear
    kind: raises
    when: block is not None and scale.shape == (1,)
    message: block_size must be 0 for per-tensor quantization
    reason: The one scale of a vector that fits in a block is taken for that of a whole tensor.
    witness: {dtype: float32+int8, inputs: {x: [1, 2], scale: [1]}, attrs: "axis=0,block=32"}
