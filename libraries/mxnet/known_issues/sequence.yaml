format: 1
issues:
  - id: sequence-last-backward-without-lengths
    calls: mx.nd.SequenceLast
    kind: [crash, value, nonfinite]
    when: lengths is None
    arbitrary: The gradient goes to places that are read from scratch memory.
    reason: >-
      Without sequence_length, the backward pass takes its indices from scratch memory that nothing
      has written. It crashes, or loses the gradient. Pass the lengths even if all are full.
    witness: {dtype: float32+int32, shapes: {x: 2x300}, grad: write}
  - id: sequence-empty-batch-crashes
    versions: "<2"
    calls: mx.nd.SequenceLast, mx.nd.SequenceMask, mx.npx.sequence_mask, mx.nd.SequenceReverse
    checks: forward, gradient
    kind: crash
    signal: SIGFPE
    when: 0 in x.shape[:2] or (op == "sequence_last" and x.size == 0)
    reason: With no sequences or no steps, the kernel divides by zero and the process dies.
    witness: {dtype: float32+int32, shapes: {x: 2x0x3}}
  - id: sequence-mask-value-is-float32
    cause: float32-constant-in-float64
    minor: true
    calls: mx.nd.SequenceMask, mx.npx.sequence_mask
    kind: value
    when: dtype == "float64"
    where: (want == value) & (got == float(np.float32(value)))
    reason: The mask value is rounded to float32, even for float64 data.
    witness: {dtype: float64+int32, inputs: {x: [[[1]], [[2]]], lengths: [1]}, attrs: "value=0.1"}
