format: 1
issues:
  - id: argsort-ignores-outer-strides
    calls: ggml_argsort
    kind: value, nonfinite, crash
    when: view in ("padded", "permuted") and x.ndim > 2
    arbitrary: It sorts whatever lies there, which may be outside the tensor.
    reason: >-
      It finds row i at i times the stride of the rows, whatever the strides of the outer axes are,
      and asserts nothing about them. So it sorts the wrong rows of a permuted tensor of rank 3.
    witness: {dtype: float32, inputs: {x: [[[0, 1], [0, 1]], [[1, 0], [1, 0]]]}, view: permuted}

  - id: attention-soft-cap-revives-padding
    calls: ggml_flash_attn_ext, ggml_flash_attn_ext+f16
    kind: value
    when: softcap is not None and mask is None and q.shape[2] >= 64 and k.shape[2] % 64
    arbitrary: The padding's values are whatever the tile before has left in the buffer.
    reason: >-
      The kernel for 64 queries or more pads the last tile of scores with -inf, and then applies the
      soft cap, which turns -inf into -softcap. Without a mask, the padding so gets a share of the
      weights.
    witness:
      dtype: float32+bool
      inputs: {q: [0], k: [0], v: [1]}
      shapes: {q: 1x1x64x16, k: 1x1x1x16, v: 1x1x1x16}
      attrs: softcap=1.5

  - id: ssm-conv-ignores-weight-stride
    calls: ggml_ssm_conv
    kind: value, nonfinite
    when: view == "padded"
    where: np.indices(got.shape)[1] > 0
    arbitrary: After a thread's first channel, it reads the gaps and other channels' weights.
    reason: It takes the rows of the weight to be dense, and does not assert that they are.
    witness: {dtype: float32, inputs: {x: [[[1], [1], [1], [1]]], weight: [[1, 1], [1, 1], [1, 1], [1, 1]]}, view: padded}

  - id: expm1-cancels
    calls: ggml_expm1
    kind: value
    where: abs(got - want) <= bound + 2.0**-23 * (1 + want)
    reason: It computes expf(x) - 1, and so loses the digits near zero that expm1 is there to keep.
    witness: {dtype: float32, inputs: {x: [1.0e-8]}}

  - id: cross-entropy-of-masked-logits-is-nan
    calls: ggml_cross_entropy_loss
    kind: nonfinite
    when: (x == -inf).any()
    where: isnan(got)
    reason: A logit of -inf is multiplied by its label's probability of 0, which makes the loss NaN.
    witness: {dtype: float32+int32, inputs: {x: [[0, -inf]], label: [0]}, attrs: reduction=sum}

  - id: empty-batch-divides-by-zero
    minor: true
    calls: ggml_flash_attn_ext, ggml_flash_attn_ext+f16
    kind: crash
    signal: SIGFPE
    when: len(q) == 0
    reason: To see whether the batch sizes suit each other, it divides one by the other.
    witness: {dtype: float32+bool, inputs: {q: [], k: [], v: []}, shapes: {q: 0x1x1x4, k: 0x1x1x4, v: 0x1x1x4}}

  - id: softmax-empty-mask-divides-by-zero
    cause: empty-batch-divides-by-zero
    minor: true
    calls: ggml_soft_max_ext
    kind: crash
    signal: SIGFPE
    when: mask is not None and 0 in mask.shape[:-2]
    reason: To see whether the mask suits the batch, it divides by the mask's batch size.
    witness: {dtype: float32+float32, inputs: {x: [], mask: []}, shapes: {x: 0x1x2, mask: 0x1x2}}

  - id: nan-gives-zero
    minor: true
    calls: ggml_relu, ggml_sgn
    kind: nonfinite
    where: isnan(x) & (got == 0)
    reason: NaN fails each comparison with zero, and comes out as 0.
    witness: {dtype: float32, inputs: {x: [nan]}}

  - id: argsort-nan-breaks-order
    minor: true
    calls: ggml_argsort
    kind: value, nonfinite
    when: isnan(x).any()
    arbitrary: With NaN its comparison is no ordering, so the result of std::sort is undefined.
    reason: A NaN is sorted to neither end, and the numbers around it are left out of order.
    witness: {dtype: float32, inputs: {x: [2, nan, 1, nan, 3]}}

  - id: softplus-loses-the-lower-tail
    minor: true
    calls: ggml_softplus
    kind: value
    where: (x < 0) & (abs(got - want) <= bound + 2**-23)
    reason: It takes log(1 + exp(x)), so the result is 0 below -17.
    witness: {dtype: float32, inputs: {x: [-20]}, tails: true}

  - id: gelu-loses-the-lower-tail
    minor: true
    calls: ggml_gelu_erf
    kind: value
    where: (x < -2) & (x > -15) & (abs(got - want) <= bound + 2**-23 * -x)
    reason: It takes 1 + erf(x / √2), which cancels. gelu(-6) is 0 in place of -5.9e-9.
    witness: {dtype: float32, inputs: {x: [-6]}, tails: true}
