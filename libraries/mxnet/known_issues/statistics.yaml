format: 1

issues:
  - id: var-gradient-is-zero
    cause: gradient-is-silently-zero
    calls: mx.np.var, mx.np.std
    ops: var, std
    kind: value
    when: grad != ["null"]
    where: got == added_to
    reason: No gradient flows through var and std, without any error. mx.nd.moments has one.
    witness: {dtype: float32, inputs: {x: [1, 2, 4]}, grad: write}

  - id: statistics-of-integers-stay-integers
    cause: statistics-stay-in-the-input-dtype
    calls: mx.np.var, mx.np.std, mx.np.average
    ops: var, std, average
    versions: ">=1.7"
    kind: dtype, value, nonfinite
    when: dtype in integers
    where: (abs(got - want) < 2 + 1e-6 * abs(want)) | (~isfinite(want) & (got == 0))
    reason: >-
      Integer input is computed on and returned in its own dtype, truncated and overflowing,
      though the docstring promises float32. Cast it first.
    witness: {dtype: int32, inputs: {x: [1, 2]}}

  - id: statistics-of-integers-overflow
    cause: statistics-stay-in-the-input-dtype
    calls: mx.np.var, mx.np.std, mx.np.average
    ops: var, std, average
    versions: '>=1.7'
    kind: value, nonfinite
    when: >-
      dtype in integers and x.size * (2 * max(abs(one.astype(float)).max(initial=1) for one in
      inputs)) ** 2 > np.iinfo(dtype).max
    arbitrary: >-
      Sums, squares and the count each overflow in the integer dtype, partly by undefined behaviour.
    reason: >-
      Integer input is computed on in its own dtype, where sums and squares overflow. Cast it first.
    witness: {dtype: int8, inputs: {x: [100, 120, 20]}}

  - id: var-dtype-does-not-widen-the-deviations
    cause: statistics-stay-in-the-input-dtype
    calls: mx.np.var
    ops: var_as
    kind: value
    when: T != U
    where: >-
      abs(got - want) <= bound + (1 + 1e-6 * want if T in integers else 4 * (step :=
      float(np.finfo(T).eps)) * want + np.finfo(T).tiny + (step * abs(x.astype(float)).max()) ** 2)
    reason: The deviations and their squares are stored in the input's dtype, whatever `dtype` is.
    witness: {dtype: int32+float32, inputs: {x: [1, 2]}}

  - id: var-dtype-squares-overflow
    cause: statistics-stay-in-the-input-dtype
    calls: mx.np.var
    ops: var_as
    kind: value
    when: >-
      T != U and T in integers and (T == "uint8" or max( (2 * abs(x.astype(float)).max(initial=1))
      ** 2, x.size) > np.iinfo(T).max)
    arbitrary: >-
      Squares and the count each overflow in the integer dtype, partly by undefined behaviour.
    reason: >-
      The squared deviations and their count are stored in the input's integer dtype, and overflow
      there.
    witness: {dtype: int8+float32, inputs: {x: [100, 0]}}

  - id: statistics-of-bool-raise
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.var, mx.np.std, mx.np.average
    ops: var, std, var_as, average
    versions: ">=1.7,<2"
    kind: raises
    when: dtype == "bool"
    message: Unknown type enum 7
    reason: Unlike sum and mean, these fail an internal type switch on bool input.
    witness: {dtype: bool+float32, inputs: {x: [true, false]}}

  - id: var-of-integers-divides-by-zero
    cause: statistics-stay-in-the-input-dtype
    calls: mx.np.var, mx.np.std
    ops: var, std
    versions: "<2"
    kind: crash
    signal: SIGFPE
    when: >-
      dtype in integers
      and not all((np.ones(x.shape, int).sum(axis) - n).astype(dtype).all() for n in (0, ddof))
    reason: >-
      For integer input the divisor has that dtype too, so the process dies on an empty array, and
      on any multiple of 256 in int8 and uint8.
    witness: {dtype: uint8, shapes: {x: 256}}

  - id: variance-with-empty-result-raises
    cause: reduction-with-empty-result-raises
    calls: mx.np.var, mx.np.std, mx.nd.moments
    ops: var, std, moments
    checks: gradient
    kind: raises, crash
    when: x.size == 0 and axis is not None
    message: Shape size mismatch|SIGFPE
    reason: When the result is empty, an internal shape check fails or the process dies.
    witness: {dtype: float32, shapes: {x: 0x3}, attrs: "axis=1"}

  - id: moments-gradient-add-scales-the-buffer
    cause: grad-req-add-scales-the-buffer
    calls: mx.nd.moments
    ops: moments
    kind: value
    when: grad == ["add"]
    where: close(got, want - buffer + buffer * cotangents[0].size / x.size)
    reason: With grad_req="add", what the buffer held is divided by the count as well.
    witness: {dtype: float32, inputs: {x: [1, 2]}, grad: add}

  - id: average-of-nothing-crashes
    calls: mx.np.average
    ops: average, average_and_weight
    checks: gradient
    versions: ">=1.7,<2"
    kind: crash
    signal: SIGFPE
    when: x.size == 0 and weights is None
    reason: >-
      Without weights, the count is an integer division by the result's size, and for integer
      input the sum is divided by the count. Either may be zero.
    witness: {dtype: float32, shapes: {x: 0x3}, attrs: "axis=1"}

  - id: weighted-average-with-empty-result-raises
    cause: reduction-with-empty-result-raises
    minor: true
    calls: mx.np.average
    ops: average, average_and_weight
    checks: gradient
    versions: ">=1.7"
    kind: raises
    when: x.size == 0 and weights is not None
    message: Shape size mismatch
    reason: When the result is empty, an internal shape check fails.
    witness: {dtype: float32, shapes: {x: 0x3, weights: 3}, attrs: "axis=1"}

  - id: average-total-weight-is-not-broadcast
    minor: true
    calls: mx.np.average
    ops: average_and_weight
    versions: ">=1.7"
    kind: shape
    when: isinstance(axis, (int, tuple)) and (weights is None or weights.ndim < x.ndim)
    reason: Without weights or with 1-D ones, their sum is a scalar instead of the result's shape.
    witness: {dtype: float32, inputs: {x: [[1, 2], [3, 4]]}, attrs: "axis=0"}

  - id: weighted-average-gradient-rank-0-unwritten
    calls: mx.np.average
    ops: average
    versions: ">=1.7"
    kind: value
    when: x.ndim == 0 and weights is not None
    where: got == buffer
    reason: For inputs of rank 0, the backward pass writes no gradient.
    witness: {dtype: float32, inputs: {x: 2, weights: 3}, grad: write}

  - id: weighted-average-gradient-rank-6-raises
    cause: more-than-five-axes-are-refused
    minor: true
    calls: mx.np.average
    ops: average
    versions: ">=1.7"
    kind: raises
    when: x.ndim > 5 and weights is not None
    message: ndim=\d+ ?too large
    reason: The backward pass fails an internal check on more than five dimensions.
    witness: {dtype: float32, shapes: {x: 1x1x1x1x1x2, weights: 1x1x1x1x1x2}, grad: write}

  - id: histogram-integer-edges
    calls: mx.np.histogram
    ops: histogram
    modes: imperative
    versions: "<2"
    kind: dtype, value
    when: dtype in integers
    where: >-
      (low % 1 or (high - low) % bins or (low < 0 and dtype == "uint8")) != 0 and (got ==
      want.astype(int).astype(dtype) if output == "edges" else (got >= 0) & (got.sum() <= x.size))
    reason: >-
      For integer input the edges are truncated to that dtype, and values are then counted in the
      wrong bins. Cast the input to a float first.
    witness: {dtype: int32, inputs: {x: [1, 2, 3]}, attrs: "bins=4,low=1,high=3"}

  - id: histogram-cannot-be-hybridized
    cause: no-gradient-is-registered
    calls: mx.np.histogram
    ops: histogram
    modes: hybridized
    versions: "<2"
    kind: raises
    when: &hybridized mode == "hybridized"
    message: _histogram is non-differentiable
    reason: &no_gradient It has no gradient, not even zero, so a block that returns it cannot be hybridized.
    witness: {dtype: float32, inputs: {x: [1]}, attrs: "bins=2,low=0,high=2"}

  - id: histogram-by-edges-cannot-be-hybridized
    cause: no-gradient-is-registered
    calls: mx.np.histogram
    ops: histogram_by_edges
    modes: hybridized
    versions: "<2"
    kind: raises
    when: *hybridized
    message: _histogram is non-differentiable
    reason: *no_gradient
    witness: {dtype: float32, inputs: {x: [1], edges: [0, 2]}}

  - id: bincount-counts-in-the-input-dtype
    calls: mx.np.bincount
    ops: bincount
    versions: ">=1.7"
    kind: dtype, value
    when: dtype != "int64"
    where: (want > np.iinfo(dtype).max) & (got == want.astype(dtype))
    reason: The counts have the input's dtype, so in int8 and uint8 they wrap around.
    witness: {dtype: int8, inputs: {x: [0]}, shapes: {x: 128}}

  - id: bincount-weights-gradient-is-zero
    cause: gradient-is-silently-zero
    calls: mx.np.bincount
    ops: weighted_bincount
    versions: ">=1.7"
    kind: value
    when: grad != ["null"]
    where: got == added_to
    reason: No gradient flows to the weights, without any error.
    witness: {dtype: int32+float32, inputs: {x: [0, 1], weights: [1, 2]}, grad: write}
