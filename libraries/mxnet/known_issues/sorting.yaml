format: 1

issues:
  - id: sort-with-nan-is-out-of-order
    cause: nan-breaks-the-ordering
    calls: mx.nd.sort, mx.np.sort, mx.nd.argsort, mx.np.argsort
    ops: sort, sort_descending, argsort, argsort_descending
    versions: ">=1.7"
    kind: value, nonfinite
    when: isnan(x).any()
    where: >-
      output != "sorted indices" and np.broadcast_to(isnan(x).any(axis, keepdims=axis is not None),
      want.shape) & (isnan(got) | np.isin(got, x))
    reason: A NaN is not moved to the end, and the numbers around it are left out of order too.
    witness: {dtype: float32, inputs: {x: [2, nan, 1, nan, 3]}}

  - id: ordering-of-bool-raises
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.sort, mx.np.argsort, mx.np.unique
    ops: sort, argsort, unique, unique_all, unique_inverse, unique_counts
    versions: ">=1.7,<2"
    kind: raises
    when: dtype == "bool"
    message: Unknown type enum 7
    reason: Bool input fails an internal type switch. Cast it to uint8.
    witness: {dtype: bool, inputs: {x: [true, false]}}

  - id: unique-of-empty-loses-its-axes
    minor: true
    calls: mx.np.unique
    ops: unique, unique_all, unique_inverse, unique_counts
    versions: ">=1.7"
    kind: shape
    when: x.size == 0 and axis is not None and x.ndim > 1
    reason: Along an axis of an empty array, the result has the shape (0,).
    witness: {dtype: float32, shapes: {x: 0x3}, attrs: "axis=0"}

  - id: unique-tells-zeros-apart
    minor: true
    calls: mx.np.unique
    ops: unique_all, unique_inverse, unique_counts
    versions: ">=1.7"
    kind: shape
    when: len(set(signbit(x[x == 0]))) == 2
    reason: &as_bytes >-
      With an optional output or an axis, values are sorted as numbers but compared as bytes, so 0
      and -0 come out as several values.
    witness: {dtype: float32, inputs: {x: [0.0, -0.0]}}

  - id: unique-along-an-axis-tells-zeros-apart
    cause: unique-tells-zeros-apart
    minor: true
    calls: mx.np.unique
    ops: unique
    versions: ">=1.7"
    kind: shape
    when: axis is not None and len(set(signbit(x[x == 0]))) == 2
    reason: *as_bytes
    witness: {dtype: float32, inputs: {x: [0.0, -0.0]}, attrs: "axis=0"}

  - id: quantile-float16-place-overflows
    calls: mx.np.quantile, mx.np.percentile
    ops: quantile, percentile
    checks: gradient
    versions: ">=1.7"
    kind: crash, value, nonfinite
    when: >-
      dtype == "float16" and (
      np.ones(x.shape).sum(axis) * float(q.max()) * (100 if op == "quantile" else 1) > 65504).any()
    arbitrary: It is read from memory outside the array.
    reason: >-
      The percentage times the count is computed in float16. From 656 values on it can overflow,
      and memory far outside the array is then read. Cast to float32 first.
    witness: {dtype: float16+float16, inputs: {x: [1, 2, 3], q: 1}, shapes: {x: 70000}}

  - id: quantile-gradient-is-zero
    cause: gradient-is-silently-zero
    calls: mx.np.quantile, mx.np.percentile
    ops: quantile, percentile
    versions: ">=1.7"
    kind: value
    when: grad != ["null"]
    where: got == added_to
    reason: No gradient flows through quantile and percentile, without any error.
    witness: {dtype: float32+float32, inputs: {x: [1, 2], q: [0]}, grad: write}

  - id: quantile-ignores-nan
    cause: nan-breaks-the-ordering
    calls: mx.np.quantile, mx.np.percentile
    ops: quantile, percentile
    versions: ">=1.7"
    kind: nonfinite
    when: isnan(x).any()
    where: isnan(want) & (got >= np.nanmin(x)) & (got <= np.nanmax(x))
    reason: Where the data holds a NaN, the result is some number from a wrong order, not NaN.
    witness: {dtype: float32+float32, inputs: {x: [1, 2, nan], q: [0]}}

  - id: quantile-float64-interpolates-in-float32
    minor: true
    calls: mx.np.quantile, mx.np.percentile
    ops: quantile, percentile
    versions: ">=1.7"
    kind: value
    when: dtype == "float64" and method in ("linear", "midpoint")
    where: abs(got - want) < 2.0**-21 * x.size * np.nanmax(abs(x))
    reason: The place and the interpolation are computed in float32, so half the digits are wrong.
    witness: {dtype: float64+float64, inputs: {x: [0, 1], q: [0.1]}}

  - id: quantile-float16-gives-float32
    minor: true
    calls: mx.np.quantile, mx.np.percentile
    ops: quantile, percentile
    versions: ">=1.7"
    kind: dtype
    when: dtype == "float16"
    reason: The result for float16 input is float32, unlike that of NumPy and of MXNet's mean.
    witness: {dtype: float16+float16, inputs: {x: [0, 1], q: [0]}}

  - id: quantile-rank-0-raises
    minor: true
    calls: mx.np.quantile, mx.np.percentile
    ops: quantile, percentile
    checks: gradient
    versions: ">=1.7"
    kind: raises
    when: x.ndim == 0
    message: Invalid axis! axis should be between
    reason: An input of rank 0 fails an internal check of an axis that the caller never gave.
    witness: {dtype: float32+float32, inputs: {x: 1, q: [0]}}

  - id: quantile-rank-6-raises
    cause: more-than-five-axes-are-refused
    minor: true
    calls: mx.np.quantile, mx.np.percentile
    ops: quantile, percentile
    checks: gradient
    versions: ">=1.7"
    kind: raises
    when: x.ndim > 5 and isinstance(axis, int)
    message: ndim=\d+ ?too large
    reason: More than four kept axes fail an internal check.
    witness: {dtype: float32+float32, inputs: {q: [0]}, shapes: {x: 2x1x1x1x1x1}, attrs: "axis=0"}
