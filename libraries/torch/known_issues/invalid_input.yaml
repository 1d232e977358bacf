# Calls that should raise, and integers at the ends of their range.
format: 1
issues:
  - id: flash-attention-takes-keys-and-values-of-two-lengths
    calls: sdpa.flash
    device: cpu
    kind: accepted
    when: form in ("short_k_2", "long_k_2", "short_v_2", "long_v_2")
    reason: >-
      The CPU's kernel takes the length of the values for that of the keys, and so reads past shorter
      keys. The math backend raises.
      Reported as pytorch/pytorch#193728.
    witness: {dtype: float32+bool, shapes: {q: 1x1x3x8, k: 1x1x5x8, v: 1x1x5x8}, form: long_k_2}

  - id: ctc-loss-takes-labels-out-of-range
    calls: F.ctc_loss
    kind: accepted
    when: form in ("past_labels", "before_labels", "short_x_2")
    reason: It does not check that a label is a class, and reads the scores of another place.
    witness:
      dtype: float32+int32
      inputs: {labels: [[1], [1]], steps: [2, 2], counts: [1, 1]}
      shapes: {x: 2x2x3}
      form: before_labels

  - id: chunked-cross-entropy-takes-more-labels-than-rows
    calls: F.linear_cross_entropy.chunked
    kind: accepted
    when: form in ("short_x_0", "long_label_0")
    reason: It cuts the labels by the rows of the input, and never sees those that are left over.
    witness: {dtype: float32+int64, inputs: {label: [0, 1]}, shapes: {x: 2x4, w: 3x4}, form: long_label_0}

  - id: lcm-of-the-least-integer-crashes
    calls: torch.lcm
    device: cpu
    kind: crash
    signal: SIGFPE
    when: >-
      dtype in ("int32", "int64") and U in (None, "int32", "int64")
      and any((one == np.iinfo(one.dtype).min).any() for one in inputs)
    reason: The least integer has no absolute value, so Euclid's steps may divide it by -1.
    witness: {dtype: int32+int32, inputs: {x: [-2147483648], y: [26213]}, form: extremes}

  - id: truncating-division-of-the-least-integer-crashes
    calls: torch.div
    ops: trunc_divide
    device: cpu
    kind: crash
    signal: SIGFPE
    when: dtype in ("int32", "int64") and ((x == np.iinfo(dtype).min) & (y == -1)).any()
    reason: The quotient overflows, and x86 traps on it. Division with `floor` guards against that.
    witness: {dtype: int32, inputs: {x: [-2147483648], y: [-1]}, form: extremes}

  - &cotangent
    id: adaptive-avg-pool-backward-takes-any-cotangent
    cause: backward-operators-take-a-cotangent-that-does-not-fit
    calls: aten._adaptive_avg_poolNd_backward
    modes: default
    device: cpu
    kind: accepted, crash, timeout
    when: form and form[-1] in "01"
    reason: >-
      Called directly, it does not compare the cotangent's shape with the result's. So it reads past a smaller one,
      and may write past the gradient for a larger one. With its heap damaged, the process then dies or hangs.
    witness: {dtype: float32, shapes: {x: 2x4x5x7}, attrs: "size=(1,1)", grad: write, form: shrunk_out_1}
  - <<: *cotangent
    id: avg-pool-backward-takes-any-batch
    calls: aten.avg_poolNd_backward
    when: form and form[-1] == "0"
    witness: {dtype: float32, shapes: {x: 3x4x5x7}, attrs: "kernel=(3,3)", grad: write, form: shrunk_out_0}
  - <<: *cotangent
    id: max-pool-backward-of-volumes-takes-any-batch
    calls: aten.max_poolNd_with_indices_backward
    when: form and form[-1] == "0" and x.ndim == 5
    witness: {dtype: float32, shapes: {x: 3x2x4x5x6}, attrs: "kernel=(3,3,3)", grad: write, form: shrunk_out_0}
  - <<: *cotangent
    id: pad-backward-takes-any-batch-and-channels
    calls: aten.padNd_backward
    witness: {dtype: float32, shapes: {x: 2x3x4x5}, attrs: "fill=edge,width=((1,2),(2,0))", grad: write, form: shrunk_out_1}
  - <<: *cotangent
    id: grid-sampler-backward-takes-any-cotangent
    calls: aten.grid_sampler_backward
    when: form is not None
    witness: {dtype: float32, shapes: {x: 2x4x5x7, grid: 2x2x3x4}, grad: write, form: grown_out_1}
  - <<: *cotangent
    id: layer-norm-backward-takes-any-cotangent
    calls: aten.native_layer_norm_backward
    when: form is not None
    witness: {dtype: float32, shapes: {x: 7, gamma: 7, beta: 7}, attrs: axis=-1, grad: write, form: grown_out_0}
  - <<: *cotangent
    id: log-softmax-backward-takes-any-cotangent
    calls: aten._log_softmax_backward_data
    when: form is not None
    witness: {dtype: float32, shapes: {x: 7}, grad: write, form: shrunk_out_0}
