# Recurrent layers. oneDNN takes float32, and MXNet's own CPU kernels take float64.
format: 1
anchors:
  - &onednn device == "cpu" and options.get("onednn") != "off"
  - &onednn_before_avx512 device == "cpu" and options.get("onednn") != "off" and (facts["avx512"] == "no" or version("<1.9"))
  - &onednn_avx512 device == "cpu" and options.get("onednn") != "off" and facts["avx512"] == "yes"
  - &onednn_off device == "cpu" and options.get("onednn") == "off"
issues:
  - id: rnn-onednn-disabled
    calls: &rnn mx.nd.RNN, mx.npx.rnn
    ops: rnn, rnn_sequence
    target: *onednn_off
    checks: forward, gradient
    kind: [raises, value, nonfinite, crash]
    when: dtype == "float32"
    arbitrary: The result is memory that nothing has written.
    message: data.size\(\) == num_
    reason: With MXNET_MKLDNN_ENABLED=0, a float32 RNN fails an internal check or returns uninitialised memory.
    witness: {dtype: float32, shapes: {x: 1x1x1, weights: 4, h: 1x1x1}, attrs: cell=tanh}

  - id: lstm-onednn-disabled
    cause: rnn-onednn-disabled
    calls: *rnn
    ops: lstm
    target: *onednn_off
    checks: forward, gradient
    kind: [raises, crash]
    when: dtype == "float32"
    message: data.size\(\) == num_
    reason: With MXNET_MKLDNN_ENABLED=0, a float32 LSTM fails an internal check.
    witness: {dtype: float32, shapes: {x: 1x1x1, weights: 16, h: 1x1x1, c: 1x1x1}}

  - id: rnn-empty-batch
    cause: onednn-refuses-empty-arrays
    calls: *rnn
    versions: ">=1.7"
    ops: rnn, rnn_sequence
    target: *onednn
    checks: forward, gradient
    kind: [raises, crash]
    when: dtype == "float32" and not x.size
    message: delay_alloc
    reason: With oneDNN, an empty batch fails an internal check, and the process may crash afterwards.
    witness: {dtype: float32, shapes: {x: 1x0x1, weights: 12, h: 1x0x1}, attrs: cell=gru}

  - id: lstm-empty-batch
    cause: onednn-refuses-empty-arrays
    calls: *rnn
    versions: ">=1.7"
    ops: lstm
    target: *onednn_before_avx512
    checks: forward, gradient
    kind: [raises, crash]
    when: dtype == "float32" and not x.size
    message: delay_alloc
    reason: With oneDNN, an empty batch fails an internal check, and the process may crash afterwards.
    witness: {dtype: float32, shapes: {x: 1x0x1, weights: 16, h: 1x0x1, c: 1x0x1}}

  - id: rnn-empty-batch-divides-by-zero
    cause: onednn-refuses-empty-arrays
    calls: *rnn
    versions: ">=1.9,<2"
    ops: rnn, rnn_sequence
    target: *onednn_avx512
    checks: forward, gradient
    kind: crash
    signal: SIGFPE
    when: dtype == "float32" and not x.size and cell != "gru"
    reason: With oneDNN's AVX-512 kernels, an empty batch kills the process.
    witness: {dtype: float32, shapes: {x: 1x0x1, weights: 4, h: 1x0x1}, attrs: cell=tanh}

  - id: lstm-empty-batch-divides-by-zero
    cause: onednn-refuses-empty-arrays
    calls: *rnn
    versions: ">=1.9,<2"
    ops: lstm
    target: *onednn_avx512
    checks: forward, gradient
    kind: crash
    signal: SIGFPE
    when: dtype == "float32" and not x.size
    reason: With oneDNN's AVX-512 kernels, an empty batch kills the process.
    witness: {dtype: float32, shapes: {x: 1x0x1, weights: 16, h: 1x0x1, c: 1x0x1}}

  - id: rnn-relu-drops-nan
    calls: *rnn
    ops: rnn
    kind: nonfinite
    when: cell == "relu"
    where: >-
      isnan(want) & (got >= 0) & (got <= 10 * (1 +
      np.nan_to_num(want_if(x=np.nan_to_num(x))).max(initial=0)))
    reason: The ReLU cell turns a NaN into 0 and carries on.
    witness: {dtype: float64, inputs: {x: [[[nan]]]}, shapes: {weights: 4, h: 1x1x1}, attrs: cell=relu}

  - id: rnn-relu-in-float32
    cause: activations-compute-in-float32
    minor: true
    calls: *rnn
    ops: rnn, rnn_sequence
    device: cpu
    checks: forward, gradient
    kind: value
    when: cell == "relu" and dtype == "float64"
    where: abs(got - want) < 1e-6 * (1 + np.nanmax(abs(want)))
    reason: The ReLU cell rounds float64 states to float32.
    witness: {dtype: float64, inputs: {x: [[[0.1]]]}, shapes: {weights: 4, h: 1x1x1}, attrs: cell=relu}

  - id: rnn-inner-layers-weight-gradient
    calls: *rnn
    ops: rnn, rnn_sequence
    device: cpu
    kind: value
    when: dtype == "float64" and cell in ("relu", "tanh") and len(h) > 2 * (1 + bidirectional)
    where: >-
      output == "grad_weights" and abs(got - want) <= 2 * (abs(want).max() +
      abs(cotangents[0]).max())
    reason: With three layers or more, the input weights of the inner ones get wrong gradients.
    witness: {dtype: float64, inputs: {x: [[[1]]], weights: [0.5, -0.25, 0.75]}, shapes: {weights: 12, h: 3x1x1}, attrs: cell=tanh, grad: write}

  - id: rnn-frozen-weights-spoil-data-gradient
    calls: *rnn
    ops: rnn, rnn_sequence
    device: cpu
    kind: [value, nonfinite]
    when: dtype == "float64" and cell != "lstm" and grad == ["write", "null"]
    where: >-
      output == "grad_x" and abs(got - want) <= 2 * (abs(want).max() + abs(cotangents[0]).max())
    reason: When the parameters and the state have grad_req='null', the data's gradient is wrong.
    witness: {dtype: float64, inputs: {weights: [0.5]}, shapes: {x: 2x1x1, weights: 4, h: 1x1x1}, attrs: cell=tanh, grad: write+null}

  - id: rnn-no-data-gradient-spoils-lower-layers
    calls: *rnn
    ops: rnn, rnn_sequence
    device: cpu
    kind: [value, nonfinite]
    when: dtype == "float64" and grad[0] == "null" and len(h) > 1 + bidirectional
    where: output != "grad_x"
    arbitrary: The lower layers read their cotangent from memory that nothing has written.
    reason: When the data has grad_req='null', as is usual, nothing flows back between layers, and all but the last get wrong gradients.
    witness: {dtype: float64, inputs: {weights: [0.5]}, shapes: {x: 2x1x1, weights: 8, h: 2x1x1}, attrs: cell=tanh, grad: null+write}

  - id: lstm-no-data-gradient-spoils-lower-layers
    cause: rnn-no-data-gradient-spoils-lower-layers
    calls: *rnn
    ops: lstm
    device: cpu
    kind: [value, nonfinite]
    when: dtype == "float64" and grad[0] == "null" and len(h) > 1 + bidirectional
    where: output != "grad_x"
    arbitrary: The lower layers read their cotangent from memory that nothing has written.
    reason: When the data has grad_req='null', as is usual, nothing flows back between layers, and all but the last get wrong gradients.
    witness: {dtype: float64, inputs: {weights: [0.5]}, shapes: {x: 2x1x1, weights: 32, h: 2x1x1, c: 2x1x1}, grad: null+write}

  - id: lstm-projection-without-states-crashes
    calls: *rnn
    versions: ">=1.7"
    ops: rnn_sequence
    device: cpu
    kind: crash
    when: c is not None and c.shape != h.shape
    reason: An LSTM with `projection_size` kills the process unless `state_outputs` is set.
    witness: {dtype: float64, shapes: {x: 1x1x1, weights: 34, h: 1x1x1, c: 1x1x2}, attrs: cell=lstm}
