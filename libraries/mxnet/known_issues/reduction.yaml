format: 1

anchors:
  - &highest_129th [
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    1]
  - &lowest_129th [
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    -1]

issues:
  - id: compensated-sum-of-infinity-gives-nan
    calls: mx.np.sum, mx.np.mean, mx.nd.nansum, mx.nd.moments, mx.np.average
    ops: sum, mean, nansum, moments, average
    versions: ">=1.7,<2"
    kind: nonfinite
    when: isinf(x).any()
    where: isinf(want) & isnan(got)
    reason: A sum with an infinite term is NaN, unless that term comes last.
    witness: {dtype: float32, inputs: {x: [inf, 1, 1]}}

  - id: norm-of-infinity-gives-nan
    cause: compensated-sum-of-infinity-gives-nan
    calls: mx.nd.norm
    ops: lp_norm
    kind: nonfinite
    when: isinf(x).any()
    where: isinf(want) & isnan(got)
    reason: The L1 or L2 norm of values that include an infinity can be NaN.
    witness: {dtype: float32, inputs: {x: [inf, inf]}}

  - id: norm-float16-sum-stalls
    cause: norm-accumulates-in-float16
    calls: mx.nd.norm
    ops: lp_norm
    versions: "<2"
    kind: value
    when: dtype == "float16" and order == 2 and x.size > 1000
    where: >-
      ((count := x.size // want.size) > 1000) & (got <= 1.5 * want) & (got >= want / (1 + count /
      1024) ** 0.5)
    reason: >-
      The squares are added up one by one in float16, so the total stops growing and a long
      vector's L2 norm is far off. Cast to float32 first.
    witness: {dtype: float16, inputs: {x: [1]}, shapes: {x: 4097}}

  - id: norm-out-dtype-raises
    minor: true
    calls: mx.nd.norm
    ops: lp_norm_as
    checks: gradient
    kind: raises
    when: T != U
    message: data type do not match specified type
    reason: An `out_dtype` other than the input's fails an internal type check.
    witness: {dtype: float16+float32, inputs: {x: [3, 4]}}

  - id: reduction-over-alternating-axes-raises
    cause: more-than-five-axes-are-refused
    minor: true
    calls: mx.nd.prod, mx.np.prod, mx.np.product, mx.nd.nansum, mx.np.sum, mx.np.mean, mx.np.var, mx.nd.moments
    ops: prod, nansum, sum_as, mean_as, var, moments
    checks: gradient
    versions: ">=1.7"
    kind: raises
    when: x.ndim > 5 and isinstance(axis, tuple) and len(axis) > 2
    message: Too many reduction axes
    reason: >-
      Reductions handle five runs of reduced and kept axes at most. Transpose the reduced axes
      together first.
    witness: {dtype: float32+float32, shapes: {x: 2x2x2x2x2x2}, attrs: "axis=(0,2,4)"}

  - id: reduction-with-empty-result-raises
    minor: true
    calls: >-
      mx.nd.sum, mx.np.sum, mx.nd.mean, mx.np.mean, mx.nd.nansum, mx.nd.prod, mx.np.prod,
      mx.np.product, mx.nd.nanprod, mx.nd.norm, mx.np.var, composed.mean_square
    ops: >-
      sum, sum_as, sum_except, mean, mean_as, mean_except, mean_square, nansum, prod, prod_as,
      prod_except, nanprod, lp_norm, lp_norm_as, var_as
    checks: gradient
    versions: ">=1.7,<2"
    kind: raises
    when: &along_axes_of_nothing x.size == 0 and axis is not None
    message: Shape size mismatch
    reason: &empty_result A reduction whose result has no elements fails an internal shape check.
    witness: {dtype: float32+float32, shapes: {x: 0x3x0}, attrs: "axis=(0,1)"}

  - id: bool-reduction-with-empty-result-raises
    cause: reduction-with-empty-result-raises
    minor: true
    calls: mx.np.sum, mx.np.mean
    ops: count_true, integer_mean
    versions: "<2"
    kind: raises
    when: *along_axes_of_nothing
    message: Shape size mismatch
    reason: *empty_result
    witness: {dtype: bool, shapes: {x: 0x3}, attrs: "axis=1"}

  - id: np-max-gradient-of-empty-result-raises
    cause: reduction-with-empty-result-raises
    minor: true
    calls: mx.np.max, mx.np.amax, mx.np.min, mx.np.amin
    ops: max, min
    versions: ">=1.7"
    kind: raises
    when: *along_axes_of_nothing
    message: new and old shape do not match
    reason: When the result has no elements, the backward pass fails an internal shape check.
    witness: {dtype: float32, shapes: {x: 0x3}, attrs: "axis=1", grad: write}

  - id: mean-rounds-its-count-to-float16
    calls: mx.nd.mean, mx.np.mean
    ops: mean
    kind: value
    when: dtype == "float16" and x.size > 2048
    where: >-
      abs(got - want * (x.size // want.size) / np.float16(x.size // want.size)) <= abs(want) / 2048
    reason: >-
      The count is rounded to float16 before the division. Past 2,048 elements the mean can be a
      unit off in its last place, and past 65,504 it is 0.
    witness: {dtype: float16, inputs: {x: [0.5]}, shapes: {x: 70000}}

  - id: mean-gradient-of-empty-result-crashes
    calls: mx.nd.mean, mx.np.mean, composed.mean_square
    ops: mean, mean_as, mean_square
    versions: ">=1.8,<2"
    kind: crash
    signal: SIGFPE
    when: *along_axes_of_nothing
    reason: &divides The backward pass divides by the size of the result, and dies if that is zero.
    witness: {dtype: float32+float32, shapes: {x: 0x3}, attrs: "axis=1", grad: write}

  - id: mean-exclude-gradient-of-empty-result-crashes
    cause: mean-gradient-of-empty-result-crashes
    calls: mx.nd.mean
    ops: mean_except
    versions: ">=1.8,<2"
    kind: crash
    signal: SIGFPE
    when: x.size == 0 and axis != ()
    reason: *divides
    witness: {dtype: float32, shapes: {x: 0x3}, attrs: "axis=0", grad: write}

  - id: np-sum-of-int64-as-float-wraps
    calls: mx.np.sum, mx.np.mean
    ops: sum_as, mean_as
    kind: value
    when: T == "int64" and U in floats
    where: >-
      (abs(x.astype(float).sum(axis, keepdims=keepdims)) >= 2.0**63) & close(got, x.sum(axis,
      keepdims=keepdims) / (x.size // want.size if op == "mean_as" else 1), ulps=2)
    reason: The accumulator is int64 even if `dtype` is a float, so a large sum wraps around.
    witness: {dtype: int64+float64, inputs: {x: [4611686018427387904]}, shapes: {x: 3}}

  - id: np-float16-as-float64-accumulates-in-float32
    calls: mx.np.sum, mx.np.mean, mx.np.prod
    ops: sum_as, mean_as, prod_as
    kind: value
    when: (T, U) == ("float16", "float64")
    where: abs(got - want) < 1e-4 * (1 + abs(want))
    reason: The accumulator is float32, though the docstring says that it is `dtype`.
    witness: {dtype: float16+float64, inputs: {x: [1000.5, 0.0001001, 3.003]}}

  - id: mean-gradient-add-scales-the-buffer
    cause: grad-req-add-scales-the-buffer
    calls: mx.nd.mean, mx.np.mean
    ops: mean, mean_as, mean_except
    kind: value
    when: grad == ["add"] and x.size > 1
    where: close(got, want - buffer + buffer * cotangents[0].size / x.size)
    reason: With grad_req="add", what the buffer held is divided by the count as well.
    witness: {dtype: float32+float32, inputs: {x: [1, 2]}, grad: add}

  - id: np-mean-of-nothing-gives-zero
    calls: mx.np.mean
    ops: mean_as, integer_mean
    versions: "<2"
    kind: nonfinite
    when: x.size == 0
    where: isnan(want) & (got == 0)
    reason: The mean of no elements is 0, where NumPy's and the legacy operator's is NaN.
    witness: {dtype: int32+float32, shapes: {x: 0}}

  - id: np-prod-of-nothing-gives-zero
    calls: mx.np.prod, mx.np.product
    ops: prod, prod_as
    versions: ">=1.7,<2"
    kind: value
    when: x.size == 0
    where: got == 0
    reason: The product of no elements is 0 instead of 1.
    witness: {dtype: float32+float32, shapes: {x: 0}}

  - id: prod-gradient-at-zero-gives-nan
    calls: mx.nd.prod, mx.np.prod, mx.np.product, mx.nd.nanprod
    ops: prod, prod_except, nanprod
    versions: ">=1.7"
    kind: nonfinite
    when: (x == 0).any()
    where: (x == 0) & isnan(got)
    reason: The gradient is the product divided by each factor, so it is NaN at a factor of zero.
    witness: {dtype: float32, inputs: {x: [0, 2]}, grad: write}

  - id: narrow-integer-total-is-not-widened
    calls: mx.np.prod, mx.np.cumsum, mx.nd.cumsum
    ops: prod, cumsum
    kind: dtype
    when: dtype in ("int8", "uint8", "int32")
    reason: >-
      The result keeps a narrow integer dtype, and so can overflow, though the docstring promises
      the platform's integer. Pass `dtype`.
    witness: {dtype: int8, inputs: {x: [2, 3]}}

  - id: argmax-index-in-the-input-dtype
    cause: index-in-the-input-dtype
    calls: mx.nd.argmax, mx.np.argmax
    ops: argmax
    versions: ">=1.7,<2"
    kind: value
    when: &narrow dtype in ("int8", "uint8", "float16")
    where: &wrapped got == want.astype(dtype)
    reason: &index_lost >-
      The index passes through the input's dtype, so it wraps around in int8 and uint8, and is
      rounded above 2,048 in float16. Cast the input to float32 first.
    witness: {dtype: int8, inputs: {x: *highest_129th}, attrs: "axis=0"}

  - id: legacy-argmax-index-in-the-input-dtype
    cause: index-in-the-input-dtype
    calls: mx.nd.argmax
    ops: argmax
    versions: ">=2.0.0a0"
    kind: value
    when: *narrow
    where: *wrapped
    reason: *index_lost
    witness: {dtype: int8, inputs: {x: *highest_129th}, attrs: "axis=0"}

  - id: argmin-index-in-the-input-dtype
    cause: index-in-the-input-dtype
    calls: mx.nd.argmin, mx.np.argmin
    ops: argmin
    versions: ">=1.7,<2"
    kind: value
    when: *narrow
    where: *wrapped
    reason: *index_lost
    witness: {dtype: int8, inputs: {x: *lowest_129th}, attrs: "axis=0"}

  - id: flat-argmax-index-in-the-input-dtype
    cause: index-in-the-input-dtype
    calls: mx.np.argmax, mx.nd.argmax_channel
    ops: flat_argmax, row_argmax
    versions: ">=1.7,<2"
    kind: value
    when: *narrow
    where: *wrapped
    reason: *index_lost
    witness: {dtype: int8, inputs: {x: *highest_129th}, shapes: {x: 1x129}}

  - id: flat-argmin-index-in-the-input-dtype
    cause: index-in-the-input-dtype
    calls: mx.np.argmin
    ops: flat_argmin
    versions: ">=1.7,<2"
    kind: value
    when: *narrow
    where: *wrapped
    reason: *index_lost
    witness: {dtype: int8, inputs: {x: *lowest_129th}}

  - id: all-finite-float64-beyond-float32
    minor: true
    calls: mx.nd.all_finite
    ops: all_finite
    kind: value
    when: dtype == "float64" and isinf(x.astype("float32")).any()
    where: got == 0
    reason: &cast_first Values are cast to float32 first, so a float64 above 3.4e38 counts as infinite.
    witness: {dtype: float64, inputs: {x: [1.0e+39]}}

  - id: multi-all-finite-float64-beyond-float32
    cause: all-finite-float64-beyond-float32
    minor: true
    calls: mx.nd.multi_all_finite
    ops: multi_all_finite
    kind: value
    when: dtype == "float64" and any(isinf(x.astype("float32")).any() for x in xs)
    where: got == 0
    reason: *cast_first
    witness: {dtype: float64, inputs: {xs: [[1.0e+39]]}}

  - id: multi-sum-sq-rank-0-raises
    cause: rank-0-is-taken-for-an-unknown-shape
    minor: true
    calls: mx.nd.multi_sum_sq
    ops: multi_sum_sq
    modes: imperative
    kind: raises
    when: any(x.ndim == 0 for x in xs)
    message: inferring shapes failed
    reason: An input of rank 0 is taken for one of unknown shape.
    witness: {dtype: float32, inputs: {xs: [2]}}

  - id: cumsum-negative-axis-raises
    cause: negative-axes-are-refused
    minor: true
    calls: mx.nd.cumsum, mx.np.cumsum
    ops: cumsum, cumsum_as
    checks: gradient
    kind: raises
    when: axis is not None and axis < 0
    message: index = -\d must be in range
    reason: A negative axis fails an internal range check. Count it from the front.
    witness: {dtype: float32+float32, inputs: {x: [1, 2]}, attrs: "axis=-1"}

  - id: scan-gradient-add-overwrites
    cause: grad-req-add-overwrites
    calls: mx.nd.cumsum, mx.np.cumsum, mx.np.diff, mx.np.trace, diff+defaults, trace+defaults
    ops: cumsum, cumsum_as, diff, trace
    kind: value
    when: grad == ["add"]
    where: close(got, want - added_to)
    reason: With grad_req="add", the gradient replaces what the buffer held.
    witness: {dtype: float32+float32, inputs: {x: [[1, 2]]}, grad: add}

  - id: diff-gradient-of-empty-result-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.np.diff, diff+defaults
    ops: diff
    kind: value
    when: grad == ["write"] and n >= x.shape[axis]
    where: got == buffer
    reason: When no difference is left, the gradient buffer keeps its old values instead of zeros.
    witness: {dtype: float32, inputs: {x: [1]}, grad: write}

  - id: diff-rank-6-raises
    cause: more-than-five-axes-are-refused
    minor: true
    calls: mx.np.diff, diff+defaults
    ops: diff
    checks: gradient
    kind: raises
    when: x.ndim > 5
    message: ndim=\d+ ?too large
    reason: Inputs of more than five dimensions fail an internal check.
    witness: {dtype: float32, shapes: {x: 1x1x1x1x1x2}}

  - id: diff-of-bool-raises
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.diff
    ops: diff
    versions: "<2"
    kind: raises
    when: dtype == "bool"
    message: Unknown type enum 7
    reason: Bool input fails an internal type switch, where NumPy tells which neighbours differ.
    witness: {dtype: bool, inputs: {x: [true, false]}}

  - id: ediff1d-gradient-add-overwrites
    cause: grad-req-add-overwrites
    calls: mx.np.ediff1d
    ops: ediff1d
    versions: ">=1.7"
    kind: value
    when: '"add" in grad'
    where: (output != "grad_x" or x.size == 1) and close(got, want - added_to)
    reason: >-
      With grad_req="add", the gradients of `to_begin` and `to_end`, and that of an input of one
      element, replace what their buffers held.
    witness: {dtype: float32, inputs: {x: [1], to_begin: [2]}, grad: add}

  - id: ediff1d-gradient-of-the-ends-unwritten
    calls: mx.np.ediff1d
    ops: ediff1d
    versions: ">=1.7"
    kind: value
    when: grad == ["null", "write"]
    where: output != "grad_x" and got == buffer
    reason: If the array itself needs no gradient, `to_begin` and `to_end` get none either.
    witness: {dtype: float32, inputs: {x: [1, 2], to_begin: [2]}, grad: null+write}
