# Sums and statistics that the CPU's kernels keep in 16 bits.
format: 1

issues:
  - id: sum-stores-partial-sums-in-16-bits
    calls: torch.sum
    ops: sum
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and x.size > 32768
    where: >-
      (got.size == 1) & (abs(got - want) <= bound + (2**-8 if dtype == "float16" else 2**-5)
      * (abs(want) + np.sqrt((x.astype(float) ** 2).sum())))
    reason: A sum of a whole tensor is split between threads, and each part is rounded to 16 bits.
    witness: {dtype: bfloat16, inputs: {x: [0.7, -0.69]}, shapes: {x: 65537}, intermittent: true}

  - id: nansum-stores-partial-sums-in-16-bits
    modes: default
    calls: torch.nansum
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and x.ndim > 1 and not isinstance(axis, int)
    where: >-
      abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8)
      * np.nansum(abs(x.astype(float)), axis, keepdims=keepdims) * 2
    reason: Over axes that are not adjacent in memory, each part is added to the 16-bit result.
    witness: {dtype: bfloat16, inputs: {x: [[[256, 0], [0, 0]], [[1, 0], [0, 0]], [[-256, 0], [0, 0]]]}, attrs: "axis=(0,2)"}

  - id: softmax-rounds-its-exponentials
    modes: default
    cause: softmax-rounds-before-dividing
    minor: true
    calls: F.softmax, F.softmin
    ops: softmax, softmin
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and axis % x.ndim != x.ndim - 1
    where: abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8) * want + 2**-24
    reason: Along a dimension other than the last, exponentials are stored in 16 bits before the division.
    witness: {dtype: bfloat16, inputs: {x: [0.3, -1.1, 0.7, 1.9, -0.45]}, shapes: {x: 4x3}, attrs: "axis=0"}

  - id: softmax-with-dtype-rounds-its-exponentials
    modes: default
    cause: softmax-rounds-before-dividing
    minor: true
    calls: F.softmax
    ops: softmax_cast
    device: cpu
    kind: value
    when: U in ("float16", "bfloat16") and axis % x.ndim != x.ndim - 1
    where: abs(got - want) <= bound + (2**-11 if U == "float16" else 2**-8) * want + 2**-24
    reason: With a 16-bit `dtype` too, exponentials are stored in it before the division.
    witness: {dtype: float32+bfloat16, inputs: {x: [0.25, -1.125, 0.75, 1.875, -0.4375]}, shapes: {x: 4x3}, attrs: "axis=0"}

  - id: log-softmax-rounds-its-sum
    modes: default
    minor: true
    calls: F.log_softmax
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and x.size
    where: >-
      abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8)
      * (1 - np.max(want, axis, keepdims=True))
    reason: A row's sum of exponentials is stored in 16 bits, and then its logarithm is.
    witness: {dtype: bfloat16, inputs: {x: [0.3, -1.1, 0.7, 1.9, -0.45]}, shapes: {x: 4x7}}

  - id: layer-norm-sums-parameter-gradients-in-16-bits
    modes: default
    calls: F.layer_norm
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and x.size > gamma.size
    where: >-
      (output != "grad_x") & (abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8)
      * (rows := x.size / gamma.size) * (6 * rows**0.25 + abs(want) / 2))
    reason: >-
      The gradients of the weight and the bias are added up row by row in 16 bits. In bfloat16, 1,000 rows
      of ones give 256 for each thread.
    witness: {dtype: bfloat16, inputs: {x: [1, 2, 4], gamma: [1, 1, 1], beta: [0, 0, 0]}, shapes: {x: 999x3}, attrs: "axis=-1", grad: write}

  - &dilated_bias
    id: convolution-sums-bias-gradient-in-float16
    cause: dilated-convolution-sums-bias-gradient-in-16-bits
    minor: true
    calls: F.convNd
    target: facts.get("onednn_float16") == "False"
    kind: value
    when: dtype == "float16" and bias is not None and len(x) > 1 and max(dilate or [1]) > 1
    where: >-
      output == "grad_bias" and abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8)
      * len(x) * abs(cotangents[0].reshape(*cotangents[0].shape[:2], -1).sum(2, "float64")).sum(0)
    reason: Without oneDNN, a dilated convolution adds each sample's share of the bias's gradient in 16 bits.
    witness: {dtype: float16, inputs: {x: [0], w: [1], bias: [0]}, shapes: {x: 40x1x9x9, w: 1x1x1x2}, attrs: "dilate=(1,2)", grad: write}

  - <<: *dilated_bias
    id: convolution-sums-bias-gradient-in-bfloat16
    target: facts.get("onednn_bfloat16") == "False"
    when: dtype == "bfloat16" and bias is not None and len(x) > 1 and max(dilate or [1]) > 1
    witness: {dtype: bfloat16, inputs: {x: [0], w: [1], bias: [0]}, shapes: {x: 40x1x9x9, w: 1x1x1x2}, attrs: "dilate=(1,2)", grad: write}

  - &weight_by_sample
    id: convolution-sums-weight-gradient-in-float16
    cause: convolution-sums-weight-gradient-in-16-bits
    minor: true
    modes: default
    calls: F.convNd, F.conv_transposeNd
    target: facts.get("onednn_float16") == "False"
    kind: value
    when: dtype == "float16" and len(x) > 2
    where: >-
      output == "grad_w" and (total := 0) == 0 and close(got, added_to + [
      total := (total + want_if(x=x * one.reshape(-1, *[1] * (x.ndim - 1))) - added_to)
      .astype(w.dtype).astype("float64") for one in np.eye(len(x), dtype=x.dtype)][-1])
    reason: Without oneDNN, it adds each sample's share of the weight's gradient in 16 bits.
    witness: &one_large_sample
      dtype: float16
      inputs: {x: [2048, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14], w: [1]}
      shapes: {x: 20x1x1x1, w: 1x1x1x1}
      grad: write

  - <<: *weight_by_sample
    id: convolution-sums-weight-gradient-in-bfloat16
    target: facts.get("onednn_bfloat16") == "False"
    when: dtype == "bfloat16" and len(x) > 2
    witness:
      <<: *one_large_sample
      dtype: bfloat16
      inputs: {x: [256, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14, .14], w: [1]}

  - id: cross-entropy-gradient-has-log-softmax-rounded-sum
    modes: default
    cause: log-softmax-rounds-its-sum
    minor: true
    calls: F.cross_entropy
    ops: cross_entropy
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and x.size
    where: >-
      abs(got - want) <= bound + abs(want - added_to)
      * np.expm1((2**-11 if dtype == "float16" else 2**-8) * (1 + np.log(x.shape[1])))
    reason: The gradient is the exponential of log_softmax's result, which has that error.
    witness: {dtype: bfloat16+int64, inputs: {x: [0, 0.28125], label: [0]}, shapes: {x: 1x3500}, grad: write}
