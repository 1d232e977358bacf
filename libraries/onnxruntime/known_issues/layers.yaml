# Defects of pooling, resizing, normalisations, recurrent layers and losses.
format: 1

anchors:
  - &cpu facts["provider"] == "CPUExecutionProvider"

issues:
  - id: batch-norm-overwrites-a-shared-initialiser
    calls: op.BatchNormalization
    modes: optimised
    target: *cpu
    kind: [value, nonfinite]
    when: >-
      training and not frozen and gamma.size <= 8
      and any(np.array_equal(one, other) for one in (gamma, beta) for other in (mean, variance))
    # The running statistics, after a step with ONNX's momentum of 0.9, stand in for their equals.
    where: >-
      (rows := np.moveaxis(x.astype(float), 1, 0).reshape(len(mean), -1)).size and as_if(**{
      name: 0.9 * old + 0.1 * new
      for old, new in ((mean, rows.mean(1)), (variance, rows.var(1)))
      for name, one in (("gamma", gamma), ("beta", beta)) if np.array_equal(one, old)})
    reason: >-
      The optimiser merges small initialisers that are equal, and in training the kernel updates
      the running statistics in place. A bias that equals the running mean is then updated too.
    witness:
      dtype: float32+float32
      inputs: {x: [[4], [6]], gamma: [2], beta: [0], mean: [0], variance: [1]}

  - id: col2im-scrambles-dilated-windows
    calls: op.Col2Im
    target: *cpu
    kind: [value, nonfinite]
    when: len(size) != 2 and max(dilate or [1]) > 1
    arbitrary: Elements come from other windows and channels, and from past the end of the input.
    reason: With one or three spatial axes and a dilation, it reads its columns at the wrong places.
    witness: {dtype: float32, inputs: {x: [1, 2, 3, 4, 5, 6, 7]}, shapes: {x: 1x4x3}, attrs: "dilate=(2,),kernel=(2,),size=(5,)"}

  - id: resize-ignores-scales-that-keep-the-shape
    calls: op.Resize
    target: *cpu
    kind: value
    when: scale is not None and (np.floor(np.multiply(x.shape[2:], scale)) == x.shape[2:]).all()
    where: got == x
    reason: If the shape does not change, the input is copied, although ONNX moves each pixel by the scale.
    witness: {dtype: float32, inputs: {x: [[[0, 10, 20]]]}, attrs: "method=linear,scale=(1.25,)"}

  - &pool_drops_nan
    id: max-pool-drops-nan
    cause: comparisons-drop-nan
    calls: op.MaxPool
    target: *cpu
    kind: nonfinite
    where: isnan(want) & (np.isin(got, x) | (got == -inf) | (got == np.finfo(dtype).min))
    reason: A NaN counts only in some places of a window. Elsewhere the result is another element.
    witness: {dtype: float32, inputs: {x: [[[1, nan, 2, 3, 4]]]}}

  - <<: *pool_drops_nan
    id: global-max-pool-drops-nan
    calls: op.GlobalMaxPool
    witness: {dtype: float32, inputs: {x: [[[1, nan, 2, 3, 4]]]}, attrs: "size=(1,)"}

  - <<: *pool_drops_nan
    id: roi-pool-drops-nan
    calls: op21.MaxRoiPool
    witness: {dtype: float32, inputs: {x: [[[[1, nan, 2]]]], regions: [[0, 0, 0, 2, 0]]}, attrs: "bins=(1,1)"}

  - &lowest
    id: max-pool-of-minus-infinity-is-finite
    minor: true
    calls: op.MaxPool
    target: *cpu
    kind: nonfinite
    where: (want == -inf) & (got == np.finfo(dtype).min)
    reason: The search starts from the lowest finite number, which a window of -inf then gives.
    witness: {dtype: float32, inputs: {x: [[[-inf, -inf]]]}}

  - <<: *lowest
    id: global-max-pool-of-minus-infinity-is-finite
    cause: max-pool-of-minus-infinity-is-finite
    calls: op.GlobalMaxPool
    witness: {dtype: float32, inputs: {x: [[[-inf, -inf]]]}, attrs: "size=(1,)"}

  - <<: *lowest
    id: roi-pool-of-minus-infinity-is-finite
    cause: max-pool-of-minus-infinity-is-finite
    calls: op21.MaxRoiPool
    witness: {dtype: float32, inputs: {x: [[[[-inf]]]], regions: [[0, 0, 0, 0, 0]]}, attrs: "bins=(1,1)"}

  - id: group-norm-variance-cancels
    calls: op.GroupNormalization
    target: *cpu
    kind: [value, nonfinite]
    when: x.size > 0
    # `lost` is the share of a group's variance that the rounding of its mean square may amount to.
    # Past a half, what is left of the variance may be 0 or less.
    where: >-
      (lost := (np.finfo("float64" if dtype == "float64" else "float32").eps
      * np.sqrt((groups := x.astype(float).reshape(len(x), len(gamma), -1)).shape[2])
      * (groups**2).mean(2) / (groups.var(2) + eps)).repeat(groups.shape[2]).reshape(x.shape)).any()
      & where(lost < 0.5, abs(got - want) <= bound + lost * (abs(want) + abs(beta).max()),
      ~isfinite(got) | (abs(got) <= (abs(want) + abs(beta).max()) * np.sqrt(1 + groups.var(2).max() / eps) + abs(beta).max()))
    reason: >-
      It has no kernel, and the function that stands in for one takes the variance as E[x²] - E[x]².
      A mean that is large beside the spread gives wrong values, or NaN.
    witness: {dtype: float32, inputs: {x: [[[1000.1, 1001.2, 1002.4]]], gamma: [1], beta: [0]}}

  - id: group-norm-raises-for-an-empty-input
    cause: empty-input-raises
    minor: true
    calls: op.GroupNormalization
    target: *cpu
    kind: raises
    when: not x.size
    message: cannot be reshaped to the requested shape|Invalid position of 0|dimension with value zero exceeds
    reason: The function that stands in for a kernel reshapes with a length of -1.
    witness: {dtype: float32, inputs: {x: [], gamma: [1], beta: [0]}, shapes: {x: 0x2x3}}

  - id: cross-entropy-raises-for-an-empty-batch
    cause: empty-input-raises
    minor: true
    calls: op.SoftmaxCrossEntropyLoss
    target: *cpu
    kind: raises
    when: not x.size
    message: Invalid Target shape product of 0
    reason: The function that stands in for a kernel reshapes with a length of -1.
    witness: {dtype: float32+int64, inputs: {x: [], label: []}, shapes: {x: 0x3, label: "0"}}

  - id: float16-instance-norm-crashes-for-empty-images
    cause: empty-input-kills-the-process
    calls: op.InstanceNormalization
    target: *cpu
    kind: crash
    signal: SIGSEGV
    when: dtype == "float16" and 0 in x.shape[2:]
    reason: In float16, an image with no pixels kills the process.
    witness: {dtype: float16, inputs: {x: [], gamma: [1], beta: [1]}, shapes: {x: 1x1x0}}

  - id: lrn-keeps-a-running-sum
    calls: op.LRN
    target: *cpu
    kind: nonfinite
    where: isnan(got) & np.logical_or.accumulate(~isfinite(x), 1)
    reason: >-
      It slides its window by adding one square and subtracting another, so a NaN or an infinity
      spoils every later channel.
    witness: {dtype: float32, inputs: {x: [inf, 1, 1]}, shapes: {x: 1x3x1x1}, attrs: "width=1"}

  - id: lstm-drops-nan
    cause: recurrent-layers-drop-nan
    calls: op.LSTM
    target: *cpu
    kind: nonfinite
    where: isnan(want) & (abs(got) <= (len(x) + abs(c).max() if output == "last_c" else 1))
    reason: A gate of NaN gets a finite value, so a NaN in the input gives ordinary numbers.
    witness: {dtype: float32, inputs: {x: [[[nan]]], weights: [1], h: [[[0]]], c: [[[0]]]}, shapes: {weights: 16}}

  - id: gru-drops-nan
    cause: recurrent-layers-drop-nan
    calls: op.GRU
    target: *cpu
    kind: nonfinite
    where: isnan(want) & (abs(got) <= 1.001 * max(1, abs(h).max()))
    reason: A gate of NaN gets a finite value, so a NaN in the input gives ordinary numbers.
    witness: {dtype: float32, inputs: {x: [[[nan]]], weights: [1], h: [[[0]]]}, shapes: {weights: 12}, attrs: "cell=gru"}

  - id: rnn-tanh-loses-small-results
    cause: float32-functions-pass-their-limits
    minor: true
    calls: op.RNN
    target: *cpu
    kind: value
    when: cell == "tanh" and dtype == "float32"
    where: (abs(want) < 0.25) & (abs(got - want) <= bound + 2**-22)
    reason: Its tanh is right only to a step of 1, so a small state has few right digits.
    witness: {dtype: float32, inputs: {x: [[[0.0001]]], weights: [1, 0, 0, 0], h: [[[0]]]}, attrs: "cell=tanh"}

  - id: relu-rnn-drops-nan
    cause: recurrent-layers-drop-nan
    calls: op.RNN
    target: *cpu
    kind: nonfinite
    when: cell == "relu"
    where: isnan(want) & (got >= 0)
    arbitrary: The later steps and layers go on from the zero, to numbers of any size.
    reason: Its ReLU turns NaN into 0.
    witness: {dtype: float32, inputs: {x: [[[nan]]], weights: [1], h: [[[0]]]}, shapes: {weights: 4}, attrs: "cell=relu"}

  - id: lstm-empty-batch-aborts
    cause: empty-input-kills-the-process
    calls: op.LSTM
    target: *cpu
    kind: crash
    signal: SIGABRT
    when: x.shape[1] == 0
    reason: A batch of no sequences aborts the process.
    witness: {dtype: float32, inputs: {x: [], weights: [1], h: [], c: []}, shapes: {x: 2x0x1, weights: 16, h: 1x0x1, c: 1x0x1}}

  - id: gru-empty-batch-aborts
    cause: empty-input-kills-the-process
    calls: op.GRU
    target: *cpu
    kind: crash
    signal: SIGABRT
    when: x.shape[1] == 0
    reason: A batch of no sequences aborts the process.
    witness: {dtype: float32, inputs: {x: [], weights: [1], h: []}, shapes: {x: 2x0x1, weights: 12, h: 1x0x1}, attrs: "cell=gru"}
