# Defects of the losses and the activations of torch.nn.functional.
format: 1

anchors:
  - &narrow dtype in ("float16", "bfloat16")

issues:
  - id: soft-margin-loss-overflows
    calls: F.soft_margin_loss
    kind: nonfinite
    checks: gradient
    where: >-
      ~isfinite(got)
      & np.any(-target * x > {"float16": 11, "float64": 709}.get(dtype, 88), () if got.ndim else None)
    reason: >-
      It takes exp(-target·x) with no guard. A score that is wrong by 89, or by 12 in float16, gives an
      infinite loss and a gradient of NaN.
    witness: {dtype: float32, inputs: {x: [-89], target: [1]}}

  - &no_rows
    id: multi-margin-loss-of-no-rows-is-unwritten
    cause: margin-losses-of-no-rows-are-unwritten
    calls: F.multi_margin_loss
    device: cpu
    kind: value, nonfinite, unwritten
    when: not len(x) and reduction == "sum"
    arbitrary: The result is uninitialised memory.
    reason: For an empty batch it returns without writing the sum.
    witness: {dtype: float64+int64, inputs: {x: [], label: []}, shapes: {x: 0x3, label: 0}, attrs: "reduction=sum", intermittent: true}

  - <<: *no_rows
    id: multilabel-margin-loss-of-no-rows-is-unwritten
    calls: F.multilabel_margin_loss
    witness: {dtype: float64+int64, inputs: {x: [], label: []}, shapes: {x: 0x3, label: 0x3}, attrs: "reduction=sum", intermittent: true}

  - id: multi-margin-loss-drops-nan
    modes: default
    cause: margin-losses-drop-nan
    calls: F.multi_margin_loss
    kind: nonfinite
    when: isnan(x).any()
    where: &fewer_terms isnan(want) & (got >= 0) & (got <= 1.02 * want_if(x=where(isnan(x), 0, x)))
    reason: &nan A term counts only if it is above 0, so a NaN score gives a finite loss.
    witness: {dtype: float32+int64, inputs: {x: [[nan, 1]], label: [0]}}

  - id: multilabel-margin-loss-drops-nan
    modes: default
    cause: margin-losses-drop-nan
    calls: F.multilabel_margin_loss
    kind: nonfinite
    when: isnan(x).any()
    where: *fewer_terms
    reason: *nan
    witness: {dtype: float32+int64, inputs: {x: [[nan, 1]], label: [[0, -1]]}}

  - id: differences-are-rounded-to-16-bits
    modes: default
    cause: &steps elementwise-steps-in-16-bits
    minor: true
    calls: F.mse_loss, F.smooth_l1_loss
    ops: mse_loss, smooth_l1_loss
    device: cpu
    kind: value
    when: *narrow
    where: &few_roundings >-
      output == "out" and abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8) * 6 * want + 2**-22
    reason: Each step of a term is rounded to 16 bits, and the terms are stored in 16 bits before they are summed.
    witness: &pairs
      dtype: float16
      inputs: {x: [0.013, 0.31, 0.47, 0.59, 0.73, 0.83, 0.97], target: [0.7, 0.03, 0.9, 0.07, 0.11, 0.017]}
      shapes: {x: 42, target: 42}
      attrs: "reduction=none"

  - id: huber-loss-rounds-its-terms
    modes: default
    cause: *steps
    minor: true
    calls: F.huber_loss
    device: cpu
    kind: value
    when: dtype == "bfloat16" or (dtype == "float16" and reduction != "none")
    where: *few_roundings
    reason: It stores the terms in 16 bits before they are summed. In bfloat16 it rounds each step too.
    witness: {<<: *pairs, dtype: bfloat16, attrs: "delta=0.3,reduction=none"}

  - id: binary-cross-entropy-rounds-its-steps
    modes: default
    cause: *steps
    minor: true
    calls: F.binary_cross_entropy
    device: cpu
    kind: value
    when: *narrow
    where: *few_roundings
    reason: The logarithms, their products and the terms are each rounded to 16 bits.
    witness: *pairs

  - id: nll-loss-sums-in-16-bits
    modes: default
    calls: F.nll_loss
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and reduction != "none"
    where: >-
      output == "out"
      and abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8) * 8 * want_if(x=-abs(x))
    reason: It adds up the terms and the weights in 16 bits, in blocks.
    witness: {dtype: bfloat16+int64, inputs: {x: [0, -256, -1, -1, 256], label: [0]}, shapes: {x: 5x1, label: 5}, attrs: "reduction=sum"}

  - id: celu-gradient-has-float32-precision
    cause: &constant float32-constant-in-a-float64-gradient
    minor: true
    calls: F.celu
    kind: value
    when: dtype == "float64" and float(np.float32(alpha)) != alpha
    where: (x <= 0) & (abs(got - want) <= bound + 2**-24 * (1 - x / alpha) * abs(want - added_to))
    reason: The backward pass rounds alpha to float32.
    witness: {dtype: float64, inputs: {x: [-1]}, attrs: "alpha=0.3", grad: write}

  - id: hardsigmoid-gradient-has-float32-precision
    modes: default
    cause: *constant
    minor: true
    calls: F.hardsigmoid
    kind: value
    when: dtype == "float64"
    where: close(got, added_to + cotangents[0] * float(np.float32(1 / 6)))
    reason: Its slope is 1/6 rounded to float32.
    witness: {dtype: float64, inputs: {x: [1]}, attrs: "alpha=0.16666666666666666", grad: write}

  - id: cosine-embedding-loss-overflows-float16
    modes: default
    calls: F.cosine_embedding_loss
    kind: value
    checks: gradient
    when: >-
      dtype == "float16" and (np.square(x, dtype=float).sum(1) * np.square(y, dtype=float).sum(1) > 65400).any()
    where: >-
      [close(got, want_if(x=np.where(lost, 0, x).astype(x.dtype)), 4) if check == "forward" else lost & (got == added_to)
      for lost in [(np.square(x, dtype=float).sum(1) * np.square(y, dtype=float).sum(1) > 65400)[:, None]]][0]
    reason: >-
      It multiplies the two squared lengths in float16. Once the lengths' product passes 256, as for two
      rows of 256 ones, the cosine is taken for 0.
    witness: {dtype: float16, inputs: {x: [[20]], y: [[20]], target: [1]}}
