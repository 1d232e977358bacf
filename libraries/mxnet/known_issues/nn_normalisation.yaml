# Normalisations and softmax.
format: 1
anchors:
  - &onednn device == "cpu" and options.get("onednn") != "off"
issues:
  - id: batch-norm-v1-float32-only
    cause: batch-norm-v1-limits
    minor: true
    calls: mx.nd.BatchNorm_v1
    versions: ">=1.7,<2"
    ops: batch_norm
    checks: forward, gradient
    kind: raises
    when: dtype != "float32"
    message: data type do not match
    reason: Type inference accepts float16 and float64, and the kernel then fails an internal check.
    witness: {dtype: float64+float64, shapes: {x: 2x1, gamma: 1, beta: 1, mean: 1, variance: 1}}

  - id: batch-norm-v1-ranks
    cause: batch-norm-v1-limits
    minor: true
    calls: mx.nd.BatchNorm_v1
    versions: "<2"
    ops: batch_norm
    checks: forward, gradient
    kind: raises
    when: x.ndim not in (2, 4)
    message: dimension do not match
    reason: It is documented for any rank above 1, but fails an internal check on all but 2 and 4.
    witness: {dtype: float32+float32, shapes: {x: 2x1x2, gamma: 1, beta: 1, mean: 1, variance: 1}}

  - id: batch-norm-v1-statistics-raise
    cause: batch-norm-v1-limits
    minor: true
    calls: mx.nd.BatchNorm_v1
    versions: "<2"
    ops: batch_norm_statistics
    kind: raises
    when: dtype != "float32" or x.ndim not in (2, 4)
    message: data type do not match|dimension do not match
    reason: As without `output_mean_var`, only float32 data of rank 2 or 4 passes its internal checks.
    witness: {dtype: float32+float32, shapes: {x: 2x1x2, mean: 1, variance: 1}, attrs: momentum=0.5}

  - id: batch-norm-v1-empty-batch-backward-raises
    minor: true
    calls: mx.nd.BatchNorm_v1
    versions: "<2"
    ops: batch_norm
    kind: raises
    when: not x.size
    message: reduction dimension do not match
    reason: The backward pass of an empty batch fails an internal check.
    witness: {dtype: float32+float32, shapes: {x: 0x2x1x1, gamma: 2, beta: 2, mean: 2, variance: 2}, grad: write}

  - id: batch-norm-no-channels-crashes
    calls: mx.nd.BatchNorm, mx.npx.batch_norm
    versions: "<2"
    ops: batch_norm
    checks: forward, gradient
    kind: crash
    signal: SIGFPE
    when: not x.shape[axis]
    reason: An input with no channels kills the process with a division by zero.
    witness: {dtype: float64+float64, shapes: {x: 2x0, gamma: 0, beta: 0, mean: 0, variance: 0}}

  - id: batch-norm-empty-batch-gamma-gradient-nan
    calls: mx.nd.BatchNorm, mx.npx.batch_norm
    ops: batch_norm
    kind: nonfinite
    when: not x.size and training and not frozen
    where: (output == "grad_gamma") & isnan(got)
    reason: An empty batch gives gamma a gradient of NaN instead of 0, which then spoils the parameter.
    witness: {dtype: float64+float64, shapes: {x: 0x1, gamma: 1, beta: 1, mean: 1, variance: 1}, grad: write}

  - id: layer-norm-empty-raises
    cause: normalisation-refuses-empty-input
    minor: true
    calls: mx.nd.LayerNorm, mx.npx.layer_norm
    versions: "<2"
    ops: layer_norm
    checks: forward, gradient
    kind: raises
    when: not x.size
    message: Shape size mismatch
    reason: An input with no elements fails an internal check, which surfaces at the next wait.
    witness: {dtype: float32, shapes: {x: 0x2x3, gamma: 2, beta: 2}, attrs: axis=1}

  - id: group-norm-empty-raises
    cause: normalisation-refuses-empty-input
    minor: true
    calls: mx.nd.GroupNorm
    checks: forward, gradient
    kind: raises
    when: not x.size
    message: Shape size mismatch
    reason: An empty batch fails an internal check, which surfaces at the next wait.
    witness: {dtype: float32, shapes: {x: 0x2x3, gamma: 1, beta: 1}}

  - id: layer-norm-statistics-alone-unwritten
    calls: mx.nd.LayerNorm
    ops: layer_norm_statistics
    modes: hybridized
    kind: [value, nonfinite, unwritten]
    when: mode == "hybridized"
    arbitrary: The result is memory that nothing has written.
    reason: A graph that uses the mean and std, but not the normalised output, gets uninitialised memory for both.
    witness: {dtype: float32, inputs: {x: [[1, 4]]}, shapes: {gamma: 2, beta: 2}, attrs: axis=-1}

  - id: layer-norm-mean-of-infinity-is-nan
    cause: compensated-sum-of-infinity-gives-nan
    minor: true
    calls: mx.nd.LayerNorm
    ops: layer_norm_statistics
    modes: imperative
    kind: nonfinite
    where: (output == "mean") & isinf(want) & isnan(got)
    reason: The compensated sum turns an infinity into NaN in the returned mean.
    witness: {dtype: float32, inputs: {x: [[inf], [1], [1]]}, shapes: {gamma: 3, beta: 3}, attrs: axis=0}

  - id: instance-norm-no-channels-crashes
    cause: instance-norm-empty-crashes
    calls: mx.nd.InstanceNorm
    versions: "<2"
    checks: forward, gradient
    kind: crash
    signal: SIGFPE
    when: not x.shape[1]
    reason: An input with no channels kills the process with a division by zero.
    witness: {dtype: float32, shapes: {x: 1x0x1, gamma: "0", beta: "0"}, grad: write}

  - id: instance-norm-empty-batch-crashes
    cause: instance-norm-empty-crashes
    calls: mx.nd.InstanceNorm
    versions: "<2"
    checks: forward, gradient
    kind: crash
    signal: SIGFPE
    when: not len(x)
    reason: An empty batch kills the process with a division by zero.
    witness: {dtype: float32, shapes: {x: 0x1x2, gamma: 1, beta: 1}}

  - id: l2-normalization-of-a-vector
    calls: mx.nd.L2Normalization
    checks: forward, gradient
    kind: [value, nonfinite]
    when: x.ndim == 1 and x.size > 1
    where: as_if(x=x[:, None])
    reason: A vector is documented to be divided by its norm, but each element is divided by its own size.
    witness: {dtype: float32, inputs: {x: [3, 4]}, attrs: over=sample}

  - id: lrn-float32-only
    minor: true
    calls: mx.nd.LRN
    checks: forward, gradient
    kind: raises
    when: dtype != "float32"
    message: data type do not match
    reason: Type inference accepts float16 and float64, and the kernel then fails an internal check.
    witness: {dtype: float64, shapes: {x: 1x1x1x1}, attrs: width=1}

  - id: lrn-ignores-add
    cause: grad-req-add-overwrites
    calls: mx.nd.LRN
    target: device == "cpu" and options.get("onednn") == "off"
    kind: value
    when: '"add" in grad'
    where: close(got, want - added_to)
    reason: Without oneDNN, the gradient overwrites its buffer despite grad_req='add'.
    witness: {dtype: float32, shapes: {x: 1x1x1x1}, attrs: width=1, grad: add}

  - id: lrn-one-value-gradient-on-avx512
    calls: mx.nd.LRN
    versions: ">=1.9"
    target: device == "cpu" and options.get("onednn") != "off" and facts["avx512"] == "yes"
    kind: [value, crash]
    when: dtype == "float32" and x.shape[1:] == (1, 1, 1) and beta == 0.75 and width <= 15
    arbitrary: It is computed from memory outside the tensors.
    reason: With oneDNN's AVX-512 kernels, the backward pass of a single channel and pixel goes out of bounds, giving garbage or a crash.
    witness: {dtype: float32, shapes: {x: 1x1x1x1}, attrs: width=3, grad: write}

  - id: lrn-empty-batch-backward-raises
    minor: true
    calls: mx.nd.LRN
    kind: raises
    when: not x.size
    message: local size must be smaller
    reason: The backward pass of an empty batch complains of a window wider than the channels, whatever its width.
    witness: {dtype: float32, shapes: {x: 0x2x1x1}, attrs: width=1, grad: write}

  - id: softmax-activation-float32-only
    minor: true
    calls: mx.nd.SoftmaxActivation
    checks: forward, gradient
    kind: raises
    when: dtype != "float32"
    message: data type do not match
    reason: Type inference accepts float16 and float64, and the kernel then fails an internal check.
    witness: {dtype: float64, inputs: {x: [[1, 2]]}}

  - id: softmax-activation-gradient-along-channels
    calls: mx.nd.SoftmaxActivation
    kind: value
    when: x.ndim > 2 and axis % x.ndim == x.ndim - 1
    where: >-
      abs(got - added_to - (p := (e := np.exp(x - x.max(-1, keepdims=True), dtype=float)) /
      e.sum(-1, keepdims=True)) * (cotangents[0] - (p * cotangents[0]).sum(1, keepdims=True))) <=
      bound + 1e-5 * p * (1 + abs(p * cotangents[0]).sum(1, keepdims=True)) + 1e-37
    reason: In `instance` mode above rank 2, the forward pass works along the last axis and the backward pass along the channels.
    witness: {dtype: float32, inputs: {x: [[[0.5, 1], [2, 1]]]}, grad: write}

  - id: softmax-activation-vector-backward-raises
    calls: mx.nd.SoftmaxActivation
    kind: raises
    when: x.ndim == 1
    message: must be in range
    reason: The forward pass takes a vector, and the backward pass then fails an internal check.
    witness: {dtype: float32, inputs: {x: [1, 2]}, grad: write}

  - id: softmax-activation-empty-crashes
    calls: mx.nd.SoftmaxActivation
    versions: "<2"
    checks: forward, gradient
    kind: crash
    when: not x.size
    reason: An empty input kills the process, in `channel` mode, in a backward pass, or when its rows are empty.
    witness: {dtype: float32, shapes: {x: 0x2x2}, attrs: axis=1}

  - id: softmax-onednn-drops-nan
    cause: onednn-softmax-drops-nan
    calls: mx.nd.softmax, mx.npx.softmax
    versions: ">=1.7"
    ops: softmax
    target: *onednn
    kind: nonfinite
    when: dtype == "float32" and temperature is None
    where: isnan(want) & (got >= 0) & (got <= 1)
    reason: With oneDNN, a row that holds a NaN or +inf comes out as ordinary numbers.
    witness: {dtype: float32, inputs: {x: [[1, nan, 2]]}}

  - id: log-softmax-onednn-drops-nan
    cause: onednn-softmax-drops-nan
    calls: mx.nd.log_softmax, mx.npx.log_softmax
    versions: ">=1.8"
    target: *onednn
    kind: nonfinite
    when: dtype == "float32" and temperature is None
    where: >-
      isnan(want) & ((got == -inf) | (got <= 0) & (got >= -90 - np.ptp(where(isfinite(x), x,
      0).astype(float)) / (temperature or 1)))
    reason: With oneDNN, a row that holds a NaN or +inf comes out as ordinary numbers.
    witness: {dtype: float32, inputs: {x: [[1, nan, 2]]}}

  - id: softmax-onednn-flushes-subnormals
    minor: true
    calls: mx.nd.softmax, mx.npx.softmax
    versions: ">=1.7"
    ops: softmax
    target: *onednn
    kind: value
    when: dtype == "float32" and temperature is None
    where: (got == 0) & (want < 2.0**-125)
    reason: With oneDNN, a probability below about 2e-38 becomes 0.
    witness: {dtype: float32, inputs: {x: [[0, -90]]}}

  - id: log-softmax-onednn-offset
    minor: true
    calls: mx.nd.log_softmax, mx.npx.log_softmax
    versions: ">=1.8"
    target: *onednn
    checks: forward, gradient
    kind: value
    when: dtype == "float32" and temperature is None
    where: abs(got - want) < (2e-5 if grad else 6e-6)
    reason: oneDNN's logarithm is off by up to 4e-6, so that a certain class gets a log-probability above 0.
    witness: {dtype: float32, inputs: {x: [[1]]}}

  - id: softmax-length-negative-axis-raises
    cause: negative-axes-are-refused
    minor: true
    calls: mx.nd.softmax, mx.npx.softmax
    ops: ragged_softmax
    checks: forward, gradient
    kind: raises
    when: axis < -1
    message: must be in range
    reason: With `length`, a negative axis other than -1 fails an internal check.
    witness: {dtype: float32+int32, shapes: {x: 2x2, lengths: 2}, attrs: axis=-2}
