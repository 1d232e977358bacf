# Invalid calls that MXNet answers, or dies of, where it should raise.
format: 1

issues:
  - &unchecked
    id: batch-norm-takes-parameters-of-any-length
    cause: shapes-are-not-checked
    calls: mx.nd.BatchNorm, mx.npx.batch_norm
    ops: batch_norm
    kind: accepted, crash, timeout  # a process whose heap is damaged may hang as it dies
    when: (form or "").startswith(("short_", "long_"))
    reason: It does not compare the lengths of its parameters with the channels, and reads past short ones.
    witness: {dtype: float32+float32, inputs: {x: [[1, 2, 3], [4, 6, 9]], gamma: [1, 1, 1], beta: [0, 0, 0], mean: [0, 0, 0], variance: [1, 1, 1]}, form: long_gamma_0}

  - <<: *unchecked
    id: batch-norm-takes-statistics-of-any-length
    ops: batch_norm_statistics
    reason: It does not compare the lengths of its moving statistics with the channels, and writes past short ones.
    witness: {dtype: float32+float32, inputs: {x: [[1, 2, 3], [4, 6, 9]], mean: [0, 0, 0], variance: [1, 1, 1]}, attrs: momentum=0.875, form: short_x_1}

  - <<: *unchecked
    id: reshape-takes-another-size
    calls: mx.nd.Reshape
    ops: reshape
    reason: It does not compare the number of elements with that of the new shape.
    witness: {dtype: float32, shapes: {x: 3x5}, attrs: "shape=(5,3)", form: long_x_0}

  - <<: *unchecked
    id: correlation-takes-images-of-two-shapes
    calls: mx.nd.Correlation
    ops: patch_correlation
    reason: It takes all sizes from the first image, and so writes past its copy of a larger second one.
    witness: {dtype: float32, shapes: {a: 2x4x5x7, b: 2x4x5x7}, attrs: reach=0, form: short_b_2}

  - <<: *unchecked
    id: insert-takes-values-of-any-length
    calls: mx.np.insert
    ops: insert
    modes: imperative
    reason: It does not check that the values can be broadcast to the slice that they fill.
    witness: {dtype: float32+float32, shapes: {x: 3x5, values: 5}, attrs: "at=1,axis=0", form: long_values_0}

  - <<: *unchecked
    id: insert-indexed-takes-values-of-any-length
    calls: mx.np.insert
    ops: insert_indexed
    modes: imperative
    reason: It does not check that the values can be broadcast to the slices that they fill.
    witness: {dtype: float32+int64, inputs: {at: 1}, shapes: {x: 3x5, values: 5}, attrs: axis=0, form: short_x_1}

  - id: split-in-a-graph-gives-unequal-parts
    cause: split-gives-unequal-parts
    minor: true
    calls: mx.np.split
    ops: split
    modes: hybridized
    kind: accepted
    when: (form or "").startswith(("short_", "long_"))
    reason: An axis that the number of parts does not divide is split all the same.
    witness: {dtype: float32, shapes: {x: 6}, form: long_x_0}

  - id: vsplit-in-a-graph-gives-unequal-parts
    cause: split-gives-unequal-parts
    minor: true
    calls: mx.np.vsplit
    modes: hybridized
    kind: accepted
    when: (form or "").startswith(("short_", "long_")) and type(at) is int
    reason: An axis that the number of parts does not divide is split all the same.
    witness: {dtype: float32, shapes: {x: 3x3x3}, attrs: at=3, form: long_x_0}

  - id: hsplit-gives-unequal-parts
    cause: split-gives-unequal-parts
    minor: true
    calls: mx.np.hsplit
    kind: accepted
    when: (form or "").startswith(("short_", "long_")) and type(at) is int
    reason: An axis that the number of parts does not divide is split all the same.
    witness: {dtype: float32, shapes: {x: 6}, attrs: at=3, form: long_x_0}

  - id: moveaxis-takes-an-axis-before-the-first
    cause: axes-are-not-checked
    calls: mx.np.moveaxis
    kind: accepted, crash
    when: form in ("low_source", "low_destination")
    reason: It checks only an axis's upper limit, and indexes the shape with a negative one.
    witness: {dtype: float32, shapes: {x: 3x5}, attrs: "source=0,destination=-1", form: low_source}

  - id: tensorsolve-takes-any-axes
    cause: axes-are-not-checked
    calls: mx.np.linalg.tensorsolve
    kind: accepted, crash, timeout
    when: form in ("low_axes", "high_axes")
    reason: An axis that is out of range is ignored, or written to.
    witness: {dtype: float32, inputs: {a: [[[2]]], b: [1]}, attrs: "axes=(0,)", form: high_axes}

  - id: norm-takes-an-axis-before-the-first
    cause: axes-are-not-checked
    calls: mx.np.linalg.norm
    ops: linalg_norm
    kind: accepted, crash
    when: form == "low_axis"
    reason: It checks only an axis's upper limit.
    witness: {dtype: float32, shapes: {x: 4x2}, attrs: axis=-1, form: low_axis}

  - id: lcm-of-the-least-integer-crashes
    calls: mx.np.lcm
    ops: lcm
    kind: crash
    signal: SIGFPE
    when: dtype in ("int32", "int64") and any((one == np.iinfo(dtype).min).any() for one in inputs)
    reason: The least integer stays negative when its sign is dropped, and a remainder by -1 then traps.
    witness: {dtype: int32, inputs: {x: [-2147483648], y: [2147483647]}, form: extremes}

  - id: graph-with-shapes-that-do-not-fit-crashes
    cause: shapes-are-not-checked
    calls: composed.fused_relu_grad_bn_update_grad
    modes: hybridized
    kind: crash
    signal: SIGFPE
    when: (form or "").startswith(("short_", "long_"))
    reason: A graph in which `where` gets a condition of another shape divides by zero. The same calls raise one by one.
    witness: {dtype: float16, shapes: {dy: 2x3x5x7, y: 2x3x5x7, x: 2x3x5x7, total: 7}, form: long_y_3}
