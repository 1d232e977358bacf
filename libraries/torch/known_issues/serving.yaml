# Masked softmax, and attention over nested tensors and over pages.
format: 1

issues:
  - id: masked-softmax-scrambles-a-transposed-input
    calls: torch._masked_softmax
    device: cpu
    kind: [value, nonfinite]
    when: view == "transposed"
    where: >-
      np.isclose(got, want.ravel().reshape(want.shape, order="F"), equal_nan=True, atol=0,
      rtol={"float16": 2**-6, "bfloat16": 2**-3, "float32": 2**-18, "float64": 2**-47}[dtype])
    reason: The result gets the input's strides, and is then filled as if it were contiguous.
    witness: {dtype: float32+bool, inputs: {x: [[0, 1, 2], [5, 3, 1]], mask: [[1, 1, 1], [1, 1, 1]]}, view: transposed}

  - id: masked-softmax-scrambles-a-permuted-input
    cause: masked-softmax-scrambles-a-transposed-input
    calls: torch._masked_softmax
    device: cpu
    kind: [value, nonfinite]
    when: view in ("channels_last", "shuffled", "overlapping")
    # The right values, in another order.
    where: >-
      np.allclose(np.sort(got, None), np.sort(want, None), equal_nan=True, atol=0,
      rtol={"float16": 2**-6, "bfloat16": 2**-3, "float32": 2**-18, "float64": 2**-47}[dtype])
    reason: The result gets the input's strides, and is then filled as if it were contiguous.
    witness: {dtype: float32+bool, inputs: {x: [[0, 1, 2], [5, 3, 1]], mask: [[1, 1, 1], [1, 1, 1]]}, view: shuffled}

  - id: masked-softmax-gradient-of-a-permuted-input
    cause: masked-softmax-scrambles-a-transposed-input
    calls: torch._masked_softmax
    device: cpu
    kind: [value, nonfinite]
    when: view in ("transposed", "channels_last", "shuffled", "overlapping")
    arbitrary: It is computed from the scrambled result, in an order that depends on the strides.
    reason: The result gets the input's strides, and is then filled as if it were contiguous.
    witness: {dtype: float32+bool, inputs: {x: [[0, 1, 2], [5, 3, 1]], mask: [[1, 1, 1], [1, 1, 1]]}, grad: write, view: transposed}

  - id: masked-softmax-rounds-each-step
    minor: true
    calls: torch._masked_softmax
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16")
    # Rounding x - max changes its exponential by up to |log(want)| roundings, and the sum by the
    # mean of that, which is the entropy. The exponential, the sum and the quotient take one each.
    where: >-
      (want > 0) & (abs(got - want) <= bound + (2**-24 if dtype == "float16" else 2**-126)
      + want * np.expm1((2**-11 if dtype == "float16" else 2**-8)
      * (3 + (logs := -np.log(where(want > 0, want, 1))) + (want * logs).sum(-1, keepdims=True))))
    reason: >-
      The differences from the maximum and their exponentials are rounded to 16 bits, where F.softmax
      keeps them in float32.
    witness: {dtype: bfloat16+bool, inputs: {x: [[0.3, -9.1, 0.7, 5.9]], mask: [[1, 1, 1, 1]]}}

  - id: nested-attention-rounds-its-scores
    calls: sdpa.nested
    kind: value
    when: dtype in ("float16", "bfloat16") and q.size and k.size
    # q, k and their product are each rounded once, and a score is at most scale·|q|·|k|.
    where: >-
      output == "out" and abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8)
      * abs(v.astype(float)).max(0) * 3 * (scale or q.shape[2] ** -0.5)
      * np.linalg.norm(q.astype(float), axis=2, keepdims=True) * np.linalg.norm(k.astype(float), axis=2).max()
    reason: >-
      The math backend is documented to keep its intermediates in float32, but for nested tensors it
      keeps the scores in 16 bits. In bfloat16, scores of 256 and 257 get equal weights.
    witness:
      dtype: bfloat16
      inputs: {q: [[[16, 1]]], k: [[[16, 0]], [[16, 1]]], v: [[[0, 0]], [[1, 1]]], q_offsets: [0, 1], k_offsets: [0, 2]}
      attrs: scale=1.0

  - id: nested-attention-raises-for-a-sequence-without-keys
    minor: true
    calls: sdpa.nested
    kind: raises
    when: ((np.diff(q_offsets) > 0) & (np.diff(k_offsets) == 0)).any()
    message: "setStorage: .* out of bounds for storage"
    checks: [gradient]
    reason: Whether a sequence with queries and no keys gives zeros or an error depends on the others' lengths.
    witness:
      dtype: float32
      inputs: {q: [[[1]], [[1]], [[1]]], k: [[[1]]], v: [[[1]]], q_offsets: [0, 1, 2, 3], k_offsets: [0, 1, 1, 1]}

  - id: nested-attention-raises-without-any-scores
    minor: true
    calls: sdpa.nested
    kind: raises
    when: not (np.diff(q_offsets) * np.diff(k_offsets)).any()
    message: at least one constituent tensor should have non-zero numel
    checks: [gradient]
    reason: It pads the sequences to one length, and the padding refuses a batch of only empty ones.
    witness:
      dtype: float32
      inputs: {q: [[[1]]], k: [[[1]]], v: [[[1]]], q_offsets: [0, 0], k_offsets: [0, 1]}
      shapes: {q: 0x1x1}

  - id: paged-attention-spreads-nan-from-unused-slots
    calls: PagedAttention.flex
    kind: nonfinite
    when: isnan(v_cache).any()
    where: isnan(got)
    reason: >-
      Without torch.compile, every slot of the cache is multiplied by its weight, even if that is 0.
      So one NaN in a page that no sequence uses reaches every sequence.
    witness:
      dtype: float32
      inputs: {q: [[[1]]], k_cache: [[[[1]]], [[[1]]]], v_cache: [[[[2]]], [[[nan]]]], page_table: [[0]], lengths: [1]}
