format: 1
issues:
  - id: softmax-cross-entropy-clamps-probabilities
    calls: mx.nd.softmax_cross_entropy
    kind: [value, nonfinite]
    when: (x.max(1) - x[range(len(x)), label.astype(int)] > (9 if dtype == "float16" else 12)).any()
    where: >-
      (got < want) & (got >= np.minimum(want, 18.4) - bound) if dtype != "float16" else isinf(got)
    reason: >-
      The loss is taken from the rounded probability, clamped at 1e-8: no row adds more than 18.4,
      and in float16 a confidently wrong row gives infinity. Use log_softmax and pick.
    witness: {dtype: float32, inputs: {x: [[0, 50]], label: [0]}}
  - id: output-layers-overwrite-added-gradient
    cause: grad-req-add-overwrites
    calls: mx.nd.SoftmaxOutput
    kind: value
    when: grad == ["add"]
    # SoftmaxOutput's gradient with all four of its defects, since one case may meet several.
    where: &softmax_slope >-
      abs(got - (slope := (want_if(smoothing=0.0 if over == "channels" else smoothing) - added_to) /
      np.prod( x.shape[2:] if over == "channels" and label.shape != x.shape and normalization !=
      "valid" else x.shape[1:-1] if over == "last" and normalization == "batch" else ()))) <= 2 *
      bound + 2e-7 * (abs(slope) + smoothing)
    reason: With grad_req='add', the gradient replaces the buffer's contents.
    witness: {dtype: float32, inputs: {x: [[0.5, 0.25]], label: [1]}, grad: add}

  - id: svm-output-overwrites-added-gradient
    cause: grad-req-add-overwrites
    calls: mx.nd.SVMOutput
    kind: value
    when: grad == ["add"]
    where: close(got, want - added_to)
    reason: With grad_req=add, the gradient replaces the buffer's contents.
    witness: {dtype: float32, inputs: {x: [[0.5, 0.25]], label: [1]}, grad: add}
  - id: regression-outputs-garble-added-gradient
    calls: mx.nd.LinearRegressionOutput, mx.nd.LogisticRegressionOutput, mx.nd.MAERegressionOutput
    kind: value
    when: grad == ["add"]
    where: >-
      abs(got - (1 + (scale := grad_scale / x[0].size)) * (buffer + (slope := where(x >
      label.reshape(x.shape), 1, -1) if op == "mae_regression_output" else (want - buffer) /
      scale))) <= 4 * max(np.finfo(dtype).eps, 2**-23) * (1 + scale) * (1 + abs(buffer) +
      abs(slope))
    reason: >-
      With grad_req='add', the scaling is added too: the buffer ends as (buffer + gradient) times
      (1 + grad_scale/m).
    witness: {dtype: float32, inputs: {x: [2], label: [0.5]}, grad: add}
  - id: regression-outputs-float32-scale
    cause: float32-constant-in-float64
    minor: true
    calls: mx.nd.LinearRegressionOutput, mx.nd.LogisticRegressionOutput, mx.nd.MAERegressionOutput
    kind: value
    when: dtype == "float64"
    where: (abs(got - want) <= 1e-7 * abs(want)) | ((want == 0) & (got == np.float32(-grad_scale / x[0].size)))
    reason: The factor grad_scale/m is computed in float32, even for float64 data.
    witness: {dtype: float64, inputs: {x: [[2, 3, 4]], label: [[0, 0, 0]]}, grad: write}
  - id: softmax-output-float32-scale
    cause: float32-constant-in-float64
    minor: true
    calls: mx.nd.SoftmaxOutput
    kind: value
    when: dtype == "float64" and (normalization != "none" or smoothing > 0)
    where: abs(got - want) <= 1e-7 * (abs(want) + smoothing) + 1e-15
    reason: The factors of the normalization and the smoothing are computed in float32, even for float64 data.
    witness: {dtype: float64, shapes: {x: 3x2, label: "3"}, attrs: "normalization=batch", grad: write}
  - id: regression-outputs-empty-batch-crashes
    cause: output-layers-empty-batch-crashes
    calls: mx.nd.LinearRegressionOutput, mx.nd.LogisticRegressionOutput, mx.nd.MAERegressionOutput
    kind: [crash, raises]
    message: SIGFPE|FloatingPointError # MXNet 2 turns the signal into an exception
    when: len(x) == 0
    reason: The backward pass divides by the batch size, and the process dies on an empty batch.
    witness: {dtype: float32, shapes: {x: 0x3, label: 0x3}, grad: write}
  - id: softmax-output-empty-batch-crashes
    cause: output-layers-empty-batch-crashes
    calls: mx.nd.SoftmaxOutput
    checks: gradient
    kind: [crash, raises]
    message: SIGFPE|FloatingPointError # MXNet 2 turns the signal into an exception
    when: len(x) == 0
    reason: The kernel divides by the batch size, and the process dies on an empty batch.
    witness: {dtype: float32, shapes: {x: 0x3, label: "0"}}
  - id: softmax-output-onednn-loses-nan
    cause: onednn-softmax-drops-nan
    calls: mx.nd.SoftmaxOutput
    versions: ">=1.7"
    device: cpu
    target: options.get("onednn") != "off"
    kind: nonfinite
    when: dtype == "float32" and isnan(x).any()
    where: isnan(want) & (got == 0)
    reason: oneDNN's softmax gives 0 for the other classes of an instance that holds a NaN.
    witness: {dtype: float32, inputs: {x: [[nan, 1]], label: [0]}}
  - id: softmax-output-onednn-wrong-axis
    calls: mx.nd.SoftmaxOutput
    versions: ">=1.7"
    device: cpu
    target: options.get("onednn") != "off"
    checks: gradient
    kind: [value, nonfinite]
    when: dtype == "float32" and x.ndim == 4 and over == "rest"
    where: abs(got) <= grad_scale + bound if grad else as_if(over="last")
    reason: At rank 4, the oneDNN kernel normalises over the last axis and not over each whole example.
    witness: {dtype: float32, shapes: {x: 1x2x1x2, label: 1x2x1x2}}
  - id: softmax-output-refuses-flattened-label
    minor: true
    calls: mx.nd.SoftmaxOutput
    checks: gradient
    kind: raises
    when: over == "rest" and x.ndim > 2 and label.ndim == 1
    message: Shape inconsistent
    reason: >-
      By default each example is flattened to one row, but shape inference then refuses one label
      for each row. Flatten the data first.
    witness: {dtype: float32, shapes: {x: 1x2x2, label: "1"}}
  - id: softmax-output-multi-output-divides-by-positions
    calls: mx.nd.SoftmaxOutput
    kind: value
    when: over == "channels" and label.shape != x.shape and normalization != "valid"
    where: *softmax_slope
    reason: >-
      With multi_output, the normalizations 'null' and 'batch' also divide the gradient by the
      number of positions, where the docstring says that 'null' does nothing.
    witness: {dtype: float32, shapes: {x: 1x2x2, label: 1x2}, attrs: "over=channels", grad: write}
  - id: softmax-output-multi-output-ignores-smoothing
    calls: mx.nd.SoftmaxOutput
    kind: value
    when: over == "channels" and smoothing > 0
    where: *softmax_slope
    reason: With multi_output, smooth_alpha has no effect.
    witness:
      dtype: float32
      shapes: {x: 1x2x2, label: 1x2}
      attrs: "over=channels,normalization=valid,smoothing=0.25"
      grad: write
  - id: softmax-output-preserve-shape-miscounts-batch
    calls: mx.nd.SoftmaxOutput
    kind: value
    when: over == "last" and normalization == "batch"
    where: *softmax_slope
    reason: With preserve_shape, 'batch' divides by the number of all labels, not by the batch size.
    witness: {dtype: float32, shapes: {x: 1x2x2, label: 1x2}, attrs: "over=last,normalization=batch", grad: write}
  - id: make-loss-miscounts-batch
    calls: mx.nd.MakeLoss
    kind: value
    when: normalization == "batch" and x.ndim != 2
    where: close(got, grad_scale / np.prod(x.shape[:-1]) + added_to)
    reason: >-
      'batch' divides by the product of all axes but the last. A vector of losses, one for each
      example, is thus not normalised at all.
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: "normalization=batch", grad: write}
  - id: make-loss-layer-rank-0-raises
    cause: rank-0-is-taken-for-an-unknown-shape
    minor: true
    calls: mx.nd.MakeLoss
    checks: gradient
    kind: raises
    when: x.ndim == 0
    message: inferring shapes failed|InferShape
    reason: Shape inference takes a loss of rank 0 for one of unknown shape. Reshape it to (1,).
    witness: {dtype: float32, inputs: {x: 1}}
  - id: kl-sparse-reg-cannot-be-called-on-arrays
    calls: mx.nd.IdentityAttachKLSparseReg
    modes: imperative
    checks: gradient
    kind: raises
    when: "True"
    message: Cannot find argument 'moving_avg'
    reason: >-
      The operator needs its running average as a second input, and the mx.nd function has no way
      to pass it. Only the symbol works.
    witness: {dtype: float32, inputs: {x: [[0.5]], average: [0.5], weights: [[1]]}}
  - id: kl-sparse-reg-backward-above-rank-2
    calls: mx.nd.IdentityAttachKLSparseReg
    modes: hybridized
    kind: raises
    when: x.ndim > 2
    message: "MapReduceKeepLowest"
    reason: The forward pass takes any rank, and the backward pass fails on all above 2.
    witness: {dtype: float32, inputs: {x: [[[0.5], [0.5]]], average: [0.5, 0.5], weights: [[[1], [1]]]}, grad: write}
  - id: ctc-loss-reads-only-float32
    calls: mx.nd.CTCLoss
    checks: gradient
    kind: raises
    when: T != "float32" or (U != "float32" and (use_steps or use_counts))
    message: data type do not match specified type
    reason: >-
      Type inference accepts any dtype, and the kernel then fails an internal check unless the data
      and the lengths are float32.
    witness: {dtype: float64+float32, inputs: {x: [[[0, 1]]], labels: [[1]], steps: [1], counts: [1]}}
  - id: ctc-loss-unalignable-gives-zero
    calls: mx.nd.CTCLoss
    kind: nonfinite
    where: (want == inf) & (got == 0)
    reason: A transcript that is too long for its sequence gets the loss 0, as if it were perfect.
    witness: {dtype: float32+float32, inputs: {x: [[[0, 1]], [[0, 1]]], labels: [[1, 1]], steps: [2], counts: [2]}}
  - id: ctc-loss-empty-batch-crashes
    calls: mx.nd.CTCLoss
    checks: gradient
    kind: crash
    when: x.shape[1] == 0
    reason: The kernel takes the longest of no lengths, and the process dies on an empty batch.
    witness: {dtype: float32+float32, shapes: {x: 4x0x3, labels: 0x3, steps: "0", counts: "0"}}
